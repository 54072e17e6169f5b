"""The tiled lesson's first five exercises: one repair each. A is m x k, B is k x n, and all are row-major."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from course.authoring import (
    JUST_LONG,
    RESULT,
    Budget,
    Case,
    Cell,
    Exercise,
    Expected,
    Misconception,
    Product,
    Trial,
    ceil_div,
    draw,
    drawn_shapes,
    finds,
    gives,
    label,
    matrix,
    output_cells,
    overspends,
    places,
    product,
    underspends,
    unwritten,
)
from course.authoring.diagnoses import common, products
from course.authoring.diagnoses.tiles import LOAD_PAST_EDGE, NOT_TILED, TILE_FINDINGS

TILE = 16
# (m, n, k). Each of the three is in turn the largest, the smallest, 1, and a multiple of the tile.
SHAPES = [
    (3, 4, 2), (1, 1, 1), (1, 20, 17), (19, 1, 35), (18, 21, 1), (32, 16, 48), (17, 34, 20),
    (40, 19, 7), (70, 37, 66), (50, 150, 100),
]  # fmt: skip


def fresh_shapes(rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Beside a long side, the others stay within one tile, to keep the check quick."""
    middling, *skinny = drawn_shapes(rng, long=JUST_LONG)
    shapes = [middling]
    for shape in skinny:
        shapes.append(tuple(side if side == max(shape) else min(side, TILE) for side in shape))
    return shapes


def one_step_budget(k: int, outputs: int, least: int = 0) -> list[Budget]:
    """Catches a fixed number of steps: a short k may take several, but not as many as a long k."""
    budget = Budget("shared_requests", TILE * outputs, required=True, least=least)
    return [budget] if k <= TILE else []


def reworded(ideas: list[Misconception], texts: dict[str, tuple[str, str]]) -> list[Misconception]:
    """The same diagnoses, some with a title and an explanation that suit one exercise."""
    return [
        replace(idea, title=texts[idea.name][0], explanation=texts[idea.name][1])
        if idea.name in texts
        else idea
        for idea in ideas
    ]


def size_cases(rng: np.random.Generator, answer: Callable[[int, int, int, int], Any]) -> list[Case]:
    return [
        Case(
            f"{label(m, n, k)}, in tiles of {tile}",
            {"m": m, "n": n, "k": k, "tile": tile},
            {RESULT: Expected(answer(m, n, k, tile))},
        )
        for m, n, k, tile in [
            (3, 5, 7, 2),
            *((*shape, TILE) for shape in SHAPES[1:]),
            (64, 33, 96, 32),
            *((*shape, draw(rng, (2, 32))) for shape in drawn_shapes(rng, long=(10**4, 10**6))),
        ]
    ]


def computes(name: str, title: str, explanation: str, wrong: Callable[..., Any]) -> Misconception:
    """`wrong` is a mistaken answer: a function of m, n, k and tile."""
    return gives(name, title, explanation, lambda trial: wrong(**trial.case.arguments))


ROUNDS_DOWN = "Your result rounds down, so a last, partly filled tile is left out. "
ONE_TOO_MANY = "Adding 1 after dividing is right unless the size is an exact multiple of the tile. "
NOT_BRACKETED = (
    "sum-not-bracketed",
    "Only the last term is divided",
    "Division comes before addition, so `a + b - 1 // b` divides just the 1. Put the whole sum in "
    "parentheses.",
)

GRID = Exercise(
    "tiled-grid",
    "Size the grid",
    "def grid_for(m, n, k, tile)",
    lambda rng: size_cases(rng, lambda m, n, k, tile: (ceil_div(n, tile), ceil_div(m, tile))),
    [
        common.NOT_WHOLE_NUMBERS,
        computes(
            "axes-swapped", "x and y are swapped",
            "Matrices are rows by columns, but a grid is x by y, and x runs across the columns.",
            lambda m, n, k, tile: (ceil_div(m, tile), ceil_div(n, tile)),
        ),
        computes(
            "grid-rounds-down", "The grid is rounded down",
            ROUNDS_DOWN + "Those rows and columns of C get no threads at all.",
            lambda m, n, k, tile: (n // tile, m // tile),
        ),
        computes(
            "grid-one-too-many", "There is a spare block when the tiles fit exactly",
            ONE_TOO_MANY + "Then it launches blocks with nothing to do.",
            lambda m, n, k, tile: (n // tile + 1, m // tile + 1),
        ),
        computes(*NOT_BRACKETED, lambda m, n, k, tile: (n + tile, m + tile)),
        computes(
            "grid-from-largest", "The grid is sized from the largest matrix",
            "Each block computes one tile of C, so only C's shape matters. A larger k makes each "
            "block's loop longer; it does not call for more blocks.",
            lambda m, n, k, tile: (ceil_div(max(k, n), tile), ceil_div(max(m, k), tile)),
        ),
    ],
    [
        "Each block computes one tile of which matrix? What is that matrix's shape?",
        "How many tiles of 16 cover 50 rows? What does `50 // 16` give?",
        "How did you round up in the last lesson? Check it on 48 and 49. Which of the two counts, "
        "across or down, comes first in a grid?",
    ],
    "The grid covers C and nothing else, so k plays no part. Rounding up makes the last blocks hang "
    "over the edge, which is why the kernel needs guards.",
)  # fmt: skip


def counts_along_output(trial: Trial) -> bool:
    """Is the result the number of tiles along m, n or the longest side, rounded either way?"""
    m, n, k, tile = trial["m"], trial["n"], trial["k"], trial["tile"]
    sides = (m, n, max(m, n, k))
    counts = [side // tile for side in sides] + [ceil_div(side, tile) for side in sides]
    return type(trial.output) is int and trial.output in counts


COUNT = Exercise(
    "tiled-count",
    "Count the steps",
    "def step_count(m, n, k, tile)",
    lambda rng: size_cases(rng, lambda m, n, k, tile: ceil_div(k, tile)),
    [
        common.NOT_WHOLE_NUMBERS,
        computes(
            "last-tile-dropped", "The last tile of k is dropped",
            ROUNDS_DOWN + "Every element of C then misses its last few products.",
            lambda m, n, k, tile: k // tile,
        ),
        computes(
            "step-too-many", "There is a spare step when the tiles fit exactly",
            ONE_TOO_MANY + "Then the last step loads nothing but padding.",
            lambda m, n, k, tile: k // tile + 1,
        ),
        computes(*NOT_BRACKETED, lambda m, n, k, tile: k + tile),
        computes(
            "step-for-each-leftover", "Each product that is left over gets a step of its own",
            "They all fit in one more tile. So any remainder but 0 adds just one step.",
            lambda m, n, k, tile: k // tile + k % tile,
        ),
        Misconception(
            "steps-from-output", "The steps are counted along a side of C",
            "The loop walks along a row of A and down a column of B. Both have k elements. For "
            "square matrices m, n and k are equal, which is how this mistake hides.",
            counts_along_output,
            everywhere=True,
        ),
    ],
    [
        "One element of C is a sum of products. How many products?",
        "Each step takes care of `tile` of them. What about those that are left over?",
    ],
    "The grid depends on m and n, and the loop on k alone. The last step may be only partly filled.",
)  # fmt: skip


def window(source: np.ndarray, top: int, left: int) -> Expected:
    """One tile of `source`, masked where it hangs over the edge."""
    tile = np.ma.masked_all((TILE, TILE), source.dtype)
    part = source[top * TILE :, left * TILE :][:TILE, :TILE]
    tile.data[:] = 0
    tile[: part.shape[0], : part.shape[1]] = part
    return Expected(tile)


def guard_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for number, (m, n, k) in enumerate([*SHAPES, *drawn_shapes(rng)]):
        a, b = matrix(rng, m, k), matrix(rng, k, n)
        last_x, last_y, last_t = (ceil_div(size, TILE) - 1 for size in (n, m, k))
        corners = sorted({(0, 0, last_t), (last_x, last_y, 0), (last_x, last_y, last_t)})
        # A drawn shape gets only its last corner, so that every seed has as many cases.
        for bx, by, t in corners if number < len(SHAPES) else corners[-1:]:
            tiles = {"tile_a": unwritten((TILE, TILE)), "tile_b": unwritten((TILE, TILE))}
            cases.append(
                Case(
                    f"{label(m, n, k)}, block ({bx}, {by}), step {t}",
                    {"a": a, "b": b, **tiles, "m": m, "n": n, "k": k, "bx": bx, "by": by, "t": t},
                    {"tile_a": window(a, by, t), "tile_b": window(b, t, bx)},
                    block=(TILE, TILE),
                    layouts=dict.fromkeys(tiles, places(TILE, TILE, order="C")),
                )
            )
    return cases


def tile_cells(trial: Trial) -> dict[str, np.ndarray]:
    return {name: output_cells(trial, name) for name in trial.case.expected}


def has_slot(trial: Trial, kind: Cell) -> bool:
    return any((tile == kind).any() for tile in tile_cells(trial).values())


def outside_output(trial: Trial, bx: int, by: int) -> np.ndarray:
    """For each thread [ty, tx] of block (bx, by), whether it has no element of C."""
    ty, tx = np.indices((TILE, TILE))
    return np.asarray((by * TILE + ty >= trial["m"]) | (bx * TILE + tx >= trial["n"]))


def skips_where_output_ends(trial: Trial) -> bool:
    """Are real elements left out by just those threads that have no element of C?"""
    outside = outside_output(trial, trial["bx"], trial["by"])
    for name, tile in tile_cells(trial).items():
        needed = outside & ~trial.case.expected[name].value.mask
        if needed.sum() > TILE and np.array_equal(tile == Cell.UNWRITTEN, needed):
            return True
    return False


GUARD_TESTS_OUTPUT = (
    "guard-tests-output",
    "The guard tests C's coordinates, not the tile's",
    "A thread loads `A[row][t * TILE + tx]`, so its column in C says nothing about whether that "
    "element exists. Such a guard turns away loads that the block needs, and lets others run past the "
    "end of a row. Test each load's own row and column against that matrix's own shape.",
)

GUARDS = Exercise(
    "tiled-guards",
    "Guard the loads",
    "__global__ void fetch_tiles(const float* a, const float* b, float* tile_a, float* tile_b, "
    "int m, int n, int k, int bx, int by, int t)",
    guard_cases,
    [
        Misconception(*GUARD_TESTS_OUTPUT, skips_where_output_ends),
        finds(*LOAD_PAST_EDGE, "out-of-bounds", action="reads"),
        Misconception(
            "slot-filled",
            "Slots outside the matrix are written",
            "In this exercise they stay as they were. A value there comes either from a load that ran "
            "into the next row, or from padding, which is the next exercise.",
            lambda trial: has_slot(trial, Cell.OVERWRITTEN),
        ),
        Misconception(
            "guard-too-strict",
            "The guard turns away elements that exist",
            "A is m by k and B is k by n. Compare each row and column with the right one of the three.",
            lambda trial: has_slot(trial, Cell.UNWRITTEN),
        ),
    ],
    [
        "Which row and column of A does this thread load? Is `col` one of them?",
        "A is m by k, and B is k by n. When does an element of each exist? Can one test serve both?",
        "Each index has the form (its row) * (a row's length) + (its column). Which two variables are "
        "those in each load, and which size limits each?",
    ],
    "A guard belongs to an access, not to a thread. One thread makes three accesses, to A, B and C, and "
    "any of them can be inside while the others are outside.",
    points=2,
)


def dot_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    drawn = [k for (k,) in drawn_shapes(rng, steps=[1])]
    for k in (5, 1, 16, 17, 19, 47, 100, *drawn):
        x, y = matrix(rng, k), matrix(rng, k)
        if k >= JUST_LONG[0]:
            # Dropped products could cancel by chance, and there is only one result.
            x, y = abs(x), abs(y)
        arguments = {"x": x, "y": y, "result": unwritten((1, 1)), "k": k}
        task = Product(x[None], y[:, None])
        # Only the loads can show that the threads share the work. A step needs two requests.
        together = Budget("load_requests", 4 * ceil_div(k, TILE) + 2 * TILE, required=True)
        # A loop that stops at k would need no padding. Reading both tiles whole takes this many
        # requests, even if the compiler reads four floats at a time.
        whole_tiles = 2 * TILE // 4
        cases.append(
            Case(
                f"k = {k}",
                arguments,
                {"result": task.value()},
                block=TILE,
                budgets=[together, *one_step_budget(k, TILE, least=whole_tiles)],
                facts={"product": task},
            )
        )
    return cases


def pads_with_something(trial: Trial) -> bool:
    if trial.findings or trial["k"] % TILE == 0:
        return False
    return not np.isin(output_cells(trial), (Cell.RIGHT, Cell.UNWRITTEN)).all()


def with_stale_slots(task: Product) -> Expected:
    """The spare slots of the last step still hold their numbers from the step before."""
    k = task.a.shape[1]
    added = np.r_[:k, max(k - TILE, 0) : k // TILE * TILE] if k % TILE else np.arange(k)
    return product(task.a[:, added], task.b[added])


PADDING_NOT_ZERO = Misconception(
    "padding-not-zero",
    "The spare slots of the last tile add something",
    "The result is wrong only when k is not a multiple of the tile. Whatever stands in the spare slots "
    'is multiplied and added like real data, so it has to be 0. No float means "nothing here".',
    pads_with_something,
    everywhere=True,
)


def stops_early(trial: Trial) -> bool | None:
    """The first element of the result tells after which step its sum may have stopped."""
    if trial["k"] < TILE:
        return False  # one step is enough, so this case fails for another reason
    task = trial["product"]
    after_each_step = np.cumsum(task.a[0] * task.b[:, 0])[TILE - 1 :: TILE]
    steps = int(np.argmin(abs(after_each_step - trial.output[0, 0]))) + 1
    return products.agrees(trial, lambda task: products.up_to(task, steps * TILE))


TOO_FEW_STEPS = Misconception(
    "too-few-steps",
    "The loop stops too soon",
    "The result is just what the first steps add up to. No fixed number of steps is enough for every "
    "input: work it out from k.",
    stops_early,
    everywhere=True,
)
SPARE_STEPS = overspends(
    "spare-steps",
    "The answer is right, but it uses its tiles far too often",
    "One step is enough for this k. A loop with a fixed number of steps wastes time on a short k, and "
    "stops too soon on a longer one. Work the number of steps out from k.",
    "shared_requests",
)

PADDING = Exercise(
    "tiled-padding",
    "Pad with zeros",
    "__global__ void dot(const float* x, const float* y, float* result, int k)",
    dot_cases,
    [
        finds(
            "load-past-edge",
            "A load runs past the end of its vector",
            "In the last step `i` can be k or more. Load only when `i < k`.",
            "out-of-bounds",
            space="global",
        ),
        *reworded(
            TILE_FINDINGS,
            {
                "tile-overrun": (
                    "An index runs past the end of a tile",
                    "`i` is a place in the whole vector, but a tile has only 16 slots. This thread's "
                    "slot is the same one in every step.",
                )
            },
        ),
        products.last_tile_dropped(TILE),
        TOO_FEW_STEPS,
        replace(
            products.computes(
                "padded-once",
                "The spare slots still hold the step before's numbers",
                "Zeros that are stored before the loop last only until the first step fills the tile. "
                "Each step has to write every slot.",
                with_stale_slots,
            ),
            narrows=True,
        ),
        PADDING_NOT_ZERO,
        overspends(
            "few-loaders",
            "The answer is right, but the threads do not share the loading",
            "The elements are fetched one after another. In each step, let each of the 16 threads load "
            "one element of `x` and one of `y`.",
            "load_requests",
        ),
        underspends(
            "spare-slots-skipped",
            "The answer is right, but it skips the spare slots",
            "That works, but it is not padding. Keep both `for` lines as they were, so that each step adds "
            "up all 16 slots. Change only what the threads store in the tiles.",
            "shared_requests",
        ),
        SPARE_STEPS,
    ],
    [
        "With k = 19, what is in `xs[5]` during the second step?",
        "Which number can be multiplied and added without changing a sum?",
        "What does a thread store now when `i < k` is false? And is it enough to mend one of the two "
        "tiles, if the other may hold NaN?",
    ],
    "With zeros in the spare slots, the inner loop needs no test and is the same in every step. Both "
    "tiles need them: garbage may be NaN or infinite, and 0 times either is NaN.",
    points=2,
)


def matvec_cases(rng: np.random.Generator) -> list[Case]:
    cases, threads = [], 64
    shapes = [(3, 5), (1, 1), (1, 70), (70, 1), (40, 130), (128, 192), (150, 100)]
    for m, k in [*shapes, *drawn_shapes(rng, steps=(1, 1))]:
        a, x, blocks = matrix(rng, m, k), matrix(rng, k), ceil_div(m, threads)
        cases.append(
            Case(
                f"{m}x{k} times a vector of {k}",
                {"a": a, "x": x, "y": unwritten(m), "m": m, "k": k},
                {"y": product(a, x)},
                blocks,
                threads,
                budgets=[
                    Budget("global_loads", (m + blocks) * k + 2 * blocks * threads, required=True)
                ],
            )
        )
    return cases


BARRIERS = Exercise(
    "tiled-barriers",
    "Place both barriers",
    "__global__ void matvec(const float* a, const float* x, float* y, int m, int k)",
    matvec_cases,
    [*TILE_FINDINGS, overspends(*NOT_TILED)],
    [
        "Thread 5 reads `xs[40]`. Which thread writes it, and what says that it has done so yet?",
        "Now follow a fast thread round the loop. What does it overwrite, and who may still need that?",
        "Which lines are the load in the drawing of the barriers, and which are the use? In the last "
        "block, will all 64 threads reach the places that you chose?",
    ],
    'The first barrier means "the tile is ready" and the second "we have finished with it". The '
    "simulator finds a missing one from the accesses, even when the numbers come out right.",
    points=2,
)
