"""__managed__ variables, which clang knows only as __device__ ones in a section of our naming.

The host has a mere twin of each, by which it names the variable to the runtime. So wherever it uses
the twin itself, it is made to use the address that the runtime gives for it.
"""

import re

from course.cuda import ir
from course.cuda.ir.replacing import is_in_section, replace_address

SECTION = "__DATA,__managed"  # as in runtime_types.h; macOS needs both parts
GPU_LOOK_UP, SIMULATED_LOOK_UP = "cudaGetSymbolAddress", "cudaCourseShareVariable"
FINDER = """
@course.managed.{number} = internal global ptr null
define internal ptr @course.find_managed.{number}() {{
start:
  %known = load ptr, ptr @course.managed.{number}, align 8
  %is_new = icmp eq ptr %known, null
  br i1 %is_new, label %ask, label %done

ask:
  %status = call i32 @{look_up}(ptr @course.managed.{number}, ptr {twin})
  br label %done

done:
  %address = load ptr, ptr @course.managed.{number}, align 8
  ret ptr %address
}}"""


def variables_of(module: ir.Module) -> list[ir.Global]:
    return [variable for variable in module.globals if is_in_section(variable, SECTION)]


def wants_the_twin(use: ir.Instruction) -> bool:
    """As cudaMemcpyToSymbol does."""
    if not use.is_call:
        return use.opcode.startswith("#")  # a record for the debugger
    return bool(re.search(r"__cudaRegister|cuda\w*Symbol", use.callee))


def redirect(host: ir.Module, look_up: str) -> None:
    """`look_up` is the function that gives a variable's real address."""
    variables, functions = variables_of(host), host.definitions
    if variables and look_up not in (function.name for function in host.declarations):
        host.add(f"declare i32 @{look_up}(ptr, ptr)")
    for number, variable in enumerate(variables):
        host.add(FINDER.format(number=number, look_up=look_up, twin=variable.value))
        for function in (each for each in functions if variable.value in str(each)):
            uses = [each for each in function.instructions() if variable.value in each.global_names]
            if uses := [use for use in uses if not wants_the_twin(use)]:
                finding = f"call ptr @course.find_managed.{number}()"
                replace_address(function, uses, variable, finding)


def marked(ptx: str, device: ir.Module) -> str:
    """For a GPU, whose driver must be told which variables the host is to reach."""
    for variable in variables_of(device):
        declaration = rf"\.global(?= [^;=\n]* {re.escape(variable.name)}[\[ ;])"
        ptx = re.sub(declaration, ".global .attribute(.managed)", ptx, count=1)
    return ptx
