"""One instruction of LLVM IR."""

import re
from typing import NamedTuple

from course.cuda.ir import syntax
from course.cuda.ir.syntax import NAME, STRING, Operand, read_operand, read_type, split, unreadable
from course.errors import ToolError

START = re.compile(rf" +(?:(%{NAME}) = )?(?:(?:must|no)?tail )?(#?[a-z_]+)[ (]?")
FLAGS = re.compile(r"(?:(?:atomic|volatile|inbounds|nusw|nuw|inrange\([^)]*\)) )*")
ORDERING = re.compile(
    rf"(?: syncscope\({STRING}\))? (?:unordered|monotonic|acquire|release|seq_cst)(?=, align )"
)
# The arguments follow a name, the constraints of inline assembly, or a constant address.
CALLEE = re.compile(rf'(?:[^"]|{STRING})*?(?:@({NAME})|%{NAME}|{STRING}| null| undef| poison|\))\(')
NORMAL_LABEL = re.compile(rf"\n +to label (%{NAME}) unwind ")
LOCAL_NAME = re.compile(rf"(%{NAME})|{STRING}")
CONSTANT_EXPRESSION = re.compile(r"([a-z]+ (?:[a-z]+ |inrange\([^)]*\) )*)\((.*)\)")


class Parts(NamedTuple):
    type: str  # that is allocated, loaded, stored or indexed
    operands: tuple[Operand, ...]  # of a call, its arguments
    align: int | None


class Declaration(NamedTuple):
    """A `#dbg_declare` record: where a variable of the source is kept."""

    address: str
    variable: str  # the key of a metadata node
    location: str  # likewise


class Instruction:
    """The result and the opcode are read at once, and the rest when it is first asked for.

    Only the instructions that have to do with memory, and calls, can be taken apart.
    """

    __slots__ = ("_callee", "_parts", "_rest", "opcode", "result", "text")

    def __init__(self, text: str) -> None:
        start = START.match(text)
        if not start:
            raise unreadable(text)
        self.text = text  # with its indent; an `invoke` or a `switch` has several lines
        self.result: str = start[1] or ""
        self.opcode: str = start[2]
        self._rest = start.end()
        self._parts: Parts | None = None
        self._callee: str | None = None

    @classmethod
    def new(cls, text: str, location: str | None = None) -> "Instruction":
        return cls(f"  {text}, !dbg {location}" if location else f"  {text}")

    @classmethod
    def from_constant(cls, value: str) -> "Instruction | None":
        """A constant expression, as the instruction that computes the same. None for other values."""
        found = CONSTANT_EXPRESSION.fullmatch(value)
        return cls.new(found[1] + found[2]) if found else None

    def __repr__(self) -> str:
        return f"Instruction({self.text!r})"

    @property
    def parts(self) -> Parts:
        if self._parts is None:
            try:
                self._parts = self._read_call() if self.is_call else self._read_memory_operation()
            except ToolError:
                raise unreadable(self.text) from None  # show all of it, not just one operand
        return self._parts

    @property
    def type(self) -> str:
        return self.parts.type

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.parts.operands

    @property
    def align(self) -> int | None:
        return self.parts.align

    @property
    def address(self) -> str:
        """The pointer that a `load`, a `store` or a `getelementptr` goes through."""
        return self.parts.operands[1 if self.opcode == "store" else 0].value

    @property
    def is_call(self) -> bool:
        return self.opcode in ("call", "invoke")

    @property
    def callee(self) -> str:
        """The name of the function that is called. Empty for a function pointer or assembly."""
        if self._callee is None:
            self._callee = syntax.unquote(self._find_callee()[1] or "")
        return self._callee

    @property
    def normal_label(self) -> str:
        """Where an `invoke` carries on if nothing is thrown."""
        if found := NORMAL_LABEL.search(self.text):
            return found[1]
        raise unreadable(self.text)

    @property
    def declaration(self) -> Declaration:
        fields = split(self.text[self._rest :])
        if self.opcode != "#dbg_declare" or len(fields) != 4:
            raise unreadable(self.text)
        address, variable, _expression, location = fields
        if address.startswith("!"):  # an empty node: the variable was in code that clang dropped
            return Declaration("poison", variable, location)
        return Declaration(read_operand(address).value, variable, location)

    @property
    def location(self) -> str | None:
        """The key of the node with its line and column."""
        return syntax.attachment(self.text, "dbg")

    def attachment(self, kind: str) -> str | None:
        return syntax.attachment(self.text, kind)

    def local_names(self) -> list[str]:
        """Every %name after the opcode, whatever the opcode: values, labels and types."""
        return [name for name in LOCAL_NAME.findall(self.text, self._rest) if name]

    @property
    def global_names(self) -> list[str]:
        return re.findall(f"@{NAME}", self.text)

    def annotate(self, label: str) -> None:
        """Attach a string that the optimiser will keep with the instruction."""
        self.text += f', !annotation !{{!"{label}"}}'

    def set_align(self, align: int) -> None:
        before, _, after = self.text.rpartition(f", align {self.align}")
        if not before:
            raise unreadable(self.text)
        self.text, self._parts = f"{before}, align {align}{after}", None

    def set_arguments(self, arguments: list[Operand]) -> None:
        start = self._find_callee().end()
        end = start + len(", ".join(split(self.text[start:])))
        self.text = self.text[:start] + ", ".join(map(str, arguments)) + self.text[end:]
        self._parts = None

    def _find_callee(self) -> re.Match[str]:
        if self.is_call and (found := CALLEE.match(self.text, self._rest)):
            return found
        raise unreadable(self.text)

    def _read_call(self) -> Parts:
        arguments = split(self.text[self._find_callee().end() :])
        return Parts("", tuple(map(read_operand, arguments)), None)

    def _read_memory_operation(self) -> Parts:
        flags = FLAGS.match(self.text, self._rest)
        assert flags, "there may be none"
        rest = self.text[flags.end() :]
        fields = split(ORDERING.sub("", rest) if "atomic" in flags[0] else rest)
        while fields and fields[-1].startswith(("!", "addrspace(")):
            fields.pop()
        align = None
        if fields and fields[-1].startswith("align "):
            align = int(fields.pop().removeprefix("align "))
        match self.opcode, fields:
            case "load", [type_, address] if align:
                return Parts(read_type(type_), (read_operand(address),), align)
            case "store", [value, address] if align:
                stored = read_operand(value)
                return Parts(stored.type, (stored, read_operand(address)), align)
            case "getelementptr", [type_, *operands] if operands:
                return Parts(read_type(type_), tuple(map(read_operand, operands)), None)
            case "alloca", [type_, *count] if align:
                return Parts(read_type(type_), tuple(map(read_operand, count)), align)
        raise unreadable(self.text)
