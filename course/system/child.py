"""Runs a learner's program, within limits, and leaves no process behind."""

import codecs
import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

from course.system import isolation

MAX_OUTPUT = 4 * 2**20


@dataclass(frozen=True)
class Settings:
    arguments: Sequence[str] = ()
    seconds: int = 20  # of the host code's own computing
    trace: bool = False
    inherit_input: bool = False
    echo: Callable[[str], Any] | None = None  # gets the output as it comes
    merge_errors: bool = True  # otherwise standard error passes straight through
    folder: Path | None = None
    is_check: bool = False  # of an exercise, whose sizes and limits a learner cannot change

    def if_adjustable(self, advice: str) -> str:
        return (
            " It may also be doing its work in far too many small steps."
            if self.is_check
            else f" {advice}"
        )


def signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")


def inheritable(descriptor: int) -> int:
    """The number by which a child will know an open file."""
    if sys.platform == "win32":
        import msvcrt

        os.set_handle_inheritable(handle := msvcrt.get_osfhandle(descriptor), True)
        return handle
    return descriptor


def detached_options(descriptors: Sequence[int]) -> dict[str, Any]:
    """Options for a child that has only these files of ours, and does not get our interrupts."""
    if sys.platform == "win32":
        files = {"handle_list": [inheritable(each) for each in descriptors]}
        startup = subprocess.STARTUPINFO(lpAttributeList=files)
        return {"startupinfo": startup, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"pass_fds": descriptors, "start_new_session": True}


class Child:
    def __init__(
        self,
        program: Path,
        settings: Settings,
        environment: Mapping[str, str],
        descriptors: Sequence[int] = (),
    ) -> None:
        self.settings, self.stopped_for, self.printed = settings, "", list[str]()
        self.process = isolation.start(
            "program",
            [program, *settings.arguments],
            environment,
            stdin=None if settings.inherit_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if settings.merge_errors else subprocess.PIPE,
            cwd=settings.folder,
            **detached_options(descriptors),
        )
        streams = [(self.process.stdout, self.keep), (self.process.stderr, self.complain)]
        self.pumps = [
            threading.Thread(target=self.pump, args=(stream, receive), daemon=True)
            for stream, receive in streams
            if stream
        ]
        self.waiting_for_it = True  # False while its call is being served
        threads = [*self.pumps, threading.Thread(target=self.reap, daemon=True)]
        if not (settings.inherit_input and os.isatty(0)):  # it may be waiting for a person
            threads.append(threading.Thread(target=self.watch, daemon=True))
        for thread in threads:
            thread.start()

    def watch(self) -> None:
        if isolation.overstays(self.process, self.settings.seconds, lambda: self.waiting_for_it):
            self.stop("time")

    def reap(self) -> None:
        """When the program ends, kill any process that it forked, which would hold its pipes open."""
        self.process.wait()
        self.kill()

    def keep(self, text: str) -> None:
        self.printed.append(text)
        if self.settings.echo:
            self.settings.echo(text)

    def complain(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)

    def pump(self, stream: IO[bytes], receive: Callable[[str], None]) -> None:
        decoder, size = codecs.getincrementaldecoder("utf-8")("replace"), 0
        while chunk := os.read(stream.fileno(), 2**16):
            if size <= MAX_OUTPUT:
                with contextlib.suppress(BrokenPipeError):
                    receive(decoder.decode(chunk))
            size += len(chunk)
            if size > MAX_OUTPUT and not self.stopped_for:
                self.stop("output")

    def stop(self, reason: str) -> None:
        """Ask first, so that the program can say which line it is at."""
        self.stopped_for = reason
        if sys.platform != "win32":
            self.process.send_signal(signal.SIGALRM)
        insist = threading.Timer(1, self.process.kill)
        insist.daemon = True
        insist.start()

    def finish(self) -> tuple[int, str]:
        """The exit status, as a shell gives it, and the output."""
        status = self.process.wait()
        self.kill()
        for pump in self.pumps:
            pump.join(5)
        if status < 0:  # Popen gives minus the signal that ended it
            status = 128 + abs(status)
        return status, "".join(self.printed)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.returncode is None:
            self.kill()
            self.finish()
        self.process.__exit__(None, None, None)
