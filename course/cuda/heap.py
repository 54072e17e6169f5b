"""Sends a program's malloc, free, new and delete to runtime/heap.c, which pads and lists each array."""

from enum import IntEnum

from course.cuda import ir


class Home(IntEnum):
    """Where a host array comes from, as in runtime/arrays.c."""

    UNKNOWN, GLOBAL, LOCAL, MALLOC, NEW, NEW_ARRAY, MAPPED = range(7)


C_FUNCTIONS = ("malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign")
# The mangled names of the operators. A size is m, or y on Windows.
NEW = {"_Znwm": Home.NEW, "_Znam": Home.NEW_ARRAY, "_Znwy": Home.NEW, "_Znay": Home.NEW_ARRAY}
DELETE = {"_ZdlPv": Home.NEW, "_ZdaPv": Home.NEW_ARRAY}  # the library's other forms call these
OPERATORS = ("_Znw", "_Zna", "_Zdl", "_Zda")
OPERATORS_NEED = """
declare ptr @__course_allocate(i64, i32)
declare void @__course_release(ptr, i32)"""
THROW = "_ZSt17__throw_bad_allocv"


def redirect_heap(module: ir.Module) -> None:
    for function in module.declarations:
        if function.name in C_FUNCTIONS:
            redirect(module, function)
    operators = [each for each in module.functions if each.name.startswith(OPERATORS)]
    # Placement new is inline. A program that has operators of its own gets its memory elsewhere.
    has_its_own = any(each.is_definition and each.is_unique for each in operators)
    if any(not each.is_definition for each in operators) and not has_its_own:
        replace_operators(module)


def redirect(module: ir.Module, function: ir.Function) -> None:
    """Only this module sees the definition, so the runtime can still call the C library's."""
    result, types = function.return_type, function.parameter_types
    parameters = [f"{type_} %a{i}" for i, type_ in enumerate(types)]
    call = f"call {result} @__course_{function.name}({', '.join(parameters)})"
    lines = [call, "ret void"] if result == "void" else [f"%r = {call}", f"ret {result} %r"]
    function.define(parameters, "nounwind", lines, is_local=True)
    module.add(f"declare {result} @__course_{function.name}({', '.join(types)})")


def declared(module: ir.Module, name: str, declaration: str) -> ir.Function:
    if not any(function.name == name for function in module.functions):
        module.add(declaration)
    return next(function for function in module.functions if function.name == name)


def replace_operators(module: ir.Module) -> None:
    """For the C++ library too, which deletes what its inline functions have made."""
    module.add(OPERATORS_NEED)
    declared(module, THROW, f"declare void @{THROW}()")
    for name, home in NEW.items():
        function = declared(module, name, f"declare ptr @{name}(i64)")
        lines = [
            f"%array = call ptr @__course_allocate(i64 %size, i32 {home})",
            "%failed = icmp eq ptr %array, null",
            "br i1 %failed, label %throw, label %done\nthrow:",
            f"call void @{THROW}()",
            "unreachable\ndone:",
            "ret ptr %array",
        ]
        function.define(["i64 %size"], "noinline uwtable", lines)
    for name, home in DELETE.items():
        lines = [f"call void @__course_release(ptr %array, i32 {home})", "ret void"]
        function = declared(module, name, f"declare void @{name}(ptr)")
        function.define(["ptr %array"], "noinline nounwind", lines)
