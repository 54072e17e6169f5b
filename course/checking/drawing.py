"""Chooses the cases that an answer meets.

Some sizes are drawn from a seed. A grader has a secret one. At home the seed is made from the
answer's own code: the same code always gets the same verdict, and an answer that is fitted to the
cases on the screen meets other ones.
"""

import functools
import hashlib
import re
from collections.abc import Callable, Sequence

import numpy as np

from course.checking.exercise import LARGE, Case, Exercise
from course.cuda.compiler import Source


def bare_code(text: str, language: str) -> str:
    """Without spacing and comments."""
    return re.sub(
        r"#.*|\s+" if language == "python" else r"//.*|(?s:/\*.*?(?:\*/|\Z))|\s+", "", text
    )


@functools.lru_cache(maxsize=16)
def drawn(cases: Callable[[np.random.Generator], Sequence[Case]], seed: int) -> Sequence[Case]:
    return cases(np.random.default_rng(seed))


def cases_for(exercise: Exercise, source: Source, seed: int | None) -> list[Case]:
    if seed is not None:
        cases = drawn(exercise.cases, seed)
    else:
        code = bare_code(source.text, exercise.language).encode(errors="replace")
        own = exercise.cases(np.random.default_rng(int.from_bytes(hashlib.sha256(code).digest())))
        # A case of a fixed size keeps its numbers too, so that it holds still while a learner edits.
        pairs = zip(drawn(exercise.cases, 0), own, strict=True)
        cases = [usual if usual.label == fresh.label else fresh for usual, fresh in pairs]
    return sorted(cases, key=lambda case: case.size > LARGE)
