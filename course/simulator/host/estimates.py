"""What launches and library calls ask before they run: their cost, and whether a profile leaves them out."""

from collections.abc import Sequence

from course.blas.call import Call
from course.blas.description import SCALARS
from course.cuda.compiler import Module
from course.cuda.debuginfo import Kernel
from course.cuda.toolchain import is_own_file
from course.device.launch import Launch
from course.simulator.engine import state
from course.simulator.estimate import library
from course.simulator.host import sampling, unset_marks
from course.simulator.host.faults import record_findings
from course.simulator.host.session import Pointer, Session
from course.simulator.host.timeline import Cost
from course.simulator.host.timing import Known
from course.simulator.memory import Allocation

FLOPS_AN_INSTRUCTION = 20  # NumPy does about so many in the time of one of a kernel's instructions


def arrays_behind(s: Session, pointers: list[Pointer]) -> list[Allocation]:
    """A table of pointers may lead to any."""
    if any(pointer.holds_pointers for pointer in pointers):
        everything = s.memory.slots.values()
        return [each for each in everything if each.space == state.GLOBAL and len(each.data)]
    return [pointer.allocation for pointer in pointers if pointer.allocation]


def make_up(s: Session, outputs: list[Allocation]) -> None:
    twins = [each.twin for each in s.registrations]
    for array in outputs:
        unset_marks.forget_marks(s, array)
        s.sampling.has_reached_the_host |= bool(array.mapped) or array in twins
    s.sampling.make_up(outputs)


def estimate(s: Session, launch: Launch, packed: bytes, pointers: list[Pointer]) -> Known | None:
    arrays = [pointer.allocation for pointer in pointers if pointer.allocation]
    known = s.timing.know(s.memory, launch, packed, arrays)
    if known and not is_own_file(launch.kernel.file):
        known.timed.is_thrust = True
    return known


def spot_check(s: Session, launch: Launch, packed: bytes, known: Known | None) -> None:
    """For a launch that is left out. A loop pays only once."""
    from course.simulator.host.launches import with_argument
    from course.simulator.spot_checks import check_end_blocks

    shape, done = (
        (s.site.line, launch.kernel.symbol, launch.grid, launch.block),
        s.sampling.spot_checked,
    )
    is_repeat = shape in done or (known and known.timed.end_findings is not None)
    if is_repeat or len(done) >= sampling.MAX_SPOT_CHECKS or not is_own_file(launch.kernel.file):
        return
    done.add(shape)
    findings = check_end_blocks(s.memory, launch, packed, s.sampling.made_up)
    if findings and s.sampling.has_reached_the_host:  # whose arguments may be made up too
        for finding in findings:
            s.record(finding)
    elif findings is not None:
        if known:
            known.timed.end_findings = findings
        record_findings(s, [with_argument(s, launch, finding) for finding in findings])


def left_out(
    s: Session, launch: Launch, packed: bytes, pointers: list[Pointer], known: Known | None
) -> bool:
    """If it is, its first and last block are checked, and its outputs are made up."""
    if not s.sampling.is_allowed:
        return False
    symbols = s.memory.symbols.keys() & launch.module.ptx.entries[launch.kernel.symbol].symbols
    variables = [s.memory.symbols[symbol] for symbol in symbols]
    arrays = arrays_behind(s, pointers) + variables
    if not s.sampling.leaves_out(known.work if known else 0, s.work, arrays):
        s.sampling.set_tags(arrays)
        return False
    is_first = known and not known.timed.launches
    if (
        is_first
        and s.sampling.made_up.intersection(arrays)
        and is_steered(launch.module, [launch.kernel])
    ):
        s.timing.problems[
            f"The branches or addresses of {launch.kernel.name} depend on its data, some of which "
            "was not computed. So its estimate may be far off."
        ] = None
    spot_check(s, launch, packed, known)
    written = [p for p in pointers if not (p.element and p.element.const) or p.holds_pointers]
    make_up(s, arrays_behind(s, written) + [v for v in variables if v.space == state.GLOBAL])
    if known:
        known.timed.was_sampled = True
    return True


def is_steered(module: Module, kernels: Sequence[Kernel]) -> bool:
    from course.simulator.estimate.steering import is_steered_by_data  # which loads the engine

    return any(is_steered_by_data(module, kernel.symbol) for kernel in kernels)


def write_is_left_out(s: Session, array: Allocation | None, size: int) -> bool:
    """For a copy or a fill. It is, if it is huge and its values can change no estimate."""
    if not array or array.mapped or not s.sampling.is_allowed or size < sampling.HUGE_ARRAY:
        return False
    if (module := s.executable.module) and is_steered(module, module.kernels):
        return False
    array.written_at = s.site.line
    make_up(s, [array])
    return True


def call_is_left_out(s: Session, call: Call, pointers: dict[str, Pointer]) -> bool:
    if not s.sampling.is_allowed:
        return False
    arrays = arrays_behind(s, [pointers[operand.name] for operand in call.used_operands])
    work = library.flops_of(call) / FLOPS_AN_INSTRUCTION + library.bytes_of(call) / 2
    if s.sampling.leaves_out(work, s.work, arrays):
        s.sampling.has_reached_the_host |= any(name in SCALARS for name in call.routine.outputs)
        return True
    s.sampling.library_work += work
    s.sampling.set_tags(arrays)
    return False


def call_cost(s: Session, call: Call, may_round: bool, is_left_out: bool) -> Cost | None:
    if not s.timing.is_on:
        return None
    return s.timing.call_cost("cuBLAS", library.estimate_call(call, may_round), is_left_out)


def generator_cost(s: Session, count: int, size: int) -> Cost | None:
    if not s.timing.is_on:
        return None
    return s.timing.call_cost("cuRAND", library.estimate_generator(s.function, count, size), False)
