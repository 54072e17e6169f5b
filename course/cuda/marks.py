"""Edits LLVM IR for the debugger, so that a trace tells of the source's lines and variables.

A mark is a made-up PTX instruction, `mark number, value`, which the optimiser must keep in order.
One starts each line and one declares each variable. A plain scalar stays in a register, where it
gets the usual checks, and a mark reports each value that it takes. Any other variable is kept in
memory, where the trace sees every store to it, through whatever pointer.
"""

import functools
from dataclasses import dataclass, field, replace
from pathlib import Path

from course.cuda import ir
from course.cuda.debuginfo import DebugInfo, Type, Variable, flags_of
from course.cuda.instrument import escaping
from course.cuda.source import Source, read_source

JUMP_WORDS = (b"break", b"continue", b"return", b"goto")
WAITING_WORDS = ("sync", "barrier")  # in the name of a function that may wait for other threads
NOT_ACTIONS = ("alloca", "phi", "unreachable")
KEEP_STORES = 'call void asm sideeffect "", "~{memory}"()'


@dataclass(frozen=True, eq=False)
class Local:
    """A variable or a parameter of the source."""

    variable: Variable
    scope: str  # the key of the function or the braces that it belongs to
    is_parameter: bool
    is_in_memory: bool
    referent: Type | None  # of a reference, whose own value is an address


@dataclass(frozen=True)
class LineMark:
    source: Source
    line: int
    function: str
    scopes: tuple[str, ...]  # around it, from the function inwards
    starts_turn: bool = field(default=False, compare=False)  # it is the `i++` of a `for`


@dataclass(frozen=True)
class DeclarationMark:
    """Its value is the variable's address, if that is in memory."""

    local: Local


@dataclass(frozen=True)
class AssignmentMark:
    """Its value is the variable's new one."""

    local: Local
    is_constant: bool  # the source spells that value out


Mark = LineMark | DeclarationMark | AssignmentMark


def code_from(source: Source, line: int, column: int) -> bytes:
    """The rest of a line. clang counts columns in bytes."""
    lines, index = source.text.split("\n"), line - source.first_line
    return lines[index].encode(errors="replace")[column - 1 :] if 0 <= index < len(lines) else b""


class Marker:
    def __init__(self, source: Source, debug: DebugInfo) -> None:
        self.source, self.debug = source, debug
        self.marks: list[Mark] = []
        self.source_named = functools.cache(self.find_source)

    def find_source(self, file: str) -> Source | None:
        """The source or a header beside it. A library's code is stepped over."""
        if Path(file) == Path(self.source.name.replace("\\", "/").replace('"', "'")):
            return self.source
        if self.source.folder and Path(file).resolve().parent == self.source.folder.resolve():
            return read_source(Path(file))
        return None

    def new(self, mark: Mark, value: str = "0") -> str:
        self.marks.append(mark)
        text = f"mark {len(self.marks) - 1}, $0;"
        return f'call void asm sideeffect "{text}", "l,~{{memory}}"(i64 {value}) convergent'

    def line_mark(self, scope: str, line: int) -> LineMark | None:
        source = self.source_named(self.debug.file(scope))
        if not source or not line:
            return None
        scopes = [scope]
        while "spFlags" not in (node := self.debug.node(scopes[0])):  # only a function has those
            scopes.insert(0, node["scope"])
        return LineMark(source, line, node.get("name", ""), tuple(scopes))

    def line_of(self, instruction: ir.Instruction) -> LineMark | None:
        """None for the housekeeping that clang adds, which a reader would not call a step."""
        is_declaration = instruction.opcode == "#dbg_declare"
        location = instruction.declaration.location if is_declaration else instruction.location
        names = instruction.local_names()
        is_cleanup = any(name.startswith("%cleanup.dest") for name in names)
        if not location or is_cleanup or instruction.opcode in NOT_ACTIONS:
            return None
        node = self.debug.node(location)
        if not (mark := self.line_mark(node["scope"], int(node.get("line", 0)))):
            return None
        code = code_from(mark.source, mark.line, int(node.get("column", 1)))
        is_plain_jump = instruction.opcode == "br" and len(names) == 1
        if code.startswith(b"}") or (is_plain_jump and not code.startswith(JUMP_WORDS)):
            return None
        return mark

    def mark_lines(self, function: ir.Function, heading: LineMark) -> None:
        edits: ir.Edits = {}
        for block in function.blocks:
            current = heading if block is function.blocks[0] else None
            for instruction in block.instructions:
                lines = []
                if (mark := self.line_of(instruction)) and mark != current:
                    starts_turn = not current and block.label.startswith("%for.inc")
                    lines.append(self.new(replace(mark, starts_turn=starts_turn)))
                    current = mark
                if instruction.opcode == "ret":
                    lines.append(KEEP_STORES)
                edits[instruction] = [*map(ir.Instruction.new, lines), instruction]
                if instruction.is_call and self.may_run_other_lines(instruction.callee):
                    current = None
        function.edit(edits)
        function.blocks[0].prepend([ir.Instruction.new(self.new(heading))])

    def may_run_other_lines(self, callee: str) -> bool:
        return callee in self.debug.subprograms or any(word in callee for word in WAITING_WORDS)

    def mark_variables(self, function: ir.Function) -> None:
        on_stack = {alloca.result for alloca in function.instructions("alloca")}
        in_registers = on_stack - escaping(function)
        edits: ir.Edits = {}
        scalars: dict[str, Local] = {}  # by address
        for record in function.instructions("#dbg_declare"):
            address, key, _ = record.declaration
            variable = self.debug.variable(key, expand=True)
            if not variable.name or variable.name.startswith("__"):
                continue  # the compiler's own
            kind = variable.type
            is_scalar = address in in_registers and kind.dtype and not kind.shape and kind.size <= 8
            scope = self.debug.node(key)["scope"]
            local = Local(
                variable,
                scope,
                self.debug.is_parameter(key),
                not is_scalar,
                self.debug.referent(key),
            )
            if is_scalar:
                scalars[address] = local
            lines = self.declare(function, address, local)
            edits[record] = [record, *map(ir.Instruction.new, lines)]
        for store in function.instructions("store"):
            if store.address in scalars:
                is_constant = not store.operands[0].value.startswith("%")
                mark = AssignmentMark(scalars[store.address], is_constant)
                lines = self.assign(function, store.address, mark)
                edits[store] = [store, *map(ir.Instruction.new, lines)]
        function.edit(edits)

    def declare(self, function: ir.Function, address: str, local: Local) -> list[str]:
        if not local.is_in_memory:
            return [self.new(DeclarationMark(local))]
        number = function.new_name("address")
        return [
            f"{number} = ptrtoint ptr {address} to i64",
            self.new(DeclarationMark(local), number),
        ]

    def assign(self, function: ir.Function, address: str, mark: AssignmentMark) -> list[str]:
        bits = 8 * mark.local.variable.size
        value, widened = function.new_name("value"), function.new_name("widened")
        widen = "bitcast" if bits == 64 else "zext"
        return [
            f"{value} = load i{bits}, ptr {address}, align {bits // 8}",
            f"{widened} = {widen} i{bits} {value} to i64",
            self.new(mark, widened),
        ]


def add_marks(module: ir.Module, debug: DebugInfo, source: Source) -> list[Mark]:
    """Gives what each number stands for. It comes before the checks, which drop the declarations."""
    marker = Marker(source, debug)
    for function in module.definitions:
        key = function.subprogram
        if not key or "DIFlagArtificial" in flags_of(debug.node(key)):
            continue
        if heading := marker.line_mark(key, int(debug.node(key).get("line", 0))):
            # The optimiser would drop a variable's last stores, knowing that its life ends.
            function.edit({call: [] for call in function.calls("llvm.lifetime.")})
            marker.mark_lines(function, heading)
            marker.mark_variables(function)
    return marker.marks
