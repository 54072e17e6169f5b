"""Reads the file beside a solution, which lists wrong answers, other right ones, and dodges."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

from course.authoring.pack import Pack
from course.checking.blame import Place
from course.checking.exercise import Exercise
from course.errors import PackError

RIGHT, WRONG, DODGE = "right", "wrong", "dodge"
LABELS = {
    RIGHT: None,
    WRONG: "diagnosis",
    DODGE: "kind",
}  # the key that names an entry of each sort


@dataclass(frozen=True)
class KnownAnswer:
    sort: str
    text: str
    label: str | None  # the diagnosis of a wrong answer, or the kind of a dodge
    place: Place


def is_edit(edit: Any) -> bool:
    return isinstance(edit, list) and len(edit) == 2 and all(isinstance(each, str) for each in edit)


def read_entry(sort: str, entry: dict[str, Any], solution: str, place: Place) -> KnownAnswer:
    """It is a whole `text`, or `edits` to the solution."""
    keys = [key for key in (LABELS[sort], "text", "edits") if key]
    if not entry.keys() <= set(keys) or not entry.keys() & {"text", "edits"}:
        raise PackError(f"{place}: a [[{sort}]] needs `text` or `edits`, and may have only {keys}.")
    text, edits = entry.get("text", solution), entry.get("edits", [])
    if not isinstance(text, str) or not isinstance(edits, list) or not all(map(is_edit, edits)):
        raise PackError(f'{place}: `text` is a string, and `edits` is like [["old", "new"]].')
    for old, new in edits:
        if old not in text:
            raise PackError(f"{place}: the solution has no {old!r} to edit.")
        text = text.replace(old, new)
    return KnownAnswer(sort, text, entry.get(LABELS[sort] or ""), place)


def known_answers(pack: Pack, exercise: Exercise) -> list[KnownAnswer]:
    path = pack.solution_path(exercise).with_suffix(".toml")
    if not path.exists():
        return []
    try:
        tables = tomllib.loads(content := path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise PackError(f"{path} is not UTF-8 TOML: {error}") from None
    answers = []
    for sort, entries in tables.items():
        header = re.compile(rf"\s*\[\[\s*{re.escape(sort)}\s*\]\]")
        lines = [n for n, line in enumerate(content.split("\n"), 1) if header.match(line)]
        if sort not in LABELS or not isinstance(entries, list) or len(lines) != len(entries):
            named = re.compile(rf"[\s\[]*{re.escape(sort)}\b")
            line = next(
                (n for n, text in enumerate(content.split("\n"), 1) if named.match(text)), 0
            )
            problem = (
                "each answer starts with [[wrong]], [[right]] or [[dodge]], in double brackets."
            )
            raise PackError(Place(str(path), line).quote(problem))
        for entry, line in zip(entries, lines, strict=True):
            answers.append(read_entry(sort, entry, pack.solution(exercise), Place(str(path), line)))
    return answers
