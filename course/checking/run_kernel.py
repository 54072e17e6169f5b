"""Runs an answer that is a CUDA kernel."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from course.checking.exercise import Case, Exercise, Trial, parameters_of
from course.cuda.compiler import compile_module
from course.cuda.debuginfo import Kernel
from course.cuda.source import Source
from course.device.findings import Finding
from course.device.launch import Launch, dim3
from course.errors import CourseError


def block_budget(case: Case) -> int:
    """Instructions. A slow right answer needs a fraction, and an endless loop ends soon in a small case."""
    return 3 * 10**7 + 20_000 * min(case.size, 50_000)


def check_signature(kernel: Kernel, exercise: Exercise) -> None:
    """Names and const are free, but the types must match, and so must the order of known names."""
    wanted = [
        (kind.replace("const ", ""), name) for kind, name in parameters_of(exercise.signature)
    ]
    given = [(str(p.type).replace("const ", ""), p.name) for p in kernel.parameters]
    (wanted_types, wanted_names), (types, names) = (
        [[p[i] for p in ps] for i in (0, 1)] for ps in (wanted, given)
    )
    if types != wanted_types or (names != wanted_names and sorted(names) == sorted(wanted_names)):
        raise CourseError(
            f"The check calls\n    {exercise.signature}\nbut line {kernel.line} declares\n"
            f"    __global__ void {kernel.declaration}\nKeep the parameters as they were, in the same order."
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
            "input-changed",
            file,
            line,
            f"Your code changed `{name}`, which is an input.",
            "Write only to the output.",
        )
        for name, before in case.arguments.items()
        if isinstance(before, np.ndarray) and name not in case.expected
        if not isinstance(after[name], np.ndarray) or after[name].tobytes() != before.tobytes()
    ]


def run_case(exercise: Exercise, source: Source, case: Case) -> Trial:
    from course.simulator.device import simulate

    launch, arguments = launch_for(exercise, source, case), fresh_arguments(case)
    report = simulate(launch, list(arguments.values()), budget=block_budget(case))
    report.findings += changed_inputs(case, arguments, source.name, launch.kernel.line)

    def rerun_traced() -> list[Any]:
        x, y, z = (size - 1 for size in launch.grid)
        again = list(fresh_arguments(case).values())
        return simulate(launch, again, budget=block_budget(case), trace=(x, y, z)).trace

    outputs = {name: np.asarray(arguments[name]) for name in case.expected}
    trial = Trial(case, outputs, report.findings, report.counts, report.stdout, rerun_traced)
    trial.launches = [report.teamwork] if report.teamwork else []
    return trial


@contextlib.contextmanager
def running(exercise: Exercise, source: Source, cases: list[Case]) -> Iterator[Iterator[Trial]]:
    yield (run_case(exercise, source, case) for case in cases)
