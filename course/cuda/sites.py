"""Edits a program's host code, as LLVM IR, so that each mistake is seen and can be put at its line.

Before each call, and each access through a pointer, the program stores the number of that site. Its
arrays are padded and listed, and its accesses are tested against them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

from course.cuda import accesses, heap, ir, local_arrays, unset_variables
from course.cuda.accesses import Accesses, Bounds, Recent
from course.cuda.debuginfo import DebugInfo, Type, Variable
from course.cuda.local_arrays import LocalArrays
from course.cuda.lost_pointers import LostPointer, LostPointers
from course.cuda.pointers import Pointers

# Of these, the last argument is the size, and the memory is not set.
FRESH_ALLOCATORS = ("malloc", "aligned_alloc", *(n for n in heap.NEW if n.startswith("_Zna")))
ALLOCATORS = ("calloc", "realloc", *FRESH_ALLOCATORS, *heap.NEW)
DIVISIONS = ("sdiv", "udiv", "srem", "urem")
GLOBAL_PADDING = 64  # bytes
# The files and folders of the C++ library that work on the learner's arrays and their elements
ALGORITHMS = {"__algorithm", "__numeric", "swap.h", "constexpr_c_functions.h", "complex"}
NARROW_FLOATS = ("__half", "__nv_bfloat16")  # in the names of functions that have no file
DECLARATIONS = """
@__course_site = external thread_local global i32
declare void @__course_global(ptr, i64, i64, i32)
declare void @__course_fresh(ptr, i64, i64)"""
THREAD_LOCAL = "llvm.threadlocal.address.p0"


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
    bounds: Bounds | None = None  # what an access here must stay in
    lost: tuple[LostPointer, ...] = ()  # arguments that this call means to set, and cannot
    variable: Variable | None = None  # that is read here, and may not have been set


def mark_sites(
    module: ir.Module, is_own_file: Callable[[str], bool], finds_unset: bool = False
) -> list[Site]:
    """Returns the sites, by number. The first is where the program is before it reaches any other."""
    program = Program(module, is_own_file)
    own, debug = [], program.debug
    for function in module.definitions:
        file = debug.file(function.subprogram) if function.subprogram else ""
        if is_own_file(file) and "__device_stub__" not in function.name:
            own.append(OwnFunction(program, function, file))
        elif works_on_data(function, file):
            mark_algorithm(program, function)
    lost = LostPointers([each.pointers for each in own])
    for each in own:
        each.mark(lost)
        if finds_unset:
            unset_variables.watch(each.pointers, each.read_site)
        if each.function.name == "main":
            each.function.blocks[0].prepend(program.global_reports)
    if finds_unset:
        unset_variables.add_tests(module)
    heap.redirect_heap(module)
    heap.declared(module, THREAD_LOCAL, f"declare ptr @{THREAD_LOCAL}(ptr)")
    module.add(DECLARATIONS + local_arrays.DECLARATIONS)
    module.add(program.recent.definition())
    module.add(accesses.QUICK_TESTS.read_text(encoding="utf-8"))
    return program.sites


class Program:
    """What all the functions share: the sites, and the learner's global variables."""

    def __init__(self, module: ir.Module, is_own_file: Callable[[str], bool]) -> None:
        self.debug, self.sites, self.recent = DebugInfo(module), [Site()], Recent()
        self.is_own_file = is_own_file
        self.variables: dict[str, Variable] = {}
        self.sizes: dict[str, str] = {}  # of the arrays
        self.global_reports: list[ir.Instruction] = []
        for symbol, key in self.debug.global_keys().items():
            if self.debug.node(key).get("name") and is_own_file(file := self.debug.file(key)):
                variable = self.variables[symbol.value] = self.debug.variable(key)
                is_per_thread = any(word.startswith("thread_local") for word in symbol.qualifiers)
                if variable.type.shape and variable.size and not is_per_thread:
                    self.list_array(symbol, variable, file)
        # The host has only a stand-in for a __device__ variable, of which it may use no byte.
        for function in module.definitions:
            for call in function.calls("__cudaRegisterVar"):
                twin = call.operands[1].value
                if twin in self.variables and not self.variables[twin].type.const:
                    self.sizes[twin] = "0"

    def list_array(self, symbol: ir.Global, variable: Variable, file: str) -> None:
        symbol.pad(GLOBAL_PADDING)
        self.sizes[symbol.value] = str(variable.size)
        site = self.add_array(variable, file)
        arguments = f"ptr {symbol.value}, i64 {variable.size}, i64 {GLOBAL_PADDING}, i32 {site}"
        self.global_reports.append(ir.Instruction.new(f"call void @__course_global({arguments})"))

    def add(self, site: Site) -> int:
        self.sites.append(site)
        return len(self.sites) - 1

    def add_array(self, variable: Variable, file: str) -> int:
        element = variable.type if variable.type.shape else None
        return self.add(Site(file, variable.line, name=variable.name, element=element))


def instructions(lines: list[str]) -> list[ir.Instruction]:
    return [ir.Instruction.new(line) for line in lines]


def works_on_data(function: ir.Function, file: str) -> bool:
    if not file:
        return any(name in function.name for name in NARROW_FLOATS)
    return not ALGORITHMS.isdisjoint(PurePath(file).parts[-2:])


def mark_algorithm(program: Program, function: ir.Function) -> None:
    """The accesses of std::fill and its like are reported at the learner's current line."""
    pointers, edits = Pointers(function, program.debug, {}), ir.Edits()
    tests = Accesses(pointers, {}, program.recent, lambda *_: accesses.CURRENT_SITE)
    for each in function.instructions("load", "store"):
        if each.type != "ptr":
            edits[each] = [*instructions(tests.before_load_or_store(each)), each]
    for call in function.calls("llvm.mem", "memcmp"):
        edits[call] = [*instructions(tests.before_call(call)), call]
    function.edit(edits)
    tests.finish()


def holds_data(element: Type | None) -> bool:
    """New arrays of text and of pointers are not marked as unset. They hold zeros, as often by luck."""
    return not (element and (element.target or element.name == "char"))


def least_marked_size(element: Type | None) -> int:
    """Nor is one struct alone."""
    return 2 * element.size if element and not element.dtype else 0


def mark_as_fresh(pointer: str, size: str, element: Type | None) -> list[str]:
    if not holds_data(element):
        return []
    least_size = least_marked_size(element)
    return [f"call void @__course_fresh(ptr {pointer}, i64 {size}, i64 {least_size})"]


class OwnFunction:
    """One function of the learner's own."""

    def __init__(self, program: Program, function: ir.Function, file: str) -> None:
        self.program, self.function, self.file = program, function, file
        self.pointers = Pointers(function, program.debug, program.variables)
        self.arrays = LocalArrays(self.pointers)
        sizes = program.sizes | self.arrays.sizes
        self.tests = Accesses(self.pointers, sizes, program.recent, self.access_site)
        self.own_site = function.new_name("site")  # the address of this thread's
        self.stored_line: int | None = None  # one store serves a line, until a call or a label

    def mark(self, lost: LostPointers) -> None:
        edits: ir.Edits = {}
        # These are copies, so that what is put after an `invoke` is not itself marked.
        for block in [list(block.instructions) for block in self.function.blocks]:
            self.stored_line = None
            for each in block:
                if each.opcode == "#dbg_declare":
                    edits[each] = [each, *instructions(self.declare(each.declaration.address))]
                elif each.is_call:
                    edits[each] = self.mark_call(each, lost.at(each, self.pointers))
                elif before := self.before(each):
                    edits[each] = [*instructions(before), each]
        self.function.edit(edits)
        self.tests.finish()
        self.arrays.move(lambda variable: self.program.add_array(variable, self.file))
        first = f"{self.own_site} = call ptr @{THREAD_LOCAL}(ptr @__course_site)"
        self.function.blocks[0].prepend(instructions([first]))

    def place(self, location: str | None) -> tuple[str, int, int]:
        """The file, the line and the column. Code that clang or a library adds has line 0.

        The function's own file will not do: one that sets a global variable has none.
        """
        node = self.program.debug.node(location) if location else {}
        file = self.program.debug.file(node["scope"]) if node else ""
        if not self.program.is_own_file(file):
            return "", 0, 1
        return file, int(node.get("line", 0)), int(node.get("column", 1))

    def visit(self, site: Site) -> str:
        return f"store volatile i32 {self.program.add(site)}, ptr {self.own_site}, align 4"

    def access_site(self, location: str | None, bounds: Bounds) -> int:
        file, line, column = self.place(location)
        if not line:
            return accesses.CURRENT_SITE
        return self.program.add(Site(file, line, column=column, bounds=bounds))

    def read_site(self, load: ir.Instruction, variable: Variable) -> int:
        file, line, _ = self.place(load.location)
        return self.program.add(Site(file, line, variable=variable))

    def may_fail(self, instruction: ir.Instruction) -> bool:
        """Could the program crash here, or be found here in an endless loop?"""
        if instruction.opcode in ("load", "store"):
            return self.pointers.may_be_invalid(instruction.address)
        if instruction.opcode in ("br", "switch"):
            return instruction.attachment("llvm.loop") is not None
        return instruction.opcode in (*DIVISIONS, "atomicrmw", "cmpxchg")

    def before(self, instruction: ir.Instruction) -> list[str]:
        lines = []
        if self.may_fail(instruction):
            file, line, _ = self.place(instruction.location)
            if line and line != self.stored_line:
                lines.append(self.visit(Site(file, line)))
                self.stored_line = line
        if instruction.opcode in ("load", "store"):
            lines += self.tests.before_load_or_store(instruction)
        elif instruction.opcode == "ret":
            lines += self.tests.before_return(instruction)
        return lines

    def declare(self, address: str) -> list[str]:
        if address not in self.arrays.sizes or address in self.pointers.parameters:
            return []
        kind = self.pointers.variables[address].type
        return mark_as_fresh(address, self.arrays.sizes[address], kind) if kind.shape else []

    def name_of_vector(self, address: str) -> str:
        """For the memory that a call on it allocates. That of a vector of vectors may be any row."""
        variable = self.pointers.variables.get(address)
        return (
            variable.name
            if variable and "vector<" not in variable.type.name.partition("<")[2]
            else ""
        )

    def mark_call(
        self, call: ir.Instruction, lost: tuple[LostPointer, ...]
    ) -> list[ir.Instruction]:
        callee, pointers = call.callee, self.pointers
        if callee.startswith("llvm.") and not callee.startswith("llvm.mem"):
            return [call]
        name, element, before = "", None, []
        if callee in ALLOCATORS and call.result:
            name = pointers.name(pointers.holder_of(call.result))
            element = pointers.target_once_stored(call.result)
        elif (
            callee.startswith(accesses.VECTOR) or "6thrust13device_vector" in callee
        ) and call.operands:
            name = self.name_of_vector(call.operands[0].value)
        file, line, column = self.place(call.location)
        if line:
            is_cuda = "cuda" in callee or "cublas" in callee or "curand" in callee
            targets = tuple(
                pointers.target(argument.value) if is_cuda and argument.type == "ptr" else None
                for argument in call.operands
            )
            whole = tuple(pointers.is_one_variable(each.value) for each in call.operands)
            site = Site(file, line, callee, targets, name, element, column, whole, lost=lost)
            before.append(self.visit(site))
            self.stored_line = None
        if not call.attachment("annotation"):  # which is on clang's own clearing of a variable
            before += self.tests.before_call(call)
        after = []
        if callee in FRESH_ALLOCATORS and call.result:
            after = instructions(mark_as_fresh(call.result, call.operands[-1].value, element))
        if call.opcode == "invoke":  # it ends its block, so the rest goes where it carries on
            self.function.block(call.normal_label).prepend(after)
            after = []
        return [*instructions(before), call, *after]
