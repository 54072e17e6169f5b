"""The system calls that a confined child may make, as a seccomp filter."""

import errno
from typing import Any

CLONE_THREAD = 0x10000
# No sockets, no signals or tracing of others, no links, and no change of user or root folder.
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


def call_filter(is_tool: bool) -> Any:
    import pyseccomp as seccomp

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
