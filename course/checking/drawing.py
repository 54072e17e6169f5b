"""Chooses the cases that an answer meets.

Some sizes are drawn from the seed together with the answer's own code. So the same code always gets
the same verdict, and code that is fitted to the cases on the screen meets other ones. The seed is 0
at home, and secret in a grader.
"""

import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from course.checking.cells import bare_code
from course.checking.exercise import LARGE, Case, Exercise
from course.cuda.source import Source


@functools.lru_cache(maxsize=16)
def drawn(cases: Callable[[np.random.Generator], Sequence[Case]], seed: int) -> Sequence[Case]:
    return list(cases(np.random.default_rng(seed)))


def cases_for(exercise: Exercise, source: Source, seed: int) -> list[Case]:
    code = bare_code(source.text, exercise.language).encode(errors="replace")
    own_seed = [seed, int.from_bytes(hashlib.sha256(code).digest())]
    cases = list(exercise.cases(np.random.default_rng(own_seed)))
    # A case of a fixed size keeps its numbers too, so that it holds still while a learner edits.
    for index, usual in enumerate(drawn(exercise.cases, seed)[: len(cases)]):
        if usual.label == cases[index].label:
            cases[index] = usual
        if usual.size != cases[index].size or usual.size > LARGE:
            cases[index] = replace(cases[index], is_extra=True)
    return sorted(cases, key=lambda case: case.size > LARGE)
