"""Finds pairs of students whose code is alike in unusual ways. It never changes a grade.

Code is cut into runs of a few tokens, in which a variable is known only by where it last appeared. So
names, comments and spacing make no difference. A run counts for less the more students have it, and
for nothing if it is in the starter or if many have it.
"""

import itertools
import keyword
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from course.checking.cells import Answer
from course.checking.exercise import Exercise
from course.classroom.grading import Graded
from course.cuda.compiler import Source
from course.lessons import catalogue

RUN = 8  # tokens
MOST_HOLDERS = 20  # a run that more students have is common, however large the class
LEAST_RUNS, LEAST_SHARE = 10, 0.5  # of a student's uncommon runs, for an answer to be alike
LISTED = 20
TOKEN = r"(?P<name>[^\W\d]\w*)|(?P<number>\d+\.?\d*)\w*|\+\+|\S"
COMMENTS = {
    "python": r'#.*|(?s:""".*?(?:"""|\Z))',
    "cuda": r"//.*|#\s*pragma.*|(?s:/\*.*?(?:\*/|\Z))",
}
# The names that a student cannot change
KEPT = {
    "python": re.compile(
        "|".join([*keyword.kwlist, "np", "math", "int", "range", "len", "min", "max"])
    ),
    "cuda": re.compile(
        r"if|else|for|while|do|break|continue|return|int|float|double|bool|void|size_t|long|unsigned|dim3"
        r"|sizeof|(thread|block|grid)(Idx|Dim)|__\w+|cu(da|blas)\w+|CU(DA|BLAS)\w+"
    ),
}
IGNORED = {"{", "}", "const", "__restrict__", "\\"}  # which a formatter or a habit adds and drops


@dataclass(frozen=True)
class Likeness:
    exercise: str
    answers: tuple[Answer, Answer]
    lines: tuple[set[int], set[int]]  # those with a run that both have, and few others
    share: float


@dataclass(frozen=True)
class Pair:
    first: Graded
    second: Graded
    likenesses: list[Likeness]


def runs_of(source: Source, language: str) -> dict[int, set[int]]:
    """The lines of each run, by its hash."""
    pattern = re.compile(rf"(?P<comment>{COMMENTS[language]})|{TOKEN}")
    tokens, lines = list[str | int](), list[int]()
    last_seen: dict[str, int] = {}
    line, position = source.first_line, 0
    for found in pattern.finditer(source.text):
        line, position = line + source.text.count("\n", position, found.start()), found.start()
        word = found[0]
        if found["comment"] or word in IGNORED:
            continue
        if found["name"] and not KEPT[language].fullmatch(word) and tokens[-1:] != ["."]:
            tokens.append(len(tokens) - last_seen.get(word, -RUN))
            last_seen[word] = len(tokens) - 1
        else:
            tokens.append(f"{float(found['number']):g}" if found["number"] else word)
        lines.append(line)
    runs = defaultdict(set)
    for start in range(len(tokens) - RUN + 1):
        # A name that last appeared before this run is just "some name".
        window = enumerate(tokens[start : start + RUN])
        run = tuple(0 if isinstance(token, int) and token > at else token for at, token in window)
        runs[hash(run)].update(lines[start : start + RUN])
    return runs


def alike_in(
    exercise: Exercise, answers: dict[int, Answer]
) -> dict[tuple[int, int], tuple[float, float, set[int]]]:
    """For each pair that is alike: the weight of what they share, its share, and those runs."""
    starter = runs_of(Source(catalogue.starter(exercise)), exercise.language).keys()
    holders = defaultdict(list)
    for student, answer in answers.items():
        for run in runs_of(answer.source, exercise.language).keys() - starter:
            holders[run].append(student)
    many = min(max(3, len(answers) // 5), MOST_HOLDERS)
    uncommon = {run: students for run, students in holders.items() if len(students) <= many}
    counts = Counter(student for students in uncommon.values() for student in students)
    shared: dict[tuple[int, int], set[int]] = defaultdict(set)
    for run, students in uncommon.items():
        for pair in itertools.combinations(students, 2):
            shared[pair].add(run)
    alike = {}
    for pair, runs in shared.items():
        share = len(runs) / min(counts[student] for student in pair)
        if len(runs) >= LEAST_RUNS and share >= LEAST_SHARE:
            weight = sum(1 / math.sqrt(len(uncommon[run]) - 1) for run in runs)
            alike[pair] = (weight * share, share, runs)
    return alike


def similar_pairs(everyone: Sequence[Graded], exercises: Sequence[Exercise]) -> list[Pair]:
    """The likeliest first."""
    weights: dict[tuple[int, int], float] = defaultdict(float)
    evidence = defaultdict(list)
    for exercise in exercises:
        results = {index: each.results.get(exercise.id) for index, each in enumerate(everyone)}
        answers = {
            index: result.answer for index, result in results.items() if result and result.answer
        }
        for pair, (weight, share, runs) in alike_in(exercise, answers).items():
            weights[pair] += weight
            evidence[pair].append((exercise, (answers[pair[0]], answers[pair[1]]), share, runs))

    def lines_with(runs: set[int], answer: Answer, exercise: Exercise) -> set[int]:
        own = runs_of(answer.source, exercise.language)
        return {line for run in runs for line in own[run]}

    pairs = []
    for pair in sorted(weights, key=lambda pair: (-round(weights[pair], 6), pair))[:LISTED]:
        likenesses = [
            Likeness(
                exercise.id,
                both,
                (lines_with(runs, both[0], exercise), lines_with(runs, both[1], exercise)),
                share,
            )
            for exercise, both, share, runs in evidence[pair]
        ]
        pairs.append(Pair(everyone[pair[0]], everyone[pair[1]], likenesses))
    return pairs
