"""The mistakes of a first kernel: in its index, its guard, its launch and its copies."""

import itertools

import numpy as np

from course.authoring import Cell, Misconception, Trial, finds, is_right, output_cells
from course.authoring.diagnoses import common
from course.authoring.diagnoses.sharing import WORK_NOT_SHARED

POINTER = 8  # bytes


def last_block_indices(trial: Trial) -> list[int]:
    """Where the last block reads and writes, whether or not that is inside the arrays."""
    return sorted({access.index for access in trial.rerun_traced() if access.space == "global"})


def last_block_start(trial: Trial) -> int | None:
    """Where the last of three or more blocks begins, if its threads take neighbouring elements."""
    blocks, threads = trial.case.grid, trial.case.block
    if blocks < 3 or threads < 2:
        return None
    indices = last_block_indices(trial)
    in_a_row = len(indices) == threads and indices[-1] == indices[0] + threads - 1
    return indices[0] if in_a_row else None


def last_block_is_misplaced(trial: Trial) -> bool:
    start = last_block_start(trial)
    return start is not None and start != (trial.case.grid - 1) * trial.case.block


def steps_by_blocks(trial: Trial) -> bool:
    """Are the last block's threads a whole block apart, starting from the block's number?"""
    blocks, threads = trial.case.grid, trial.case.block
    mistaken = [thread * threads + blocks - 1 for thread in range(threads)]
    return bool(threads > 1 and last_block_indices(trial) == mistaken)


def is_one_thread_high(trial: Trial) -> bool:
    flat = any(launch.grid[1] * launch.block[1] == 1 for launch in trial.launches)
    return flat and trial["m"] > 1 and trial.counts.global_stores == trial["n"]


def every_thread_stores_everything(trial: Trial) -> bool:
    threads = trial.case.grid * trial.case.block
    return bool(threads > 1 and trial.counts.global_stores == threads * trial.output.size)


def overrun(trial: Trial) -> list[int]:
    """How far past the end the last block goes, where it has two or more spare threads."""
    spare = trial.case.grid * trial.case.block - trial["n"]
    indices = last_block_indices(trial) if spare > 1 else []
    return [index - trial["n"] for index in indices if index >= trial["n"]]


def untouched(trial: Trial) -> np.ndarray:
    """The elements that are wrong because they still hold what they started with."""
    (output_name,) = trial.case.expected
    cells, is_unchanged = output_cells(trial), trial.output == trial[output_name]
    return np.asarray((cells == Cell.UNWRITTEN) | ((cells != Cell.RIGHT) & is_unchanged))


def keeps_result_on_device(trial: Trial) -> bool:
    return not trial.findings and trial.counts.global_stores > 0 and bool(untouched(trial).all())


def shares_elements(trial: Trial) -> bool:
    """Threads that store the very same value make no race, so look at their stores as well."""
    stores = {(a.index, a.thread) for a in trial.rerun_traced() if a.write and a.space == "global"}
    elements = {index for index, _ in stores}
    return trial.found("race", space="global") or len(stores) > len(elements)


def skips_elements(trial: Trial) -> bool:
    gaps = untouched(trial)
    only_gaps = bool(gaps.any()) and np.array_equal(output_cells(trial) != Cell.RIGHT, gaps)
    too_few_stores: bool = trial.counts.global_stores < trial.output.size
    # A kernel that works in place leaves its input in the gaps, so count them too.
    right = np.count_nonzero(output_cells(trial) == Cell.RIGHT)
    stores_all_right = 0 < trial.counts.global_stores == right and not trial.findings
    return too_few_stores and (only_gaps or stores_all_right or trial.found("incomplete-output"))


def counts_elements(trial: Trial) -> bool:
    """Do the bytes add up as they would if some of the arrays were measured in elements?"""
    arrays = [value for value in trial.case.arguments.values() if isinstance(value, np.ndarray)]
    measures = [(array.size, array.nbytes) for array in arrays]
    totals = {sum(choice) for choice in itertools.product(*measures)}
    wrong_totals = totals - {sum(array.nbytes for array in arrays)}
    return trial.counts.bytes_allocated in wrong_totals or trial.counts.bytes_copied in wrong_totals


def skips_the_device(trial: Trial) -> bool:
    too_few = any(
        getattr(trial.counts, budget.counter) < budget.least for budget in trial.over_budget
    )
    return too_few and is_right(trial)


def has_too_few_threads(trial: Trial) -> bool:
    return skips_the_device(trial) and 0 < trial.counts.threads < trial.output.size


EVERY_THREAD_LOOPS = Misconception(
    "every-thread-loops", "Every thread does the whole job",
    "The body of a kernel already runs once in each thread, so a loop over the elements repeats all the "
    "work in all of them. Keep the loop's body, and let the thread's number be `i`.",
    every_thread_stores_everything, everywhere=True,
)  # fmt: skip
SAME_ELEMENT = Misconception(
    "same-element", "Several threads write the same element",
    "Each thread needs an index that no other thread has. Work yours out by hand for the first two "
    "threads, and for the first thread of the next block if there is one.",
    shares_elements,
)  # fmt: skip
BLOCK_IGNORED = Misconception(
    "block-ignored", "Every block works on the same elements",
    "`threadIdx.x` starts again from 0 in each block. The index also needs `blockIdx.x`, to step over the "
    "elements of the earlier blocks.",
    lambda trial: last_block_start(trial) == 0,
)  # fmt: skip
BLOCK_START_WRONG = Misconception(
    "block-start-wrong", "A block starts at the wrong element",
    "Each earlier block has taken `blockDim.x` elements, and there are `blockIdx.x` of those blocks. Take "
    "care: `gridDim.x` is the number of blocks, and the size of a block differs from launch to launch.",
    last_block_is_misplaced,
)  # fmt: skip
THREAD_AND_BLOCK_SWAPPED = Misconception(
    "thread-and-block-swapped", "`threadIdx.x` and `blockIdx.x` have changed places",
    "Neighbouring threads end up a whole block apart. It is the earlier blocks that take `blockDim.x` "
    "elements each. An earlier thread of the same block takes only one.",
    steps_by_blocks,
)  # fmt: skip
GUARD_OFF_BY_ONE = Misconception(
    "guard-off-by-one", "The guard lets one spare thread through",
    "The last of n elements has the index n - 1. The thread with `i == n` must do nothing.",
    lambda trial: overrun(trial) == [0],
)  # fmt: skip
NO_GUARD = Misconception(
    "no-guard", "The spare threads run past the end",
    "The last block has more threads than there are elements left. Every access, reads as well as writes, "
    "must be inside an `if` that compares the index with n. If you have one, check that it tests `i`, and "
    "that no `;` comes straight after its condition.",
    lambda trial: overrun(trial)[:2] == [0, 1],
)  # fmt: skip
OUTSIDE_ARRAY = finds(
    "outside-array", "An access is outside its array",
    "Indices run from 0 to one less than the length. Compare the index, or the size of the copy, with "
    "what was allocated for that very array.",
    "out-of-bounds",
)  # fmt: skip
ELEMENTS_SKIPPED = Misconception(
    "elements-skipped", "Some elements get no thread",
    "Part of the output is never written. Look at where the gaps are: either "
    "no thread has that index (is the grid large enough?), or an `if` turns it away.",
    skips_elements,
)  # fmt: skip
LAUNCH_REFUSED = finds(
    "launch-refused", "The GPU refuses the launch",
    "A launch is `<<<blocks, threads>>>`. It needs at least one block, and from 1 to 1,024 threads in "
    "each. Otherwise no thread runs at all.",
    "launch",
)  # fmt: skip
NO_BLOCKS = Misconception(
    "no-blocks", "The number of blocks is rounded down",
    "There are elements, and yet the launch is empty. In C++, `/` on two integers drops the remainder, "
    "even inside `ceil(...)`. Round up as you did in exercise 3.",
    lambda trial: trial["n"] > 0 and trial.found("launch", cause="empty-launch"), narrows=True,
)  # fmt: skip
ONE_THREAD_HIGH = Misconception(
    "one-thread-high", "Only one row gets threads",
    "The whole launch is one thread high. Give the grid and the block a size in y, with `dim3(x, y)`. "
    "Without the word `dim3`, the pair `(x, y)` is just one number.",
    is_one_thread_high,
)  # fmt: skip
SIZE_IN_ELEMENTS = Misconception(
    "size-in-elements", "A size counts elements, and it must count bytes",
    "`cudaMalloc` and `cudaMemcpy` know nothing of types. A float has 4 bytes, so a bare count covers a "
    "quarter of the array. Multiply it by `sizeof(float)`.",
    counts_elements, everywhere=True,
)  # fmt: skip
SIZE_OF_POINTER = Misconception(
    "size-of-pointer", "The size is that of a pointer",
    "Here `a` is a pointer, so `sizeof(a)` is 8 bytes however long the array is. Multiply the number of "
    "elements by `sizeof(float)`.",
    lambda trial: trial.counts.bytes_allocated in (2 * POINTER, 3 * POINTER), everywhere=True,
)  # fmt: skip
MEMORIES_MIXED = finds(
    "memories-mixed", "Host memory and device memory are mixed up",
    "A kernel can follow only pointers from `cudaMalloc`, and the host only its own. Between them goes "
    "`cudaMemcpy(to, from, bytes, direction)`, whose direction must agree with both pointers.",
    "pointer-space",
)  # fmt: skip
FREED_WRONGLY = Misconception(
    "freed-wrongly", "Memory is given back in the wrong way",
    "What came from `cudaMalloc` goes back through `cudaFree`, which takes the device pointer itself, with "
    "no `&`. The host arrays belong to the caller, so do not free those.",
    lambda trial: any(trial.found("pointer-space", cause=cause) for cause in ("foreign-free", "wrong-free")),
    narrows=True,
)  # fmt: skip
NOT_ALLOCATED = finds(
    "not-allocated", "A device pointer has no memory behind it",
    "Declaring a pointer finds no room. Each array that the kernel uses, the output too, needs its own "
    "`cudaMalloc` before any copy or launch.",
    "null-pointer",
)  # fmt: skip
COPY_TOO_LARGE = Misconception(
    "copy-too-large", "A copy is larger than its array",
    "Work out the bytes of each array separately, and give that same size to its `cudaMalloc` and to its "
    "`cudaMemcpy`.",
    lambda trial: any(finding.needed for finding in trial.findings),
)  # fmt: skip
NOT_COPIED_IN = finds(
    "not-copied-in", "The kernel reads device memory that nothing has filled",
    "`cudaMalloc` only finds room, which holds garbage. Copy the whole of each input there before the "
    "launch, and do not read the output.",
    "uninitialised", space="global",
)  # fmt: skip
NOT_COPIED_OUT = Misconception(
    "not-copied-out", "The result never leaves the device",
    "The kernel ran, but the caller's array is as it was. Copy the result back, after the launch and "
    "before `cudaFree`.",
    keeps_result_on_device, everywhere=True,
)  # fmt: skip
TOO_FEW_THREADS = Misconception(
    "too-few-threads", "The numbers are right, but each thread does several elements",
    "That works, but this exercise asks for a thread for each element, and no loop.",
    has_too_few_threads,
)  # fmt: skip
NOT_ON_DEVICE = Misconception(
    "not-on-device", "The numbers are right, but they did not go through the device",
    "Here the trip is the point: copy the inputs in, let a kernel store every element, and copy the "
    "result out.",
    skips_the_device,
)  # fmt: skip

IN_THE_INDEX = [EVERY_THREAD_LOOPS, BLOCK_IGNORED, BLOCK_START_WRONG, THREAD_AND_BLOCK_SWAPPED]
IN_ANY_KERNEL = [
    common.AXES_SWAPPED,
    SAME_ELEMENT,
    OUTSIDE_ARRAY,
    ELEMENTS_SKIPPED,
    WORK_NOT_SHARED,
]
IN_THE_TRIP = [
    SIZE_IN_ELEMENTS,
    SIZE_OF_POINTER,
    FREED_WRONGLY,
    MEMORIES_MIXED,
    NOT_ALLOCATED,
    LAUNCH_REFUSED,
    COPY_TOO_LARGE,
    NOT_COPIED_IN,
    NOT_COPIED_OUT,
]
