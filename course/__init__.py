"""Matrix multiplication with CUDA and cuBLAS. In a notebook, start with `%load_ext course`."""

import importlib
from typing import Any

from course.system.waiting import uninterrupted

# Imported on first use, so that the command line starts quickly.
HOMES = {
    "compile": "course.jupyter.launchers",
    "load": "course.jupyter.launchers",
    "run": "course.jupyter.magics",
    "show_progress": "course.jupyter.magics",
    "has_gpu": "course.jupyter.magics",
    "unwritten": "course.device.arrays",
    "answer": "course.jupyter.answers",
    "points": "course.jupyter.magics",
    "reset": "course.jupyter.magics",
    "update": "course.jupyter.magics",
    "hint": "course.jupyter.magics",
    "load_ipython_extension": "course.jupyter.magics",
    "profile": "course.jupyter.launch_profiles",
    "debug": "course.jupyter.debugging",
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
