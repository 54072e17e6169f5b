"""Budgets for kernels that should give each thread one element.

A request is one instruction of one warp, so a thread that works alone makes one for every element.
"""

from course.authoring.inputs import WARP, ceil_div
from course.authoring.mistakes import is_right
from course.checking.exercise import Budget, Misconception, Trial

# For each warp: several times what a right answer needs.
REQUESTS = {"store_requests": 4, "shared_requests": 12}


def shared_work(blocks: int, threads: int) -> list[Budget]:
    warps = blocks * ceil_div(threads, WARP)
    return [Budget(counter, each * warps, required=True) for counter, each in REQUESTS.items()]


def works_alone(trial: Trial) -> bool:
    return is_right(trial) and any(budget.counter in REQUESTS for budget in trial.over_budget)


WORK_NOT_SHARED = Misconception(
    "one-thread-works", "The numbers are right, but the threads do not share the work",
    "Elements are handled one after another, while other threads stand idle. (A request is one read or "
    "write, made by up to 32 threads together.) Give each thread one element, and use no loop.",
    works_alone,
)  # fmt: skip
