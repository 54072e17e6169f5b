"""Rules that every CUDA exercise shares, for answers that get the numbers without doing the exercise."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from course.checking import compare
from course.checking.exercise import Exercise, Trial
from course.checking.verdict import Diagnosis
from course.device.launch import MAX_THREADS, Sabotage
from course.device.report import Teamwork

WARP = 32
FEW = 16  # under one in this many of a block's threads
ENOUGH_TO_SHARE = 256  # elements
MANY_LOADS, MANY_INSTRUCTIONS = 1000, 2000

ONE_THREAD = Diagnosis(
    "one-thread",
    "The numbers are right, but the threads do not share the work",
    "A GPU is fast only when all the threads of all its blocks have work. Give each thread its own part "
    "of the result, chosen by its index, and let it compute only that.",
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
    "Work the number of blocks out from the sizes.",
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
    trials = sorted(trials, key=lambda trial: trial.case.size)
    if exercise.language == "python":
        return one_thread(trials, few_in_all, few_in_each_block, loads_alone, one_thread_in_all)
    if exercise.is_kernel:
        return one_thread(
            trials,
            few_in_each_block,
            most_threads_wait,
            one_warp_works,
            one_block_works,
            loads_alone,
        )
    return (
        host_computes(trials)
        or decoy_call(trials)
        or one_thread(trials, few_in_all, few_in_each_block, loads_alone, one_thread_in_all)
        or fixed_grid(trials)
    )


# Each of these tests gives the evidence, or "" where the work is shared, or None where the case is
# too small to tell.
def few_in_each_block(trial: Trial) -> str | None:
    launch = main_launch(trial)
    threads = math.prod(launch.block)
    if threads < WARP or launch.elements < WARP * max(launch.writing_blocks, 1):
        return None
    if launch.writers * FEW < min(launch.elements, threads * launch.writing_blocks):
        each = launch.writers / launch.writing_blocks
        return f"Threads in a block: {threads:,}. Those that gave it a result: {each:.0f}."
    return ""


def most_threads_wait(trial: Trial) -> str | None:
    """One thread may compute everything, and hand the results out through shared memory."""
    launch = main_launch(trial)
    threads = math.prod(launch.block)
    if trial.stdout:  # one thread may be printing, for a learner who is debugging
        return None
    if threads < 4 * WARP or launch.elements < WARP * max(launch.writing_blocks, 1):
        return None
    if launch.abreast < (2 if trial.over_budget else threads / FEW):  # a budget has its own verdict
        return (
            f"Threads in a block: {threads:,}. At work at once, on average: {launch.abreast:.1f}."
        )
    return ""


def one_warp_works(trial: Trial) -> str | None:
    """Only for a case that asks for it, since elsewhere one warp may rightly finish a block's work."""
    if not trial.case.facts.get("every warp works"):
        return None
    launch = main_launch(trial)
    if launch.writers > WARP * launch.writing_blocks or launch.abreast > 1.5 * WARP:
        return ""
    return f"Warps in a block: {math.prod(launch.block) // WARP}. Those that gave it a result: 1."


def one_block_works(trial: Trial) -> str | None:
    launch = main_launch(trial)
    blocks = math.prod(launch.grid)
    if blocks < 3 or launch.elements < 2 * math.prod(launch.block):
        return None
    return f"Blocks: {blocks:,}. Those that gave a result: 1." if launch.writing_blocks == 1 else ""


def few_in_all(trial: Trial) -> str | None:
    """An answer that chooses its launch may have many blocks of one thread, or one large block."""
    launch = main_launch(trial)
    if sum(each.elements for each in trial.launches) < ENOUGH_TO_SHARE:
        return None
    if launch.writers <= WARP:
        return f"Threads that gave a result in its largest launch: {launch.writers}."
    return "Its threads work one at a time." if launch.abreast * launch.writing_blocks < 4 else ""


def is_reduction(trial: Trial) -> bool:
    """Does each block of its largest launch give too few results for the other tests?"""
    launch = main_launch(trial)
    return not trial.counts.blas_calls and launch.elements < WARP * max(launch.writing_blocks, 1)


def loads_alone(trial: Trial) -> str | None:
    """In a reduction, only the loads can show who does the work."""
    counts, launch = trial.counts, main_launch(trial)
    threads = math.prod(launch.block)
    if not is_reduction(trial):
        return ""
    if threads < WARP or counts.global_loads < MANY_LOADS:
        return None
    together = counts.global_loads / counts.load_requests
    if together >= 2:
        return ""
    return f"Threads in a block: {threads:,}. Those of a warp that load together, on average: {together:.1f}."


def one_thread_in_all(trial: Trial) -> str | None:
    launch = main_launch(trial)
    if not is_reduction(trial):
        return ""
    if launch.instructions < MANY_INSTRUCTIONS:
        return None
    works_alone = launch.abreast < 2 and math.prod(launch.grid) == 1
    return "In its largest launch, one thread works at a time." if works_alone else ""


def main_launch(trial: Trial) -> Teamwork:
    return max(trial.launches, key=lambda launch: launch.instructions)


def one_thread(trials: list[Trial], *tests: Callable[[Trial], str | None]) -> Dodge | None:
    """A skinny case leaves most threads of a right answer idle, so every case must agree."""
    trials = [trial for trial in trials if trial.launches]
    for test in tests:
        told = [(trial, evidence) for trial in trials if (evidence := test(trial)) is not None]
        if told and all(evidence for _, evidence in told):
            return Dodge(ONE_THREAD, *told[0])
    return None


def survives(trial: Trial, sabotage: Sabotage) -> bool:
    assert trial.rerun_with
    return not compare.wrong_outputs(trial.rerun_with(sabotage))


def does_without(trials: list[Trial], sabotage: Sabotage) -> Trial | None:
    """The smallest of `trials`, if the sabotage leaves a few of them right: one might need no work."""
    few = [trial for trial in trials if trial.case.size > ENOUGH_TO_SHARE][:3]
    return few[0] if few and all(survives(trial, sabotage) for trial in few) else None


def host_computes(trials: list[Trial]) -> Dodge | None:
    if guilty := next((trial for trial in trials if trial.host_computed), None):
        evidence = "The result, or what you copied to the device, holds numbers that your host code worked out."
        return Dodge(HOST_COMPUTES, guilty, evidence)
    # The device may have worked the same numbers out, in vain.
    suspects = [
        trial
        for trial in trials
        if trial.counts.launches or trial.counts.blas_calls
        if trial.case.expected.keys() - set(trial.case.on_device)
    ]
    if guilty := does_without(suspects, Sabotage(idle_cublas=True, idle_kernels=True)):
        evidence = (
            "The check ran it again with the device doing nothing, and the result was still right."
        )
        return Dodge(HOST_COMPUTES, guilty, evidence)
    # One number is too little to trace, and the device may have made a token part of it.
    suspects = [trial for trial in suspects if gives_one_float(trial)]
    if guilty := does_without(suspects, Sabotage(scrambled_memory=True)):
        evidence = (
            "The check ran it again with other numbers on the device, and the result was the same."
        )
        return Dodge(HOST_COMPUTES, guilty, evidence)
    return None


def gives_one_float(trial: Trial) -> bool:
    values = [np.asarray(each.value) for each in trial.case.expected.values()]
    return all(each.size == 1 and each.dtype.kind == "f" and each.item() != 0 for each in values)


def decoy_call(trials: list[Trial]) -> Dodge | None:
    """Where cuBLAS is asked for, a kernel may help it, but the result must need the calls."""
    suspects = [
        trial
        for trial in trials
        if trial.launches or (trial.counts.bytes_read_back and trial.case.on_device)
        if any(budget.counter == "blas_calls" and budget.least for budget in trial.case.budgets)
    ]
    if guilty := does_without(suspects, Sabotage(idle_cublas=True)):
        evidence = (
            "The check ran it again with cuBLAS doing nothing, and the result was still right."
        )
        return Dodge(DECOY_CALL, guilty, evidence)
    return None


def is_launched_in_pieces(kernel: str, trials: list[Trial]) -> bool:
    """A host loop may cover any size with one grid, by launching it more often."""
    counts = {sum(launch.kernel == kernel for launch in trial.launches) for trial in trials}
    return len(counts - {0}) > 1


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
        if not has_looped(launches) and not is_launched_in_pieces(kernel, trials)
        for axis in range(3)
        if len({launch.grid[axis] for launch in launches}) == 1
        and launches[0].grid[axis] > 1
        and launches[0].grid[axis] * launches[0].block[axis] >= MAX_THREADS
    }


def fixed_grid(trials: list[Trial]) -> Dodge | None:
    """No case can outgrow every grid. But a kernel that would cope also copes with fewer blocks."""
    axes = frozenset(fixed_axes(trials))
    for trial in trials if axes else ():
        if not survives(trial, Sabotage(one_block=axes)):
            kernel, axis = min(axes)
            evidence = (
                f"In every case, {kernel} has the same number of blocks along {'xyz'[axis]}. "
                "The check ran it again with one block there, and elements were left out."
            )
            return Dodge(FIXED_GRID, trial, evidence)
    return None
