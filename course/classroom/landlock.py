"""Limits the files that a child may use with Landlock, which works for an ordinary user."""

import ctypes
import functools
import os
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course.errors import CourseError

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every processor
EXECUTE, WRITE_FILE, READ_FILE, LIST, REMOVE_DIR, REMOVE_FILE = (1 << bit for bit in range(6))
MAKE_DIR, MAKE_FILE, MOVE, TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
READ = EXECUTE | READ_FILE | LIST
WRITE = READ | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_FILE | MOVE | TRUNCATE
FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE


@functools.cache
def libc() -> Any:
    return ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """0 where this kernel has no Landlock."""
    return max(int(libc().syscall(CREATE_RULESET, None, 0, 1)), 0) if sys.platform == "linux" else 0


def ruleset(rights: dict[Path, int]) -> int:
    known = (1 << {1: 13, 2: 14}.get(version(), 15)) - 1  # all that this kernel can deny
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


def restriction(rights: dict[Path, int]) -> Callable[[], None]:
    """A function for the child to call."""
    rules = ruleset(rights)

    def restrict() -> None:
        if libc().syscall(RESTRICT_SELF, rules, 0):
            raise OSError(ctypes.get_errno(), "Landlock")

    return restrict
