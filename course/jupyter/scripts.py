"""Runs a Python file for `course run`, with the CuPy subset where there is no GPU."""

import contextlib
import io
import runpy
import sys
import tokenize
import traceback
from pathlib import Path
from typing import Any

from course.cuda.source import Source
from course.cupy_subset.errors import LackingError
from course.device.findings import Cause, Finding
from course.device.report import Outcome
from course.errors import CourseError, UnsupportedError
from course.jupyter.cupy_notes import Notes
from course.rendering import render
from course.system import material


def show(view: str, **data: Any) -> None:
    sys.stdout.flush()
    print(render.text(view, **data), file=sys.stderr)


def read_script(path: Path) -> Source:
    try:
        with tokenize.open(path) as file:
            return Source(file.read(), str(path))
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        raise CourseError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def explain(error: Exception, path: Path) -> Finding:
    """Prints the traceback, without the course's own part of it."""
    report = traceback.TracebackException.from_exception(error)
    ours = (str(material.PACKAGE), "<frozen", runpy.__file__)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    sys.stdout.flush()
    print(
        "".join(report.format()).replace(f"{LackingError.__module__}.", ""), end="", file=sys.stderr
    )
    lines = [frame.lineno for frame in report.stack if frame.filename == str(path)]
    line = (lines[-1] if lines else getattr(error, "lineno", 0)) or 0
    if isinstance(error, UnsupportedError):
        return Finding(Cause.NOT_SIMULATED, str(path), line, str(error))
    name, advice = type(error).__name__, " ".join(getattr(error, "__notes__", []))
    return Finding(
        Cause.PYTHON_EXCEPTION, str(path), line, f"{name}: {error}", advice, exception=name
    )


def run_script(path: Path, arguments: list[str], keeps_output: bool) -> Outcome:
    notes, printed, status = Notes(show), io.StringIO(), 0
    notes.offer_cupy(read_script(path))
    sys.argv[:] = [str(path), *arguments]
    sys.path.insert(0, str(path.resolve().parent))
    try:
        with contextlib.redirect_stdout(printed if keeps_output else sys.stdout):
            runpy.run_path(str(path), run_name="__main__")
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(bool(leaving.code))
        if not isinstance(leaving.code, int | None):
            print(leaving.code, file=sys.stderr)
    except Exception as error:
        status = 1
        notes.findings.append(explain(error, path))
    return Outcome(status, printed.getvalue(), notes.findings)
