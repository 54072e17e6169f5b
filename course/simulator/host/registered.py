"""Ordinary host memory that cudaHostRegister has made usable by the device.

The program's own pages cannot be shared after the fact, so the device gets a twin of them. Work is done
while the program waits for its call, so the two stay alike if we copy before and after each call.
"""

import contextlib
from collections.abc import Container, Iterator

import numpy as np

from course.cuda.constants import Error
from course.device.findings import Cause
from course.simulator.host.rectangles import bad_host_memory, line_of, measure
from course.simulator.host.session import Registration, Session, provides


def registration_at(s: Session, address: int) -> Registration | None:
    return next((each for each in s.registrations if address in each.addresses), None)


def on_device(s: Session, address: int) -> int:
    """Where the device finds this address, if it is a registered one. A twin is made at first need."""
    if not (found := registration_at(s, address)):
        return address
    if not found.twin or found.twin.freed_at is not None:
        found.twin = twin = s.memory.allocate(len(found.addresses))
        twin.name, twin.line = found.name, found.line
        s.memory.fill(twin)
        refresh(s, found)
    return found.twin.address + address - found.addresses.start


def with_device_addresses(s: Session, arguments: bytes) -> bytes:
    """On a GPU, a kernel can take the host's own pointer to registered memory, even in a struct."""
    if not s.registrations:
        return arguments
    whole = len(arguments) // 8 * 8
    words = [on_device(s, word) for word in np.frombuffer(arguments[:whole], np.int64).tolist()]
    return np.array(words, np.int64).tobytes() + arguments[whole:]


def operands_on_device(s: Session, given: dict[str, int], names: Container[str]) -> dict[str, int]:
    """So can cuBLAS, for its arrays."""
    return {name: on_device(s, word) if name in names else word for name, word in given.items()}


def refresh(s: Session, each: Registration) -> None:
    if each.twin and each.twin.freed_at is None:
        each.last_seen = s.process.read(each.addresses.start, len(each.addresses))
        if each.last_seen is not None:
            each.twin.data[:] = each.last_seen


def write_back(s: Session, each: Registration) -> None:
    if each.twin and each.twin.freed_at is None and each.last_seen is not None:
        changed = each.twin.data != each.last_seen
        if changed.any():
            start, stop = int(changed.argmax()), len(changed) - int(changed[::-1].argmax())
            s.process.write(each.addresses.start + start, each.twin.data[start:stop])
    each.last_seen = None


@contextlib.contextmanager
def mirrored(s: Session) -> Iterator[None]:
    """Around anything that the device does."""
    for each in s.registrations:
        refresh(s, each)
    yield
    for each in s.registrations:
        write_back(s, each)


@provides("cudaHostRegister")
def register(s: Session, address: int, size: int) -> None:
    pointer, addresses = s.pointer(address, 0, "this pointer"), range(address, address + size)
    if not address or size <= 0 or pointer.allocation:
        message = f"{s.function} needs ordinary host memory, and a size above 0."
        advice = "Memory from cudaMallocHost is pinned already." if pointer.allocation else ""
        raise s.refuse(Error.InvalidValue, Cause.BAD_REGISTRATION, message, advice)
    for each in s.registrations:
        if each.addresses.start < addresses.stop and addresses.start < each.addresses.stop:
            message = f"Some of these bytes were already registered, at line {each.line}."
            advice = "Register them once, or call cudaHostUnregister first."
            raise s.refuse(
                Error.HostMemoryAlreadyRegistered,
                Cause.BAD_REGISTRATION,
                message,
                advice,
                each.line,
            )
    side = measure(s, line_of(pointer, size), "source")
    if s.process.read(address + min(size, side.room or size) - 1, 1) is None:
        raise bad_host_memory(s, side)
    s.registrations.append(Registration(addresses[: side.room or size], pointer.name, s.site.line))


@provides("cudaHostUnregister")
def unregister(s: Session, address: int) -> None:
    found = registration_at(s, address)
    if not found or address != found.addresses.start:
        error = Error.InvalidValue if found else Error.HostMemoryNotRegistered
        message = f"{s.function} needs the very pointer that cudaHostRegister was given."
        raise s.refuse(error, Cause.BAD_REGISTRATION, message)
    s.wait(s.ordering.everything)
    s.registrations.remove(found)
    if found.twin and found.twin.freed_at is None:
        s.memory.free(found.twin, s.site.line)
