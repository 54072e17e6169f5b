"""A Python answer may return anything, and every misconception must still say whether it fits."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from course.authoring import RESULT, Trial
from course.checking.drawing import usual_cases
from tests.built_in import COURSE

IN_PYTHON = [exercise for exercise in COURSE.exercises.values() if exercise.language == "python"]

ARRAYS = hnp.arrays(
    st.sampled_from(["?", "i8", "f2", "f4", "c8"]),
    hnp.array_shapes(min_dims=0, min_side=0, max_side=3),
)
SCALARS = (
    st.none() | st.booleans() | st.integers(-(2**100), 2**100) | st.floats() | st.text(max_size=2)
)
RESULTS = st.recursive(
    SCALARS | ARRAYS,
    lambda parts: st.lists(parts, max_size=3) | st.tuples(parts, parts),
    max_leaves=4,
)


@pytest.mark.parametrize("exercise", IN_PYTHON, ids=lambda exercise: exercise.id)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(result=RESULTS)
@example(result=None)
@example(result=3)
@example(result=np.array(3))
@example(result=np.arange(3))
@example(result=[1, 2])
@example(result=(np.ones((2, 2)), np.ones((2, 3)), 1))
def test_any_result_gets_a_yes_or_a_no(exercise, result):
    for case in usual_cases(exercise.cases, 0)[:4]:
        trial = Trial(case, case.arguments | {RESULT: result})
        for idea in exercise.misconceptions:
            with np.errstate(all="ignore"):
                assert idea.shows_in(trial) in (True, False, None), idea.name
