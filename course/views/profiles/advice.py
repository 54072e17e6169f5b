"""What to try next. Each rule looks for one thing in an estimate, and says nothing without it."""

import math
from collections.abc import Callable
from pathlib import Path

from course.device.card import Card
from course.device.estimate import Estimate, Limit, LineCost
from course.device.launch import WARP_SIZE
from course.views.profiles.units import counted, duration, percent, rounded

MAX_TIPS = 3
NOTABLE = 0.1  # of the cost. A cheaper line is not worth changing.
SECTOR_BYTES = 32
ON_CHIP = (Limit.L1, Limit.L2)
WAITING = (Limit.LATENCY, Limit.TOO_FEW_BLOCKS)


def worst(e: Estimate, test: Callable[[LineCost], bool]) -> LineCost | None:
    return next((line for line in e.lines if line.share >= NOTABLE and test(line)), None)


def name_of(line: LineCost, e: Estimate) -> str:
    has_one_file = len({each.file for each in e.lines if each.share >= NOTABLE}) < 2
    return f"Line {int(line.line)}" + ("" if has_one_file else f" of {Path(line.file).name}")


def is_scattered(line: LineCost) -> bool:
    return (
        line.sectors >= 1.9 * line.needed_sectors > 0
        and line.sectors > 4 * line.global_requests > 0
    )


def has_conflicts(line: LineCost) -> bool:
    return line.bank_conflicts > 0.4 * line.shared_requests > 0


def is_tiny(e: Estimate, card: Card) -> bool:
    return e.seconds < 2 * card.launch_seconds


def idle_multiprocessors(e: Estimate, card: Card) -> str:
    blocks = math.prod(e.grid)
    if e.limit != Limit.TOO_FEW_BLOCKS and blocks > card.multiprocessors / 2:
        return ""
    return (
        f"The grid has only {counted(blocks, 'block')} for the GPU's {card.multiprocessors} "
        "multiprocessors, and a block runs on just one. Share the work among more blocks: give each "
        "a smaller part of the output, or split a long loop among them and add up their results."
    )


def contended_atomics(e: Estimate, card: Card) -> str:
    line = max(e.lines, key=lambda line: line.atomics * line.share, default=None)
    if e.limit != Limit.ATOMICS or not line:
        return ""
    return (
        f"{name_of(line, e)} makes many atomic updates, and those to one address must take turns. "
        "Add up within each thread, warp or block first, and then make one update for the total."
    )


def scattered_accesses(e: Estimate, card: Card) -> str:
    if e.limit in (Limit.ARITHMETIC, Limit.ATOMICS) or not (line := worst(e, is_scattered)):
        return ""
    return (
        f"{name_of(line, e)} moves {rounded(round(line.sectors / line.needed_sectors, 1))} times the "
        "bytes that it needs, since the threads of a warp use addresses that lie far apart. Let "
        "threadIdx.x step through neighbouring elements: along a row, in a row-major matrix. If "
        "that spoils another access, as in a transpose, pass through a tile in shared memory."
    )


def bank_conflicts(e: Estimate, card: Card) -> str:
    if e.limit not in (Limit.L1, *WAITING) or not (line := worst(e, has_conflicts)):
        return ""
    passes = 1 + line.bank_conflicts / line.shared_requests
    return (
        f"{name_of(line, e)} needs {rounded(round(passes, 1))} passes for each access to shared "
        "memory, since threads of a warp meet in one bank. Let threadIdx.x run along the last index, "
        "or pad each row by one element, as in `tile[32][33]`."
    )


def repeated_loads(e: Estimate, card: Card) -> str:
    line = worst(e, lambda line: line.global_requests > line.shared_requests)
    fetched = SECTOR_BYTES * sum(each.needed_sectors for each in e.lines)
    if (
        e.limit not in ON_CHIP
        or not line
        or is_scattered(line)
        or not 0 < 4 * e.memory_bytes <= fetched
    ):
        return ""
    has_tiles = any(each.shared_requests for each in e.lines)
    remedy = (
        "Use larger tiles, so that each number that is loaded serves more results."
        if has_tiles
        else "Let each block load a tile into shared memory once, and compute from there."
    )
    times = rounded(round(fetched / e.memory_bytes))
    return (
        f"Each byte is fetched about {times} times, mostly at {name_of(line, e).lower()}. {remedy}"
    )


def busy_shared_memory(e: Estimate, card: Card) -> str:
    line = worst(e, lambda line: line.shared_requests > line.global_requests)
    if e.limit != Limit.L1 or not line or has_conflicts(line):
        return ""
    if e.flops < 4 * e.memory_bytes:
        remedy = (
            "Keep running totals in plain variables, and pass values within a warp with "
            "__shfl_down_sync."
        )
    else:
        remedy = (
            "Let each thread compute a small patch of results, such as 4 x 4, in plain variables. "
            "Then each number that it reads is used several times."
        )
    return f"{name_of(line, e)} spends its time on shared memory. {remedy}"


def ragged_block(e: Estimate, card: Card) -> str:
    threads = math.prod(e.block)
    lanes = WARP_SIZE * math.ceil(threads / WARP_SIZE)
    if threads > 0.8 * lanes:
        return ""
    return (
        f"A block of {counted(threads, 'thread')} takes up {lanes} lanes, since threads run in warps "
        "of 32. Use a multiple of 32, such as 128 or 256."
    )


def divergence(e: Estimate, card: Card) -> str:
    line = worst(e, lambda line: line.active_lanes < 0.6 * WARP_SIZE)
    if e.limit in (Limit.MEMORY, Limit.L2, Limit.ATOMICS) or not line or ragged_block(e, card):
        return ""
    return (
        f"{name_of(line, e)} runs with only {line.active_lanes:.0f} of a warp's 32 threads, while the "
        "others wait. Arrange the work so that neighbouring threads take the same branch."
    )


def low_occupancy(e: Estimate, card: Card) -> str:
    occupancy = e.occupancy
    is_full = math.prod(e.grid) >= occupancy.blocks * card.multiprocessors
    if e.limit != Limit.LATENCY or occupancy.warps > occupancy.most_warps / 2 or not is_full:
        return ""
    remedies = {
        "shared memory": "Use less shared memory in each block, so that more blocks fit.",
        "registers": "Keep fewer values in each thread, so that more blocks fit.",
    }
    return (
        f"A multiprocessor holds only {counted(occupancy.warps, 'warp')}, so it often has none that "
        f"is ready to run. {remedies.get(occupancy.limited_by, 'Use blocks of 128 to 256 threads.')}"
    )


def waiting(e: Estimate, card: Card) -> str:
    if e.limit != Limit.LATENCY or low_occupancy(e, card) or idle_multiprocessors(e, card):
        return ""
    if math.prod(e.grid) < e.occupancy.blocks * card.multiprocessors / 2:
        return (
            "There are too few threads to keep the GPU busy while some of them wait. Give each thread "
            "less of the work, and launch more of them."
        )
    return (
        "Threads spend most of their time waiting for a load, a barrier or their last result. Let "
        "each thread handle several elements, and load them all before it uses any."
    )


def at_memory_speed(e: Estimate, card: Card) -> str:
    if e.limit != Limit.MEMORY or scattered_accesses(e, card):
        return ""
    reached = e.memory_bytes / e.seconds / card.memory_bandwidth
    if reached < 0.5:
        return (
            "Memory is busy, but mostly with bytes that are fetched again or never used. Let "
            "neighbouring blocks work on neighbouring data, and finish with it before they move on."
        )
    return (
        f"It already uses {percent(min(reached, 1))} of the memory's speed, so only moving fewer "
        "bytes can gain much: use a smaller type, or merge it with the kernel before or after it."
    )


def busy_arithmetic(e: Estimate, card: Card) -> str:
    if e.limit != Limit.ARITHMETIC or not e.lines:
        return ""
    reached = e.flops / e.seconds / e.peak_flops
    if reached >= 0.5:
        return (
            f"It already reaches {percent(min(reached, 1))} of the peak for its kind of arithmetic. "
            "Only fewer operations, or a narrower type on tensor cores, can gain much."
        )
    return (
        f"The GPU is busy with instructions, above all those of {name_of(e.lines[0], e).lower()}. "
        "Move what does not change out of its loop, avoid / and % by variables and doubles where "
        "floats will do, and let each thread compute several results from one set of indices."
    )


# Those that gain the most come first.
RULES = (
    contended_atomics,
    idle_multiprocessors,
    ragged_block,
    scattered_accesses,
    bank_conflicts,
    divergence,
    repeated_loads,
    busy_shared_memory,
    low_occupancy,
    waiting,
    at_memory_speed,
    busy_arithmetic,
)


def tips_for(e: Estimate, card: Card) -> list[str]:
    if is_tiny(e, card):
        return [
            f"Even an empty launch takes {duration(card.launch_seconds)}, so one this small says "
            "little about its code. Profile a larger size, or do more work in each launch."
        ]
    tips = [tip for rule in RULES if (tip := rule(e, card))]
    if not tips and e.lines:
        return [f"Start with {name_of(e.lines[0], e).lower()}, which costs the most."]
    return tips[:MAX_TIPS]
