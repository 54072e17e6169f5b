"""Explains an access that is outside its array or its row, or misaligned."""

import numpy as np

from course.cuda import ptx, rows
from course.cuda.debuginfo import local_symbol
from course.cuda.instrument import BY_ADDRESS
from course.device.arguments import pointers_among
from course.device.findings import Action, Cause, Finding, Space
from course.device.launch import by
from course.simulator import evidence, explain_wmma
from course.simulator.engine import state
from course.simulator.events import Event
from course.simulator.execution import Execution
from course.simulator.naming import array_at, subscript
from course.system.words import amount


def outside_memory(e: Event) -> Finding:
    name = evidence.pointer_behind(e.run, e.site, e.address)
    is_null = {
        pointer: not start for pointer, start, _ in pointers_among(e.run.launch, e.run.arguments)
    }
    if is_null.get(name) or 0 <= e.address < 1 << state.SMALL_BITS:
        if not is_null.get(name):
            message = f"{e.who} {e.action} through a null pointer (address {e.address:#x})."
            advice = "Check where the pointer gets its value. It needs memory from cudaMalloc."
            return e.finding(Cause.NULL_ACCESS, message, advice)
        message = f"{e.who} {e.action} through `{name}`, which is a null pointer."
        advice = "Give the pointer memory from cudaMalloc before the launch."
        return e.finding(Cause.NULL_ACCESS, message, advice, argument=name)
    through = f" through `{name}`" if name else ""
    return e.finding(
        Cause.HOST_ADDRESS,
        f"{e.who} {e.action} address {e.address % 2**64:#x}{through}, which is not device memory.",
        "A kernel cannot follow a host pointer. Pass it memory from cudaMalloc"
        + ("." if name else ", also for pointers inside structs and arrays."),
        argument=name,
    )


def bad_address(e: Event) -> Finding:
    if not array_at(e.run, e.address):
        return outside_memory(e)
    array, ins = e.array, e.run.code[e.site]
    if (freed := array.allocation.freed_at) is not None:
        message = f"{e.access}, which was freed at line {freed}."
        return e.about_array(Cause.KERNEL_USES_FREED, message, "Free it after its last use.", freed)
    at = e.address - array.allocation.address
    if 0 <= at <= array.allocation.size - ins["size"] * ins["count"]:
        message = f"{e.access}, but this instruction cannot do that in {array.space} memory."
        if array.space == Space.CONSTANT and e.action != Action.READS:
            advice = "Constant memory is read-only in a kernel."
        else:
            advice = "Check which memory the instruction is for, and where its pointer leads."
        return e.about_array(Cause.WRONG_SPACE, message, advice)
    if at >= 0:  # a wide access may start inside; name the first element that is not
        e.address = max(e.address, array.start + array.length * array.type.size)
    message = f"{e.access}, but {array.extent()}."
    if array.allocation.line and not array.allocation.variable:
        message += f" {array.allocation.origin()}"
    message += block_beside_tile(e)
    advice = evidence.overrun_advice(e.run, e.site, array, e.address, e.count)
    finding = e.about_array(Cause.INDEX_OUTSIDE, message, advice)
    if array.type.is_fragment and not array.type.shape and array.allocation.variable:
        return explain_wmma.past_fragment(finding, e, array.allocation.variable)
    return finding


def block_beside_tile(e: Event) -> str:
    """A sentence, where a two-dimensional block has another shape than its shared tile."""
    shape, block = e.array.type.shape, e.run.launch.block
    is_tile = e.array.space == Space.SHARED and len(shape) == 2 and block[1] > 1
    return (
        f" The block has {by(block)} threads." if is_tile and shape != (block[1], block[0]) else ""
    )


def row_check_at(run: Execution, site: int) -> rows.RowCheck:
    """Inline PTX could give any operands, so none is trusted."""
    operands = run.program.steps[site].statement.operands[2:][: len(rows.RowCheck._fields)]
    return rows.RowCheck(*(abs(ptx.number(operand) or 0) for operand in operands))


def past_row(e: Event) -> Finding | None:
    index, row = e.detail, int(np.int64(e.address).astype(np.int32))
    check, counts = row_check_at(e.run, e.site), e.run.findings["count"]
    others = [row_check_at(e.run, int(site)) for site in np.flatnonzero(counts[:, state.PAST_ROW])]
    flattened = [other.variable for other in others if other.role == rows.FLATTENING]
    if check.role != rows.PLAIN and check.variable in flattened:
        return None
    variable = e.run.launch.module.variable(local_symbol(str(check.variable)))
    name = "" if check.is_member else variable.name
    verb = rows.ACTIONS[check.action % len(rows.ACTIONS)]
    if name:
        before, after = "[…]" * min(check.before - 1, 8), "[…]" * min(check.after, 8)
        element = f"`{name}{before}[{row}][{index}]{after}`"
        holder = f"each row of `{name}`" if not check.after else f"that dimension of `{name}`"
    else:
        element = f"index {index} of an array" + (f" in `{variable.name}`" if variable.name else "")
        holder = "each of its rows" if check.before else "that array"
    lands = "before it" if index < 0 else "after it"
    advice = (
        f"The index must be from 0 to {check.size - 1:,}. This one reaches whatever lies {lands}"
    )
    if check.before:
        advice += (
            ", in another row. If that is meant, go through a plain pointer to the first element: "
            "C++ does not let an index leave its row"
        )
    finding = e.finding(
        Cause.PAST_THE_ROW,
        f"{e.who} {verb} {element}, but {holder} has {amount(check.size, 'element')}.",
        f"{advice}.",
        variable.line,
        array=variable.name,
        space=Space(rows.SPACES[check.space % len(rows.SPACES)]),
        action=Action(verb) if verb in list(Action) else Action.NONE,
    )
    if check.is_member and variable.type.is_fragment:
        return explain_wmma.past_fragment(finding, e, variable)
    return finding


def misaligned(e: Event) -> Finding:
    ins = e.run.code[e.site]
    size = int(max(ins["size"] * ins["count"], ins["alignment"]))
    return e.about_array(
        Cause.MISALIGNED_ACCESS,
        f"{e.who} {e.action} {size} bytes at once from {e.array.element(e.address)}, which is "
        f"{amount(e.address % size, 'byte')} past a multiple of {size}. A GPU stops the kernel here.",
        f"Use a wide access only at an address that is a multiple of {size} bytes: pad each row to "
        "such a length, or take the elements one by one.",
    )


def overrun_through_pointer(e: Event) -> Finding | None:
    array = array_at(e.run, e.address)
    sites = np.flatnonzero(e.run.findings["count"][:, state.BAD_ADDRESS])
    if not array or e.line_of(e.site) in map(e.line_of, sites.tolist()):
        return None  # the access itself was made, and its finding says more
    return e.finding(
        Cause.LOCAL_POINTER_OUTSIDE,
        f"{e.who} reaches {array.element(e.address)} through a pointer or a reference, but "
        f"{array.extent()}.",
        "Compare the index with the size of the array that was passed in.",
        array.allocation.variable.line if array.allocation.variable else 0,
        array=array.name,
        space=Space(array.space),
    )


def overrun(e: Event) -> Finding | None:
    """Of a local array, which may live in registers. `address` counts from the array's start."""
    array_number = e.detail
    if array_number == BY_ADDRESS:
        return overrun_through_pointer(e)
    variable = e.run.launch.module.variable(local_symbol(str(array_number)))
    element = subscript(variable.name, e.address // variable.type.size, variable.type.shape)
    declared = variable.name + "".join(f"[{size}]" for size in variable.type.shape)
    finding = e.finding(
        Cause.LOCAL_INDEX_OUTSIDE,
        f"{e.who} uses {element}, which is outside an array declared as `{declared}`.",
        "Indices run from 0 to one less than the size.",
        variable.line,
        array=variable.name,
        space=Space.LOCAL,
    )
    if variable.type.is_fragment and not variable.type.shape:
        return explain_wmma.past_fragment(finding, e, variable)
    return finding
