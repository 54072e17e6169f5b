"""Parses PTX into statements and data. It gives them no meaning."""

import math
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from course.errors import UnsupportedError

# .shared .align 4 .b8 tile[1024];   or   .global .u32 counter = 7;
DATA = re.compile(
    r"(?m)^\s*(?P<extern>\.extern )?(?:\.(?:visible|weak|common) )?"
    r"\.(?P<space>global|const|shared|local)\s+(?:\.align \d+\s+)?\.[bsuf](?P<bits>\d+)\s+"
    r"(?P<name>[\w$]+)(?P<counts>(?:\[\d*\])*)(?:\s*=\s*(?P<initial>[^;]*))?;"
)
# .entry name(parameters) directives { body }. Inline asm may also start a line with a brace, so
# the body ends only where a top-level directive (.visible, .weak, .entry, .func...) comes next.
ENTRY = re.compile(
    r"(?ms)\.entry\s+([\w$]+)\s*\((.*?)\)(.*?)^\{(.*?)^\}\n(?=\s*(?:\.[vwefsgc]|\Z))"
)
# .param .align 8 .b8 name[16]: the alignment, the bits, the name and the count
PARAMETER = re.compile(
    r"\.param\s+(?:\.align ([1-9]\d*)\s+)?\.[bsuf](8|16|32|64)\s[^,]*?([\w$]+)(?:\[(\d+)\])?\s*(?:,|$)"
)
# One piece of a body: `.loc file line column`, or `label:`, or code up to its semicolon
PIECE = re.compile(r"[\s{}]*(?:\.loc\s+(\d+)\s+(\d+).*|([\w$]+)\s*:(?!:)|([^;{}\s][^;]*);)")
# @!%p1 add.s32 %r1, %r2, 1
STATEMENT = re.compile(r"(?s)(?:@(?P<guard>!?[\w%$]+)\s+)?(?P<opcode>[\w.:]+)\s*(?P<operands>.*)")
OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|[^,\s][^,]*")
# An address among a variable's first values: `generic(symbol)+8`. In an array of bytes it comes a
# byte at a time, as 0xFF(address), 0xFF00(address) and so on.
POINTER = re.compile(
    r"(?:0x(?P<byte_mask>FF0*)\()?(?:generic\()?(?P<symbol>[A-Za-z_$][\w$]*)\)?"
    r"(?:\+(?P<offset>\d+))?\)?"
)


class Place(NamedTuple):
    file: str
    line: int


NOWHERE = Place("", 0)


@dataclass(frozen=True)
class Statement:
    opcode: str  # "label" for a label, whose name is the one operand
    operands: tuple[str, ...] = ()
    place: Place = NOWHERE
    guard: str = ""  # "%p1" or "!%p1"
    merged: bool = False  # the optimiser made it from several lines; `place` is a nearby one


@dataclass(frozen=True)
class Entry:
    parameters: dict[str, slice]  # where each one lies in the packed arguments
    body: list[Statement]
    max_threads: int | None
    symbols: list[str]  # the data that it mentions


@dataclass(frozen=True)
class Data:
    space: str
    size: int
    dynamic: bool  # `extern __shared__`: its size comes with the launch
    initial: bytes = b""
    pointers: list[tuple[int, str, int]] = field(default_factory=list)  # (at, symbol, offset)


@dataclass(frozen=True)
class Ptx:
    entries: dict[str, Entry]
    data: dict[str, Data]


def parse(text: str, kernels: Iterable[str]) -> Ptx:
    """Parse a module, which must define each of the symbols in `kernels`."""
    files = dict(re.findall(r'\.file\s+(\d+)\s+"(.*?)"', text))
    text = re.sub(r"//.*", "", text)
    data = {found["name"]: parse_data(found) for found in DATA.finditer(text)}
    entries = {}
    for name, parameters, directives, body in ENTRY.findall(text):
        symbols = sorted(data.keys() & re.findall(r"[\w$]+", body))
        statements = parse_body(body, files)
        entries[name] = Entry(
            parse_parameters(parameters), statements, max_threads(directives), symbols
        )
    if missing := set(kernels) - entries.keys():
        raise UnsupportedError(f"The PTX of {missing.pop()} cannot be read. Check any inline asm.")
    return Ptx(entries, data)


def number(text: str) -> int | None:
    """The bits of a PTX literal, or None for anything else."""
    if re.fullmatch(r"0[fFdD][0-9A-Fa-f]{8,16}", text):
        return int(text[2:], 16)
    if re.fullmatch(r"-?(0[xX][0-9A-Fa-f]+|0[bB][01]+|[1-9]\d*|0)U?", text):
        return int(text.rstrip("U"), 0)
    return None


def items(operand: str) -> list[str]:
    """The members of `{a, b}` or `(a, b)`; a plain operand is its own only member."""
    return re.findall(r"[^\s,{}()]+", operand)


def max_threads(directives: str) -> int | None:
    found = re.search(r"\.maxntid ([\d, ]+)", directives)
    return math.prod(map(int, items(found[1]))) if found else None


def parse_parameters(text: str) -> dict[str, slice]:
    parameters, end = {}, 0
    for align, bits, name, count in PARAMETER.findall(text.strip()):
        width = int(bits) // 8
        padding = -end % int(align or width)  # up to the next multiple of the alignment
        start = end + padding
        end = start + width * int(count or 1)
        parameters[name] = slice(start, end)
    return parameters


def parse_body(text: str, files: dict[str, str]) -> list[Statement]:
    statements, place, merged = [], NOWHERE, False
    for file, line, label, code in PIECE.findall(text):
        if file:
            merged = line == "0"  # how LLVM marks code that comes from several lines
            if not merged:
                place = Place(file_name(files.get(file, "")), int(line))
        elif label:
            statements.append(Statement("label", (label,), place))
        elif not code.startswith("."):
            found = STATEMENT.fullmatch(code)
            if not found:
                reason = f"cannot read the PTX `{code}`."
                raise UnsupportedError(reason, file=place.file, line=place.line)
            operands = tuple(operand.strip() for operand in OPERAND.findall(found["operands"]))
            guard = found["guard"] or ""
            statements.append(Statement(found["opcode"], operands, place, guard, merged))
    return statements


def file_name(escaped: str) -> str:
    """PTX writes each byte of UTF-8 that is not ASCII as an octal escape."""
    raw = escaped.encode().decode("unicode_escape").encode("latin-1")
    return raw.decode(errors="replace").removeprefix("./")


def parse_data(found: re.Match[str]) -> Data:
    width = int(found["bits"]) // 8
    size = width * math.prod(int(n or 0) for n in re.findall(r"\[(\d*)\]", found["counts"]))
    initial, pointers = bytearray(), []
    for item in re.findall(r"[^\s,{}]+", found["initial"] or ""):
        pointer = POINTER.fullmatch(item)
        if pointer and pointer["byte_mask"] in (None, "FF"):  # the first byte of an address
            pointers.append((len(initial), pointer["symbol"], int(pointer["offset"] or 0)))
        initial += struct.pack("<Q", (number(item) or 0) % 2**64)[:width]
    if max([len(initial), *(at + 8 for at, _, _ in pointers)]) > size or width > 8:
        raise UnsupportedError(f"The PTX of the variable {found['name']} cannot be read.")
    return Data(found["space"], size, bool(found["extern"]), bytes(initial), pointers)
