"""Batched gemm with a shared B. Each entry of A is m x k, and B is k x n."""

from dataclasses import replace
from typing import Any

from course.authoring import (
    Cell,
    Exercise,
    Lesson,
    Misconception,
    Trial,
    finds,
    gives,
    is_right,
    output_cells,
    overspends,
)
from course.authoring.diagnoses import common, products

from . import cases, mistakes

SIZES = "int m, int n, int k, int count"


HOST_POINTERS = Exercise(
    "batch-host-pointers",
    "Build the pointer arrays on the host",
    "void multiply_picked(cublasHandle_t handle, const double* d_a, const int* picks, "
    f"const double* d_b, double* d_c, {SIZES})",
    lambda rng: cases.pointer_cases(rng, "picks"),
    [
        *mistakes.POINTERS,
        overspends(
            "copy-per-pointer",
            "The answer is right, but it copies the pointers one at a time",
            "A copy has a fixed cost that dwarfs moving 8 bytes. Fill a whole array on the host, and "
            "copy it once.",
            "copies",
        ),
        common.LEAK,
    ],
    [
        "What should be in slot i of each array? How many elements after `d_a` does entry 2 of A start?",
        "The host may store device pointers, and add to them. It just may not follow them. How does the "
        "starter make `d_cs`?",
        "Fill two more host arrays, with `d_a + picks[i] * m * k` and with `d_b`. Copy each one whole.",
    ],
    "A pointer is a number, and an array of them is copied like any other data. Inputs may repeat, so B "
    "is stored once. Outputs may not overlap.",
    points=2,
)

DEVICE_POINTERS = Exercise(
    "batch-device-pointers",
    "Fill the pointer arrays on the device",
    "void multiply_picked(cublasHandle_t handle, const double* d_a, const int* d_picks, "
    f"const double* d_b, double* d_c, {SIZES})",
    lambda rng: cases.pointer_cases(rng, "d_picks"),
    [
        finds(
            "launch-refused",
            "The launch is refused",
            "A batch can have any size. Choose a block of at most 1,024 threads, and round the number of "
            "blocks up.",
            "launch",
        ),
        replace(
            common.UNGUARDED_STORE,
            title="Threads past the last slot store a pointer",
            explanation="The grid is rounded up, so the last block has spare threads. Only those with "
            "an index below `count` have a pick to read and slots to fill.",
        ),
        *mistakes.POINTERS,
        overspends(
            "built-on-host",
            "The answer is right, but it goes by way of the host",
            "A kernel can read the picks and write the pointers without anything leaving the device.",
            "bytes_copied",
        ),
        common.LEAK,
    ],
    [
        "Give each thread one entry of the batch. Which is this thread's, and does every thread have one?",
        "A kernel gets the value of `b`, which is the address. What did slot i hold in the last exercise?",
        "After `if (i < count)`, make three assignments, such as `cs[i] = c + i * m * n;`.",
    ],
    "Kernel arguments are passed by value, so the address arrives with the launch. The gemm is queued "
    "behind the kernel in the same stream, and needs no synchronisation to see the pointers.",
    points=2,
)


def has_wrong_stride(trial: Trial, call: dict[str, Any]) -> bool:
    m, n, k = trial["m"], trial["n"], trial["k"]
    return bool(call["strideA"] != m * k or call["strideC"] != m * n)


STRIDES = Exercise(
    "batch-strides",
    "Share B with a stride",
    "void multiply_batch(cublasHandle_t handle, const double* d_a, const double* d_b, "
    f"double* d_c, {SIZES})",
    cases.stride_cases,
    [
        common.HOST_USES_DEVICE,
        mistakes.A_FIRST,
        mistakes.ILLEGAL_ARGUMENT,
        mistakes.STRIDE_IN_BYTES,
        mistakes.strided(
            "b-moves-on",
            "cuBLAS looks for a new B for each entry",
            "Entry i reads B at `d_b + i * strideB`. There is only one B, so that has to be the same "
            "address for every i.",
            lambda trial, call: call["strideB"] and mistakes.overruns(trial, "d_b", moved=False),
        ),
        products.ENTRY_REPEATED,
        mistakes.strided(
            "wrong-stride",
            "A stride is not the size of an entry",
            "A stride is the distance from one whole matrix to the next. An entry of A has m * k "
            "elements, and one of C has m * n.",
            has_wrong_stride,
        ),
        products.WRONG_LD,
        mistakes.NO_CALL,
        mistakes.CALL_IN_LOOP,
        mistakes.EXTRA_WORK,
    ],
    [
        "How many elements lie between the start of one entry of A and the start of the next? And for C?",
        "For which stride is `d_b + i * strideB` the same for every i?",
        "A's three arguments are `d_a, m, m * k`: its pointer, its leading dimension and its stride.",
    ],
    "A stride of 0 is how NumPy broadcasts, too. It is for inputs only: with `strideC = 0`, all the "
    "products would race to write the same matrix.",
)


def accepts_what_is_packed(trial: Trial) -> bool | None:
    """Is the answer True just when the entries are packed?"""
    is_packed = trial["entry_step"] == trial["m"] * trial["k"]
    if trial.output is not is_packed:
        return False
    return True if is_packed else None  # a False says little, since many other rules give it too


LAYOUTS = Exercise(
    "batch-layouts",
    "Say which layouts fold",
    "def can_fold(count, m, k, entry_step, row_step, column_step)",
    cases.layout_cases,
    [
        Misconception(
            "not-a-bool",
            "The result is not True or False",
            "Return a comparison, on every path through the function.",
            lambda trial: not trial.findings and not isinstance(trial.output, bool),
        ),
        Misconception(
            "no-boundary",
            "A batch with only one kind of step is turned away",
            "With one entry, no step crosses from entry to entry. With one row in each, every step does. "
            "Either way all the steps are equal.",
            lambda trial: trial.output is False and 1 in (trial["count"], trial["m"]),
            everywhere=True,
        ),
        Misconception(
            "packed-is-not-enough",
            "This tests whether the entries are packed",
            "Column-major entries with no gaps between them still do not fold, and padded ones may. What "
            "matters is the step from the last row of one entry to the first row of the next.",
            accepts_what_is_packed,
            everywhere=True,
        ),
        gives(
            "row-major-only",
            "This tests whether the entries are row-major",
            "A gap between row-major entries spoils the fold, and column-major entries fold if they are "
            "slices of one tall matrix. Compare the step between entries with the step between rows.",
            lambda trial: trial["column_step"] == 1,
        ),
    ],
    [
        "If entry 0 had one more row, where would that row start? Where does entry 1 start?",
        "That comparison settles most cases. Does it matter when there is one entry, or one row in each?",
    ],
    "A gemm has two steps for each matrix, and a batch has three, so one must follow from another. NumPy "
    "makes this test to see whether `reshape` can return a view. C has to pass it as well as A.",
)


def miscounts_rows(trial: Trial) -> bool:
    if len(trial.calls) != 1:
        return False
    routine, call = trial.calls[0]
    return routine == "Dgemm" and len(trial["d_a"]) not in (call["m"], call["n"])


FOLD = Exercise(
    "batch-fold",
    "Fold the batch into one gemm",
    "void multiply_folded(cublasHandle_t handle, const double* d_a, const double* d_b, "
    "double* d_c, const int* heights, int n, int k, int count)",
    cases.fold_cases,
    [
        *mistakes.ROW_MAJOR,
        Misconception(
            "rows-miscounted",
            "The tall matrix has the wrong height",
            "Its rows are those of all the entries, whose heights differ. Add them up.",
            miscounts_rows,
        ),
        products.WRONG_LD,
        mistakes.NO_CALL,
        mistakes.CALL_IN_LOOP,
        mistakes.EXTRA_WORK,
    ],
    [
        "Forget where one entry ends and the next begins. What are the shapes of A and C now?",
        "cuBLAS sees each row-major matrix transposed. In which order do the factors of Cᵀ come?",
        "Ask for Cᵀ = Bᵀ·Aᵀ, with no transposing ops. Its sizes are n, the total height, and k.",
    ],
    "No number moved: only the description changed. A layer of a neural network does this, with one "
    "matrix of weights for all the rows of all its inputs.",
    points=2,
)

ON_CHIP = Exercise(
    "batch-on-chip",
    "Keep B on the chip",
    f"__global__ void multiply_rows(const double* a, const double* b, double* c, {SIZES})",
    cases.kernel_cases,
    [
        common.ENDLESS_LOOP,
        common.AXES_SWAPPED,
        common.EARLY_RETURN,
        common.DIVERGENT_BARRIER,
        common.SHARED_COLLIDES,
        common.NO_BARRIER_AFTER_LOAD,
        finds(
            "b-partly-loaded",
            "Part of B never reaches shared memory",
            "B may have more elements than the block has threads, or than it has rows of C. Let every "
            "thread help, in a loop that steps by `blockDim.x`. Each block needs all of B.",
            "uninitialised",
            space="shared",
        ),
        common.UNGUARDED_STORE,
        common.OUTPUTS_COLLIDE,
        common.OUTPUT_READ,
        common.UNSET_VARIABLE,
        products.ENTRY_REPEATED,
        products.PRECISION_LOST,
        Misconception(
            "b-not-shared",
            "The answer is right, but every thread loads B for itself",
            "All the threads of a block need the same k * n numbers. Load them once, into `__shared__` "
            "memory, and read them from there.",
            lambda trial: is_right(trial) and not trial.counts.shared_requests,
        ),
        overspends(
            "loaded-again",
            "The answer is right, but it loads some numbers again",
            "A block needs B once, and a thread needs its row of A once. If the row is read inside the "
            "loop over columns, it is loaded n times: copy it into a local array first.",
            "global_loads",
        ),
    ],
    [
        "Which numbers do all threads need? Which does one thread need, but n times?",
        "B can have 256 elements, and the block has 128 threads. How do they share the work, and may a "
        "thread with no row leave before the barrier?",
        "Load B with `for (int i = threadIdx.x; i < k * n; i += blockDim.x)`, then wait, then return if "
        "there is no row. Keep the row in `double mine[MAX_SIDE]`.",
    ],
    "Now A is read once and C is written once, which no method can beat, and B costs k * n loads a block. "
    "One barrier is enough, because B is never overwritten.",
    points=3,
    bounded=["n", "k"],
)


def batches_every_entry(trial: Trial, call: dict[str, Any]) -> bool:
    count, groups = trial["count"], trial["groups"]
    return bool(count > 1 and call["batchCount"] == count * groups)


def strides_over_one_entry(trial: Trial, call: dict[str, Any]) -> bool:
    """The data is row-major, so the call's n counts rows, and its B is our A."""
    m, n, k, count = trial["m"], trial["n"], trial["k"], trial["count"]
    folds_a_group = count > 1 and call["n"] == count * m
    return bool(folds_a_group and (call["strideC"] == m * n or call["strideB"] == m * k))


def leaves_rows_out(trial: Trial) -> bool:
    return not trial.findings and bool((output_cells(trial) == Cell.UNWRITTEN).any())


GROUPS = Exercise(
    "batch-groups",
    "Share one B in each group",
    "void multiply_groups(cublasHandle_t handle, const double* d_a, const double* d_b, "
    f"double* d_c, {SIZES}, int groups)",
    cases.group_cases,
    [
        *mistakes.ROW_MAJOR,
        mistakes.STRIDE_IN_BYTES,
        products.computes(
            "one-b-for-all",
            "Every group uses the first B",
            "B is shared inside a group, but it changes from one group to the next. Its stride is not 0.",
            lambda task: replace(task, b=task.b[:1]).value(),
        ),
        mistakes.strided(
            "b-for-each-entry",
            "The batch counts entries, not groups",
            "A stride moves B on after every product or never. So a whole group has to be one product.",
            batches_every_entry,
        ),
        mistakes.strided(
            "stride-of-one-entry",
            "A stride steps over one entry, not one group",
            "Each product is now a whole group, so A and C move on by `count` entries at a time.",
            strides_over_one_entry,
        ),
        mistakes.NO_CALL,
        Misconception(
            "rows-left-out",
            "Part of C is never written",
            "Each group has `count * m` rows, and the call has to cover all of them in every group.",
            leaves_rows_out,
        ),
        mistakes.CALL_IN_LOOP,
        mistakes.EXTRA_WORK,
    ],
    [
        "Suppose that there is only one group. Which single call does it?",
        "Now each group is one product. How far apart are the groups in A, in B and in C?",
        "Make a strided call with `groups` products, each `count * m` rows tall. The data is row-major, "
        "so B goes first, and its stride goes with it.",
    ],
    "Fold the axis along which B is shared, and stride along the one where it changes. Grouped-query "
    "attention has this shape: several heads of queries share each matrix of keys.",
    points=3,
)

LESSON = Lesson(
    "06-batched-gemm",
    "Batched gemm with a shared B",
    [HOST_POINTERS, DEVICE_POINTERS, STRIDES, LAYOUTS, FOLD, ON_CHIP, GROUPS],
)
