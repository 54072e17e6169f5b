"""The cases of the tensor-core lesson, and the mistakes that several of its exercises share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring import (
    JUST_LONG,
    MIDDLING,
    WARP,
    Budget,
    Case,
    Expected,
    Misconception,
    Product,
    Trial,
    ceil_div,
    draw,
    finds,
    gives,
    label,
    matches,
    matrix,
    overspends,
    underspends,
    unwritten,
    wrong_outputs,
)
from course.authoring.diagnoses import common, products

ROWS, COLS, DEPTH = 16, 8, 16  # of one mma on halves
LOW_SCALE = 2048
LONG = 4096  # from this k on, the data is positive, so that a one-sided rounding adds up
LOADS = 8  # for each element of a fragment: enough to find the scales of its rows and columns too
FAR_TOO_MANY = 32  # times the mmas that are needed
UNLIMITED = 10**9

MakeCase = Callable[[np.ndarray, np.ndarray], Case]  # from A and B


def split(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    high = x.astype(np.float16)
    return high, ((x - high) * LOW_SCALE).astype(np.float16)


def operands(rng: np.random.Generator, m: int, n: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    a, b = matrix(rng, m, k), matrix(rng, k, n)
    return (abs(a), abs(b)) if k >= LONG else (a, b)


def magnitudes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """|A| |B|, to which the rounding error of each element is in proportion."""
    return np.asarray(abs(a).astype(np.float64) @ abs(b))


def accurate(a: np.ndarray, b: np.ndarray) -> Expected:
    """Splitting may cost up to 16 eps, and roundings that go both ways grow as the root of k."""
    allowed = (16 + np.sqrt(len(b))) * np.finfo(np.float32).eps
    return Expected(a.astype(np.float64) @ b, allowed * magnitudes(a, b))


def tensor_case(
    a: np.ndarray,
    b: np.ndarray,
    inputs: dict[str, np.ndarray],
    *more: Budget,
    products: int = 1,
    depth: int = DEPTH,
    warps: int = 1,
) -> Case:
    """`inputs` are the arguments that hold A and B. A warp needs `products` mmas for each `depth` of k."""
    (m, k), n = a.shape, b.shape[1]
    steps = ceil_div(m, ROWS) * ceil_div(n, COLS) * ceil_div(k, depth)
    least = products * steps
    return Case(
        label(m, n, k),
        {name: np.ascontiguousarray(x) for name, x in inputs.items()}
        | {"c": unwritten((m, n)), "m": m, "n": n, "k": k},
        {"c": accurate(a, b)},
        (ceil_div(n, COLS), ceil_div(m, ROWS * warps)),
        WARP * warps,
        budgets=[
            Budget("tensor_products", FAR_TOO_MANY * least, required=True, least=least),
            Budget("global_loads", LOADS * (ROWS + COLS) * depth * steps, required=True),
            *more,
        ],
        facts={"product": Product(a, b)},
    )


def rounding_case(make: MakeCase, rng: np.random.Generator, m: int, n: int, k: int) -> Case:
    """A count shows that mma ran, but only its rounding shows that C came from it.

    Each sum has one large term, and three tiny ones that a tensor core drops. An ordinary loop keeps
    them in some row, in either direction, and whether it rounds to nearest or towards zero. All are
    powers of two, so it makes no difference how an answer splits or scales them.
    """
    large, tiny = 2.0**14, 2.0**-11  # a quarter of the last bit of `large`
    a, b = np.zeros((m, k), "f4"), np.tile(2 ** rng.integers(0, 8, n), (k, 1)).astype("f4")
    a[0::3, :4] = large, tiny, tiny, tiny
    a[1::3, :4] = tiny, tiny, tiny, large
    a[2::3, :4] = large, -tiny / 8, -tiny / 8, -tiny / 8
    case = make(a, b)
    return replace(
        case,
        label=f"{case.label}, with tiny terms",
        expected={"c": Expected(np.tile(large * b[0], (m, 1)))},
        facts=case.facts | {"tiny terms": True},
    )


def cases_of(
    make: MakeCase,
    fixed: Sequence[tuple[int, int, int]],
    rng: np.random.Generator,
    steps: tuple[int, int, int] = (1, 1, 1),
    long_sum: bool = False,
) -> list[Case]:
    """The `fixed` shapes, then drawn ones whose sides are multiples of `steps`.

    With `long_sum`, the drawn k is long enough for a sum inside the tensor core to drift.
    """
    # mma is slow to simulate, so beside a long side the others fit one tile.
    rows, cols, depth = (2, ROWS), (2, COLS), (2, DEPTH)
    ranges = [
        (MIDDLING, MIDDLING, MIDDLING),
        (JUST_LONG, cols, depth),
        (rows, JUST_LONG, depth),
        (rows, cols, (LONG + 1, 5000) if long_sum else JUST_LONG),
    ]
    drawn = [
        tuple(draw(rng, side, step) for side, step in zip(sides, steps, strict=True))
        for sides in ranges
    ]
    cases = [make(*operands(rng, *shape)) for shape in [*fixed, *drawn]]
    return [*cases, rounding_case(make, rng, *drawn[0])]


def multiplies(
    name: str, title: str, explanation: str, misread: Callable[[np.ndarray, np.ndarray], Any]
) -> Misconception:
    """A mistake that gives the product of other matrices. `misread` makes them from A and B."""

    def shows_in(trial: Trial) -> bool:
        a, b = misread(trial["product"].a, trial["product"].b)
        wrong = accurate(a, b)
        agrees = np.all(abs(trial.output - wrong.value) <= wrong.tolerance)
        return bool(agrees and wrong_outputs(trial))

    return Misconception(name, title, explanation, shows_in, everywhere=True)


def last_step_dropped(depth: int) -> Misconception:
    """As for tiles, but with this lesson's tolerance, so that a long sum's drift is not taken for it."""
    shared = products.last_tile_dropped(depth)

    def whole_steps(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        k = len(b) // depth * depth
        return a[:, :k], b[:k]

    return multiplies(shared.name, shared.title, shared.explanation, whole_steps)


def swap_quarters(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each 16 x 16 piece of A, exchange the lower left quarter with the upper right one."""
    m, k = a.shape
    padded = np.pad(a, [(0, -m % ROWS), (0, -k % DEPTH)])
    # The axes: the piece, its half and the row in that half; then the same three for the column.
    quarters = padded.reshape(-1, 2, 8, padded.shape[1] // DEPTH, 2, 8)
    return quarters.swapaxes(1, 4).reshape(padded.shape)[:m, :k], b


def stays_at(x: np.ndarray, size: int, axis: int, period: int | None = None) -> np.ndarray:
    """If every piece of `size` along an axis were read from the first one, of each `period` if given."""
    index = np.arange(x.shape[axis])
    start = index // period * period if period else 0
    return x.take(start + index % size, axis)


def multiplies_any(
    name: str, title: str, explanation: str, misread: Callable[[np.ndarray, np.ndarray], Any]
) -> Misconception:
    """Like `multiplies`, where `misread` lists several pairs of matrices that the mistake can give."""

    def shows_in(trial: Trial) -> bool:
        results = (accurate(a, b) for a, b in misread(trial["product"].a, trial["product"].b))
        return bool(wrong_outputs(trial)) and any(matches(trial.output, c) for c in results)

    return Misconception(name, title, explanation, shows_in)


def relative_errors(trial: Trial) -> np.ndarray:
    task = trial["product"]
    return np.asarray((trial.output - trial.expected.value) / magnitudes(task.a, task.b))


def has_few_digits(trial: Trial) -> bool:
    close = abs(relative_errors(trial)).max() < 2**-8
    return trial["k"] < LONG and bool(wrong_outputs(trial)) and close


def keeps_tiny_terms(trial: Trial) -> bool:
    close = abs(relative_errors(trial)).max() < 2**-20
    return "tiny terms" in trial.case.facts and bool(wrong_outputs(trial)) and close


def drifts_down(trial: Trial) -> bool:
    errors = relative_errors(trial)
    slightly_low = np.all((errors < 0) & (errors > -1e-3))
    return trial["k"] >= LONG and bool(wrong_outputs(trial)) and bool(slightly_low)


def first_step_repeated(depth: int) -> Misconception:
    def misread(a: np.ndarray, b: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        extra = -len(b) % depth  # a guard on the wrong index lets the last step be whole
        a, b = np.pad(a, [(0, 0), (0, extra)]), np.pad(b, [(0, extra), (0, 0)])
        first_a, first_b = stays_at(a, depth, 1), stays_at(b, depth, 0)
        return [(first_a, b), (a, first_b), (first_a, first_b)]

    return multiplies_any(
        "first-step-repeated",
        "Every step reads the first piece of A or of B again",
        "The pieces have to move along k with `p`: to the right in A, and down in B.",
        misread,
    )


def weighs(name: str, title: str, explanation: str, *choices: tuple[float, float]) -> Misconception:
    """A mistake that gives the two corrections one of these pairs of weights."""

    def model(trial: Trial) -> Any:
        """Of the results that the choices give, the nearest to the answer's."""
        a_high, a_low, bt_high, bt_low = (
            trial[part].astype(np.float64) for part in ("a_high", "a_low", "bt_high", "bt_low")
        )
        sums = [
            a_high @ bt_high.T + first * a_low @ bt_high.T + second * a_high @ bt_low.T
            for first, second in choices
        ]
        return min(sums, key=lambda c: abs(c - trial.output).max())

    return gives(name, title, explanation, model)


PART_OF_WARP = finds(
    "part-of-warp",
    "Only some lanes reach an instruction that needs them all",
    "A lane with no output of its own still holds elements of A and B that the others need. Let every "
    "lane get to `mma`, and put the guards on the loads and the stores.",
    "barrier",
)
READ_PAST_EDGE = finds(
    "read-past-edge",
    "A load falls outside its matrix",
    "A fragment is always whole, even where the matrix ends. Test the row and the column of each "
    "element, and use 0 for one that does not exist.",
    "out-of-bounds",
    space="global",
    action="reads",
)
QUARTERS_SWAPPED = multiplies(
    "quarters-swapped",
    "Two quarters of A are exchanged",
    "The registers go down before they go across: `x[1]` is the lower left quarter, and `x[2]` is the "
    "upper right one.",
    swap_quarters,
)
CORNER_IGNORED = multiplies_any(
    "corner-ignored",
    "Every block reads the same rows of A, or the same columns of B",
    "The table gives positions inside a block's own piece. That piece starts `top` rows down in A, and "
    "`left` columns across in B.",
    lambda a, b: [
        (stays_at(a, ROWS, 0), b),
        (a, stays_at(b, COLS, 1)),
        (stays_at(a, ROWS, 0), stays_at(b, COLS, 1)),
    ],
)
SUMS_MISPLACED = Misconception(
    "sums-misplaced",
    "Right numbers are in wrong places",
    "C's registers are not laid out as A's are. `sum[0]` and `sum[1]` are neighbours in one row, and "
    "`sum[2]` and `sum[3]` are eight rows below them.",
    products.is_misplaced,
)
DIGITS_LOST = Misconception(
    "digits-lost",
    "The result is close, but has only three or four right digits",
    "That is what 11 bits give, so a low part is missing or misweighted. Each low part is what its own "
    "high part left out, and it has to meet the high part of the other matrix.",
    has_few_digits,
)
SUM_INSIDE = Misconception(
    "sum-inside",
    "The long sum is kept inside the tensor core",
    "Short sums are right, but here every element is a little too small. `mma` rounds towards zero at "
    "the size of the sum that it is given. Give it zeros at each step, and add its result with `+=`.",
    drifts_down,
)
ORDINARY_ARITHMETIC = Misconception(
    "ordinary-arithmetic",
    "The numbers are accurate, but tensor cores did not compute them",
    "A tensor core drops the tiny terms in this case, and your result has kept them, as ordinary "
    "arithmetic does. The sums that you store must come out of `mma`.",
    keeps_tiny_terms,
    everywhere=True,
)
KERNEL_FINDINGS = [
    common.AXES_SWAPPED,
    common.UNSET_VARIABLE,
    PART_OF_WARP,
    common.UNGUARDED_STORE,
    common.OUTPUTS_COLLIDE,
    common.OUTPUT_READ,
]
OFF_TENSOR_CORES = [
    underspends(
        "tensor-cores-unused",
        "The answer is right, but tensor cores did not compute it",
        "There are too few `mma` instructions for this product. Ordinary multiplications give the same "
        "numbers, without the speed.",
        "tensor_products",
    ),
    overspends(
        "too-many-products",
        "The answer is right, but it runs mma far too often",
        "Steps past the end of k only add zeros. Let the loop stop at k.",
        "tensor_products",
    ),
    overspends(
        "fragments-reloaded",
        "The answer is right, but it loads too much",
        "A lane needs only its own fragments. The tensor core shares them with the rest of the warp.",
        "global_loads",
    ),
]
