"""Builds and runs notebooks for the tests."""

import matplotlib
import nbformat
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from course.classroom import handouts
from tests.built_in import COURSE


def lesson_notebook(lesson, solved):
    return handouts.notebook(COURSE, lesson, "solved" if solved else "student")


def save(path, *cells):
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells]), path
    )
    return path


def run_cell(text):
    """The error, if any, and everything shown as plain text and as HTML."""
    matplotlib.use("agg")
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.extension_manager.load_extension("course")
    with capture_output() as captured:
        result = shell.run_cell(text)
    plain, html = (
        "\n".join(o.data.get(kind, "") for o in captured.outputs)
        for kind in ("text/plain", "text/html")
    )
    return result.error_before_exec or result.error_in_exec, captured.stdout + plain, html
