"""The small pieces of LLVM IR: names, strings, lists, types and operands.

A string never holds a quote or a line break, because LLVM writes those as \\22 and \\0A.
"""

import functools
import re
from typing import NamedTuple

from course.errors import ToolError

STRING = r'"[^"]*"'
NAME = rf"(?:[-\w.$]+|{STRING})"  # what follows % or @

OPENING, CLOSING = frozenset("([{<"), frozenset(")]}>")
NESTING = re.compile(r'["()\[\]{}<>]')
PUNCTUATION = {
    separator: re.compile(rf"{STRING}|{NESTING.pattern}|{separator}") for separator in (", ", " ")
}
TYPE = re.compile(
    rf"ptr(?: addrspace\(\d+\))?|i\d+|half|bfloat|float|double|\w*fp\d+|metadata|token|%{NAME}|[\[{{<].*"
)
ARRAY = re.compile(r"\[(\d+) x (.*)\]")
NODE = re.compile(r"!\d+")
ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")
CONSTANT_OPCODES = frozenset(
    ["getelementptr", "addrspacecast", "bitcast", "inttoptr", "ptrtoint", "ptrtoaddr", "trunc",
     "add", "sub", "xor", "splat", "blockaddress", "extractelement", "insertelement", "shufflevector"]
)  # fmt: skip


def unreadable(text: str) -> ToolError:
    return ToolError(
        f"The course cannot read this part of the compiler's output: {text.strip()[:300]}"
    )


def split(text: str, separator: str = ", ") -> list[str]:
    """Split outside strings and brackets. Stop at a bracket that closes nothing."""
    if not NESTING.search(text):
        return text.split(separator) if text else []
    items, start, end, depth = [], 0, len(text), 0
    for found in PUNCTUATION[separator].finditer(text):
        token = found[0]
        if token == separator and depth == 0:
            items.append(text[start : found.start()])
            start = found.end()
        elif token in OPENING:
            depth += 1
        elif token in CLOSING and depth == 0:
            end = found.start()
            break
        elif token in CLOSING:
            depth -= 1
        elif token == '"':
            raise unreadable(text)
    if depth:
        raise unreadable(text)
    return [*items, text[start:end]] if end else []


def quote(data: bytes) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in data) + '"'


def unquote(text: str) -> str:
    """What a name or string says. LLVM writes bytes outside ASCII as \\XX, and doubles a backslash."""
    if "\\" not in text:
        return text.strip('"')

    def byte(escape: re.Match[bytes]) -> bytes:
        return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())

    return ESCAPE.sub(byte, text.strip('"').encode()).decode(errors="replace")


def attachment(line: str, kind: str) -> str | None:
    """The key of the metadata node that is attached to a line: "!7", for `!dbg !7`."""
    _, found, rest = line.rpartition(f" !{kind} ")
    is_inside_string = rest.count('"') % 2 == 1
    if not found or is_inside_string:
        return None
    if node := NODE.match(rest):
        return node[0]
    raise unreadable(line)


def array_shape(type_: str) -> tuple[tuple[int, ...], str]:
    """The extents and the element type: (2, 3) and "float", for `[2 x [3 x float]]`."""
    shape = []
    while array := ARRAY.fullmatch(type_):
        shape.append(int(array[1]))
        type_ = array[2]
    return tuple(shape), type_


class Operand(NamedTuple):
    """A typed value, such as `ptr noundef align 4 %x`."""

    type: str
    attributes: tuple[str, ...]
    value: str  # %local, @global, a literal, or a constant expression

    def __str__(self) -> str:
        return " ".join([self.type, *self.attributes, self.value])

    @property
    def align(self) -> int | None:
        if "align" not in self.attributes:
            return None
        return int(self.attributes[self.attributes.index("align") + 1])

    @property
    def dereferenceable(self) -> int:
        """The size of what a reference or `this` refers to, and 0 for any other value."""
        sizes = [each for each in self.attributes if each.startswith("dereferenceable")]
        return int(sizes[0].partition("(")[2].removesuffix(")")) if sizes else 0

    def aligned(self, align: int) -> "Operand":
        attributes = list(self.attributes)
        if "align" in attributes:
            attributes[attributes.index("align") + 1] = str(align)
        else:
            attributes += ["align", str(align)]
        return self._replace(attributes=tuple(attributes))


def take_type(text: str) -> tuple[str, list[str]]:
    """The type that a text starts with, and the words after it."""
    type_, *words = split(text, " ") or [""]
    if words and words[0].startswith("addrspace("):
        type_ += " " + words.pop(0)
    if not TYPE.fullmatch(type_):
        raise unreadable(text)
    return type_, words


@functools.lru_cache(maxsize=1024)
def read_type(text: str) -> str:
    type_, words = take_type(text)
    if words:
        raise unreadable(text)
    return type_


@functools.lru_cache(maxsize=4096)
def read_operand(text: str) -> Operand:
    type_, words = take_type(text)
    if not words:
        raise unreadable(text)
    start = len(words) - 1
    if text.endswith(")"):  # a constant expression, whose opcode is some words back
        while words[start].partition("(")[0] not in CONSTANT_OPCODES:
            start -= 1
            if start < 0:
                raise unreadable(text)
    return Operand(type_, tuple(words[:start]), " ".join(words[start:]))
