"""Chooses how a launch is run. The interpreter begins it, and its first blocks show how long it is."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from course.device.findings import Finding
from course.simulator.execution import Execution
from course.simulator.explain import explain
from course.simulator.program import Program
from course.simulator.reruns import copy_of
from course.simulator.unused_reads import Tags

# All in thread-instructions
FIRST_LOOK = 10**6
LONG_LAUNCH = 10**7  # the fast path takes about as long to set up
WORK_FOR_AN_ARRAY = 10**5  # and this much more for each array in memory
LONG_KERNEL = 10**8  # it takes about as long to load, so a kernel's launches must add up to it
PATIENCE = 5 * 10**9  # a launch with a mistake is not finished if it needs more
LAST_LOOK = 5 * 10**8  # for a mistake, in a launch that is too long to finish

WORK_SO_FAR: WeakKeyDictionary[Program, int] = WeakKeyDictionary()


def run_at_best_pace(run: Execution, tags: Tags) -> list[Finding]:
    """To its end, unless it is long and goes wrong. Only then are there findings to give."""
    blocks = 1
    while not run.has_ended and run.machine["work"] < FIRST_LOOK:
        run.run(until_block=blocks, may_refuse=run.launch.cooperative)
        blocks *= 4
    suspect = None
    if not run.has_ended and not run.machine["finding_count"] and is_worth_hurrying(run):
        from course.simulator.fast.finish import finish

        suspect = finish(run)
    is_long = not run.has_ended and not run.launch.cooperative and run.expected_work > PATIENCE
    if is_long and (findings := first_findings(run, suspect, tags)):
        stopped = "The launch is long, so it was stopped at this mistake. With smaller sizes it would finish."
        return [
            replace(findings[0], advice=f"{findings[0].advice} {stopped}".strip()),
            *findings[1:],
        ]
    run.run()
    return []


def is_worth_hurrying(run: Execution) -> bool:
    WORK_SO_FAR[run.program] = WORK_SO_FAR.get(run.program, 0) + run.expected_work
    arrays = run.memory.slots.values()
    to_save = sum(
        array.size for array in arrays if run.may_write(array)
    )  # at an instruction a byte
    setting_up = LONG_LAUNCH + to_save + WORK_FOR_AN_ARRAY * len(arrays)
    return run.expected_work >= setting_up and WORK_SO_FAR[run.program] >= LONG_KERNEL


def first_findings(run: Execution, suspect: int | None, tags: Tags) -> list[Finding]:
    """Those of the block that the fast path stopped at, or else of the first blocks that have any."""
    if suspect is not None:
        memory = copy_of(run.memory, run.memory.slots.values())
        alone = Execution(memory, run.launch, run.arguments, run.budget, rewrite=run.rewrite)
        alone.keep_to(range(suspect, suspect + 1))
        alone.run()
        if findings := explain(alone, tags):
            return findings
    seen = 0  # some kinds of event turn out to be harmless, and asking is slow
    while not run.has_ended:
        if (kinds := int((run.findings["count"] > 0).sum())) > seen:
            seen, every_block = kinds, run.blocks
            run.blocks = range(int(run.machine["block"]))
            if findings := explain(run, tags):
                return findings
            run.blocks = every_block
        if run.machine["work"] > LAST_LOOK:
            run.refuse_if_too_long()
        run.run(until_block=2 * int(run.machine["block"]), may_refuse=False)
    return []
