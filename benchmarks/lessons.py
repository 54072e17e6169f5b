"""Each solved notebook: its first cell, all of it, and the slowest move of its widgets."""

import importlib
import sys
import time
from typing import Any
from unittest import mock

from benchmarks.timing import printed, seconds


def positions(control: Any) -> range:
    if hasattr(control, "options"):
        return range(len(control.options))
    return range(control.min, control.max + 1, max(1, (control.max - control.min) // 8))


def measure(name: str) -> None:
    importlib.import_module("IPython.core.interactiveshell")  # which a notebook's kernel has loaded
    start = time.perf_counter()
    import ipywidgets

    from course.lessons import catalogue
    from tests import notebooks

    lesson = next(each for each in catalogue.LESSONS if each.id == name)
    cells = [
        c.source for c in notebooks.lesson_notebook(lesson, True).cells if c.cell_type == "code"
    ]
    notebooks.run_cell(cells[0])
    first = time.perf_counter() - start
    with mock.patch.object(ipywidgets, "HBox", wraps=ipywidgets.HBox) as rows:
        rest = seconds(lambda: [notebooks.run_cell(cell) for cell in cells[1:]])
    slowest = 0.0
    for control in (control for row in rows.call_args_list for control in row.args[0]):
        for position in positions(control):
            start = time.perf_counter()
            setattr(control, "index" if hasattr(control, "options") else "value", position)
            slowest = max(slowest, time.perf_counter() - start)
    print(
        f"first cell {first:.2f} s, all {first + rest:.1f} s, slowest move {slowest * 1000:.0f} ms"
    )


def main() -> None:
    from course.lessons import catalogue

    for lesson in catalogue.LESSONS:  # a process for each, as each notebook has its own kernel
        print(f"{lesson.id}: {printed('lessons', lesson.id)}")


if __name__ == "__main__":
    measure(sys.argv[1])
