"""Builds graphs by hand. A node is made by capturing the ordinary call that does the same."""

from collections.abc import Callable

from course.cuda.constants import Error
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import callbacks, copies, graphs, runtime, volumes
from course.simulator.host.captures import RELAXED, Capture, Graph, Node, NodeType
from course.simulator.host.graphs import MAX_NODES, executable_at, graph_at
from course.simulator.host.rectangles import Side
from course.simulator.host.session import Session, provides

KERNEL_PARAMETERS = "Q7I4xQQ"  # cudaKernelNodeParams
FILL_PARAMETERS = "QqIIqq"  # cudaMemsetParams
HOST_PARAMETERS = "qq"  # cudaHostNodeParams


def captured(s: Session, kind: NodeType, call: Callable[[int], None]) -> Node:
    """One node for all that `call` puts in the stream that it is given."""
    stream = next(s.numbers)
    capture = Capture(stream, s.site.line, RELAXED, s.thread, {stream: frozenset()})
    s.ordering.add_stream(stream, is_blocking=False)
    s.graphs.captures[stream] = capture
    try:
        call(stream)
    finally:
        del s.graphs.captures[stream]
        s.ordering.remove_stream(stream)
    parts = list(capture.graph.values())
    if len(parts) == 1:
        return parts[0]

    def task(lane: int) -> None:  # such as the slices of a copy in three dimensions
        for part in parts:
            part.task(lane)

    return Node(kind, task, s.site, s.function, size=len(parts) or 1)


def nodes_in(s: Session, graph: Graph, array: int, count: int) -> tuple[int, ...]:
    handles = s.load(array, f"{count}q") if 0 < count <= MAX_NODES else ()
    if len(handles) != count or not graph.keys() >= set(handles):
        message = f"{s.function} is given a node that is not in its graph."
        advice = "Add each node before those that depend on it, and check the count."
        raise s.refuse(Error.InvalidValue, Cause.BAD_GRAPH, message, advice)
    return handles


def add(s: Session, result: int, handle: int, dependencies: int, count: int, node: Node) -> None:
    graph = graph_at(s, handle)
    after = frozenset(nodes_in(s, graph, dependencies, count))
    s.store(result, "Q", number := next(s.numbers))
    graph[number] = node._replace(after=after)


def kernel_node(s: Session, parameters: int) -> Node:
    function, *sizes, shared, arguments, extra = s.load(parameters, KERNEL_PARAMETERS)
    if extra and not arguments:
        raise UnsupportedError("The simulator does not support `extra`. Use kernelParams.")
    return captured(
        s,
        NodeType.KERNEL,
        lambda stream: runtime.launch_kernel(s, function, *sizes, arguments, shared, stream),
    )


@provides("cudaGraphAddKernelNode")
def add_kernel(s: Session, node: int, graph: int, after: int, count: int, parameters: int) -> None:
    add(s, node, graph, after, count, kernel_node(s, parameters))


@provides("cudaGraphAddMemcpyNode")
def add_copy(s: Session, node: int, graph: int, after: int, count: int, parameters: int) -> None:
    made = captured(s, NodeType.COPY, lambda stream: volumes.copy_3d(s, parameters, stream))
    add(s, node, graph, after, count, made)


@provides("cudaGraphAddMemcpyNode1D")
def add_flat_copy(
    s: Session,
    node: int,
    graph: int,
    after: int,
    count: int,
    to: int,
    source: int,
    size: int,
    kind: int,
) -> None:
    sides = [
        Side(s.pointer(address, index, role), size, size, 1)
        for address, index, role in ((to, 4, "the destination"), (source, 5, "the source"))
    ]
    made = captured(
        s, NodeType.COPY, lambda stream: copies.transfer(s, sides[0], sides[1], kind, stream)
    )
    add(s, node, graph, after, count, made)


@provides("cudaGraphAddMemsetNode")
def add_fill(s: Session, node: int, graph: int, after: int, count: int, parameters: int) -> None:
    to, pitch, value, size, elements, height = s.load(parameters, FILL_PARAMETERS)
    if size not in (1, 2, 4):
        message = f"The elementSize of a memset node is 1, 2 or 4, not {size}."
        raise s.refuse(Error.InvalidValue, Cause.BAD_SETTING, message)
    width = elements * size
    side = Side(s.pointer(to, -1, "the destination"), pitch if height > 1 else width, width, height)
    element = value.to_bytes(4, "little")[:size]
    made = captured(s, NodeType.FILL, lambda stream: copies.fill_side(s, side, element, stream))
    add(s, node, graph, after, count, made)


@provides("cudaGraphAddHostNode")
def add_host(s: Session, node: int, graph: int, after: int, count: int, parameters: int) -> None:
    function, data = s.load(parameters, HOST_PARAMETERS)
    made = captured(
        s, NodeType.HOST, lambda stream: callbacks.launch_host_function(s, stream, function, data)
    )
    add(s, node, graph, after, count, made)


@provides("cudaGraphAddChildGraphNode")
def add_child(s: Session, node: int, graph: int, after: int, count: int, child: int) -> None:
    add(s, node, graph, after, count, graphs.as_node(s, graph_at(s, child)))


@provides("cudaGraphAddEmptyNode")
def add_empty(s: Session, node: int, graph: int, after: int, count: int) -> None:
    add(s, node, graph, after, count, Node(NodeType.EMPTY, lambda lane: None, s.site, s.function))


@provides("cudaGraphAddDependencies")
def add_dependencies(
    s: Session, handle: int, firsts: int, seconds: int, edges: int, count: int
) -> None:
    graph = graph_at(s, handle)
    pairs = zip(nodes_in(s, graph, firsts, count), nodes_in(s, graph, seconds, count), strict=True)
    for first, second in pairs:
        graph[second] = graph[second]._replace(after=graph[second].after | {first})


def graph_with(s: Session, node: int) -> Graph:
    for graph in s.graphs.graphs.values():
        if node in graph:
            return graph
    raise graphs.no_such(s, "a node", "A node lasts only as long as its graph.")


def replace_kernel(s: Session, graph: Graph, node: int, parameters: int) -> None:
    if node not in graph or graph[node].kind != NodeType.KERNEL:
        message = f"{s.function} needs a kernel's node, from this graph."
        raise s.refuse(Error.InvalidValue, Cause.BAD_GRAPH, message)
    graph[node] = kernel_node(s, parameters)._replace(after=graph[node].after)


@provides("cudaGraphKernelNodeSetParams")
def set_kernel(s: Session, node: int, parameters: int) -> None:
    replace_kernel(s, graph_with(s, node), node, parameters)


@provides("cudaGraphExecKernelNodeSetParams")
def set_executable_kernel(s: Session, executable: int, node: int, parameters: int) -> None:
    replace_kernel(s, executable_at(s, executable).graph, node, parameters)


@provides("cudaGraphNodeGetType")
def node_type(s: Session, node: int, result: int) -> None:
    s.store(result, "i", graph_with(s, node)[node].kind)


@provides("cudaGraphGetNodes", "cudaGraphGetRootNodes")
def list_nodes(s: Session, graph: int, array: int, length: int) -> None:
    wants_all = s.function == "cudaGraphGetNodes"
    handles = [each for each, node in graph_at(s, graph).items() if wants_all or not node.after]
    if array:  # otherwise the program only asks how many there are
        room = min(s.load(length, "Q")[0], MAX_NODES)
        handles = handles[:room]
        s.store(array, f"{room}Q", *handles, *[0] * (room - len(handles)))
    s.store(length, "Q", len(handles))
