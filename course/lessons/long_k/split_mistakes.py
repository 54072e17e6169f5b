"""What goes wrong when blocks share k."""

from collections.abc import Callable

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
    places,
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


def has_length(
    name: str, title: str, explanation: str, length: Callable[[Trial], int]
) -> Misconception:
    return Misconception(
        name,
        title,
        explanation,
        lambda trial: plan_part(trial, 0) == length(trial),
        everywhere=True,
    )


PLAN = [
    gives(
        "plan-backwards",
        "The two numbers are in the wrong order",
        "Return the length first, and then the number of slices.",
        lambda trial: trial.expected.value[::-1],
    ),
    has_length(
        "steps-for-terms",
        "The length counts steps of 16, and not terms",
        "Dividing by 16 and rounding up gives the number of steps. How many terms do they hold?",
        lambda trial: trial.expected.value[0] // TILE,
    ),
    Misconception(
        "no-slices",
        "The number of slices is rounded down, to 0",
        "A large C has more tiles than the blocks that you aim at, and it still needs one slice. Round up.",
        lambda trial: trial.found("exception", exception="ZeroDivisionError"),
    ),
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
    has_length(
        "tiles-by-area",
        "The tiles are counted from the area of C",
        "A tile that hangs over an edge still takes a whole block. Round up each side, and then multiply.",
        lambda trial: length_for(trial, ceil_div(trial["m"] * trial["n"], TILE * TILE)),
    ),
    has_length(
        "blocks-ignored",
        "The plan always aims at 500 blocks",
        "That was the worked example's aim. Here it is the parameter `blocks`.",
        lambda trial: (
            TILE * ceil_div(trial["k"], TILE * ceil_div(500, tiles_of(trial["m"], trial["n"])))
        ),
    ),
    has_length(
        "step-to-spare",
        "The length is 16 too large",
        "Rounding up must leave an exact multiple as it is. `x // 16 + 1` does not: try x = 32.",
        lambda trial: trial.expected.value[0] + TILE,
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


def stops_at_length(trial: Trial) -> np.ndarray:
    first_alone = np.zeros(trial.output.shape)
    first_alone[0] = trial.expected.value[0]
    return first_alone


def runs_on_to_k(trial: Trial) -> Expected:
    from_each_on = np.cumsum(trial.expected.value[::-1], axis=0)[::-1]
    return Expected(from_each_on, whole_product_in_each_slice(trial).tolerance)


SLICE_BOUNDS = [
    gives(
        "stops-at-length",
        "Every slice after the first adds nothing",
        "Their loops stop before they start. `length` says how many terms a slice has, and not where "
        "it ends.",
        stops_at_length,
    ),
    gives(
        "runs-on-to-k",
        "Each slice runs on to the end of k",
        "It starts in the right place, but it has to stop where the next slice starts. Only the last "
        "one stops at k.",
        runs_on_to_k,
    ),
    gives(
        "slices-interleaved",
        "An element's partial sums are stored side by side",
        "`partial` has the shape (slices, m, n), so each slice's whole matrix comes before the next one's.",
        lambda trial: Expected(
            np.moveaxis(trial.expected.value, 0, -1).reshape(trial.output.shape),
            np.max(trial.expected.tolerance),
        ),
    ),
    Misconception(
        "first-slice-only",
        "Every block takes the first slice",
        "The slices lie along the z of the grid, so `blockIdx.z` says which one a block takes. "
        "`threadIdx.z` is always 0 here.",
        lambda trial: (
            len(trial.output) > 1
            and np.all(output_cells(trial)[0] == Cell.RIGHT)
            and np.all(output_cells(trial)[1:] == Cell.UNWRITTEN)
        ),
        everywhere=True,
    ),
]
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
    gives_somewhere(
        "slices-for-size",
        "The matrices are taken to be `slices` elements apart",
        "`slices` says how many matrices there are. Each of them has `size` elements.",
        lambda trial: (
            trial["alpha"]
            * trial["partial"]
            .take(places(trial["slices"], trial["size"], trial["slices"], "C"), mode="clip")
            .sum(axis=0)
            + old_c(trial)
        ),
    ),
    gives_somewhere(
        "alpha-left-out",
        "The sum is not multiplied by alpha",
        "alpha scales the sum of the slices, whether or not beta is 0.",
        lambda trial: trial["partial"].sum(axis=0) + old_c(trial),
    ),
    gives(
        "beta-left-out",
        "The old C is left out",
        "Unless beta is 0, the result also has beta times the old element.",
        lambda trial: trial["alpha"] * trial["partial"].sum(axis=0),
    ),
    Misconception(
        "nothing-stored",
        "Nothing is stored when beta is 0",
        "Only the read of the old C is skipped then. C must still get alpha times the sum.",
        lambda trial: not trial["beta"] and np.all(output_cells(trial) == Cell.UNWRITTEN),
        everywhere=True,
    ),
]
