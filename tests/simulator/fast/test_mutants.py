"""The lessons' kernels, each with one slip, have the same outcome on every path."""

import copy
import os
import random

import pytest

from course.checking.check import check
from course.cuda.source import Source
from course.simulator import device
from tests.built_in import COURSE
from tests.lessons.mutants import mutants
from tests.simulator.fast.paths import compare_paths

SAMPLE = 30 if os.environ.get("COURSE_ALL_MUTANTS") == "1" else 2  # mutants of each solution
KERNELS = [each for each in COURSE.exercises.values() if each.signature.startswith("__global__")]


@pytest.mark.parametrize("exercise", KERNELS, ids=lambda exercise: exercise.id)
@pytest.mark.one_in(8)
def test_mutants_have_the_same_outcome_on_every_path(exercise, monkeypatch):
    launches, simulate = [], device.simulate

    def keep(launch, arguments, **options):
        launches.append((launch, copy.deepcopy(arguments)))
        return simulate(launch, arguments, **options)

    monkeypatch.setattr(device, "simulate", keep)
    texts = list(mutants(COURSE.solution(exercise)).values())
    compared = 0
    for text in [
        COURSE.solution(exercise),
        *random.Random(0).sample(texts, min(SAMPLE, len(texts))),
    ]:
        launches.clear()
        check(exercise, Source(text))
        small = [each for each in launches if each[0].threads < 30_000 and not each[0].refusal()]
        if small:
            compare_paths(*max(small, key=lambda each: each[0].threads), ways=["all compiled"])
            compared += 1
    assert compared
