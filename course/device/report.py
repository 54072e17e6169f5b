"""What a launch or a whole program did, as plain data."""

import operator
from dataclasses import dataclass, field
from typing import Any

from course.device.findings import Finding
from course.device.launch import Dim3
from course.device.profile import Profile


@dataclass
class Counts:
    """A request is one instruction of one warp. Loads and stores count single threads."""

    global_loads: int = 0
    load_requests: int = 0
    load_sectors: int = 0
    global_stores: int = 0
    store_requests: int = 0
    store_sectors: int = 0
    shared_requests: int = 0
    bank_conflicts: int = 0
    tensor_products: int = 0  # mma instructions, each run by a whole warp
    overlapped_products: int = 0  # those that ran while a cp.async of their block was unfinished
    atomics: int = 0  # by single threads, in any memory
    barriers: int = 0  # once for each block that passes one
    barriers_missed: int = 0  # the threads that had finished by then, which a GPU does not wait for
    # Of a whole program
    launches: int = 0
    threads: int = 0
    blas_calls: int = 0
    copies: int = 0
    bytes_copied: int = 0
    bytes_read_back: int = 0  # those that were copied to the host
    pinned_bytes_copied: int = 0  # those that went between the device and pinned memory
    bytes_overlapped: int = 0  # of those, the ones that may move during a launch or a cuBLAS call
    bytes_allocated: int = 0
    bytes_leaked: int = 0

    @property
    def device_calls(self) -> int:
        return self.launches + self.blas_calls

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(operator.add, vars(self).values(), vars(other).values()))


@dataclass(slots=True)
class Access:
    """One store, or load from outside shared memory, of the traced block. `phase` counts the barriers before it."""

    phase: int
    thread: Dim3
    line: int
    space: str
    array: str
    shape: tuple[int, ...]  # of a shared or local array
    index: int  # in elements from the array's start, however many dimensions it has
    write: bool
    value: float


@dataclass(frozen=True)
class Teamwork:
    """How one launch shared its work out among its threads."""

    kernel: str
    grid: Dim3
    block: Dim3
    instructions: int  # counted over all threads
    abreast: float  # how many threads of a block ran an instruction together, on average
    stores: int
    # Of the first few thousand elements that it wrote in each array
    elements: int
    writers: int  # the threads whose values those elements were left with
    writing_blocks: int


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    stdout: str = ""
    lines: dict[int, Counts] = field(default_factory=dict)  # from the simulator only
    trace: list[Access] = field(default_factory=list)
    teamwork: Teamwork | None = None  # from the simulator only
    gpu: str = ""  # the card's name, from a real GPU only
    milliseconds: float | None = None  # from a real GPU only
    is_cut_short: bool = False  # a long launch with a finding, of which only some blocks ran

    @property
    def counts(self) -> Counts:
        return sum(self.lines.values(), Counts())


@dataclass
class Outcome:
    exit_status: int
    stdout: str
    findings: list[Finding]
    counts: Counts = field(default_factory=Counts)
    notes: list[str] = field(default_factory=list)
    calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # to cuBLAS routines
    launches: list[Teamwork] = field(default_factory=list)
    profile: Profile | None = None  # where one was asked for
    was_stopped: bool = False  # by the course, so its exit status is not its own
