"""Device memory. Each array has its own slot of addresses, and a flag for every byte written."""

from dataclasses import dataclass

import numpy as np

from course.blas.datatypes import BLAS_TYPES
from course.cuda.compiler import Module
from course.cuda.debuginfo import Variable
from course.device.arrays import POISON, Unwritten, as_bytes, poisoned_bytes
from course.device.slots import (
    GLOBAL_SLOT_BYTES,
    MAX_ALLOCATION,
    MAX_TOTAL,
    SPREAD,
    global_address,
    too_much,
)
from course.errors import UnsupportedError
from course.simulator.engine import state
from course.system.words import amount

MAX_TOTAL_IN_A_CHECK = 2 * 2**30
MAX_CONSTANT = 64 * 2**10
SMALL_SLOT_BYTES = 1 << state.SMALL_BITS

# Each byte has a tag, which says whether it was written, and as what type.
UNWRITTEN, UNTYPED = 0, 1
TAGGED_TYPES = dict(enumerate([row for row in BLAS_TYPES if not row.is_complex], start=UNTYPED + 1))
TAG_NAMES = {tag: row.word for tag, row in TAGGED_TYPES.items()}
# By NumPy's code. A complex number counts as two real ones.
TAGS = {
    row.code: tag for tag, real in TAGGED_TYPES.items() for row in BLAS_TYPES if row.real == real
}

SPACE_NAMES = {
    state.GLOBAL: "global", state.SHARED: "shared", state.LOCAL: "local",
    state.CONSTANT: "constant", state.PARAMETER: "parameter",
}  # fmt: skip


def tag_of(array: np.ndarray) -> int:
    return TAGS.get(array.dtype.str[1:], UNTYPED)


def from_line(line: int) -> str:
    """An array that an exercise's check supplies has no line."""
    return f", from line {line}" if line else ""


@dataclass(eq=False)
class Allocation:
    slot: int
    space: int
    size: int
    data: np.ndarray  # of bytes; for local memory, one thread's after another
    written: np.ndarray  # a tag for each byte: 0 if it never was
    variable: Variable | None = None  # where the source declares it
    line: int = 0  # of the call that allocated it
    freed_at: int | None = None
    name: str = ""  # of the pointer that a program allocated it into
    mapped: str = ""  # "pinned" or "managed", where the host can use it too
    written_at: int = 0  # the line of the latest copy or call that wrote to it
    excused: np.ndarray | None = None  # padding and other bytes that are meant to stay unwritten

    def write(self, array: np.ndarray) -> None:
        """Take an array's bytes, and tag them with its type."""
        self.data[:] = as_bytes(array)
        if not isinstance(array, Unwritten):
            self.written[:] = tag_of(array)
        elif self.data.min(initial=POISON) == POISON:
            self.written[:] = UNWRITTEN
        else:
            self.written[:] = np.where(poisoned_bytes(array), UNWRITTEN, np.uint8(tag_of(array)))

    @property
    def is_lent(self) -> bool:
        """Its bytes are those of the caller's own array, and one tag stands for them all."""
        return not self.written.flags.writeable

    def is_all_written(self) -> bool:
        return self.is_lent or self.written.min(initial=UNTYPED) != UNWRITTEN

    def read(self) -> np.ndarray | None:
        return self.data if self.freed_at is None else None

    def excuse(self) -> np.ndarray:
        """`excused`, which is made when it is first needed."""
        if self.excused is None:
            self.excused = np.zeros(self.size, bool)
        return self.excused

    def origin(self) -> str:
        name = f"`{self.name}`" if self.name else "It"
        return f"{name} has {amount(self.size, 'byte')}{from_line(self.line)}."

    @property
    def address(self) -> int:
        """Well inside its slot, if it leaves room, so that there is empty space on both sides."""
        if self.slot < state.SMALL_SLOTS:
            return self.slot * SMALL_SLOT_BYTES + SMALL_SLOT_BYTES // 2
        return global_address(self.slot - state.SMALL_SLOTS, self.size)


def slot_of(address: int) -> int:
    if address >= state.GLOBAL_START:
        return state.SMALL_SLOTS + (address - state.GLOBAL_START) // GLOBAL_SLOT_BYTES
    slot = address // SMALL_SLOT_BYTES
    return slot if 0 <= slot < state.SMALL_SLOTS else 0  # slot 0 is always empty


class Memory:
    def __init__(self, capacity: int = MAX_TOTAL) -> None:
        self.capacity = capacity
        self.regions = np.zeros(state.SMALL_SLOTS + state.GLOBAL_SLOTS, state.REGION)
        self.slots: dict[int, Allocation] = {}
        self.symbols: dict[str, Allocation] = {}  # __device__ and __constant__ data
        self.in_use = self.allocations = self.launches = 0

    def place(self, allocation: Allocation, complete: bool = False) -> Allocation:
        """Put an allocation in its slot, where the engine will find it."""
        self.slots[allocation.slot] = allocation
        self.regions[allocation.slot] = 0
        region = self.regions[allocation.slot]
        region["start"], region["size"] = allocation.address, allocation.size
        region["space"], region["complete"], region["tag"] = allocation.space, complete, UNTYPED
        region["complete"] |= allocation.is_lent
        region["data"] = allocation.data.ctypes.data
        region["written"] = allocation.written.ctypes.data
        return allocation

    def check_room(self, size: int) -> None:
        if size > MAX_ALLOCATION or self.in_use + size > self.capacity:
            raise UnsupportedError(too_much(size, self.capacity))

    def allocate(self, size: int, data: np.ndarray | None = None) -> Allocation:
        """New global memory, all unwritten. With `data`, those very bytes are the memory."""
        self.check_room(size)
        for _ in range(state.GLOBAL_SLOTS):
            self.allocations += 1
            slot = state.SMALL_SLOTS + self.allocations * SPREAD % state.GLOBAL_SLOTS
            if slot not in self.slots or self.slots[slot].freed_at is not None:
                self.in_use += size
                data = np.zeros(size, np.uint8) if data is None else data
                return self.place(Allocation(slot, state.GLOBAL, size, data, np.zeros(size, "u1")))
        raise UnsupportedError(f"The simulator holds {state.GLOBAL_SLOTS:,} allocations at a time.")

    def lend(self, allocation: Allocation, array: np.ndarray) -> None:
        """Spare a large array its copy and its tags, unless a launch turns out to need them."""
        allocation.data = as_bytes(array)
        allocation.written = np.broadcast_to(np.uint8(tag_of(array)), allocation.size)
        self.place(allocation)

    def copy_lent_arrays(self, except_in: set[int]) -> None:
        for slot, allocation in self.slots.items():
            if allocation.is_lent and slot not in except_in:
                allocation.data, allocation.written = (
                    allocation.data.copy(),
                    allocation.written.copy(),
                )
                self.place(allocation, complete=True)

    def variable(self, symbol: str) -> Allocation:
        return self.symbols[symbol]

    def mark_complete_arrays(self) -> None:
        """Spare the engine its search for unwritten bytes in the arrays that have none.

        This is not for a whole program, whose copies can make bytes unwritten again.
        """
        for slot, allocation in self.slots.items():
            if allocation.is_all_written():
                self.regions["complete"][slot] = True

    def fill(self, allocation: Allocation) -> None:
        """Mark every byte as written."""
        allocation.written[:] = UNTYPED
        self.regions["complete"][allocation.slot] = True

    def free(self, allocation: Allocation, line: int) -> None:
        self.regions[allocation.slot] = 0
        self.in_use -= allocation.size
        allocation.freed_at = line
        allocation.data = allocation.written = np.zeros(0, np.uint8)

    def load(self, module: Module) -> None:
        """Give a module's __device__ and __constant__ data their places and first values."""
        constant_slots = iter(range(state.SHARED_SLOTS, state.PRIVATE_START))
        constants = [data for data in module.ptx.data.values() if data.space == "const"]
        if sum(data.size for data in constants) > MAX_CONSTANT:
            raise UnsupportedError(f"A GPU has only {MAX_CONSTANT:,} bytes of __constant__ memory.")
        for symbol, data in module.ptx.data.items():
            if data.space == "global":
                allocation = self.allocate(data.size)
            elif data.space == "const":
                if not (slot := next(constant_slots, 0)):
                    raise UnsupportedError("The simulator holds 128 __constant__ variables.")
                blank = np.zeros((2, data.size), np.uint8)
                allocation = self.place(Allocation(slot, state.CONSTANT, data.size, *blank))
            else:
                continue
            allocation.data[: len(data.initial)] = np.frombuffer(data.initial, np.uint8)
            allocation.variable = module.variable(symbol)
            self.fill(allocation)
            self.symbols[symbol] = allocation
        for symbol, allocation in self.symbols.items():
            for at, target, offset in module.ptx.data[symbol].pointers:
                pointer = self.symbols[target].address + offset if target in self.symbols else 0
                allocation.data[at : at + 8] = np.array([pointer]).view(np.uint8)

    def find(self, address: int) -> Allocation | None:
        """The allocation that `address` is in, or was most likely meant to be in."""
        slot = slot_of(address)
        if slot < state.SMALL_SLOTS:
            return self.slots.get(slot)
        for distance in range(SPREAD // 2 + 1):
            for near in (slot - distance, slot + distance):
                if near >= state.SMALL_SLOTS and near in self.slots:
                    return self.slots[near]
        return None

    def read(self, address: int, size: int, thread: int = 0) -> bytes:
        """Up to `size` bytes, as `thread` sees them; fewer where the array ends."""
        allocation = self.find(address)
        if not allocation or not 0 <= (at := address - allocation.address) < allocation.size:
            return b""
        start = thread * allocation.size if allocation.space == state.LOCAL else 0
        return allocation.data[start + at : start + min(at + size, allocation.size)].tobytes()
