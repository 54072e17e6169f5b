"""Makes a seeded class: distinct right and wrong answers, handed in the ways that people really do."""

import functools
import io
import json
import random
import zipfile

from course.checking.cells import Answer
from course.checking.verdict import CREDIT
from course.cuda.compiler import Source
from course.lessons import catalogue, verify

NAMES = ["Zoë Müller", "Ana María", "李 明", "Sam Lee", "Sam Lee", "O'Neil <b>", "=1+1", "Priya"]
HABITS = [
    "clean", "renamed", "two notebooks", "nested zip", "litter", "BOM and CRLF", "Colab", "VS Code",
    "reordered", "deleted", "duplicated", "comment above", "corrupt", "corrupt beside",
]  # fmt: skip


@functools.cache
def choices(name):
    """Each known answer, with the credit that its cell shows in a notebook."""
    exercise = catalogue.find(name)
    texts = [
        catalogue.solution(exercise),
        *(v.text for v in verify.variants(exercise) if v.diagnosis != "endless-loop"),
    ]
    credits = [
        CREDIT.get(catalogue.judge(Answer(name, Source(text, first_line=2))).status, 0)
        for text in texts
    ]
    return list(zip(texts, credits, strict=True))


def notebook(cells, habit="clean", output=0):
    entries = [
        {
            "cell_type": "code",
            "id": f"c{i}",
            "metadata": {},
            "execution_count": None,
            "outputs": [],
            "source": text,
        }
        for i, text in enumerate(cells)
    ]
    if output:
        entries[0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "x" * output}]
    book = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": entries}
    for entry in entries if habit in ("Colab", "VS Code", "BOM and CRLF") else ():
        entry["source"] = (
            entry["source"].replace("\n", "\n" if habit == "Colab" else "\r\n").splitlines(True)
        )
        entry["metadata"] = (
            {"id": entry.pop("id")} if habit == "Colab" else {"vscode": {"languageId": "cpp"}}
        )
    text = json.dumps(
        book | ({"nbformat_minor": 0} if habit == "Colab" else {}), indent=1, ensure_ascii=False
    )
    return ("\ufeff" + text.replace("\n", "\r\n") if habit == "BOM and CRLF" else text).encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def answers(rng, number, exercises):
    """Cells that no other student has, and their scores."""
    cells, scores = {}, {}
    for exercise in exercises:
        text, credit = (
            choices(exercise.id)[0] if rng.random() < 0.5 else rng.choice(choices(exercise.id))
        )
        own = (
            f"student_{number} = 0"
            if exercise.language == "python"
            else f"constexpr int student_{number} = 0;"
        )
        cells[exercise.id], scores[exercise.id] = (
            f"%%exercise {exercise.id}\n{text}\n{own}",
            credit * exercise.points,
        )
    return cells, scores


def hand_in(habit, cells, scores, output):
    """A student's files. It changes `scores` where the habit loses work."""
    first, texts = next(iter(cells)), list(cells.values())
    if habit == "deleted":
        texts[0], scores[first] = "print('gone')", 0
    if habit == "corrupt":
        scores.update(dict.fromkeys(scores, 0))
    texts = {
        "reordered": texts[::-1],
        "duplicated": [f"%%exercise {first}\nnonsense(", *texts, f"%%exercise {first}\n"],
        "comment above": [f"\n# my answer\n{text}" for text in texts],
    }.get(habit, texts)
    whole = notebook(texts, habit, output)
    return {
        "renamed": {"final (2).ipynb.txt": whole},
        "two notebooks": {"a.ipynb": notebook(texts[:1]), "b.ipynb": notebook(texts[1:])},
        "nested zip": {"work.zip": zipped({"inner.zip": zipped({"../../my work/a.ipynb": whole})})},
        "litter": {
            "work.zip": zipped(
                {
                    "a.ipynb": whole,
                    "__MACOSX/._a.ipynb": b"\0\5",
                    ".DS_Store": b"\0",
                    ".ipynb_checkpoints/a-checkpoint.ipynb": b"{",
                }
            )
        },
        "corrupt": {"broken.ipynb": whole[:-40]},
        "corrupt beside": {"broken.zip": b"PK\3\4 no", "a.ipynb": whole},
    }.get(habit, {"lesson.ipynb": whole})


def write_class(path, size, exercises, system="moodle", large_output=0):
    """A download at `path`. It gives each student's expected scores, in the order of their ids from 100."""
    rng, expected = random.Random(size), []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(size):
            name, (cells, scores) = NAMES[number % len(NAMES)], answers(rng, number, exercises)
            files = hand_in(
                HABITS[number % len(HABITS)], cells, scores, large_output * (number == 0)
            )
            prefix = f"{name}_{100 + number}_assignsubmission_file_/"
            if system == "canvas":
                prefix = f"{''.join(filter(str.isalpha, name.lower())) or 'x'}{'_LATE' * (number % 2)}_{100 + number}_77_"
            for file, content in files.items():
                archive.writestr(prefix + file, content)
            expected.append(scores)
    return expected
