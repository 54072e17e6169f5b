"""The state of one run, and what every CUDA call needs: its line, its pointers, and a way to complain."""

import contextlib
import inspect
import itertools
import re
import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from course.blas.datatypes import BFLOAT16
from course.cuda.constants import Error, Status
from course.cuda.debuginfo import VOID, Type
from course.cuda.program import Executable
from course.cuda.sites import Site
from course.cuda.source import split_arguments
from course.device.findings import Cause, Finding, Kind, other_lines
from course.device.launch import BLOCK_BUDGET, Dim3, Sabotage
from course.device.report import Counts, Teamwork
from course.device.slots import MAX_TOTAL
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.simulator.host import captures, thrust
from course.simulator.host.gaps import Stores
from course.simulator.host.host_facts import HostFacts
from course.simulator.host.ordering import Ordering, Touch
from course.simulator.host.overlaps import Overlaps
from course.simulator.host.process import Process, Request
from course.simulator.host.refusal import Refused as Refused
from course.simulator.host.repeats import Repeats
from course.simulator.host.sampling import Sampling
from course.simulator.host.stream_races import report_race
from course.simulator.host.timeline import Cost
from course.simulator.host.timing import Timing
from course.simulator.memory import (
    MAX_TOTAL_IN_A_CHECK,
    TAG_NAMES,
    TAGS,
    UNTYPED,
    Allocation,
    Memory,
    from_line,
)
from course.system import isolation
from course.system.child import Settings
from course.system.words import amount

if TYPE_CHECKING:  # it loads the engine, which a program with no kernel does not need
    from course.simulator.axes import Shortfall

MAX_FINDINGS = 50
LEGACY, PER_THREAD = 1, 2  # cudaStreamLegacy and cudaStreamPerThread
DEFAULT_STREAMS = (0, LEGACY, PER_THREAD)
DEFAULT_POOL = 0x800
# The runtime has a second name for each function that --default-stream per-thread changes.
PER_THREAD_SUFFIX = re.compile("_pt(ds|sz)$")
Handler = TypeVar("Handler", bound=Callable[..., Any])
# Each handler, with the names of the arguments that it takes.
HANDLERS: dict[str, tuple[Callable[..., Any], list[str]]] = {}
COMMENT = re.compile(r"//.*|(?s:/\*.*?\*/)")
CAST = re.compile(r"\((?:const )?[\w:]+ ?(?:(?:const)? ?\* ?)+\)|\w+_cast<[^>]*>")
ADDRESS_OF_NAME = re.compile(r"^& ?(?=[\w.>()-]+$)")


def provides(*names: str) -> Callable[[Handler], Handler]:
    def register(function: Handler) -> Handler:
        parameters = list(inspect.signature(function).parameters)[1:]
        HANDLERS.update(dict.fromkeys(names, (function, parameters)))
        return function

    return register


class Argument(NamedTuple):
    """What the learner's line says about one argument of a call."""

    spelling: str = ""  # without casts
    element: Type | None = None  # what it points at
    lone: bool = False  # it is the address of one variable, and not of an array

    @property
    def name(self) -> str:
        """Without an & before a plain name."""
        return ADDRESS_OF_NAME.sub("", self.spelling)


@dataclass(frozen=True)
class Pointer:
    address: int
    name: str  # as the call spells it, if that is known
    element: Type | None  # what the source says it points at
    allocation: Allocation | None
    lone: bool = False  # it is the address of one variable, and not of an array
    role: str = ""  # such as "the source", for a message where there is no name
    is_address_of: bool = False  # the call has an & before the name

    @property
    def title(self) -> str:
        """`&d_b` is on the host though `d_b` is not, so a message keeps the &."""
        return f"`{'&' if self.is_address_of else ''}{self.name}`" if self.name else self.role

    @property
    def variable(self) -> str:
        """For a message about what it points at."""
        return f"`{self.name}`" if self.name else self.role

    @property
    def advice_on_ampersand(self) -> str:
        """For a call that needs device memory, and may have been given `&d_a` for `d_a`."""
        if self.is_address_of and self.holds_pointers and not self.allocation:
            return f"{self.title} is where the host keeps the pointer {self.variable}. Leave out the &."
        return ""

    @property
    def on_device(self) -> bool:
        return self.allocation is not None and not self.allocation.mapped

    @property
    def offset(self) -> int:
        return self.address - self.allocation.address if self.allocation else 0

    @property
    def line(self) -> int:
        return self.allocation.line if self.allocation else 0

    def has(self, size: int, line: int) -> str:
        verb = "points into an array of" if self.offset else "has"
        return f"{self.variable} {verb} {amount(size, 'byte')}{from_line(line)}"

    @property
    def holds_pointers(self) -> bool:
        return bool(self.element and self.element.target)

    @property
    def tag(self) -> int:
        if not self.element or self.element.target:
            return UNTYPED
        is_bfloat16 = self.element.name in BFLOAT16.c_names  # which has no dtype
        return TAGS.get(BFLOAT16.code if is_bfloat16 else self.element.dtype or "", UNTYPED)


@dataclass
class Pool:
    allocations: list[Allocation] = field(default_factory=list)
    most_used: int = 0  # bytes


@dataclass(eq=False)
class Registration:
    """Of host memory, by cudaHostRegister."""

    addresses: range
    name: str
    line: int
    twin: Allocation | None = None  # what the device uses in its place
    last_seen: np.ndarray | None = None  # what the host had there when this call began


class Session:
    def __init__(self, executable: Executable, process: Process, settings: Settings) -> None:
        self.executable, self.process, self.settings = executable, process, settings
        self.memory = Memory(MAX_TOTAL_IN_A_CHECK if settings.is_check else MAX_TOTAL)
        self.ordering, self.overlaps = Ordering(process), Overlaps()
        if executable.module:
            self.memory.load(executable.module)
        self.site, self.function = Site(), ""
        self.findings: dict[tuple[Any, ...], Finding] = {}
        self.at_exit: dict[Allocation, Finding] = {}  # suspicions that a later call may clear
        self.copied_in_parts: set[Allocation] = set()  # back to the host
        self.notes: dict[str, None] = {}
        self.counts, self.work = Counts(), 0
        self.calls: list[tuple[str, dict[str, Any]]] = []
        self.launches: list[Teamwork] = []
        self.registered: dict[int, str] = {}  # PTX symbols, by the address of their host twins
        # What the program has set, by the setting's name and the kernel or the number that it is for.
        self.preferences: dict[tuple[str, int], int] = {}
        self.shared_names: set[str] = set()  # that several allocations have had
        self.pitches: dict[Allocation, int] = {}
        self.handles: dict[int, Any] = {}  # of cuBLAS
        self.destroyed_handles: dict[int, int] = {}  # the line that destroyed each
        self.strings: dict[str, int] = {}
        self.numbers = itertools.count(0x1000, 0x10)  # for streams, events and handles
        self.graphs, self.pools = captures.Graphs(), {DEFAULT_POOL: Pool()}
        self.registrations: list[Registration] = []
        self.knows_the_device = False  # the program has asked how many multiprocessors there are
        self.thread = 0  # of the host, which makes the current call
        self.is_per_thread = False  # in this call, stream 0 is the thread's own
        self.own_streams: dict[int, int] = {}  # by thread, as are the next two
        self.last_errors: dict[int, Error] = {}
        self.paused: dict[int, list[captures.Steps]] = defaultdict(list)  # for a callback
        self.callback: captures.Callback | None = None  # to be called before this call returns
        self.fault = Error.Success  # what has stopped the device, whether or not the host knows
        self.sticky = Error.Success  # that fault, once a wait has shown it: later calls return it
        self.kernel_output = ""
        self.host, self.repeats = HostFacts(), Repeats()
        self.timing, self.sampling = Timing(), Sampling(self.memory)
        # No verdict may depend on an estimate.
        asks_for_times = "cudaEventElapsedTime" in executable.functions
        self.timing.has_events = asks_for_times and not settings.is_check
        self.shortfalls: dict[
            tuple[int, Dim3, Dim3], Shortfall | None
        ] = {}  # by line, grid and block
        self.advice_on_axes: dict[int, str] = {}  # by the launch's line, until a finding gives it
        self.stores: dict[Allocation, Stores] = {}  # by the latest launch that wrote to each
        self.tried: dict[str, set[int]] = defaultdict(set)  # the launches' lines, by the question
        # An exercise's check may replace the rest.
        self.budget = BLOCK_BUDGET
        self.sabotage = Sabotage()
        self.computing: Callable[[], contextlib.AbstractContextManager[None]]
        self.computing = contextlib.nullcontext  # around each launch and each cuBLAS routine
        self.tries_axes = True
        self.watch_operands: Callable[[dict[str, Pointer]], None] = lambda pointers: None
        self.extra_handlers: dict[str, Callable[[int, int], None]] = {}

    def begin_call(self, name: str) -> None:
        self.function, count = PER_THREAD_SUFFIX.subn("", name)
        self.is_per_thread = bool(count)

    @property
    def last_error(self) -> Error:
        return self.last_errors.get(self.thread, Error.Success)

    @last_error.setter
    def last_error(self, error: Error) -> None:
        self.last_errors[self.thread] = error

    def status_for(self, error: Error) -> int:
        """What the current call returns where the runtime has this error."""
        if not self.function.startswith("cublas"):
            return error
        is_a_wait = error == Error.StreamCaptureUnsupported
        return Status.INTERNAL_ERROR if is_a_wait else Status.EXECUTION_FAILED

    @property
    def file(self) -> str:
        return self.site.file or self.executable.source.name

    def finding(
        self, cause: Cause, message: str, advice: str = "", *related: int, **facts: Any
    ) -> Finding:
        """A finding at the current line. If its cause concerns a routine, that is the current call."""
        if "routine" in cause.facts:
            facts["routine"] = self.function
        line = self.site.line
        return Finding(cause, self.file, line, message, advice, other_lines(line, related), **facts)

    def record(self, finding: Finding, kernel_lines: tuple[int, ...] = ()) -> None:
        """Keep a finding, or count it as a repeat of one with the same kind, line and subject."""
        finding = thrust.reworded(finding, self.site)
        if self.sampling.doubts(finding):
            return
        key: tuple[Any, ...]
        if finding.kind == Kind.LAUNCH:  # one line may try several sizes, each wrong in its own way
            key = (finding,)
        else:
            subject = finding.array or finding.argument
            key = (finding.kind, finding.file, finding.line, subject, kernel_lines)
        if earlier := self.findings.get(key):
            self.findings[key] = replace(earlier, count=earlier.count + finding.count)
        elif len(self.findings) < MAX_FINDINGS:
            self.findings[key] = finding

    def report(
        self, cause: Cause, message: str, advice: str = "", *related: int, **facts: Any
    ) -> None:
        self.record(self.finding(cause, message, advice, *related, **facts))

    def refuse(
        self, status: int, cause: Cause, message: str, advice: str = "", *related: int, **facts: Any
    ) -> Refused:
        self.report(cause, message, advice, *related, **facts)
        return Refused(status)

    def argument(self, index: int) -> Argument:
        site, name = self.site, self.function
        if name == "cudaMalloc" and thrust.called_at(site):
            return Argument(site.name)  # of a device_vector
        legacy = {"cudaMalloc": ("cublasAlloc", 2), "cudaFree": ("cublasFree", 0)}.get(name)
        if legacy and legacy[0] in site.callee:
            name, index = legacy
        elif name.startswith("cublas") and site.callee.startswith("_Z") and not name.endswith("Ex"):
            index -= 1  # the legacy interface has no handle
        elif name == "cudaHostAlloc" and "cudaMallocHost" in site.callee:
            name = "cudaMallocHost"
        if name not in site.callee or not 0 <= index < len(site.targets):
            return Argument()
        target = site.targets[index]
        element = None if target and target.name == VOID.name else target
        written = re.search(
            rf"\b{name}(?:_v2)?(?:_64)?\s*\((.*)", COMMENT.sub(" ", self.text_at(site)), re.S
        )
        texts = split_arguments(written[1]) if written else []
        text = CAST.sub("", " ".join(texts[index].split())).strip() if index < len(texts) else ""
        return Argument(re.sub(r"^\(([^()]*)\)$", r"\1", text)[:60], element, site.whole[index])

    def text_at(self, site: Site) -> str:
        source, path = self.executable.source, Path(site.file)
        text, first = source.text, source.first_line
        if site.file != source.name:  # a header; but a graded answer's #line may name any file
            readable = path.is_file() and not isolation.ACTIVE
            text, first = path.read_text(errors="replace") if readable else "", 1
        return "\n".join(text.split("\n")[site.line - first :][:8])[site.column - 1 :]

    def pointer(self, address: int, index: int, role: str) -> Pointer:
        argument = self.argument(index)
        allocation = self.memory.find(address) if address >= state.GLOBAL_START else None
        if allocation and address == allocation.address and argument.spelling.isidentifier():
            self.name_after_use(allocation, argument.name)
        name = argument.name or (allocation.name if allocation else "")
        is_address_of = argument.name != argument.spelling
        return Pointer(
            address, name, argument.element, allocation, argument.lone, role, is_address_of
        )

    def name_after_use(self, allocation: Allocation, name: str) -> None:
        """A helper gives all that it allocates one name, so its callers' names say more."""
        if allocation.name in ("", name):
            return
        others = (other for other in self.memory.slots.values() if other is not allocation)
        if allocation.name in self.shared_names or any(o.name == allocation.name for o in others):
            self.shared_names.add(allocation.name)
            allocation.name = name

    def check_alive(self, pointer: Pointer, status: int) -> None:
        if pointer.allocation and (freed := pointer.allocation.freed_at) is not None:
            message = f"{self.function} uses {pointer.title}, which was freed at line {freed}."
            advice = "Free it after its last use. A copy of an object frees its memory too, when the copy ends."
            self.report(
                Cause.CALL_USES_FREED, message, advice, freed, pointer.line, array=pointer.name
            )
            raise Refused(status)

    def report_types(
        self, pointer: Pointer, reads: int, holds: int, line: int, argument: str = ""
    ) -> None:
        self.report(
            Cause.MISTYPED_ARRAY,
            f"{self.function} treats {pointer.variable} as {TAG_NAMES[reads]}s, but it holds {TAG_NAMES[holds]}s"
            f"{from_line(line)}.",
            "Nothing converts the values: the same bytes are read another way. Use one type throughout.",
            line,
            pointer.line,
            array=pointer.name,
            argument=argument,
        )

    def host_array(self, address: int) -> tuple[int, Site] | None:
        """The bytes left in the host array at `address`, and where it was made, if we saw that."""
        start, size, site = self.process.ask(Request.LOOK_UP, address)[:3]
        sites = self.executable.sites
        return (max(start + size - address, 0), sites[site % len(sites)]) if size else None

    def read(self, address: int, size: int) -> np.ndarray | None:
        """Memory that the host can see."""
        allocation = self.memory.find(address) if address >= state.GLOBAL_START else None
        if not allocation:
            return self.process.read(address, size)
        data = self.memory.read(address, size) if allocation.mapped else b""
        return np.frombuffer(data, np.uint8) if len(data) == size else None

    def load(self, address: int, layout: str) -> tuple[Any, ...]:
        """Read the fields of a struct that a call takes by its address."""
        data = self.read(address, struct.calcsize(layout))
        if data is None:
            raise self.refuse(
                Error.InvalidValue,
                Cause.BAD_HOST_POINTER,
                f"{self.function} must read its settings through a pointer, and that pointer "
                f"({address:#x}) does not lead to host memory.",
                "Pass the address of a host variable, with &.",
            )
        return struct.unpack(layout, data.tobytes())

    def store(self, address: int, layout: str, *values: Any) -> None:
        """Write through an output parameter."""
        data = struct.pack(layout, *values)
        allocation = self.memory.find(address) if address >= state.GLOBAL_START else None
        if (
            allocation
            and allocation.mapped
            and len(self.memory.read(address, len(data))) == len(data)
        ):
            allocation.data[address - allocation.address :][: len(data)] = np.frombuffer(
                data, np.uint8
            )
        elif allocation or not self.process.write(address, data):
            what = (
                "device memory, which the host cannot write"
                if allocation
                else f"not a valid address ({address:#x})"
            )
            raise self.refuse(
                Error.InvalidValue if self.function.startswith("cuda") else Status.INVALID_VALUE,
                Cause.BAD_RESULT_POINTER,
                f"{self.function} must store its result through a pointer, and that pointer is {what}.",
                "Pass the address of a host variable, with &.",
            )

    def string_at(self, address: int) -> str:
        text = b""
        while b"\0" not in text:  # short steps, which cannot run off the last page
            piece = self.process.read(address + len(text), 64 - (address + len(text)) % 64)
            text += b"\0" if piece is None else piece.tobytes()
        return text.partition(b"\0")[0].decode()

    def string(self, text: str) -> int:
        if text not in self.strings:
            self.strings[text] = self.process.allocate(text.encode() + b"\0")
        return self.strings[text]

    def find_stream(self, stream: int) -> int:
        """Our number for a stream that the program names."""
        if stream == PER_THREAD or (stream == 0 and self.is_per_thread):
            if self.thread not in self.own_streams:
                self.own_streams[self.thread] = next(self.numbers)
                self.ordering.add_stream(self.own_streams[self.thread], is_blocking=True)
            return self.own_streams[self.thread]
        if stream in DEFAULT_STREAMS:
            return 0
        if stream not in self.ordering.streams:
            message = (
                f"{self.function} is given a stream that was never created, or has been destroyed."
            )
            status = self.status_for(Error.InvalidResourceHandle)
            raise self.refuse(status, Cause.BAD_STREAM, message)
        return stream

    def stream(self, stream: int) -> int:
        """The same, for a call that puts work in it or waits for it."""
        if not (queue := self.find_stream(stream)):
            captures.check_default_stream(self)
        return queue

    def submit(self, stream: int, touches: list[Touch], cost: Cost | None = None) -> None:
        """Queue work on a stream, and report any unfinished work elsewhere that it collides with."""
        if stream in self.graphs.captures:
            raise UnsupportedError(f"The simulator cannot capture {self.function} in a graph.")
        for race in self.ordering.submit(stream, touches, self.site.line, self.function):
            report_race(self, race)
        if timeline := self.timing.timeline:
            timeline.place(stream, self.ordering.streams[stream], cost)

    def submit_computation(self, stream: int, touches: list[Touch], cost: Cost | None) -> None:
        """The same, for a launch or a cuBLAS routine."""
        self.submit(stream, touches, cost)
        clock = self.ordering.streams[stream]
        self.counts.bytes_overlapped += self.overlaps.add_computation(stream, clock)

    def catch_up_with(self, clock: dict[int, int]) -> None:
        """The host knows from now on that this work is over."""
        self.ordering.host_waits(clock)
        if timeline := self.timing.timeline:
            timeline.host_waits(clock)

    def wait(self, clock: dict[int, int]) -> None:
        """The host waits for the device, and only now learns of a fault, or sees what kernels printed."""
        self.catch_up_with(clock)
        text, self.kernel_output = self.kernel_output, ""
        self.process.print(text)
        self.sticky = self.sticky or self.fault
        if self.sticky:
            raise Refused(self.sticky)

    def trace(self, text: str) -> None:
        # cudaGetDeviceProperties asks for each field by a call that the program never wrote.
        is_inner = (
            self.function == "cudaDeviceGetAttribute" and self.function not in self.site.callee
        )
        if self.settings.trace and not is_inner:
            self.process.print(text + "\n", descriptor=2)
