"""Waits that are not the learner's doing: one-time builds, and large imports."""

import contextlib
import itertools
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from typing import Any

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


def notebook_shell() -> Any:
    """IPython's shell where it is a notebook's kernel, and otherwise None."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    return shell if hasattr(shell, "kernel") else None


class StatusLine:
    """One line that is rewritten in place, and that leaves nothing behind."""

    def __init__(self) -> None:
        self.shell, self.stream = notebook_shell(), sys.stderr
        self.display_id, self.shown = uuid.uuid4().hex, ""

    def show(self, text: str) -> None:
        if self.shell:  # where standard error would be a red box
            data = {"text/plain": text} if text else {}
            place = {"display_id": self.display_id}
            self.shell.display_pub.publish(data, transient=place, update=bool(self.shown))
        elif self.stream.isatty():
            print(f"\r{' ' * len(self.shown)}\r{text}", end="", file=self.stream, flush=True)
        elif not self.shown:  # a log gets it just once
            print(text, file=self.stream, flush=True)
        self.shown = text

    def clear(self) -> None:
        if self.shown:
            self.show("")


@contextlib.contextmanager
def building(what: str, usual_seconds: int, has_begun: Callable[[], object]) -> Iterator[None]:
    """Silent unless the work takes a while and `has_begun`: on a busy machine, cached work is slow too."""
    finished, line = threading.Event(), StatusLine()

    def count_seconds() -> None:
        for waited in itertools.count():
            if waited >= PATIENCE and has_begun():
                line.show(
                    f"Preparing {what} for this code: {waited} s (usually up to {usual_seconds} s)"
                )
            if finished.wait(1):
                return

    counter = threading.Thread(target=count_seconds, daemon=True)
    counter.start()
    try:
        yield
    finally:
        finished.set()
        counter.join()
        line.clear()
