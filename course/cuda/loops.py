"""Tells a loop that counts its way to an end from one that may have none, by how it is written."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from course.cuda.scanning import Token, tokens
from course.cuda.source import Source

# The patterns are for code with a space between each two tokens.
COMPARISON = re.compile(r"(\w+) ([<>]) [^|]*")
STEP = (
    r"(?:^|[;,{{}}] )(?:{sign} {sign} {name}\b|{name} (?:{sign} {sign}|{sign} =|= {name} {sign}))"
)
NEVER_NEGATIVE = r"\b(?:unsigned|size_t|uint\w*)\b.*> = 0 ;"


class Loop(NamedTuple):
    lines: range
    is_counted: bool


def is_counted(keyword: str, header: str, body: str) -> bool:
    """Does it step a variable towards a limit?"""
    if keyword == "while":
        condition, steps = header, body
    elif header.count(";") != 2:
        return True  # it goes over a range
    else:
        _, condition, steps = (part.strip() for part in header.split(";"))
    if not condition:
        return bool(steps) and " break ;" in body
    compared = COMPARISON.fullmatch(condition)
    if not compared or re.search(NEVER_NEGATIVE, header):
        return False
    sign = r"\+" if compared[2] == "<" else "-"
    return bool(re.search(STEP.format(name=compared[1], sign=sign), steps))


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
            end = end_of(code, min(close + 1, len(code) - 1))
            body = " ".join(each.text for each in code[close + 1 : end + 1])
            yield Loop(range(token.line, code[end].line + 1), is_counted(token.text, header, body))


def has_an_end(source: Source, line: int) -> bool:
    """Are the loops around this line all counted? With none around it, any of the file's may call it."""
    everywhere = list(loops_in(source))
    suspects = [loop for loop in everywhere if line in loop.lines] or everywhere
    return bool(suspects) and all(loop.is_counted for loop in suspects)
