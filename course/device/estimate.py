"""How long work would take on a GPU, as plain data. It teaches, and no grade depends on it."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from course.device.launch import Dim3


class Limit(StrEnum):
    MEMORY = "memory"
    L2 = "L2"
    L1 = "L1 and shared memory"
    ARITHMETIC = "arithmetic"
    ATOMICS = "atomics"
    LATENCY = "latency"
    TOO_FEW_BLOCKS = "too few blocks"


class Conflict(Enum):
    """What lies behind a line's bank conflicts."""

    DOWN_A_COLUMN = auto()  # the addresses are whole rows apart
    ALONG_A_ROW = auto()
    WITHOUT_ROWS = auto()  # the array has one dimension
    FROM_DATA = auto()  # the index is computed from a load


@dataclass(frozen=True)
class Occupancy:
    """Of one multiprocessor."""

    warps: int  # that are resident while it is busiest
    most_warps: int  # that the card allows
    blocks: int  # that would fit
    limited_by: str  # "threads", "blocks", "registers" or "shared memory"
    registers: int  # for each thread: an estimate, since only NVIDIA's assembler knows
    shared_bytes: int  # for each block


@dataclass(frozen=True)
class LineCost:
    """What one source line does in the whole launch. A request is one instruction of one warp."""

    file: str
    line: int
    share: float  # of the cost that sets the time, from 0 to 1
    instructions: float  # of warps
    active_lanes: float  # of 32, on average
    global_requests: float
    sectors: float
    needed_sectors: float  # if the same bytes lay side by side
    shared_requests: float
    bank_conflicts: float
    atomics: float
    conflict: Conflict | None = None
    divisions: float = 0  # the instructions that they take
    stray_doubles: float = 0  # instructions on doubles, in a kernel whose data is floats
    repeated_stores: float = 0  # requests, to a global address that stays the same through a loop
    has_fragments: bool = False  # it uses WMMA, which decides each lane's address


@dataclass(frozen=True)
class Estimate:
    """Of one launch."""

    kernel: str
    grid: Dim3
    block: Dim3
    seconds: float
    limit: Limit
    # The seconds that each resource alone would need. TOO_FEW_BLOCKS is there only as the limit.
    bounds: dict[Limit, float]
    flops: float
    peak_flops: float  # a second, for the kind of arithmetic that it mostly does
    memory_bytes: (
        float  # each byte of global memory that it uses, once for reading and once for writing
    )
    occupancy: Occupancy
    active_lanes: float  # of 32, on average
    lines: tuple[LineCost, ...]  # the costliest first
    written_bytes: float = 0  # those of memory_bytes
    shared_reads: float = 0  # of single numbers, by single threads
