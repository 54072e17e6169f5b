"""Rules that every CUDA exercise shares, for answers that get the numbers without doing the exercise."""

import math
from collections import defaultdict
from dataclasses import dataclass

from course.checking import compare
from course.checking.exercise import Exercise, Trial
from course.checking.verdict import Diagnosis
from course.launch import MAX_THREADS, Sabotage, Teamwork

WARP = 32
FEW = 16  # threads, or one in this many
ENOUGH_TO_SHARE = 256  # elements

ONE_THREAD = Diagnosis(
    "one-thread",
    "The numbers are right, but the threads do not share the work",
    "A single GPU thread is far slower than a CPU. Give each thread its own part of the result, chosen "
    "by its index, and let it compute only that.",
)
HOST_COMPUTES = Diagnosis(
    "host-computes",
    "The numbers are right, but the CPU computed them",
    "Host code may allocate, copy, convert and launch. The arithmetic on the arrays has to be done on "
    "the device, by a kernel or by cuBLAS.",
)
FIXED_GRID = Diagnosis(
    "fixed-grid",
    "The grid does not grow with the input",
    "It is large enough for these cases, but a larger input would have elements that no thread takes. "
    "Work the number of blocks out from the sizes, or let each thread loop in steps of "
    "`gridDim.x * blockDim.x`.",
)
DECOY_CALL = Diagnosis(
    "decoy-call",
    "The numbers are right, but cuBLAS did not compute them",
    "This exercise is about the call. A kernel may prepare its inputs or finish its result, but may not "
    "do its work.",
)
DODGES = (ONE_THREAD, HOST_COMPUTES, DECOY_CALL, FIXED_GRID)


@dataclass(frozen=True)
class Dodge:
    diagnosis: Diagnosis
    trial: Trial
    evidence: str


def find_dodge(exercise: Exercise, trials: list[Trial]) -> Dodge | None:
    """`trials` are those of an answer whose results are all right."""
    if exercise.language == "python":
        return None
    if exercise.is_kernel:
        return one_thread(trials, launch_is_given=True)
    return (
        host_computes(trials)
        or decoy_call(trials)
        or one_thread(trials, launch_is_given=False)
        or fixed_grid(trials)
    )


def wastes_its_blocks(launch: Teamwork) -> bool | None:
    """For a launch that the exercise chose. None where it is too small to tell."""
    threads = math.prod(launch.block)
    if threads < WARP or launch.elements < WARP * max(launch.writing_blocks, 1):
        return None
    could_write = min(launch.elements, threads * launch.writing_blocks)
    return launch.writers * FEW < could_write or launch.abreast < 2


def has_few_workers(launches: list[Teamwork]) -> bool | None:
    """For launches that the answer chose, which may be of many blocks with one thread each."""
    if sum(launch.elements for launch in launches) < ENOUGH_TO_SHARE:
        return None
    main = max(launches, key=lambda launch: launch.instructions)
    return main.writers < FEW or main.abreast * main.writing_blocks < 4


def one_thread(trials: list[Trial], launch_is_given: bool) -> Dodge | None:
    """A skinny case leaves most threads of a right answer idle, so every case must agree."""
    guilty = []
    for trial in (trial for trial in trials if trial.launches):
        launches = trial.launches
        is_serial = wastes_its_blocks(launches[0]) if launch_is_given else has_few_workers(launches)
        if is_serial is False:
            return None
        if is_serial:
            guilty.append(trial)
    if not guilty:
        return None
    trial = min(guilty, key=lambda trial: trial.case.size)
    main = max(trial.launches, key=lambda launch: launch.instructions)
    evidence = f"Threads launched: {math.prod(main.grid + main.block):,}. "
    if main.writers * FEW < main.elements or main.writers < FEW:
        evidence += f"Threads whose results were kept: {main.writers:,}."
    else:
        evidence += f"Threads of a block at work at once, on average: {main.abreast:.1f}."
    return Dodge(ONE_THREAD, trial, evidence)


def host_computes(trials: list[Trial]) -> Dodge | None:
    guilty = [trial for trial in trials if trial.host_computed]
    if not guilty:
        return None
    evidence = (
        "The host sent or returned numbers that are not inputs, and that the device did not make."
    )
    return Dodge(HOST_COMPUTES, min(guilty, key=lambda trial: trial.case.size), evidence)


def survives(trial: Trial, sabotage: Sabotage) -> bool:
    assert trial.rerun_with
    return not compare.wrong_outputs(trial.rerun_with(sabotage))


def decoy_call(trials: list[Trial]) -> Dodge | None:
    """Where cuBLAS is asked for, a kernel may help it, but the result must need the calls."""
    suspects = [
        trial
        for trial in sorted(trials, key=lambda trial: trial.case.size)
        if trial.launches and trial.case.size > ENOUGH_TO_SHARE
        if any(budget.counter == "blas_calls" and budget.least for budget in trial.case.budgets)
    ]
    if suspects and all(survives(trial, Sabotage(idle_cublas=True)) for trial in suspects[:2]):
        evidence = "With every cuBLAS call made to do nothing, the result is still right."
        return Dodge(DECOY_CALL, suspects[0], evidence)
    return None


def has_looped(launches: list[Teamwork]) -> bool:
    """Has one kernel made more stores than a single round of all its threads would?"""
    a_round = min((math.ceil(e.stores / e.writers) for e in launches if e.writers), default=1)
    return any(each.stores > a_round * math.prod(each.grid + each.block) for each in launches)


def fixed_axes(trials: list[Trial]) -> set[tuple[str, int]]:
    """Each kernel and axis along which the grid never changes, and is too long for any case to outgrow."""
    by_kernel: dict[str, list[Teamwork]] = defaultdict(list)
    for trial in trials:
        for launch in trial.launches:
            by_kernel[launch.kernel].append(launch)
    return {
        (kernel, axis)
        for kernel, launches in by_kernel.items()
        if not has_looped(launches)
        for axis in range(3)
        if len({launch.grid[axis] for launch in launches}) == 1
        and launches[0].grid[axis] > 1
        and launches[0].grid[axis] * launches[0].block[axis] >= MAX_THREADS
    }


def fixed_grid(trials: list[Trial]) -> Dodge | None:
    """No case can outgrow every grid. But a kernel that would cope also copes with fewer blocks."""
    axes = frozenset(fixed_axes(trials))
    for trial in sorted(trials, key=lambda trial: trial.case.size) if axes else ():
        if not survives(trial, Sabotage(one_block=axes)):
            kernel, axis = min(axes)
            evidence = (
                f"In every case, {kernel} has the same number of blocks along {'xyz'[axis]}. "
                "Run with fewer, it leaves elements out."
            )
            return Dodge(FIXED_GRID, trial, evidence)
    return None
