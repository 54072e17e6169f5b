"""An array in the running program's own memory, as `course.device.memory` uses one."""

import numpy as np

from course.device.arrays import as_bytes
from course.simulator.host.host_arrays import array_at
from course.simulator.host.process import Request
from course.simulator.host.session import Session
from course.simulator.host.unset_marks import hand_back


class HostBuffer:
    def __init__(self, s: Session, size: int) -> None:
        self.s, self.size = s, size
        self.address = s.process.ask(Request.ALLOCATE, size)[0]

    def write(self, array: np.ndarray) -> None:
        self.s.process.write(self.address, as_bytes(array))

    def read(self) -> np.ndarray | None:
        array = array_at(self.s, self.address)
        if not array or array.has_ended:
            return None
        if (data := self.s.process.read(self.address, self.size)) is not None:
            hand_back(self.s, data, self.address)
        return data
