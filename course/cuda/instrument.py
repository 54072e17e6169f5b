"""Edits LLVM IR so that the optimiser cannot erase a learner's mistakes.

An optimiser assumes that code is right. It drops a sum that was never set to zero, a store past the
end of a local array, and a shared tile that nobody reads. These edits keep each one visible, through
made-up PTX instructions that only the simulator sees: `unset`, `blank`, `use` and `overrun`. Where the
optimiser can prove that a check passes, the check disappears.
"""

import itertools
from collections import Counter

from course.cuda import ir, rows
from course.cuda.debuginfo import DebugInfo, Variable, local_symbol, number_of
from course.errors import UnsupportedError

HELPERS = """
define internal void @course.bounds(i64 %offset, i64 %size, i32 %variable) alwaysinline {
  %outside = icmp uge i64 %offset, %size
  br i1 %outside, label %report, label %fine
report:
  call void asm sideeffect "overrun $0, $1;", "l,r"(i64 %offset, i32 %variable) #9999
  br label %fine
fine:
  ret void
}
define internal void @course.room(ptr %pointer) alwaysinline {
  %room = call i64 @llvm.objectsize.i64.p0(ptr %pointer, i1 false, i1 true, i1 false)
  %outside = icmp eq i64 %room, 0
  br i1 %outside, label %report, label %fine
report:
  call void asm sideeffect "overrun $0, -1;", "l"(ptr %pointer) #9999
  br label %fine
fine:
  ret void
}
define internal void @course.use(ptr %flag) alwaysinline {
  %mark = load i32, ptr %flag
  %unset = icmp ne i32 %mark, 0
  br i1 %unset, label %report, label %fine
report:
  call void asm sideeffect "use $0;", "r"(i32 %mark) #9999
  br label %fine
fine:
  ret void
}
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)
attributes #9999 = { nounwind memory(inaccessiblemem: write) }
attributes #9996 = { nounwind willreturn memory(inaccessiblemem: write) }
"""
BY_ADDRESS = -1  # in place of a variable's number, where `overrun` has an address and not an offset
CONSTRAINTS = {"i16": "h", "i32": "r", "i64": "l", "float": "f", "double": "d"}  # of inline PTX
MEMSET = "llvm.memset.p0.i64"
UNSET_BYTE = "%unset."  # starts the name of each value that fills an unset variable


def inline_everything(module: ir.Module) -> None:
    """Leave each kernel as one function, with line numbers and no other debug information."""
    for group in module.attribute_groups:
        group.discard("noinline")
    for function in module.definitions:
        if not function.is_kernel:
            function.add_attribute("alwaysinline")
    module.set_debug_level("DebugDirectivesOnly")


def add_checks(module: ir.Module, debug: DebugInfo) -> None:
    for variable in module.globals:
        if variable.is_shared and "internal" in variable.qualifiers:
            variable.qualifiers.remove("internal")  # or stores that nobody reads would be dropped
    rows.check_rows(module, debug)
    any_array_is_lent = any(map(lends_an_array, module.definitions))
    for function in module.definitions:
        # This attribute forbids loads that the source does not make, which would look like races.
        function.add_attribute("sanitize_thread")
        check_locals(function, debug)
        if any_array_is_lent:
            check_pointers(function)
    module.add(HELPERS)
    if not any(function.name == MEMSET for function in module.functions):
        module.add(f"declare void @{MEMSET}(ptr, i8, i64, i1)")


def written_accesses(function: ir.Function) -> list[tuple[ir.Instruction, str]]:
    """Each load and store, with its location. Those with none are clang's own, not the source's."""
    accesses = function.instructions("load", "store")
    return [(access, location) for access in accesses if (location := access.location)]


def located(lines: list[str], location: str) -> list[ir.Instruction]:
    return [ir.Instruction.new(line, location) for line in lines]


def check_locals(function: ir.Function, debug: DebugInfo) -> None:
    """Mark a function's variables as unset where they are declared, and bound its arrays."""
    allocas = {alloca.result: alloca for alloca in function.instructions("alloca")}
    records = {record: record.declaration for record in function.instructions("#dbg_declare")}
    edits: ir.Edits = {record: [] for record in records}
    # Each of these is by the variable's address. The names of a structured binding share one.
    names = Counter(address for address, _, _ in records.values())
    keys = {
        address: key
        for address, key, _ in records.values()
        if address in allocas and names[address] == 1 and not debug.is_parameter(key)
    }
    if not keys:
        function.edit(edits)
        return
    variables = {address: debug.variable(key) for address, key in keys.items()}
    shuffled = offered_to_shuffles(function)
    scalars = {address for address, v in variables.items() if v.type.dtype and not v.type.shape}
    flagged = scalars - shuffled - escaping(function)
    flags = {address: f"%flag.{number_of(keys[address])}" for address in flagged}
    # A fragment is one array, `x`. The optimiser can drop a row check from a loop that overruns it.
    bounded = {address for address, v in variables.items() if v.type.shape or v.type.is_fragment}
    arrays = elements_of(function, bounded)

    for address, key in keys.items():
        alloca = allocas[address]
        alloca.annotate(local_symbol(key))
        if address in flags:
            edits[alloca] = [ir.Instruction.new(f"{flags[address]} = alloca i32, align 4"), alloca]
    for record, (address, key, location) in records.items():
        if address in keys:
            variable, flag = debug.variable(key), flags.get(address)
            lines = mark_unset(address, variable, number_of(key), flag)
            edits[record] = located(lines, location)
    for access, location in written_accesses(function):
        address = access.address
        if address in flags and access.opcode == "load":
            lines = [f"call void @course.use(ptr {flags[address]})"]
        elif address in flags:
            lines = [f"store i32 0, ptr {flags[address]}, align 4"]
        elif array := arrays.get(address):
            size, number = variables[array].size, number_of(keys[array])
            lines = check_bounds(function, address, array, size, number)
        else:
            continue
        edits[access] = [*located(lines, location), access]
    function.edit(edits)
    check_stored_members(function, {a for a in variables.keys() - flags if is_soft(variables[a])})


def check_stored_members(function: ir.Function, variables: set[str]) -> None:
    """`out[i] = v.x` uses that member, though in PTX it looks like part of a copy of `v`."""
    copies = function.calls("llvm.memcpy", "llvm.memset")
    stores = function.instructions("store")
    assigned = {store.address for store in stores if store.type.startswith("<")}
    assigned |= {
        copy.operands[0].value
        for copy in copies
        if not copy.operands[1].value.startswith(UNSET_BYTE)
    }
    members = elements_of(function, variables - assigned)
    if not members:
        return
    own = set(elements_of(function, variables))
    own |= {alloca.result for alloca in function.instructions("alloca")}
    loaded = {load.result for load in function.instructions("load") if load.address in members}
    edits: ir.Edits = {}
    for store in stores:
        kind, _, value = store.operands[0]
        if value in loaded and kind in CONSTRAINTS and store.address not in own:
            use = f'call void asm sideeffect "use $0;", "{CONSTRAINTS[kind]}"({kind} {value}) #9996'
            edits[store] = [ir.Instruction.new(use, store.location), store]
    function.edit(edits)


def escaping(function: ir.Function) -> set[str]:
    """The names that are used in some other way than as the address of a load or a store."""
    names = set()
    for instruction in function.instructions():
        if instruction.opcode == "store":
            names.add(instruction.operands[0].value)
        elif instruction.opcode in ("load", "alloca", "#dbg_declare"):
            continue
        elif not (instruction.is_call and instruction.callee.startswith("llvm.lifetime.")):
            names.update(instruction.local_names())
    return names


def offered_to_shuffles(function: ir.Function) -> set[str]:
    """It is usual for all lanes to offer a variable to a shuffle when only one has set it."""
    shuffles = [call for call in function.instructions("call") if "shfl" in call.callee]
    offered = {argument.value for call in shuffles for argument in call.operands[1:2]}
    return {load.address for load in function.instructions("load") if load.result in offered}


def elements_of(function: ir.Function, arrays: set[str]) -> dict[str, str]:
    """For each address that is computed from one of these arrays, that array."""
    owners = {array: array for array in arrays}
    for element in function.instructions("getelementptr") if arrays else []:
        if element.address in owners:
            owners[element.result] = owners[element.address]
    return owners


def mark_unset(address: str, variable: Variable, number: int, flag: str | None) -> list[str]:
    """A plain scalar gets a flag. Other variables get a marked value that the simulator follows."""

    def fill(byte: str) -> str:
        return f"call void @{MEMSET}(ptr {address}, i8 {byte}, i64 {variable.size}, i1 false)"

    mark, byte = f"%mark.{number}", f"{UNSET_BYTE}{number}"
    name = "blank" if is_soft(variable) and not flag else "unset"
    make = f'{mark} = call i32 asm "{name} $0, {number};", "=r"() nounwind willreturn memory(none)'
    if flag:
        return [make, f"store i32 {mark}, ptr {flag}, align 4", fill("-1")]
    return [make, f"{byte} = trunc i32 {mark} to i8", fill(byte)]


def is_soft(variable: Variable) -> bool:
    """May it be copied while it is partly unset? A struct may, and narrow values share a register."""
    return variable.type.is_struct or variable.type.size < 4


def check_bounds(
    function: ir.Function, element: str, array: str, size: int, number: int
) -> list[str]:
    at, start, offset = map(function.new_name, ["at", "from", "offset"])
    return [
        f"{at} = ptrtoint ptr {element} to i64",
        f"{start} = ptrtoint ptr {array} to i64",
        f"{offset} = sub i64 {at}, {start}",
        f"call void @course.bounds(i64 {offset}, i64 {size}, i32 {number})",
    ]


def lends_an_array(function: ir.Function) -> bool:
    """Is the address of a local array, or of an element, passed on or stored?"""
    allocas = function.instructions("alloca")
    arrays = {alloca.result for alloca in allocas if alloca.type.startswith("[")}
    if not arrays:
        return False
    lent = [store.operands[0] for store in function.instructions("store")]
    for call in function.instructions("call"):
        if not call.callee.startswith("llvm."):
            lent += call.operands
    elements = elements_of(function, arrays)
    return any(operand.value in elements for operand in lent)


def check_pointers(function: ir.Function) -> None:
    """Once it has inlined, the optimiser knows how much room is left behind a pointer to a local."""
    on_stack = {alloca.result for alloca in function.instructions("alloca")}
    edits: ir.Edits = {}
    for access, location in written_accesses(function):
        pointer = access.operands[-1]
        is_computed = pointer.value.startswith("%") and pointer.value not in on_stack
        if is_computed and pointer.type == "ptr":  # a local is in no other address space
            check = ir.Instruction.new(f"call void @course.room(ptr {pointer.value})", location)
            edits[access] = [check, access]
    function.edit(edits)


def finish_checks(optimised: ir.Module) -> None:
    rows.keep_open_checks(optimised)
    separate_local_arrays(optimised)


def separate_local_arrays(module: ir.Module) -> None:
    """Give each local that stayed in memory its own symbol, so an overrun cannot hit a neighbour."""
    numbers = itertools.count()
    for function in module.definitions:
        # Lifetimes apply only to the stack, and memory tracks what was written by itself.
        edits: ir.Edits = {call: [] for call in function.calls("llvm.lifetime.")}
        for fill in function.calls("llvm.memset"):
            if fill.operands[1].value.startswith(UNSET_BYTE):
                edits[fill] = []
        for alloca in function.instructions("alloca"):
            if alloca.operands:
                raise UnsupportedError("The simulator needs each local array to have a fixed size.")
            annotation = alloca.attachment("annotation")
            label = module.metadata.label(annotation) if annotation else "__local"
            symbol = f"@{label}$${next(numbers)}"
            module.add(f"{symbol} = addrspace(5) global {alloca.type} undef, align 16")
            cast = f"{alloca.result} = addrspacecast ptr addrspace(5) {symbol} to ptr"
            edits[alloca] = [ir.Instruction.new(cast)]
        function.edit(edits)
