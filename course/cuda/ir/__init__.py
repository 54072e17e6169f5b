"""Reads and writes LLVM IR, in the layout in which clang prints it. No other code looks at its text.

A `Module` has globals, functions, attribute groups and metadata. A function has blocks, and a block
has instructions. Each part keeps its own text and is taken apart only when asked, so a large module
costs little, and `str(module)` gives back every untouched line as it came. A part that is asked for
and cannot be read raises `ToolError`.
"""

from course.cuda.ir.functions import Block, Edits, Function, Symbol
from course.cuda.ir.instructions import Instruction
from course.cuda.ir.metadata import Metadata
from course.cuda.ir.module import AttributeGroup, Global, Module
from course.cuda.ir.syntax import Operand, array_shape

__all__ = [
    "AttributeGroup",
    "Block",
    "Edits",
    "Function",
    "Global",
    "Instruction",
    "Metadata",
    "Module",
    "Operand",
    "Symbol",
    "array_shape",
]
