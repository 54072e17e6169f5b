"""Runs an answer that is a C++ host function. Each case gets a process of its own."""

import contextlib
import functools
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from course.blas.datatypes import dtype_named
from course.checking.exercise import RESULT, Case, Exercise, Trial
from course.checking.provenance import Provenance, scrambling
from course.checking.run_kernel import block_budget, changed_inputs, fresh_arguments
from course.checking.signatures import parameters_of
from course.cuda import unset_variables
from course.cuda.program import Executable, build
from course.cuda.source import CHECK, START_OF_CHECK, Source
from course.device.arrays import as_bytes
from course.device.findings import Cause, Finding, other_lines
from course.device.launch import BLOCK_BUDGET, Sabotage
from course.device.memory import Buffer, Mirror
from course.device.report import Outcome
from course.errors import CompileError, CourseError, ToolError
from course.simulator.host.handles import Handle
from course.simulator.host.host_buffer import HostBuffer
from course.simulator.host.run import run_program
from course.simulator.host.session import Pointer, Session
from course.simulator.memory import Allocation
from course.system.child import Settings

SECONDS = 2  # of computing, for answers that need a millisecond
ENUM = re.compile(r"(const )?(cublas|cuda)(?!Handle|Stream|Event)\w+")  # cublasOperation_t, say


def scalar_dtype(c_type: str) -> np.dtype[Any]:
    """How a parameter or a result that is passed by value is stored."""
    dtype = np.dtype(np.intc) if ENUM.fullmatch(c_type) else dtype_named(c_type)
    if dtype is None:
        raise ToolError(
            f"The exercise's signature has a `{c_type}`, which a check cannot pass by value. "
            "It can pass numbers, arrays, the enums of CUDA and cuBLAS, and a cublasHandle_t."
        )
    return dtype


def result_type(exercise: Exercise) -> str:
    return exercise.signature.partition(f" {exercise.function}(")[0]


def with_main(exercise: Exercise, source: Source) -> Source:
    """Add a main() that asks `Caller` for each argument, calls the answer and hands its result back.

    It calls through a pointer of the exercise's exact type, so another signature does not compile.
    """
    result = result_type(exercise)
    kinds = [kind for kind, _ in parameters_of(exercise.signature)]
    call = f"answer({', '.join(f'course_argument<{kind}>({i})' for i, kind in enumerate(kinds))})"
    body = (
        f"{call}; cudaCourseResult(nullptr);"
        if result == "void"
        else f"auto result = {call}; cudaCourseResult(&result);"
    )
    main = f"int main() {{ {result} (*answer)({', '.join(kinds)}) = {exercise.function}; {body} }}"
    text = f"{source.text}{START_OF_CHECK}#include <course/answer.h>\n{main}"
    return replace(source, text=text, host_flags=(*source.host_flags, "-DCOURSE_IS_ANSWER"))


def holds_copy(allocation: Allocation, array: np.ndarray, dtype: str | None) -> bool:
    """The copy may have been widened to `dtype`."""
    if dtype and np.can_cast(array.dtype, dtype):
        with np.errstate(all="ignore"):
            array = array.astype(dtype, order="K")
    return np.array_equal(as_bytes(array), allocation.data)


class Caller:
    """Hands one case's arguments to the running program, and takes its results."""

    def __init__(self, exercise: Exercise, case: Case, sabotage: Sabotage | None) -> None:
        self.exercise, self.case, self.values = exercise, case, fresh_arguments(case)
        self.sabotage, self.provenance = sabotage, Provenance(case)
        self.mirrors: dict[str, Mirror] = {}
        self.operands: list[dict[str, str]] = []
        self.unset_numbers: dict[str, Finding] = {}  # the first read of each, by its name
        self.unset_pointers: dict[str, Finding] = {}
        self.tries_axes = self.returned = False

    def attach(self, session: Session) -> None:
        self.s, session.budget = session, block_budget(self.case)
        if self.sabotage:  # fewer blocks may then have all the work
            session.sabotage, session.budget = self.sabotage, BLOCK_BUDGET
        session.computing = functools.partial(self.provenance.watch, session)
        if self.sabotage and self.sabotage.scrambled_memory:
            session.computing = functools.partial(scrambling, session)
        session.tries_axes, session.watch_operands = self.tries_axes, self.watch_operands
        session.extra_handlers = {
            "cudaCourseArgument": self.give,
            "cudaCourseResult": self.take,
            unset_variables.REPORT: self.note_unset_read,
        }

    def note_unset_read(self, number: int, _: int) -> None:
        site = self.s.executable.sites[number]
        assert site.variable
        name, kind, declared = site.variable.name, site.variable.type, site.variable.line
        message = (
            f"`{name}` is read before it has been given a value. It is declared at line {declared}."
        )
        advice = (
            "A pointer has no memory of its own. Allocate it, or point it at an array, before it is used."
            if kind.target
            else "Variables do not start at zero. Set it where it is declared, as with `= 0`."
        )
        lines = other_lines(site.line, (declared,))
        finding = Finding(Cause.UNSET_VARIABLE, site.file, site.line, message, advice, lines)
        (self.unset_pointers if kind.target else self.unset_numbers).setdefault(name, finding)

    def watch_operands(self, pointers: dict[str, Pointer]) -> None:
        self.operands.append({name: self.array_behind(each) for name, each in pointers.items()})

    def array_behind(self, pointer: Pointer) -> str:
        """The one array of the case that a pointer, or an array of pointers, leads into or to a copy of."""
        allocation = pointer.allocation
        if allocation and pointer.holds_pointers:
            first = int.from_bytes(self.s.memory.read(pointer.address, 8), "little")
            allocation = self.s.pointer(first, -1, "").allocation
        if not allocation:
            return ""
        dtype = pointer.element.dtype if pointer.element and not pointer.holds_pointers else None
        names = [name for name, each in self.mirrors.items() if each.buffer is allocation] or [
            name for name, each in self.mirrors.items() if holds_copy(allocation, each.array, dtype)
        ]
        return names[0] if len(names) == 1 else ""

    def give(self, index: int, to: int) -> None:
        s, (kind, name) = self.s, parameters_of(self.exercise.signature)[index]
        if kind == "cublasHandle_t":
            s.handles[word := next(s.numbers)] = Handle()
        elif isinstance(value := self.values[name], np.ndarray):
            self.mirrors[name] = mirror = Mirror(value, self.buffer_for(name, value.nbytes))
            mirror.upload()
            word = mirror.buffer.address
        else:
            s.process.write(to, np.array(value, scalar_dtype(kind)).tobytes())
            return
        s.store(to, "Q", word)

    def buffer_for(self, name: str, size: int) -> Buffer:
        if name not in self.case.on_device:
            return HostBuffer(self.s, size)
        allocation = self.s.memory.allocate(size)
        allocation.name = name
        return allocation

    def take(self, result: int, _: int) -> None:
        s = self.s
        for name, mirror in self.mirrors.items():
            if not mirror.download():
                message = f"Your function freed `{name}`, which belongs to its caller."
                s.report(Cause.INPUT_FREED, message, array=name)
            elif isinstance(mirror.buffer, Allocation):
                s.memory.free(mirror.buffer, 0)  # or it would count as the answer's leak
        if result:
            dtype = scalar_dtype(result_type(self.exercise))
            self.values[RESULT] = np.frombuffer(s.read(result, dtype.itemsize), dtype)[0].item()  # type: ignore[arg-type]
        self.returned = True


def run_with(caller: Caller, executable: Executable) -> Outcome:
    settings = Settings(seconds=SECONDS, folder=executable.path.parent, is_check=True)
    return run_program(executable, settings, caller.attach)


def swapped_axes(exercise: Exercise, executable: Executable, case: Case) -> str | None:
    caller = Caller(exercise, case, None)
    caller.tries_axes = True
    run_with(caller, executable)
    return max((each.swapped for each in caller.s.shortfalls.values() if each), default=None)


def run_case(
    exercise: Exercise, executable: Executable, case: Case, sabotage: Sabotage | None = None
) -> Trial:
    caller = Caller(exercise, case, sabotage)
    outcome = run_with(caller, executable)
    findings = [replace(f, line=0) if f.file == CHECK else f for f in outcome.findings]
    # The finding about a call that gets an unset pointer says more, such as that an & is missing.
    findings = [*caller.unset_numbers.values(), *(findings or caller.unset_pointers.values())]
    if not caller.returned and not findings:
        findings.append(
            Finding(
                Cause.EARLY_EXIT,
                executable.source.name,
                0,
                "The program ended before your function returned.",
            )
        )
    findings += changed_inputs(case, caller.values, executable.source.name, 0)
    outputs: dict[str, Any] = {name: caller.values.get(name) for name in case.expected}
    outputs = {
        name: np.asarray(v) if isinstance(v, np.ndarray) else v for name, v in outputs.items()
    }
    trial = Trial(case, outputs, findings, outcome.counts, outcome.stdout)
    trial.calls, trial.launches = outcome.calls, outcome.launches
    trial.host_computed = caller.provenance.host_computed(outputs.values())
    trial.rerun_with = functools.partial(run_case, exercise, executable, case)
    trial.operands, trial.warnings = caller.operands, executable.warnings
    trial.swapped_axes = functools.cache(
        functools.partial(swapped_axes, exercise, executable, case)
    )
    return trial


@contextlib.contextmanager
def running(exercise: Exercise, source: Source, cases: list[Case]) -> Iterator[Iterator[Trial]]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            executable = build(with_main(exercise, source), Path(folder), finds_unset=True)
        except CompileError as error:
            if error.file != CHECK:
                raise
            raise CourseError(
                f"The check calls\n    {exercise.signature}\nand this cell does not define just that. "
                "Keep the function's name, its parameters and the #include lines, and add no main()."
            ) from None
        yield (run_case(exercise, executable, case) for case in cases)
