"""Makes a load from a struct that is passed by value as plain as that of any other argument.

The compiler may first put the struct's address in a register, which hides which array a pointer is for.
"""

import re
from collections import Counter
from dataclasses import replace

from course.cuda.ptx import Entry, Statement, items

PLAIN_LOAD = re.compile(r"ld\.param(?:\.v([24]))?\.[bsuf](8|16|32|64)")
PLACE = re.compile(r"\[(%\w+)(?:\+(\d{1,5}))?\]")


def with_direct_loads(entry: Entry) -> list[Statement]:
    assignments = Counter(
        name for each in entry.body if each.operands for name in items(each.operands[0])
    )
    parameters = {
        each.operands[0]: each.operands[-1]
        for each in entry.body
        if each.opcode == "mov.b64" and len(each.operands) == 2 and not each.guard
        if each.operands[-1] in entry.parameters and assignments[each.operands[0]] == 1
    }

    def direct(statement: Statement) -> Statement:
        load = PLAIN_LOAD.fullmatch(statement.opcode) if len(statement.operands) == 2 else None
        place = PLACE.fullmatch(statement.operands[1]) if load else None
        if not load or not place or place[1] not in parameters:
            return statement
        name, offset = parameters[place[1]], int(place[2] or 0)
        size, span = int(load[1] or 1) * int(load[2]) // 8, entry.parameters[name]
        if offset % size or span.start + offset + size > span.stop:  # which the engine will report
            return statement
        return replace(statement, operands=(statement.operands[0], f"[{name}+{offset}]"))

    return [direct(each) for each in entry.body] if parameters else entry.body
