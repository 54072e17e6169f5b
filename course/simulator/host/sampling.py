"""Lets a profile leave out work that is too long to wait for, and follows what is then made up.

An array that such work should have written holds made-up values, and so does any that is computed
from it. Work on other arrays still runs in full, with every check.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from course.device.findings import Finding, Kind
from course.simulator.memory import UNTYPED, Allocation, Memory

# In instructions, over all threads
MAX_WORK = 10**10  # of one launch
SMALL_WORK = 10**7
MAX_EFFORT = 2 * 10**9  # in all, after which only small launches run: see fast/team.py
MAX_SPOT_CHECKS = 32  # launches, of those that are left out
LARGE_ARRAY = 2**26  # bytes
HUGE_ARRAY = 2**28  # whose very pages are worth sparing
# Made-up values can lead to any other kind.
STILL_TRUE = (
    Kind.BLAS_ARGUMENT,
    Kind.DOUBLE_FREE,
    Kind.POINTER_SPACE,
    Kind.TYPE_MISMATCH,
    Kind.UNSUPPORTED,
    Kind.USE_AFTER_FREE,
)


@dataclass
class Sampling:
    memory: Memory
    is_allowed: bool = False
    made_up: set[Allocation] = field(default_factory=set)
    # Arrays that count as written. Their tags are set only if something is about to look at them.
    untagged: dict[Allocation, int] = field(default_factory=dict)
    has_reached_the_host: bool = False  # which may then do anything
    doubtful: list[Finding] = field(default_factory=list)  # found after that
    spot_checked: set[tuple[object, ...]] = field(default_factory=set)  # the launches' shapes
    library_work: float = 0  # which the session does not count

    def leaves_out(self, work: float, so_far: int, arrays: Iterable[Allocation]) -> bool:
        if not self.is_allowed:
            return False
        is_late = so_far + self.library_work > MAX_EFFORT
        is_long = work > (SMALL_WORK if is_late else MAX_WORK)
        return is_long or not self.made_up.isdisjoint(arrays)

    def make_up(self, outputs: Iterable[Allocation]) -> None:
        for array in outputs:
            self.made_up.add(array)
            self.put_off_tags(array, UNTYPED)

    def spares(self, array: Allocation) -> bool:
        """Is it so large that its tags should wait?"""
        return self.is_allowed and array.size >= LARGE_ARRAY

    def put_off_tags(self, array: Allocation, tag: int) -> None:
        self.untagged[array] = tag
        self.memory.regions["complete"][array.slot] = True

    def set_tags(self, arrays: Iterable[Allocation]) -> None:
        for array in self.untagged.keys() & set(arrays):
            array.written[:] = self.untagged.pop(array)

    def doubts(self, finding: Finding) -> bool:
        """If so it is kept aside, to say how the program ended."""
        if is_doubtful := self.has_reached_the_host and finding.kind not in STILL_TRUE:
            self.doubtful[:] = [finding]
        return is_doubtful
