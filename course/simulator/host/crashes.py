"""Explains a signal in the host code."""

import mmap

from course.device.findings import Cause
from course.device.limits import limit_reached
from course.simulator.engine import state
from course.simulator.host import host_accesses, host_frees
from course.simulator.host.host_arrays import read_report
from course.simulator.host.session import Session
from course.simulator.memory import from_line
from course.system.child import signal_name

# As in runtime.c
FAULT, FULL_STACK, DIVISION, TIME, ABORT = range(5)
FROM_THE_CHECKER = dict(
    enumerate(
        [
            host_accesses.explain_bad_access,
            host_accesses.explain_busy_access,
            host_frees.explain_bad_free,
            host_accesses.explain_unset_read,
            host_accesses.explain_large_local,
        ],
        start=ABORT + 1,
    )
)
NULL_REACH = 2**20  # a lower address comes from a null pointer and an index


def explain_signal(s: Session, trouble: int, number: int, address: int) -> bool:
    """True if the program can carry on."""
    if trouble in FROM_THE_CHECKER and (report := read_report(s, address)):
        return FROM_THE_CHECKER[trouble](s, report)
    if trouble == TIME:
        s.record(limit_reached(s.process.child, s.file, s.site.line))
    elif trouble == FAULT:
        return explain_fault(s, address)
    elif trouble == FULL_STACK:
        s.report(
            Cause.STACK_OVERFLOW,
            "Segmentation fault: the host's stack has overflowed.",
            "Does this recursion end? The stack holds only a few megabytes, for all the calls "
            "that have not yet returned.",
        )
    elif trouble == DIVISION:
        s.report(
            Cause.HOST_DIVIDES_BY_ZERO,
            "The host code divides an integer by zero.",
            "Test the divisor first.",
        )
    else:
        causes = "a failed assert, an exception that nothing catches, or a bad free or delete"
        s.report(
            Cause.ABORTED,
            f"The program aborted ({signal_name(number)}) at or after this line.",
            f"The usual causes are {causes}.",
        )
    return False


def explain_fault(s: Session, address: int) -> bool:
    allocation = s.memory.find(address) if address >= state.GLOBAL_START else None
    if not allocation:
        if 0 <= address < NULL_REACH:
            message = "Segmentation fault: the host code uses a null pointer."
            s.report(Cause.HOST_NULL_ACCESS, message, "Was it allocated, and did that succeed?")
        else:
            message = f"Segmentation fault: the host code uses address {address % 2**64:#x}."
            s.report(Cause.SEGMENTATION_FAULT, message, "Check this line's pointers and indices.")
        return False

    name, offset = (
        f"`{allocation.name}`" if allocation.name else "an array",
        address - allocation.address,
    )
    if not allocation.mapped and host_frees.is_freeing(s):
        host_frees.report_cuda_memory(s, allocation)
    elif not allocation.mapped:
        message = (
            f"The host code uses {name} directly, but that is device memory"
            f"{from_line(allocation.line)}. It crashes here."
        )
        s.report(
            Cause.HOST_USES_DEVICE,
            message,
            "Only kernels and cuBLAS can follow a device pointer. Use cudaMemcpy or cudaMemset.",
            allocation.line,
            array=allocation.name,
        )
    elif allocation.freed_at is not None:
        message = f"The host code uses {name}, which was freed at line {allocation.freed_at}."
        s.report(
            Cause.HOST_USES_FREED,
            message,
            "Free it after its last use.",
            allocation.freed_at,
            allocation.line,
            array=allocation.name,
        )
    elif not 0 <= offset < allocation.size + -allocation.size % mmap.PAGESIZE:
        s.report(
            Cause.HOST_OVERRUN,
            f"The host code uses byte {offset:,} of {name}. {allocation.origin()}",
            "",
            allocation.line,
            array=allocation.name,
            offset=offset,
        )
    else:
        if work := s.ordering.host_touches(allocation, offset):
            host_accesses.report_race(
                s, allocation, work, "uses" if work.touch.write else "changes"
            )
        return True
    return False
