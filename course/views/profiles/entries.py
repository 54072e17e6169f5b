"""All that is said about one kernel."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from course.device.card import Card
from course.device.estimate import Estimate, Limit, LineCost
from course.device.findings import Finding
from course.device.launch import WARP_SIZE, by
from course.device.profile import CallEstimate, Profile, Timed, main_limit
from course.views.profiles import advice, units

MAX_SHAPES = 6  # of one kernel's launches. More are shown as one.
MAX_LINES = 4
LEAST_SHARE = 0.03
MEANINGS = {
    Limit.MEMORY: "moving bytes to and from the GPU's main memory",
    Limit.L2: "moving bytes to and from the cache that all multiprocessors share",
    Limit.L1: "serving loads and stores inside each multiprocessor",
    Limit.ARITHMETIC: "carrying out its instructions",
    Limit.ATOMICS: "on atomic updates, which take turns",
    Limit.LATENCY: "waiting, with too little else to do meanwhile",
    Limit.TOO_FEW_BLOCKS: "with much of the GPU idle",
}


class Line(NamedTuple):
    file: str
    number: int
    share: float
    text: str
    remark: str


@dataclass
class Entry:
    """A kernel's launches with one grid and block, or a routine's calls with the same sizes."""

    profile: Profile
    group: list[Timed]
    name: str  # that tells it from the others

    @property
    def estimate(self) -> Estimate | CallEstimate:
        """Of the launches that take the most time."""
        limit = main_limit(self.group)
        alike = (each for each in self.group if each.estimate.limit == limit)
        return max(alike, key=lambda each: each.seconds).estimate

    @property
    def launch(self) -> Estimate | None:
        """Where the kernel is the learner's own."""
        estimate = self.estimate
        return estimate if isinstance(estimate, Estimate) else None

    @property
    def launches(self) -> int:
        return sum(each.launches for each in self.group)

    @property
    def total(self) -> float:
        return sum(each.seconds for each in self.group)

    @property
    def was_sampled(self) -> bool:
        return any(each.was_sampled for each in self.group)

    @property
    def was_spot_checked(self) -> bool:
        return any(each.end_findings is not None for each in self.group)

    @property
    def findings(self) -> list[Finding]:
        return [finding for each in self.group for finding in each.end_findings or ()]

    @property
    def typical_error(self) -> float:
        e = self.estimate
        return e.typical_error if isinstance(e, CallEstimate) else self.profile.card.typical_error

    @property
    def intensity(self) -> float:
        """Operations for each byte."""
        return self.estimate.flops / max(self.estimate.memory_bytes, 1)

    @property
    def flop_rate(self) -> float:
        return self.estimate.flops / self.estimate.seconds

    @property
    def byte_rate(self) -> float:
        return self.estimate.memory_bytes / self.estimate.seconds

    @property
    def time(self) -> str:
        return units.duration(self.estimate.seconds)

    @property
    def speed(self) -> str:
        if self.intensity >= 1:
            return units.flop_rate(self.flop_rate)
        return units.byte_rate(self.byte_rate)

    @property
    def is_tiny(self) -> bool:
        return bool(self.launch and advice.is_tiny(self.launch, self.profile.card))

    @property
    def limit(self) -> str:
        return "the launch itself" if self.is_tiny else self.estimate.limit

    @property
    def meaning(self) -> str:
        return "starting it" if self.is_tiny else MEANINGS[self.estimate.limit]

    @property
    def shape(self) -> str:
        text, noun = shape_of(self.estimate), ("launch", "es")
        if isinstance(self.estimate, CallEstimate):
            noun = ("call", "s")
        if self.launches > 1:
            text += f". {units.counted(self.launches, *noun)} take {units.duration(self.total)}"
        times = [each.estimate.seconds for each in self.group]
        if max(times) > 1.1 * min(times):
            text += f", from {units.duration(min(times))} to {units.duration(max(times))} each"
        return f"{text}."

    @property
    def bounds(self) -> list[tuple[str, float, str]]:
        """What each resource alone would need: as a part of the whole time, and as a time."""
        if not (e := self.launch):
            return []
        bounds: list[tuple[str, float]] = sorted(e.bounds.items(), key=lambda item: -item[1])
        bounds = [(name, time) for name, time in bounds if name != Limit.TOO_FEW_BLOCKS]
        bounds.append(("starting the launch", self.profile.card.launch_seconds))
        notable = [(name, time) for name, time in bounds if time >= LEAST_SHARE * e.seconds]
        return [(name, min(time / e.seconds, 1), units.duration(time)) for name, time in notable]

    @property
    def facts(self) -> dict[str, str]:
        e = self.launch
        facts = (
            {"Occupancy": occupancy_of(e, self.profile.card), "Divergence": divergence_of(e)}
            if e
            else {}
        )
        return facts | {"Roofline": self.roofline}

    @property
    def roofline(self) -> str:
        e, bandwidth = self.estimate, self.profile.card.memory_bandwidth
        # A kernel's bytes are worked out from a few of its blocks.
        size = (
            f"about {units.size(float(f'{e.memory_bytes:.2g}'))}"
            if self.launch
            else units.size(e.memory_bytes)
        )
        moves = f"It uses {size}, at {units.byte_rate(self.byte_rate)}"
        if not e.flops:
            return f"{moves}, with no floating-point arithmetic. The GPU's memory allows {units.byte_rate(bandwidth)}."
        roof = min(e.peak_flops, self.intensity * bandwidth)
        setter = "arithmetic" if roof == e.peak_flops else "memory"
        text = (
            f"{moves}, and does {units.rounded(self.intensity)} operations for each byte. So the "
            f"GPU's {setter} allows {units.flop_rate(roof)}, and it reaches "
            f"{units.percent(self.flop_rate / roof)} of that."
        )
        return text + (" Its data stays in the cache." if self.byte_rate > bandwidth else "")

    @property
    def lines(self) -> list[Line]:
        costs = self.launch.lines if self.launch else ()
        texts = self.profile.texts
        return [
            Line(c.file, int(c.line), c.share, texts[c.file, c.line], remark_on(c))
            for c in costs
            if c.share >= LEAST_SHARE and texts.get((c.file, c.line))
        ][:MAX_LINES]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(Path(line.file).name for line in self.lines))

    @property
    def tips(self) -> list[str]:
        if self.findings:
            return [
                f"Mend the mistake at line {self.findings[0].line} first. Until then, these figures say little."
            ]
        return advice.tips_for(self.launch, self.profile.card) if self.launch else []

    def does_the_job_of(self, other: "Entry") -> bool:
        """As far as the amounts of arithmetic and of data tell."""
        mine, theirs = self.estimate, other.estimate
        computes = max(self.intensity, other.intensity) >= 1
        if not computes and not (self.launch and other.launch):
            return False
        if computes and not math.isclose(mine.flops, theirs.flops, rel_tol=0.2):
            return False
        if self.launch and other.launch and not (mine.flops or theirs.flops):
            outputs = self.launch.written_bytes, other.launch.written_bytes
            if not math.isclose(*outputs, rel_tol=0.6):  # with no arithmetic, little else tells
                return False
        tolerance = 0.6 if computes else 0.2
        return math.isclose(mine.memory_bytes, theirs.memory_bytes, rel_tol=tolerance)


def shape_of(e: Estimate | CallEstimate) -> str:
    if isinstance(e, CallEstimate):
        return e.sizes
    blocks = "block" if math.prod(e.grid) == 1 else "blocks"
    return f"{by(e.grid)} {blocks} of {by(e.block)} thread{'s' if math.prod(e.block) > 1 else ''}"


def occupancy_of(e: Estimate, card: Card) -> str:
    o = e.occupancy
    text = f"{o.warps / o.most_warps:.0%}: a multiprocessor holds {o.warps} of a possible {o.most_warps} warps."
    if (blocks := math.prod(e.grid)) < card.multiprocessors:
        return (
            f"The grid has work for only {blocks} of the {card.multiprocessors} multiprocessors. One "
            f"with work holds {o.warps} of a possible {o.most_warps} warps, which is {o.warps / o.most_warps:.0%}."
        )
    if o.warps == o.most_warps:
        return text
    if o.warps < o.blocks * math.ceil(math.prod(e.block) / WARP_SIZE):
        return f"{text} The grid has too few blocks to fill it."
    if o.limited_by == "blocks":
        return f"{text} It takes at most {o.blocks} blocks, however small they are, so larger blocks would fill it."
    reasons = {
        "registers": f"Each thread needs about {o.registers} registers",
        "shared memory": f"Each block has {o.shared_bytes:,} bytes of shared memory",
    }
    reason = reasons.get(o.limited_by, f"Each block has {math.prod(e.block):,} threads")
    return f"{text} {reason}, so it has room for {units.counted(o.blocks, 'block')}."


def divergence_of(e: Estimate) -> str:
    if e.active_lanes >= WARP_SIZE - 0.5:
        return "None to speak of: a warp's 32 threads run together."
    return f"On average {e.active_lanes:.0f} of a warp's 32 threads are at work."


def remark_on(cost: LineCost) -> str:
    remarks = []
    if advice.is_scattered(cost):
        moved, needed = (n / cost.global_requests for n in (cost.sectors, cost.needed_sectors))
        remarks.append(f"{moved:.0f} sectors a request, where {needed:.2g} would do")
    if advice.has_conflicts(cost):
        remarks.append(advice.conflicts_in(cost))
    if cost.active_lanes < 0.75 * WARP_SIZE:
        remarks.append(f"{cost.active_lanes:.0f} of 32 threads")
    return "; ".join(remarks)


def as_one_call(name: str, group: list[Timed], typical_error: float) -> Timed:
    """The launches inside an algorithm mean nothing to its caller."""
    seconds = sum(each.seconds for each in group)
    estimate = CallEstimate(
        name,
        f"All its calls together, which make {units.counted(sum(t.launches for t in group), 'launch', 'es')}",
        seconds,
        main_limit(group),
        sum(each.launches * each.estimate.flops for each in group),
        group[0].estimate.peak_flops,
        sum(each.launches * each.estimate.memory_bytes for each in group),
        typical_error,
    )
    return Timed(estimate, 1, seconds, any(each.was_sampled for each in group))


def entries_of(profile: Profile) -> list[Entry]:
    entries = []
    for name, group in profile.by_name().items():
        if group[0].is_thrust:
            group = [as_one_call(name, group, profile.card.typical_error)]
        shapes: dict[str, list[Timed]] = {}
        for each in group:
            shapes.setdefault(shape_of(each.estimate), []).append(each)
        parts = [group] if len(shapes) > MAX_SHAPES else shapes.values()
        entries += [Entry(profile, part, name) for part in parts]
    return entries
