"""A solution with one slip in it must earn nothing, unless the slip is listed with a reason."""

import os
import random
import tomllib
from pathlib import Path

import pytest

from course.checking.check import check
from course.cuda.source import Source
from tests.built_in import COURSE
from tests.lessons.mutants import mutants

SAMPLE = 8  # mutants of each solution
CUDA = [exercise for exercise in COURSE.exercises.values() if exercise.language == "cuda"]
LIST = tomllib.loads(Path(__file__).with_name("surviving_mutants.toml").read_text("utf-8"))
GROUPS = [group for reasons in LIST.values() for group in reasons.values()]


def listed(name):
    return {mutant for group in GROUPS for mutant in group.get(name, [])}


@pytest.mark.parametrize("exercise", CUDA, ids=lambda exercise: exercise.id)
@pytest.mark.one_in(10)
def test_only_listed_mutants_earn_points(exercise):
    texts, known = mutants(COURSE.solution(exercise)), listed(exercise.id)
    assert known <= texts.keys(), "some listed mutants are no longer made"

    names = list(texts)
    if os.environ.get("COURSE_ALL_MUTANTS") != "1":
        names = random.Random(exercise.id).sample(names, min(SAMPLE, len(names)))
    verdicts = {name: check(exercise, Source(texts[name])) for name in names}
    assert any(not verdict.problem for verdict in verdicts.values()), "no mutant compiles"
    survivors = {name for name, verdict in verdicts.items() if verdict.earned}
    assert survivors == known & verdicts.keys()


def test_the_list_names_real_exercises():
    assert {name for group in GROUPS for name in group} <= {e.id for e in CUDA}


@pytest.mark.parametrize(
    ("line", "mutant"),
    [
        ("__syncthreads();  // ready", ";"),
        ("if (row >= m || col >= n) return;", "if (row > m || col >= n) return;"),
        ("if (row >= m || col >= n) return;", "if (col >= n) return;"),
        ("if (row >= m || col >= n) return;", ";"),
        ("x = p + 1 < k && j < n ? 1 : 0;", "x = j < n ? 1 : 0;"),
        ("x = p + 1 < k && j < n ? 1 : 0;", "x = p + 1 < k ? 1 : 0;"),
        ("x = as[ty][i];", "x = as[i][ty];"),
        ("c[row * n + col] = 0;", "c[col * n + row] = 0;"),
        ("c[row * n + col] = 0;", "c[row * m + col] = 0;"),
        ("gemm(m, n, k, a, lda);", "gemm(k, n, m, a, lda);"),
        ("gemm(m, n, k, a, lda);", "gemm(m, n, k, a, (lda + 1));"),
    ],
)
def test_each_kind_of_mutant_is_made(line, mutant):
    assert f"2: {mutant}" in mutants(f"void f(int m, int n, int k, int lda) {{\n    {line}\n}}\n")
