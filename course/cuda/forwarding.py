"""Defines a program's CUDA and cuBLAS functions, as LLVM IR: each sends its arguments to Python."""

from course.cuda import ir

PREFIXES = ("cuda", "cublas", "curand", "__cudaRegister", "__cudaUnregister")
IN_THE_RUNTIME = "cudaLaunchKernel"  # runtime.c has this one
# The instruction that makes a 64-bit word from each type, and the one that makes a result from a word.
TO_WORD = {"ptr": "ptrtoint", "i64": "bitcast", "double": "bitcast"}
FROM_WORD = {"ptr": "inttoptr", "i32": "trunc"}


def forward_calls(module: ir.Module) -> list[ir.Function]:
    """Returns the functions. A call names its function by its place in this list."""
    forwarded = [function for function in module.declarations if is_forwarded(function)]
    for number, function in enumerate(forwarded):
        define_stub(function, number)
    module.add("declare i64 @__course_call(i64, ptr, i32)")
    return forwarded


def is_forwarded(function: ir.Function) -> bool:
    """Any other is left for the linker, which says so if nothing defines it."""
    has_such_a_name = function.name.startswith(PREFIXES) and function.name != IN_THE_RUNTIME
    return has_such_a_name and function.return_type in ("void", *FROM_WORD)


def define_stub(function: ir.Function, number: int) -> None:
    result, types = function.return_type, function.parameter_types
    lines = [f"%words = alloca [{len(types)} x i64]"]
    for i, type_ in enumerate(types):
        value = f"%a{i}"
        if type_ == "float":  # it travels as a double
            lines.append(f"%d{i} = fpext float {value} to double")
            type_, value = "double", f"%d{i}"
        lines += [
            f"%w{i} = {TO_WORD.get(type_, 'sext')} {type_} {value} to i64",
            f"%p{i} = getelementptr i64, ptr %words, i64 {i}",
            f"store i64 %w{i}, ptr %p{i}",
        ]
    lines.append(f"%word = call i64 @__course_call(i64 {number}, ptr %words, i32 {len(types)})")
    if result == "void":
        lines.append("ret void")
    else:
        lines += [f"%r = {FROM_WORD[result]} i64 %word to {result}", f"ret {result} %r"]
    function.define([f"{type_} %a{i}" for i, type_ in enumerate(types)], "noinline", lines)
