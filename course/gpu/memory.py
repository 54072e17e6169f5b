"""The GPU's memory, as `course.device.memory` uses it."""

from typing import Any

import cupy
import numpy as np

from course.cuda.compiler import Module
from course.device.arrays import as_bytes
from course.errors import CourseError
from course.gpu import kernels


class GpuBuffer:
    def __init__(self, data: Any) -> None:
        self.data = data  # a CuPy array of bytes

    @property
    def address(self) -> int:
        return int(self.data.data.ptr)

    def write(self, array: np.ndarray) -> None:
        self.data.set(as_bytes(array))

    def read(self) -> np.ndarray:
        return np.asarray(self.data.get())


class GpuMemory:
    """The buffers of one launch."""

    def __init__(self, module: Module) -> None:
        self.module, self.loaded = module, kernels.load(module.source)
        self.buffers: list[GpuBuffer] = []

    def keep(self, data: Any) -> GpuBuffer:
        self.buffers.append(GpuBuffer(data))
        return self.buffers[-1]

    def allocate(self, size: int) -> GpuBuffer:
        try:
            return self.keep(cupy.empty(size, "u1"))
        except cupy.cuda.memory.OutOfMemoryError as error:
            raise CourseError(f"The arrays do not fit in the GPU's memory. {error}") from None

    def variable(self, symbol: str) -> GpuBuffer:
        size = self.module.ptx.data[symbol].size
        return self.keep(cupy.ndarray(size, "u1", self.loaded.get_global(symbol)))

    def snapshot(self) -> list[Any]:
        """A copy of every buffer, which stays on the GPU."""
        return [buffer.data.copy() for buffer in self.buffers]

    def restore(self, snapshot: list[Any]) -> None:
        for buffer, saved in zip(self.buffers, snapshot, strict=True):
            buffer.data[:] = saved
