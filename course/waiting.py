"""Shows that a one-time build is going on, and for how long."""

import contextlib
import itertools
import sys
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def building(what: str, usual_seconds: int, patience: float) -> Iterator[None]:
    """Silent if the work ends within `patience` seconds, as it does once it is cached."""
    finished, stream = threading.Event(), sys.stderr

    def count_seconds() -> None:
        if finished.wait(patience):
            return
        from tqdm import tqdm

        line = f"Building {what} for this computer, once: {{n}} s of about {usual_seconds}"
        for _ in tqdm(itertools.count(), initial=round(patience), bar_format=line, file=stream):
            if finished.wait(1):
                return

    counter = threading.Thread(target=count_seconds, daemon=True)
    counter.start()
    try:
        yield
    finally:
        finished.set()
        counter.join()
