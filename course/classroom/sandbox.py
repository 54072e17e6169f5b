"""Confines the children that compile and run students' code, with Landlock and seccomp.

Landlock lists the files that a child may use, and seccomp the system calls. Both work for an ordinary
user, need no set-up, and cannot be undone by the child.
"""

import ctypes
import errno
import functools
import os
import signal
import site
import struct
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from course import isolation, material
from course.cuda import headers, program, toolchain
from course.errors import CourseError

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every processor
EXECUTE, WRITE_FILE, READ_FILE, LIST, REMOVE_DIR, REMOVE_FILE = (1 << bit for bit in range(6))
MAKE_DIR, MAKE_FILE, MOVE, TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
READ = EXECUTE | READ_FILE | LIST
WRITE = READ | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_FILE | MOVE | TRUNCATE
FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache")

GIB = 2**30
LIMITS = {
    "compiler": (60, 4 * GIB),
    "linker": (900, 8 * GIB),
    "python": (30, 2 * GIB),
    "program": (30, 2 * GIB),
}
CLONE_THREAD, SET_DEATH_SIGNAL, NO_NEW_PRIVILEGES = 0x10000, 1, 38
# No sockets, no signals or tracing of others, and no changes to files that Landlock does not see.
CALLS = """
read write readv writev pread64 pwrite64 preadv pwritev lseek open openat close close_range dup
dup2 dup3 pipe pipe2 fstat stat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
readlink readlinkat getdents64 getcwd chdir fchdir ftruncate fsync flock mkdir mkdirat unlink
unlinkat rmdir rename renameat renameat2 umask mmap munmap mremap mprotect madvise mbind brk futex
set_robust_list set_tid_address rseq arch_prctl rt_sigaction rt_sigprocmask rt_sigreturn
rt_sigsuspend sigaltstack setitimer alarm pause poll ppoll select pselect6 nanosleep
clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage getrlimit getpid
gettid getppid getuid geteuid getgid getegid uname sysinfo getrandom sched_getaffinity sched_yield
getcpu execve wait4 waitid exit exit_group restart_syscall
"""
TOOL_CALLS = """
clone fork vfork fcntl ioctl prlimit64 fchmod fchmodat fallocate copy_file_range sendfile
utimensat tgkill tkill
"""

NO_SANDBOX = (
    "Grading runs students' code, and this system offers no way to isolate it. It needs Linux 5.13 or "
    "later with Landlock enabled (see /sys/kernel/security/lsm), and the libseccomp2 package. "
    "On macOS or Windows, grade inside a Linux virtual machine or WSL 2."
)


@functools.cache
def libc() -> Any:
    return ctypes.CDLL(None, use_errno=True)


def known_rights() -> int:
    """All that this kernel's Landlock can deny."""
    version = libc().syscall(CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    if version < 1:
        raise CourseError(NO_SANDBOX)
    return (1 << {1: 13, 2: 14}.get(version, 15)) - 1


def ruleset(rights: dict[Path, int]) -> int:
    known = known_rights()
    descriptor: int = libc().syscall(CREATE_RULESET, struct.pack("Q", known), 8, 0)
    for path, allowed in rights.items():
        if path.exists():
            opened = os.open(path, os.O_PATH)
            rule = struct.pack(
                "<Qi", allowed & known & (-1 if path.is_dir() else FOR_FILES), opened
            )
            failed = libc().syscall(ADD_RULE, descriptor, 1, rule, 0)
            os.close(opened)
            if failed:
                raise CourseError(
                    f"Cannot set up isolation for {path}: {os.strerror(ctypes.get_errno())}."
                )
    return descriptor


def call_filter(is_tool: bool) -> Any:
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError):
        raise CourseError(NO_SANDBOX) from None
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in (CALLS + TOOL_CALLS * is_tool).split():
        calls.add_rule(seccomp.ALLOW, name)
    calls.add_rule(
        seccomp.ERRNO(errno.ENOSYS), "clone3"
    )  # so that clone, whose flags we can see, is used
    if not is_tool:  # threads but no processes; reading limits but not raising them
        calls.add_rule(
            seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD)
        )
        calls.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))
        for harmless in (0, 1, 2, 3, 4, 1030):  # copying a descriptor, and its flags
            calls.add_rule(seccomp.ALLOW, "fcntl", seccomp.Arg(1, seccomp.EQ, harmless))
        calls.add_rule(seccomp.ALLOW, "ioctl", seccomp.Arg(1, seccomp.EQ, 0x5451))  # close on exec
    return calls


def around(folder: Path, secrets: list[Path]) -> Iterator[Path]:
    """Paths that cover all of `folder` except the secrets in it."""
    if folder in secrets:
        return
    if not any(secret.is_relative_to(folder) for secret in secrets):
        yield folder
        return
    for child in folder.iterdir():
        yield from () if child.is_symlink() else around(child, secrets)


def confinement(role: str, rights: dict[Path, int]) -> Callable[[], None]:
    import resource

    files, calls, (seconds, memory) = (
        ruleset(rights),
        call_filter(role in ("compiler", "linker")),
        LIMITS[role],
    )
    limits = {
        resource.RLIMIT_CPU: seconds,
        resource.RLIMIT_DATA: memory,
        resource.RLIMIT_FSIZE: GIB // 2,
        resource.RLIMIT_CORE: 0,
    }
    limits |= {resource.RLIMIT_AS: memory} if role in ("python", "program") else {}

    def confine() -> None:
        for limit, value in limits.items():
            resource.setrlimit(limit, (value, value))
        libc().prctl(SET_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
        if libc().prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) or libc().syscall(RESTRICT_SELF, files, 0):
            raise OSError(ctypes.get_errno(), "Landlock")
        calls.load()

    return confine


def enable(scratch: Path) -> None:
    """From now on, every child of this process is confined, and may write only under `scratch`."""
    package, zig_cache = material.PACKAGE.resolve(), toolchain.zig_cache()
    zig_cache.mkdir(parents=True, exist_ok=True)
    os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    secrets = [package, material.SOLUTIONS.resolve()]

    def readable(*paths: str | Path) -> dict[Path, int]:
        return {path: READ for given in paths for path in around(Path(given).resolve(), secrets)}

    system = readable(*LIBRARIES) | {Path(os.devnull): WRITE}
    compiler = system | dict.fromkeys(
        [toolchain.zig_path().parent, headers.WRITTEN, headers.generated(), program.RUNTIME], READ
    )
    compiler |= readable("/usr/bin/env", "/proc/cpuinfo") | {
        scratch: WRITE
    }  # zig asks which system this is
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    python = system | readable(
        sys.executable, Path(sys.base_prefix, "lib"), Path(sys.prefix, "pyvenv.cfg"), *installed
    )
    python |= {path: python.get(path, LIST) for path in [*map(Path, installed), package]}
    python |= {
        package / name: READ
        for name in ("__init__.py", "errors.py", "waiting.py", "blas", "checking/python_child.py")
    }
    roles = {
        "compiler": compiler,
        "linker": compiler | {zig_cache: WRITE},
        "python": python,
        "program": system | {scratch: WRITE},
    }
    isolation.ACTIVE.update({role: confinement(role, rights) for role, rights in roles.items()})


def die_with_parent() -> None:
    libc().prctl(SET_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
