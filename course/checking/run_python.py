"""Runs an answer that is a Python function, alone, in a process of its own."""

import contextlib
import json
import math
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from course.checking import python_child
from course.checking.compare import wrong_outputs
from course.checking.cupy_service import Service, arguments_for
from course.checking.exercise import RESULT, Case, Exercise, Trial
from course.checking.run_kernel import changed_inputs
from course.cuda.source import Source
from course.device.findings import Cause, Finding, Kind
from course.device.report import Counts, Report
from course.errors import CourseError, ToolError, UnsupportedError
from course.system import isolation
from course.system.child import detached_options, inheritable

# The child keeps these. Those of raw kernels come from the simulator, where no answer can reach them.
CUPYS_COUNTS = (
    "launches",
    "blas_calls",
    "copies",
    "bytes_copied",
    "bytes_read_back",
    "bytes_allocated",
)


def run_child(request: tuple[Any, ...], service: Service) -> bytes:
    # Files, not pipes: the child cannot make us wait on one, and its limits bound their size.
    with tempfile.TemporaryFile() as question, tempfile.TemporaryFile() as replies, service:
        pickle.dump((*request, [inheritable(each) for each in service.childs_ends]), question)
        question.seek(0)
        environment = {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
        command = [sys.executable, "-P", python_child.__file__]
        streams = {"stdin": question, "stdout": replies, "stderr": subprocess.DEVNULL}
        options = detached_options(service.childs_ends)
        with isolation.start("python", command, environment, **streams, **options) as child:
            try:
                service.serve(child)
            finally:
                child.kill()
        replies.seek(0)
        if replies.readline(100).strip() != python_child.STARTED.encode():
            raise ToolError(
                "The Python that checks answers did not start. Is NumPy installed for it?"
            )
        return replies.read(4 * python_child.MAX_RESULT_BYTES)


def self_test() -> None:
    text = "from course import blas\nf = lambda: int(blas.ddot(1, np.ones(1), 1, np.ones(1), 1))"
    output = run_child((text, "", "f", [[]]), Service(Source(text), []))
    if b'"result": 1,' not in output:
        raise RuntimeError(f"a test answer in Python did not run: {output[:200]!r}")


@contextlib.contextmanager
def running(exercise: Exercise, source: Source, cases: list[Case]) -> Iterator[Iterator[Trial]]:
    text = "\n" * (source.first_line - 1) + source.text
    arguments, service = [arguments_for(case) for case in cases], Service(source, cases)
    output = run_child((text, exercise.signature, exercise.function, arguments), service)
    try:
        replies = [
            json.loads(line, object_hook=python_child.from_plain) for line in output.splitlines()
        ]
        problems = [read_failure(r["problem"], source) for r in replies if "problem" in r]
        runs = [] if problems else zip(cases, replies, service.reports, strict=False)
        trials = [trial(case, reply, reports, source) for case, reply, reports in runs]
    except Exception:  # the child is not trusted, so its replies may be anything
        raise CourseError("Your code interfered with the process that runs it.") from None
    for failure in [*problems, *(each for run in trials for each in run.findings)]:
        if failure.exception == "CompileException" and service.last_error:
            raise service.last_error  # which has the kernel's own lines
        if failure.exception in python_child.REFUSALS:
            raise UnsupportedError(failure.message, file=source.name, line=failure.line)
    if problems:
        raise CourseError(problems[0].sentence(), file=source.name, line=problems[0].line)
    if len(trials) < len(cases) and not (trials and trials[-1].found(Kind.ENDLESS_LOOP)):
        raise CourseError(
            "Python stopped before your function returned. It crashed, was told to exit, or used "
            f"more than {python_child.CPU_SECONDS} seconds."
        )
    yield iter(trials)


def read_failure(failure: dict[str, Any], source: Source) -> Finding:
    """A `python_child.Failure`. Each field is converted, since the answer could have forged it."""
    return Finding(
        Cause.ENDLESS_PYTHON if failure["is_endless"] else Cause.PYTHON_EXCEPTION,
        source.name,
        int(failure["line"]),
        str(failure["message"]),
        str(failure["advice"]),
        exception=str(failure["exception"]),
    )


def with_arrays(result: Any, wanted: Any) -> Any:
    """A list of numbers will do where an array is expected."""
    if not isinstance(result, list | tuple):
        return result
    if isinstance(wanted, list | tuple) and len(wanted) == len(result):
        return type(result)(map(with_arrays, result, wanted))
    with contextlib.suppress(ValueError):  # its rows differ in length
        if isinstance(wanted, np.ndarray) and (array := np.array(result)).dtype.kind in "biufc":
            return array
    return result


def trial(case: Case, reply: dict[str, Any], reports: list[Report], source: Source) -> Trial:
    findings = [read_failure(reply["failure"], source)] if reply.get("failure") else []
    outputs: dict[str, Any] = dict(zip(case.arguments, reply["arguments"], strict=True)) | {
        RESULT: reply.get("result")
    }
    if RESULT in case.expected:
        outputs[RESULT] = with_arrays(outputs[RESULT], case.expected[RESULT].value)
    findings += changed_inputs(case, outputs, source.name, 0)
    for name in ([*case.arguments][place] for place in reply.get("overruns", [])):
        message = f"`{name}` is a view, and your code changed elements that lie between its own."
        advice = "Step from one row or column to the next by its strides."
        findings.append(Finding(Cause.INPUT_WRITTEN, source.name, 0, message, advice, array=name))
    counts = Counts(
        **{
            name: int(count)
            for name, count in reply.get("counts", {}).items()
            if name in CUPYS_COUNTS
        }
    )
    counts = sum((each.counts for each in reports), counts)
    result = Trial(case, outputs, findings, counts, str(reply["stdout"]))
    result.launches = [each.teamwork for each in reports if each.teamwork]
    result.counts.threads = sum(math.prod(each.grid + each.block) for each in result.launches)
    in_kernels = list(dict.fromkeys(found for each in reports for found in each.findings))
    # A kernel may be meant for a transposed array, and right results show that it was.
    if not wrong_outputs(result):
        in_kernels = [each for each in in_kernels if each.kind != Kind.LAYOUT]
    result.findings[:0] = in_kernels
    return result
