"""The records that Python fills in and the compiled engine works on. Most fields are int64."""

from typing import Any, TypeAlias, cast

import numpy as np

from course.device import slots

Machine: TypeAlias = Any
Instruction: TypeAlias = Any
Region: TypeAlias = Any


def record(*fields: str | tuple[str, int]) -> np.dtype[np.void]:
    """Each field is a name, or a name and a length."""
    shaped = [(field, ()) if isinstance(field, str) else field for field in fields]
    return np.dtype([(name, "i8", shape) for name, shape in shaped])


WORD_BYTES = 8
WARP_SIZE = 32

# Numba compiles a function anew for each plain constant that is passed to it, but not for NumPy's.
NOTHING: Any = np.int64(0)
YES: Any = np.True_
NO: Any = np.False_

NOWHERE, GLOBAL, SHARED, LOCAL, CONSTANT, PARAMETER = range(6)
ANYWHERE = NOWHERE  # the space of an instruction that takes a generic address
READ, WRITE, ATOMIC, SWAP = range(4)  # what an access does; SWAP is atomicCAS
COUNTERS = 5
ACCESSES, REQUESTS, SECTORS, SHARED_REQUESTS, CONFLICTS = range(COUNTERS)

# The fields of an instruction that are copied from its step. steps.Step describes each one.
STEP_FIELDS = (
    *("action", "space", "size", "count", "offset", "alignment"),
    *("signal", "background", "by_eights", "ignores_old_value"),
    *("jump_if", "may_spin", "finding", "meeting", "unset_mark"),
    *("k", "matrices", "transposed", "pending_groups"),
    *("rounding", "m", "a_format", "b_format", "sum_format", "saturates"),
)

# fmt: off
MACHINE = record(
    # Addresses of tables
    "code", "registers", "regions", "findings", "wipes", "scratch",
    "block_starts", "fences",  # for each block: when it began, and when it last passed a fence
    "thread_clocks",  # for each thread and each other in its span: how much of it has been seen
    "barriers", "barrier_lists",  # see phases.py
    "poison", "sink",  # what a bad load reads, and where a bad store goes
    "weights",  # a random number for each thread, to hash addresses with
    "settle_meetings",  # the function in control.py, or 0 for a kernel with no meetings
    # The launch
    "threads", "blocks", "grid_x", "grid_y", "wipe_count",
    "stride",  # the length of a register's row: the threads, rounded up to whole warps
    "number",  # of this launch, among those that have used the memory
    "global_cell", "shared_cell",  # log2 of the bytes that one race record covers
    "clock_span",  # a warp, or with barriers for part of a block, a power of two that holds it all
    "history", "history_end",  # room for race records, handed out at an array's first use
    "records_per_cell",
    "has_warp_sync", "has_fence", "has_atomic", "has_background",
    # The threads that run now: `count` of those from `first` up to `last`
    "block", "pc", "first", "last", "count",
    "rejoin",  # the lowest pc at which other threads are ready
    "waiting", "barrier",  # how many threads wait at a barrier, and where
    "spins", "has_yielded",  # turns of a spin loop; whether one has let other threads run
    "absent_thread", "absent_barrier",  # a thread that returned and so missed a barrier
    # Barriers for part of a block, and the latest use of one that could not go on
    "barrier_count", "a_phase_has_ended",
    "user_site", "user_thread", "used_barrier", "barrier_fault",
    "copies_start", "copies_end",  # see background.py
    "clock_lead", "readings",  # see clocks.py
    # A logical clock. An epoch is the time between two barriers.
    "now", "block_start", "epoch_start",
    "round_start",  # when the latest barrier for the whole grid opened, or 0
    "acquired", "acquired_fence",  # whether the block has read a signal, and its last fence by then
    # Work done, in thread-instructions
    "work", "block_work", "budget",  # so far; when this block began; the most for one block
    "pause_at", "pause",  # when to hand control back to Python, and why
    "steps", "thread_steps",  # instructions run, once for each block and once for each thread
    "pause_block",  # hand control back before this block runs
    "finding_count",
    "equal_stores",  # that would have raced, had their values differed
    # The trace of one block
    "traced_block", "events", "event_count", "entries", "entry_count", "is_trace_full",
)
INSTRUCTION = record(
    "run",  # the address of its compiled function
    "site",  # its own index
    ("results", 8), ("sources", 10),  # rows of registers
    "in_place",  # a result is also a source
    "target",  # the site that it jumps to
    "only_waits",  # a loop that does nothing until a barrier's phase ends
    *STEP_FIELDS,
    # What it has done so far
    "last_taken",  # the work done when a loop last went round
    ("counts", COUNTERS), ("latest_counts", COUNTERS),
    "pattern",  # of the addresses behind the latest counts
    "products", "overlapped_products",  # by an mma: all, and those made while a copy was in flight
    "updates",  # by an atomic, counted over single threads
    "releases", "absentees",  # of a barrier: how often it opened, and the threads that had left by then
)
REGION = record(
    "start", "size", "space",
    "data", "written",  # where its bytes really are, and their tags
    "complete",  # every byte has been written, so no tag need be read
    "tag",  # what a store leaves in `written`: see memory.TAGS
    ("low", 2), ("high", 2),  # the addresses that this launch has used, by READ and WRITE
    "history", "launch",  # its race records, and the launch that they belong to
    "last_change",  # the time of the latest write
    "input_of",  # a launch that cannot write to it, and so keeps only flags as its history
    # These are set only on the fast path: see fast/shapes.py.
    "flags", "is_used", "is_all_read", "anchor", "anchored_in", "rank", "distances",
    # These are set only where unwritten bytes are followed.
    "struct_size",  # of an element, where that is a struct
    "last_store",  # the time of the latest
    "is_piece",  # it is a local struct, or part of one, that the compiler made and left no name
)
# A moment is the machine's count of steps, which is the same each time that a launch is run.
FINDING = record("count", "block", "thread", "address", "other", "detail", "moment")
EVENT = record("site", "moment", "epoch", "first_entry")
ENTRY = np.dtype([("address", "i8"), ("value", "i8"), ("thread", "i2"), ("is_faulty", "?")], align=True)
WIPE = record("start", "size", "byte")  # memory that is filled afresh for each block
# fmt: on

# Rows that the engine itself uses. PTX registers come after them.
ROW_NAMES = (
    "%active",  # 1 for the threads that run now, and 0 for the others
    "%resume",  # where each thread will go on, and what it waits for
    "%temporary",
    "%places",  # where the bytes of the latest access really are
    "%fork",  # the latest branch at which a thread parted from others
    "%stored",  # whether a thread has written to shared memory
    *("%ctaid.x", "%ctaid.y", "%ctaid.z"),
    *("%offered", "%mask", "%partner"),  # what a thread brings to a meeting: see warps.py
    *("%received", "%ballot", "%members", "%matches"),  # and what it leaves with
    "%groups",  # how many groups of background copies a thread has committed
)
ACTIVE, RESUME, TEMPORARY, PLACES, FORK, STORED, BLOCK_X, BLOCK_Y, BLOCK_Z = range(9)
OFFERED, MASK, PARTNER, RECEIVED, BALLOT, MEMBERS, MATCHES, GROUPS = range(9, 17)

# Added to a thread's pc in the RESUME row, so that the minimum is always a thread that can run.
PC_WIDTH = 32
PC_BITS = (1 << PC_WIDTH) - 1
YIELDED, AT_PHASE, AT_MEETING, AT_BARRIER, EXITED = (rank << PC_WIDTH for rank in range(1, 6))
STOPPED = 1 << 40  # the machine's pc once the active threads have been parked

# Why the engine hands control back to Python.
FINISHED, BREATHER, OVER_BUDGET, HOST_CALL, OUT_OF_HISTORY, AT_BLOCK = range(6)
AT_GRID_BARRIER, BARRIER_FAULT = range(6, 8)

NO_BLOCK = -1
MAX_EVENTS, MAX_ENTRIES = 300_000, 5_000_000  # in one trace

# These are NumPy's integers for the same reason as NOTHING.
FINDING_KINDS = 14
(
    BAD_ADDRESS, MISALIGNED, UNWRITTEN, RACE, UNSET_VALUE, OVERRUN, ZERO_DIVISOR,
    SPLIT_BARRIER, SKIPPED_BARRIER, BAD_MASK, PART_OF_WARP, LANES_DIFFER, PAST_ROW,
    REWRITTEN,  # no mistake in itself: two threads stored the same value in one place
) = cast(list[int], np.arange(FINDING_KINDS))  # fmt: skip

# Each array sits alone in the middle of a wide slot of addresses. An index that is too large or
# negative therefore lands in empty space, and still tells which array was meant. Global memory has
# the large slots. The other spaces have small ones, so that their addresses fit in 32 bits.
SMALL_BITS, SMALL_SLOTS = 22, 512
# The small slots: shared memory first, then constant, then local arrays and parameters.
SHARED_SLOTS, PRIVATE_START = 128, 256
SHARED_END = SHARED_SLOTS << SMALL_BITS
GLOBAL_START, GLOBAL_BITS, GLOBAL_SLOTS = slots.GLOBAL_START, slots.GLOBAL_BITS, slots.GLOBAL_SLOTS

# A stamp is one access, packed for the race check. From the top: time, site, action and thread.
ACTION_SHIFT, SITE_SHIFT, TIME_SHIFT = 10, 12, 30
THREAD_MASK = (1 << ACTION_SHIFT) - 1
ACTION_MASK = (1 << (SITE_SHIFT - ACTION_SHIFT)) - 1
MAX_SITES = 1 << (TIME_SHIFT - SITE_SHIFT)
LAUNCH_START = 1  # the first time; a stamp of 0 is therefore no access at all
IN_FLIGHT = 3 << 31  # the time of an unfinished background copy, plus the number of its group
# A region's tables of race records. Each has one stamp for each cell. The last two are for atomics.
RECORDS_PER_CELL, RECORDS_WITHOUT_ATOMICS = 5, 3
LAST_WRITES, READS, MORE_READS, UPDATES, MORE_UPDATES = range(RECORDS_PER_CELL)
# A region's flags are a byte for each cell, with a bit for each action.
WAS_READ, WAS_WRITTEN, WAS_UPDATED = 1 << READ, 1 << WRITE, 1 << ATOMIC
