"""Streams and events."""

import math

from course.cuda.constants import Error
from course.device.findings import Cause
from course.simulator.host import captures
from course.simulator.host.captures import DO_IT_OUTSIDE
from course.simulator.host.ordering import Clock, merge
from course.simulator.host.session import DEFAULT_STREAMS, Session, provides
from course.simulator.host.timeline import Timeline

NON_BLOCKING = 1  # cudaStreamNonBlocking
DISABLE_TIMING = 2  # cudaEventDisableTiming
LEAST_PRIORITY, GREATEST_PRIORITY = 0, -5
ATTRIBUTE_VALUE = "64s"  # cudaStreamAttrValue


@provides("cudaStreamCreate", "cudaStreamCreateWithFlags", "cudaStreamCreateWithPriority")
def create_stream(s: Session, stream: int, flags: int = 0, value: int = LEAST_PRIORITY) -> None:
    if flags not in (0, NON_BLOCKING):
        message = f"A stream's flags are cudaStreamDefault or cudaStreamNonBlocking, not {flags}."
        raise s.refuse(Error.InvalidValue, Cause.BAD_SETTING, message)
    s.store(stream, "Q", number := next(s.numbers))
    s.ordering.add_stream(number, is_blocking=flags != NON_BLOCKING)
    s.preferences["priority", number] = min(max(value, GREATEST_PRIORITY), LEAST_PRIORITY)


@provides("cudaStreamDestroy")
def destroy_stream(s: Session, stream: int) -> None:
    if stream in DEFAULT_STREAMS or stream in s.ordering.lanes:
        message = "The default stream cannot be destroyed."
        raise s.refuse(Error.InvalidResourceHandle, Cause.BAD_STREAM, message)
    s.ordering.remove_stream(s.find_stream(stream))
    s.graphs.captures.pop(stream, None)


@provides("cudaDeviceGetStreamPriorityRange")
def priority_range(s: Session, least: int, greatest: int) -> None:
    for result, priority in ((least, LEAST_PRIORITY), (greatest, GREATEST_PRIORITY)):
        if result:
            s.store(result, "i", priority)


@provides("cudaStreamGetPriority")
def get_priority(s: Session, stream: int, result: int) -> None:
    s.store(result, "i", s.preferences.get(("priority", s.find_stream(stream)), LEAST_PRIORITY))


@provides("cudaStreamGetFlags")
def get_flags(s: Session, stream: int, result: int) -> None:
    queue = s.find_stream(stream)
    s.store(result, "i", NON_BLOCKING if queue and queue not in s.ordering.blocking else 0)


@provides("cudaStreamSetAttribute")
def set_attribute(s: Session, stream: int, attribute: int, address: int) -> None:
    """They are hints about the cache and about waiting, so they are only kept."""
    (value,) = s.load(address, ATTRIBUTE_VALUE)
    s.preferences[f"attribute {attribute}", s.find_stream(stream)] = int.from_bytes(value)


@provides("cudaStreamGetAttribute")
def get_attribute(s: Session, stream: int, attribute: int, result: int) -> None:
    value = s.preferences.get((f"attribute {attribute}", s.find_stream(stream)), 0)
    s.store(result, ATTRIBUTE_VALUE, value.to_bytes(64))


@provides("cudaStreamSynchronize", "cudaStreamQuery")
def wait_for_stream(s: Session, stream: int) -> None:
    """A query always finds the work done, so a loop that polls goes round once."""
    captures.check_no_wait(s, queue := s.stream(stream))
    s.wait(s.ordering.catch_up(queue))


@provides("cudaDeviceSynchronize")
def wait_for_device(s: Session) -> None:
    for stream in s.graphs.captures:
        captures.check_no_wait(s, stream)
    s.wait(s.ordering.everything)


def recorded(s: Session, event: int) -> Clock | None:
    if event not in s.ordering.events:
        message = f"{s.function} is given an event that was never created, or has been destroyed."
        raise s.refuse(
            Error.InvalidResourceHandle, Cause.BAD_EVENT, message, "Call cudaEventCreate first."
        )
    return s.ordering.events[event]


def really_recorded(s: Session, event: int) -> Clock | None:
    """An event in a capture only joins one node to another, and never happens."""
    if event not in s.graphs.events:
        return recorded(s, event)
    capture, _ = s.graphs.events[event]
    problem = "is given an event that was recorded in a capture, and so never happens"
    if capture in s.graphs.captures.values():
        raise captures.spoil(s, capture, Error.CapturedEvent, problem, DO_IT_OUTSIDE)
    advice = "To time a graph or wait for it, record events around cudaGraphLaunch."
    raise s.refuse(
        Error.InvalidValue, Cause.BAD_CAPTURE, f"{s.function} {problem}.", advice, capture.line
    )


@provides("cudaEventCreate", "cudaEventCreateWithFlags")
def create_event(s: Session, event: int, flags: int = 0) -> None:
    s.store(event, "Q", number := next(s.numbers))
    s.ordering.events[number] = None
    s.preferences["event flags", number] = flags


@provides("cudaEventDestroy")
def destroy_event(s: Session, event: int) -> None:
    recorded(s, event)
    del s.ordering.events[event]
    s.graphs.events.pop(event, None)


@provides("cudaEventRecord", "cudaEventRecordWithFlags")
def record_event(s: Session, event: int, stream: int) -> None:
    recorded(s, event)
    queue = s.stream(stream)
    if capture := captures.capture_in(s, queue):
        s.graphs.events[event] = capture, capture.ends[queue]
        return
    s.graphs.events.pop(event, None)
    is_timed = s.timing.has_events and not s.preferences["event flags", event] & DISABLE_TIMING
    if is_timed and not s.timing.timeline:
        s.timing.timeline = Timeline()
    s.submit(queue, [])
    s.ordering.events[event] = clock = dict(s.ordering.streams[queue])
    if is_timed and s.timing.timeline:
        s.timing.record(event, s.timing.timeline.moment_of(clock), s.site.line)


@provides("cudaEventSynchronize", "cudaEventQuery")
def wait_for_event(s: Session, event: int) -> None:
    clock = really_recorded(s, event)
    captures.check_relaxed(s)
    s.wait(clock or {})


@provides("cudaStreamWaitEvent")
def stream_waits(s: Session, stream: int, event: int) -> None:
    queue = s.stream(stream)
    own = captures.capture_in(s, queue)
    capture, nodes = s.graphs.events.get(event, (None, frozenset[int]()))
    if capture and capture in s.graphs.captures.values():
        if own not in (None, capture):
            problem, advice = "would join two captures", "End one before you begin the other."
            raise captures.spoil(s, capture, Error.StreamCaptureMerge, problem, advice)
        s.graphs.captures[queue] = capture  # this is how another stream joins in
        capture.ends[queue] = capture.ends.get(queue, frozenset()) | nodes
    elif clock := really_recorded(s, event):
        if own:
            problem = "makes a captured stream wait for work that is outside its graph"
            raise captures.spoil(s, own, Error.StreamCaptureIsolation, problem, DO_IT_OUTSIDE)
        merge(s.ordering.catch_up(queue), clock)


@provides("cudaEventElapsedTime")
def elapsed_time(s: Session, milliseconds: int, start: int, end: int) -> None:
    clocks = [really_recorded(s, start), really_recorded(s, end)]
    if None in clocks:
        raise s.refuse(
            Error.InvalidResourceHandle,
            Cause.BAD_EVENT,
            "One of these events was never recorded.",
            "Call cudaEventRecord on both.",
        )
    if any(s.preferences["event flags", event] & DISABLE_TIMING for event in (start, end)):
        message = "One of these events was made with cudaEventDisableTiming, so it has no time."
        raise s.refuse(
            Error.InvalidResourceHandle, Cause.BAD_EVENT, message, "Make it with cudaEventCreate."
        )
    if any(
        s.ordering.host.get(stream, 0) < number
        for clock in clocks
        for stream, number in (clock or {}).items()
    ):
        message = "Nothing has waited for these events, so on a GPU the time may not be known yet."
        raise s.refuse(
            Error.NotReady,
            Cause.EVENTS_NOT_AWAITED,
            message,
            "Call cudaEventSynchronize on the second one first.",
        )
    if not s.timing.has_events:
        s.notes["No verdict depends on a time, so here cudaEventElapsedTime gives NaN."] = None
    seconds = s.timing.seconds_between(start, end) if s.timing.has_events else math.nan
    s.store(milliseconds, "f", 1000 * seconds)
