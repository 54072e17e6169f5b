"""A rough reading of C++ that does not compile: its tokens, and the brackets around each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from course.cuda.source import Source

TOKEN = re.compile(
    r"""
    (?P<comment> //(?:\\\n|[^\n])* | /\*.*?\*/ )
    | (?P<directive>
        \#[ \t]*if(?:n?def)?\b.*?\#[ \t]*endif  # whole, since only some of it is compiled
        | \#(?:\\\n|"[^"\n]*"|/\*.*?\*/|[^\n])*
    )
    | (?:u8|[uUL])?R"(?P<fence>[^()\s]{0,16})\(.*?\)(?P=fence)"
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \d(?:'?[\w.])*  # 1'000 is one number
    | \w+ | /\* | \S
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Token:
    text: str
    line: int
    column: int  # from 1
    indent: int  # of its line
    starts_line: bool

    @property
    def is_directive(self) -> bool:
        return self.text.startswith("#")


def tokens(source: Source) -> Iterator[Token]:
    """Without comments. A quote or a `/*` that is never closed is a token by itself."""
    text = source.text
    line, line_start, indent, read_to, last_line = source.first_line, 0, 0, 0, 0
    for found in TOKEN.finditer(text):
        if found["comment"]:
            continue
        line += text.count("\n", read_to, found.start())
        read_to = found.start()
        if line != last_line:
            line_start = text.rfind("\n", 0, found.start()) + 1
            before = text[line_start : found.start()].expandtabs(4)
            indent = len(before) - len(before.lstrip())
        yield Token(found[0], line, found.start() - line_start + 1, indent, line != last_line)
        last_line = line


def blocks_around(source: Source, line: int, column: int) -> list[set[str]]:
    """For each `{` that is open at this place, the words that lead up to it."""
    blocks, words = list[set[str]](), set[str]()
    for token in tokens(source):
        if (token.line, token.column) >= (line, column):
            break
        if token.text == "{":
            blocks.append(words)
        elif token.text == "}" and blocks:
            blocks.pop()
        if token.text in ("{", "}", ";"):
            words = set()
        else:
            words.add(token.text)
    return blocks


def is_in_device_code(source: Source, line: int, column: int) -> bool:
    return any(
        {"__global__", "__device__"} & words for words in blocks_around(source, line, column)
    )
