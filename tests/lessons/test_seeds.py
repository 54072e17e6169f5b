"""A known answer's credit must not depend on the seed. COURSE_SEEDS=50 tries more of them."""

import os
import random

import pytest

from course.authoring import verify
from course.checking.check import check
from course.cuda.source import Source
from tests.built_in import COURSE, right_and_wrong

SEEDS = int(os.environ.get("COURSE_SEEDS", 2))
EXERCISES = pytest.mark.parametrize("exercise", COURSE.exercises.values(), ids=lambda e: e.id)


def seeds(exercise, count):
    return random.Random(exercise.id).sample(range(2**31), count)


@EXERCISES
@pytest.mark.one_in(12)
def test_right_answers_pass_on_any_seed(exercise):
    others = [variant.text for variant in right_and_wrong(exercise) if not variant.label]
    for number, text in enumerate([COURSE.solution(exercise), *others]):
        for seed in seeds(exercise, SEEDS):
            verdict = check(exercise, Source(text), seed)
            assert verdict.status == "passed", (number, seed, verify.summary(verdict))


@EXERCISES
@pytest.mark.one_in(12)
def test_wrong_answers_earn_what_they_do_at_home(exercise):
    wrong = [v for v in right_and_wrong(exercise) if v.label not in (None, "endless-loop")]
    for variant in wrong if SEEDS > 2 else wrong[:1]:
        at_home = check(exercise, Source(variant.text)).earned
        for seed in seeds(exercise, max(SEEDS // 5, 1)):
            assert check(exercise, Source(variant.text), seed).earned == at_home, (variant, seed)
