"""Runs an answer that is a Python function, alone, in a process of its own."""

import contextlib
import json
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from course.checking import python_child
from course.checking.exercise import RESULT, Case, Exercise, Trial
from course.checking.run_kernel import changed_inputs
from course.cuda.source import Source
from course.device.findings import Finding
from course.errors import CourseError, ToolError
from course.system import isolation


def run_child(request: bytes) -> bytes:
    # Files, not pipes: the child cannot make us wait on one, and its limits bound their size.
    with tempfile.TemporaryFile() as question, tempfile.TemporaryFile() as replies:
        question.write(request)
        question.seek(0)
        environment = {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
        command = [sys.executable, "-P", python_child.__file__]
        streams = {"stdin": question, "stdout": replies, "stderr": subprocess.DEVNULL}
        with isolation.start("python", command, environment, **streams) as child:
            try:
                isolation.overstays(child, python_child.CPU_SECONDS)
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
    if b'"result": 1,' not in (output := run_child(pickle.dumps((text, "", "f", [[]])))):
        raise RuntimeError(f"a test answer in Python did not run: {output[:200]!r}")


@contextlib.contextmanager
def running(exercise: Exercise, source: Source, cases: list[Case]) -> Iterator[Iterator[Trial]]:
    text = "\n" * (source.first_line - 1) + source.text
    request = (
        text,
        exercise.signature,
        exercise.function,
        [list(c.arguments.values()) for c in cases],
    )
    output = run_child(pickle.dumps(request))
    try:
        replies = [
            json.loads(line, object_hook=python_child.from_plain) for line in output.splitlines()
        ]
        problem = next((str(reply["problem"]) for reply in replies if "problem" in reply), "")
        trials = (
            []
            if problem
            else [trial(case, reply, source) for case, reply in zip(cases, replies, strict=False)]
        )
    except Exception:  # the child is not trusted, so its replies may be anything
        raise CourseError("Your code interfered with the process that runs it.") from None
    if problem:
        raise CourseError(problem)
    if len(trials) < len(cases) and not (trials and trials[-1].found("endless-loop")):
        raise CourseError(
            "Python stopped before your function returned. It crashed, was told to exit, or used "
            f"more than {python_child.CPU_SECONDS} seconds."
        )
    yield iter(trials)


def trial(case: Case, reply: dict[str, Any], source: Source) -> Trial:
    findings = []
    if isinstance(failure := reply.get("failure"), list):
        kind, line, message = failure
        findings.append(Finding(str(kind), source.name, int(line), str(message)))
    outputs: dict[str, Any] = dict(zip(case.arguments, reply["arguments"], strict=True)) | {
        RESULT: reply.get("result")
    }
    findings += changed_inputs(case, outputs, source.name, 0)
    return Trial(case, outputs, findings, stdout=str(reply["stdout"]))
