"""The lesson's widget, and the lines of docs/cublas-layout.md, held to course.blas."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from course import blas
from course.blas.call import Call
from course.blas.routines import FUNCTIONS, op
from course.views.footprints import draw, explore_footprints

SHEET = (Path(__file__).parents[2] / "docs" / "cublas-layout.md").read_text(encoding="utf-8")
CORNER = {"transa": "N", "transb": "N", "m": 3, "n": 2, "k": 2, "lda": 5, "ldb": 4, "ldc": 6}
FLIP = {"L": "U", "U": "L"}
rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"lda": 3}, "Reads 3 x 2 elements, index 0 to 5: not a block."),
        ({"offset": 12}, "Reads 3 x 2 elements, index 12 to 19: a block."),
        ({"offset": 13}, "index 13 to 20: 1 past the end."),
        ({"transa": "T"}, "Reads 2 x 3 elements, index 0 to 11: a block."),
        ({"n": 5}, "Writes 3 x 5 elements, index 0 to 26: 3 past the end."),
        ({"lda": 2}, "parameter number 8"),
        ({"ldb": 1}, "parameter number 10"),
        ({"ldc": 2}, "parameter number 13"),
    ],
)
def test_widget_says(changes, words):
    assert words in draw(**{"offset": 0} | CORNER | changes)


def test_every_control_changes_the_picture():
    controls, picture = explore_footprints().children
    for control in controls.children:
        before = picture.value
        control.value = "T" if control.value == "N" else control.value + 1
        assert picture.value != before


def table(heading):
    """The cells of the first table after `heading`, without its header."""
    lines = re.search(r"(^\|.*\n)+", SHEET.partition(heading)[2], re.MULTILINE)[0].splitlines()
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines[2:]]


def numbers(*shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def test_indices_and_blocks():
    for order, (_, element, least, corner) in zip("FC", table("## Indices"), strict=True):
        big = np.asarray(numbers(7, 6), order=order)
        memory, ld = big.ravel(order), eval(least, {"rows": 7, "cols": 6})
        assert memory[eval(element, {"i": 2, "j": 3, "ld": ld})] == big[2, 3]
        start, c = eval(corner, {"top": 1, "left": 2, "ld": ld}), np.zeros((3, 4), complex, "F")
        trans = "N" if order == "F" else "T"
        blas.zgemm(trans, "N", 3, 4, 4, 1, memory[start:], ld, np.eye(4) + 0j, 4, 0, c, 3)
        assert np.allclose(c, big[1:4, 2:6])
    assert len(Call(FUNCTIONS["Sgemm"], CORNER).operands["A"].span) == (2 - 1) * 5 + 3


def test_stored_shapes_and_parameter_numbers():
    sizes, (parameters,) = {"m": 2, "n": 3, "k": 4}, table('## "Parameter')
    assert parameters == FUNCTIONS["Sgemm"].parameters
    for name, ops, stored, least in table("## Stored"):
        ld = f"ld{name.lower()}"
        for trans, routine in itertools.product(
            ops.replace("none", "N").split(" or "), ["Sgemm", "SgemmStridedBatched"]
        ):
            arguments = CORNER | sizes | {f"trans{name.lower()}": trans, "batchCount": 1}
            call = Call(FUNCTIONS[routine], arguments | {ld: sizes[least]})
            assert not call.illegal() and " x ".join(call.operands[name].shape[:2]) == stored
            illegal = Call(FUNCTIONS[routine], arguments | {ld: sizes[least] - 1}).illegal()
            assert (illegal.number, illegal.status) == (parameters.index(ld) + 1, 7)


@pytest.mark.parametrize(("transa", "transb"), list(itertools.product("NTC", repeat=2)))
def test_row_major_gemm(transa, transb):
    left, right, c = numbers(2, 4), numbers(4, 3), numbers(2, 3)
    a, b = op(left, transa).copy(), op(right, transb).copy()
    blas.zgemm(transb, transa, 3, 2, 4, 1, b, b.shape[1], a, a.shape[1], 0, c, 3)
    assert np.allclose(c, left @ right)


@pytest.mark.parametrize(("side", "uplo"), list(itertools.product("LR", "LU")))
def test_row_major_side_and_fill_mode(side, uplo):
    size, flipped = (2, ("R", FLIP[uplo])) if side == "L" else (3, ("L", FLIP[uplo]))
    a, b, c = numbers(size, size), numbers(2, 3), numbers(2, 3)
    np.fill_diagonal(a, 3)
    half = np.tril(a, -1) if uplo == "L" else np.triu(a, 1)

    def beside(square, other):
        return square @ other if side == "L" else other @ square

    for routine, mirror in [(blas.zsymm, "T"), (blas.zhemm, "C")]:
        routine(*flipped, 3, 2, 1, a, size, b, 3, 0, c, 3)
        assert np.allclose(c, beside(half + op(half, mirror) + 3 * np.eye(size), b))
    for trans, (diag, diagonal) in itertools.product("NTC", [("N", 3), ("U", 1)]):
        blas.ztrmm(*flipped, trans, diag, 3, 2, 1, a, size, b, 3, c, 3)
        assert np.allclose(c, beside(op(half + diagonal * np.eye(size), trans), b))
        blas.ztrsm(*flipped, trans, diag, 3, 2, 1, a, size, c, 3)
        assert np.allclose(c, b)


@pytest.mark.parametrize(("uplo", "mirror"), list(itertools.product("LU", "TC")))
def test_row_major_rank_updates(uplo, mirror):
    x, y, alpha, triangle = numbers(3, 4), numbers(3, 4), 2 + 1j, {"L": np.tril, "U": np.triu}[uplo]
    rank_k, rank_2k = (blas.zsyrk, blas.zsyr2k) if mirror == "T" else (blas.zherk, blas.zher2k)
    half, passed = alpha * x @ op(y, mirror), alpha if mirror == "T" else alpha.conjugate()
    for trans, swapped in [("N", mirror), (mirror, "N")]:
        a, b, c = op(x, trans).copy(), op(y, trans).copy(), np.zeros((3, 3), complex)
        rank_k(FLIP[uplo], swapped, 3, 4, 1, a, a.shape[1], 0, c, 3)
        assert np.allclose(c, triangle(x @ op(x, mirror)))
        rank_2k(FLIP[uplo], swapped, 3, 4, passed, a, a.shape[1], b, b.shape[1], 0, c, 3)
        assert np.allclose(c, triangle(half + op(half, mirror)))


def test_batch_strides():
    a, b, sizes = numbers(5, 2, 4), numbers(4, 3), {"count": 5, "rows": 2, "cols": 4}
    layouts = [(a.mT.copy(), a), (np.vstack(a).T.copy(), a), (a[0].T.copy(), a[0])]
    for (_, step, stride), (memory, meant) in zip(table("## Strided"), layouts, strict=True):
        ld, c = eval(step.removesuffix("` or more"), sizes), numbers(5, 3, 2)
        operands = memory, ld, eval(stride, sizes | {"ld": ld}), b.T.copy(), 4, 0
        blas.zgemm_strided_batched("N", "N", 2, 3, 4, 1, *operands, 0, c, 2, 6, 5)
        assert np.allclose(c.mT, meant @ b)
