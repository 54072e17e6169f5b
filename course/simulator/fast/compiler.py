"""Compiles the stretches that are worth it, and remembers them for a kernel's later launches."""

import functools
from collections import Counter
from typing import Any, NamedTuple

from course.simulator.fast import emit, llvm
from course.simulator.fast.patterns import Form
from course.simulator.fast.stretches import stretches_of
from course.simulator.program import Program

WORTH_COMPILING = 10**6  # threads that run a stretch
MAX_VERSIONS = 2000  # of one kernel's stretches


class Version(NamedTuple):
    stretch: int
    forms: tuple[Form, ...]  # one for each of its groups


class Compiled(NamedTuple):
    probe: int  # its address, or 0 if none is needed
    run: int
    engine: Any


class Compiler:
    def __init__(self, program: Program, stride: int) -> None:
        self.program, self.stride = program, stride
        self.versions: dict[Version, Compiled] = {}
        self.demand = Counter[Version]()

    def want(self, expected_runs: dict[Version, float]) -> None:
        """Short launches add up, so a kernel that is launched often gets compiled in the end."""
        for version, runs in expected_runs.items():
            self.demand[version] += int(runs * self.stride)
        new = [
            version
            for version in expected_runs
            if self.demand[version] >= WORTH_COMPILING and version not in self.versions
        ]
        if new and len(self.versions) < MAX_VERSIONS:
            self.compile(new)

    def compile(self, versions: list[Version]) -> None:
        stretches, functions = stretches_of(self.program), []
        for index, (number, forms) in enumerate(versions):
            first_group = sum(len(stretch.groups) for stretch in stretches[:number])
            emitter = functools.partial(emit.Emitter, self.program, self.stride, first_group)
            functions.append(emit.run(emitter(f"run{index}"), stretches[number], forms))
            if not all(group.is_fixed for group in stretches[number].groups):
                functions.append(emit.probe(emitter(f"probe{index}"), stretches[number]))
        engine = llvm.build(functions)
        for index, version in enumerate(versions):
            probe, run = (
                engine.get_function_address(f"{name}{index}") for name in ("probe", "run")
            )
            self.versions[version] = Compiled(probe, run, engine)


@functools.lru_cache(maxsize=64)
def compiler_for(program: Program, stride: int) -> Compiler:
    return Compiler(program, stride)
