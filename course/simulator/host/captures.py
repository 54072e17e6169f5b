"""Graphs as plain data, and the streams that are keeping their work for one in place of doing it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from course.cuda.constants import Error
from course.cuda.sites import Site
from course.device.findings import Cause
from course.simulator.host.ordering import Clock
from course.simulator.host.refusal import Refused

if TYPE_CHECKING:
    from course.simulator.host.session import Session

GLOBAL, THREAD_LOCAL, RELAXED = range(3)  # cudaStreamCaptureMode
# These act at once, and may wait for the device, so CUDA allows them only in a relaxed capture.
UNSAFE_CALLS = (
    *("cudaMalloc", "cudaMallocPitch", "cudaMallocHost", "cudaHostAlloc", "cudaMallocManaged"),
    *("cudaFree", "cudaFreeHost", "cudaStreamSynchronize", "cudaStreamQuery"),
)
DO_IT_OUTSIDE = "Do this before cudaStreamBeginCapture, or after cudaStreamEndCapture."


class Callback(NamedTuple):
    """A function of the program's own, for it to call."""

    address: int
    arguments: tuple[int, ...]


Steps = Iterator[Callback]  # work that pauses whenever the program must call one of its functions
Task = Callable[[int], Steps | None]  # does some work in the stream that it is given


class NodeType(IntEnum):
    """cudaGraphNodeType."""

    KERNEL, COPY, FILL, HOST, GRAPH, EMPTY = range(6)


class Node(NamedTuple):
    kind: NodeType
    task: Task
    site: Site  # of the call that made it, where its findings go
    function: str
    after: frozenset[int] = frozenset()  # the nodes that it depends on
    size: int = 1  # with the nodes of a graph that it holds
    depth: int = 0  # of graphs within graphs


Graph = dict[int, Node]  # by handle


@dataclass
class ExecutableGraph:
    graph: Graph
    launched: Clock = field(default_factory=dict)  # each launch comes after the one before


@dataclass(eq=False)
class Capture:
    origin: int  # the stream that began it
    line: int
    mode: int
    thread: int
    ends: dict[int, frozenset[int]]  # for each of its streams: the nodes that new work would follow
    graph: Graph = field(default_factory=dict)
    is_broken: bool = False


class Graphs:
    def __init__(self) -> None:
        self.graphs: dict[int, Graph] = {}
        self.executables: dict[int, ExecutableGraph] = {}
        self.captures: dict[int, Capture] = {}  # by each stream that is in one
        # Each event that was last recorded in a capture, and the nodes that it follows.
        self.events: dict[int, tuple[Capture, frozenset[int]]] = {}


def spoil(s: "Session", capture: Capture, error: Error, problem: str, advice: str) -> Refused:
    """A call that a capture cannot hold fails, and so does the whole capture."""
    message = f"{s.function} {problem}. This spoils the capture that began at line {capture.line}."
    capture.is_broken = True
    return s.refuse(s.status_for(error), Cause.BAD_CAPTURE, message, advice, capture.line)


def capture_in(s: "Session", stream: int) -> Capture | None:
    """The capture that this stream's work goes into."""
    capture = s.graphs.captures.get(stream)
    if capture and capture.is_broken:
        raise Refused(s.status_for(Error.StreamCaptureInvalidated))
    return capture


def defer(s: "Session", stream: int, kind: NodeType, task: Task) -> bool:
    """If the stream is being captured, keep the task for its graph. Otherwise the caller goes on."""
    if capture := capture_in(s, stream):
        handle = next(s.numbers)
        capture.graph[handle] = Node(kind, task, s.site, s.function, capture.ends[stream])
        capture.ends[stream] = frozenset([handle])
    return capture is not None


def check_no_wait(s: "Session", stream: int) -> None:
    if capture := s.graphs.captures.get(stream):
        problem = "waits for a stream that is being captured, whose work has not been started"
        advice = DO_IT_OUTSIDE
        if s.function.startswith("cublas"):
            advice = "Have it leave its result on the device, with CUBLAS_POINTER_MODE_DEVICE."
        raise spoil(s, capture, Error.StreamCaptureUnsupported, problem, advice)


def check_default_stream(s: "Session") -> None:
    for stream, capture in s.graphs.captures.items():
        if stream in s.ordering.blocking:
            problem = "uses the default stream, which takes turns with one that is being captured"
            if s.function.startswith("cublas"):
                advice = "Give the handle the captured stream first, with cublasSetStream."
            else:
                advice = (
                    "To put it in the graph, name the captured stream: as the fourth value in "
                    "<<< >>>, or in the Async form of a copy or fill."
                )
            raise spoil(s, capture, Error.StreamCaptureImplicit, problem, advice)


def check_call(s: "Session") -> None:
    if s.function in UNSAFE_CALLS:
        check_relaxed(s)


def check_relaxed(s: "Session") -> None:
    for capture in s.graphs.captures.values():
        if capture.mode == GLOBAL or (capture.mode == THREAD_LOCAL and capture.thread == s.thread):
            problem = "is not allowed while a stream is being captured"
            raise spoil(s, capture, Error.StreamCaptureUnsupported, problem, DO_IT_OUTSIDE)
