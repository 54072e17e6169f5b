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
from course.authoring.diagnoses import common, products, tiles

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
            "Starting a copy takes far longer than moving 8 bytes. Fill a whole array on the host, and "
            "copy it once.",
            "copies",
        ),
        common.LEAK,
    ],
    [
        "What should be in slot i of each array? How many elements after `d_a` does entry 2 of A start?",
        "The host may store device pointers, and add to them. It just may not follow them. How does the "
        "starter make `d_cs`?",
        "Fill `slots` and copy it twice more. Which entry of A does product i use, and how many elements "
        "lie before that entry? Does B's slot depend on i at all?",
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
        "The kernel's threads take the place of the host's loops over i. How many blocks of 128 threads "
        "do 131 products need, and what must the spare threads do?",
    ],
    "Kernel arguments are passed by value, so the address arrives with the launch. The gemm is queued "
    "behind the kernel, so it sees the pointers even though the host never waits.",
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
        "Each matrix takes a pointer, a leading dimension and a stride. For column-major 5 x 2 entries, "
        "the next column is 5 elements on, and the next entry is 10. What are yours?",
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


def counts_columns(trial: Trial) -> bool | None:
    """Does the answer compare `entry_step` with k steps, where it needs m?"""
    if 1 in (trial["count"], trial["m"]):
        return None  # an answer may deal with these first
    lengths = trial["k"] * trial["row_step"], trial["k"] * trial["column_step"]
    return any(trial.output is (trial["entry_step"] == length) for length in lengths)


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
        Misconception(
            "gap-allowed",
            "A longer step between entries is let through",
            "The step from the last row of one entry to the first row of the next must equal "
            "`row_step`. A larger step, even a multiple of it, is uneven.",
            lambda trial: (
                trial.output is True and trial["entry_step"] > trial["m"] * trial["row_step"]
            ),
            everywhere=True,
        ),
        Misconception(
            "columns-counted",
            "This counts an entry's columns, not its rows",
            "Folding stacks rows. An entry has m of them, `row_step` apart, however many columns it "
            "has.",
            counts_columns,
            everywhere=True,
        ),
    ],
    [
        "If entry 0 had one more row, where would that row start? Where does entry 1 start?",
        "That comparison settles most cases. Does it matter when there is one entry, or one row in each?",
    ],
    "A gemm knows a step between rows and a step between columns, but none between entries. So each "
    "entry must start just where one more row of the last would have. NumPy makes this test to see "
    "whether `reshape` can return a view. C has to pass it as well as A.",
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
        "Say the heights are 2, 1 and 3, and B is 5 x 4. What shapes does cuBLAS see for A, B and C? "
        "Which two of those fit together to give the third?",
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
        finds(
            "b-does-not-fit",
            "An index runs past the end of the shared array",
            "B has k * n elements, which can be 16 * 16. The array needs room for all of them, and the "
            "loop that loads them must stop at k * n.",
            "out-of-bounds",
            space="shared",
        ),
        replace(
            tiles.NOT_SHARED,
            title="A local array is only partly filled",
            explanation="Without `__shared__`, each thread has its own copy of an array, with only the "
            "elements that it stored itself. The block's copy of B must be `__shared__`.",
        ),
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
        Misconception(
            "b-loaded-again",
            "The answer is right, but each block loads B many times",
            "Each element of B needs just one thread of the block to load it: start the loop at "
            "`threadIdx.x`, and step by `blockDim.x`. After that, read the shared copy and not `b`.",
            # Loading the row of A again for every column is not enough to miss this budget.
            lambda trial: is_right(trial) and trial.misses_the_point,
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
        "Thread 5 could load elements 5 and 133 of B. Which loop does that for every thread? For the row "
        "of A, a local array needs a constant size: how long can a row be?",
    ],
    "Now each number of A is read once, and each number of C is written once. No method can do less. "
    "Each block also loads the k * n numbers of B, once for all its threads. One barrier is enough, "
    "because the shared copy of B is never overwritten.",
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
        Misconception(
            "count-for-groups",
            "The number of products is `count`, not `groups`",
            "Each group folds into one product, so the call's last argument is the number of groups.",
            lambda trial: any(
                call.get("batchCount") == trial["count"] != trial["groups"]
                for _, call in trial.calls
            ),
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
        "Try 2 groups of 3 entries, each 4 x 5. How many products does cuBLAS see, and how tall is each? "
        "If two matrices change places in a call, what must move with them?",
    ],
    "The entries of a group share a B, so they fold into one product. From group to group B changes, so "
    "the groups make a strided batch. Many language models compute this shape, under the name "
    "grouped-query attention.",
    points=3,
)

LESSON = Lesson(
    "06-batched-gemm",
    "Batched gemm with a shared B",
    [HOST_POINTERS, DEVICE_POINTERS, STRIDES, LAYOUTS, FOLD, ON_CHIP, GROUPS],
)
