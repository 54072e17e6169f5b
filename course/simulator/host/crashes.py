"""Explains a signal in the host code."""

import mmap

from course.simulator.engine import state
from course.simulator.host.session import Session
from course.simulator.memory import from_line
from course.system.child import signal_name

FAULT, FULL_STACK, DIVISION, TIME = range(4)  # as in runtime.c; any other cause is an abort


def explain_signal(s: Session, cause: int, number: int, address: int) -> bool:
    """True if the program can carry on."""
    if cause == TIME:
        s.report(*s.process.child.limit_reached())
    elif cause == FAULT:
        return explain_fault(s, address)
    elif cause == FULL_STACK:
        s.report(
            "crash",
            "Segmentation fault: the host's stack has overflowed.",
            "A local array can hold only a few megabytes, and recursion must end. Put large "
            "arrays in std::vector or malloc.",
        )
    elif cause == DIVISION:
        s.report(
            "division-by-zero",
            "The host code divides an integer by zero.",
            "Test the divisor first.",
        )
    else:
        causes = "a failed assert, an exception that nothing catches, or a bad free or delete"
        s.report(
            "crash",
            f"The program aborted ({signal_name(number)}) at or after this line.",
            f"The usual causes are {causes}.",
        )
    return False


def explain_fault(s: Session, address: int) -> bool:
    allocation = s.memory.find(address) if address >= state.GLOBAL_START else None
    if not allocation:
        message, advice = (
            f"Segmentation fault: the host code uses address {address % 2**64:#x}.",
            "Check this line's pointers and indices.",
        )
        if 0 <= address < 2**20:
            message, advice = (
                "Segmentation fault: the host code uses a null pointer.",
                "Was it allocated, and did that succeed?",
            )
        s.report("crash", message, advice)
        return False

    name, offset = (
        f"`{allocation.name}`" if allocation.name else "an array",
        address - allocation.address,
    )
    if not allocation.mapped:
        message = (
            f"The host code uses {name} directly, but that is device memory"
            f"{from_line(allocation.line)}. It crashes here."
        )
        s.report(
            "pointer-space",
            message,
            "Only kernels and cuBLAS can follow a device pointer. Use cudaMemcpy or cudaMemset.",
            allocation.line,
        )
    elif allocation.freed_at is not None:
        message = f"The host code uses {name}, which was freed at line {allocation.freed_at}."
        s.report(
            "use-after-free",
            message,
            "Free it after its last use.",
            allocation.freed_at,
            allocation.line,
        )
    elif not 0 <= offset < allocation.size + -allocation.size % mmap.PAGESIZE:
        s.report(
            "out-of-bounds",
            f"The host code uses byte {offset:,} of {name}. {allocation.origin()}",
            "",
            allocation.line,
        )
    else:
        if work := s.ordering.host_touches(allocation, offset):
            doing = "writing" if work.touch.write else "reading"
            s.report(
                "race",
                f"The host {'uses' if work.touch.write else 'changes'} {name} while the work "
                f"that line {work.line} started may still be {doing} it.",
                "Launches and asynchronous copies return at once. Wait first, with "
                "cudaStreamSynchronize or cudaDeviceSynchronize.",
                *(work.line, allocation.line),
            )
        return True
    return False
