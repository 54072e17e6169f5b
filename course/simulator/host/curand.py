"""cuRAND's host interface: generators, and the calls that fill an array from one."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from course.cuda.constants import Error
from course.device.findings import Cause
from course.device.slots import MAX_ALLOCATION
from course.errors import UnsupportedError
from course.simulator.host import estimates
from course.simulator.host.generators import Distribution, Generator, Philox, Xorwow
from course.simulator.host.rectangles import line_of, put
from course.simulator.host.session import Pointer, Refused, Session, provides
from course.simulator.memory import TAGS, UNTYPED


class Status(IntEnum):
    """Of curandStatus_t."""

    SUCCESS = 0
    NOT_INITIALIZED = 101
    TYPE_ERROR = 103
    OUT_OF_RANGE = 104
    LENGTH_NOT_MULTIPLE = 105
    LAUNCH_FAILURE = 201


VERSION = 10400
GENERATORS: dict[int, type[Generator]] = {100: Xorwow, 101: Xorwow, 161: Philox}
NOT_MODELLED = {
    121: "MRG32k3a", 141: "MTGP32", 142: "MT19937", 200: "Sobol", 201: "Sobol32",
    202: "scrambled Sobol32", 203: "Sobol64", 204: "scrambled Sobol64",
}  # fmt: skip
BEST, DEFAULT, SEEDED, LEGACY, DYNAMIC = range(100, 105)  # of curandOrdering_t
DISTRIBUTIONS = {
    "curandGenerate": Distribution("bits", np.dtype("u4")),
    "curandGenerateUniform": Distribution("uniform", np.dtype("f4")),
    "curandGenerateUniformDouble": Distribution("uniform", np.dtype("f8")),
    "curandGenerateNormal": Distribution("normal", np.dtype("f4")),
    "curandGenerateNormalDouble": Distribution("normal", np.dtype("f8")),
    "curandGenerateLogNormal": Distribution("log-normal", np.dtype("f4")),
    "curandGenerateLogNormalDouble": Distribution("log-normal", np.dtype("f8")),
}
WORK_FOR_A_NUMBER = 20  # in instructions of a kernel, so that an endless loop of calls is stopped
BATCH = 2**19  # numbers that are made at a time, since making them takes many times their room
MAX_IN_A_PROFILE = 2**22
Handler = Callable[..., Status | None]


@dataclass
class Handle:
    numbers: Generator
    on_host: bool
    line: int
    stream: int = 0


def serves(*names: str) -> Callable[[Handler], Handler]:
    """Like `provides`, for calls whose statuses are not the runtime's, and leave its last error alone."""

    def register(handler: Handler) -> Handler:
        @functools.wraps(handler)
        def guarded(s: Session, *words: int) -> Status | None:
            try:
                return handler(s, *words)
            except Refused as refusal:
                is_ours = isinstance(refusal.status, Status)
                status = Status(refusal.status) if is_ours else Status.LAUNCH_FAILURE
                s.trace(f"    returns CURAND_STATUS_{status.name}")
                return status

        return provides(*names)(guarded)

    return register


def handle_at(s: Session, number: int) -> Handle:
    handle = s.handles.get(number)
    if not isinstance(handle, Handle):
        destroyed_at = s.destroyed_handles.get(number, 0)
        problem = f"was destroyed at line {destroyed_at}" if destroyed_at else "was never created"
        raise s.refuse(
            Status.NOT_INITIALIZED,
            Cause.BAD_GENERATOR,
            f"{s.function} is given a generator that {problem}.",
            "Call curandCreateGenerator first, and curandDestroyGenerator last.",
            destroyed_at,
        )
    return handle


@serves("curandCreateGenerator", "curandCreateGeneratorHost")
def create(s: Session, generator: int, kind: int) -> None:
    if kind in NOT_MODELLED:
        raise UnsupportedError(
            f"The simulator does not support cuRAND's {NOT_MODELLED[kind]} generator. It has "
            "CURAND_RNG_PSEUDO_DEFAULT, which is XORWOW, and CURAND_RNG_PSEUDO_PHILOX4_32_10."
        )
    if kind not in GENERATORS:
        message = f"{kind} is not a type of generator."
        raise s.refuse(Status.TYPE_ERROR, Cause.BAD_GENERATOR, message)
    s.store(generator, "Q", number := next(s.numbers))
    s.handles[number] = Handle(GENERATORS[kind](), s.function.endswith("Host"), s.site.line)


@serves("curandDestroyGenerator")
def destroy(s: Session, generator: int) -> None:
    handle_at(s, generator)
    del s.handles[generator]
    s.destroyed_handles[generator] = s.site.line


@serves("curandGetVersion")
def version(s: Session, result: int) -> None:
    s.store(result, "i", VERSION)


@serves("curandSetStream")
def set_stream(s: Session, generator: int, stream: int) -> None:
    handle_at(s, generator).stream = stream


@serves("curandSetPseudoRandomGeneratorSeed")
def set_seed(s: Session, generator: int, seed: int) -> None:
    handle_at(s, generator).numbers.set_seed(seed % 2**64)


@serves("curandSetGeneratorOffset")
def set_offset(s: Session, generator: int, offset: int) -> None:
    handle_at(s, generator).numbers.set_offset(offset % 2**64)


@serves("curandGenerateSeeds")
def make_states(s: Session, generator: int) -> None:
    handle_at(s, generator).numbers.restart()


@serves("curandSetGeneratorOrdering")
def set_ordering(s: Session, generator: int, ordering: int) -> None:
    handle = handle_at(s, generator)
    is_dynamic = ordering == DYNAMIC and not handle.on_host
    if is_dynamic or (ordering == SEEDED and isinstance(handle.numbers, Xorwow)):
        name = "DYNAMIC" if is_dynamic else "SEEDED"
        raise UnsupportedError(f"The simulator does not support CURAND_ORDERING_PSEUDO_{name}.")
    if ordering not in (BEST, DEFAULT, LEGACY):
        message = f"This generator has no ordering {ordering}."
        advice = "Use CURAND_ORDERING_PSEUDO_DEFAULT."
        raise s.refuse(Status.OUT_OF_RANGE, Cause.BAD_GENERATOR, message, advice)


@serves("curandGenerateLongLong", "curandSetQuasiRandomGeneratorDimensions")
def only_for_sobol(s: Session, generator: int) -> None:
    line = handle_at(s, generator).line
    message = f"{s.function} needs a quasi-random generator, and line {line} made another kind."
    raise s.refuse(Status.TYPE_ERROR, Cause.BAD_GENERATOR, message, "", line)


@serves(*DISTRIBUTIONS)
def generate(
    s: Session, generator: int, output: int, count: int, mean: int = 0, stddev: int = 0
) -> None:
    """`mean` and `stddev` come as the bits of doubles."""
    handle, kind = handle_at(s, generator), DISTRIBUTIONS[s.function]
    if s.sticky and not handle.on_host:
        raise Refused(Status.LAUNCH_FAILURE)
    if count % kind.numbers and isinstance(handle.numbers, Xorwow):
        raise s.refuse(
            Status.LENGTH_NOT_MULTIPLE,
            Cause.ODD_COUNT,
            f"{s.function} is asked for {count:,} numbers, and writes none: it makes them in pairs.",
            "Ask for an even number, and allocate room for that many.",
        )
    pointer = s.pointer(output, 1, "the output")
    if not count or not is_reachable(s, handle, pointer):
        return
    count = count_that_fits(s, pointer, count % 2**64, kind)
    if count * kind.dtype.itemsize > MAX_ALLOCATION:
        raise UnsupportedError(f"{count:,} random numbers are too many for the simulator.")
    made = count
    if s.sampling.is_allowed and count > MAX_IN_A_PROFILE:
        made = MAX_IN_A_PROFILE
        s.timing.problems[f"To save time, cuRAND repeats its first {made:,} numbers."] = None
    s.work += WORK_FOR_A_NUMBER * made
    shape = np.array([mean, stddev], np.int64).view(np.float64)
    sizes = [min(BATCH, made - done) for done in range(0, made, BATCH)]
    with s.computing():
        batches = [handle.numbers.generate(kind, size, *shape) for size in sizes]
    if batches:
        values = np.concatenate(batches)
        deliver(s, handle, pointer, values if made == count else np.resize(values, count))


def is_reachable(s: Session, handle: Handle, pointer: Pointer) -> bool:
    """cuRAND checks no pointer. It succeeds, and then the device faults or the host crashes."""
    if not pointer.address:
        cause, problem, advice = Cause.NULL_ARGUMENT, "a null pointer", "Was it allocated?"
    elif handle.on_host and pointer.on_device:
        cause, problem = Cause.DEVICE_ARGUMENT, "device memory"
        advice = "This generator fills host arrays. For the device, use curandCreateGenerator."
    elif not handle.on_host and not pointer.allocation:
        cause, problem = Cause.HOST_ARGUMENT, "host memory"
        advice = pointer.advice_on_ampersand or (
            "This generator fills device arrays. For the host, use curandCreateGeneratorHost."
        )
    else:
        s.check_alive(pointer, Status.SUCCESS)
        return True
    message = f"{s.function} is to fill {pointer.title}, which is {problem}."
    s.report(cause, message, advice, handle.line, argument="output", array=pointer.name)
    if not handle.on_host:
        s.fault = s.fault or Error.IllegalAddress
    return False


def count_that_fits(s: Session, pointer: Pointer, count: int, kind: Distribution) -> int:
    size = kind.dtype.itemsize
    if allocation := pointer.allocation:
        room, line = allocation.size - pointer.offset if pointer.offset >= 0 else 0, allocation.line
    elif pointer.lone and pointer.element:
        room, line = pointer.element.size, 0
    elif found := s.host_array(pointer.address):
        room, line = found[0], found[1].line
    else:
        return count
    fits = max(room, 0) // size
    if count > fits:
        if "sizeof" in s.argument(2).spelling:
            advice = "Its count is of numbers, not of bytes. Leave out the sizeof."
        else:
            advice = (
                f"Its count is of numbers, and an allocation's size is of bytes: {size} for each."
            )
        s.report(
            Cause.COPY_OVERRUN,
            f"{s.function} writes {count:,} numbers, but {pointer.variable} has room for {fits:,}.",
            advice,
            line,
            argument="output",
            array=pointer.name,
            offset=pointer.offset,
            needed=count * size,
        )
    return min(count, fits)


def deliver(s: Session, handle: Handle, pointer: Pointer, values: np.ndarray) -> None:
    data, side = values.view(np.uint8), line_of(pointer, values.nbytes)
    if allocation := pointer.allocation:
        if not handle.on_host:
            cost = estimates.generator_cost(s, len(values), values.nbytes)
            s.submit(s.stream(handle.stream), side.touches(write=True), cost)
        is_typed = values.dtype.kind == "f" and not allocation.mapped
        put(s, side, data, TAGS[values.dtype.str[1:]] if is_typed else UNTYPED)
    elif not s.process.write(pointer.address, data):
        message = f"{pointer.title} does not point at {len(data):,} bytes of host memory."
        s.report(
            Cause.BAD_HOST_POINTER, message, "Check the pointer, and the count.", array=pointer.name
        )
