"""The formulas that turn a launch's counts into its time."""

import math
from dataclasses import dataclass

import numpy as np

from course.device.card import Card
from course.device.estimate import Limit, Occupancy
from course.device.launch import WARP_SIZE, Dim3
from course.simulator.engine import warps
from course.simulator.engine.measures import SECTOR_BYTES
from course.simulator.estimate.assembler import Assembly
from course.simulator.estimate.fitted import FITTED
from course.simulator.estimate.instructions import costs_of
from course.simulator.estimate.latency import block_cycles
from course.simulator.estimate.outline import Outline
from course.simulator.estimate.sampling import Sample
from course.simulator.estimate.traffic import Traffic, Use, traffic_of

QUEUES = 12  # how well a queue outside the multiprocessors overlaps their work: nearly fully
SCHEDULERS = 4  # in a multiprocessor; each issues one instruction of one warp a cycle


@dataclass
class Work:
    """All that is known of a launch."""

    outline: Outline
    sample: Sample
    assembly: Assembly
    uses: list[Use]
    atomic_seconds: float  # of the longest queue at L2
    occupancy: Occupancy
    grid: Dim3
    block: Dim3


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
    choices = [work.assembly.issued * each / SCHEDULERS]
    operations = work.sample.counts["warps"] * WARP_SIZE * [cost.operations for cost in costs]
    for unit, peak in card.peak_flops.items():
        choices.append(operations * (units == unit) * card.multiprocessors * card.clock / peak)
    return max(choices, key=np.sum)


def bank_cycles(work: Work) -> tuple[np.ndarray, np.ndarray]:
    """For each step: its passes through L1 and shared memory, and those that atomics repeat."""
    counts, steps = work.sample.counts, work.outline.steps
    passes = work.assembly.passes + FITTED.fill_passes * counts["far_sectors"]
    passes += FITTED.idle_passes * work.assembly.idle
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
    return max(reads * is_read, writes * ~is_read, key=np.sum)


def miss_latency(work: Work, from_memory: float, card: Card) -> float:
    """Several loads wait together, so half of them from memory are as slow as all."""
    usual = np.interp(from_memory, [0, 0.5], [card.l2_latency, card.memory_latency])
    warps = math.ceil(math.prod(work.block) / WARP_SIZE)
    return float(usual * (FITTED.latency_factor + FITTED.slowest_warp * math.log2(warps)))


def time_of(work: Work, card: Card) -> Timing:
    blocks = math.prod(work.grid)
    in_turn = math.ceil(blocks / card.multiprocessors)  # the blocks of the busiest multiprocessor
    resident = min(in_turn, work.occupancy.blocks)
    a_cycle = in_turn / blocks / card.clock  # its seconds, for a cycle anywhere in the grid

    # What each resource alone would need.
    arithmetic, (passes, repeated) = arithmetic_cycles(work, card), bank_cycles(work)
    fetched = work.sample.counts["far_sectors"] @ work.outline.reads * SECTOR_BYTES
    traffic = traffic_of(work.uses, fetched, resident, card)
    l2 = l2_seconds(work, traffic.fetched_part, a_cycle, card)
    memory = (traffic.read_bytes + traffic.written_bytes) / card.memory_bandwidth
    on_chip = overlapped(
        FITTED.resource_overlap, (passes + repeated).sum() * a_cycle, arithmetic.sum() * a_cycle
    )
    busy = overlapped(FITTED.memory_overlap, on_chip, max(l2.sum(), memory))

    # How long a block waits, with nothing of its own to do.
    latency = miss_latency(work, traffic.read_bytes / max(fetched, 1), card)
    alone, waits = block_cycles(
        work.outline, work.sample, work.assembly, arithmetic, passes + repeated, latency,
        work.occupancy.registers, card,
    )  # fmt: skip
    alone += FITTED.block_cycles + FITTED.warp_cycles * math.prod(work.block) / WARP_SIZE
    alone /= card.clock
    usual = np.average(alone, weights=[block.weight for block in work.sample.blocks])
    p = FITTED.latency_overlap
    waiting = max(usual**p - (on_chip / in_turn) ** p, 0) ** (1 / p)

    # The resident blocks fill each other's waits. The last wave may have fewer of them.
    waves, rest = divmod(in_turn, resident)
    seconds = waves * overlapped(p, waiting, busy * resident / in_turn)
    seconds += overlapped(p, waiting, busy * rest / in_turn) if rest else 0
    seconds = max(seconds + FITTED.tail * (alone.max() - usual), alone.max())
    dealing = blocks * card.block_seconds
    seconds = overlapped(QUEUES, seconds, work.atomic_seconds, dealing)

    counts = work.sample.counts
    atomics = counts["warps"] * work.outline.updates
    parts = {  # what each would need alone, and each step's part in that
        Limit.MEMORY: (memory, counts["far_sectors"]),
        Limit.L2: (l2.sum(), l2),
        Limit.L1: (passes.sum() * a_cycle, passes),
        Limit.ARITHMETIC: (arithmetic.sum() * a_cycle, arithmetic),
        Limit.ATOMICS: (max(work.atomic_seconds, repeated.sum() * a_cycle), atomics),
        Limit.LATENCY: (max(waiting * math.ceil(in_turn / resident), dealing), waits),
    }
    bounds = {limit: float(time) for limit, (time, _) in parts.items()}
    limit = max(bounds, key=bounds.__getitem__)
    blame = parts[limit][1]
    is_half_empty = (
        blocks
        <= card.multiprocessors * (work.occupancy.blocks if limit == Limit.LATENCY else 1) / 2
    )
    if is_half_empty and limit not in (Limit.MEMORY, Limit.ATOMICS):
        bounds[Limit.TOO_FEW_BLOCKS], limit = seconds, Limit.TOO_FEW_BLOCKS
    return Timing(float(seconds) + card.launch_seconds, limit, bounds, blame, traffic)
