"""What goes wrong when blocks share k."""

import numpy as np

from course.authoring import (
    Cell,
    Expected,
    Misconception,
    Trial,
    ceil_div,
    finds,
    gives,
    matches,
    output_cells,
    product,
    wrong_outputs,
)

from .cases import TILE, tiles_of
from .mistakes import gives_somewhere

# Slices


def plan_part(trial: Trial, index: int) -> int | None:
    """The length or the count, if the answer gave two whole numbers."""
    plan = trial.output
    is_pair = isinstance(plan, tuple | list) and len(plan) == 2
    return plan[index] if is_pair and all(type(part) is int for part in plan) else None


def length_for(trial: Trial, tiles: int) -> int:
    """If C were taken to have this many tiles."""
    return TILE * ceil_div(trial["k"], TILE * ceil_div(trial["blocks"], tiles))


def leaves_terms_out(trial: Trial) -> bool:
    length, count = plan_part(trial, 0), plan_part(trial, 1)
    return length is not None and count is not None and length * count < trial["k"]


def has_empty_slices(trial: Trial) -> bool:
    length, count = plan_part(trial, 0), plan_part(trial, 1)
    return length is not None and count is not None and length * (count - 1) >= trial["k"]


PLAN = [
    Misconception(
        "not-split",
        "k is not split",
        "One slice gives only a block for each tile of C. How many slices would give `blocks` of them?",
        lambda trial: plan_part(trial, 1) == 1,
        everywhere=True,
    ),
    Misconception(
        "terms-left-out",
        "The slices do not cover k",
        "`length * count` is less than k, so the last terms belong to no slice. A division has rounded down.",
        leaves_terms_out,
    ),
    Misconception(
        "part-of-a-step",
        "The length is not a multiple of 16",
        "A block walks along k in steps of 16, so it would waste part of its last step in every slice. "
        "Round the length up.",
        lambda trial: (plan_part(trial, 0) or 0) % TILE,
    ),
    Misconception(
        "empty-slices",
        "Some slices start past the end of k",
        "Rounding made the slices longer, so fewer of them are needed than you first wanted. Work the "
        "count out again from the final length.",
        has_empty_slices,
    ),
    Misconception(
        "tiles-ignored",
        "There is a slice for each block",
        "Each slice is launched once for every tile of C. With 4 tiles, 25 slices already make 100 blocks.",
        lambda trial: (
            tiles_of(trial["m"], trial["n"]) > 1 and plan_part(trial, 0) == length_for(trial, 1)
        ),
        everywhere=True,
    ),
]


def overruns_in_last_slice(trial: Trial) -> bool:
    only_reads = {(each.kind, each.action) for each in trial.findings} == {
        ("out-of-bounds", "reads")
    }
    others_are_right = np.all(output_cells(trial)[:-1] == Cell.RIGHT)
    return bool(trial["k"] % trial["length"] and only_reads and others_are_right)


def fills_only_the_first(trial: Trial) -> bool:
    others = output_cells(trial)[1:]
    return bool(others.size and np.all(others == Cell.UNWRITTEN) and trial.found("race"))


def whole_product_in_each_slice(trial: Trial) -> Expected:
    whole = product(trial["a"].T, trial["b"])
    return Expected(np.broadcast_to(whole.value, trial.output.shape), whole.tolerance)


SLICE_PAST_K = Misconception(
    "slice-past-k",
    "The last slice runs past the end of k",
    "k need not be a multiple of `length`, so the last slice may be shorter than the others. Its loop "
    "has to stop at k.",
    overruns_in_last_slice,
    everywhere=True,
)
SLICES_COLLIDE = Misconception(
    "slices-collide",
    "Every slice is stored in the first matrix",
    "Blocks with different `blockIdx.z` overwrite each other, and the rest of `partial` stays unwritten. "
    "Each slice has its own m x n matrix, and these lie one after another.",
    fills_only_the_first,
)
WHOLE_OF_K = gives(
    "whole-of-k",
    "Every block adds up the whole of k",
    "Then each partial product is all of C, and no block has less work than before. A block should "
    "take only the terms of its own slice.",
    whole_product_in_each_slice,
)
NOT_TRANSPOSED = Misconception(
    "not-transposed",
    "`a` is read as if it were m x k",
    "Here `a` is stored k x m, so the position along k picks its row, as it does for `b`.",
    lambda trial: (
        bool(wrong_outputs(trial))
        and matches(
            trial.output.sum(axis=0),
            Expected(trial["a"].reshape(trial["m"], -1) @ trial["b"], 1e-2),
        )
    ),
)


# The second pass


def old_c(trial: Trial) -> np.ndarray:
    return np.asarray(trial["beta"] * trial["c"] if trial["beta"] else np.zeros(trial["size"]))


def scaled_in_each_slice(trial: Trial) -> np.ndarray:
    c = trial["c"]
    for part in trial["partial"]:
        c = trial["alpha"] * part + (trial["beta"] * c if trial["beta"] else 0)
    return np.asarray(c)


FINISH = [
    gives_somewhere(
        "beta-each-slice",
        "beta is applied once for each slice",
        "That also scales the slices that were added earlier. Add up all the slices first, and then "
        "bring in the old C once.",
        scaled_in_each_slice,
    ),
    gives_somewhere(
        "slices-side-by-side",
        "An element's partial sums are taken to lie side by side",
        "`partial` holds one whole matrix after another. So the same element of the next slice is a "
        "whole matrix further on.",
        lambda trial: (
            trial["alpha"] * trial["partial"].reshape(trial["size"], -1).sum(axis=1) + old_c(trial)
        ),
    ),
    finds(
        "reads-fresh-c",
        "C is read although beta is 0",
        "With beta = 0, C may be fresh memory. Its garbage can be a NaN, and 0 times NaN is NaN. Leave "
        "the old C unread in that case, as cuBLAS does.",
        "uninitialised",
        space="global",
    ),
]
