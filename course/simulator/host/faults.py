"""What a launch's findings do to its program: some stop the device, and some would hang it."""

from dataclasses import replace

from course.cuda.constants import Error
from course.device.findings import Cause, Finding, Kind
from course.simulator.host.session import Session

FAULTS = {
    Kind.NULL_POINTER: Error.IllegalAddress,
    Kind.POINTER_SPACE: Error.IllegalAddress,
    Kind.MISALIGNED: Error.MisalignedAddress,
    Kind.ASSERTION: Error.Assert,
}


class Halt(Exception):
    """A real program would never get past this call."""


def fault_of(finding: Finding) -> Error:
    """The error with which a real GPU would stop. A small overrun usually goes unnoticed there."""
    if finding.cause in (Cause.TRAP, Cause.NOT_COOPERATIVE):
        return Error.LaunchFailure
    return FAULTS.get(finding.kind, Error.Success)


def record_findings(s: Session, findings: list[Finding]) -> None:
    for finding in findings:
        s.record(
            replace(
                finding, related_lines=tuple(dict.fromkeys([*finding.related_lines, s.site.line]))
            ),
            finding.related_lines,
        )
        hangs = finding.cause in (Cause.ENDLESS_WAIT, Cause.BAD_BARRIER)
        if hangs or finding.kind in (Kind.ENDLESS_LOOP, Kind.OUTPUT):
            raise Halt
        s.fault = s.fault or fault_of(finding)
