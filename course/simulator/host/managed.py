"""Variables on the device, __managed__ ones above all, and the hints that programs give about managed memory."""

from course.cuda.constants import Error
from course.cuda.managed import SIMULATED_LOOK_UP
from course.simulator.host import captures, copies
from course.simulator.host.session import Refused, Session, provides

ON_DEVICE = 1  # cudaMemLocationTypeDevice
SINGLE = 4  # cudaMemAttachSingle


@provides(SIMULATED_LOOK_UP)
def share_variable(s: Session, result: int, symbol: int) -> None:
    """The host is about to use a __managed__ variable for the first time."""
    pointer = copies.symbol_pointer(s, symbol, 0)
    allocation = pointer.allocation
    assert allocation
    if not allocation.mapped:
        shared = s.process.share(allocation.address, allocation.size)
        shared[:] = allocation.data
        allocation.data, allocation.mapped, allocation.name = shared, "managed", pointer.name
        s.memory.fill(s.memory.place(allocation))
        s.sampling.has_reached_the_host |= allocation in s.sampling.made_up
        s.ordering.lock(allocation)  # a kernel may be using it already
    s.store(result, "Q", allocation.address)


def useless(s: Session, why: str, error: Error = Error.InvalidValue) -> Refused:
    """A hint that fails changes no result, so it is no finding."""
    s.notes[f"Line {s.site.line}: {s.function} fails with {error.c_name}, since {why}."] = None
    return Refused(error)


def check_managed(s: Session, address: int) -> None:
    allocation = s.pointer(address, -1, "").allocation
    if not allocation or allocation.mapped != "managed" or allocation.freed_at is not None:
        raise useless(s, "its memory is not from cudaMallocManaged")


@provides("cudaMemPrefetchAsync")
def prefetch(s: Session, address: int, size: int, location: int, flags: int, stream: int) -> None:
    check_managed(s, address)
    device, kind = divmod(location, 2**32)
    if kind == ON_DEVICE and device:
        raise useless(s, f"there is no device {device}", Error.InvalidDevice)
    if not captures.capture_in(s, queue := s.stream(stream)):
        s.submit(queue, [])


@provides("cudaMemAdvise")
def advise(s: Session, address: int) -> None:
    check_managed(s, address)


@provides("cudaStreamAttachMemAsync")
def attach(s: Session, stream: int, address: int, size: int, flags: int) -> None:
    """It matters only where the host may not use managed memory while any kernel runs."""
    check_managed(s, address)
    if not s.stream(stream) and flags == SINGLE:
        raise useless(s, "memory cannot be attached to the default stream alone")


@provides("cudaGetSymbolSize")
def symbol_size(s: Session, result: int, symbol: int) -> None:
    allocation = copies.symbol_pointer(s, symbol, 0).allocation
    assert allocation
    s.store(result, "Q", allocation.size)
