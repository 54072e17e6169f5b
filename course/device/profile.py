"""Where a program's time would go on a GPU, as plain data."""

from dataclasses import dataclass, field
from enum import Enum, auto

from course.device.card import Card
from course.device.estimate import Estimate, Limit
from course.device.findings import Finding


class Profiling(Enum):
    SAMPLED = auto()  # long work is estimated, and not carried out
    FULL = auto()


@dataclass(frozen=True)
class CallEstimate:
    """Of one call to cuBLAS or cuRAND."""

    kernel: str  # the routine
    sizes: str  # such as "m = 64, n = 32"
    seconds: float
    limit: Limit
    flops: float
    peak_flops: float
    memory_bytes: float
    typical_error: float
    share: float = 1  # of the multiprocessors, that it keeps busy


@dataclass
class Timed:
    """The launches, or calls, that share one estimate."""

    estimate: Estimate | CallEstimate
    launches: int = 0
    seconds: float = 0  # of them all
    was_sampled: bool = False  # and so its results were not computed or checked
    is_thrust: bool = False
    end_findings: list[Finding] | None = None  # of its first and last block, if just those ran


@dataclass
class Profile:
    card: Card
    timed: list[Timed] = field(default_factory=list)
    copies: int = 0  # between the host and the device
    copied_bytes: int = 0
    copy_seconds: float = 0
    copy_error: float = 0
    texts: dict[tuple[str, int], str] = field(default_factory=dict)  # by file and line
    misled_the_program: bool = False  # which was given results that were not computed
    is_complete: bool = True  # every launch has an estimate
    label: str = ""  # tells it from others beside it

    @property
    def was_sampled(self) -> bool:
        return any(each.was_sampled for each in self.timed)

    def by_name(self) -> dict[str, list[Timed]]:
        groups: dict[str, list[Timed]] = {}
        for each in self.timed:
            groups.setdefault(each.estimate.kernel, []).append(each)
        return groups


def main_limit(group: list[Timed]) -> Limit:
    """The one that sets the most time."""
    return max(Limit, key=lambda limit: sum(t.seconds for t in group if t.estimate.limit == limit))
