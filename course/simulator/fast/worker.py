"""One core's share of a launch: registers, shared memory and a log of its own, on the common arrays."""

import functools
from typing import Any

import numpy as np

from course.simulator import program as programs
from course.simulator.engine import native as engine_native
from course.simulator.engine import state as engine
from course.simulator.execution import Execution
from course.simulator.fast import driver, log, native, shapes, state
from course.simulator.fast.compiler import Compiled
from course.simulator.fast.patterns import Pattern, learn
from course.simulator.fast.stretches import fixed_sites, stretches_of
from course.simulator.memory import Memory, slot_of
from course.simulator.program import Program
from course.simulator.tables import aligned_zeros, sparse_zeros

# What a block adds to the counts: fields of each instruction, and of the machine.
INSTRUCTION_TOTALS = (
    "counts",
    "products",
    "overlapped_products",
    "updates",
    "releases",
    "absentees",
)
MACHINE_TOTALS = ("work", "steps", "thread_steps")
WORK = -len(MACHINE_TOTALS)  # its place among the totals
# In place of the interpreter's
OWN_STEPS = {"access": shapes.move_values, "barrier": driver.take_vote}


def totals_of(run: Execution) -> np.ndarray:
    of_code = [run.code[name].ravel() for name in INSTRUCTION_TOTALS]
    return np.concatenate([*of_code, [run.machine[name] for name in MACHINE_TOTALS]])


def add_totals(run: Execution, totals: np.ndarray) -> None:
    for name in INSTRUCTION_TOTALS:
        part, totals = np.split(totals, [run.code[name].size])
        run.code[name] += part.reshape(run.code[name].shape)
    for name, total in zip(MACHINE_TOTALS, totals, strict=True):
        run.machine[name] += total


@functools.cache
def own_step(name: str) -> Any:
    return engine_native.instruction(OWN_STEPS[name], name + native.VERSION)


def build() -> None:
    own_step("access")
    native.entry_point(driver.run_blocks)
    native.entry_point(log.commit)


@functools.lru_cache(maxsize=64)
def tables_for(program: Program) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The instructions, stretches and groups, as the driver reads them."""
    stretches = stretches_of(program)
    sites = [*fixed_sites(program).values(), *(site for each in stretches for site in each.sites)]
    code = program.code[sites]
    for ins, site in zip(code, sites, strict=True):
        if program.steps[site].name in OWN_STEPS:
            ins["run"] = own_step(program.steps[site].name).address
    records = np.zeros(len(stretches), state.STRETCH)
    groups = np.zeros(sum(len(stretch.groups) for stretch in stretches), state.GROUP)
    first, first_group = len(fixed_sites(program)), 0
    for record, stretch in zip(records, stretches, strict=True):
        record["first"], record["last"] = first, first + len(stretch.steps)
        record["first_group"], record["last_group"] = first_group, first_group + len(stretch.groups)
        record["predicate"] = program.rows.get(stretch.predicate, state.NO_ROW)
        record["jump_if"] = bool(stretch.ending and stretch.ending.jump_if)
        for name in ("target", "next", "is_barrier", "is_fatal"):
            record[name] = getattr(stretch, name)
        for place, group in zip(groups[first_group:], stretch.groups, strict=False):
            place["leader"], place["is_fixed"] = first + group.members[0], group.is_fixed
            place["offset"], place["length"] = group.start, group.end - group.start
        first, first_group = int(record["last"]), int(record["last_group"])
    return code, records, groups


def addresses_of_rows(table: np.ndarray) -> np.ndarray:
    return table.ctypes.data + np.arange(len(table)) * table.strides[0]


def view_of(run: Execution, complete: set[int]) -> Memory:
    """The same bytes and tags, with regions of its own."""
    memory = Memory()
    memory.in_use, memory.symbols = run.memory.in_use, run.memory.symbols
    for slot, array in run.memory.slots.items():
        if array.space in (engine.GLOBAL, engine.CONSTANT) and array.freed_at is None:
            memory.place(array, complete=slot in complete)
            memory.regions["tag"][slot] = run.memory.regions["tag"][slot]
    return memory


class Worker:
    def __init__(
        self,
        main: Execution,
        flags: dict[int, np.ndarray],
        complete: set[int],
        signatures: np.ndarray,
    ) -> None:
        memory = view_of(main, complete)
        self.run = run = Execution(
            memory, main.launch, main.arguments, main.budget, rewrite=main.rewrite
        )
        for slot, of_array in flags.items():
            region = memory.regions[slot]
            region["flags"] = of_array.ctypes.data
            if not main.may_write(memory.slots[slot]):  # the interpreter's flags go there too
                region["launch"] = region["input_of"] = run.machine["number"]
                region["history"] = region["flags"]
        self.code, self.stretches, self.groups = (each.copy() for each in tables_for(run.program))
        stride = int(run.machine["stride"])
        self.samples, self.offsets, self.orders = np.split(
            aligned_zeros(3 * len(self.groups), stride), 3
        )
        self.runs = np.zeros((len(self.groups), 2 * stride), np.int64)
        for name, table in {
            "sample": self.samples, "offsets": self.offsets, "order": self.orders, "runs": self.runs,
        }.items():  # fmt: skip
            self.groups[name] = addresses_of_rows(table)
        self.tallies = np.zeros(state.SIGNATURE_SLOTS, np.int64)
        self.tables = {  # kept here, because the driver holds only their addresses
            "machine": run.record, "code": self.code, "stretches": self.stretches,
            "groups": self.groups, "in_order": np.arange(stride), "signatures": signatures,
            "tallies": self.tallies, "log": sparse_zeros(state.MAX_LOG * state.ENTRY.itemsize),
            "old_bytes": sparse_zeros(state.MAX_OLD_BYTES),
        }  # fmt: skip
        self.records = np.zeros(1, state.WORKER)
        self.record = record = self.records[0]
        for name, table in self.tables.items():
            record[name] = table.ctypes.data
        record["setting_up"] = len(fixed_sites(run.program))
        record["stretch_count"] = len(self.stretches)
        record["mask_words"] = -(-run.threads // state.WORD_BITS)
        everyone = np.arange(state.MASK_WORDS * state.WORD_BITS) < run.threads
        record["everyone"] = np.packbits(everyone, bitorder="little").view(np.int64)
        if any(step.name == "meet" for step in run.program.steps):
            record["meet"] = programs.compiled("meet", (), False).address

    def run_blocks(self) -> int:
        """From `block` to `end_block` in its record. It gives the outcome."""
        self.run.machine["has_background"] = 0  # no records are kept, so no copy is in flight
        native.entry_point(driver.run_blocks)(self.records.ctypes.data)
        return int(self.record["outcome"])

    def commit(self) -> bool:
        """False if one of its blocks overlaps another."""
        native.entry_point(log.commit)(self.records.ctypes.data)
        return bool(self.record["outcome"] != state.SUSPECT)

    def interpret(self) -> tuple[np.ndarray, bool] | None:
        """The block that it stopped at. This gives its totals, and whether they hold for any block
        with its signature; or None if it is not clean."""
        run, machine = self.run, self.run.machine
        machine["has_background"] = run.program.settings["has_background"]
        before, machine["equal_stores"] = totals_of(run), 0
        run.run_block(int(self.record["block"]))
        self.record["block"] += 1
        if machine["finding_count"] or machine["pause"] not in (engine.AT_BLOCK, engine.FINISHED):
            return None
        return totals_of(run) - before, not machine["equal_stores"]

    def pattern_of(self, index: int) -> Pattern:
        """Of a group that it has run."""
        group, sample = self.groups[index], self.samples[index]
        region = self.run.memory.regions[slot_of(int(sample.max()))]
        if group["is_fixed"]:  # no probe would test a guess
            sample = self.run.registers[self.code["sources"][group["leader"], 0]]
        return learn(sample, int(region["size"]) if region["space"] == engine.LOCAL else 0)

    def install(self, number: int, compiled: Compiled, patterns: list[Pattern]) -> None:
        stretch = self.stretches[number]
        stretch["probe"], stretch["run"] = compiled.probe, compiled.run
        for index, (base, offsets, form) in enumerate(patterns, start=stretch["first_group"]):
            group = self.groups[index]
            is_load = self.code["action"][group["leader"]] == engine.READ
            group["reads_windows"], group["spacing"] = is_load and bool(form.lanes), form.spacing
            group["mask_hash"], group["fixed_base"] = 0, base
            self.offsets[index] = offsets
            self.orders[index, : self.run.threads] = np.argsort(offsets[: self.run.threads])
