"""Device memory: bytes that NumPy holds, under the addresses that the simulator gives them."""

import functools
import itertools
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.cupy_subset.errors import OutOfMemoryError, noted
from course.cupy_subset.link import COUNTS
from course.device import slots
from course.errors import CourseError

# What `empty` leaves in each word. It is NaN as any kind of float, and unlikely as an integer.
UNSET_WORD = 0xFFFDFEA5
POOL_STEP = 512  # CuPy rounds each allocation up to this

ADDRESSED: "weakref.WeakValueDictionary[int, Memory]" = weakref.WeakValueDictionary()  # by slot
SLOTS = (n * slots.SPREAD % slots.GLOBAL_SLOTS for n in itertools.count(1))


class Memory:
    used_bytes = 0  # by all of them

    def __init__(self, array: np.ndarray) -> None:
        """It takes over a new array, which has no gaps."""
        self.size = 0
        require_room(array.nbytes)
        self.data, self.dtype = array.ravel("K").view(np.uint8), array.dtype
        self.size = -(-array.nbytes // POOL_STEP) * POOL_STEP
        self.started_unset = False
        self.is_column_major_by_choice = False
        self.has_lent_its_address = False  # so any kernel may reach it
        Memory.used_bytes += self.size
        COUNTS["bytes_allocated"] += array.nbytes

    def __del__(self) -> None:
        type(self).used_bytes -= self.size

    def leave_unset(self) -> None:
        whole = self.data.size // 4 * 4
        self.data[:whole].view(np.uint32)[:] = UNSET_WORD
        self.data[whole:] = UNSET_WORD >> 24
        self.started_unset = True

    @functools.cached_property
    def host_address(self) -> int:
        return int(self.data.ctypes.data)

    def offset_of(self, view: np.ndarray) -> int | None:
        """Where a NumPy array starts in this memory, if it does."""
        offset = view.ctypes.data - self.host_address
        return offset if 0 <= offset < self.data.size else None

    @functools.cached_property
    def address(self) -> int:
        """There are fewer slots than there may be arrays, so one is taken only when it is needed."""
        if not self.size:
            return 0
        if len(ADDRESSED) >= slots.GLOBAL_SLOTS // 2:
            raise OutOfMemoryError(
                f"The simulator gives {len(ADDRESSED):,} arrays addresses at most."
            )
        slot = next(each for each in SLOTS if each not in ADDRESSED)
        ADDRESSED[slot] = self
        return slots.global_address(slot, self.data.size)

    @property
    def ptr(self) -> int:
        self.has_lent_its_address = True
        return self.address


@dataclass(frozen=True)
class MemoryPointer:
    mem: Memory
    offset: int = 0
    device_id = 0

    @property
    def ptr(self) -> int:
        return self.mem.ptr + self.offset

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, step: int) -> "MemoryPointer":
        return MemoryPointer(self.mem, self.offset + step)

    def __sub__(self, step: int) -> "MemoryPointer":
        return self + -step

    def view(self, shape: Any, dtype: Any, strides: Any = None, order: Any = "C") -> np.ndarray:
        try:
            return np.ndarray(shape, dtype, self.mem.data, self.offset, strides, order)
        except (TypeError, ValueError) as error:
            raise noted(error, "On a GPU, this array would reach outside its memory.") from None


def require_room(size: int) -> None:
    if size > slots.MAX_ALLOCATION or Memory.used_bytes + size > slots.MAX_TOTAL:
        raise OutOfMemoryError(slots.too_much(size, slots.MAX_TOTAL))


def pointer_at(address: int) -> MemoryPointer | None:
    memory = ADDRESSED.get((address - slots.GLOBAL_START) // slots.GLOBAL_SLOT_BYTES)
    if memory and 0 <= address - memory.address <= memory.data.size:
        return MemoryPointer(memory, address - memory.address)
    return None


def elements_from(address: int, name: str) -> np.ndarray:
    """From there to the end of the array, as the type that it was made with."""
    if not (pointer := pointer_at(address)):
        raise CourseError(
            f"`{name}` is {address:#x}, which is in no array that is still on the device."
        )
    memory = pointer.mem
    return pointer.view((memory.data.size - pointer.offset) // memory.dtype.itemsize, memory.dtype)
