"""Each solved notebook from top to bottom, and the slowest move of its widgets.

python -m benchmarks.lessons
"""

import subprocess
import sys
import time
from typing import Any
from unittest import mock

import ipywidgets

from course.lessons import catalogue
from tests import notebooks


def positions(control: Any) -> range:
    if isinstance(control, ipywidgets.Dropdown):
        return range(len(control.options))
    return range(control.min, control.max + 1, max(1, (control.max - control.min) // 8))


def measure(name: str) -> None:
    lesson, start = next(each for each in catalogue.LESSONS if each.id == name), time.perf_counter()
    with mock.patch.object(ipywidgets, "HBox", wraps=ipywidgets.HBox) as rows:
        for cell in notebooks.lesson_notebook(lesson, solved=True).cells:
            if cell.cell_type == "code":
                notebooks.run_cell(cell.source)
    whole, slowest = time.perf_counter() - start, 0.0
    for control in (control for row in rows.call_args_list for control in row.args[0]):
        for position in positions(control):
            start = time.perf_counter()
            setattr(control, "index" if hasattr(control, "options") else "value", position)
            slowest = max(slowest, time.perf_counter() - start)
    print(f"{name}: {whole:.1f} s; slowest move {slowest * 1000:.0f} ms")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1])
    else:  # a process for each, as each notebook has its own kernel
        for lesson in catalogue.LESSONS:
            subprocess.run([sys.executable, "-m", "benchmarks.lessons", lesson.id], check=True)
