"""Functions of LLVM IR, and their blocks."""

import itertools
import re
from dataclasses import dataclass

from course.cuda.ir import syntax
from course.cuda.ir.instructions import Instruction
from course.cuda.ir.syntax import NAME, STRING, split, unreadable

HEADER = re.compile(rf'(?:define|declare) ([^"@]*(?:{STRING}[^"@]*)*) @({NAME})\(')
BEFORE_ATTRIBUTES = re.compile(r"\)(?: (?:local_)?unnamed_addr)?(?: addrspace\(\d+\))?")
# A blank line goes with the label after it. The cases of a `switch` and the last line of an `invoke`
# are indented further than an instruction; so are debug records, but those start with #.
BETWEEN_STATEMENTS = re.compile(r"\n(?<!\n\n)(?!    [^#]|  \])")
LABEL = re.compile(rf"\n*({NAME}):")
DEBUG_RECORD = re.compile(r"\n    #dbg_.*")
ALIAS_TAG = re.compile(r", !tbaa(?:\.struct)? !\d+(?=[^\"\n]*(?:\n|\Z))")

# What takes the place of each of some instructions. To add to one, include it in its own list.
Edits = dict[Instruction, list[Instruction]]


@dataclass
class Block:
    label: str  # as a branch names it, with its %
    heading: str  # the label's line; the first block may have none
    instructions: list[Instruction]

    def __str__(self) -> str:
        lines = [instruction.text for instruction in self.instructions]
        return "\n".join([self.heading, *lines] if self.heading else lines)

    def prepend(self, instructions: list[Instruction]) -> None:
        """Insert as early as LLVM allows, which is after any `phi`."""
        phis = sum(1 for instruction in self.instructions if instruction.opcode == "phi")
        self.instructions[phis:phis] = instructions


def read_blocks(body: str) -> list[Block]:
    blocks = [Block("", "", [])] if body.startswith(" ") else []
    for statement in BETWEEN_STATEMENTS.split(body) if body else []:
        if statement.startswith(" "):
            blocks[-1].instructions.append(Instruction(statement))
        elif label := LABEL.match(statement):
            blocks.append(Block(f"%{label[1]}", statement, []))
        else:
            raise unreadable(statement)
    return blocks


class Symbol:
    """What a linker sees of a function or a global variable."""

    name: str
    is_definition: bool
    qualifiers: list[str]  # such as `internal` and `addrspace(3)`

    @property
    def is_local(self) -> bool:
        """Is it hidden from other modules?"""
        return "internal" in self.qualifiers or "private" in self.qualifiers

    @property
    def is_unique(self) -> bool:
        """Is it not one of those, such as inline functions, of which a linker keeps any one copy?"""
        shared = ("linkonce", "weak", "common", "appending", "available_externally")
        return not any(word.startswith(shared) for word in self.qualifiers)


class Function(Symbol):
    """A definition, or a declaration, which has no body."""

    def __init__(self, text: str) -> None:
        self._set_text(text)
        self._numbers = itertools.count()
        self._taken: set[str] | None = None

    def _set_text(self, text: str) -> None:
        self._header, _, body = text.partition("\n")
        found = HEADER.match(self._header)
        if not found:
            raise unreadable(self._header)
        self.value = f"@{found[2]}"  # as an operand names it
        self.name = syntax.unquote(found[2])
        self.is_definition = text.startswith("define")
        self._before_name, self._parameters_start = found[1], found.end()
        self.qualifiers = found[1].split()
        self._body = body.removesuffix("\n}")  # as it was read
        self._blocks: list[Block] | None = None

    def __str__(self) -> str:
        return f"{self._header}\n{self._body_now()}\n}}" if self.is_definition else self._header

    def _body_now(self) -> str:
        return self._body if self._blocks is None else "\n".join(map(str, self._blocks))

    @property
    def is_kernel(self) -> bool:
        return "ptx_kernel" in self.qualifiers

    @property
    def return_type(self) -> str:
        *before, last = split(self._before_name, " ")
        return f"{before[-1]} {last}" if last.startswith("addrspace(") else last

    @property
    def parameter_types(self) -> list[str]:
        parameters = split(self._header[self._parameters_start :])
        return [syntax.take_type(each)[0] for each in parameters if each != "..."]

    @property
    def subprogram(self) -> str | None:
        """The key of its debug information."""
        return syntax.attachment(self._header, "dbg")

    @property
    def blocks(self) -> list[Block]:
        if self._blocks is None:
            self._blocks = read_blocks(self._body)
        return self._blocks

    def block(self, label: str) -> Block:
        for block in self.blocks:
            if block.label == label:
                return block
        raise unreadable(f"label {label}")

    def instructions(self, *opcodes: str) -> list[Instruction]:
        """Those with any of these opcodes, in order. With no opcodes, all of them."""
        if not opcodes:
            return [each for block in self.blocks for each in block.instructions]
        if not self._may_hold(opcodes):
            return []
        return [i for block in self.blocks for i in block.instructions if i.opcode in opcodes]

    def calls(self, *prefixes: str) -> list[Instruction]:
        """Each `call` and `invoke` of a function whose name starts with one of these."""
        if not self._may_hold(prefixes):
            return []
        return [i for i in self.instructions("call", "invoke") if i.callee.startswith(prefixes)]

    def _may_hold(self, words: tuple[str, ...]) -> bool:
        """A search of the text is far quicker than reading the blocks, and rules out most functions."""
        return self._blocks is not None or any(word in self._body for word in words)

    def definitions(self) -> dict[str, Instruction]:
        """The instruction that gives each %name its value."""
        return {each.result: each for each in self.instructions() if each.result}

    def new_name(self, stem: str) -> str:
        """A %name that is not in use."""
        if self._taken is None:
            self._taken = set(self.definitions())
        while (name := f"%course.{stem}.{next(self._numbers)}") in self._taken:
            pass  # it was made before the optimiser ran
        return name

    def edit(self, edits: Edits) -> None:
        for block in self.blocks if edits else []:
            block.instructions = [
                new for old in block.instructions for new in edits.get(old, (old,))
            ]

    def add_attribute(self, attribute: str) -> None:
        start = self._parameters_start
        end = start + len(", ".join(split(self._header[start:])))
        found = BEFORE_ATTRIBUTES.match(self._header, end)
        if not found:
            raise unreadable(self._header)
        self._header = f"{self._header[: found.end()]} {attribute}{self._header[found.end() :]}"

    def define(
        self, parameters: list[str], attributes: str, lines: list[str], is_local: bool = False
    ) -> None:
        """Turn a declaration into a definition."""
        start = "define internal" if is_local else "define"
        header = f"{start} {self.return_type} {self.value}({', '.join(parameters)}) {attributes} {{"
        self._set_text("\n  ".join([header, *lines]) + "\n}")

    def drop_debug_records(self) -> None:
        self._drop(DEBUG_RECORD)

    def drop_alias_tags(self) -> None:
        self._drop(ALIAS_TAG)

    def _drop(self, pattern: re.Pattern[str]) -> None:
        """From the text, because this is done to every function of a large module."""
        self._body, self._blocks = pattern.sub("", self._body_now()), None
