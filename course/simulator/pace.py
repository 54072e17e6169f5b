"""Chooses how a launch is run. The interpreter begins it, and its first blocks show how long it is."""

from weakref import WeakKeyDictionary

from course.simulator.execution import Execution
from course.simulator.program import Program

# All in thread-instructions
FIRST_LOOK = 10**6
LONG_LAUNCH = 10**7  # the fast path takes about as long to set up
LONG_KERNEL = 10**8  # and this long to load, so a kernel's launches must add up to it
FAST_LIMIT = 5 * 10**12

WORK_SO_FAR: WeakKeyDictionary[Program, int] = WeakKeyDictionary()


def run_at_best_pace(run: Execution) -> None:
    machine, blocks = run.machine, max(int(run.machine["block"]), 0) + 1
    while not run.has_ended and machine["work"] < FIRST_LOOK:
        run.run(until_block=blocks)
        blocks *= 4
    if not run.has_ended and not machine["finding_count"] and machine["block"] > 0:
        expected = int(machine["work"]) * int(machine["blocks"]) // int(machine["block"])
        WORK_SO_FAR[run.program] = so_far = WORK_SO_FAR.get(run.program, 0) + expected
        if expected > FAST_LIMIT:
            raise run.too_large(f"{FAST_LIMIT:.0e} instructions, counted over all threads")
        if expected >= LONG_LAUNCH and so_far >= LONG_KERNEL:
            from course.simulator.fast.finish import finish

            finish(run)
    run.run()
