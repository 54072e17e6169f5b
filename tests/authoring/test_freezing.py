"""Frozen code does what the original did, and holds nothing more."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.authoring.checks_file import load_release
from course.authoring.freezing import freeze, freeze_exercise, thaw
from course.checking.cells import Answer
from course.checking.check import check
from course.cuda.source import Source
from course.errors import PackError
from tests import RECORDED, packs
from tests.built_in import COURSE, right_and_wrong

MODULE = '''
from __future__ import annotations
import dataclasses, enum, functools, math
import numpy as np
from typing import NamedTuple

SECRET = "not for students"
TABLE = {"a": np.arange(3)}

class Side(enum.Enum):
    LEFT = 1

@dataclasses.dataclass(frozen=True)
class Shape:
    """A docstring, not for students."""
    n: Missing
    side: Side = Side.LEFT
    def twice(self): return scaled(self.n)

class Pair(NamedTuple):
    x: int

def scaled(x: Missing, by=2, *, plus=TABLE["a"][1]):
    # A comment, not for students
    SECRET = 3
    return x * by + plus + SECRET

@functools.cache
def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def doubled(function):
    @functools.wraps(function)
    def wrapper(x): return 2 * function(x)
    return wrapper

@doubled
def root(x): return math.isqrt(x)

def counting(start):
    def down(n): return start if n == 0 else down(n - 1) + 1
    return down

first, second, secret = lambda x: x + 1, lambda x: x * 5, lambda: SECRET
outer = lambda a: lambda b: a - b
FUNCTIONS = [
    first, second, outer(7), lambda x: outer(x)(1), scaled, fibonacci, root, counting(4),
    functools.partial(scaled, by=3), lambda x: (Shape(x).twice(), Shape(x).side.name, Pair(x).x),
    lambda x, s=Shape(2): s.twice() + x, *[lambda x, i=i: x + i for i in range(2)],
    lambda x: f"{x!r:>{x + 1}} {{}} {TABLE['a'][0]:.2f} {x=}", np.vectorize(lambda x: x + 2),
    lambda x: [TABLE["a"][i] * x for i in range(3)],
]
'''


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("author") / "own_module.py").write_text(MODULE)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder.parent)
        originals = __import__("own_module").FUNCTIONS
        return originals, freeze(originals)


@given(st.integers(0, 20))
def test_thawed_functions_agree(functions, x):
    originals, data = functions
    assert [each(x) for each in thaw(data)] == [each(x) for each in originals]


def test_nothing_else_comes_along(functions):
    assert b"not for students" not in functions[1] and b"own_module" not in functions[1]


@pytest.mark.parametrize("exercise", COURSE.exercises.values(), ids=lambda each: each.id)
@pytest.mark.one_in(10)
def test_built_in_exercises_judge_alike_when_thawed(exercise):
    data = freeze_exercise(exercise)
    assert (
        b"course.lessons" not in data
        and b"course.checking" not in data
        and b"course.authoring" not in data
    )
    wrong = [
        each for each in right_and_wrong(exercise) if each.label not in (None, "endless-loop")
    ][-1]
    assert check(thaw(data), Source(wrong.text), strict=True).diagnosis.name == wrong.label


def test_a_release_of_format_1_opens(tmp_path):
    shutil.unpack_archive(RECORDED / "checks-format-1.zip", tmp_path)
    pack = load_release(tmp_path)
    names = ["block-sums"] * 2 + ["tiled-edges", "tiled-count"]
    texts = [packs.SUMS_SOLUTION, packs.RACY.partition("\n")[2]]
    texts += [COURSE.solution(COURSE.find(name)) for name in names[2:]]
    verdicts = [
        pack.judge(Answer(name, Source(text))) for name, text in zip(names, texts, strict=True)
    ]
    assert [verdict.status for verdict in verdicts] == ["passed", "failed", "passed", "passed"]
    assert verdicts[1].diagnosis.name == "no-barrier-after-load"


def test_a_damaged_or_later_file_is_explained(tmp_path, monkeypatch):
    assert packs.course("release", tmp_path, "--lessons", 10) == 0
    monkeypatch.setattr("course.authoring.checks_file.installed_version", lambda: "0.3.9")
    with pytest.raises(PackError, match="Install the wheel that came with it"):
        load_release(tmp_path)
    monkeypatch.undo()
    shutil.copy(tmp_path / "10-bug-hunt.checks", copy := tmp_path / "10-bug-hunt (1).checks")
    assert len(load_release(tmp_path).lessons) == 1  # a second download of the same file
    copy.write_bytes(copy.read_bytes()[:999])
    with pytest.raises(PackError, match=r"\(1\).checks is damaged"):
        load_release(tmp_path)
