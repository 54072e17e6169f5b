"""Recognises a counter that the last block to arrive reads or resets with a plain access.

    if (atomicInc(&done, gridDim.x) == gridDim.x - 1) done = 0;

The access is made only because of the ticket that the atomic gave, so it comes after each update that
the ticket counts. If another update follows after all, that one still races with it.
"""

from course.simulator.engine import state
from course.simulator.flow import computed_from, sources_of
from course.simulator.program import Program
from course.simulator.steps import Step, is_load

# What the threads that meet at a barrier or in a warp learn from each other.
NEWS = ("%received", "%ballot")


def reached_from(program: Program, start: int, without: int) -> set[int]:
    seen, pending = {without}, [start]
    while pending:
        site = pending.pop()
        if site not in seen:
            seen.add(site)
            pending += program.successors(site)
    return seen - {without}


def decided_by(program: Program, branch: int) -> set[int]:
    """The sites that only one side of a branch leads to."""
    sides = [reached_from(program, start, branch) for start in program.successors(branch)]
    return sides[0] ^ sides[-1]


def waits_for_ticket(program: Program, atomic: int, access: int) -> bool:
    """Does the result of the atomic at one site decide whether the access at the other is made?"""
    steps, original = program.steps, program.steps[atomic].statement
    # The optimiser may have made several copies of the atomic.
    copies = (s for s in steps if s.atomic and s.statement.place == original.place)
    informed = {copy.results[0] for copy in copies if copy.statement.opcode == original.opcode}
    decided: set[int] = set()
    branches = {site for site, step in enumerate(steps) if step.name == "branch"}
    size = 0
    while size != len(informed) and access not in decided:
        size = len(informed)
        informed = computed_from(steps, informed)
        for branch in [site for site in branches if steps[site].sources[0] in informed]:
            branches.remove(branch)
            decided |= decided_by(program, branch)
        for site, step in enumerate(steps):
            if site in decided or informed.intersection(step.sources):
                informed |= passed_on(steps, step)
    return access in decided


def passed_on(steps: list[Step], step: Step) -> set[str]:
    """One thread takes the ticket, and tells its block through a vote or a shared variable."""
    if step.name in ("meet", "barrier"):
        return set(NEWS)
    if step.name == "access" and step.action == state.WRITE and step.space == state.SHARED:
        variables = {
            name for name in sources_of(steps, step.sources[0]) if name[0] not in "%-0123456789"
        }
        addresses = computed_from(steps, variables)
        loads = (each for each in steps if is_load(each) and each.space == state.SHARED)
        return {result for load in loads if load.sources[0] in addresses for result in load.results}
    return set(step.results) if step.name == "mov" else set()
