"""Edits a program's host code, as LLVM IR, so that each mistake can be put at its line.

Before each call, and each access through a pointer, the program stores the number of that site. It
also reports its arrays as they come and go, and its CUDA and cuBLAS calls are sent on to Python.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from course.blas.datatypes import BLAS_TYPES
from course.cuda.debuginfo import DebugInfo, Type
from course.cuda.instrument import DECLARATION, NAME

VALUE = rf'(?:{NAME}|@[\w.$]+|@"[^"]+")'
CALL = re.compile(
    rf'\s+(?:({NAME}) = )?(?:\w+ )?(?:call|invoke) [^@]*?(?:@"?([\w.$]+)"?|{NAME})\((.*)\)'
)
# Pointer arithmetic in whole elements. The last group is there when it picks a struct's field.
STEP = re.compile(
    r"getelementptr [a-z ]*?(?:\[\d+ x )*(float|double|ptr|i32|%struct\.(?:__half|float2|double2))\]*"
    r", (ptr [^,]+)(, i\d+ [^,]+)(, i32 )?"
)
ALLOCATORS = {"malloc": [0], "calloc": [0, 1], "realloc": [1]}
ALLOCATORS |= {new: [0] for new in ("_Znwm", "_Znam", "_Znwy", "_Znay")}  # y is for Windows
RELEASERS = re.compile(r"free|realloc|_Zd[la]Pv[my]?|llvm\.lifetime\.end\.p0")
FORWARDED = re.compile(
    r"(?m)^declare (?:[\w!]+ )*?(i32|ptr|void) @((?:cuda|cublas|__cuda(?:R|Unr)egister)\w+)\((.*)\).*$"
)
# The names that type-based alias analysis gives to what a pointer points at.
ALIAS_TYPES = {
    f"_ZTS{len(row.struct)}{row.struct}" if row.struct else row.word: Type(row.word, row.size, row.code)
    for row in BLAS_TYPES
}  # fmt: skip
DECLARATIONS = """
@__course_site = external global i32
declare i64 @__course_call(i64, ptr, i32)
declare void @__course_array(ptr, i64, i32, i32)
declare void @__course_forget(ptr)
"""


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


@dataclass
class Host:
    ir: str = ""
    sites: list[Site] = field(default_factory=lambda: [Site()])
    functions: list[str] = field(default_factory=list)  # that are forwarded, by number
    arities: list[int] = field(default_factory=list)

    def add(self, site: Site) -> int:
        self.sites.append(site)
        return len(self.sites) - 1


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are outside brackets, up to the first bracket that closes nothing."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if depth < 0:
            break
        parts += [""] if letter == "," and not depth else []
        parts[-1] += "" if letter == "," and not depth else letter
    return [part.strip() for part in parts if part.strip()]


class Function:
    """One function of the learner's own."""

    def __init__(
        self, text: str, file: str, debug: DebugInfo, variables: dict[str, Type], host: Host
    ) -> None:
        self.text, self.file, self.debug, self.host = text, file, debug, host
        self.definitions = dict(re.findall(rf"(?m)^\s+({NAME}) = (.*)$", text))
        self.variables = variables | {
            name: debug.variable(key).type for name, key, _ in DECLARATION.findall(text)
        }

    def target(self, operand: str) -> Type | None:
        """What a pointer points at. IR has no pointer casts, so this sees through them."""
        found = re.search(VALUE, operand.partition(", ptr ")[2] or operand)
        if not found or found[0] in self.variables:
            return found and self.variables[found[0]]
        definition = self.definitions.get(found[0], "")
        if element := STEP.match(definition):
            return None if element[4] and element[1][0] == "%" else self.target(element[2])
        if loaded := re.match(rf"load ptr, (ptr {VALUE})", definition):
            holder = self.target(loaded[1])
            return holder.target if holder else self.alias_type(definition)
        if (call := CALL.match(f" {definition}")) and (key := self.debug.subprograms.get(call[2])):
            returned = self.debug.members(self.debug.node(self.debug.node(key)["type"])["types"])
            return self.debug.type(returned[0]).target if returned else None
        return None

    def is_variable(self, operand: str) -> bool:
        name = operand.split()[-1]
        on_stack = self.definitions.get(name, "").startswith("alloca")
        return on_stack and name in self.variables and not self.variables[name].shape

    def alias_type(self, instruction: str) -> Type | None:
        tag = re.search(r"!tbaa (!\d+)", instruction)
        name = tag and re.search(r'"p1 (\w+)"', self.debug.text[self.debug.members(tag[1])[1]])
        return ALIAS_TYPES.get(name[1]) if name else None

    def report_array(
        self, pointer: str, size: str, line: int, name: str, element: Type | None, fresh: bool
    ) -> str:
        site = self.host.add(Site(self.file, line, name=name, element=element))
        mark = fresh and element is not None and element.dtype in ("f4", "f8", "c8", "c16")
        return (
            f"  call void @__course_array(ptr {pointer}, i64 {size}, i32 {site}, i32 {int(mark)})"
        )

    def after_allocation(
        self, result: str, callee: str, arguments: list[str], line: int
    ) -> list[str]:
        sizes = [arguments[index].split()[-1] for index in ALLOCATORS[callee]]
        kept = re.search(rf"store ptr {re.escape(result)}, (ptr {VALUE}).*", self.text)
        holder = kept and self.target(kept[1])
        element = holder.target if holder else kept and self.alias_type(kept[0])
        size = f"%size.{len(self.host.sites)}"
        return [
            f"  {size} = mul i64 {sizes[0]}, {sizes[1] if sizes[1:] else 1}",
            self.report_array(
                result, size, line, "", element or None, callee not in ("calloc", "realloc")
            ),
        ]

    def edited(self) -> str:
        lines: list[str] = []
        arrays: set[str] = set()
        last_line = 0
        postponed: dict[str, list[str]] = {}  # until the label where an `invoke` carries on
        for text in re.sub(r"\n\s+to label", " to label", self.text).split("\n"):
            place = re.search(r"!dbg (!\d+)|#dbg_declare.*, (!\d+)\)", text)
            where = self.debug.node(place[1] or place[2]) if place else {}
            line = int(where.get("line", 0))
            after: list[str] = []
            if label := re.match(r"([\w.]+):", text):
                last_line, after = 0, postponed.pop(label[1], [])
            elif declared := DECLARATION.search(text):
                variable, made = (
                    self.debug.variable(declared[2]),
                    self.definitions.get(declared[1], ""),
                )
                if variable.type.shape and variable.size and made.startswith("alloca ["):
                    arrays.add(declared[1])
                    after = [
                        self.report_array(
                            declared[1],
                            str(variable.size),
                            line,
                            variable.name,
                            variable.type,
                            True,
                        )
                    ]
            elif call := CALL.match(text):
                callee, arguments = call[2] or "", split_arguments(call[3])
                pointer = arguments[0].split()[-1] if arguments else ""
                if RELEASERS.fullmatch(callee) and (pointer in arrays or "llvm" not in callee):
                    lines.append(f"  call void @__course_forget({arguments[0]})")
                if line and (not callee.startswith("llvm.") or callee.startswith("llvm.mem")):
                    is_cuda = re.search("cuda|cublas", callee)
                    targets = tuple(
                        self.target(a) if is_cuda and a.startswith("ptr") else None
                        for a in arguments
                    )
                    column, whole = (
                        int(where.get("column", 1)),
                        tuple(map(self.is_variable, arguments)),
                    )
                    site = Site(self.file, line, callee, targets, column=column, whole=whole)
                    lines.append(self.visit(site))
                    last_line = 0
                if callee in ALLOCATORS and call[1]:
                    after = self.after_allocation(call[1], callee, arguments, line)
                    if resumes := re.search(r" to label %([\w.]+)", text):
                        postponed[resumes[1]], after = after, []
            elif line not in (0, last_line) and self.may_fail(text):
                lines.append(self.visit(Site(self.file, line)))
                last_line = line
            lines += [text, *after]
        return "\n".join(lines)

    def visit(self, site: Site) -> str:
        return f"  store volatile i32 {self.host.add(site)}, ptr @__course_site"

    def may_fail(self, instruction: str) -> bool:
        if access := re.search(rf"\b(?:load|store) .*, ptr ({VALUE}), align", instruction):
            return not self.definitions.get(access[1], "alloca").startswith("alloca")
        return bool(re.search(r"= [su](div|rem) |!llvm\.loop|, ptr (null|inttoptr)", instruction))


def follow_library_memory(function: str) -> str:
    """The memory of a std::vector is reported too, as made at the learner's current line."""
    freed = r"(?m)^  call void @_Zd[la]Pv[my]?\((ptr [^,)]+)"
    function = re.sub(freed, r"  call void @__course_forget(\1)\n\g<0>", function)
    made = rf"(?m)^  ({NAME}) = call [^@]*@_Zn[wa][my]\(i64 noundef ([^)]+)\).*$"
    return re.sub(
        made, r"\g<0>\n  call void @__course_array(ptr \1, i64 \2, i32 -1, i32 0)", function
    )


def forwarder(found: re.Match[str], host: Host) -> str:
    """Define a CUDA or cuBLAS function: it sends its arguments, each as one word, to Python."""
    result, name, parameters = found.groups()
    if name == "cudaLaunchKernel":
        return found[0]
    kinds = [parameter.split()[0] for parameter in split_arguments(parameters)]
    body = [f"%words = alloca [{len(kinds)} x i64]"]
    for i, kind in enumerate(kinds):
        widen = {"ptr": "ptrtoint", "i64": "bitcast"}.get(kind, "sext")
        body += [
            f"%w{i} = {widen} {kind} %a{i} to i64",
            f"%p{i} = getelementptr i64, ptr %words, i64 {i}",
        ]
        body += [f"store i64 %w{i}, ptr %p{i}"]
    body += [
        f"%word = call i64 @__course_call(i64 {len(host.functions)}, ptr %words, i32 {len(kinds)})"
    ]
    narrow = {"ptr": "inttoptr", "i32": "trunc"}.get(result)
    body += [f"%r = {narrow} i64 %word to {result}", f"ret {result} %r"] if narrow else ["ret void"]
    host.functions.append(name)
    host.arities.append(len(kinds))
    signature = ", ".join(f"{kind} %a{i}" for i, kind in enumerate(kinds))
    return "\n  ".join([f"define {result} @{name}({signature}) noinline {{", *body]) + "\n}"


def instrument(ir: str, is_own_file: Callable[[str], bool]) -> Host:
    debug, host, reports = DebugInfo(ir), Host(), []
    variables = {}
    for symbol, key in re.findall(rf"(?m)^({VALUE}) = .* !dbg (!\d+)", ir):
        node = debug.node(key := debug.node(key)["var"])
        file = debug.node(node["file"])["filename"] if "file" in node else ""
        if node.get("name") and is_own_file(file):
            variable = debug.variable(key)
            variables[symbol] = variable.type
            if variable.type.shape and variable.size:
                site = host.add(
                    Site(file, variable.line, name=variable.name, element=variable.type)
                )
                reports.append(
                    f"  call void @__course_array(ptr {symbol}, i64 {variable.size}, i32 {site}, i32 0)\n"
                )

    def edit(function: re.Match[str]) -> str:
        node = debug.node(function[1])
        file = debug.node(node["file"])["filename"] if "file" in node else ""
        if not is_own_file(file) or "__device_stub__" in node.get("linkageName", "") + node.get(
            "name", ""
        ):
            return follow_library_memory(function[0])
        text = Function(function[0], file, debug, variables, host).edited()
        return (
            text.replace("entry:\n", "entry:\n" + "".join(reports), 1)
            if node.get("name") == "main"
            else text
        )

    ir = re.sub(r"(?m)^define .* !dbg (!\d+) \{\n(?:[^}\n].*\n|\n)*\}", edit, ir)
    ir = FORWARDED.sub(lambda found: forwarder(found, host), ir)
    host.ir = ir + DECLARATIONS
    return host
