"""Whatever an author keeps beside a reference, students do not get the secrets."""

from dataclasses import replace

import numpy as np
import pytest

from course.authoring.freezing import thaw
from course.authoring.locating import authors_pack
from course.authoring.withholding import frozen_for_students
from course.errors import CourseError, PackError
from tests import packs
from tests.built_in import COURSE

START = """
import enum, functools
from dataclasses import dataclass, field
import numpy as np
from course.authoring import *

def kernel(name, reference, **more):
    return simple_exercise(name, "Scale", "__global__ void f(const float* x, float* y, int n)", sizes={"n": (1, 2000)},
        inputs=lambda n: {"x": n}, reference=reference, launch=lambda n: (ceil_div(n, 64), 64), **more)
"""
END = 'LESSON = Lesson("02-now", "Now", [NOW])'
STYLES = {
    "one object": """
@dataclass
class Spec:
    factor: float
    secret: list
    hints: list
    def reference(self, x):
        return self.factor * x
S = Spec(2.0, [{"n": 7777}], ["a secret"])
NOW = kernel("now", S.reference, grader_cases=S.secret, hints=S.hints)
""",
    "a copy of its list": """
SPEC = {"factor": 2, "cases": [{"n": 7777}], "hint": "a secret"}
NOW = kernel("now", lambda x: SPEC["factor"] * x, grader_cases=[*SPEC["cases"]], hints=[SPEC["hint"]])
""",
    "a class that declares it": """
class Spec:
    factor = 2
    hints = ["a secret"]
    def reference(self, x):
        return self.factor * x
    def build(self):
        return simple_exercise("now", "Scale", "__global__ void f(const float* x, float* y, int n)", sizes={"n": (1, 2000)},
            inputs=lambda n: {"x": n}, reference=self.reference, launch=lambda n: (n, 1), grader_cases=[{"n": 7777}], hints=self.hints)
NOW = Spec().build()
""",
    "a table of all weeks": """
TABLE = {"now": {"factor": 2}, "final": {"hint": "a secret", "cases": [{"n": 7777}]}}
NOW = kernel("now", lambda x: TABLE["now"]["factor"] * x)
FINAL = Lesson("03-final", "Final", [kernel("final", lambda x: x, hints=[TABLE["final"]["hint"]], grader_cases=TABLE["final"]["cases"])])
""",
    "the long form": """
def make(rng, sizes):
    xs = [matrix(rng, n) for n in sizes]
    return [Case(f"{len(x)}", {"x": x, "y": unwritten(len(x)), "n": len(x)}, {"y": Expected(2 * x)}) for x in xs]
PLAN = {"usual": [3, 5], "grader": lambda rng: make(rng, [7777])}
NOW = Exercise("now", "Scale", "__global__ void f(const float* x, float* y, int n)", lambda rng: make(rng, PLAN["usual"]), grader_cases=PLAN["grader"])
""",
}
PYTHON = """
def solve(x):
    return np.cumsum(x)
NOW = simple_exercise("now", "Sums", "def f(x)", sizes={"n": (1, 200)}, inputs=lambda n: {"x": n}, reference=solve,
    misconceptions=[gives("reversed", "Reversed", "Start at the front.", lambda trial: WRONG)])
"""


def pack_with(folder, text):
    assert packs.course("new", folder) == 0
    packs.write(folder / "lessons" / "now.py", START + text + END)
    for name in ("02-now", "03-final") if "03-final" in text else ("02-now",):
        packs.save(folder / "notebooks" / f"{name}.ipynb", "%load_ext course")
    return authors_pack(folder)


@pytest.mark.parametrize("style", STYLES)
def test_secrets_stay_behind_and_the_cases_still_work(tmp_path, style):
    pack = pack_with(tmp_path / "pack", STYLES[style])
    exam = replace(pack.find("now"), is_exam=style != "a table of all weeks")
    data = frozen_for_students(exam, pack, ["now"])
    secrets = [b"a secret", b"7777", b"M" + (7777).to_bytes(2, "little")]  # as pickle writes it
    assert [each for each in secrets if each in data] == []
    for case in thaw(data).cases(np.random.default_rng(0)):
        assert np.allclose(case.expected["y"].value, 2 * case.arguments["x"])


def test_a_misconception_may_not_carry_a_python_answer(tmp_path):
    pack = pack_with(tmp_path / "a", PYTHON.replace("WRONG", 'solve(trial["x"][::-1])'))
    with pytest.raises(PackError, match=r"now.py.*reversed uses the reference"):
        frozen_for_students(pack.find("now"), pack, ["now"])
    assert b"cumsum" not in frozen_for_students(replace(pack.find("now"), is_exam=True), pack, ["now"])  # fmt: skip
    pack = pack_with(tmp_path / "b", PYTHON.replace("WRONG", "trial.expected.value[::-1]"))
    assert b"cumsum" not in frozen_for_students(pack.find("now"), pack, ["now"])


def test_every_built_in_exercise_can_go_out_alone():
    for exercise in COURSE.exercises.values():
        copy = thaw(frozen_for_students(exercise, COURSE, [exercise.id]))
        assert copy.hints == exercise.hints
        assert [each.explanation for each in copy.misconceptions] == [each.explanation for each in exercise.misconceptions]  # fmt: skip


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ('NOW = kernel("now", np.exp)', "lambda x: np.exp"),
        ('NOW = kernel("now", lambda x: x, cases=[{"n": 0}])', r"max\(1"),
    ],
)
def test_an_authors_slip_is_named(tmp_path, declaration, words):
    exercise = pack_with(tmp_path / "pack", declaration + "\n").find("now")
    with pytest.raises(CourseError, match=words):
        exercise.cases(np.random.default_rng(0))


def test_points_may_be_any_kind_of_number(tmp_path):
    text = 'Level = enum.IntEnum("Level", "EASY HARD")\nNOW = kernel("now", lambda x: x, points=Level.HARD)\n'
    points = pack_with(tmp_path / "pack", text).find("now").points
    assert (type(points), points) == (int, 2)
