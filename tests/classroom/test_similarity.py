import random

from hypothesis import given, settings
from hypothesis import strategies as st

from course.checking.cells import parse_cell
from course.classroom.assignment import choose
from course.classroom.grading import Graded, Result
from course.classroom.similarity import runs_of, similar_pairs
from course.classroom.student import Student
from tests.built_in import COURSE
from tests.classroom import classes

EXERCISES = COURSE.lesson_of["tiled-edges"].exercises
ASSIGNMENT = choose(COURSE, {"exercises": [each.id for each in EXERCISES]})


def graded(name, cells):
    return Graded(Student(name), {key: Result(0, answer=parse_cell(t)) for key, t in cells.items()})


def names(pairs):
    return [{pair.first.student.name, pair.second.student.name} for pair in pairs]


def test_names_layout_and_comments_make_no_difference():
    text = classes.cell_of("tiled-loads")
    first, second = (runs_of(parse_cell(t).source, "cuda") for t in (text, classes.disguised(text)))
    assert first.keys() == second.keys() and len(first) > 100


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([12, 60]))
def test_a_copy_ranks_above_honest_look_alikes(seed, size):
    rng = random.Random(seed)
    work = [classes.answers(rng, number, EXERCISES)[0] for number in range(size)]
    copy = {name: classes.disguised(text) for name, text in work[3].items()}
    everyone = [graded(str(n), cells) for n, cells in enumerate([*work, copy])]
    assert names(similar_pairs(everyone, ASSIGNMENT))[0] == {"3", str(size)}


def test_the_starter_and_what_many_wrote_are_no_evidence():
    common = [graded(str(n), {e.id: classes.cell_of(e.id) for e in EXERCISES}) for n in range(10)]
    starters = {e.id: f"%%exercise {e.id}\n{COURSE.starter(e)}\nx" for e in EXERCISES}
    assert similar_pairs([*common, graded("a", starters), graded("b", starters)], ASSIGNMENT) == []
