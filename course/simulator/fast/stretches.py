"""Cuts a kernel into stretches: runs of steps that the same threads go through from end to end.

Compiled code works out all of a stretch's addresses before it makes any access, so a stretch also
ends before an address that comes from one of its own loads.
"""

import functools
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from course.simulator.engine import state as engine
from course.simulator.fast.state import EXIT
from course.simulator.fast.vectors import has_vector_form
from course.simulator.flow import is_formula
from course.simulator.program import Program
from course.simulator.steps import JUMPS, HostRequest, Step

ENDINGS = (*JUMPS, "leave")
# Only the race check needs these.
NEEDLESS = ("acquire", "wait_for_copies")
# The interpreter's steps that work on nothing but the registers of the active threads.
ON_REGISTERS = (
    "require",
    "barrier",
    "meet",
    "active_mask",
    "mma",
    "deal_rows",
    "agree",
    "transpose",
)
MAX_STEPS = 2000  # LLVM is slow on longer functions


@dataclass(eq=False)
class Group:
    """Accesses with one action, through one value of a register."""

    members: list[int]  # places among the steps of the stretch
    start: int  # of the bytes that they cover, from that value
    end: int
    is_fixed: bool  # in shared memory, at addresses that never change


@dataclass(eq=False)
class Stretch:
    site: int
    is_barrier: bool  # it starts with one
    is_compilable: bool = True
    sites: list[int] = field(default_factory=list)  # of its steps
    steps: list[Step] = field(default_factory=list)
    is_fatal: bool = False  # it stops the launch, as a failed assertion does
    ending: Step | None = None  # the jump, branch or return after its steps
    ending_site: int = 0
    target: int = EXIT  # the stretch that the branch leads to
    next: int = EXIT
    groups: list[Group] = field(default_factory=list)
    lasting: set[str] = field(default_factory=set)  # the registers that may be read after it

    @property
    def predicate(self) -> str:
        return self.ending.sources[0] if self.ending and self.ending.name == "branch" else ""

    def find_groups(self, fixed: set[str]) -> None:
        """Global memory is checked byte for byte, so a group there has no gaps."""
        open_groups: dict[str, list[Group]] = {}
        for place, step in enumerate(self.steps):
            if step.name == "access":
                start, end = step.offset, step.offset + step.size * step.count
                for group in open_groups.setdefault(step.sources[0], []):
                    leader = self.steps[group.members[0]]
                    adjoins = start <= group.end and group.start <= end
                    is_alike = (leader.action, leader.space) == (step.action, step.space)
                    if is_alike and (adjoins or step.space in (engine.SHARED, engine.LOCAL)):
                        group.members.append(place)
                        group.start, group.end = min(group.start, start), max(group.end, end)
                        break
                else:
                    is_fixed = step.space == engine.SHARED and step.sources[0] in fixed
                    self.groups.append(Group([place], start, end, is_fixed))
                    open_groups[step.sources[0]].append(self.groups[-1])
            for result in step.results:
                open_groups.pop(result, None)


def is_supported(step: Step) -> bool:
    """The rest depend on the order in which threads or blocks run, or on the interpreter's records."""
    if step.name == "access":
        return step.action != engine.SWAP and not step.signal
    if step.name == "host_call":
        return step.request is not HostRequest.PRINTF
    is_known = bool(step.types) or step.name in (*ENDINGS, *NEEDLESS, *ON_REGISTERS)
    return is_known and not step.may_spin


def is_compilable(step: Step) -> bool:
    if step.name == "access":
        return step.action != engine.ATOMIC
    return step.name == "require" or (is_formula(step) and has_vector_form(step))


@functools.lru_cache(maxsize=64)
def fixed_sites(program: Program) -> dict[str, int]:
    """The registers that are the same in every block and every turn of a loop, and where each is set.

    A worker runs those steps once, so they are in no stretch.
    """
    assignments = Counter(result for step in program.steps for result in step.results)
    fixed: dict[str, int] = {}
    for site, step in enumerate(program.steps):
        result = step.results[0] if is_formula(step) else ""
        is_own = assignments[result] == 1 and result not in engine.ROW_NAMES
        if is_own and all(name in fixed or name in program.constants for name in step.sources):
            fixed[result] = site
    return fixed


def cut(program: Program) -> list[Stretch]:
    """In order, and not yet linked to each other."""
    targets = {site for at in jump_sites(program) for site in program.successors(at)}
    left_out, stretches = set(fixed_sites(program).values()), list[Stretch]()
    loaded: set[str] = set()  # what depends on the loads of the latest stretch
    has_ended = True
    for site, step in enumerate(program.steps):
        is_barrier = step.name == "barrier"
        if has_ended or site in targets or is_barrier:
            stretches.append(Stretch(site, is_barrier))
            loaded, has_ended = set(), False
        stretch = stretches[-1]
        takes_no_vote = is_barrier and list(step.sources) == ["0"]
        if site in left_out or step.name in NEEDLESS or takes_no_vote:
            continue
        if step.name == "host_call":
            stretch.is_fatal = True
        elif step.name in ENDINGS:
            stretch.ending, stretch.ending_site, has_ended = step, site, True
        else:
            needs_a_load = step.name == "access" and step.sources[0] in loaded
            is_full = len(stretch.steps) == MAX_STEPS
            is_unlike = is_compilable(step) != stretch.is_compilable
            if stretch.steps and (needs_a_load or is_full or is_unlike):
                stretches.append(stretch := Stretch(site, is_barrier=False))
                loaded = set()
            stretch.is_compilable = is_compilable(step)
            stretch.sites.append(site)
            stretch.steps.append(step)
            if step.name == "access" or loaded.intersection(step.sources):
                loaded.update(step.results)
    return stretches


def jump_sites(program: Program) -> list[int]:
    return [site for site, step in enumerate(program.steps) if step.name in JUMPS]


def link(program: Program, stretches: list[Stretch]) -> None:
    """Threads skip any stretch that would only pass them on."""
    numbers = {stretch.site: number for number, stretch in enumerate(stretches)}

    def destination(number: int, after: int) -> int:
        if not after < number < len(stretches):
            return number if number <= after else EXIT
        ahead = stretches[number]
        is_idle = not (ahead.steps or ahead.predicate or ahead.is_barrier or ahead.is_fatal)
        return ahead.next if is_idle and (ahead.next == EXIT or ahead.next > number) else number

    for number, stretch in reversed(list(enumerate(stretches))):
        ending = stretch.ending.name if stretch.ending else ""
        stretch.next = EXIT if ending == "leave" else destination(number + 1, number)
        if ending in JUMPS:
            target = destination(numbers[program.code["target"][stretch.ending_site]], number)
            if ending == "branch":
                stretch.target = target
            else:
                stretch.next = target


def find_lasting(stretches: list[Stretch]) -> None:
    def needed_before(stretch: Stretch) -> set[str]:
        needed = stretch.lasting | {stretch.predicate}
        for step in reversed(stretch.steps):
            needed.difference_update(step.results)
            needed.update(step.sources)
        return needed

    needs: dict[int, set[str]] = defaultdict(set)
    has_grown = True
    while has_grown:
        has_grown = False
        for number, stretch in reversed(list(enumerate(stretches))):
            stretch.lasting = needs[stretch.target] | needs[stretch.next]
            needed = needed_before(stretch)
            has_grown |= needed != needs[number]
            needs[number] = needed


@functools.lru_cache(maxsize=64)
def stretches_of(program: Program) -> list[Stretch]:
    stretches = cut(program)
    link(program, stretches)
    find_lasting(stretches)
    for stretch in stretches:
        stretch.find_groups({*fixed_sites(program), *program.constants})
    return stretches
