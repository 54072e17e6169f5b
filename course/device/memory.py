"""Copies NumPy arrays to a device's memory and back. The simulator and the GPU each supply the memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from course.device.arguments import distinct_arrays, pack
from course.device.arrays import as_bytes
from course.device.launch import Launch


class Buffer(Protocol):
    """The memory for one array."""

    @property
    def address(self) -> int: ...

    def write(self, array: np.ndarray) -> None:
        """Take the bytes of an array of this size."""

    def read(self) -> np.ndarray | None:
        """The bytes, or None if they have been freed."""


class DeviceMemory(Protocol):
    def allocate(self, size: int) -> Buffer: ...

    def variable(self, symbol: str) -> Buffer:
        """A __device__ or __constant__ variable of the module that is loaded."""


@dataclass(frozen=True)
class Mirror:
    """An array, and the buffer that stands for it while the device works."""

    array: np.ndarray
    buffer: Buffer

    def upload(self) -> None:
        self.buffer.write(self.array)

    def download(self) -> bool:
        """Update the array, unless it is read-only. False if the buffer has been freed."""
        data = self.buffer.read()
        if data is not None and self.array.flags.writeable:
            as_bytes(self.array)[:] = data
        return data is not None


def place_arguments(
    memory: DeviceMemory,
    launch: Launch,
    arguments: Sequence[Any],
    variables: Mapping[str, np.ndarray],
) -> tuple[bytes, list[Mirror]]:
    """The packed arguments, and a mirror for each distinct array and then each variable."""
    arrays = distinct_arrays(arguments, launch.kernel)
    buffers = {start: memory.allocate(array.nbytes) for start, array in arrays.items()}
    # Packing refuses arrays that cannot be copied, so it comes first.
    packed = pack(launch, arguments, lambda array: buffers[array.ctypes.data].address)
    mirrors = [Mirror(arrays[start], buffer) for start, buffer in buffers.items()]
    mirrors += [Mirror(array, memory.variable(symbol)) for symbol, array in variables.items()]
    return packed, mirrors


def upload_arguments(
    memory: DeviceMemory,
    launch: Launch,
    arguments: Sequence[Any],
    variables: Mapping[str, np.ndarray],
) -> tuple[bytes, list[Mirror]]:
    packed, mirrors = place_arguments(memory, launch, arguments, variables)
    for mirror in mirrors:
        mirror.upload()
    return packed, mirrors
