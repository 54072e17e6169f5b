"""The widget of the Level-3 lesson shows what the routines really do."""

import itertools

import numpy as np
import pytest

from course import blas
from course.views import triangles
from course.views.triangles import ONE, READ, REAL_UPDATED, UNTOUCHED, UPDATED, WRITTEN, pictures


@pytest.mark.parametrize(("side", "uplo", "diag"), list(itertools.product("LR", "LU", "NU")))
def test_trmm_depends_on_just_the_elements_shown_as_read(side, uplo, diag):
    a, b, c = pictures("Strmm", side, uplo, diag, row_major=False)
    (m, n), size = c.uses.shape, len(a.uses)
    holes = np.asfortranarray(np.where(a.uses == READ, a.stored, np.nan), "f4")
    right, result = np.asfortranarray(b.stored, "f4"), np.zeros((m, n), "f4", order="F")
    blas.strmm(side, uplo, "N", diag, m, n, 1, holes, size, right, m, result, m)
    assert (result == (a.meaning @ right if side == "L" else right @ a.meaning)).all()
    assert (a.uses == ONE).sum() == size * (diag == "U") and (c.uses == WRITTEN).all()


def test_a_row_major_caller_sees_the_other_triangle_and_trsm_works_in_place():
    a, b = pictures("Strsm", "L", "L", "N", row_major=True)
    assert ((a.uses == READ) == np.tri(4).T).all()
    assert b.uses.shape == (5, 4) and (b.uses == UPDATED).all()


def test_herk_updates_one_triangle_of_a_hermitian_matrix():
    _, c = pictures("Cherk", "L", "U", "N", row_major=False)
    assert c.uses[2].tolist() == [UNTOUCHED, UNTOUCHED, REAL_UPDATED, UPDATED, UPDATED]
    assert (c.meaning == c.meaning.conj().T).all() and c.stored.diagonal().imag.all()


def test_every_setting_has_its_own_picture():
    controls = triangles.explore_triangles().children[0].children
    settings = list(itertools.product(*(control.options for control in controls)))
    assert len({triangles.draw(*setting) for setting in settings}) == len(settings)
