"""Functions of the program's own that a stream calls.

Like all work they run at once, on the thread that queued them. The call that they belong to is set
aside meanwhile, and not kept waiting, so the function and the other threads can reach the simulator.
"""

import struct

from course.cuda.constants import Error
from course.device.findings import Cause
from course.simulator.host import captures
from course.simulator.host.captures import Callback, NodeType, Steps
from course.simulator.host.process import Request
from course.simulator.host.session import Session, provides


def proceed(s: Session, steps: Steps) -> None:
    """Go on to the next callback, or to the end."""
    s.callback = next(steps, None)
    if s.callback:
        s.paused[s.thread].append(steps)


def resume(s: Session) -> int:
    """A callback has returned."""
    if s.paused[s.thread]:
        proceed(s, s.paused[s.thread].pop())
    return Error.Success


def answer(s: Session, result: int) -> None:
    callback, s.callback = s.callback, None
    if callback:
        s.process.stage(struct.pack("4q", callback.address, *(*callback.arguments, 0, 0)[:3]))
    s.process.send(Request.CALL_BACK if callback else Request.RETURN, result)


def call_back(s: Session, stream: int, callback: Callback) -> Steps:
    s.submit(stream, [])
    # The function may tell any thread that this work is over, in ways that we cannot see.
    s.ordering.host_waits(s.ordering.streams[stream])
    yield callback


def check_function(s: Session, function: int, flags: int = 0) -> None:
    if not function or flags:
        message = f"{s.function} needs a function{', and 0 for its flags' if flags else ''}."
        raise s.refuse(Error.InvalidValue, Cause.BAD_SETTING, message)


@provides("cudaLaunchHostFunc")
def launch_host_function(s: Session, stream: int, function: int, data: int) -> None:
    check_function(s, function)
    queue, callback = s.stream(stream), Callback(function, (data,))
    is_kept = captures.defer(s, queue, NodeType.HOST, lambda lane: call_back(s, lane, callback))
    if not is_kept and not s.fault:
        proceed(s, call_back(s, queue, callback))


@provides("cudaStreamAddCallback")
def add_callback(s: Session, stream: int, function: int, data: int, flags: int) -> None:
    check_function(s, function, flags)
    queue = s.stream(stream)
    if capture := captures.capture_in(s, queue):
        advice = "Use cudaLaunchHostFunc."
        raise captures.spoil(
            s, capture, Error.StreamCaptureUnsupported, "cannot be captured", advice
        )
    proceed(s, call_back(s, queue, Callback(function, (stream, s.fault, data))))
