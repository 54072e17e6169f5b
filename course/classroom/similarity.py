"""Finds pairs of students whose code is alike in unusual ways. It never changes a grade.

Code is cut into runs of a few tokens, in which a variable is known only by where it last appeared. So
names, comments and spacing make no difference. A run counts for less the more students have it, and
for nothing if it is in the starter or if many have it.
"""

import keyword
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from course.checking.cells import Answer
from course.checking.exercise import Exercise
from course.classroom.assignment import Assignment
from course.classroom.grading import Graded
from course.cuda.source import Source

RUN = 8  # tokens
FEW = 3  # students; what no more than these wrote is uncommon, however small the class
LEAST_WEIGHT, LEAST_SHARE = 5, 0.6  # of the uncommon runs that two answers share, to be alike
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
    answers: Sequence[Answer]
    lines: Sequence[set[int]]  # those with a run that both have, and few others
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


def uncommon_runs(
    exercise: Exercise, given: str, answers: Sequence[Answer | None]
) -> list[dict[int, float]]:
    """Each student's runs, with a weight that falls as more students have them. `given` is the starter."""
    starter = runs_of(Source(given), exercise.language).keys()
    runs = [runs_of(a.source, exercise.language).keys() - starter if a else set() for a in answers]
    holders, size = Counter(run for own in runs for run in own), sum(map(bool, answers))
    many = max(size / 2, FEW)
    return [
        {run: math.log((size + 1) / holders[run]) for run in own if holders[run] <= many}
        for own in runs
    ]


def evidence_in(runs: Sequence[dict[int, float]]) -> tuple[np.ndarray, np.ndarray]:
    """For each pair: the share of their uncommon code that both have, and how much that says."""
    holders = Counter(run for own in runs for run in own)
    columns = {run: index for index, run in enumerate(r for r in holders if holders[r] > 1)}
    roots = np.zeros((len(runs), len(columns)), np.float32)  # so that a product gives the weight
    for row, own in zip(roots, runs, strict=True):
        for run in own.keys() & columns.keys():
            row[columns[run]] = math.sqrt(own[run])
    shared = roots @ roots.T
    np.fill_diagonal(shared, 0)
    totals = np.sqrt([sum(own.values()) or 1 for own in runs], dtype=np.float32)
    share = shared / totals / totals[:, None]
    # How many students are at least as close to this one as that one is?
    rivals = np.array([len(row) - np.searchsorted(np.sort(row), row - 1e-4) for row in share])
    rivals, size = np.maximum(rivals, rivals.T), sum(map(bool, runs))
    is_alike = (share >= LEAST_SHARE) & (shared >= LEAST_WEIGHT) & (rivals <= max(size / 5, FEW))
    surprise = np.log((max(size, FEW) + 1) / np.minimum(rivals, max(size, FEW)), dtype=np.float32)
    return share, np.where(is_alike, share**3 * surprise * np.log1p(shared), 0)


def likeness(
    exercise: Exercise, answers: Sequence[Answer], runs: set[int], share: float
) -> Likeness:
    places = [runs_of(answer.source, exercise.language) for answer in answers]
    lines = [{line for run in runs for line in own[run]} for own in places]
    return Likeness(exercise.id, answers, lines, share)


def similar_pairs(everyone: Sequence[Graded], assignment: Assignment) -> list[Pair]:
    """The likeliest first. Chance can match one answer, so the evidence of all is added up."""
    total, found = np.zeros((len(everyone),) * 2, np.float32), []
    for exercise in assignment.exercises if everyone else ():
        answers = [graded.results[exercise.id].answer for graded in everyone]
        runs = uncommon_runs(exercise, assignment.pack.starter(exercise), answers)
        share, evidence = evidence_in(runs)
        total += np.triu(evidence)
        found.append((exercise, answers, runs, np.where(evidence, share, 0).astype(np.float16)))
    candidates = np.argwhere(total)
    pairs, listed = [], min(max(len(everyone) // 4, 5), LISTED)
    for i, j in candidates[np.argsort(-total[total > 0], kind="stable")[:listed]]:
        likenesses = [
            likeness(exercise, (first, second), runs[i].keys() & runs[j].keys(), float(share[i, j]))
            for exercise, answers, runs, share in found
            if share[i, j] and (first := answers[i]) and (second := answers[j])
        ]
        pairs.append(Pair(everyone[i], everyone[j], likenesses))
    return pairs
