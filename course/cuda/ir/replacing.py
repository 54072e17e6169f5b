"""Puts a value that is known only at run time in the place of a global variable's address."""

import re

from course.cuda.ir.functions import Function
from course.cuda.ir.instructions import Instruction
from course.cuda.ir.module import Global
from course.cuda.ir.syntax import NAME, STRING

SYMBOL_OR_STRING = re.compile(rf"@{NAME}|{STRING}")
# A constant expression with no other inside it: its opcode and flags, and its operands.
INNERMOST = re.compile(
    r"\b((?:getelementptr|ptrtoint|inttoptr|bitcast|trunc|add|sub|xor)(?: [a-z]+)*) "
    rf'\(((?:[^()"]|{STRING})*)\)'
)
BINARY = ("add", "sub", "xor")


def is_in_section(variable: Global, section: str) -> bool:
    return f', section "{section}"' in str(variable)


def replace_address(
    function: Function, uses: list[Instruction], variable: Global, computation: str
) -> None:
    """`computation` gives the new address, once, at the start of the function.

    What was a constant expression of the old address is computed there too.
    """
    address = function.new_name("address")
    first = {address: Instruction.new(f"{address} = {computation}")}

    def hoist(found: re.Match[str]) -> str:
        opcode, operands = found.groups()
        if first.keys().isdisjoint(re.findall(f"%{NAME}", operands)):
            return found[0]
        if opcode.startswith(BINARY):  # an instruction gives the type only once
            operands = re.sub(r", i\d+ ", ", ", operands)
        name = function.new_name("address")
        first[name] = Instruction.new(f"{name} = {opcode} {operands}")
        return name

    edits = {}
    for use in uses:
        text = SYMBOL_OR_STRING.sub(lambda s: address if s[0] == variable.value else s[0], use.text)
        while (simpler := INNERMOST.sub(hoist, text)) != text:
            text = simpler
        edits[use] = [Instruction(text)]
    function.edit(edits)
    function.blocks[0].prepend(list(first.values()))
