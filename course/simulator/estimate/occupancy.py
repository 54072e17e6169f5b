"""How many blocks a multiprocessor holds at once."""

import functools
import math
from collections import defaultdict

from course.device.card import Card
from course.device.estimate import Occupancy
from course.device.launch import WARP_SIZE, Launch
from course.simulator.engine import state
from course.simulator.engine.numbers import width
from course.simulator.estimate.outline import Outline, is_on_integers, spread
from course.simulator.steps import Step

USUAL_REGISTERS, MOST_REGISTERS = 32, 255  # the assembler aims for 32, which fill a multiprocessor
REGISTER_STEP = 8  # a thread's registers come in eights
RESERVED_SHARED_BYTES = 1024  # CUDA's own, in each block
ONLY_CACHE_BYTES = 20 * 1024  # of L1, that can never be shared memory


def words_of(step: Step) -> int:
    """The registers that each of its results fills."""
    if step.types and step.name not in ("mov", "selp", "join"):
        return 0 if step.types[0] == "pred" else math.ceil(width(step.types[0]) / 32)
    return 2 if step.results[0].startswith(("%rd", "%fd")) else 1


@functools.lru_cache(maxsize=64)
def live_words(outline: Outline) -> int:
    """The most registers that hold data, and not indices or addresses, at one time."""
    steps = outline.steps
    made = (r for s in steps if s.name != "mov" and not is_on_integers(s) for r in s.results)
    data = spread(made, ((s.sources, s.results) for s in steps if s.name in ("mov", "selp")))
    bits: dict[str, int] = {}  # one for each word of a register
    used = 0
    for step in steps:
        for name in data.intersection(step.results) - bits.keys():
            bits[name] = (2 ** words_of(step) - 1) << used
            used += words_of(step)
    at_labels: dict[str, int] = defaultdict(int)
    most = live = 0
    for step in steps[::-1] * 2:  # the second time round knows what the loops carry
        if step.name == "label":
            at_labels[step.label] = live
        elif step.name in ("jump", "loop", "leave"):
            live = at_labels[step.jumps_to]
        elif step.name == "branch":
            live |= at_labels[step.jumps_to]
        for name in step.results:
            live &= ~bits.get(name, 0)
        for name in step.sources:
            live |= bits.get(name, 0)
        most = max(most, live.bit_count())
    return max(most, sum(size for _, size in set(outline.in_registers.values())) // 4)


def registers_of(outline: Outline, most: int) -> int:
    """Only NVIDIA's assembler knows. It spends more than it must, to start loads early."""
    data = live_words(outline)
    if any(step.name == "mma" for step in outline.steps):
        wanted = max(data + 12, USUAL_REGISTERS)  # its fragments are the early loads
    else:
        has_tiles = any(step.space == state.SHARED for step in outline.steps)
        wanted = USUAL_REGISTERS if data <= (6 if has_tiles else 12) else 29 + round(1.1 * data)
    return min(math.ceil(wanted / REGISTER_STEP) * REGISTER_STEP, most, MOST_REGISTERS)


def occupancy_of(launch: Launch, outline: Outline, card: Card) -> Occupancy:
    warps = math.ceil(math.prod(launch.block) / WARP_SIZE)
    ptx = launch.module.ptx
    data = (ptx.data[name] for name in ptx.entries[launch.kernel.symbol].symbols)
    shared = launch.shared_bytes + sum(each.size for each in data if each.space == "shared")
    most_registers = card.registers // (warps * WARP_SIZE * REGISTER_STEP) * REGISTER_STEP
    registers = registers_of(outline, most_registers)
    fits = {
        "threads": card.most_threads // (warps * WARP_SIZE),
        "blocks": card.most_blocks,
        "registers": card.registers // (warps * WARP_SIZE * registers),
        "shared memory": card.shared_bytes // (shared + RESERVED_SHARED_BYTES),
    }
    limit = min(fits, key=fits.__getitem__)
    blocks = max(fits[limit], 1)
    resident = min(blocks, math.ceil(math.prod(launch.grid) / card.multiprocessors))
    most_warps = card.most_threads // WARP_SIZE
    return Occupancy(resident * warps, most_warps, blocks, limit, registers, shared)


def cache_bytes(occupancy: Occupancy, resident: int, card: Card) -> int:
    """A block's share of L1, which is what shared memory leaves."""
    own = (card.shared_bytes + ONLY_CACHE_BYTES) // resident
    return own - occupancy.shared_bytes - RESERVED_SHARED_BYTES
