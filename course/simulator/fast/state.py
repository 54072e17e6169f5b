"""The records of the fast path, which Python fills in and compiled code works on."""

from typing import Any, TypeAlias

from course.device.launch import MAX_THREADS
from course.simulator.engine.state import record

Worker: TypeAlias = Any
Stretch: TypeAlias = Any
Group: TypeAlias = Any

WORD_BITS = 64
MASK_WORDS = MAX_THREADS // WORD_BITS  # a mask has a bit for each thread of a block
LANES = 16  # the threads that compiled code runs at once, as one vector

# fmt: off
WORKER = record(
    # Addresses of tables
    "machine", "code", "stretches", "groups",
    "in_order",  # the numbers of the threads, from 0 up
    "signatures", "tallies",  # those that are known to be clean, and how many blocks had each
    "log", "old_bytes",  # see log.py
    "meet",  # the address of that step's function
    "setting_up",  # how many instructions, at the start of its code, have yet to be run just once
    "stretch_count", "mask_words", "log_length", "old_length",
    "block", "end_block", "outcome",
    # Of the block that is running
    "signature", "work", "is_suspect",
    "outputs_used",  # how many arrays
    ("everyone", MASK_WORDS), ("alive", MASK_WORDS),
    ("mask", MASK_WORDS), ("taken", MASK_WORDS),  # who runs this stretch, and who takes its branch
    "mask_hash", "shown_hash",  # of that mask, and of the one in the machine's ACTIVE row
)
STRETCH = record(
    "first", "last",  # its instructions in the worker's code
    "first_group", "last_group",
    "predicate", "jump_if",  # a row, or NO_ROW if it does not branch
    "target", "next",  # the stretch for those who branch, and for the others; or EXIT
    "is_barrier", "is_fatal",
    "probe", "run",  # the addresses of its compiled functions, where it has them
    "slow_runs",  # how often it has run without them
    "has_waiting", ("waiting", MASK_WORDS),  # the threads that will run it next
)
# Accesses through one register, which are checked as one.
GROUP = record(
    "leader",  # the first of them, in the worker's code
    "offset", "length",  # of the bytes that they cover, from each thread's address
    "sample", "sampled",  # the addresses that it had when most threads were active, and how many were
    # The pattern that its compiled code relies on: see patterns.py
    "offsets", "order", "spacing", "reads_windows",
    "base",  # what the probe found to be added to those offsets
    "is_fixed", "fixed_base",  # such a group needs no probe, and no place in a signature
    # The shape of the active threads' accesses: see shapes.py
    "mask_hash", "origin", "low", "high", "pattern", "runs", "run_count",
    "reach_low", "reach_high",
    "place",  # where `base` really is
)
ENTRY = record("block", "region", "at", "length", "flag", "old_at")
# fmt: on

NO_ROW = EXIT = -1
NO_BASE = -(2**62)  # from a probe whose addresses did not follow their pattern
DONE, NOVEL, SUSPECT = range(3)  # why a worker hands control back to Python
SIGNATURE_SLOTS = 1024
MAX_LOG, MAX_OLD_BYTES = 2**21, 2**26  # for one worker
LOG_BETWEEN_COMMITS = 2**13
