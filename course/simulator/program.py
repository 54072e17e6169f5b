"""Assembles a kernel's steps into the table of instructions that the engine runs."""

import functools
import operator
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba.core import event

from course.cuda.compiler import Module
from course.cuda.ptx import number
from course.errors import UnsupportedError
from course.simulator import spinning
from course.simulator.clocks import with_readings
from course.simulator.engine import (
    access,
    arithmetic,
    background,
    clocks,
    control,
    native,
    phases,
    state,
    tensor,
    tracing,
    unwritten,
    warps,
)
from course.simulator.steps import JUMPS, Step, move
from course.simulator.translate import refusal, translate
from course.simulator.unset import Rewrite, follow_unset_values
from course.system import waiting

FUNCTIONS = {
    function.__name__: function
    for function in (
        *(access.access, tracing.trace, warps.meet, warps.active_mask),
        *(unwritten.load_marks, unwritten.store_marks),
        *(control.jump, control.branch, control.loop, control.barrier, control.leave),
        *(control.fence, control.acquire, control.require, control.host_call),
        *(tensor.mma, tensor.deal_rows, background.wait_for_copies),
        *(phases.set_up_barrier, phases.arrive, phases.tie_copies, phases.test_phase),
        *(control.end_turn, clocks.read_clock, clocks.sleep),
        *(tensor.agree, tensor.transpose, control.settle_meetings),
    )
}
SPECIAL = re.compile(
    r"%(tid|ntid|nctaid)\.[xyz]|%laneid|%warpid|%lanemask_(eq|lt|le|gt|ge)|WARP_SZ"
    r"|%envreg[12]|%nsmid|%dynamic_smem_size"
)


@dataclass(frozen=True, eq=False)
class Program:
    steps: list[Step]
    code: np.ndarray
    rows: dict[str, int]  # of each register and constant
    constants: dict[str, int]  # the row of each value that is fixed for a whole launch
    origins: list[Step]  # of unset values

    @functools.cached_property
    def accesses(self) -> np.ndarray:
        return self.code[[step.name == "access" for step in self.steps]]

    @functools.cached_property
    def settings(self) -> dict[str, int]:
        """The fields of the machine that depend only on the code."""

        def cell_bits(space: int) -> int:
            """A cell is as large as the smallest access, so that none is ever partly used."""
            used = self.accesses[np.isin(self.accesses["space"], (space, state.ANYWHERE))]
            return int((used["size"] * used["count"]).min(initial=16)).bit_length() - 1

        has_atomic = any(step.atomic for step in self.steps)
        has_meetings = any(step.name == "meet" for step in self.steps)
        return {
            "settle_meetings": has_meetings and compiled("settle_meetings", (), False).address,
            "global_cell": cell_bits(state.GLOBAL),
            "shared_cell": cell_bits(state.SHARED),
            "has_atomic": has_atomic,
            "records_per_cell": state.RECORDS_PER_CELL
            if has_atomic
            else state.RECORDS_WITHOUT_ATOMICS,
            "has_background": bool(self.accesses["background"].any()),
            "has_fence": any(step.name == "fence" for step in self.steps),
            "has_warp_sync": self.has_phases
            or any(step.name == "meet" and step.meeting == warps.SYNC for step in self.steps),
        }

    @functools.cached_property
    def has_phases(self) -> bool:
        """Does it use barriers for part of a block?"""
        names = ("set_up_barrier", "arrive", "tie_copies", "test_phase")
        return any(step.name in names for step in self.steps)

    def successors(self, site: int) -> list[int]:
        name = self.steps[site].name
        following = [] if name in ("jump", "loop", "leave") else [site + 1]
        if name in JUMPS:
            following.append(int(self.code["target"][site]))
        return [each for each in following if each < len(self.steps)]

    def reaches(self, start: int, goal: int) -> bool:
        """Is there a path from one site to another?"""
        seen, pending = set(), [start]
        while pending:
            site = pending.pop()
            if site not in seen:
                seen.add(site)
                pending += self.successors(site)
        return goal in seen

    @functools.cached_property
    def lasting_rows(self) -> np.ndarray:
        """The engine's own, and those whose values may be read after a barrier for the whole grid."""

        def bits(rows: np.ndarray) -> int:
            return sum(1 << row for row in set(rows.tolist()))

        reads, writes = ([bits(rows) for rows in self.code[key]] for key in ("sources", "results"))
        successors = [self.successors(site) for site in range(len(self.steps))]
        needed, earlier = [0] * len(self.steps), None  # at each site, a bit for each row
        while needed != earlier:
            earlier = list(needed)
            for site in reversed(range(len(needed))):
                later = functools.reduce(operator.or_, (needed[at] for at in successors[site]), 0)
                needed[site] = reads[site] | (later & ~writes[site])
        lasting = 2 ** len(state.ROW_NAMES) - 1
        for site, step in enumerate(self.steps):
            lasting |= needed[site] if step.name == "end_turn" else 0
        changing = set(self.rows.values()) - set(self.constants.values())
        return np.array([row for row in sorted(changing) if lasting >> row & 1])


@functools.cache
def compiled(name: str, types: tuple[str, ...], atomic: bool) -> Any:
    if types:
        return arithmetic.build(name, types, atomic)
    return native.instruction(FUNCTIONS[name], name)


def treat_flags_as_atomic(steps: list[Step]) -> None:
    """With a fence in the kernel, volatile accesses are deliberate signals, as atomic ones always are."""
    signs = {"relaxed", "acquire", "release"}
    if any(step.name == "fence" for step in steps):
        signs.add("volatile")
    for step in steps:
        name, *parts = step.statement.opcode.split(".")
        if step.name == "access" and name in ("ld", "st") and signs.intersection(parts):
            step.signal = True


def with_tracing(steps: list[Step]) -> list[Step]:
    """Follow each access with a step that records it. An atomic's comes after its update."""
    traced: list[Step] = []
    for step in steps:
        if step.name == "access":
            # A load may overwrite its own address register, so keep a copy.
            traced.append(replace(move("%traced", step.sources[0]), statement=step.statement))
            record = replace(step, name="trace", results=[], sources=["%traced", *step.sources[1:]])
        traced.append(step)
        if step.atomic or (step.name == "access" and step.action in (state.READ, state.WRITE)):
            traced.append(record)
    return traced


@functools.lru_cache(maxsize=64)
def assemble(
    module: Module, symbol: str, is_traced: bool = False, rewrite: Rewrite = follow_unset_values
) -> Program:
    entry = module.ptx.entries[symbol]
    steps, origins = rewrite(translate(entry))
    treat_flags_as_atomic(steps)
    labels: dict[str, int] = {}
    body: list[Step] = []
    for step in with_readings(with_tracing(steps) if is_traced else steps):
        if step.name == "label":
            labels[step.label] = len(body)
        else:
            body.append(step)
    if len(body) >= state.MAX_SITES:
        raise UnsupportedError(f"The simulator runs kernels of up to {state.MAX_SITES:,} steps.")
    loops = {
        site: body[labels[step.jumps_to] : site]
        for site, step in enumerate(body)
        if step.name == "loop" and step.jumps_to in labels
    }
    for loop in loops.values():
        spinning.hurry_clock(loop)

    rows = {name: index for index, name in enumerate(state.ROW_NAMES)}
    for step in body:
        for result in step.results:
            rows.setdefault(result, len(rows))
    constants: dict[str, int] = {}
    for step in body:
        for source in step.sources:
            if source not in rows:
                check_constant(source, step, module, entry.parameters)
                constants[source] = rows[source] = len(rows)

    with (
        event.install_recorder("numba:compile") as compilations,
        waiting.building("the simulator", 10, lambda: compilations.buffer),
    ):
        functions = [compiled(step.name, step.types, step.atomic) for step in body]
        native.entry_point(control.run)
    code = np.zeros(len(body), state.INSTRUCTION)
    for site, (step, ins) in enumerate(zip(body, code, strict=True)):
        ins["run"], ins["site"] = functions[site].address, site
        ins["results"][: len(step.results)] = [rows[name] for name in step.results]
        ins["sources"][: len(step.sources)] = [rows[name] for name in step.sources]
        ins["in_place"] = bool(set(step.results) & set(step.sources))
        if step.name in JUMPS:
            if step.jumps_to not in labels:
                raise refusal(step.statement, "a jump to nowhere")
            ins["target"] = labels[step.jumps_to]
        if step.name == "loop":
            step.may_spin = spinning.may_spin(loops[site])
            ins["only_waits"] = spinning.only_waits(loops[site])
    for field in state.STEP_FIELDS:
        code[field] = [getattr(step, field) for step in body]
    return Program(body, code, rows, constants, origins)


def check_constant(name: str, step: Step, module: Module, parameters: dict[str, slice]) -> None:
    known = (
        number(name) is not None
        or name.startswith("argument ")
        or name in module.ptx.data
        or name in parameters
        or SPECIAL.fullmatch(name)
        or re.fullmatch(r"%(p|r|rs|rd|f|fd|param|retval)\d+", name)  # a value that does not matter
    )
    if not known:
        raise refusal(step.statement, f"the value of `{name}`")
