"""The mistakes that this lesson can name."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring import (
    Expected,
    Misconception,
    Trial,
    finds,
    gives,
    is_right,
    matches,
    overspends,
    wrong_outputs,
)


def raised(trial: Trial, exception: str) -> bool:
    return trial.found("exception", exception=exception)


def taken_as_packed(view: np.ndarray) -> np.ndarray:
    """What a kernel finds at a view's address, if it expects row-major order with no gaps."""
    strides = np.empty(view.shape, view.dtype).strides
    return np.lib.stride_tricks.as_strided(view, view.shape, strides)


# In several exercises
ON_THE_HOST = overspends(
    "read-back",
    "The numbers are right, but data goes back to the host",
    "`.get()`, `cp.asnumpy`, `.item()` and `float(...)` all copy to the host, and wait for the device "
    "first. Leave the arrays on the device, and return a CuPy array.",
    "bytes_read_back",
)
KERNEL_NOT_USED = Misconception(
    "kernel-not-used",
    "The numbers are right, but the raw kernel did not compute them",
    "`@` and CuPy's other operations would do, but this exercise is about launching a kernel. Let the "
    "kernel compute and store every element.",
    lambda trial: is_right(trial) and (trial.counts.blas_calls or not trial.counts.global_stores),
)
EXTRA_ARRAY = Misconception(
    "extra-array",
    "The numbers are right, but CuPy makes another array on the way",
    "A copy, or any arithmetic on a CuPy array, allocates memory and launches a kernel of CuPy's own. "
    "Here your one launch can do all the work, on the arrays as they are.",
    lambda trial: is_right(trial) and trial.counts.launches > 1,
)
ARGUMENT_COUNT = finds(
    "argument-count",
    "The launch and the kernel have different numbers of arguments",
    "CuPy matches them by position, and does not count them. Read the tuple and the kernel's "
    "parameters side by side.",
    "launch",
    cause="argument-count",
)
STRIDE_IN_BYTES = Misconception(
    "stride-in-bytes",
    "The kernel steps outside an array",
    "The usual cause is a stride in bytes. `.strides` counts bytes, but an index in C++ counts "
    "elements. If you have allowed for that, check that each stride reaches the parameter meant for it.",
    lambda trial: trial.found("out-of-bounds") and wrong_outputs(trial),
)

# Numbers
SCALAR_AS_ARRAY = Misconception(
    "scalar-as-array",
    "`alpha` is sent as a device array",
    "For any CuPy array, even one with a single element, the kernel gets an address. A `float` "
    "parameter needs the number itself, as a NumPy scalar on the host.",
    lambda trial: trial.found("type-mismatch", cause="wrong-scalar") and trial.counts.copies,
)
WRONG_SCALAR = finds(
    "wrong-scalar",
    "A number has another type than its parameter",
    "A Python float is sent as the 8 bytes of a double, and a Python int as an 8-byte integer. Nothing "
    "converts them. Give the number the very type that the kernel declares.",
    "type-mismatch",
    cause="wrong-scalar",
)
STRIDE_AS_FLOAT = replace(
    WRONG_SCALAR,
    explanation="In Python, `/` gives a float even when the value is whole, and nothing converts it "
    "for an `int` parameter. Divide with `//`. Check too that the arguments are in the kernel's order.",
)
ALPHA_LOST = gives(
    "alpha-lost",
    "The product is not scaled",
    "The result is `a @ b`, so the kernel was given 1 in place of `alpha`, or does not use it.",
    lambda trial: trial["a"].astype(np.float64) @ trial["b"],
)

# Promotion
STILL_DOUBLES = Misconception(
    "still-doubles",
    "The result is in doubles",
    "One double among the operands is enough, and every later step inherits it. The starter has two "
    "such operands. Print the `.dtype` of each step, and look at the first that is float64.",
    lambda trial: isinstance(trial.output, np.ndarray) and trial.output.dtype == np.float64,
)


def about_one_mean(trial: Trial) -> Any:
    centred = trial["x"] - trial["x"].mean(dtype=np.float64)
    return centred.T @ centred / len(centred)


ONE_MEAN = gives(
    "one-mean",
    "One mean is taken from all the columns",
    "Each column needs its own. With no `axis`, `mean` and `sum` take in the whole array.",
    about_one_mean,
)
CONVERTED_LATE = overspends(
    "converted-late",
    "The result is in floats, but the steps before it take too much memory",
    "Converting a result does not undo the work that was done in doubles, and each conversion is one "
    "more copy. Change the operands that bring the doubles in.",
    "bytes_allocated",
)


# Order
def fails_only_on_views(trial: Trial) -> bool:
    is_row_major = trial["a"].flags.c_contiguous and trial["b"].flags.c_contiguous
    return bool(wrong_outputs(trial) and trial.counts.global_stores and not is_row_major)


def is_made_column_major(trial: Trial) -> bool:
    """Is an operand that came row-major read as if it had been stored column by column?"""
    a, b = trial["a"], trial["b"]
    if not (a.flags.c_contiguous and b.flags.c_contiguous and wrong_outputs(trial)):
        return False
    a_turned, b_turned = (x.T.reshape(x.shape) for x in (a, b))
    pairs = [(a_turned, b), (a, b_turned), (a_turned, b_turned)]
    return any(matches(trial.output, Expected(x @ y, 1e-2)) for x, y in pairs)


MADE_COLUMN_MAJOR = Misconception(
    "made-column-major",
    "An array is made column-major",
    "That is cuBLAS's order, but this kernel has its own. Look at its indices: `a[row * k + i]` takes "
    "the elements of a row to be neighbours.",
    is_made_column_major,
)
WRONG_DTYPE = finds(
    "wrong-dtype",
    "The kernel is given doubles",
    "It reads each 8-byte double as two floats. A change of order alone keeps the type, and either "
    "array may hold doubles. A conversion leaves its input as it was, so pass the array that it returns.",
    "type-mismatch",
    cause="wrong-dtype",
)
NOT_ROW_MAJOR = Misconception(
    "not-row-major",
    "The kernel is given an array that is not row-major",
    "`astype` and `cp.asarray` keep the order that they find, unless you ask for another. Either array "
    "may be transposed, or be a block of a larger one.",
    fails_only_on_views,
    everywhere=True,
)
NEEDLESS_COPY = overspends(
    "needless-copy",
    "The numbers are right, but an array is copied more than it needs",
    "`.copy()` and a plain `.astype(...)` always copy, even when the array is fit already. One call "
    "can set both the type and the order, and copy only if it must.",
    "bytes_allocated",
)


# Views
def with_widths_for_lds(trial: Trial, names: tuple[str, ...]) -> np.ndarray:
    """What `c` holds if the kernel takes each of these views to have no gaps."""
    a, b = (taken_as_packed(trial[x]) if x in names else trial[x] for x in "ab")
    result = a.astype(np.float64) @ b
    if "c" not in names:
        return np.asarray(result)
    c = trial["c"]
    rows, columns = np.indices(c.shape)
    places = rows * (c.strides[0] // c.itemsize) + columns
    return np.asarray(np.where(places < result.size, result.take(places, mode="clip"), c))


def takes_width_for_ld(trial: Trial) -> bool:
    choices = (names for size in (1, 2, 3) for names in itertools.combinations("abc", size))
    return any(
        matches(trial.output, Expected(with_widths_for_lds(trial, x), 1e-2)) for x in choices
    )


WIDTH_FOR_LD = Misconception(
    "width-for-ld",
    "A leading dimension is the width of the block",
    "The next row of a block starts one whole row of the larger array further on. The shape does not "
    "say how far that is, but the strides do. Each of the three blocks has its own.",
    takes_width_for_ld,
    everywhere=True,
)
ROWS_COLLIDE = finds(
    "rows-collide",
    "The rows of `c` overlap",
    "`ldc` is less than the width of `c`. A leading dimension is the step from one row to the next, "
    "which is the first stride of a row-major array, counted in floats of 4 bytes. The second stride "
    "is the step along a row.",
    "race",
)
OTHER_LD = Misconception(
    "other-ld",
    "A leading dimension does not fit its block",
    "The three blocks are cut from three arrays, each with its own row length. Work out `lda`, `ldb` "
    "and `ldc` separately, each from the strides of its own block.",
    lambda trial: wrong_outputs(trial) and trial.counts.global_stores,
)

# Copies
NEVER_UPLOADED = Misconception(
    "never-uploaded",
    "`a` is still on the host",
    "CuPy does not mix a NumPy array with a device array, and never copies one unasked. `a` has to go "
    "to the device once.",
    lambda trial: raised(trial, "TypeError") and not trial.counts.copies,
)
SCALED_TOO_LATE = Misconception(
    "scaled-too-late",
    "The numbers grow too large for a float",
    "Each product makes `x` larger, and a float ends at about 3e38. That is why `x` is scaled in "
    "every step, and not just after the last.",
    lambda trial: isinstance(trial.output, np.ndarray) and not np.isfinite(trial.output).all(),
    everywhere=True,
)
UPLOADED_AGAIN = Misconception(
    "uploaded-again",
    "The numbers are right, but `a` is sent more than once",
    "Each `cp.asarray` of a NumPy array is a new copy, since CuPy cannot know that the array has not "
    "changed. Keep the device array that the first one gives.",
    lambda trial: (
        is_right(trial)
        and trial.counts.bytes_copied - trial.counts.bytes_read_back >= 2 * trial["a"].nbytes
    ),
)


# gemm
def step_of(trial: Trial) -> Any:
    return trial["rate"] * (trial["x"].T.astype(np.float64) @ trial["e"])


GEMM = [
    Misconception(
        "shapes-refused",
        "gemm refuses the shapes",
        "The flags describe the matrices as Python shows them, and CuPy deals with the storage order. "
        "So do not swap the operands. Transpose `x` once: by its flag or by `.T`, and not by both.",
        lambda trial: raised(trial, "AssertionError"),
    ),
    Misconception(
        "not-in-place",
        "`w` has not changed",
        "The result went to a new array. `w = ...` only gives that array the name `w` inside your "
        "function. Tell gemm which array to write to.",
        lambda trial: not trial.findings and np.array_equal(trial.output, trial["w"]),
        everywhere=True,
    ),
    gives(
        "old-values-lost",
        "The old values of `w` are gone",
        "gemm multiplies them by `beta`, which is 0 unless you give it.",
        lambda trial: -step_of(trial),
    ),
    gives(
        "step-added",
        "The product is added, and it should be subtracted",
        "gemm always adds its two terms, so the sign has to go into a factor.",
        lambda trial: trial["w"] + step_of(trial),
    ),
    gives(
        "sign-on-beta",
        "`w` is subtracted from the product",
        "It should be the other way round. `alpha` scales the product, and `beta` the old `w`.",
        lambda trial: step_of(trial) - trial["w"],
    ),
    gives(
        "factors-exchanged",
        "`alpha` and `beta` are exchanged",
        "`alpha` scales the product, and `beta` the old `w`. Passing them by name is safer.",
        lambda trial: step_of(trial) / trial["rate"] - trial["rate"] * trial["w"],
    ),
    overspends(
        "temporaries",
        "The numbers are right, but there are temporary arrays",
        "Each operator makes a new array before the next one starts. gemm can scale the product and "
        "add it to `w` as it goes.",
        "bytes_allocated",
    ),
]


# Folding
def unfolded_wrongly(trial: Trial) -> bool:
    """Has it the right numbers, in other places or in another shape?"""
    wanted, got = trial.expected.value, trial.output
    if not isinstance(got, np.ndarray) or not wrong_outputs(trial):
        return False
    in_order = Expected(np.sort(wanted, axis=None), trial.expected.tolerance.max())
    return matches(np.sort(got, axis=None), in_order)


FOLD = [
    Misconception(
        "shapes-disagree",
        "The shapes do not fit together",
        "Write down the shape after each step. The sum runs over k, which is the last axis of `b` and "
        "the middle axis of `a`. If a product is transposed, its operands change places, and both "
        "are transposed.",
        lambda trial: raised(trial, "ValueError"),
    ),
    Misconception(
        "not-unfolded",
        "The numbers are all there, but in the wrong places",
        "Undo the steps of the fold in reverse order. First split the long axis into the two that it "
        "was made from, and only then exchange axes. `reshape` alone never transposes.",
        unfolded_wrongly,
        everywhere=True,
    ),
    Misconception(
        "reshape-mixes",
        "The fold mixes the columns up",
        "`reshape` takes the elements in row-major order of the indices, whatever the strides are. "
        "Here it also had to copy them. First make a view whose last axis runs along a column of an entry.",
        lambda trial: not trial.findings and wrong_outputs(trial) and trial.counts.launches,
        everywhere=True,
    ),
    overspends(
        "call-for-each",
        "The numbers are right, but there is a call for each entry",
        "Each call costs the host about 15 microseconds, however small it is. Fold the entries into one.",
        "blas_calls",
    ),
    overspends(
        "copied-first",
        "The numbers are right, but an array is copied on the way",
        "With three axes, `@` first copies any operand that is not row-major. So does a `reshape` that "
        "cannot be a view. With two axes, `@` takes either order as it is.",
        "launches",
    ),
]

# A kernel of one's own
STRIDES_IGNORED = gives(
    "strides-ignored",
    "The kernel takes `a` to be row-major",
    "It gets only the address of the first element. Pass it all three strides, and build the index "
    "from those, in place of the sizes.",
    lambda trial: taken_as_packed(trial["a"]).astype(np.float64) @ trial["b"],
)


def assumes_one_stride(trial: Trial) -> bool:
    """Is the result that of two true strides, and one that a row-major batch would have?"""
    a = trial["a"]
    if not wrong_outputs(trial):
        return False
    steps, (_, m, k) = np.array(a.strides) // a.itemsize, a.shape
    span = steps @ (np.array(a.shape) - 1) + 1
    memory = np.lib.stride_tricks.as_strided(a, (span,), (a.itemsize,))
    for axis in range(3):
        assumed = np.where(np.arange(3) == axis, (m * k, k, 1), steps)
        seen = memory.take(np.tensordot(assumed, np.indices(a.shape), 1), mode="clip")
        if matches(trial.output, Expected(seen @ trial["b"], 1e-2)):
            return True
    return False


ONE_STRIDE_ASSUMED = Misconception(
    "one-stride-assumed",
    "One of the three steps through `a` does not come from its strides",
    "In a view, the entries need not be `m * k` apart, nor the rows `k`, nor the columns 1. Multiply "
    "each of the three indices by its own stride.",
    assumes_one_stride,
)
OUTSIDE_C = Misconception(
    "outside-c",
    "The kernel writes outside `c`",
    "`c` is row-major, with the shape (count, m, n). Its index comes from those sizes, and not from "
    "the strides of `a`. Threads with no element must not write at all.",
    lambda trial: trial.found("out-of-bounds", array="c") and wrong_outputs(trial),
)
ENTRIES_COLLIDE = finds(
    "outputs-collide",
    "Two threads write the same element of `c`",
    "Its index needs all three of the entry, the row and the column. Threads with no element must "
    "not write at all.",
    "race",
    space="global",
)
OUTSIDE_B = finds(
    "outside-b",
    "The kernel reads outside `b`",
    "`b` has k rows of n elements. Every entry uses the same `b`, so its index has no entry in it.",
    "out-of-bounds",
    array="b",
)
FIXED_GRID = overspends(
    "too-many-threads",
    "The numbers are right, but the grid is far larger than the batch",
    "Work the number of blocks out from the sizes. A fixed grid wastes threads on a small batch, and "
    "may miss part of a large one.",
    "threads",
)
NO_GUARD = Misconception(
    "no-guard",
    "The spare threads go outside the arrays",
    "The grid is rounded up, so the last block has threads with no element. They must return at once.",
    lambda trial: trial.found("out-of-bounds") and not wrong_outputs(trial),
    everywhere=True,
)
NOT_ALL_WRITTEN = Misconception(
    "not-all-written",
    "Part of `c` is never written",
    "There are `count * m * n` elements, and the kernel stores fewer. Check that the grid covers them "
    "all, and that it is rounded up.",
    lambda trial: (
        wrong_outputs(trial) and 0 < trial.counts.global_stores < trial.expected.value.size
    ),
)
EMPTY_GRID = finds(
    "empty-grid",
    "The grid has no blocks",
    "`//` rounds down, so a small batch gets no block at all. Round the number of blocks up.",
    "launch",
    cause="empty-launch",
)
