"""Tells a loop that counts its way to an end from one that may have none, by how it is written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from course.cuda.scanning import Token, tokens
from course.cuda.source import Source

# The patterns are for code with a space between each two tokens.
COMPARISON = re.compile(r"(\w+) ([<>]) [^|]*")
STEP = (
    r"(?:^|[;,{{}}] )(?:{sign} {sign} {name}\b|{name} (?:{sign} {sign}|{sign} =|= {name} {sign}))"
)
DOUBLES, HALVES = r"(?:\*|< <) =", r"(?:/|> >) ="
UNKNOWN_STEP = re.compile(r"[+-] = [^1-9]")
CONDITIONAL = re.compile(r"(?m)^[ \t]*#[ \t]*(?:if|el|endif).*")
KEYWORDS = ("for", "while", "if", "switch", "catch")
NEVER_NEGATIVE = r"\b(?:unsigned|size_t|uint\w*)\b.*> = 0 ;"


class Loop(NamedTuple):
    lines: range
    is_counted: bool
    step_may_be_0: bool = False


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
    name, rises = compared[1], compared[2] == "<"
    if re.search(rf"\b{name} {DOUBLES if rises else HALVES}", steps):
        return not re.search(rf"\b{name} (?:> )?= 0\b", header)  # where it would stay at 0
    sign = r"\+" if rises else "-"
    return bool(re.search(STEP.format(name=name, sign=sign), steps))


def end_of(code: Sequence[Token], start: int) -> int:
    """The index of the bracket that closes the one at `start`, or else of the statement's last token."""
    depth = 0
    for index in range(start, len(code)):
        text = code[index].text
        depth += (text in ("(", "{")) - (text in (")", "}"))
        if depth <= 0 and (text in (";", "}") or code[start].text == "("):
            return index
    return len(code) - 1


def code_of(source: Source) -> list[Token]:
    """With every side of each #if."""
    unconditional = replace(source, text=CONDITIONAL.sub("", source.text))
    return [token for token in tokens(unconditional) if not token.is_directive]


def loops_in(code: Sequence[Token]) -> Iterator[Loop]:
    for index, token in enumerate(code[:-2]):
        if token.text == "do":
            yield Loop(range(token.line, code[end_of(code, index + 1)].line + 1), False)
        elif token.text in ("for", "while"):
            close = end_of(code, index + 1)
            header = " ".join(each.text for each in code[index + 2 : close])
            end = end_of(code, min(close + 1, len(code) - 1))
            body = " ".join(each.text for each in code[close + 1 : end + 1])
            may_be_0 = bool(UNKNOWN_STEP.search(header if token.text == "for" else body))
            lines = range(token.line, code[end].line + 1)
            yield Loop(lines, is_counted(token.text, header, body), may_be_0)


def names_with_brackets(code: Sequence[Token]) -> Iterator[tuple[str, range, bool]]:
    """Each function that is defined or called: its name, its lines, and whether it is defined."""
    for index, token in enumerate(code[:-2]):
        if code[index + 1].text == "(" and token.text.isidentifier() and token.text not in KEYWORDS:
            after = min(end_of(code, index + 1) + 1, len(code) - 1)
            is_defined = code[after].text == "{"
            last_line = code[end_of(code, after)].line if is_defined else token.line
            yield token.text, range(token.line, last_line + 1), is_defined


def has_an_end(
    source: Source, line: int, others: Sequence[Source] = (), trusts_steps: bool = True
) -> bool:
    """Are the loops around this line all counted, and those around the calls that lead to it?"""
    files = [code_of(each) for each in dict.fromkeys([source, *others])]
    loops = [list(loops_in(code)) for code in files]
    names = [list(names_with_brackets(code)) for code in files]
    places, suspects = [(0, line)], list[Loop]()
    for file, number in places:  # which grows as callers are found
        suspects += [loop for loop in loops[file] if number in loop.lines]
        around = {name for name, lines, is_defined in names[file] if is_defined and number in lines}
        for other, found in enumerate(names):
            for name, lines, is_defined in found:
                if name in around and not is_defined and (other, lines.start) not in places:
                    places.append((other, lines.start))
    if not trusts_steps and any(loop.step_may_be_0 for loop in suspects):
        return False
    return bool(suspects) and all(loop.is_counted for loop in suspects)
