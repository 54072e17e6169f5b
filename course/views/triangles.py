"""A widget that shows which elements a Level-3 routine reads and writes."""

from dataclasses import dataclass
from types import SimpleNamespace

import ipywidgets
import numpy as np

from course.blas.call import Call, Operand
from course.blas.routines import FUNCTIONS
from course.rendering import grids, render
from course.views.widgets import choice, explorer

UNTOUCHED, READ, WRITTEN, UPDATED, ONE, REAL_READ, REAL_UPDATED = range(7)
USES = [
    grids.Shade("never touched", "rgba(128,128,128,.2)", ""),
    grids.Shade("read", grids.BLUE, ""),
    grids.Shade("written", grids.RED, ""),
    grids.Shade("read, then written", grids.PINK, ""),
    grids.Shade("not read: taken as 1", grids.YELLOW, ""),
    grids.Shade("only the real part is used", grids.SKY, ""),
    grids.Shade("updated; imaginary part set to 0", grids.YELLOW, ""),
]
FORMULAS = {  # with the square matrix on the left, and on the right
    "Strmm": ("C = alpha·A·B", "C = alpha·B·A"),
    "Strsm": ("A·X = alpha·B, and X replaces B", "X·A = alpha·B, and X replaces B"),
    "Chemm": ("C = alpha·A·B + beta·C", "C = alpha·B·A + beta·C"),
    "Cherk": ("C = alpha·A·Aᴴ + beta·C",) * 2,
    "Cher2k": ("C = alpha·A·Bᴴ + conj(alpha)·B·Aᴴ + beta·C",) * 2,
}
SIZES = {"m": 4, "n": 5, "k": 3}


@dataclass(frozen=True)
class Picture:
    """One operand, in the rows and columns of the caller's array."""

    name: str
    uses: np.ndarray
    stored: np.ndarray  # example numbers
    meaning: np.ndarray  # the whole matrix that they stand for


def uses_of(operand: Operand) -> np.ndarray:
    use = READ if operand.read else UNTOUCHED
    if operand.written:
        use = UPDATED if operand.read else WRITTEN
    uses = np.where(operand.used, np.full((operand.rows, operand.columns), use), UNTOUCHED)
    if operand.unit:
        np.fill_diagonal(uses, ONE)
    if operand.shape.structure == "hermitian":
        np.fill_diagonal(uses, REAL_UPDATED if operand.written else REAL_READ)
    return uses


def picture_of(operand: Operand, row_major: bool) -> Picture:
    memory_order = operand.indices()[0]
    stored = 11 + memory_order  # examples that all have two digits
    if operand.shape.structure == "hermitian":
        stored = stored + 1j * (1 + memory_order % 7)
    parts = uses_of(operand), stored, operand.meaning(stored)
    return Picture(operand.name, *(part.T if row_major else part for part in parts))


def pictures(routine: str, side: str, uplo: str, diag: str, row_major: bool) -> list[Picture]:
    arguments = {**SIZES, "side": side, "uplo": uplo, "diag": diag, "trans": "N"}
    shapes = FUNCTIONS[routine].routine.shapes(SimpleNamespace(**arguments))
    dense = {f"ld{name.lower()}": SIZES[shape.rows] for name, shape in shapes.items()}
    call = Call(FUNCTIONS[routine], arguments | dense)
    return [picture_of(operand, row_major) for operand in call.operands.values()]


def draw(routine: str, side: str, uplo: str, diag: str, arrays: str) -> str:
    parameters, row_major = FUNCTIONS[routine].parameters, arrays == "row-major"
    shown = pictures(routine, side[0], uplo[0], diag[0], row_major)
    on_left, on_right = FORMULAS[routine]
    flags = {"side": side, "diag": diag}
    return render.html(
        "triangles",
        routine=routine,
        formula=on_left if side == "LEFT" else on_right,
        sizes={name: size for name, size in SIZES.items() if name in parameters},
        ignored={name: flag for name, flag in flags.items() if name not in parameters},
        row_major=row_major,
        pictures=shown,
        square=next(picture for picture in shown if UNTOUCHED in picture.uses),
        shades=USES,
    )


def explore_triangles(routine: str = "Strmm") -> ipywidgets.Widget:
    """The picture starts at `routine`."""
    routines = choice(list(FORMULAS))
    routines.value = routine
    return explorer(
        draw,
        {
            "routine": routines,
            "side": choice(["LEFT", "RIGHT"]),
            "uplo": choice(["LOWER", "UPPER"]),
            "diag": choice(["NON_UNIT", "UNIT"]),
            "arrays": choice(["column-major", "row-major"]),
        },
    )
