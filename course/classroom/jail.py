"""Limits the files that a child may use without Landlock, for root in a container.

The child becomes an unprivileged user, and its root folder becomes one that holds only Python, the
compiler and their libraries, at their usual paths. Those are hard links, which it cannot write to.
File permissions alone would leave it every file that is readable by all, such as other students' work.
"""

import contextlib
import hashlib
import os
import re
import shutil
import stat
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from course.cuda import toolchain
from course.system.cache import CACHE, course_version

# Each worker has a user of its own, so that no answer can read another. The linker's owns its cache.
LINKER, WORKERS = 20_000, range(20_001, 60_000)
# What a student's program may be linked with
C_LIBRARIES = (
    "libc.so.6",
    "libm.so.6",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
    "libutil.so.1",
)


def is_possible() -> bool:
    """Being root is not enough: a container may lack these rights, or other users."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return False
    try:
        return (
            subprocess.call(
                ["true"], preexec_fn=lambda: become(Path("/"), WORKERS[-1], WORKERS[-1])
            )
            == 0
        )
    except subprocess.SubprocessError:
        return False


def become(root: Path, user: int, group: int) -> None:
    os.chroot(root)
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)


def inside(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


def add_file(root: Path, path: Path) -> None:
    status, place = path.stat(), inside(root, path)
    is_read_only = status.st_mode & 0o026 == 0o004 and status.st_uid < LINKER
    is_runnable = not status.st_mode & stat.S_IXUSR or status.st_mode & stat.S_IXOTH
    if is_read_only and is_runnable:
        with contextlib.suppress(OSError):  # it may be on another file system
            place.hardlink_to(path.resolve())
            return
    shutil.copy2(path, place)
    place.chmod(0o755)


def add(root: Path, path: Path) -> None:
    """Put a file or a folder in the jail, with each link on the way to it."""
    for step in [*reversed(path.parents), path]:
        place = inside(root, step)
        if step.is_symlink():
            if not place.is_symlink():
                place.symlink_to(step.resolve())
            add(root, step.resolve() / path.relative_to(step))
            return
        if step.is_dir():
            place.mkdir(exist_ok=True)
    if path.is_file() and not inside(root, path).exists():
        add_file(root, path)
    for folder, _, names in os.walk(path):
        inside(root, Path(folder)).mkdir(exist_ok=True)
        for file in (Path(folder, name) for name in names):
            if file.is_file() and not inside(root, file).exists():
                add_file(root, file)


def shared_libraries() -> set[Path]:
    """The system's, which Python and NumPy load."""
    modules = [Path(sysconfig.get_config_var("DESTSHARED")), Path(np.__file__).parent]
    programs = [sys.executable, *(str(file) for folder in modules for file in folder.rglob("*.so"))]
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    found = {Path(os.path.normpath(path)) for path in re.findall(r"(/\S+) \(0x", listing)}
    return found | {
        path.with_name(name) for path in found if path.name == "libc.so.6" for name in C_LIBRARIES
    }


def build(root: Path, readable: Iterable[Path]) -> None:
    root.mkdir()
    for path in [*readable, *shared_libraries(), Path(sys.executable), Path("/etc/ld.so.cache")]:
        if path.exists():
            add(root, path)
    cache, null = inside(root, toolchain.zig_cache()), inside(root, Path(os.devnull))
    shutil.copytree(toolchain.zig_cache(), cache)
    null.parent.mkdir()
    null.touch()
    give(cache, LINKER, LINKER, 0o700)
    os.chown(null, LINKER, LINKER)
    (root / "proc" / "self").mkdir(parents=True)
    (root / "proc" / "self" / "exe").symlink_to(toolchain.zig_path())  # how zig finds itself
    (root / "scratch").mkdir(mode=0o711)
    # So that a path into the jail means the same inside it.
    inside(root, root.parent).mkdir(parents=True, exist_ok=True)
    inside(root, root).symlink_to("/")


def prepare(readable: Sequence[Path]) -> Path:
    """The jail's root. It is built once for each state of this installation."""
    changes = [(path, path.stat().st_mtime_ns) for path in readable if path.exists()]
    state = hashlib.sha256(course_version() + repr(changes).encode()).hexdigest()[:12]
    home = CACHE.resolve() / f"jails-{hashlib.sha256(sys.prefix.encode()).hexdigest()[:8]}"
    home.parent.mkdir(parents=True, exist_ok=True)
    root, done = home / state, home / f"{state}.done"
    with FileLock(f"{home}.lock"):
        if not done.exists():
            if home.exists():
                shutil.rmtree(home)
            home.mkdir(mode=0o700)
            before = os.umask(0o022)
            try:
                build(root, readable)
            finally:
                os.umask(before)
            done.touch()
    return root


def give(folder: Path, user: int, group: int, mode: int) -> None:
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink():
            os.chown(path, user, group)
            path.chmod(mode)


def restriction(root: Path, scratch: Path, role: str) -> Callable[[], None]:
    """A function for the child to call."""
    worker = WORKERS[os.getpid() % len(WORKERS)]

    def restrict() -> None:
        start = Path.cwd() if Path.cwd().is_relative_to(scratch) else Path("/")
        with contextlib.suppress(FileNotFoundError):  # another child may be tidying up
            give(scratch, worker, worker, 0o770)
        become(root, LINKER if role == "linker" else worker, worker)
        os.chdir(start)
        os.umask(0o007)

    return restrict
