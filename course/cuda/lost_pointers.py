"""Finds helpers that allocate into their own copy of a pointer, which leaves the caller's as it was."""

from typing import NamedTuple

from course.cuda import ir
from course.cuda.pointers import Pointers

HOST_ALLOCATORS = ("malloc", "calloc", "_Zna")
CUDA_ALLOCATORS = ("cudaMalloc", "cudaHostAlloc")  # anywhere in a name, since some are templates


class LostPointer(NamedTuple):
    helper: str
    parameter: str
    file: str
    line: int  # of the allocation, in the helper
    variable: str = ""  # the caller's


def allocated_into(call: ir.Instruction, pointers: Pointers) -> str:
    """The address at which a call's new pointer is put."""
    if call.operands and any(name in call.callee for name in CUDA_ALLOCATORS):
        return call.operands[0].value
    return pointers.holder_of(call.result) if call.callee.startswith(HOST_ALLOCATORS) else ""


class LostPointers:
    def __init__(self, functions: list[Pointers]) -> None:
        # By the helper's symbol, and then by the position of the parameter
        self.helpers = {each.function.name: self.lost_in(each) for each in functions}

    @staticmethod
    def lost_in(pointers: Pointers) -> dict[int, LostPointer]:
        function, node, found = pointers.function, pointers.debug.node, {}
        if function.return_type == "ptr" or not function.subprogram:
            return {}  # it may hand the new pointer back
        file = pointers.debug.file(function.subprogram)
        for call in function.instructions("call", "invoke"):
            address = allocated_into(call, pointers)
            if address in pointers.parameters and pointers.alloca(address) and call.location:
                helper, line = (
                    node(function.subprogram).get("name", ""),
                    node(call.location)["line"],
                )
                lost = LostPointer(helper, pointers.name(address), file, int(line))
                found[pointers.parameters[address]] = lost
        return found

    def at(self, call: ir.Instruction, caller: Pointers) -> tuple[LostPointer, ...]:
        return tuple(
            lost._replace(variable=caller.name(caller.variable_behind(call.operands[index].value)))
            for index, lost in self.helpers.get(call.callee, {}).items()
            if index < len(call.operands)
        )
