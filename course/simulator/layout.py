"""Orders a kernel's basic blocks so that running the lowest pc first keeps threads together.

Every jump goes forward, except for one at the end of each loop. Threads that leave a loop, or skip
part of it, therefore wait further down until the others catch up.
"""

import math
from dataclasses import replace

from course.cuda.ptx import Statement
from course.errors import UnsupportedError

Blocks = dict[str, list[Statement]]


def is_jump(statement: Statement) -> bool:
    return statement.opcode.partition(".")[0] == "bra" and bool(statement.operands)


def ends_thread(statement: Statement) -> bool:
    return statement.opcode in ("ret", "exit", "trap") and not statement.guard


def split(body: list[Statement]) -> Blocks:
    """Basic blocks by label, each ending in an explicit jump or return."""
    targets = {statement.operands[0] for statement in body if is_jump(statement)}
    blocks: Blocks = {}
    current = blocks.setdefault("start", [])
    for number, statement in enumerate([*body, Statement("ret")]):
        closed = bool(current) and (is_jump(current[-1]) or ends_thread(current[-1]))
        is_label = statement.opcode == "label"
        if is_label and statement.operands[0] not in targets:
            continue
        if is_label or closed:
            label = statement.operands[0] if is_label else f"after {number}"
            if label in blocks:
                file, line = statement.place
                raise UnsupportedError(f"PTX label {label} repeats.", file=file, line=line)
            if not closed or current[-1].guard:
                current.append(Statement("bra", (label,), (current or [statement])[-1].place))
            current = blocks[label] = []
        if not is_label:
            current.append(statement)
    if missing := targets - blocks.keys():
        raise UnsupportedError(f"The PTX jumps to {missing.pop()}, which does not exist.")
    return blocks


def reverse_postorder(successors: dict[str, list[str]]) -> list[str]:
    order, seen, path = [], {"start"}, ["start"]
    while path:
        following = next((label for label in successors[path[-1]] if label not in seen), None)
        if following:
            seen.add(following)
            path.append(following)
        else:
            order.append(path.pop())
    return order[::-1]


def find_loops(successors: dict[str, list[str]], rank: dict[str, int]) -> dict[str, set[str]]:
    """The blocks of each loop, by its first block."""
    predecessors: dict[str, list[str]] = {label: [] for label in rank}
    for label in rank:
        for following in successors[label]:
            predecessors[following].append(label)
    loops = {}
    for top in rank:
        pending = [label for label in predecessors[top] if rank[label] >= rank[top]]
        if pending:
            loops[top] = {top}
        while pending:
            label = pending.pop()
            if label not in loops[top] and rank[label] > rank[top]:
                loops[top].add(label)
                pending += predecessors[label]
    return loops


def arrange(body: list[Statement]) -> list[Statement]:
    blocks = split(body)
    successors = {
        label: [statement.operands[0] for statement in block if is_jump(statement)]
        for label, block in blocks.items()
    }
    rank = {label: index for index, label in enumerate(reverse_postorder(successors))}
    loops = find_loops(successors, rank)

    def nest(label: str) -> list[float]:
        """The loops around a block, from the outermost."""
        return [rank[top] for top, members in loops.items() if label in members]

    # Sorting by these keys keeps each loop together, with its one jump back at the end.
    keys: dict[str, list[float]] = {}
    for label in rank:
        keys[label] = [*nest(label), rank[label]]
        for index, statement in enumerate(blocks[label]):
            if is_jump(statement) and rank[top := statement.operands[0]] <= rank[label]:
                repeat = f"repeat {top}"
                blocks[repeat] = [Statement("loop", (top,), statement.place)]
                keys[repeat] = [*nest(top), math.inf]
                blocks[label][index] = replace(statement, operands=(repeat,))

    arranged: list[Statement] = []
    for label in sorted(keys, key=lambda label: keys[label]):
        last = arranged[-1] if arranged else Statement("")
        if is_jump(last) and last.operands == (label,) and not last.guard:
            arranged.pop()  # a jump to the very next statement
        arranged += [Statement("label", (label,)), *blocks[label]]
    return arranged
