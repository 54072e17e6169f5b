"""Estimates the time of a launch from a sample of its blocks."""

from collections import defaultdict

import numpy as np

from course.cuda.debuginfo import Kernel
from course.cuda.ptx import Place
from course.device.arguments import integers_among
from course.device.card import Card
from course.device.estimate import Estimate, LineCost
from course.device.launch import WARP_SIZE, Launch
from course.errors import CourseError
from course.simulator.engine.measures import SECTOR_BYTES
from course.simulator.estimate import habits
from course.simulator.estimate.card import card
from course.simulator.estimate.instructions import costs_of
from course.simulator.estimate.timing import Timing, time_of
from course.simulator.estimate.work import Work, work_of
from course.simulator.memory import Memory


def active_lanes(work: Work, steps: list[int]) -> float:
    counts, slots = work.sample.counts, work.assembly.slots[steps]
    warps = counts["warps"][steps] @ slots
    return float(counts["lanes"][steps] @ slots / warps) if warps else WARP_SIZE


def line_costs(work: Work, timing: Timing, kernel: Kernel) -> tuple[LineCost, ...]:
    counts, assembly, steps = work.sample.counts, work.assembly, work.outline.steps
    start = Place(kernel.file, kernel.line)
    lines: dict[Place, list[int]] = defaultdict(list)
    for index in np.flatnonzero(counts["warps"]).tolist():
        place = steps[index].statement.place
        lines[place if place.line else start].append(index)
    least_sectors = np.maximum(counts["global_bytes"] / SECTOR_BYTES, counts["global_requests"])
    columns = {
        "share": timing.blame / (timing.blame.sum() or 1),
        "instructions": assembly.issued,
        "global_requests": counts["global_requests"],
        "sectors": counts["sectors"],
        "needed_sectors": np.minimum(least_sectors, counts["sectors"]),
        "shared_requests": counts["shared_requests"] * assembly.share,
        "bank_conflicts": assembly.conflicts * (counts["shared_requests"] > 0),
        "atomics": counts["lanes"] * work.outline.updates,
        "divisions": habits.divisions(work),
        "stray_doubles": habits.stray_doubles(work, kernel),
        "repeated_stores": habits.repeated_stores(work),
    }
    costs = [
        LineCost(
            place.file,
            place.line,
            active_lanes=active_lanes(work, own),
            conflict=habits.conflict_among(work, own),
            has_fragments=any(steps[index].statement.opcode.startswith("wmma") for index in own),
            **{name: float(column[own].sum()) for name, column in columns.items()},
        )
        for place, own in lines.items()
    ]
    used = (cost for cost in costs if cost.instructions or cost.share)
    return tuple(sorted(used, key=lambda cost: -cost.share))


def flops_of(work: Work, gpu: Card) -> tuple[float, float]:
    """The launch's, and the peak for the kind that it does most."""
    by_unit: dict[str, float] = defaultdict(float)
    for cost, lanes in zip(costs_of(work.outline), work.sample.counts["lanes"], strict=True):
        if cost.flops and lanes:
            by_unit["f32" if cost.unit == "special" else cost.unit] += float(cost.flops * lanes)
    usual = max(by_unit, key=by_unit.__getitem__, default="f32")
    return sum(by_unit.values()), gpu.peak_flops[usual]


def estimate_launch(memory: Memory, launch: Launch, packed: bytes) -> Estimate:
    """It checks no access, and leaves `memory` as it found it."""
    if refusal := launch.refusal(integers_among(launch, packed)):
        raise CourseError(refusal.message, file=refusal.file, line=refusal.line)
    gpu = card()
    work = work_of(memory, launch, packed, gpu)
    timing = time_of(work, gpu)
    return Estimate(
        launch.kernel.name,
        launch.grid,
        launch.block,
        timing.seconds,
        timing.limit,
        timing.bounds,
        *flops_of(work, gpu),
        timing.traffic.used_bytes,
        work.occupancy,
        active_lanes(work, list(range(len(work.outline.steps)))),
        line_costs(work, timing, launch.kernel),
        sum(use.words_written.grid for use in work.uses),
        habits.shared_reads(work),
    )
