"""Where one-time builds and remembered results are kept, and what they depend on.

Any file here may be deleted or cut short at any time, so each is checked whenever it is used.
"""

import contextlib
import functools
import hashlib
import json
import os
import uuid
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from course.errors import ToolError
from course.system import material

CACHE = Path(os.environ.get("COURSE_CACHE") or platformdirs.user_cache_dir("cuda-matmul-course"))


@functools.cache
def course_version() -> bytes:
    """Of the tool's own code. A pack has a fingerprint of its own."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in material.tool_files())).digest()


@contextlib.contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolError(
            f"Cannot write to the course's cache, {CACHE}: {error.strerror}. "
            "Make room there, or set COURSE_CACHE to another folder."
        ) from None


def keep(path: Path, data: bytes) -> None:
    """See that the file holds just this. It changes in one step, since others may be reading it."""
    with contextlib.suppress(OSError):
        if path.read_bytes() == data:
            return
    with writing():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{uuid.uuid4().hex}.draft")
        draft.write_bytes(data)
        draft.replace(path)


@contextlib.contextmanager
def rebuilding(path: Path) -> Iterator[None]:
    """One process at a time."""
    from filelock import FileLock

    with writing():
        path.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(f"{path}.lock").acquire()
    with held:
        yield


@dataclass(frozen=True)
class Seal:
    """The checksums of what another program built, in a file beside or above it."""

    path: Path

    def name_of(self, file: Path) -> str:
        return file.relative_to(self.path.parent).as_posix()

    def record(self, files: Iterable[Path]) -> None:
        with writing():
            checksums = {self.name_of(file): zlib.crc32(file.read_bytes()) for file in files}
        keep(self.path, json.dumps(checksums).encode())

    def checksums(self) -> dict[str, int]:
        return dict(json.loads(self.path.read_bytes()))

    def is_intact(self) -> bool:
        try:
            return all(
                zlib.crc32((self.path.parent / name).read_bytes()) == checksum
                for name, checksum in self.checksums().items()
            )
        except (OSError, ValueError, TypeError):
            return False
