"""Matrix multiplication with CUDA and cuBLAS. In a notebook, start with `%load_ext course`."""

import importlib
from typing import Any

from course.waiting import uninterrupted

# Imported on first use, so that the command line starts quickly.
HOMES = {
    "compile": "course.interactive",
    "load": "course.interactive",
    "run": "course.magics",
    "show_progress": "course.magics",
    "has_gpu": "course.magics",
    "unwritten": "course.launch",
    "answer": "course.magics",
    "points": "course.magics",
    "hint": "course.magics",
    "load_ipython_extension": "course.magics",
    "compare": "course.views.figures",
    "step_through_tiles": "course.views.tiles",
}


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'course' has no attribute {name!r}")
    with uninterrupted():
        return getattr(importlib.import_module(HOMES[name]), name)


def __dir__() -> list[str]:
    return list(HOMES)
