"""cudaMalloc, cudaFree and their relatives."""

from course.cuda.constants import Error
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import registered
from course.simulator.host.process import Request
from course.simulator.host.session import Session, provides
from course.simulator.host.unset_marks import mark_as_fresh
from course.simulator.memory import UNTYPED, Allocation
from course.system.words import amount

LARGEST_GPU = 2**38  # bytes; a larger request is a mistake, and not just too much for the simulator
PITCH = 512
UNREGISTERED, HOST, DEVICE, MANAGED = range(4)  # cudaMemoryType
NO_DEVICE = -2  # cudaInvalidDeviceId


def allocate(s: Session, pointer: int, size: int, mapped: str = "") -> Allocation | None:
    s.store(pointer, "Q", 0)
    if not 0 <= size < LARGEST_GPU:
        advice = (
            "Is one factor negative, or has a product overflowed an int? Start it with a size_t."
        )
        raise s.refuse(
            Error.MemoryAllocation,
            Cause.BAD_SIZE,
            f"{s.function} asks for {size % 2**64:,} bytes.",
            advice,
        )
    if not size:
        return None
    try:
        allocation = s.memory.allocate(size)
        if mapped:
            allocation.data = s.process.share(allocation.address, size)
            s.memory.place(allocation)
            if s.sampling.spares(allocation):
                s.sampling.put_off_tags(allocation, UNTYPED)
            else:
                s.memory.fill(allocation)
            pointee = s.argument(0).element
            mark_as_fresh(s, allocation, pointee.target if pointee else None)
    except (MemoryError, OSError) as error:
        raise UnsupportedError(
            f"The simulator cannot find room for {size:,} bytes. {error}"
        ) from None
    allocation.name, allocation.line, allocation.mapped = s.argument(0).name, s.site.line, mapped
    s.counts.bytes_allocated += 0 if mapped == "pinned" else size
    s.store(pointer, "Q", allocation.address)
    return allocation


@provides("cudaMalloc")
def malloc(s: Session, pointer: int, size: int) -> None:
    allocate(s, pointer, size)


@provides("cudaMallocHost", "cudaHostAlloc")
def malloc_host(s: Session, pointer: int, size: int) -> None:
    allocate(s, pointer, size, "pinned")


@provides("cudaMallocManaged")
def malloc_managed(s: Session, pointer: int, size: int) -> None:
    allocate(s, pointer, size, "managed")


@provides("cudaMallocPitch")
def malloc_pitch(s: Session, pointer: int, pitch: int, width: int, height: int) -> None:
    padded = width + -width % PITCH
    if allocation := allocate(s, pointer, padded * height):
        allocation.excuse().reshape(height, padded)[:, width:] = True
        s.pitches[allocation], s.host.row_widths[allocation] = padded, width
    s.store(pitch, "Q", padded)


@provides("cudaFree", "cudaFreeHost")
def free(s: Session, address: int) -> None:
    if not address:
        return
    if s.function != "cudaFreeAsync":
        s.wait(s.ordering.everything)
    pointer = s.pointer(address, 0, "this pointer")
    allocation, refusal = pointer.allocation, Error.InvalidValue
    if not allocation or allocation.variable:
        message = f"{s.function} is given {pointer.title}, which CUDA did not allocate."
        raise s.refuse(
            refusal,
            Cause.FOREIGN_FREE,
            message,
            pointer.advice_on_ampersand
            or "Memory from malloc goes back to free, and from new to delete.",
            array=pointer.name,
        )
    if (freed := allocation.freed_at) is not None:
        advice = "Free it once. If a destructor frees it, copies of that object free it again."
        raise s.refuse(
            refusal,
            Cause.FREED_TWICE,
            f"{pointer.title} was already freed, at line {freed}.",
            advice,
            freed,
            pointer.line,
            array=pointer.name,
        )
    if pointer.offset:
        message = (
            f"{pointer.title} is {amount(pointer.offset, 'byte')} from the start of its allocation."
        )
        raise s.refuse(
            refusal,
            Cause.INTERIOR_FREE,
            message,
            "Free the pointer that you were given.",
            pointer.line,
            array=pointer.name,
            offset=pointer.offset,
        )
    if (allocation.mapped == "pinned") != (s.function == "cudaFreeHost"):
        kind, right = (
            ("pinned host", "cudaFreeHost")
            if allocation.mapped == "pinned"
            else ("device", "cudaFree")
        )
        raise s.refuse(
            refusal,
            Cause.WRONG_FREE,
            f"{pointer.title} is {kind} memory.",
            f"Free it with {right}.",
            pointer.line,
            array=pointer.name,
        )
    release(s, allocation)


def release(s: Session, allocation: Allocation) -> None:
    if allocation.mapped:
        s.process.ask(Request.UNMAP, allocation.address, allocation.size)
    s.ordering.pending.pop(allocation, None)
    s.memory.free(allocation, s.site.line)


def live(s: Session) -> list[Allocation]:
    return [a for a in s.memory.slots.values() if a.freed_at is None and not a.variable]


@provides("cudaDeviceReset")
def reset(s: Session) -> None:
    s.fault = s.sticky = s.last_error = Error.Success
    s.wait(s.ordering.everything)
    s.registrations.clear()
    for allocation in live(s):
        release(s, allocation)


@provides("cudaHostGetDevicePointer")
def device_pointer(s: Session, pointer: int, host: int) -> None:
    is_pinned = (allocation := s.memory.find(host)) and allocation.mapped
    if not is_pinned and not registered.registration_at(s, host):
        raise s.refuse(
            Error.InvalidValue,
            Cause.NOT_PINNED,
            "Only pinned memory has a device pointer.",
            "Allocate it with cudaHostAlloc, or pin it with cudaHostRegister.",
        )
    s.store(pointer, "Q", registered.on_device(s, host))


@provides("cudaPointerGetAttributes")
def pointer_attributes(s: Session, attributes: int, address: int) -> None:
    allocation = s.pointer(address, 1, "").allocation
    if registered.registration_at(s, address):
        memory_type, device, on_device, on_host = HOST, 0, registered.on_device(s, address), address
    elif not allocation or allocation.freed_at is not None:
        memory_type, device, on_device, on_host = UNREGISTERED, NO_DEVICE, 0, address
    elif allocation.mapped:
        memory_type = HOST if allocation.mapped == "pinned" else MANAGED
        device, on_device, on_host = 0, address, address
    else:
        memory_type, device, on_device, on_host = DEVICE, 0, address, 0
    s.store(attributes, "iiQQ", memory_type, device, on_device, on_host)


@provides("cudaMemGetInfo")
def memory_info(s: Session, available: int, total: int) -> None:
    s.store(available, "Q", s.memory.capacity - s.memory.in_use)
    s.store(total, "Q", s.memory.capacity)
