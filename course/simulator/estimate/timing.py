"""The formulas that turn a launch's counts into its time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from course.device.card import Card
from course.device.estimate import Limit
from course.device.launch import WARP_SIZE
from course.simulator.engine import warps
from course.simulator.engine.measures import SECTOR_BYTES
from course.simulator.estimate.fitted import FITTED
from course.simulator.estimate.instructions import costs_of
from course.simulator.estimate.latency import block_cycles
from course.simulator.estimate.traffic import Traffic, traffic_of
from course.simulator.estimate.work import Work

QUEUES = 12  # how well a queue outside the multiprocessors overlaps their work: nearly fully
SCHEDULERS = 4  # in a multiprocessor; each issues one instruction of one warp a cycle


@dataclass
class Timing:
    seconds: float
    limit: Limit
    bounds: dict[Limit, float]
    blame: np.ndarray  # each step's part in the limit, on any scale
    traffic: Traffic


def overlapped(p: float, *times: float) -> float:
    """More than the longest, and less than the sum."""
    return float(sum(time**p for time in times) ** (1 / p))


def arithmetic_cycles(work: Work, card: Card) -> np.ndarray:
    """For each step, of whichever is busiest: the schedulers, or one kind of unit."""
    costs = costs_of(work.outline)
    units = np.array([cost.unit for cost in costs])
    each = np.where(units == "integer", FITTED.integer_cycles, FITTED.issue_cycles)
    choices: list[np.ndarray] = [work.assembly.issued * each / SCHEDULERS]
    operations = work.sample.counts["warps"] * WARP_SIZE * [cost.operations for cost in costs]
    for unit, peak in card.peak_flops.items():
        choices.append(operations * (units == unit) * card.multiprocessors * card.clock / peak)
    return max(choices, key=np.sum)


def bank_cycles(work: Work) -> tuple[np.ndarray, np.ndarray]:
    """For each step: its passes through L1 and shared memory, and those that atomics repeat."""
    counts, steps = work.sample.counts, work.outline.steps
    passes = work.assembly.passes + FITTED.fill_passes * counts["far_sectors"]
    repeated = np.zeros(len(steps))
    for index, step in enumerate(steps):
        if step.name == "meet" and step.meeting == warps.SHUFFLE:
            passes[index] = work.assembly.issued[index]
        elif step.atomic and not work.outline.is_aggregated(index - 1):
            repeats = counts["repeats"][index - 1]
            if "f" in step.types[0] or step.size == 8:  # these are loops around a compare-and-swap
                repeated[index - 1] = FITTED.swap_passes * repeats * (1.5 if step.size == 8 else 1)
            elif step.sources != ["1"]:  # lanes that add 1 are counted at once
                repeated[index - 1] = repeats
    return passes, repeated


def l2_seconds(work: Work, fetched_part: float, a_cycle: float, card: Card) -> np.ndarray:
    """For each step. Reads and writes travel apart, so only the slower of the two counts."""
    sectors, lines = work.sample.counts["far_sectors"], work.sample.counts["far_lines"]
    is_read = work.outline.reads
    a_sector = max(SECTOR_BYTES / card.l2_bandwidth, FITTED.port_cycles * a_cycle)
    reads = np.maximum(sectors, 2 * lines) * fetched_part * a_sector  # no less than 64 bytes move
    writes = np.maximum(
        sectors * SECTOR_BYTES / card.l2_write_bandwidth, lines / card.l2_line_writes
    )
    ways: list[np.ndarray] = [reads * is_read, writes * ~is_read * ~work.outline.updates]
    return max(ways, key=np.sum)


def miss_latency(from_memory: float, card: Card) -> float:
    """Several loads wait together, so half of them from memory are as slow as all."""
    return float(np.interp(from_memory, [0, 0.5], [card.l2_latency, card.memory_latency]))


class Dealing(NamedTuple):
    """How the blocks are shared out."""

    blocks: int
    in_turn: int  # those of the busiest multiprocessor
    resident: int  # and how many of them it runs at once
    a_cycle: float  # the seconds that it needs, for each cycle of work in the whole grid


def deal(work: Work, card: Card) -> Dealing:
    blocks = math.prod(work.grid)
    in_turn = math.ceil(blocks / card.multiprocessors)
    resident = min(in_turn, work.occupancy.blocks)
    return Dealing(blocks, in_turn, resident, in_turn / blocks / card.clock)


def in_waves(dealing: Dealing, busy: float, waiting: float) -> float:
    """The resident blocks fill each other's waits. The last wave may have fewer of them."""

    def wave(blocks: int) -> float:
        return overlapped(FITTED.latency_overlap, waiting, busy * blocks / dealing.in_turn)

    waves, rest = divmod(dealing.in_turn, dealing.resident)
    return waves * wave(dealing.resident) + (wave(rest) if rest else 0)


def has_too_few_blocks(limit: Limit, work: Work, card: Card) -> bool:
    """Would the same work go at least twice as fast in more blocks?"""
    wanted = card.multiprocessors * (work.occupancy.blocks if limit == Limit.LATENCY else 1)
    return limit not in (Limit.MEMORY, Limit.ATOMICS) and 2 * math.prod(work.grid) <= wanted


def time_of(work: Work, card: Card) -> Timing:
    dealing, counts = deal(work, card), work.sample.counts
    blocks, in_turn, resident, a_cycle = dealing

    # How long each resource is busy.
    arithmetic, (passes, repeated) = arithmetic_cycles(work, card), bank_cycles(work)
    banks = passes + repeated
    fetched = counts["far_sectors"] @ work.outline.reads * SECTOR_BYTES
    traffic = traffic_of(work.uses, fetched, resident, card)
    l2 = l2_seconds(work, traffic.fetched_part, a_cycle, card)
    updates = (
        counts["far_sectors"] @ work.outline.updates / (FITTED.atomic_rate * card.l2_line_writes)
    )
    memory = (traffic.read_bytes + traffic.written_bytes) / card.memory_bandwidth
    on_chip = a_cycle * overlapped(FITTED.resource_overlap, banks.sum(), arithmetic.sum())
    busy = overlapped(FITTED.memory_overlap, on_chip, max(l2.sum() + updates, memory))

    # How long a block takes alone, and how much of that it only waits.
    latency = miss_latency(traffic.read_bytes / max(fetched, 1), card)
    cycles, waits = block_cycles(work, arithmetic, banks, latency, card)
    alone = (cycles + FITTED.block_cycles + FITTED.warp_cycles * work.warps) / card.clock
    usual = np.average(alone, weights=[block.weight for block in work.sample.blocks])
    p = FITTED.latency_overlap
    waiting = max(usual**p - (on_chip / in_turn) ** p, 0) ** (1 / p)

    running = in_waves(dealing, busy, waiting) + FITTED.tail * (alone.max() - usual)
    starting = blocks * card.block_seconds
    seconds = overlapped(QUEUES, max(running, alone.max()), work.atomic_seconds, starting)

    stalled = max(usual - on_chip / in_turn, 0) * math.ceil(in_turn / resident)
    atomics = counts["warps"] * work.outline.updates
    parts = {  # what each would need alone, and each step's part in that
        Limit.MEMORY: (memory, counts["far_sectors"]),
        Limit.L2: (l2.sum(), l2),
        Limit.L1: (passes.sum() * a_cycle, passes),
        Limit.ARITHMETIC: (arithmetic.sum() * a_cycle, arithmetic),
        Limit.ATOMICS: (max(work.atomic_seconds, updates, repeated.sum() * a_cycle), atomics),
        Limit.LATENCY: (max(stalled, starting), waits),
    }
    bounds = {limit: float(time) for limit, (time, _) in parts.items()}
    limit = max(bounds, key=bounds.__getitem__)
    _, blame = parts[limit]
    if has_too_few_blocks(limit, work, card):
        bounds[Limit.TOO_FEW_BLOCKS], limit = seconds, Limit.TOO_FEW_BLOCKS
    return Timing(seconds + card.launch_seconds, limit, bounds, blame, traffic)
