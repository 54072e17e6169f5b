"""The finding for a whole program that had to be stopped, on either device."""

from course.device.findings import Cause, Finding
from course.system.child import MAX_OUTPUT, Child


def limit_reached(child: Child, file: str, line: int = 0) -> Finding:
    stopped = "was stopped here" if line else "was stopped"
    if child.stopped_for == "output":
        message = f"The program printed more than {MAX_OUTPUT >> 20} MiB, and {stopped}."
        advice = "Check that its loops end, or print less."
        return Finding(Cause.HOST_FLOODS, file, line, message, advice)
    settings = child.settings
    message = f"The program was still running after {settings.seconds} seconds, and {stopped}."
    advice = "Check that its loops end." + settings.if_adjustable(
        "If it is only slow, use smaller sizes, or allow more with --seconds."
    )
    return Finding(Cause.ENDLESS_HOST, file, line, message, advice)
