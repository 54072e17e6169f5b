"""The cases and the mistakes of the exercise on alignment, which is in Python."""

from collections.abc import Callable

import numpy as np

from course.authoring import RESULT, Case, Expected, Misconception, Trial, draw, gives


def alignment_case(row: int, col: int, ldm: int, itemsize: int) -> Case:
    is_allowed = (row * ldm + col) * itemsize % 32 == 0 and ldm * itemsize % 16 == 0
    return Case(
        f"row {row}, col {col}, ldm {ldm}, itemsize {itemsize}",
        {"row": row, "col": col, "ldm": ldm, "itemsize": itemsize},
        {RESULT: Expected(is_allowed)},
    )


def alignment_cases(rng: np.random.Generator) -> list[Case]:
    of_halves = [(16, 16, 48), (0, 8, 32), (0, 0, 20), (0, 0, 24), (1, 0, 24), (1, 8, 24)]
    of_halves += [(2, 0, 40), (0, 1, 32), (16, 0, 17), (3, 16, 64), (16, 0, 48)]
    of_floats = [(0, 8, 20), (0, 4, 32), (0, 0, 18), (1, 0, 20), (1, 4, 20), (16, 16, 36)]
    others = [
        (draw(rng, (0, 99)), draw(rng, (0, 96), 8), draw(rng, (112, 4000), 4), itemsize)
        for itemsize in (2, 4, 2, 4)
    ]
    return [
        *(alignment_case(*sizes, 2) for sizes in of_halves),
        *(alignment_case(*sizes, 4) for sizes in of_floats),
        *(alignment_case(*sizes) for sizes in others),
    ]


def judges(
    name: str, title: str, explanation: str, rule: Callable[[int, int, int], bool]
) -> Misconception:
    """A wrong `rule` of alignment, from the index of the tile's start, ldm and the item's size."""

    def model(trial: Trial) -> bool:
        return rule(trial["row"] * trial["ldm"] + trial["col"], trial["ldm"], trial["itemsize"])

    return gives(name, title, explanation, model)


ALIGNMENT_MISTAKES = [
    judges(
        "halves-assumed",
        "Every element is taken to be a half",
        "A tile of sums holds floats, of 4 bytes each. Use `itemsize`.",
        lambda start, ldm, size: start % 16 == 0 and ldm % 8 == 0,
    ),
    judges(
        "elements-for-bytes",
        "The rules are applied to elements, and not to bytes",
        "An index and `ldm` count elements. Both rules are about bytes.",
        lambda start, ldm, size: start % 32 == 0 and ldm % 16 == 0,
    ),
    judges(
        "start-only",
        "Only the tile's start is tested",
        "The second rule is about `ldm`, which decides where the other 15 rows start.",
        lambda start, ldm, size: start * size % 32 == 0,
    ),
    judges(
        "ldm-only",
        "Only `ldm` is tested",
        "Even in a matrix with a good `ldm`, a tile cannot start just anywhere.",
        lambda start, ldm, size: ldm * size % 16 == 0,
    ),
    judges(
        "either-rule",
        "One rule is taken to be enough",
        "The tile has to keep both.",
        lambda start, ldm, size: start * size % 32 == 0 or ldm * size % 16 == 0,
    ),
    judges(
        "rules-exchanged",
        "The two multiples are exchanged",
        "32 bytes is for the tile's start, and 16 bytes is for `ldm`.",
        lambda start, ldm, size: start * size % 16 == 0 and ldm * size % 32 == 0,
    ),
    gives(
        "column-major",
        "The matrix is taken to be column-major",
        "It is row-major, so `ldm` is the step from one row to the next.",
        lambda trial: (
            (trial["col"] * trial["ldm"] + trial["row"]) * trial["itemsize"] % 32 == 0
            and trial["ldm"] * trial["itemsize"] % 16 == 0
        ),
    ),
    gives(
        "brackets-missing",
        "Only the column is turned into bytes",
        "`*` and `%` are done before `+`. Work out the whole index first, or put it in brackets.",
        lambda trial: (
            trial["row"] * trial["ldm"] + trial["col"] * trial["itemsize"] % 32 == 0
            and trial["ldm"] * trial["itemsize"] % 16 == 0
        ),
    ),
    gives(
        "row-ignored",
        "The row is left out of the tile's start",
        "A row need not begin on a multiple of 32 bytes. Count from the start of the whole matrix.",
        lambda trial: (
            trial["col"] * trial["itemsize"] % 32 == 0
            and trial["ldm"] * trial["itemsize"] % 16 == 0
        ),
    ),
    Misconception(
        "not-true-or-false",
        "The result is not `True` or `False`",
        "Return the outcome of a comparison, and not a remainder or a string.",
        lambda trial: not isinstance(trial.output, bool),
        everywhere=True,
    ),
]
