"""The host's own arrays, as the running program lists them (cuda/runtime/arrays.c), and words for them."""

import struct
from dataclasses import dataclass

from course.cuda.accesses import VECTOR, How
from course.cuda.debuginfo import VOID, Type
from course.cuda.heap import Home
from course.cuda.sites import Site
from course.simulator.host.process import Request
from course.simulator.host.session import Session
from course.simulator.memory import from_line

REPORT = struct.Struct("11q")


@dataclass(frozen=True)
class HostArray:
    start: int
    size: int
    site: Site  # that made it
    home: Home
    has_ended: bool  # it was freed, or its function has returned
    ended_at: int  # the line

    @property
    def element(self) -> Type | None:
        element = self.site.element
        return None if element and element.name == VOID.name else element

    def ending(self) -> str:
        """Words to follow its name, once it has ended."""
        if self.home == Home.LOCAL:
            return f"a local array{from_line(self.site.line)}, whose function has returned"
        return f"which was freed at line {self.ended_at}"

    def advice_on_ending(self) -> str:
        if self.home == Home.LOCAL:
            return "To hand an array back to the caller, use std::vector or malloc."
        if self.site.callee.startswith(VECTOR):
            return (
                "A vector frees its elements when it ends, and moves them when it grows, so an "
                "older pointer to them is no longer good."
            )
        return "Free it after its last use."


@dataclass(frozen=True)
class Report:
    """What cuda/runtime/checker.c tells of a mistake."""

    address: int
    size: int
    how: int  # a How; or for a free, the Home that the function is meant for
    start: int  # of what the access should have stayed in
    bytes: int
    array: HostArray | None

    @property
    def verb(self) -> str:
        verbs: dict[int, str] = {How.READS: "reads", How.WRITES: "writes"}
        return verbs.get(self.how, "uses")


def described(s: Session, words: tuple[int, ...]) -> HostArray | None:
    """The words come from the program, so any of them may be nonsense."""
    start, size, site, home, has_ended, end_site = words[:6]
    if home == Home.UNKNOWN or home not in list(Home):
        return None
    sites = s.executable.sites
    ended_at = sites[end_site % len(sites)].line
    return HostArray(start, size, sites[site % len(sites)], Home(home), bool(has_ended), ended_at)


def array_at(s: Session, address: int) -> HostArray | None:
    """The address may also be in the padding after it."""
    return described(s, s.process.ask(Request.LOOK_UP, address))


def read_report(s: Session, address: int) -> Report | None:
    data = s.process.read(address, REPORT.size)
    if data is None:
        return None
    words = REPORT.unpack(data.tobytes())
    address, size, how, start, bytes_ = words[:5]
    return Report(address, size, how, start, bytes_, described(s, words[5:]))
