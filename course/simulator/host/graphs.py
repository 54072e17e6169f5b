"""Makes graphs by capture, and launches them. graph_nodes.py builds them by hand."""

import contextlib
import graphlib
import itertools

from course.cuda.constants import Error
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import callbacks, captures, registered
from course.simulator.host.captures import Capture, ExecutableGraph, Graph, Node, NodeType, Steps
from course.simulator.host.ordering import Clock, merge
from course.simulator.host.session import Refused, Session, provides

MAX_NODES = 20_000  # with those of the graphs inside it
MAX_DEPTH = 32
NODE_WORK = 10**6  # in thread-instructions: a node costs the simulator about as much as these
NOT_CAPTURING, CAPTURING, INVALIDATED = range(3)  # cudaStreamCaptureStatus
UPDATED, TOPOLOGY_CHANGED, NODE_TYPE_CHANGED = 0, 2, 3  # of cudaGraphExecUpdateResult
UPDATE_RESULT = "i4xQQ"  # cudaGraphExecUpdateResultInfo


def no_such(s: Session, what: str, advice: str) -> Refused:
    message = f"{s.function} is given {what} that was never made, or has been destroyed."
    return s.refuse(Error.InvalidValue, Cause.BAD_GRAPH, message, advice)


def graph_at(s: Session, handle: int) -> Graph:
    if handle not in s.graphs.graphs:
        advice = "A graph comes from cudaGraphCreate, or from a cudaStreamEndCapture that succeeds."
        raise no_such(s, "a graph", advice)
    return s.graphs.graphs[handle]


def executable_at(s: Session, handle: int) -> ExecutableGraph:
    if handle not in s.graphs.executables:
        raise no_such(s, "an executable graph", "Make it with cudaGraphInstantiate first.")
    return s.graphs.executables[handle]


@provides("cudaGraphCreate")
def create(s: Session, result: int) -> None:
    keep(s, result, {})


def keep(s: Session, result: int, graph: Graph) -> None:
    s.store(result, "Q", handle := next(s.numbers))
    s.graphs.graphs[handle] = graph


@provides("cudaGraphClone")
def clone(s: Session, result: int, handle: int) -> None:
    graph = graph_at(s, handle)
    new = {old: next(s.numbers) for old in graph}
    nodes = {
        new[old]: node._replace(after=frozenset(new[each] for each in node.after))
        for old, node in graph.items()
    }
    keep(s, result, nodes)


@provides("cudaGraphDestroy")
def destroy(s: Session, handle: int) -> None:
    graph_at(s, handle)
    del s.graphs.graphs[handle]


@provides("cudaStreamBeginCapture")
def begin_capture(s: Session, stream: int, mode: int) -> None:
    queue = s.find_stream(stream)
    if not queue:
        raise s.refuse(
            Error.StreamCaptureUnsupported,
            Cause.BAD_CAPTURE,
            "The default stream cannot be captured.",
            "Make a stream with cudaStreamCreate, and put the work in that.",
        )
    if earlier := s.graphs.captures.get(queue):
        message = f"This stream is already being captured, since line {earlier.line}."
        advice = "Call cudaStreamEndCapture first."
        raise s.refuse(Error.IllegalState, Cause.BAD_CAPTURE, message, advice, earlier.line)
    s.graphs.captures[queue] = Capture(queue, s.site.line, mode, s.thread, {queue: frozenset()})


@provides("cudaStreamIsCapturing")
def is_capturing(s: Session, stream: int, result: int) -> None:
    status = NOT_CAPTURING
    if capture := s.graphs.captures.get(s.find_stream(stream)):
        status = INVALIDATED if capture.is_broken else CAPTURING
    s.store(result, "i", status)


@provides("cudaStreamEndCapture")
def end_capture(s: Session, stream: int, result: int) -> None:
    queue = s.find_stream(stream)
    if not (capture := s.graphs.captures.get(queue)):
        message, advice = "This stream is not being captured.", "Call cudaStreamBeginCapture first."
        raise s.refuse(Error.IllegalState, Cause.BAD_CAPTURE, message, advice)
    s.store(result, "Q", 0)
    if queue != capture.origin:
        problem, advice = (
            "is given a stream that only joined in",
            "End it in the one that began it.",
        )
        raise captures.spoil(s, capture, Error.StreamCaptureUnmatched, problem, advice)
    for each in capture.ends:
        s.graphs.captures.pop(each, None)
    if capture.is_broken:
        raise Refused(Error.StreamCaptureInvalidated)
    followed = {each for node in capture.graph.values() for each in node.after}
    if loose := capture.graph.keys() - followed - capture.ends[queue]:
        line = capture.graph[min(loose)].site.line
        problem = f"comes before its stream has waited for line {line}, which is in another stream"
        advice = "Record an event at the end of that stream, and make this one wait for it."
        raise captures.spoil(s, capture, Error.StreamCaptureUnjoined, problem, advice)
    keep(s, result, capture.graph)


def as_node(s: Session, graph: Graph) -> Node:
    """For a graph inside another."""
    copy = in_order(s, graph)
    size = 1 + sum(node.size for node in copy.values())
    depth = 1 + max((node.depth for node in copy.values()), default=0)
    return Node(
        NodeType.GRAPH, lambda lane: run(s, copy, lane), s.site, s.function, size=size, depth=depth
    )


def in_order(s: Session, graph: Graph) -> Graph:
    """A copy, with each node after those that it depends on."""
    nodes = graph.values()
    if sum(node.size for node in nodes) > MAX_NODES or any(n.depth > MAX_DEPTH for n in nodes):
        raise UnsupportedError(
            f"The simulator holds up to {MAX_NODES:,} nodes in a graph, nested {MAX_DEPTH} deep."
        )
    if all(each < handle for handle, node in graph.items() for each in node.after):
        return dict(graph)  # in the program's own order, which is that of its printed lines too
    sorter = graphlib.TopologicalSorter({handle: node.after for handle, node in graph.items()})
    try:
        return {handle: graph[handle] for handle in sorter.static_order()}
    except graphlib.CycleError:
        message = "The nodes of this graph depend on each other in a circle."
        raise s.refuse(Error.InvalidValue, Cause.BAD_GRAPH, message) from None


@provides("cudaGraphInstantiate", "cudaGraphInstantiateWithFlags")
def instantiate(s: Session, result: int, handle: int) -> None:
    executable = ExecutableGraph(in_order(s, graph_at(s, handle)))
    s.store(result, "Q", number := next(s.numbers))
    s.graphs.executables[number] = executable


@provides("cudaGraphExecUpdate")
def update(s: Session, handle: int, graph: int, result: int) -> None:
    """A failure is no mistake: programs try this, and instantiate afresh if it does not work."""
    executable, new = executable_at(s, handle), in_order(s, graph_at(s, graph))
    old = executable.graph
    renamed = dict(zip(new, old, strict=False))
    outcome = UPDATED
    if len(new) != len(old) or any(
        {renamed[each] for each in new[name].after} != old[renamed[name]].after for name in new
    ):
        outcome = TOPOLOGY_CHANGED
    elif any(new[name].kind != old[renamed[name]].kind for name in new):
        outcome = NODE_TYPE_CHANGED
    s.store(result, UPDATE_RESULT, outcome, 0, 0)
    if outcome != UPDATED:
        raise Refused(Error.GraphExecUpdateFailure)
    executable.graph = {
        renamed[name]: node._replace(after=old[renamed[name]].after) for name, node in new.items()
    }


@provides("cudaGraphUpload")
def upload(s: Session, handle: int, stream: int) -> None:
    executable_at(s, handle)
    s.stream(stream)


@provides("cudaGraphExecDestroy")
def destroy_executable(s: Session, handle: int) -> None:
    executable_at(s, handle)
    del s.graphs.executables[handle]


@provides("cudaGraphLaunch")
def launch(s: Session, handle: int, stream: int) -> None:
    executable, queue = executable_at(s, handle), s.stream(stream)
    graph = dict(executable.graph)
    if capture := captures.capture_in(s, queue):
        advice = "To put one graph in another, use cudaGraphAddChildGraphNode."
        raise captures.spoil(
            s, capture, Error.StreamCaptureUnsupported, "cannot be captured", advice
        )

    def steps() -> Steps:
        merge(s.ordering.catch_up(queue), executable.launched)
        yield from run(s, graph, queue)
        executable.launched = dict(s.ordering.streams.get(queue, {}))

    callbacks.proceed(s, steps())


def run(s: Session, graph: Graph, stream: int) -> Steps:
    """Each chain of nodes gets a lane, which is a stream of our own, so branches race as streams do."""
    ordering, lane_numbers = s.ordering, itertools.count()
    whole = ordering.catch_up(stream)
    start = dict(whole)
    done: dict[int, Clock] = {}
    lane_after: dict[int, int] = {}  # by the node that is the latest in it
    for handle, node in graph.items():
        if s.fault:
            return
        before = next((each for each in node.after if each in lane_after), None)
        lane = lane_after.pop(before) if before else ordering.lane(stream, next(lane_numbers))
        for clock in [done[each] for each in node.after] or [start]:
            merge(ordering.streams[lane], clock)
        s.site, s.function = node.site, node.function
        s.work += NODE_WORK
        with contextlib.suppress(Refused):  # it has been reported, and the launch cannot fail now
            with registered.mirrored(s):
                steps = node.task(lane)
            yield from steps or ()
        lane_after[handle], done[handle] = lane, dict(ordering.streams[lane])
        merge(whole, done[handle])
