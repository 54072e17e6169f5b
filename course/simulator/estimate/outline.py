"""A kernel as a GPU would get it: its steps without the simulator's checks, and its loops."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from course.cuda.compiler import Module
from course.cuda.ptx import number
from course.simulator.engine import state, warps
from course.simulator.flow import is_formula
from course.simulator.steps import JUMPS, HostRequest, Step, is_load, move
from course.simulator.translate import translate

Ways = dict[int, tuple[int, int]]

CHECKS = ("require", "agree", "acquire", "trace")
ON_FRAGMENTS = ("mma", "deal_rows", "transpose")
BETWEEN_STATEMENTS = re.compile(r"%(carry|param\d+|retval\d+)")
OF_EACH_THREAD = ("%tid.", "%lane", "%warpid")


def is_pure(step: Step) -> bool:
    """Nothing but its results shows that it ran."""
    is_shuffle = step.name == "meet" and step.meeting == warps.SHUFFLE
    return is_formula(step) or is_shuffle or step.name in ON_FRAGMENTS


def is_on_integers(step: Step) -> bool:
    return is_formula(step) and all(re.fullmatch(r"[bsu]\d+|pred", kind) for kind in step.types)


def spread(seeds: Iterable[str], links: Iterable[tuple[Iterable[str], Iterable[str]]]) -> set[str]:
    """The seeds and all that they lead to. A link leads from any on its left to all on its right."""
    leads_to: dict[str, list[str]] = defaultdict(list)
    for left, right in links:
        for name in left:
            leads_to[name] += right
    found = set(seeds)
    pending = list(found)
    while pending:
        new = set(leads_to[pending.pop()]) - found
        found |= new
        pending += new
    return found


def with_own_temporaries(steps: list[Step]) -> list[Step]:
    """All statements use the same few temporaries, which would seem to tie them together."""
    renamed, statement = [], None
    own: dict[str, str] = {}
    for index, step in enumerate(steps):
        if step.statement is not statement:
            statement, own = step.statement, {}
            named = {*re.findall(r"[\w%$]+", " ".join(statement.operands)), *state.ROW_NAMES}
        for result in step.results:
            if result not in named and not BETWEEN_STATEMENTS.fullmatch(result):
                own.setdefault(result, f"{result} {index}")
        if own:
            results, sources = ([own.get(n, n) for n in ns] for ns in (step.results, step.sources))
            step = replace(step, results=results, sources=sources)
        renamed.append(step)
    return renamed


def with_plain_arguments(steps: list[Step], parameters: dict[str, slice]) -> list[Step]:
    """A struct's members may be loaded through its address, but to a GPU they are constants."""
    starts = {
        step.results[0]: parameters[step.sources[0]].start
        for step in steps
        if step.name == "mov" and step.sources[0] in parameters
    }
    writes = Counter(result for step in steps for result in step.results)
    plain = []
    for step in steps:
        if is_load(step) and step.sources[0] in starts and writes[step.sources[0]] == 1:
            for index, result in enumerate(step.results):
                start = starts[step.sources[0]] + step.offset + index * step.size
                copy = move(result, f"argument {start} {step.size}")
                plain.append(replace(copy, statement=step.statement))
        else:
            plain.append(step)
    return plain


def destinations(steps: list[Step]) -> Ways:
    """For each branch: the next real step if it is taken, and if it is not."""
    labels = {step.label: index for index, step in enumerate(steps) if step.name == "label"}

    def follow(index: int) -> int:
        while steps[index].name in ("label", "jump"):  # only `loop` goes backwards
            index = labels[steps[index].jumps_to] if steps[index].name == "jump" else index + 1
        return index

    return {
        index: (follow(labels[step.jumps_to]), follow(index + 1))
        for index, step in enumerate(steps)
        if step.name == "branch"
    }


def without_checks(steps: list[Step]) -> list[Step]:
    kept = []
    for step in steps:
        if step.name in ("unset", "blank"):
            kept.append(replace(move(step.results[0], "0"), statement=step.statement))
        elif step.request is HostRequest.STOP:
            kept.append(Step("leave", statement=step.statement))
        elif step.name not in CHECKS and not step.request:
            kept.append(step)
    kept.append(Step("leave", statement=steps[-1].statement))
    while True:
        ways = destinations(kept)
        useful = [s for i, s in enumerate(kept) if s.name != "branch" or len(set(ways[i])) == 2]
        roots = (source for step in useful if not is_pure(step) for source in step.sources)
        used = spread(roots, ((step.results, step.sources) for step in useful))
        useful = [step for step in useful if not is_pure(step) or used.intersection(step.results)]
        if len(useful) == len(kept):
            return kept
        kept = useful


@dataclass(eq=False)
class Loop:
    top: int  # the index of its label
    end: int  # and of the jump back
    written: set[str]  # the registers that change in it
    hoisted: set[str]  # those that it sets, but always to the same value
    counters: set[str]  # they change by the same amount in each turn
    steady: set[str]  # and for these, the compiler knows that amount
    exits: list[int]  # the branches that leave it
    test: Step | None = None  # if it ends only by comparing a counter: that comparison
    exits_if: bool = False

    def __contains__(self, index: int) -> bool:
        return self.top <= index <= self.end


def counters_in(body: list[Step], written: set[str], is_stride: Callable[[str], bool]) -> set[str]:
    """The registers that only ever have a stride added, and those that are linear in them."""
    writes = defaultdict(list)
    for step in body:
        for result in step.results:
            writes[result].append(step)
    added_to = {}  # of each register that is another plus a stride, that other
    for name, (step, *others) in writes.items():
        if not others and is_on_integers(step) and step.name in ("add", "sub", "mov"):
            rest = [source for source in step.sources if not is_stride(source)]
            if len(rest) == 1:
                added_to[name] = rest[0]
    found = {
        name
        for name, source in added_to.items()
        if name in (source, added_to.get(source), added_to.get(added_to.get(source, "")))
    }
    for step in filter(is_on_integers, body):
        changing = [source for source in step.sources if source in written]
        factors = [source for source in step.sources[:2] if source not in found]
        scales = step.name in ("shl", "mul.lo", "mul.wide", "mad.lo", "mad.wide")
        scales &= bool(factors) and not (step.name == "shl" and step.sources[1] in found)
        is_linear = step.name in ("add", "sub", "mov") or (
            scales and (len(factors) == 2 or is_stride(factors[0]))
        )
        if is_linear and found.issuperset(changing) and len(writes[step.results[0]]) == 1:
            found.add(step.results[0])
    return found


def loop_at(steps: list[Step], top: int, end: int, ways: Ways) -> Loop:
    body = steps[top : end + 1]
    writes = Counter(result for step in body for result in step.results)
    written = set(writes)
    for step in filter(is_formula, body):
        if writes[step.results[0]] == 1 and written.isdisjoint(step.sources):
            written.remove(step.results[0])
    exits = [
        index
        for index in range(top, end)
        if steps[index].name == "branch" and max(ways[index]) > end
    ]
    loop = Loop(
        top,
        end,
        written,
        writes.keys() - written,
        counters_in(body, written, lambda name: name not in written),
        counters_in(body, written, lambda name: number(name) is not None),
        exits,
    )
    if len(exits) == 1:
        branch = steps[exits[0]]
        tests = [step for step in body if branch.sources[0] in step.results]
        if len(tests) == 1 and tests[0].name.startswith("setp.") and is_on_integers(tests[0]):
            changing = written.intersection(tests[0].sources)
            if changing and changing <= loop.counters:
                loop.test = tests[0]
                loop.exits_if = branch.jump_if == (ways[exits[0]][0] > end)
    return loop


class Outline:
    def __init__(self, module: Module, symbol: str) -> None:
        entry = module.ptx.entries[symbol]
        steps = with_plain_arguments(with_own_temporaries(translate(entry)), entry.parameters)
        self.steps = steps = without_checks(steps)
        self.ways = destinations(steps)
        labels = {step.label: index for index, step in enumerate(steps) if step.name == "label"}
        loops = (
            loop_at(steps, labels[step.jumps_to], index, self.ways)
            for index, step in enumerate(steps)
            if step.name == "loop"
        )
        self.loops = sorted(loops, key=lambda loop: loop.end - loop.top)  # inner ones first
        self.loop_of = {
            index: loop for loop in reversed(self.loops) for index in range(loop.top, loop.end + 1)
        }
        self.users: dict[str, list[Step]] = defaultdict(list)
        for step in steps:
            for source in step.sources:
                self.users[source].append(step)

        data = {name: module.ptx.data[name] for name in entry.symbols}
        fetched = {result for step in steps if not is_formula(step) for result in step.results}
        given = {name for name in self.users if name.startswith(("argument ", "%ntid", "%nctaid"))}
        of_thread = {name for name in self.users if name.startswith(OF_EACH_THREAD)}
        of_block = {name for name in self.users if name.startswith("%ctaid")}
        self.from_launch = self.computed_from(given)
        self.varying = self.computed_from(of_thread | fetched)  # between the lanes of a warp
        self.unknown = self.varying | self.computed_from(given | of_block)  # to the compiler
        self.on_chip = self.computed_from(n for n in data if data[n].space in ("shared", "local"))

        # A local array lives in registers if the compiler can work out each of its indices.
        self.in_registers: dict[int, tuple[str, int]] = {}  # by access: its array, and the bytes
        for name in (name for name in data if data[name].space == "local"):
            addresses = self.computed_from([name])
            uses = [
                i for i, s in enumerate(steps) if s.name == "access" and s.sources[0] in addresses
            ]
            if not any(steps[index].sources[0] in self.unknown for index in uses):
                self.in_registers |= dict.fromkeys(uses, (name, data[name].size))

        self.reads = np.array([is_load(step) for step in steps])
        self.updates = np.array([step.action in (state.ATOMIC, state.SWAP) for step in steps])

        # A stretch is steps that always run together, and begins at one of these.
        self.starts = [
            index
            for index, step in enumerate(steps)
            if index == 0 or step.name == "label" or steps[index - 1].name in (*JUMPS, "leave")
        ]

    def computed_from(self, seeds: Iterable[str]) -> set[str]:
        return spread(seeds, ((s.sources, s.results) for s in self.steps if is_formula(s)))

    def is_aggregated(self, index: int) -> bool:
        """Does the assembler make one atomic of a warp's? It can for whole numbers at one address."""
        access, update = self.steps[index : index + 2]
        is_whole = update.atomic and "f" not in update.types[0]
        is_reducible = update.name not in ("exch", "cas", "inc", "dec")
        return is_whole and is_reducible and access.sources[0] not in self.varying


@functools.lru_cache(maxsize=64)
def outline_of(module: Module, symbol: str) -> Outline:
    return Outline(module, symbol)
