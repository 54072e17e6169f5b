"""Edits a program's host code, as LLVM IR, so that each mistake can be put at its line.

Before each call, and each access through a pointer, the program stores the number of that site. It
also reports its arrays as they come and go.
"""

from collections.abc import Callable
from dataclasses import dataclass

from course.cuda import ir
from course.cuda.debuginfo import DebugInfo, Type
from course.cuda.pointers import Pointers

# The mangled names of `new` and `delete`, with and without []. A size is m, or y on Windows.
NEW = ("_Znwm", "_Znam", "_Znwy", "_Znay")
DELETE = ("_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm", "_ZdlPvy", "_ZdaPvy")
ALLOCATORS = ("malloc", "calloc", "realloc", *NEW)
RELEASERS = ("free", "realloc", *DELETE)
DIVISIONS = ("sdiv", "udiv", "srem", "urem")
MARKABLE_DTYPES = ("f4", "f8", "c8", "c16")  # these have a NaN to spare, which can mean "unset"
CURRENT_SITE = -1  # in place of a site's number
DECLARATIONS = """
@__course_site = external global i32
declare void @__course_array(ptr, i64, i32, i32)
declare void @__course_forget(ptr)"""


@dataclass(frozen=True)
class Site:
    file: str = ""
    line: int = 0
    callee: str = ""
    targets: tuple[Type | None, ...] = ()  # what each argument points at, where the source says
    name: str = ""  # of an array that is made here
    element: Type | None = None
    column: int = 1
    whole: tuple[bool, ...] = ()  # for each argument: it is the address of one variable


def mark_sites(module: ir.Module, is_own_file: Callable[[str], bool]) -> list[Site]:
    """Returns the sites, by number. The first is where the program is before it reaches any other."""
    debug, sites = DebugInfo(module), [Site()]
    global_types, global_reports = {}, []
    for symbol, key in debug.global_keys().items():
        if debug.node(key).get("name") and is_own_file(file := debug.file(key)):
            variable = debug.variable(key)
            global_types[symbol.value] = variable.type
            if variable.type.shape and variable.size:
                global_reports.append(report_array(symbol.value, str(variable.size), len(sites)))
                sites.append(Site(file, variable.line, name=variable.name, element=variable.type))
    for function in module.definitions:
        subprogram = function.subprogram
        file = debug.file(subprogram) if subprogram else ""
        if not is_own_file(file) or "__device_stub__" in function.name:
            follow_library_memory(function)
            continue
        OwnFunction(function, file, debug, global_types, sites).mark()
        if function.name == "main":
            function.blocks[0].prepend(global_reports)
    module.add(DECLARATIONS)
    return sites


def report_array(pointer: str, size: str, site: int, mark_unset: bool = False) -> ir.Instruction:
    arguments = f"ptr {pointer}, i64 {size}, i32 {site}, i32 {int(mark_unset)}"
    return ir.Instruction.new(f"call void @__course_array({arguments})")


def forget_array(release: ir.Instruction) -> ir.Instruction:
    return ir.Instruction.new(f"call void @__course_forget({release.operands[0]})")


def followed_by(
    function: ir.Function, call: ir.Instruction, after: list[ir.Instruction]
) -> list[ir.Instruction]:
    """What replaces a call. An `invoke` ends its block, so what follows it goes where it carries on."""
    if call.opcode == "invoke":
        function.block(call.normal_label).prepend(after)
        return [call]
    return [call, *after]


def follow_library_memory(function: ir.Function) -> None:
    """The memory of a std::vector is reported too, as made at the learner's current line."""
    edits: ir.Edits = {}
    for call in function.calls("_Zn", "_Zd"):
        if call.callee in DELETE:
            edits[call] = [forget_array(call), call]
        elif call.callee in NEW:
            report = report_array(call.result, call.operands[0].value, CURRENT_SITE)
            edits[call] = followed_by(function, call, [report])
    function.edit(edits)


class OwnFunction:
    """One function of the learner's own. Its sites are added to `sites`."""

    def __init__(
        self,
        function: ir.Function,
        file: str,
        debug: DebugInfo,
        global_types: dict[str, Type],
        sites: list[Site],
    ) -> None:
        self.function, self.file, self.debug, self.sites = function, file, debug, sites
        self.pointers = Pointers(function, debug, global_types)
        self.stack_arrays: set[str] = set()  # that have been reported
        self.stored_line: int | None = None  # one store serves a line, until a call or a label

    def mark(self) -> None:
        edits: ir.Edits = {}
        # These are copies, so that what is put after an `invoke` is not itself marked.
        for instructions in [list(block.instructions) for block in self.function.blocks]:
            self.stored_line = None
            for instruction in instructions:
                if instruction.opcode == "#dbg_declare":
                    edits[instruction] = [instruction, *self.report_stack_array(instruction)]
                elif instruction.is_call:
                    edits[instruction] = self.mark_call(instruction)
                elif self.may_fail(instruction):
                    line, _ = self.place(instruction.location)
                    if line and line != self.stored_line:
                        edits[instruction] = [self.visit(Site(self.file, line)), instruction]
                        self.stored_line = line
        self.function.edit(edits)

    def place(self, location: str | None) -> tuple[int, int]:
        """The line and the column. Code that clang adds of its own has line 0."""
        node = self.debug.node(location) if location else {}
        return int(node.get("line", 0)), int(node.get("column", 1))

    def add(self, site: Site) -> int:
        self.sites.append(site)
        return len(self.sites) - 1

    def visit(self, site: Site) -> ir.Instruction:
        return ir.Instruction.new(
            f"store volatile i32 {self.add(site)}, ptr @__course_site, align 4"
        )

    def may_fail(self, instruction: ir.Instruction) -> bool:
        """Could the program crash here, or be found here in an endless loop?"""
        if instruction.opcode in ("load", "store"):
            return self.pointers.may_be_invalid(instruction.address)
        if instruction.opcode in ("br", "switch"):
            return instruction.attachment("llvm.loop") is not None
        return instruction.opcode in DIVISIONS

    def mark_call(self, call: ir.Instruction) -> list[ir.Instruction]:
        callee, before = call.callee, []
        line, column = self.place(call.location)
        ends_a_lifetime = callee.startswith("llvm.lifetime.end")
        if callee in RELEASERS or (ends_a_lifetime and call.operands[0].value in self.stack_arrays):
            before.append(forget_array(call))
        if line and (not callee.startswith("llvm.") or callee.startswith("llvm.mem")):
            is_cuda = "cuda" in callee or "cublas" in callee
            targets = tuple(
                self.pointers.target(argument.value) if is_cuda and argument.type == "ptr" else None
                for argument in call.operands
            )
            whole = tuple(self.pointers.is_one_variable(each.value) for each in call.operands)
            site = Site(self.file, line, callee, targets, column=column, whole=whole)
            before.append(self.visit(site))
            self.stored_line = None
        if callee in ALLOCATORS and call.result:
            return before + followed_by(self.function, call, self.report_allocation(call, line))
        return [*before, call]

    def report_stack_array(self, record: ir.Instruction) -> list[ir.Instruction]:
        address, key, location = record.declaration
        alloca, kind = self.pointers.alloca(address), self.pointers.variable_types[address]
        if not (kind.shape and alloca and alloca.type.startswith("[")):
            return []
        variable = self.debug.variable(key)
        if not variable.size:
            return []
        self.stack_arrays.add(address)
        line, _ = self.place(location)
        site = self.add(Site(self.file, line, name=variable.name, element=kind))
        return [report_array(address, str(variable.size), site, kind.dtype in MARKABLE_DTYPES)]

    def report_allocation(self, call: ir.Instruction, line: int) -> list[ir.Instruction]:
        # Each allocator's last argument is a size. `calloc` has a count before it.
        count = call.operands[0].value if call.callee == "calloc" else "1"
        size = self.function.new_name("size")
        element = self.pointers.target_once_stored(call.result)
        has_values = call.callee in ("calloc", "realloc")
        mark_unset = not has_values and element is not None and element.dtype in MARKABLE_DTYPES
        site = self.add(Site(self.file, line, element=element))
        return [
            ir.Instruction.new(f"{size} = mul i64 {count}, {call.operands[-1].value}"),
            report_array(call.result, size, site, mark_unset),
        ]
