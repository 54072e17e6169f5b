"""The mistakes in a raw kernel's arguments that CuPy lets through."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from course.cuda.debuginfo import Variable
from course.device.arguments import can_read_as, type_findings
from course.device.findings import Cause, Finding, Kind
from course.device.launch import Launch
from course.system.words import amount


@dataclass(frozen=True)
class Argument:
    """An array, or else a value that is passed as it is."""

    raw: bytes
    dtype: np.dtype[np.generic]
    called: str = ""  # such as "Python float"
    array: np.ndarray | None = None
    is_as_meant: bool = True  # it is row-major, or column-major because that was asked for

    def received_as(self, size: int) -> bytes:
        return self.raw[:size].ljust(size, b"\0")

    @property
    def is_address(self) -> bool:
        return self.array is not None or (self.dtype.kind in "iu" and len(self.raw) == 8)


def arrives_whole(argument: Argument, parameter: Variable) -> bool:
    """A long integer may be cut short if it is small, since its low bytes come first."""
    if parameter.type.dtype is None or argument.dtype.kind == "V":
        return len(argument.raw) == parameter.size
    wanted = np.dtype(parameter.type.dtype)
    if argument.dtype.kind in "biu" and wanted.kind in "biu":
        number = int(np.frombuffer(argument.raw, argument.dtype)[0])
        bits = 8 * wanted.itemsize
        return len(argument.raw) >= wanted.itemsize and -(2 ** (bits - 1)) <= number < 2**bits
    return len(argument.raw) == parameter.size and can_read_as(argument.dtype, wanted)


def value_problem(argument: Argument, parameter: Variable) -> tuple[str, str] | None:
    kind, wanted = parameter.type, f"The parameter `{parameter.type} {parameter.name}`"
    if kind.target:
        if argument.is_address:
            return None
        return f"{wanted} was given a {argument.called}.", "Pass a CuPy array."
    spelling = f"np.{np.dtype(kind.dtype)}" if kind.dtype else ""
    if argument.array is not None:
        advice = f"Pass a number, as in {spelling}(x.item())." if spelling else ""
        return f"{wanted} was given an array, so it gets part of an address.", advice
    if arrives_whole(argument, parameter):
        return None
    message = f"{wanted} has {amount(parameter.size, 'byte')}, and was given a {argument.called}"
    message += f" of {amount(len(argument.raw), 'byte')}. CuPy passes the bytes as they are"
    if not kind.dtype or argument.dtype.kind == "V" or len(argument.raw) < parameter.size:
        return (
            f"{message}, so the kernel gets garbage.",
            f"Pass {spelling}(...)." if spelling else "",
        )
    given = np.frombuffer(argument.raw, argument.dtype)[0]
    seen = np.frombuffer(argument.raw, kind.dtype, 1)[0]
    advice = f"Pass {spelling}({given:.6g})."
    if argument.dtype.kind in "iu" and np.dtype(kind.dtype).kind in "iu":
        return f"{message}, so the kernel sees {seen} in place of {given}.", "Make it a long long."
    return f"{message}, so the kernel sees {seen:.6g} in place of {given:.6g}.", advice


def argument_findings(launch: Launch, arguments: list[Argument]) -> Iterator[Finding]:
    parameters = launch.kernel.parameters
    if len(arguments) != len(parameters):
        yield launch.finding(
            Cause.ARGUMENT_COUNT,
            f"{launch.kernel.declaration} takes {amount(len(parameters), 'argument')}, and was given "
            f"{len(arguments)}. CuPy does not count them.",
            "Pass a tuple with one for each parameter. A tuple of one needs its comma: (x,).",
            routine=launch.kernel.name,
        )
        return
    yield from type_findings(launch, [each.array for each in arguments])
    for argument, parameter in zip(arguments, parameters, strict=True):
        if problem := value_problem(argument, parameter):
            yield launch.finding(Cause.WRONG_SCALAR, *problem, argument=parameter.name)


def size_findings(launch: Launch, grid: list[int], block: list[int]) -> Iterator[Finding]:
    if min(*grid, *block, 1) < 1:
        yield launch.finding(
            Cause.EMPTY_LAUNCH,
            f"The grid is {tuple(grid)} and the block is {tuple(block)}. CuPy silently takes a size "
            "below 1 to be 1.",
            "When there is nothing to do, skip the launch. To round up, use (n + size - 1) // size.",
            routine=launch.kernel.name,
        )


def in_cupys_terms(finding: Finding, launch: Launch) -> Finding:
    """The usual advice on shared memory is for C++."""
    if finding.cause == Cause.TOO_MUCH_SHARED:
        advice = "Use smaller tiles, or raise the kernel's `max_dynamic_shared_size_bytes`."
        return replace(finding, advice=advice)
    dynamic = [launch.module.variable(symbol).name for symbol in launch.dynamic_arrays]
    if finding.kind == Kind.OUT_OF_BOUNDS and finding.array in dynamic:
        advice = (
            f"In CuPy, `shared_mem=` sets its size in bytes. It is {launch.shared_bytes:,} here."
        )
        return replace(finding, advice=advice)
    return finding


def are_strides_among(integers: list[int], array: np.ndarray) -> bool:
    """A column of a square matrix has its length as its stride, so there sizes do not count."""
    pairs = zip(array.shape, array.strides, strict=True)
    steps = {stride // array.itemsize for size, stride in pairs if size > 1}
    spare = Counter(integers) - Counter(() if array.flags.forc else array.shape)
    return steps <= set(spare)


def are_alike(first: np.ndarray, second: np.ndarray, inputs: Iterable[np.ndarray]) -> bool:
    """Apart from the rounding of a sum that took its terms in another order."""
    if first.dtype.kind not in "fc":
        return bool(np.array_equal(first, second))
    largest = max(float(abs(each[np.isfinite(each)]).max(initial=0)) for each in inputs)
    rounding = min(100 * float(np.finfo(first.dtype).eps), 1e-2)
    return bool(np.allclose(first, second, rounding, rounding * largest, equal_nan=True))


def view_finding(launch: Launch, parameter: Variable, array: np.ndarray) -> Finding:
    what = "transposed, or column-major" if array.flags.f_contiguous else "a strided view"
    steps = tuple(stride // array.itemsize for stride in array.strides)
    advice = "Give the kernel its strides, or pass cp.ascontiguousarray(...) of it."
    if parameter.type.target and not parameter.type.target.const:
        advice += " If the kernel writes to it, keep that copy, and assign it back afterwards."
    if array.flags.f_contiguous:
        advice += " If the kernel is meant to be column-major, say so with cp.asfortranarray(...)."
    return launch.finding(
        Cause.STRIDED_VIEW,
        f"The array passed for `{parameter.name}` is {what}: its shape is {array.shape}, and its "
        f"strides are {steps} elements. A kernel gets only the address of the first element, and "
        "this one gives another result than it would on a row-major copy.",
        advice,
        argument=parameter.name,
    )
