"""Each solved notebook: its first cell, all of it, and the slowest move of its widgets."""

import functools
import json
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.timing import printed, python, run_cell, seconds


def positions(control: Any) -> range:
    if hasattr(control, "options"):
        return range(len(control.options))
    return range(control.min, control.max + 1, max(1, (control.max - control.min) // 8))


def measure(notebook: Path) -> None:
    cells = json.loads(notebook.read_bytes())["cells"]
    first, *rest = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    run_cell("pass")
    opening = seconds(lambda: run_cell(first))
    import ipywidgets

    with mock.patch.object(ipywidgets, "HBox", wraps=ipywidgets.HBox) as rows:
        whole = opening + seconds(lambda: [run_cell(cell) for cell in rest])
    moves = [
        seconds(
            functools.partial(
                setattr, control, "index" if hasattr(control, "options") else "value", position
            )
        )
        for row in rows.call_args_list
        for control in row.args[0]
        for position in positions(control)
    ]
    print(
        f"first cell {opening:.2f} s, all {whole:.1f} s, slowest move {max(moves, default=0):.3f} s"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as key:
        python("-m", "course", "release", key, "--solved")
        for notebook in sorted(
            Path(key).glob("*.ipynb")
        ):  # each has its own kernel, so a process each
            print(f"{notebook.stem}: {printed('lessons', notebook)}")


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
