"""Makes a seeded class: distinct right and wrong answers, handed in the ways that people really do."""

import csv
import functools
import io
import json
import random
import re
import textwrap
import zipfile
from dataclasses import dataclass

from course.authoring import attempts
from course.checking.cells import Answer
from course.checking.verdict import CREDIT
from course.cuda.source import Source
from tests.built_in import COURSE, right_and_wrong

NAMES = ["Zoë Müller", "Ana María", "李 明", "Sam Lee", "Sam Lee", "O'Neil <b>", "=1+1", "Priya"]
WORTH_A_LOOK = [
    "deleted", "corrupt", "corrupt beside", "PDF", "wrong lesson", "stray lesson", "untouched",
    "under %%cuda", "no first line", "raw cell", "misspelt",
]  # fmt: skip
HABITS = [
    "clean", "renamed", "two notebooks", "nested zip", "litter", "BOM and CRLF", "Colab", "VS Code",
    "reordered", "duplicated", "comment above", "timed", "indented", "prompts", "hard spaces",
    "file beside", "table of cases", "copied", *WORTH_A_LOOK,
]  # fmt: skip
# Each keeps the meaning.
STYLES = [
    (r"(?<=[;&=] )(\w+) < (\w+)(?= &&| \?|;|\))", r"\2 > \1"),
    (r"(?<=\[)(\w+) \* (\w+) \+ (\w+)(?=\])", r"\3 + \2 * \1"),
    (r"(?<== )([\w.]+) \* (\w+) \+ ([\w.]+)(?=[,;])", r"\3 + \1 * \2"),
    (r"(\w+)\+\+\)", r"\1 += 1)"),
    (r"\bsum \+= ", "sum = sum + "),
    (r"(?<== )(\w+ [<>] \w+) && (\w+ [<>] \w+) \?", r"(\1) && (\2) ?"),
]


@functools.cache
def choices(name):
    """Each known answer, with the credit that its cell shows in a notebook."""
    exercise = COURSE.find(name)
    texts = [
        COURSE.solution(exercise),
        *(v.text for v in right_and_wrong(exercise) if v.label != "endless-loop"),
    ]
    credits = [
        CREDIT.get(COURSE.judge(Answer(name, Source(text, first_line=2))).status, 0)
        for text in texts
    ]
    return list(zip(texts, credits, strict=True))


def notebook(cells, habit="clean", output=0):
    """A cell is its code, or its type and text."""
    entries = [
        {
            "cell_type": kind,
            "id": f"c{i}",
            "metadata": {},
            "execution_count": None,
            "outputs": [],
            "source": text,
        }
        for i, (kind, text) in enumerate(c if isinstance(c, tuple) else ("code", c) for c in cells)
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


def in_own_style(text, rng):
    """The same C++, with some of its expressions put another way."""
    for pattern, other_way in STYLES:
        text = re.sub(
            pattern, lambda m, to=other_way: m.expand(to) if rng.random() < 0.3 else m[0], text
        )
    return text


def disguised(text):
    """As someone who copies would: other names, other layout, other comments."""
    magic, _, code = text.partition("\n")
    for name in set(re.findall(r"\b(?:sum|row|col|tx|ty|as|bs|start|a_col|b_row|i|t)\b", code)):
        code = re.sub(rf"(?<![.#%\w]){name}\b", f"my_{name}", code)
    if not re.search(r"(?m)^def ", code):
        code = re.sub(r"//.*", "// my own idea", code).replace("{\n", "\n{\n").replace("    ", "\t")
    return f"{magic}\n{code}"


def answers(rng, number, exercises):
    """Cells that no other student has, and their scores."""
    cells, scores = {}, {}
    for exercise in exercises:
        known = choices(exercise.id)
        text, credit = known[0] if rng.random() < 0.5 else rng.choice(known)
        if exercise.language == "python":
            text += f"\nstudent_{number} = 0"
        else:
            text = in_own_style(text, rng) + f"\nconstexpr int student_{number} = 0;"
        cells[exercise.id] = f"%%exercise {exercise.id}\n{text}"
        scores[exercise.id] = credit * exercise.points
    return cells, scores


def cell_of(name):
    return f"%%exercise {name}\n{COURSE.solution(COURSE.find(name))}"


def hand_in(habit, cells, scores, output):
    """A student's files. It changes `scores` where the habit loses work."""
    *_, last = exercises = [COURSE.find(name) for name in cells]
    texts, right = list(cells.values()), COURSE.solution(last)
    in_place_of_last = {
        "deleted": "print('gone')",
        "under %%cuda": f"%%cuda\n{right}",
        "no first line": right,
        "raw cell": ("raw", cell_of(last.id)),
        "misspelt": f"%%exercise {last.id}s\n{right}",
        "file beside": f"%%exercise {last.id}\n{COURSE.starter(last)}",
        "table of cases": f"%%exercise {last.id}\n{attempts.made_from(last, COURSE.solution(last))[attempts.TABLE]}" if habit == "table of cases" else "",
    }  # fmt: skip
    if habit in in_place_of_last:
        texts[-1] = in_place_of_last[habit]
        scores[last.id] = last.points if habit == "file beside" else 0
    if habit in ("corrupt", "PDF", "untouched", "wrong lesson"):
        scores.update(dict.fromkeys(scores, None if habit in ("corrupt", "PDF") else 0))
    first = exercises[0].id
    texts = {
        "reordered": lambda: texts[::-1],
        "duplicated": lambda: [f"%%exercise {first}\nnonsense(", *texts, f"%%exercise {first}\n"],
        "comment above": lambda: [f"\n# my answer\n{text}" for text in texts],
        "timed": lambda: [f"%%time\n{text}" for text in texts],
        "indented": lambda: [textwrap.indent(text, "    ") for text in texts],
        "prompts": lambda: [">>> " + text.replace("\n", "\n... ") for text in texts],
        "hard spaces": lambda: [text.replace("  ", "\xa0 ") for text in texts],
        "untouched": lambda: [f"%%exercise {e.id}\n{COURSE.starter(e)}" for e in exercises],
        "wrong lesson": lambda: [cell_of("order-strides")],
    }.get(habit, lambda: texts)()
    whole = notebook(texts, habit, output)
    litter = {"__MACOSX/._a.ipynb": b"\0\5", ".ipynb_checkpoints/a-checkpoint.ipynb": b"{"}
    return {
        "renamed": {"final (2).ipynb.txt": whole},
        "two notebooks": {"a.ipynb": notebook(texts[:1]), "b.ipynb": notebook(texts[1:])},
        "nested zip": {"work.zip": zipped({"inner.zip": zipped({"../../my work/a.ipynb": whole})})},
        "litter": {"work.zip": zipped({"a.ipynb": whole} | litter)},
        "corrupt": {"broken.ipynb": whole[:-40]},
        "corrupt beside": {"broken.zip": b"PK\3\4 no", "a.ipynb": whole},
        "PDF": {"lesson.pdf": b"%PDF-1.7"},
        "file beside": {"lesson.ipynb": whole, last.id + last.suffix: right.encode("utf-8-sig")},
        "stray lesson": {
            "lesson.ipynb": whole,
            "other.ipynb": notebook([cell_of("order-strides")]),
        },
    }.get(habit, {"lesson.ipynb": whole})


@dataclass
class Expectation:
    id: int
    name: str
    habit: str
    scores: dict
    copied_from: int | None

    @property
    def total(self):
        return None if None in self.scores.values() else sum(self.scores.values())


def write_class(path, size, exercises, system="moodle", large_output=0):
    """A download at `path`, in which the ids start from 100. It gives what each student should get."""
    rng, expected, work = random.Random(size), [], []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(size):
            name, habit = NAMES[number % len(NAMES)], HABITS[number % len(HABITS)]
            cells, scores = answers(rng, number, exercises)
            work.append((cells, dict(scores)))
            source = number - HABITS.index("copied") if habit == "copied" else None
            if source is not None:
                cells = {key: disguised(text) for key, text in work[source][0].items()}
                scores = dict(work[source][1])
            files = hand_in(habit, cells, scores, large_output * (number == 0))
            for attachment, (file, content) in enumerate(files.items(), 5000 + 10 * number):
                prefix = f"{name}_{100 + number}_assignsubmission_file_/"
                if system == "canvas":
                    letters = "".join(filter(str.isalpha, name.lower())) or "x"
                    prefix = f"{letters}{'_LATE' * (number % 2)}_{100 + number}_{attachment}_"
                archive.writestr(prefix + file, content)
            copied_from = None if source is None else 100 + source
            expected.append(Expectation(100 + number, name, habit, scores, copied_from))
    return expected


def table(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def section(out, heading):
    """Of the report."""
    return (
        (out / "report.html").read_text().partition(f"<h2>{heading}</h2>")[2].partition("<h2>")[0]
    )


def surprises(out, expected):
    """How a grade folder differs from what `write_class` expects. Every name is shared, so labels have ids."""
    rows = {int(row["student"].rpartition("(")[2][:-1]): row for row in table(out / "grades.csv")}
    flagged = {int(number) for number in re.findall(r"\((\d+)\)</a>", section(out, "Needs a look"))}
    found = [] if len(rows) == len(expected) else [f"{len(rows)} rows"]
    for each in expected:
        row = rows[each.id]
        scores = {name: float(row[name]) if row[name] else None for name in each.scores}
        if scores != each.scores or (float(row["total"]) if row["total"] else None) != each.total:
            found.append(f"{each} got {row}")
        if (each.id in flagged) != (each.habit in WORTH_A_LOOK):
            found.append(f"{each} is {'' if each.id in flagged else 'not '}flagged: {row['notes']}")
    return found


def similar_ids(out):
    pairs = re.findall(
        r"<summary>.*?\((\d+)\)</a> and .*?\((\d+)\)</a>", section(out, "Similar answers")
    )
    return [{int(first), int(second)} for first, second in pairs]
