"""Recorded launches, ready for the simulator."""

import json
from dataclasses import dataclass

import numpy as np

from course.cuda.compiler import compile_module
from course.cuda.source import read_source
from course.device.arguments import pack
from course.device.launch import Launch, dim3
from course.simulator.memory import Memory
from tests.recorded.launches import HERE, Description, described


@dataclass(frozen=True)
class Recorded:
    name: str
    job: str
    seconds: float
    set_name: str
    description: Description

    def launch(self):
        wanted = self.description
        module = compile_module(read_source(HERE / self.set_name / wanted.file))  # which is cached
        kernel = module.kernel(wanted.kernel)
        return Launch(module, kernel, dim3(wanted.grid), dim3(wanted.block), wanted.shared_bytes)

    def prepare(self):
        """(memory, launch, packed), made afresh."""
        memory, launch = Memory(), self.launch()
        memory.load(launch.module)

        def address_of(array):
            allocation = memory.allocate(array.nbytes, array.view(np.uint8))  # with no copy
            memory.fill(allocation)
            return allocation.address

        return memory, launch, pack(launch, self.description.make_arguments(), address_of)


def load(set_name):
    times = json.loads((HERE / set_name / "times.json").read_text(encoding="utf-8"))["launches"]
    return [
        Recorded(each.name, each.job, times[each.name]["seconds"], set_name, each)
        for each in described(set_name)
    ]
