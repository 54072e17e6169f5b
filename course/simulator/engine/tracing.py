"""Records what one block does. An event is one instruction, with an entry for each thread that ran it."""

from course.simulator.engine import state
from course.simulator.engine.native import entry_at, event_at, row
from course.simulator.engine.regions import peek
from course.simulator.engine.state import Instruction, Machine

EVENT_BYTES, ENTRY_BYTES = state.EVENT.itemsize, state.ENTRY.itemsize


def trace(machine: Machine, ins: Instruction) -> None:
    """Record the access that has just been made. A mark has no size, and records its operand."""
    if machine.block != machine.traced_block:
        return
    entries_after = machine.entry_count + machine.count * ins.count
    if machine.event_count == state.MAX_EVENTS or entries_after > state.MAX_ENTRIES:
        machine.traced_block, machine.is_trace_full = state.NO_BLOCK, 1
        return
    event = event_at(machine.events + machine.event_count * EVENT_BYTES)
    event.site, event.moment, event.epoch = ins.site, machine.steps, machine.epoch_start
    event.first_entry = machine.entry_count
    machine.event_count += 1
    active = row(machine, state.ACTIVE)
    operand = row(machine, ins.sources[0])
    places = row(machine, state.PLACES)
    for thread in range(machine.first, machine.last):
        if not active[thread]:
            continue
        for index in range(ins.count):
            entry = entry_at(machine.entries + machine.entry_count * ENTRY_BYTES)
            machine.entry_count += 1
            entry.thread = thread
            entry.address = operand[thread] + ins.offset + index * ins.size
            entry.is_faulty = places[thread] == machine.poison or places[thread] == machine.sink
            if not ins.size:
                entry.value, entry.is_faulty = operand[thread], False
            elif ins.action == state.WRITE:  # memory may hold another thread's value by now
                entry.value = row(machine, ins.sources[1 + index])[thread]
            else:
                entry.value = peek(places[thread] + index * ins.size, ins.size)
