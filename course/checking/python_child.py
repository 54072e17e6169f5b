"""The process in which a Python answer runs. Only plain data goes back, one JSON line a case."""

import base64
import contextlib
import importlib.util
import inspect
import io
import json
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

FILE, STARTED = "cell", "started"
STEP_BUDGET = 5_000_000  # bytecodes run, so that a slow machine cannot change a verdict
CPU_SECONDS = 10  # for work inside libraries, which the budget cannot see
MEMORY_BYTES = 2 * 2**30
MAX_OUTPUT = 4000
MAX_RESULT_BYTES = 32 * 2**20
REFUSALS = ("LackingError", "UnsupportedError")  # which are no fault of the answer


class Failure(NamedTuple):
    """Why the answer's code stopped. The parent makes a finding or an error of it."""

    message: str
    line: int = 0
    advice: str = ""
    exception: str = ""  # the name of its class
    is_endless: bool = False


class Clipped(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(MAX_OUTPUT - self.tell(), 0)])
        return len(text)


def to_plain(value: Any) -> Any:
    if isinstance(value, list | tuple) and len(value) <= MAX_RESULT_BYTES // 32:
        kind = "list" if isinstance(value, list) else "tuple"  # which a named tuple is too
        return {kind: [to_plain(part) for part in value]}
    if (
        value is None
        or type(value) in (bool, float)
        or (type(value) is int and abs(value) < 2**128)
    ):
        return value
    if type(value) is str:
        return value[:MAX_OUTPUT]
    return numpy_to_plain(value)


def numpy_to_plain(value: Any) -> Any:
    import numpy as np  # which takes most of a check's time, so only where it is needed

    if type(value).__module__ == "cupy":
        return numpy_to_plain(value._host)
    if isinstance(value, np.float32):  # its type may be the very point
        return {"float32": float(value)}
    if isinstance(value, np.ndarray | complex | np.complexfloating):
        array = np.asarray(value)
        if array.dtype.kind in "biufc" and array.nbytes <= MAX_RESULT_BYTES:
            np.save(buffer := io.BytesIO(), array)
            return {"array": base64.b64encode(buffer.getvalue()).decode()}
    elif isinstance(value, np.generic) and not isinstance(item := value.item(), np.generic):
        return to_plain(item)
    return f"<{type(value).__name__}>"


def from_plain(value: dict[str, Any]) -> Any:
    import numpy as np

    if "float32" in value:
        return np.float32(float(value["float32"]))
    if "array" in value:
        return np.load(io.BytesIO(base64.b64decode(value["array"])), allow_pickle=False)
    return tuple(value["tuple"]) if "tuple" in value else value.get("list", value)


def attempt(
    action: Callable[[], Any], stop: Callable[[Failure], None]
) -> tuple[Any, Failure | None]:
    """The result of `action`, or its failure. `stop` must end the process."""
    remaining = STEP_BUDGET

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal remaining
        if frame.f_code.co_filename != FILE:
            return None
        frame.f_trace_opcodes = True  # a loop within one line makes no line events
        remaining -= 1
        if remaining < 0:  # an exception could be caught by the very loop that it is to end
            message = f"Still running after {STEP_BUDGET:,} steps."
            stop(Failure(message, frame.f_lineno or 0, is_endless=True))
        return count

    sys._getframe().f_trace_opcodes = True  # Python 3.12 needs to see this beforehand
    sys.settrace(count)
    try:
        return action(), None
    except BaseException as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == FILE]
        line = error.lineno if isinstance(error, SyntaxError) else (lines or [0])[-1]
        advice = " ".join(map(str, vars(error).pop("__notes__", [])))[:MAX_OUTPUT]
        message = traceback.format_exception_only(error)[-1].strip()[:MAX_OUTPUT]
        if type(error).__name__ in REFUSALS:
            message = str(error)
        elif type(error).__module__ == "course.cupy_subset.errors":
            message = f"{type(error).__name__}: {error}"[:MAX_OUTPUT]
        if isinstance(error, NameError):
            message += "."
            advice = "An answer is checked alone, so import or define in it all that it uses."
        if isinstance(error, MemoryError):
            message += f" An answer may use {MEMORY_BYTES >> 30} GiB of memory."
        return None, Failure(message, line or 0, advice, type(error).__name__)
    finally:
        sys.settrace(None)


def provide_course() -> None:
    """For `from course import blas`. A grader forbids listing the folder in which Python would look."""
    spec = importlib.util.spec_from_file_location(
        "course", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec
    sys.modules["course"] = importlib.util.module_from_spec(spec)


def provide_cupy(questions: int, answers: int) -> Any:
    """The subset, whether or not there is a GPU, so that a verdict is the same on every machine."""
    from course.cupy_subset import channel, modules

    line = channel.Channel(questions, answers)
    modules.offer(lambda: line.ask, spares_real_cupy=False)
    return line


def main() -> None:
    provide_course()
    text, signature, name, cases, pipes = pickle.load(sys.stdin.buffer)
    simulator = provide_cupy(*pipes)
    namespace: dict[str, Any] = {"__name__": "answer"}
    if "np" in text or "numpy" in text:
        namespace["np"] = importlib.import_module("numpy")
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):  # macOS lacks it, and a grader has set it
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    print(STARTED, file=replies, flush=True)
    sys.stdout = sys.stderr = printed = Clipped()

    def reply(last: bool = False, **fields: Any) -> None:
        print(json.dumps(fields | {"stdout": printed.getvalue()}), file=replies, flush=True)
        printed.truncate(printed.seek(0))
        if last:
            os._exit(0)

    def give_up(failure: Failure) -> None:
        reply(last=True, problem=failure._asdict())

    _, failure = attempt(lambda: exec(compile(text, FILE, "exec"), namespace), give_up)
    if failure:
        give_up(failure)
    try:
        inspect.signature(namespace[name]).bind(*cases[0])
    except (KeyError, TypeError, ValueError):
        give_up(Failure(f"The check calls\n    {signature}\nand this cell does not define that."))

    def run(given: list[Any]) -> None:
        arguments = simulator.start_case(given)
        result, failure = attempt(
            lambda: to_plain(namespace[name](*arguments)),
            lambda why: reply(last=True, failure=why._asdict(), arguments=to_plain(arguments)),
        )
        outcome = {"result": result, "failure": failure and failure._asdict()}
        outcome["overruns"] = simulator.overruns(given, arguments)
        reply(**outcome, arguments=to_plain(arguments), counts=simulator.counts)

    for arguments in cases:
        run(arguments)
    os._exit(0)  # threads that the answer started must not keep the check waiting


if __name__ == "__main__":
    main()
