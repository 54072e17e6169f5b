"""Confines the children that compile and run students' code.

seccomp lists the system calls that a child may make. Landlock lists the files that it may use, or,
where there is no Landlock, a jail holds them. A child can undo none of these.
"""

import atexit
import ctypes
import functools
import os
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from course.classroom import jail, landlock
from course.classroom.landlock import LIST, READ, WRITE, libc
from course.classroom.system_calls import call_filter
from course.cuda import headers, program, toolchain
from course.cuda.compiler import precompiled_headers
from course.errors import CourseError
from course.system import isolation, material

LANDLOCK, JAIL = "Landlock", "a jail"
LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")
GIB = 2**30
# Seconds of computing, and bytes of memory
LIMITS = {
    "compiler": (60, 4 * GIB),
    "linker": (900, 8 * GIB),
    "python": (30, 2 * GIB),
    "program": (30, 2 * GIB),
}
SET_DEATH_SIGNAL, NO_NEW_PRIVILEGES = 1, 38
NO_SANDBOX = (
    "Grading runs students' code, and this system offers no way to isolate it. It needs Linux with the "
    "libseccomp2 package, and either Landlock (Linux 5.13 or later; see /sys/kernel/security/lsm) or "
    "root's rights in a container. On macOS or Windows, use WSL 2 or the course's Dockerfile."
)


@functools.cache
def method() -> str:
    try:
        call_filter(is_tool=False)
    except (ImportError, RuntimeError):
        raise CourseError(NO_SANDBOX) from None
    if landlock.version():
        return LANDLOCK
    if jail.is_possible():
        return JAIL
    raise CourseError(NO_SANDBOX)


def around(folder: Path, secrets: list[Path]) -> Iterator[Path]:
    """Paths that cover all of `folder` except the secrets in it."""
    if folder in secrets:
        return
    if not any(secret.is_relative_to(folder) for secret in secrets):
        yield folder
        return
    for child in folder.iterdir():
        yield from () if child.is_symlink() else around(child, secrets)


def without_secrets(*paths: str | Path) -> list[Path]:
    secrets = [material.PACKAGE.resolve(), material.SOLUTIONS.resolve()]
    others = Path(sysconfig.get_path("stdlib"), "site-packages")  # outside a virtual environment
    if others not in python_folders():
        secrets.append(others.resolve())
    return [path for given in paths for path in around(Path(given).resolve(), secrets)]


def compiler_files() -> list[Path]:
    own = [toolchain.zig_path().parent, headers.WRITTEN, headers.generated(), program.RUNTIME]
    return [
        *own,
        precompiled_headers(),
        Path("/usr/bin/env"),
    ]  # from which zig learns what system this is


def python_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder) for folder in folders]


def python_files() -> list[Path]:
    ours = (
        "__init__.py",
        "errors.py",
        "blas",
        "checking/python_child.py",
        "cupy_subset",
        "device/__init__.py",
        "device/slots.py",
        "system/__init__.py",
        "system/waiting.py",
        "system/words.py",
    )
    installed = without_secrets(sys.executable, Path(sys.prefix, "pyvenv.cfg"), *python_folders())
    return installed + [material.PACKAGE.resolve() / name for name in ours]


def landlock_rights(scratch: Path) -> dict[str, dict[Path, int]]:
    system = dict.fromkeys(without_secrets(*LIBRARIES), READ) | {Path(os.devnull): WRITE}
    compiler = dict.fromkeys([*compiler_files(), Path("/proc/cpuinfo")], READ) | {scratch: WRITE}
    python = dict.fromkeys([*python_folders(), material.PACKAGE.resolve()], LIST)
    python |= dict.fromkeys([*python_files(), *without_secrets(Path(sys.base_prefix, "lib"))], READ)
    return {
        "compiler": system | compiler,
        "linker": system | compiler | {toolchain.zig_cache(): WRITE},
        "python": system | python,
        "program": system | {scratch: WRITE},
    }


def limits_of(role: str) -> dict[int, int]:
    import resource

    seconds, memory = LIMITS[role]
    limits = {
        resource.RLIMIT_CPU: seconds,
        resource.RLIMIT_DATA: memory,
        resource.RLIMIT_FSIZE: GIB // 2,
        resource.RLIMIT_CORE: 0,
    }
    return limits | ({resource.RLIMIT_AS: memory} if role in ("python", "program") else {})


def give_up_privileges() -> None:
    if libc().prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl")


def confining_each_child(role: str, restrict_files: Callable[[], None]) -> isolation.Starter:
    import resource

    calls, limits = call_filter(is_tool=role in ("compiler", "linker")), limits_of(role)

    def confine() -> None:
        for limit, value in limits.items():
            resource.setrlimit(limit, (value, value))
        give_up_privileges()
        restrict_files()
        die_with_parent()  # only now, since a change of user clears it
        calls.load()

    return functools.partial(subprocess.Popen, preexec_fn=confine)


def from_a_confined_thread(restrict_files: Callable[[], None]) -> isolation.Starter:
    """For the compiler, whose run is no longer than a fork of this large process.

    Landlock and seccomp apply to one thread and to all that it starts, so no fork is needed. The other
    limits follow a moment later, which is before the compiler is sent any source.
    """
    import resource

    def confine() -> None:
        give_up_privileges()
        restrict_files()
        calls.load()

    calls, thread = call_filter(is_tool=True), ThreadPoolExecutor(1, initializer=confine)

    def start(*arguments: Any, **options: Any) -> subprocess.Popen[Any]:
        child = thread.submit(subprocess.Popen, *arguments, **options).result()
        for limit, value in limits_of("compiler").items():
            resource.prlimit(child.pid, limit, (value, value))
        return child

    return start


def prepare_jail() -> Path:
    toolchain.zig_cache().mkdir(parents=True, exist_ok=True)
    return jail.prepare([*compiler_files(), *python_files()])


def enable() -> Path:
    """From now on, every child of this process is confined. It gives the one folder that they may write in."""
    toolchain.zig_cache().mkdir(parents=True, exist_ok=True)
    root = prepare_jail() if method() == JAIL else None
    scratch = Path(tempfile.mkdtemp(prefix="course-grader-", dir=root and root / "scratch"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    rights = {} if root else landlock_rights(scratch)
    for role in LIMITS:
        if root:
            isolation.ACTIVE[role] = confining_each_child(
                role, jail.restriction(root, scratch, role)
            )
        elif role == "compiler":
            isolation.ACTIVE[role] = from_a_confined_thread(landlock.restriction(rights[role]))
        else:
            isolation.ACTIVE[role] = confining_each_child(role, landlock.restriction(rights[role]))
    return scratch


def die_with_parent() -> None:
    libc().prctl(SET_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
