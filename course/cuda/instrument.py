"""Edits LLVM IR so that the optimiser cannot erase a learner's mistakes.

An optimiser assumes that code is right. It drops a sum that was never set to zero, a store past the
end of a local array, and a shared tile that nobody reads. These edits keep each one visible, through
two made-up PTX instructions that only the simulator sees: `unset` and `overrun`.
"""

import itertools
import re

from course.cuda.debuginfo import DebugInfo, local_symbol

NAME = r'%(?:[\w.$]+|"[^"]+")'
DECLARATION = re.compile(rf"#dbg_declare\(ptr ({NAME}), (!\d+), .*, (!\d+)\)")
ELEMENT = re.compile(rf"\s+({NAME}) = getelementptr [^%]*(?:{NAME}[^%]*)??, ptr ({NAME}),")
ACCESS = re.compile(rf"\s+(?:{NAME} = load|store) .*, ptr ({NAME}), align \d+, !dbg (!\d+)")

HELPERS = """
define internal void @course.bounds(i64 %offset, i64 %size, i32 %variable) alwaysinline {
  %outside = icmp uge i64 %offset, %size
  br i1 %outside, label %report, label %fine
report:
  call void asm sideeffect "overrun $0, $1;", "l,r"(i64 %offset, i32 %variable) memory(inaccessiblemem: write)
  br label %fine
fine:
  ret void
}
"""
MEMSET = "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)\n"


def inline_everything(ir: str) -> str:
    """Leave each kernel as one function, with line numbers and no other debug information."""
    ir = re.sub(r"(?m)^(attributes .*?)noinline ", r"\1", ir)
    ir = re.sub(r"(?m)^(define (?!.*ptx_kernel).*) (#\d+)", r"\1 alwaysinline \2", ir)
    return ir.replace("emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly")


def add_checks(ir: str, debug: DebugInfo) -> str:
    # This attribute forbids loads that the source does not make, which would look like races.
    ir = re.sub(r"(?m)^(define .*) (#\d+)", r"\1 sanitize_thread \2", ir)
    ir = re.sub(r"(?m)^(@.* = )internal (addrspace\(3\))", r"\1\2", ir)
    ir = re.sub(r"(?ms)^define .*?^}", lambda body: check_locals(body[0], debug), ir)
    return ir + HELPERS + ("" if "declare void @llvm.memset.p0.i64" in ir else MEMSET)


def check_locals(function: str, debug: DebugInfo) -> str:
    """Mark a function's variables as unset where they are declared, and bound its arrays."""
    keys = {name: key for name, key, _ in DECLARATION.findall(function)}
    arrays = {name: name for name, key in keys.items() if debug.variable(key).type.shape}
    on_stack = set(re.findall(rf"({NAME}) = alloca ", function))
    lines = []
    for number, line in enumerate(function.split("\n")):
        if (made := re.match(rf"\s+({NAME}) = alloca ", line)) and made[1] in keys:
            line += f', !annotation !{{!"{local_symbol(keys[made[1]])}"}}'
        elif declared := DECLARATION.search(line):
            name, key, place = declared.groups()
            line = mark_unset(name, key, place, number, debug) if name in on_stack else ""
        elif (element := ELEMENT.match(line)) and element[2] in arrays:
            arrays[element[1]] = arrays[element[2]]
        elif (access := ACCESS.match(line)) and access[1] in arrays:
            array = arrays[access[1]]
            lines.append(f"""
  %at.{number} = ptrtoint ptr {access[1]} to i64
  %from.{number} = ptrtoint ptr {array} to i64
  %offset.{number} = sub i64 %at.{number}, %from.{number}
  call void @course.bounds(i64 %offset.{number}, i64 {debug.variable(keys[array]).size}, \
i32 {keys[array][1:]}), !dbg {access[2]}""")
        lines.append(line)
    return "\n".join(lines)


def mark_unset(name: str, key: str, place: str, number: int, debug: DebugInfo) -> str:
    variable = debug.variable(key)
    # Narrow values share a register and structs have padding, so both may be partly unset.
    if "arg" in debug.node(key) or variable.type.dtype is None or variable.type.size < 4:
        return ""
    return f"""
  %mark.{number} = call i32 asm "unset $0, {key[1:]};", "=r"() nounwind willreturn memory(none), !dbg {place}
  %unset.{number} = trunc i32 %mark.{number} to i8
  call void @llvm.memset.p0.i64(ptr {name}, i8 %unset.{number}, i64 {variable.size}, i1 false), !dbg {place}"""


def separate_local_arrays(ir: str) -> str:
    """Give each local that stayed in memory its own symbol, so an overrun cannot hit a neighbour."""
    labels = dict(re.findall(r'(?m)^(!\d+) = !{!"(__local_\d+)"}', ir))
    numbers = itertools.count()
    definitions = []

    def to_symbol(found: re.Match[str]) -> str:
        name, kind, label = found.groups()
        symbol = f"{labels.get(label, '__local')}$${next(numbers)}"
        definitions.append(f"@{symbol} = addrspace(5) global {kind} undef, align 16\n")
        return f"  {name} = addrspacecast ptr addrspace(5) @{symbol} to ptr"

    # Memory tracks what was written by itself, and lifetimes apply only to the stack.
    ir = re.sub(r"(?m)^.*call void @llvm\.(lifetime\.|memset.* i8 %unset\.).*\n", "", ir)
    stack = rf"(?m)^  ({NAME}) = alloca (.*?), align \d+(?:.*!annotation (!\d+))?.*$"
    return re.sub(stack, to_symbol, ir) + "".join(definitions)
