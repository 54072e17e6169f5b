"""Runs the kernels that a Python answer launches through CuPy, outside that answer's process."""

import base64
import contextlib
import functools
import json
import os
import pickle
import subprocess
import threading
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from course.checking import python_child
from course.checking.exercise import Case
from course.checking.run_kernel import block_budget
from course.cuda.source import Source
from course.cupy_subset.channel import NEXT_CASE, OnDevice
from course.device.findings import Kind
from course.device.report import Report
from course.errors import CourseError, ToolError
from course.system import isolation

if TYPE_CHECKING:
    from course.cupy_subset.simulated import Simulator

MAX_QUESTION_BYTES = 4 * python_child.MAX_RESULT_BYTES
# In one case
MAX_LAUNCHES, MAX_COMPILATIONS, MAX_QUESTIONS = 300, 20, 50_000


def on_device(array: np.ndarray) -> OnDevice:
    """With all of the array that it is a view of."""
    whole = array.base if isinstance(array.base, np.ndarray) else array
    memory = np.asarray(whole).ravel("K").view(array.dtype)
    return OnDevice(memory, array.ctypes.data - memory.ctypes.data, array.shape, array.strides)


def arguments_for(case: Case) -> list[Any]:
    return [on_device(v) if name in case.on_device else v for name, v in case.arguments.items()]


class Service:
    def __init__(self, source: Source, cases: list[Case]) -> None:
        self.source, self.cases = source, cases
        self.reports: list[list[Report]] = []  # of the launches in each case that has started
        self.outside_cases: list[Report] = []  # of those at the top of the cell
        self.asked: list[str] = []
        self.is_serving = False
        self.last_error: CourseError | None = None  # that the child was sent

    def __enter__(self) -> Self:
        (questions, childs_questions), (childs_answers, answers) = os.pipe(), os.pipe()
        self.questions, self.answers = os.fdopen(questions, "rb"), os.fdopen(answers, "wb")
        self.childs_ends = [childs_questions, childs_answers]
        return self

    def __exit__(self, *_: object) -> None:
        self.close_childs_ends()
        with self.questions, contextlib.suppress(OSError):  # the child may have stopped reading
            self.answers.close()

    def close_childs_ends(self) -> None:
        while self.childs_ends:
            os.close(self.childs_ends.pop())

    @functools.cached_property
    def simulator(self) -> "Simulator":
        from course.cupy_subset.simulated import Simulator

        return Simulator(lambda note: None, self.keep, self.source)

    def keep(self, report: Report, _: Source) -> None:
        (self.reports[-1] if self.reports else self.outside_cases).append(report)

    def answer(self, question: str, *arguments: Any) -> Any:
        self.asked.append(question)
        if question in ("say", "label_estimates"):
            return None
        if question == "launch" and any(
            found.kind == Kind.ENDLESS_LOOP
            for reports in (self.outside_cases, *self.reports)
            for report in reports
            for found in report.findings
        ):
            return {"stdout": "", "seconds": 0.0}  # any more would only make the learner wait
        self.simulator.budget = block_budget(self.cases[max(len(self.reports) - 1, 0)])
        try:
            return self.simulator.ask(question, *arguments)
        except ToolError:
            raise
        except CourseError as error:
            self.last_error = error
            return error

    def require_moderation(self) -> None:
        if len(self.asked) > MAX_QUESTIONS:
            raise CourseError(f"An answer may time {MAX_QUESTIONS:,} operations in one case.")
        for question, most in (("launch", MAX_LAUNCHES), ("compile", MAX_COMPILATIONS)):
            if self.asked[-1] == question and self.asked.count(question) > most:
                raise CourseError(f"An answer may {question} kernels {most} times in one case.")

    def serve_one(self, line: bytes) -> None:
        arrays = []

        def array_in(value: dict[str, Any]) -> Any:
            if "base64" not in value:
                return value
            arrays.append(np.frombuffer(bytearray(base64.b64decode(value["base64"])), np.uint8))
            return arrays[-1]

        if not line.endswith(b"\n"):
            limit = python_child.MAX_RESULT_BYTES * 3 >> 20
            raise CourseError(f"A launch in an answer may use {limit} MiB of arrays.")
        question = json.loads(line, object_hook=array_in)
        if question == [NEXT_CASE]:
            if len(self.reports) > len(self.cases):
                raise ValueError(question)
            self.reports.append([])
            self.asked.clear()
            return
        answer = self.answer(*question)
        self.require_moderation()
        self.is_serving = False  # a child that does not read is asleep
        pickle.dump((answer, arrays), self.answers)
        self.answers.flush()

    def serve(self, child: subprocess.Popen[bytes]) -> None:
        """Until the child ends, or has taken too long."""

        def watch() -> None:
            isolation.overstays(child, python_child.CPU_SECONDS, lambda: not self.is_serving)
            child.kill()

        self.close_childs_ends()
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        while line := self.questions.readline(MAX_QUESTION_BYTES):
            self.is_serving = True
            try:
                self.serve_one(line)
            except BrokenPipeError:
                break
            except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
                raise CourseError("Your code interfered with the process that runs it.") from None
            finally:
                self.is_serving = False
        watcher.join()
