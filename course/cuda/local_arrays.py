"""Moves a host function's arrays off the stack, to runtime/heap.c, which pads and lists them.

There an array's bytes are never reused by other variables, so a pointer that outlives it is found,
and an array that is too large for a real stack is named before it can crash anything.
"""

from collections.abc import Callable

from course.cuda import ir
from course.cuda.debuginfo import Variable
from course.cuda.pointers import Pointers

LARGE_STRUCT = 1024  # bytes; such a variable surely holds an array
DECLARATIONS = """
declare ptr @__course_local(i64, i64, i32)
declare ptr @__course_save_locals()
declare void @__course_restore_locals(ptr)"""


def size_of(type_: str) -> str:
    """As a constant of IR, which LLVM works out."""
    return f"ptrtoint (ptr getelementptr ({type_}, ptr null, i64 1) to i64)"


def holds_an_array(variable: Variable) -> bool:
    is_std_array = variable.type.name.startswith("array<")
    return bool(variable.type.shape) or is_std_array or variable.size >= LARGE_STRUCT


def restore(saved: str) -> ir.Instruction:
    return ir.Instruction.new(f"call void @__course_restore_locals(ptr {saved})")


def save(result: str) -> ir.Instruction:
    return ir.Instruction.new(f"{result} = call ptr @__course_save_locals()")


class LocalArrays:
    def __init__(self, pointers: Pointers) -> None:
        self.function, self.pointers = pointers.function, pointers
        self.allocas = {
            address: alloca
            for address, variable in pointers.variables.items()
            if holds_an_array(variable) and (alloca := pointers.alloca(address))
            if alloca.type != "ptr" or alloca.operands  # or it only holds the variable's address
        }
        # The bytes of each, as a value of IR. An array of variable length has a count of elements.
        self.sizes = {
            address: self.function.new_name("bytes") if alloca.operands else size_of(alloca.type)
            for address, alloca in self.allocas.items()
        }

    def move(self, site_of: Callable[[Variable], int]) -> None:
        """This comes last, as the other edits go by the allocas."""
        function, edits = self.function, ir.Edits()
        for address, alloca in self.allocas.items():
            edits[alloca] = self.allocation(alloca, site_of(self.pointers.variables[address]))
        if any(alloca.operands for alloca in self.allocas.values()):
            self.follow_scopes(edits)
        first = self.tidy_after_exceptions(edits)
        if self.allocas:
            self.drop_clangs_own_calls(edits)
            on_entry = function.new_name("locals")
            first.append(save(on_entry))
            for leaving in function.instructions("ret", "resume"):
                edits[leaving] = [restore(on_entry), leaving]
        function.edit(edits)
        function.blocks[0].prepend(first)

    def allocation(self, alloca: ir.Instruction, site: int) -> list[ir.Instruction]:
        size, lines = self.sizes[alloca.result], []
        if alloca.operands:
            lines.append(f"{size} = mul {alloca.operands[0]}, {size_of(alloca.type)}")
        arguments = f"i64 {size}, i64 {alloca.align}, i32 {site}"
        lines.append(f"{alloca.result} = call ptr @__course_local({arguments})")
        return [ir.Instruction.new(line) for line in lines]

    def follow_scopes(self, edits: ir.Edits) -> None:
        """clang saves and restores the stack around each array of variable length."""
        for call in self.function.calls("llvm.stacksave"):
            edits[call] = [save(call.result)]
        for call in self.function.calls("llvm.stackrestore"):
            edits[call] = [restore(call.operands[0].value)]

    def drop_clangs_own_calls(self, edits: ir.Edits) -> None:
        """It marks each alloca's lifetime, and clears some of them."""
        for call in self.function.calls("llvm.lifetime", "llvm.memset"):
            is_added = "lifetime" in call.callee or call.attachment("annotation")
            if is_added and call.operands[0].value in self.allocas:
                edits[call] = []

    def tidy_after_exceptions(self, edits: ir.Edits) -> list[ir.Instruction]:
        """An exception may skip the ends of the functions that it leaves. So one that catches keeps
        track of its own newest array, after each of these edits. This gives what it must start with.
        """
        catches = self.function.calls("__cxa_begin_catch")
        if not catches:
            return []
        newest = self.function.new_name("newest")

        def keep() -> list[ir.Instruction]:
            saved = self.function.new_name("locals")
            return [save(saved), ir.Instruction.new(f"store ptr {saved}, ptr {newest}, align 8")]

        for replacement in edits.values():
            replacement += keep()
        for catch in catches:
            kept = self.function.new_name("locals")
            load = ir.Instruction.new(f"{kept} = load ptr, ptr {newest}, align 8")
            edits[catch] = [load, restore(kept), catch]
        return [ir.Instruction.new(f"{newest} = alloca ptr, align 8"), *keep()]
