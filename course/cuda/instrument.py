"""Edits LLVM IR so that the optimiser cannot erase a learner's mistakes.

An optimiser assumes that code is right. It drops a sum that was never set to zero, a store past the
end of a local array, and a shared tile that nobody reads. These edits keep each one visible, through
three made-up PTX instructions that only the simulator sees: `unset`, `use` and `overrun`. Where the
optimiser can prove that a check passes, the check disappears.
"""

import itertools
import re

from course.cuda.debuginfo import DebugInfo, local_symbol

NAME = r'%(?:[\w.$]+|"[^"]+")'
FUNCTION = re.compile(r"(?ms)^define .*?^}")
DECLARATION = re.compile(rf"#dbg_declare\(ptr ({NAME}), (!\d+), .*, (!\d+)\)")
ELEMENT = re.compile(rf"\s+({NAME}) = getelementptr [^%]*(?:{NAME}[^%]*)??, ptr ({NAME}),")
ACCESS = re.compile(rf"\s+(?:{NAME} = )?(load|store) .*, ptr ({NAME}), align \d+, !dbg (!\d+)")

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
"""
UNNAMED = 2**30  # in place of a variable's number
BYTES = {"i16": 2, "half": 2, "i32": 4, "float": 4, "i64": 8, "double": 8}
MEMSET = "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)\n"


def inline_everything(ir: str) -> str:
    """Leave each kernel as one function, with line numbers and no other debug information."""
    ir = re.sub(r"(?m)^(attributes .*?)noinline ", r"\1", ir)
    ir = re.sub(r"(?m)^(define (?!.*ptx_kernel).*) (#\d+)", r"\1 alwaysinline \2", ir)
    return ir.replace("emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly")


def align_vectors(ir: str) -> str:
    """Make `*(float4*)&tile[i]` one wide access, as nvcc does.

    clang would use the alignment of `tile` and split it up, which hides a fault that a GPU would have.
    """
    root = re.search(r'(?m)^(!\d+) = !{!"omnipotent char"', ir)
    tag = root and re.search(rf"(?m)^(!\d+) = !{{{root[1]}, {root[1]}, i64 0}}", ir)
    if not tag:
        return ir
    member = rf"i64 \d+, i64 [248], {tag[1]}"
    vectors = set(
        re.findall(rf"(?m)^(!\d+) = !{{{member}, {member}(?:, {member}, {member})?}}", ir)
    )

    def align(copy: re.Match[str]) -> str:
        return re.sub(r"align \d+", f"align {copy[1]}", copy[0]) if copy[2] in vectors else copy[0]

    ir = re.sub(r"@llvm\.memcpy.*, i64 (8|16), i1 false\).*!tbaa\.struct (!\d+)", align, ir)
    return re.sub(r"(?m)^(@.*addrspace\(3\) global .*)align [1248]\b", r"\1align 16", ir)


def align_scalars(ir: str) -> str:
    """The same for `*(float*)&bytes[i]`. A packed struct's members have other tags, and stay unaligned."""
    tags = {tag for tag, _ in re.findall(r"(?m)^(!\d+) = !{(!\d+), \2, i64 0}", ir)}

    def align(access: re.Match[str]) -> str:
        start, kind, given, rest, tag = access.groups()
        return f"{start}{max(int(given), BYTES[kind]) if tag in tags else given}{rest}"

    pattern = (
        rf"((?:load|store) (?:volatile )?({'|'.join(BYTES)})\b.*, align )(\d+)(.*!tbaa (!\d+))"
    )
    return re.sub(pattern, align, ir)


def widen_copies(ir: str) -> str:
    """Copy a float4 in one 16-byte access, as nvcc does. LLVM would make two of 8 bytes."""
    numbers = itertools.count()
    pointer = r"(ptr(?: addrspace\(\d\))?) (?:[a-z]+ )*align 16 (?:dereferenceable\(\d+\) )?(.*?)"

    def widen(found: re.Match[str]) -> str:
        to_type, to, from_type, source, place = found.groups("")
        value = f"%copy.{next(numbers)}"
        return (
            f"  {value} = load <4 x i32>, {from_type} {source}, align 16{place}\n"
            f"  store <4 x i32> {value}, {to_type} {to}, align 16{place}"
        )

    copy = rf"(?m)^.* @llvm\.mem(?:cpy|move)[.\w]*\({pointer}, {pointer}, i64 16, i1 false\)(, !dbg !\d+)?.*$"
    return re.sub(copy, widen, ir)


def add_checks(ir: str, debug: DebugInfo) -> str:
    # This attribute forbids loads that the source does not make, which would look like races.
    ir = re.sub(r"(?m)^(define .*) (#\d+)", r"\1 sanitize_thread \2", ir)
    ir = re.sub(r"(?m)^(@.* = )internal (addrspace\(3\))", r"\1\2", ir)
    ir = FUNCTION.sub(lambda body: check_locals(body[0], debug), ir)
    if any(lends_an_array(body) for body in FUNCTION.findall(ir)):
        ir = FUNCTION.sub(lambda body: check_pointers(body[0]), ir)
    return ir + HELPERS + ("" if "declare void @llvm.memset.p0.i64" in ir else MEMSET)


def plain_scalars(function: str, keys: dict[str, str], debug: DebugInfo) -> set[str]:
    """The numbers and pointers that are only ever loaded and stored by name."""
    harmless = rf"(?m)^.*(?:= alloca |#dbg_declare|llvm\.lifetime).*$|, ptr {NAME}, align \d+"
    escaping = set(re.findall(NAME, re.sub(harmless, "", function)))
    variables = {name: debug.variable(key).type for name, key in keys.items()}
    return {name for name, kind in variables.items() if kind.dtype and not kind.shape} - escaping


def check_locals(function: str, debug: DebugInfo) -> str:
    """Mark a function's variables as unset where they are declared, and bound its arrays."""
    on_stack = set(re.findall(rf"({NAME}) = alloca ", function))
    keys = {
        name: key
        for name, key, _ in DECLARATION.findall(function)
        if name in on_stack and "arg" not in debug.node(key)
    }
    # It is usual for all lanes to offer a variable to a shuffle when only one has set it.
    offered = re.findall(rf"call .*__shfl.*?, \w+ noundef ({NAME})", function)
    shuffled = {
        name
        for value in offered
        for name in re.findall(rf"{re.escape(value)} = load \w+, ptr ({NAME})", function)
    }
    flags = {
        name: f"%flag.{keys[name][1:]}" for name in plain_scalars(function, keys, debug) - shuffled
    }
    arrays = {name: name for name, key in keys.items() if debug.variable(key).type.shape}
    lines = []
    for number, line in enumerate(function.split("\n")):
        if (made := re.match(rf"\s+({NAME}) = alloca ", line)) and made[1] in keys:
            line += f', !annotation !{{!"{local_symbol(keys[made[1]])}"}}'
            lines += [f"  {flags[made[1]]} = alloca i32"] if made[1] in flags else []
        elif declared := DECLARATION.search(line):
            name, key, place = declared.groups()
            added = (
                mark_unset(name, key, flags.get(name), name in shuffled, debug)
                if name in keys
                else []
            )
            line = "\n".join(f"  {each}, !dbg {place}" for each in added)
        elif (element := ELEMENT.match(line)) and element[2] in arrays:
            arrays[element[1]] = arrays[element[2]]
        elif access := ACCESS.match(line):
            action, name, place = access.groups()
            added = []
            if name in flags:
                use = action == "load"
                added = [
                    f"call void @course.use(ptr {flags[name]})"
                    if use
                    else f"store i32 0, ptr {flags[name]}"
                ]
            elif name in arrays:
                added = check_bounds(name, arrays[name], keys[arrays[name]], number, debug)
            lines += [f"  {each}, !dbg {place}" for each in added]
        lines.append(line)
    return "\n".join(lines)


def check_bounds(element: str, array: str, key: str, number: int, debug: DebugInfo) -> list[str]:
    size = debug.variable(key).size
    return [
        f"%at.{number} = ptrtoint ptr {element} to i64",
        f"%from.{number} = ptrtoint ptr {array} to i64",
        f"%offset.{number} = sub i64 %at.{number}, %from.{number}",
        f"call void @course.bounds(i64 %offset.{number}, i64 {size}, i32 {key[1:]})",
    ]


def lends_an_array(function: str) -> bool:
    """Is the address of a local array, or of an element, passed on or stored?"""
    parts = set(re.findall(rf"({NAME}) = alloca \[", function))
    for element, array in ELEMENT.findall(function):
        parts |= {element} if array in parts else set()
    lent = re.findall(rf"(?:ptr noundef[^%,]*|store ptr )({NAME})", function)
    return not parts.isdisjoint(lent)


def check_pointers(function: str) -> str:
    """Once it has inlined, the optimiser knows how much room is left behind a pointer to a local."""
    on_stack, lines = set(re.findall(rf"({NAME}) = alloca ", function)), []
    for number, line in enumerate(function.split("\n")):
        if (access := ACCESS.match(line)) and access[2] not in on_stack:
            room = f"call i64 @llvm.objectsize.i64.p0(ptr {access[2]}, i1 false, i1 true, i1 false)"
            check = f"call void @course.bounds(i64 0, i64 %room.{number}, i32 {UNNAMED})"
            lines += [f"  {each}, !dbg {access[3]}" for each in (f"%room.{number} = {room}", check)]
        lines.append(line)
    return "\n".join(lines)


def mark_unset(
    name: str, key: str, flag: str | None, shuffled: bool, debug: DebugInfo
) -> list[str]:
    """A plain scalar gets a flag. Other variables get a marked value that the simulator follows."""
    variable, number = debug.variable(key), key[1:]
    mark = f'%mark.{number} = call i32 asm "unset $0, {number};", "=r"() nounwind willreturn memory(none)'
    fill = f"call void @llvm.memset.p0.i64(ptr {name}, i8 {{}}, i64 {variable.size}, i1 false)"
    if flag:
        return [mark, f"store i32 %mark.{number}, ptr {flag}", fill.format(-1)]
    # Narrow values share a register and structs have padding, so both may be partly unset.
    if variable.type.dtype in ("f4", "f8") or (
        (variable.type.shape or shuffled) and variable.type.dtype and variable.type.size >= 4
    ):
        return [
            mark,
            f"%unset.{number} = trunc i32 %mark.{number} to i8",
            fill.format(f"%unset.{number}"),
        ]
    return []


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
