"""Builds and runs notebooks for the tests."""

import contextlib
from unittest import mock

import matplotlib
import nbformat
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from course.classroom import handouts, wheels
from course.jupyter import lessons, magics
from tests.built_in import COURSE


def lesson_notebook(lesson, solved):
    return handouts.notebook(COURSE, lesson, "solved" if solved else "student")


def save(path, *cells):
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells]), path
    )
    return path


def the_shell():
    matplotlib.use("agg")
    return InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))


@contextlib.contextmanager
def restarted(notebook):
    """A new shell for a saved notebook, in which only the installed startup file has run."""
    InteractiveShell.clear_instance()
    shell = the_shell()
    shell.user_ns["__session__"] = str(notebook)
    shell.safe_execfile(wheels.STARTUP, shell.user_ns, raise_exceptions=True)
    with (
        mock.patch.object(lessons, "NOTEBOOKS_FOLDER", notebook.parent),
        mock.patch.dict(magics.LATEST, clear=True),
        contextlib.chdir(notebook.parent),
    ):
        try:
            yield shell
        finally:
            InteractiveShell.clear_instance()


def run_cell(text):
    """The error, if any, and everything shown as plain text and as HTML."""
    the_shell().extension_manager.load_extension("course")
    return run_as_it_is(text)


def run_as_it_is(text, cell_id=None):
    """The same, whether or not the course is loaded."""
    with capture_output() as captured:
        result = the_shell().run_cell(text, cell_id=cell_id)
    plain, html = (
        "\n".join(o.data.get(kind, "") for o in captured.outputs)
        for kind in ("text/plain", "text/html")
    )
    return result.error_before_exec or result.error_in_exec, captured.stdout + plain, html
