"""An array in the running program's own memory, as `course.device.memory` uses one."""

import numpy as np

from course.device.arrays import as_bytes
from course.simulator.host.process import Process, Request


class HostBuffer:
    def __init__(self, process: Process, size: int) -> None:
        self.process, self.size = process, size
        self.address = process.ask(Request.ALLOCATE, size)[0]

    def write(self, array: np.ndarray) -> None:
        self.process.write(self.address, as_bytes(array))

    def read(self) -> np.ndarray | None:
        return self.process.read(self.address, self.size)
