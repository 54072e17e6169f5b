import importlib
import sys

import pytest

from course.cupy_subset import modules
from course.cupy_subset.link import LINK
from course.cupy_subset.simulated import Simulator
from course.gpu import device as gpu
from course.jupyter.cupy_notes import IN_CELLS, Notes


@pytest.fixture
def notes(monkeypatch):
    """`import cupy` gives the subset, and what it would show is kept here."""
    if gpu.status().name:
        pytest.skip("this process may hold the real CuPy")
    kept = Notes(lambda view, **data: None)
    IN_CELLS.offer_cupy()  # which the lessons' tests in this process will use
    assert modules.is_subset(importlib.import_module("cupy"))
    monkeypatch.setattr(LINK, "ask", Simulator(kept.say, kept.ran).ask)
    return kept


@pytest.fixture
def cp(notes):
    return sys.modules["cupy"]
