"""Waits that are not the learner's doing: one-time builds, and large imports."""

import contextlib
import itertools
import signal
import sys
import threading
from collections.abc import Callable, Iterator

PATIENCE = 2  # seconds


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold an interrupt back until the end. A half-imported library stays broken until a restart."""
    if threading.current_thread() is not threading.main_thread():  # which alone gets interrupts
        yield
        return
    held: list[int] = []
    before = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        if held:
            signal.raise_signal(signal.SIGINT)


@contextlib.contextmanager
def building(what: str, usual_seconds: int, has_begun: Callable[[], object]) -> Iterator[None]:
    """Silent unless the work takes a while and `has_begun`: on a busy machine, cached work is slow too."""
    finished, stream = threading.Event(), sys.stderr

    def count_seconds() -> None:
        waited = 0
        while waited < PATIENCE or not has_begun():
            if finished.wait(1):
                return
            waited += 1
        from tqdm import tqdm

        line = f"Building {what} for this computer, once (about {usual_seconds} s): {{n}} s so far"
        for _ in tqdm(itertools.count(), initial=waited, bar_format=line, file=stream):
            if finished.wait(1):
                return

    counter = threading.Thread(target=count_seconds, daemon=True)
    counter.start()
    try:
        yield
    finally:
        finished.set()
        counter.join()
        stream.flush()  # or a notebook shows the end of the line by itself, later
