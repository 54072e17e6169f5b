"""Compiles a stretch into two functions, each a loop over vectors of threads.

The probe works out the addresses, and tests them against their patterns. If the driver then admits
them, the other function does the stretch's work, with its registers' values kept in the processor.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from course.cuda.ptx import number
from course.simulator.engine.state import MACHINE, READ, WORD_BYTES
from course.simulator.fast import state
from course.simulator.fast.llvm import Function, vector_of
from course.simulator.fast.patterns import Form
from course.simulator.fast.state import LANES
from course.simulator.fast.stretches import Stretch
from course.simulator.fast.symbols import Symbol, Writer, lifted, where
from course.simulator.fast.transfers import Place, load, store
from course.simulator.fast.vectors import Register, calculate
from course.simulator.flow import is_formula, sources_of
from course.simulator.program import Program
from course.simulator.steps import Step

LONGS, FLAGS, MASK_BITS = vector_of("i64"), vector_of("i1"), f"i{LANES}"


class Emitter:
    def __init__(self, program: Program, stride: int, first_group: int, name: str) -> None:
        self.out, self.program, self.stride = Writer(name), program, stride
        self.first_group = first_group
        self.registers: dict[str, Register] = {}
        self.out.write("start:")
        machine = self.field("%worker", state.WORKER, "machine")
        self.rows = self.field(machine, MACHINE, "registers")
        self.groups = self.field("%worker", state.WORKER, "groups")

    def place_of(self, record: str, kind: np.dtype[np.void], name: str) -> str:
        assert kind.fields
        return self.out.moved(record, kind.fields[name][1])

    def field(self, record: str, kind: np.dtype[np.void], name: str) -> str:
        """One that holds an address."""
        return self.out.value(f"load ptr, ptr {self.place_of(record, kind, name)}")

    def group(self, index: int) -> str:
        return self.out.moved(self.groups, (self.first_group + index) * state.GROUP.itemsize)

    def running_total(self, first: int) -> str:
        """A vector that lasts from one turn of the loop to the next."""
        total = self.out.fresh(f"alloca {LONGS}")
        self.out.write(f"store {LONGS} splat (i64 {first}), ptr {total}")
        return total

    def add_to(self, total: str, opcode: str, value: Symbol) -> None:
        earlier = self.out.fresh(f"load {LONGS}, ptr {total}")
        self.out.write(f"store {value.like(f'{opcode} {value}, {earlier}')}, ptr {total}")

    def reduced(self, total: str, opcode: str) -> str:
        vector = (LONGS, self.out.fresh(f"load {LONGS}, ptr {total}"))
        return self.out.fresh(
            self.out.intrinsic("i64", f"vector.reduce.{opcode}.v{LANES}i64", vector)
        )

    @contextmanager
    def each_vector(self) -> Iterator[None]:
        """The loop. It skips a vector that has no active thread."""
        out, masks = self.out, self.place_of("%worker", state.WORKER, "mask")
        before = dict(out.values)
        out.write("br label %top\ntop:\n%vector = phi i64 [0, %start], [%following, %next]")
        bits = out.value(f"load {MASK_BITS}, ptr {self.own_mask(masks)}")
        out.write(
            f"br i1 {out.value(f'icmp eq {MASK_BITS} {bits}, 0')}, label %next, label %body\nbody:"
        )
        self.active = Symbol(out, "bool", out.value(f"bitcast {MASK_BITS} {bits} to {FLAGS}"))
        self.own_bytes = out.value(f"mul i64 %vector, {LANES * WORD_BYTES}")
        yield
        out.write("br label %next\nnext:\n%following = add i64 %vector, 1")
        out.write(f"%more = icmp ult i64 %following, {self.stride // LANES}")
        out.write("br i1 %more, label %top, label %end\nend:")
        out.values = before

    def own_mask(self, masks: str) -> str:
        return self.out.value(f"getelementptr {MASK_BITS}, ptr {masks}, i64 %vector")

    def own_part(self, row: str) -> Symbol:
        place = self.out.moved(row, self.own_bytes)
        return Symbol(self.out, "int", self.out.fresh(f"load {LONGS}, ptr {place}, align 8"))

    def row(self, name: str) -> str:
        return self.out.moved(self.rows, self.program.rows[name] * self.stride * WORD_BYTES)

    def read(self, name: str) -> Register:
        if name not in self.registers:
            literal = number(name)
            bits = self.own_part(self.row(name)) if literal is None else lifted(self.out, literal)
            self.registers[name] = Register(bits)
        return self.registers[name]

    def write_back(self, name: str) -> None:
        """Idle threads keep the values that they had."""
        bits = where(self.active, self.registers[name].bits, self.own_part(self.row(name)))
        place = self.out.moved(self.row(name), self.own_bytes)
        self.out.write(f"store {bits}, ptr {place}, align 8")

    def calculate(self, step: Step) -> None:
        operands = [self.read(source) for source in step.sources]
        self.registers[step.results[0]] = calculate(step, operands)


def probe(e: Emitter, stretch: Stretch) -> Function:
    """Addresses follow their pattern if each, less its offset, gives one base: then OR equals AND."""
    groups = enumerate(stretch.groups)
    leaders = {group.members[0]: index for index, group in groups if not group.is_fixed}
    addresses = sources_of(stretch.steps, *(stretch.steps[place].sources[0] for place in leaders))
    totals = {index: (e.running_total(0), e.running_total(-1)) for index in leaders.values()}
    offsets = {index: e.field(e.group(index), state.GROUP, "offsets") for index in totals}
    with e.each_vector():
        for place, step in enumerate(stretch.steps):
            if place in leaders:
                index = leaders[place]
                base = e.read(step.sources[0]).bits - e.own_part(offsets[index])
                e.add_to(totals[index][0], "or", where(e.active, base, 0))
                e.add_to(totals[index][1], "and", where(e.active, base, -1))
            elif is_formula(step) and step.results[0] in addresses:
                e.calculate(step)
    for index, (ored, anded) in totals.items():
        either, both = e.reduced(ored, "or"), e.reduced(anded, "and")
        agree = e.out.value(f"icmp eq i64 {either}, {both}")
        found = e.out.value(f"select i1 {agree}, i64 {both}, i64 {state.NO_BASE}")
        e.out.write(f"store i64 {found}, ptr {e.place_of(e.group(index), state.GROUP, 'base')}")
    e.out.write("ret void")
    return e.out


def run(e: Emitter, stretch: Stretch, forms: Sequence[Form]) -> Function:
    out = e.out
    group_of = {
        place: index for index, group in enumerate(stretch.groups) for place in group.members
    }
    last_writes = {name: place for place, step in enumerate(stretch.steps) for name in step.results}
    tables = [
        [e.field(e.group(index), state.GROUP, name) for name in ("place", "offsets")]
        for index in range(len(forms))
    ]
    faults = e.running_total(0)
    with e.each_vector():
        for place, step in enumerate(stretch.steps):
            if step.name == "access":
                base, offsets = tables[group_of[place]]
                access(
                    e, step, Place(base, out.moved(offsets, e.own_bytes), forms[group_of[place]])
                )
            elif step.name == "require":
                e.add_to(faults, "or", where(e.active, e.read(step.sources[0]).bits, 0))
            else:
                e.calculate(step)
            for name in step.results:
                if name in stretch.lasting and last_writes[name] == place:
                    e.write_back(name)
        if stretch.predicate:
            taken = out.value(f"bitcast {e.read(stretch.predicate).bits.to('bool')} to {MASK_BITS}")
            masks = e.place_of("%worker", state.WORKER, "taken")
            out.write(f"store {MASK_BITS} {taken}, ptr {e.own_mask(masks)}")
    suspect = e.place_of("%worker", state.WORKER, "is_suspect")
    out.write(f"store i64 {e.reduced(faults, 'or')}, ptr {suspect}\nret void")
    return out


def access(e: Emitter, step: Step, place: Place) -> None:
    values = [e.read(source).bits for source in step.sources[1:]]
    for index in range(step.count):
        offset = step.offset + index * step.size
        if step.action == READ:
            e.registers[step.results[index]] = Register(load(e.active, place, offset, step.size))
        else:
            store(e.active, place, offset, step.size, values[index])
