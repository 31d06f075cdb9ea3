"""Giving up a process's rights for good: Landlock for files, seccomp for the rest.

Both are allow-lists, need no privileges, and bind root as they bind anyone else.
"""

import contextlib
import ctypes
import errno
import functools
import os
import signal
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

MAX_OPEN_FILES = 64

_SYSTEM_PATHS = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache /etc/localtime /dev/urandom
    /usr/share/fonts /usr/share/zoneinfo /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
"""

# Calls that touch only the process itself, or files that Landlock rules on. Left out on purpose:
# sockets, new processes, signals, ptrace, io_uring, process groups, chmod, utime, links, mounts.
_HARMLESS_CALLS = """
    read readv pread64 write writev pwrite64 sendfile lseek close close_range dup dup2 dup3 pipe
    pipe2 fsync fdatasync ftruncate stat fstat lstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir umask mkdir mkdirat rmdir
    unlink unlinkat rename renameat renameat2 brk mmap mremap munmap mprotect msync futex
    set_robust_list rseq membarrier sched_yield sched_getaffinity getcpu exit exit_group
    restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer getitimer
    pause nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    getrlimit sysinfo uname getrandom getpid gettid getppid getuid geteuid getgid getegid select
    pselect6 poll ppoll epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 sendto recvfrom
    getsockname
"""
_PROBE = """
import sys
sys.path.append({folder!r})
from rlcourse.teach.grading.sandbox.isolation import confine
confine(".", {readable!r}, 2**28, 2**20)
import colorsys, platformdirs, rlcourse.home
open("probe", "w").close()
"""
_CLONE_THREAD = 0x10000
_MADV_HWPOISON = 100  # the first of the advice that only root may give
_PR_SET_PDEATHSIG = 1


def why_unavailable() -> str:
    """What keeps this system from isolating a process; empty if nothing does."""
    if sys.platform != "linux":
        return "isolation needs Linux"
    import landlock

    try:
        ctypes.set_errno(0)  # the library takes any leftover errno for a failure
        landlock.landlock_abi_version()
    except (OSError, ValueError):
        return "Landlock is missing or switched off; it needs Linux 5.13 or later"
    try:
        call_filter()
    except (OSError, RuntimeError):
        return "the libseccomp library is missing"
    return ""


def why_unusable(readable: list[str]) -> str:
    """What goes wrong when a confined process imports from each place that code is kept in.

    Landlock can be present and still refuse everything on some file systems, such as WSL's /mnt/c.
    """
    with tempfile.TemporaryDirectory(prefix="rlcourse-") as scratch:
        program = _PROBE.format(folder=str(_package_folder("rlcourse").parent), readable=readable)
        command = [sys.executable, "-P", "-c", program]
        probe = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if probe.returncode == 0:
        return ""
    cause = probe.stderr.strip().rpartition("\n")[2]
    return (
        f"an isolated process cannot use the Python in {sys.prefix} ({cause}). "
        "Under WSL, install it outside /mnt"
    )


def readable_paths(private: Iterable[Path]) -> list[str]:
    """Python, its packages and the system's libraries, less anything in `private`.

    The import path is not enough to go by: an editable install puts the whole checkout on it.
    """
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    packages += [str(_package_folder(name).parent) for name in ("numpy", "IPython")]
    wanted = [*_SYSTEM_PATHS.split(), *packages, str(_package_folder("rlcourse"))]
    wanted += [sysconfig.get_path("stdlib"), f"{sys.prefix}/lib", f"{sys.base_prefix}/lib"]
    installed_course = [Path(folder, "share", "rlcourse") for folder in (sys.prefix, *packages)]
    hidden = {path.resolve() for path in (*private, *installed_course) if path.exists()}
    folders = {Path(path).resolve() for path in wanted if os.path.exists(path)}
    return sorted(str(path) for folder in folders for path in _less(folder, hidden))


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


def _less(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock has no exceptions, so a folder with a secret in it is allowed child by child."""
    if path in hidden or path.is_symlink():
        return
    if any(secret.is_relative_to(path) for secret in hidden):
        for child in path.iterdir():
            yield from _less(child, hidden)
    else:
        yield path


@functools.cache
def call_filter() -> Any:
    """The seccomp filter, built but not loaded."""
    import fcntl
    import termios

    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(call: str, argument: int, mask: int, *values: int) -> None:
        for value in values:
            rules.add_rule(
                seccomp.ALLOW, call, seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)
            )

    for call in _HARMLESS_CALLS.split():
        with contextlib.suppress(OSError):  # an older libseccomp does not know every name
            rules.add_rule(seccomp.ALLOW, call)
    word = 2**32 - 1
    for call, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a read-only open truncate the file.
        allow(call, flags, os.O_TRUNC, 0)
        allow(call, flags, os.O_ACCMODE, os.O_WRONLY, os.O_RDWR)
    descriptor_flags = fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL
    allow("fcntl", 1, word, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, *descriptor_flags)
    allow("ioctl", 1, word, termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)
    allow("socketpair", 1, 0xF, socket.SOCK_STREAM)  # asyncio's; it cannot be pointed elsewhere
    allow("clone", 0, _CLONE_THREAD, _CLONE_THREAD)
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # unfilterable; libc then uses clone
    rules.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # read, not raise
    rules.add_rule(seccomp.ALLOW, "madvise", seccomp.Arg(2, seccomp.LT, _MADV_HWPOISON))
    return rules


def confine(scratch: str, readable: list[str], memory_bytes: int, file_bytes: int) -> None:
    """Confine this process, which must have one thread, to reading `readable` and `scratch`."""
    import resource

    from landlock import FSAccess, Ruleset

    for limit, value in (
        (resource.RLIMIT_AS, psutil.Process().memory_info().vms + memory_bytes),
        (resource.RLIMIT_FSIZE, file_bytes),
        (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        _, most = resource.getrlimit(limit)
        value = value if most == resource.RLIM_INFINITY else min(value, most)
        resource.setrlimit(limit, (value, value))
    with contextlib.suppress(OSError):  # if the machine runs out of memory, this process goes
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    calls = call_filter()
    ctypes.set_errno(0)
    files = Ruleset()
    files.allow(scratch)
    files.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    for path in readable:
        listing = FSAccess.READ_DIR if os.path.isdir(path) else 0
        files.allow(path, rules=FSAccess.READ_FILE | listing)
    files.apply()
    calls.load()
