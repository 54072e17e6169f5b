"""Tells a loop that counts its way to an end from one that may have none, by how it is written."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from course.cuda.scanning import Token, tokens
from course.cuda.source import Source

# A header, with a space between each two tokens. Its condition and its step have the same variable.
RISES = r"; (\w+) < [^;|]*; (?:.*, )?(?:\+ \+ \1\b|\1 (?:\+ \+|\+ =|= \1 \+))"
FALLS = r"; (\w+) > [^;|]*; (?:.*, )?(?:- - \1\b|\1 (?:- -|- =|= \1 -))"
NEVER_NEGATIVE = r"\b(?:unsigned|size_t|uint\w*)\b.*> = 0 ;"


class Loop(NamedTuple):
    lines: range
    is_counted: bool


def is_counted(header: str) -> bool:
    if ";" not in header:
        return True  # it goes over a range
    counts = re.search(RISES, header) or re.search(FALLS, header)
    return bool(counts) and not re.search(NEVER_NEGATIVE, header)


def end_of(code: Sequence[Token], start: int) -> int:
    """The index of the bracket that closes the one at `start`, or else of the statement's last token."""
    depth = 0
    for index in range(start, len(code)):
        text = code[index].text
        depth += (text in ("(", "{")) - (text in (")", "}"))
        if depth <= 0 and (text in (";", "}") or code[start].text == "("):
            return index
    return len(code) - 1


def loops_in(source: Source) -> Iterator[Loop]:
    code = [token for token in tokens(source) if not token.is_directive]
    for index, token in enumerate(code[:-2]):
        if token.text == "do":
            yield Loop(range(token.line, code[end_of(code, index + 1)].line + 1), False)
        elif token.text in ("for", "while"):
            close = end_of(code, index + 1)
            header = " ".join(each.text for each in code[index + 2 : close])
            lines = range(token.line, code[end_of(code, min(close + 1, len(code) - 1))].line + 1)
            yield Loop(lines, token.text == "for" and is_counted(header))


def has_an_end(source: Source, line: int) -> bool:
    """Are the loops around this line all counted? With none around it, any of the file's may call it."""
    everywhere = list(loops_in(source))
    suspects = [loop for loop in everywhere if line in loop.lines] or everywhere
    return bool(suspects) and all(loop.is_counted for loop in suspects)
