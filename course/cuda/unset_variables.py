"""Edits an answer's host code, as LLVM IR, so that reading a variable before it is set is seen.

A variable starts with a mark for its value, and each read by name looks for that mark. So it may be
set in any way, also through a pointer, and a read that is never reached is no mistake.
"""

from collections.abc import Callable

from course.cuda import ir
from course.cuda.debuginfo import Variable
from course.cuda.pointers import Pointers

MARK = 0x7FFA5A5B  # a NaN as a float, and also as both halves of a double
REPORT = "cudaCourseUnsetRead"  # it gets the number of the site
MARKS = {8: MARK & 0xFF, 32: MARK, 64: MARK << 32 | MARK}  # by the number of bits
BITS = {"i8": 8, "i32": 32, "float": 32, "i64": 64, "double": 64, "ptr": 64}
# After the report the variable is 0, as in any other program, so that later findings still fit.
TEST = """
define internal void @__course_require_set_{bits}(ptr %variable, i32 %site) {{
start:
  %value = load i{bits}, ptr %variable, align 1
  %is_unset = icmp eq i{bits} %value, {mark}
  br i1 %is_unset, label %unset, label %done
unset:
  store i{bits} 0, ptr %variable, align 1
  %status = call i32 @{report}(i32 %site, i32 0)
  br label %done
done:
  ret void
}}"""


def add_tests(module: ir.Module) -> None:
    module.add(f"declare i32 @{REPORT}(i32, i32)")
    for bits, mark in MARKS.items():
        module.add(TEST.format(bits=bits, mark=mark, report=REPORT))


def can_hold_mark(variable: Variable) -> bool:
    """A char or a short could have the mark's value by chance. A bool cannot."""
    kind = variable.type
    return bool(kind.dtype and not kind.shape and (kind.size >= 4 or kind.dtype == "b1"))


def put_mark(address: str, size: int) -> ir.Instruction:
    value = f"<{size // 4} x i32> splat (i32 {MARK})" if size >= 4 else f"i8 {MARKS[8]}"
    return ir.Instruction.new(f"store {value}, ptr {address}, align 1")


def watch(pointers: Pointers, site_of: Callable[[ir.Instruction, Variable], int]) -> None:
    """`site_of` numbers a read of a variable."""
    function, edits = pointers.function, ir.Edits()
    marked: dict[str, Variable] = {}
    # clang clears just the variables that have no initial value, and annotates where it does.
    for each in function.instructions("store", "call"):
        if each.attachment("annotation"):
            address = each.operands[0].value if each.is_call else each.address
            if (variable := pointers.variables.get(address)) and can_hold_mark(variable):
                marked[address] = variable
                edits[each] = [put_mark(address, variable.size)]
    # It leaves out those of over 8 bytes, such as a cuDoubleComplex that is meant as beta.
    for record in function.instructions("#dbg_declare"):
        address = record.declaration.address
        variable, made = pointers.variables[address], pointers.definitions.get(address)
        is_local = made and made.opcode == "alloca" and address not in pointers.parameters
        if is_local and variable.size > 8 and can_hold_mark(variable):
            edits[record] = [record, put_mark(address, variable.size)]
    for load in function.instructions("load"):
        variable = marked.get(load.address)
        # Half of a complex number may be copied while only the other half is set.
        if variable and not variable.type.is_struct and load.type in BITS:
            arguments = f"ptr {load.address}, i32 {site_of(load, variable)}"
            test = f"call void @__course_require_set_{BITS[load.type]}({arguments})"
            edits[load] = [ir.Instruction.new(test), load]
    function.edit(edits)
