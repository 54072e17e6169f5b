"""Puts a race between two streams into words."""

from typing import TYPE_CHECKING

from course.device.findings import Cause
from course.simulator.host.ordering import Manner, Race, Work

if TYPE_CHECKING:
    from course.simulator.host.session import Session

WITH_EVENTS = "make the later one's stream wait, with cudaEventRecord and cudaStreamWaitEvent."


def report_race(s: "Session", race: Race) -> None:
    now, earlier = race.now, race.earlier
    allocation = now.touch.allocation
    array = allocation.name or (allocation.variable.name if allocation.variable else "")
    is_in_graph = s.ordering.launched_in(now.stream) == s.ordering.launched_in(earlier.stream)
    where = "in another branch of the graph" if is_in_graph else "in another stream"
    if is_in_graph:
        advice = (
            "Make the later node depend on the earlier one. In a capture, put both in one stream, "
            f"or {WITH_EVENTS}"
        )
    else:
        advice = advice_on_streams(s, now, earlier)
    s.report(
        Cause.RACE_BETWEEN_STREAMS,
        f"{now.function} {verb(now)[0]} {f'`{array}`' if array else 'an array'} while "
        f"{earlier.function} at line {earlier.line}, {where}, may still be {verb(earlier)[1]} it."
        + (f" The first byte that both use is byte {race.offset:,}." if race.offset else ""),
        advice,
        earlier.line,
        array=array,
    )


def verb(work: Work) -> tuple[str, str]:
    if work.function == "cudaFreeAsync":
        return "frees", "freeing"
    if work.function in ("cudaMallocAsync", "cudaMallocFromPoolAsync"):
        return "allocates", "allocating"
    if not work.touch.write:
        return "reads", "reading"
    return ("writes", "writing") if work.touch.manner is Manner.PLAIN else ("updates", "updating")


def advice_on_streams(s: "Session", *pair: Work) -> str:
    ordering = s.ordering
    of_cublas = [work for work in pair if work.is_cublas and work.stream not in ordering.lanes]
    if any(work.stream == 0 for work in of_cublas):
        return (
            "cuBLAS works in the default stream until it is given another, and a non-blocking stream "
            "does not take turns with that one. Call cublasSetStream(handle, stream) first, so that "
            "both are in one stream."
        )
    if of_cublas:
        return (
            "cuBLAS works in the stream that cublasSetStream last gave its handle. Put both in one "
            f"stream, or {WITH_EVENTS}"
        )
    streams, why = [ordering.launched_in(work.stream) for work in pair], ""
    if 0 in streams:
        why = "A stream made with cudaStreamNonBlocking does not take turns with the default one. "
    elif any(stream in s.own_streams.values() for stream in streams):
        why = "A thread's own default stream does not take turns with other streams. "
    return f"{why}Put both in one stream, or {WITH_EVENTS}"
