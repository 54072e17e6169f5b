"""The child process, and the requests that it answers while it waits. The other end is cuda/runtime/runtime.c."""

import contextlib
import io
import mmap
import os
import struct
import tempfile
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path

import numpy as np

from course.system.child import Child, Settings, inheritable

REPLY, SIGNAL, LAUNCH, RESUME = -1, -2, -3, -4
MESSAGE, REQUEST = struct.Struct("28q"), struct.Struct("4q")
MAX_TRANSFER = 2**30
PIECE = 2**21  # bytes that pass through the staging file at a time, so that it stays in the cache


class Request(IntEnum):
    RETURN, READ, WRITE, LOOK_UP, ALLOCATE, MAP, UNMAP, PROTECT, PRINT, BUSY = range(10)
    CALL_BACK = -1  # in place of RETURN: call the staged function, and then send RESUME


class Stopped(Exception):
    """The child ended, or got a signal, in the middle of a call."""

    def __init__(self, words: tuple[int, ...]) -> None:
        self.words = words  # what came in place of the reply


class Process:
    def __init__(
        self, child: Child, incoming: int, outgoing: int, staging: io.FileIO, folder: Path
    ) -> None:
        self.child, self.folder = child, folder
        self.incoming, self.outgoing, self.staging = incoming, outgoing, staging

    def receive(self) -> tuple[int, ...]:
        """(what, site, words...), or nothing once the program has ended."""
        self.child.waiting_for_it = True
        message = os.read(self.incoming, MESSAGE.size)
        self.child.waiting_for_it = not message
        return MESSAGE.unpack(message) if len(message) == MESSAGE.size else ()

    def send(self, request: Request, a: int = 0, b: int = 0, c: int = 0) -> None:
        self.child.waiting_for_it = True
        with contextlib.suppress(OSError):
            os.write(self.outgoing, REQUEST.pack(request, a, b, c))

    def ask(self, request: Request, *words: int) -> tuple[int, ...]:
        self.send(request, *words)
        reply = self.receive()
        if reply[:1] != (REPLY,):
            raise Stopped(reply)
        return reply[2:]

    def read(self, address: int, size: int, into: np.ndarray | None = None) -> np.ndarray | None:
        if not 0 <= size <= MAX_TRANSFER:
            return None
        data = np.empty(size, np.uint8) if into is None else into[:size]
        for start in range(0, size, PIECE):
            piece = data[start : start + PIECE]
            if self.ask(Request.READ, address + start, len(piece))[0] != len(piece):
                return None
            self.staging.seek(0)
            self.staging.readinto(piece.data)
        return data

    def stage(self, data: bytes | np.ndarray) -> int:
        self.staging.seek(0)
        return self.staging.write(
            data if isinstance(data, bytes) else np.ascontiguousarray(data).data
        )

    def write(self, address: int, data: bytes | np.ndarray) -> bool:
        whole = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
        whole = np.ascontiguousarray(whole).reshape(-1).view(np.uint8)
        for start in range(0, len(whole), PIECE):
            size = self.stage(whole[start : start + PIECE])
            if self.ask(Request.WRITE, address + start, size)[0] != size:
                return False
        return True

    def allocate(self, data: bytes | np.ndarray) -> int:
        """A new array in the child."""
        size = self.stage(data)
        address = self.ask(Request.ALLOCATE, size)[0]
        self.ask(Request.WRITE, address, size)
        return address

    def print(self, text: str, descriptor: int = 1) -> None:
        """Through the child, so that it lands among the program's own output."""
        if text:
            self.ask(Request.PRINT, descriptor, self.stage(text.encode()))

    def share(self, address: int, size: int) -> np.ndarray:
        """Memory that the child sees at `address`."""
        with tempfile.NamedTemporaryFile(dir=self.folder) as file:
            file.truncate(size)
            # A grader's child may be another user. The folder is private.
            Path(file.name).chmod(0o666)
            self.stage(os.fsencode(file.name) + b"\0")
            if self.ask(Request.MAP, address, size)[0] != address:
                raise MemoryError
            return np.frombuffer(mmap.mmap(file.fileno(), size), np.uint8)


@contextlib.contextmanager
def start(program: Path, settings: Settings, max_marked: int) -> Iterator[Process]:
    with contextlib.ExitStack() as stack:
        (incoming, to_python), (from_python, outgoing) = os.pipe(), os.pipe()
        stack.callback(os.close, incoming)
        stack.callback(os.close, outgoing)
        staging = stack.enter_context(tempfile.TemporaryFile(buffering=0, dir=program.parent))
        theirs = (to_python, from_python, staging.fileno())
        words = [*map(inheritable, theirs), settings.seconds, max_marked]
        channel = {"COURSE_CHANNEL": " ".join(map(str, words))}
        try:
            child = stack.enter_context(Child(program, settings, channel, theirs))
        finally:
            os.close(to_python)
            os.close(from_python)
        yield Process(child, incoming, outgoing, staging, program.parent)
