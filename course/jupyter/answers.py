"""The learner's latest answer to each exercise, for the pictures and the debugger to use."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.errors import CourseError
from course.jupyter import resetting, session
from course.jupyter.launchers import Launcher, Program
from course.jupyter.lessons import current_pack
from course.rendering import render

LATEST: dict[str, Source] = {}  # no verdict depends on it


def latest_source(name: str) -> Source:
    """From the exercise's latest run, or else as it was saved."""
    if name not in LATEST:
        pack = current_pack()
        saved = session.saved_answer(name, pack)
        LATEST[name] = saved.source
        which = "your saved answer to" if pack.is_attempted(saved) else "the unchanged starter of"
        render.show("note", text=f"This uses {which} `{name}`.")
    return LATEST[name]


def answer(name: str) -> Launcher | Callable[..., Any]:
    """The kernel or the Python function that answers an exercise."""
    exercise = resetting.find_here(name, current_pack())
    if exercise.language == "cuda" and not exercise.is_kernel:
        raise CourseError(f"The answer to {name} is a host function, which Python cannot call.")
    if exercise.is_kernel:
        return Program(compile_module(latest_source(name)))[exercise.function]
    namespace: dict[str, Any] = {"np": np}
    exec(latest_source(name).text, namespace)
    if not callable(function := namespace.get(exercise.function)):
        raise CourseError(f"The cell for {name} does not define {exercise.function}.")
    return cast(Callable[..., Any], function)
