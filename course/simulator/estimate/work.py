"""Gathers all that the formulas need to know of a launch."""

import math
from dataclasses import dataclass

from course.device.card import Card
from course.device.estimate import Occupancy
from course.device.launch import WARP_SIZE, Dim3, Launch
from course.simulator.engine.measures import LINE_BYTES
from course.simulator.estimate.assembler import Assembly, assemble
from course.simulator.estimate.atomics import queueing_seconds
from course.simulator.estimate.occupancy import cache_bytes, occupancy_of
from course.simulator.estimate.outline import Outline, outline_of
from course.simulator.estimate.sampling import Sample, take_sample
from course.simulator.estimate.traffic import Use, uses_of
from course.simulator.memory import Memory


@dataclass
class Work:
    outline: Outline
    sample: Sample
    assembly: Assembly
    uses: list[Use]
    atomic_seconds: float  # of the longest queue at L2
    occupancy: Occupancy
    grid: Dim3
    warps: int  # in a block


def work_of(memory: Memory, launch: Launch, packed: bytes, gpu: Card) -> Work:
    outline, blocks = outline_of(launch.module, launch.kernel.symbol), math.prod(launch.grid)
    occupancy = occupancy_of(launch, outline, gpu)
    resident = min(occupancy.blocks, math.ceil(blocks / gpu.multiprocessors))
    wave = min(resident * gpu.multiprocessors, blocks)
    cache_lines = cache_bytes(occupancy, resident, gpu) // LINE_BYTES
    sample = take_sample(memory, launch, packed, outline, cache_lines, wave)
    return Work(
        outline,
        sample,
        assemble(outline, sample),
        uses_of(memory, sample, launch.grid, wave),
        queueing_seconds(sample.together, wave, gpu) * blocks / wave,
        occupancy,
        launch.grid,
        math.ceil(math.prod(launch.block) / WARP_SIZE),
    )
