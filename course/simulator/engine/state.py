"""The records that Python fills in and the compiled engine works on. Every field is an int64."""

from typing import Any, TypeAlias

import numpy as np

Machine: TypeAlias = Any
Instruction: TypeAlias = Any
Region: TypeAlias = Any


def record(*fields: str | tuple[str, int]) -> np.dtype[np.void]:
    return np.dtype([(f, "i8") if isinstance(f, str) else (f[0], "i8", f[1]) for f in fields])


# fmt: off
MACHINE = record(
    # Addresses of tables
    "code", "registers", "regions", "findings", "wipes", "block_starts", "fences", "warp_clocks",
    "poison", "sink", "scratch", "weights",
    # The launch
    "threads", "stride", "blocks", "grid_x", "grid_y", "wipe_count", "number",
    "global_cell", "shared_cell",  # log2 of the bytes that one race record covers
    "history", "history_end",  # room for race records, handed out at an array's first use
    "has_warp_sync", "has_fence", "has_atomic", "has_background",
    # The threads that run now: `count` of those from `first` up to `last`
    "block", "pc", "first", "last", "count",
    "rejoin",  # the lowest pc at which other threads are ready
    "waiting", "barrier",  # how many threads wait at a barrier, and where
    "spins", "has_yielded",
    "absent_thread", "absent_barrier",  # a thread that returned and so missed a barrier
    # A logical clock. An epoch is the time between two barriers.
    "now", "block_start", "epoch_start", "acquired", "acquired_fence",
    # Work done, in thread-instructions
    "work", "block_work", "budget", "pause_at", "pause",
    "steps", "thread_steps",  # instructions run, once for each block and once for each thread
    "trace", "trace_end", "traced_block",
)
INSTRUCTION = record(
    "run",  # the address of its compiled function
    "site",  # its own index
    ("results", 8), ("sources", 10), "in_place",
    "size", "count", "offset", "space", "mode", "target",
    "signal",  # a volatile flag, which may be read and written at the same time
    "background",  # a store by cp.async
    "by_eights",  # a load by ldmatrix, for which shared memory serves eight lanes at a time
    "alignment",  # in bytes, where that is more than the size of the access
    "last_taken",  # the work done when a loop last went round
    ("counts", 5), ("latest_counts", 5), "pattern",  # of the addresses behind the latest counts
)
REGION = record(
    "start", "size", "space", "data", "written", "complete",
    "tag",  # what a store leaves in `written`: see memory.TAGS
    ("low", 2), ("high", 2),  # the addresses that this launch has read (0) and written (1)
    "history", "launch", "last_change",  # its race records, and the launch that they belong to
)
FINDING = record("count", "block", "thread", "address", "other", "detail")
ACCESS = record("site", "thread", "address", "epoch", "value")  # one row of a trace
# fmt: on

# Rows that the engine itself uses. PTX registers come after them.
ROW_NAMES = (
    *("%active", "%resume", "%temporary", "%places", "%fork", "%stored"),
    *("%ctaid.x", "%ctaid.y", "%ctaid.z"),
    *("%offered", "%mask", "%partner", "%received", "%ballot", "%members", "%matches"),
    "%groups",  # how many groups of background copies a thread has committed
)
ACTIVE, RESUME, TEMPORARY, PLACES, FORK, STORED, BLOCK_X, BLOCK_Y, BLOCK_Z = range(9)
OFFERED, MASK, PARTNER, RECEIVED, BALLOT, MEMBERS, MATCHES, GROUPS = range(9, 17)

# Added to a thread's pc in the RESUME row, so that the minimum is always a thread that can run.
YIELDED, AT_MEETING, AT_BARRIER, EXITED = (n << 32 for n in (1, 2, 3, 4))
PC_BITS = YIELDED - 1
STOPPED = 1 << 40  # the machine's pc once the active threads have been parked

# Why the engine hands control back to Python.
FINISHED, BREATHER, OVER_BUDGET, HOST_CALL, OUT_OF_HISTORY = range(5)

NOWHERE, GLOBAL, SHARED, LOCAL, CONSTANT, PARAMETER = range(6)
ANYWHERE = NOWHERE  # the space of an instruction that takes a generic address
READ, WRITE, ATOMIC, SWAP = range(4)
ACCESSES, REQUESTS, SECTORS, SHARED_REQUESTS, CONFLICTS = range(5)

(
    BAD_ADDRESS, MISALIGNED, UNWRITTEN, RACE, UNSET_VALUE, OVERRUN, ZERO_DIVISOR,
    SPLIT_BARRIER, SKIPPED_BARRIER, BAD_MASK, PART_OF_WARP, FINDING_KINDS,
) = range(12)  # fmt: skip

# Each array sits alone in the middle of a wide slot of addresses. An index that is too large or
# negative therefore lands in empty space, and still tells which array was meant.
SMALL_BITS, SMALL_SLOTS, SHARED_SLOTS = 22, 512, 128
SHARED_END = SHARED_SLOTS << SMALL_BITS
GLOBAL_START, GLOBAL_BITS, GLOBAL_SLOTS = 1 << 44, 30, 1 << 16

# One access, packed for the race check: time, site, mode and thread.
MODE_SHIFT, SITE_SHIFT, TIME_SHIFT = 10, 12, 30
MAX_SITES = 1 << (TIME_SHIFT - SITE_SHIFT)
IN_FLIGHT = 3 << 31  # the time of an unfinished background copy, plus the number of its group
RECORDS_PER_CELL = 5
