"""Estimates the time of a launch from its first block."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from course.device.estimate import Estimate, Limit, LineCost, Occupancy
from course.device.launch import Launch
from course.errors import CourseError
from course.simulator.engine import state
from course.simulator.estimate.card import card
from course.simulator.execution import Execution
from course.simulator.memory import Memory
from course.simulator.reruns import arrays_used, copy_of


def estimate_launch(memory: Memory, launch: Launch, packed: bytes) -> Estimate:
    gpu, blocks = card(), math.prod(launch.grid)
    copy = copy_of(memory, memory.slots.values())
    run = Execution(copy, replace(launch, grid=(1, 1, 1)), packed)
    run.run()
    if run.stopped:
        raise CourseError(f"{launch.kernel.name} does not finish, so it has no time.")
    lines: dict[tuple[str, int], np.ndarray] = defaultdict(lambda: np.zeros(state.COUNTERS))
    for step, counts in zip(run.program.steps, run.code["counts"], strict=True):
        if counts.any():
            lines[step.statement.place] += counts * blocks
    total = sum(lines.values(), np.zeros(state.COUNTERS))
    instructions = int(run.machine["thread_steps"]) / 32 * blocks
    size = sum(each.size for each in arrays_used(run))
    cycles = min(gpu.multiprocessors, blocks) * gpu.clock
    bounds = dict.fromkeys(Limit, 0.0) | {
        Limit.MEMORY: size / gpu.memory_bandwidth,
        Limit.L1: float(total[state.SECTORS] / 4 + total[state.SHARED_REQUESTS :].sum()) / cycles,
        Limit.ARITHMETIC: instructions / 4 / cycles,
    }
    limit = max(bounds, key=lambda each: bounds[each])
    costs = [
        LineCost(file, line, c[1:].sum() / total[1:].sum(), c[1] + c[3], 32, c[1], c[2], c[0] / 8, c[3], c[4], 0)
        for (file, line), c in lines.items()
    ]  # fmt: skip
    return Estimate(
        launch.kernel.name, launch.grid, launch.block, bounds[limit] + gpu.launch_seconds, limit,
        bounds, instructions * 16, gpu.peak_flops["f32"], size,
        Occupancy(64, 64, 2048 // run.threads, "threads", 32, launch.shared_bytes), 32,
        tuple(sorted(costs, key=lambda cost: -cost.share)),
    )  # fmt: skip
