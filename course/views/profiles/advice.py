"""What to try next. Each rule looks for one thing in an estimate, and says nothing without it."""

import math
from collections.abc import Callable
from pathlib import Path

from course.device.card import Card
from course.device.estimate import Conflict, Estimate, Limit, LineCost
from course.device.launch import WARP_SIZE
from course.views.profiles.units import counted, duration, percent, rounded

MAX_TIPS = 3
NOTABLE = 0.1  # of the cost. A cheaper line is not worth changing.
SECTOR_BYTES = 32
ON_CHIP = (Limit.L1, Limit.L2)
WAITING = (Limit.LATENCY, Limit.TOO_FEW_BLOCKS)
CURES = {
    Conflict.DOWN_A_COLUMN: "They go down a column. Let threadIdx.x run along the last index, or pad "
    "each row by one element, as in `tile[32][33]`.",
    Conflict.ALONG_A_ROW: "Let threadIdx.x step by one along the last index. If each thread takes "
    "several elements, space them out: `x + 16 * i`, and not `x * 4 + i`.",
    Conflict.WITHOUT_ROWS: "Let neighbouring threads use neighbouring elements. If the array holds a "
    "tile whose columns they follow, make each of its rows one element longer.",
}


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


def conflicts_in(line: LineCost) -> str:
    each = round(line.bank_conflicts / line.shared_requests, 1)
    return f"{rounded(each)} bank conflict{'' if each == 1 else 's'} a request"


def is_tiny(e: Estimate, card: Card) -> bool:
    return e.seconds < 2 * card.launch_seconds


def idle_multiprocessors(e: Estimate, card: Card) -> str:
    blocks = math.prod(e.grid)
    if e.limit != Limit.TOO_FEW_BLOCKS and blocks > card.multiprocessors / 2:
        return ""
    if blocks < card.multiprocessors:
        shortage = (
            f"The grid has only {counted(blocks, 'block')} for the GPU's {card.multiprocessors} "
            "multiprocessors, and a block runs on just one."
        )
    else:
        shortage = (
            f"The GPU has room for {e.occupancy.blocks * card.multiprocessors:,} of these blocks at "
            f"once, and the grid has {blocks:,}. With so few, it often has nothing to run while they wait."
        )
    return (
        f"{shortage} Share the work among more blocks: give each a smaller part of the output, or "
        "split a long loop among them and add up their results."
    )


def stray_doubles(e: Estimate, card: Card) -> str:
    line = worst(e, lambda line: line.stray_doubles > line.instructions / 4)
    if e.limit not in (Limit.ARITHMETIC, *WAITING) or not line:
        return ""
    return (
        f"{name_of(line, e)} computes in double, though the kernel's data is float. A number such as "
        "`0.5` is a double, and makes its whole expression one. Unless you need the precision, write "
        "`0.5f`, and call the float functions, such as `powf` and `sqrtf`."
    )


def repeated_stores(e: Estimate, card: Card) -> str:
    line = worst(e, lambda line: line.repeated_stores > line.global_requests / 10)
    if e.limit == Limit.ATOMICS or not line:
        return ""
    return (
        f"{name_of(line, e)} stores to the same element of global memory in every turn of its loop. "
        "Keep the sum in a plain variable, and store it once, after the loop."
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
    if line.has_fragments:
        return (
            f"{name_of(line, e)} moves a fragment in short pieces, one for each of its rows. Use each "
            "fragment in several products, or let the block bring a wide tile into shared memory."
        )
    return (
        f"{name_of(line, e)} moves {rounded(round(line.sectors / line.needed_sectors, 1))} times the "
        "bytes that it needs, since the threads of a warp use addresses that lie far apart. Let "
        "threadIdx.x step through neighbouring elements: along a row, in a row-major matrix. If "
        "that spoils another access, as in a transpose, pass through a tile in shared memory."
    )


def bank_conflicts(e: Estimate, card: Card) -> str:
    """No layout helps where the data chooses the addresses."""
    line = worst(e, lambda line: has_conflicts(line) and line.conflict in CURES)
    if e.limit not in (Limit.L1, *WAITING) or not line or not line.conflict:
        return ""
    return (
        f"{name_of(line, e)} has {conflicts_in(line)}: threads of a warp meet in one bank of shared "
        f"memory, and must take turns. {CURES[line.conflict]}"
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
    elif e.shared_reads and (uses := e.flops / 2 / e.shared_reads) >= 1.5:
        remedy = (
            f"It already does {rounded(round(uses, 1))} multiply-adds for each number that it reads "
            "there. A larger patch of results does more, as long as it fits in the registers."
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
    if stray_doubles(e, card):
        return ""
    if line := worst(e, lambda line: line.divisions > line.instructions / 4):
        return (
            f"{name_of(line, e)} divides, and each / or % by a variable takes many instructions. "
            "Divide once outside the loop, multiply by a reciprocal, or make the divisor a constant."
        )
    return (
        f"The GPU is busy with instructions, above all those of {name_of(e.lines[0], e).lower()}, so "
        "only fewer of them can gain much. Look for work that is repeated, or that several results "
        "could share."
    )


# Those that gain the most come first.
RULES = (
    contended_atomics,
    stray_doubles,
    idle_multiprocessors,
    repeated_stores,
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
