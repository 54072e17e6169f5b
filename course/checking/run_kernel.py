"""Runs an answer that is a CUDA kernel."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from course.blas.datatypes import dtype_named
from course.checking.exercise import Case, Exercise, Trial
from course.checking.signatures import parameters_of
from course.cuda.compiler import compile_module
from course.cuda.debuginfo import Kernel
from course.cuda.source import Source
from course.device.findings import Cause, Finding
from course.device.launch import Launch, dim3
from course.errors import CourseError


def block_budget(case: Case) -> int:
    """How many instructions a block may run.

    It grows with the case, so that a slow right answer has room and an endless loop ends soon.
    """
    return 3 * 10**7 + 20_000 * min(case.size, 50_000)


def canonical_type(c_type: str) -> str:
    """One spelling for all of a type's names: `const unsigned*` and `uint32_t*` are `uint32*`."""
    words = re.findall(r"[^\s*]+", c_type)
    element = " ".join(word for word in words if word not in ("const", "__restrict__"))
    dtype = dtype_named(element)
    return (element if dtype is None else dtype.name) + "*" * c_type.count("*")


def check_signature(kernel: Kernel, exercise: Exercise) -> None:
    """Names and const are free, but the types must match, and so must the order of known names."""
    wanted = parameters_of(exercise.signature)
    wanted_types = [canonical_type(c_type) for c_type, _ in wanted]
    wanted_names = [name for _, name in wanted]
    types = [canonical_type(str(parameter.type)) for parameter in kernel.parameters]
    names = [parameter.name for parameter in kernel.parameters]
    is_reordered = names != wanted_names and sorted(names) == sorted(wanted_names)
    if types != wanted_types or is_reordered:
        calls = f"The check calls\n    {exercise.signature}\nbut"
        declares = (
            f"declares\n    __global__ void {kernel.declaration}\n"
            "Keep the parameters as they were, in the same order."
        )
        raise CourseError(
            f"{calls} the code {declares}",
            file=kernel.file,
            line=kernel.line,
            text=f"{calls} line {kernel.line} {declares}",
        )


def launch_for(exercise: Exercise, source: Source, case: Case) -> Launch:
    module = compile_module(source)
    kernel = module.kernel(exercise.function)
    check_signature(kernel, exercise)
    return Launch(module, kernel, dim3(case.grid), dim3(case.block), case.shared_bytes)


def fresh_arguments(case: Case) -> dict[str, Any]:
    return {k: v.copy("K") if isinstance(v, np.ndarray) else v for k, v in case.arguments.items()}


def changed_inputs(case: Case, after: dict[str, Any], file: str, line: int) -> list[Finding]:
    return [
        Finding(
            Cause.INPUT_WRITTEN,
            file,
            line,
            f"Your code changed `{name}`, which is an input.",
            "Write only to the output.",
            array=name,
        )
        for name, before in case.arguments.items()
        if isinstance(before, np.ndarray) and name not in case.expected
        if not isinstance(after[name], np.ndarray) or after[name].tobytes() != before.tobytes()
    ]


def run_case(exercise: Exercise, source: Source, case: Case) -> Trial:
    from course.simulator.axes import shortfall_on_arrays
    from course.simulator.device import simulate

    launch, arguments = launch_for(exercise, source, case), fresh_arguments(case)
    report = simulate(
        launch, list(arguments.values()), budget=block_budget(case), interpreter_only=True
    )
    report.findings += changed_inputs(case, arguments, source.name, launch.kernel.line)

    def rerun_traced() -> list[Any]:
        x, y, z = (size - 1 for size in launch.grid)
        again = list(fresh_arguments(case).values())
        return simulate(launch, again, budget=block_budget(case), trace=(x, y, z)).trace

    @functools.cache
    def swapped_axes() -> str | None:
        again = list(fresh_arguments(case).values())
        shortfall = shortfall_on_arrays(launch, again, budget=block_budget(case))
        return shortfall.swapped if shortfall else None

    outputs = {name: np.asarray(arguments[name]) for name in case.expected}
    trial = Trial(case, outputs, report.findings, report.counts, report.stdout, rerun_traced)
    trial.launches = [report.teamwork] if report.teamwork else []
    trial.swapped_axes = swapped_axes
    return trial


@contextlib.contextmanager
def running(exercise: Exercise, source: Source, cases: list[Case]) -> Iterator[Iterator[Trial]]:
    yield (run_case(exercise, source, case) for case in cases)
