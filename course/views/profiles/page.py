"""One or several profiles as a page: each kernel in detail, and then all side by side."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from course.device.estimate import Estimate
from course.device.findings import Finding
from course.device.profile import Profile, main_limit
from course.rendering import render
from course.views.profiles import units
from course.views.profiles.entries import Entry, entries_of
from course.views.profiles.roofline import COLOURS, Roofline

MAX_DETAILED, MAX_ROWS = 8, 30
MAX_COLUMNS = 3  # more kernels than this get a row each, with fewer figures


class Page:
    """As a cell's result, it shows itself."""

    def __init__(self, profiles: Sequence[Profile], can_run_in_full: bool = False) -> None:
        self.profiles, self.can_run_in_full = list(profiles), can_run_in_full
        self.card = profiles[0].card
        self.entries = [entry for profile in profiles for entry in entries_of(profile)]
        tell_apart(self.entries)

    def __repr__(self) -> str:
        return render.text("profile", page=self)

    def _repr_html_(self) -> str:
        return render.html("profile", page=self)

    @property
    def estimated_ms(self) -> float:
        return 1000 * sum(each.total for each in self.entries)

    def as_json(self) -> dict[str, Any]:
        kernels = [
            {
                "name": name,
                "launches": sum(each.launches for each in group),
                "estimated_ms": 1000 * sum(each.seconds for each in group),
                "limit": main_limit(group),
            }
            for profile in self.profiles
            for name, group in profile.by_name().items()
        ]
        return {"device": self.card.name, "kernels": kernels}

    @property
    def findings(self) -> list[Finding]:
        """In the first and the last block of the launches that were only sampled."""
        return [finding for each in self.entries for finding in each.findings]

    @property
    def label(self) -> str:
        errors = {"a kernel": self.card.typical_error}
        for each in self.entries:
            if not isinstance(each.estimate, Estimate):
                errors["a library call"] = max(errors.get("a library call", 0), each.typical_error)
        typical = " and ".join(f"{error:.0%} for {work}" for work, error in errors.items())
        return (
            f"These times are estimates for an {self.card.name}, not measurements. "
            f"Their typical error is {typical}."
        )

    @property
    def summary(self) -> str:
        """Of a single launch."""
        (entry,) = self.entries
        return (
            f"Estimated for an {self.card.name}: {entry.time}, {entry.speed}, limited by "
            f"{entry.limit} (typical error {entry.typical_error:.0%})."
        )

    @property
    def sampling(self) -> str:
        sampled = [each for each in self.entries if each.was_sampled]
        if not sampled:
            return ""
        text = f"The work of {names_of(sampled)} was only sampled, so results were not computed or checked."
        if checked := [each for each in sampled if each.was_spot_checked]:
            whose = "" if len(checked) == len(sampled) else f" of {names_of(checked)}"
            text += (
                f" The first and the last block{whose} had a quick search for mistakes, and the "
                "other blocks had none."
            )
        return text + (" To run everything, add --full." if self.can_run_in_full else "")

    def costliest(self, count: int) -> list[Entry]:
        """In the program's order."""
        chosen = sorted(self.entries, key=lambda each: -each.total)[:count]
        return [each for each in self.entries if any(each is other for other in chosen)]

    @property
    def detailed(self) -> list[Entry]:
        return self.costliest(MAX_DETAILED)

    @property
    def left_out(self) -> str:
        if len(self.entries) <= MAX_DETAILED:
            return ""
        return f"Of {len(self.entries)} kernels and sizes, the {MAX_DETAILED} costliest are shown in detail."

    @property
    def roofline(self) -> Roofline | None:
        computing = [each for each in self.detailed if each.estimate.flops]
        return Roofline(computing[: len(COLOURS)]) if computing else None

    def gain_of(self, entry: Entry) -> str:
        """Over the first that does the same job. Two that a user has put together are taken to."""
        is_a_pair = len(self.profiles) == len(self.entries)
        first = next(each for each in self.entries if is_a_pair or each.does_the_job_of(entry))
        if first is entry:
            return ""
        gain = first.estimate.seconds / entry.estimate.seconds
        if max(gain, 1 / gain) < 1 + self.card.typical_error:
            return f"about as fast as {first.name}"
        factor = max(gain, 1 / gain)
        times = f"{factor:.1f}" if factor < 10 else f"{factor:,.0f}"
        caution = "" if entry.does_the_job_of(first) else ", with other work"
        return f"{times}x {'faster' if gain > 1 else 'slower'} than {first.name}{caution}"

    @property
    def table(self) -> list[list[str]]:
        """Its first row holds the headings."""
        entries = self.costliest(MAX_ROWS)
        if len(entries) < 2:
            return []
        figures: dict[str, Callable[[Entry], str]] = {
            "": lambda each: each.name,
            "estimated time": lambda each: each.time,
            "speed": lambda each: each.speed,
            "limit": lambda each: each.limit,
            "change": self.gain_of,
        }
        rows = [[name, *map(figure, entries)] for name, figure in figures.items()]
        rows = [row for row in rows if any(row[1:])]
        if len(entries) > MAX_COLUMNS:
            return [list(row) for row in zip(*rows, strict=True)]
        for name, count in COUNTS.items():
            rows.append([name, *(count(each.launch) if each.launch else "" for each in entries)])
        return [row for row in rows if set(row[1:]) - {"", "0"}]

    @property
    def totals(self) -> list[str]:
        sentences = []
        for profile in self.profiles:
            if not profile.copies and len(profile.timed) < 2:
                continue
            seconds = sum(each.seconds for each in profile.timed)
            text = f"{profile.label}: " if self.profiles[1:] else ""
            text += f"All the kernels take {units.duration(seconds)}."
            if profile.copies:
                text += (
                    f" Copying {units.size(profile.copied_bytes)} between the host and the GPU takes "
                    f"{units.duration(profile.copy_seconds)}, with a typical error of "
                    f"{profile.copy_error:.0%}."
                )
            sentences.append(text)
        return sentences


def names_of(entries: list[Entry]) -> str:
    *others, last = dict.fromkeys(each.estimate.kernel for each in entries)
    return f"{', '.join(others)} and {last}" if others else last


def summed(field: str) -> Callable[[Estimate], str]:
    return lambda e: units.large(sum(getattr(line, field) for line in e.lines))


COUNTS: dict[str, Callable[[Estimate], str]] = {
    "occupancy": lambda e: f"{e.occupancy.warps / e.occupancy.most_warps:.0%}",
    "threads at work": lambda e: f"{e.active_lanes:.0f} of 32",
    "warp instructions": summed("instructions"),
    "global sectors": summed("sectors"),
    "shared requests": summed("shared_requests"),
    "bank conflicts": summed("bank_conflicts"),
    "atomics": summed("atomics"),
}


def tell_apart(entries: list[Entry]) -> None:
    """Namesakes get their program's label, or else a number."""
    for entry in entries:
        namesakes = (each for each in entries if each.estimate.kernel == entry.estimate.kernel)
        if len({each.profile.label for each in namesakes}) > 1:
            entry.name = f"{entry.name} ({entry.profile.label})"
    counts, seen = Counter(each.name for each in entries), Counter[str]()
    for entry in entries:
        if counts[name := entry.name] > 1:
            seen[name] += 1
            entry.name = f"{name} #{seen[name]}"
