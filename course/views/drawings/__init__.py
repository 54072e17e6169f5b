"""The drawings in the lessons' text, with a module for each lesson.

A public function of such a module makes the drawing for the cell whose id is `drawing-` and its name.
`python -m course.views.drawings` writes them into the notebooks, so that a notebook needs no other
file, and shows its drawings before any cell has run.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable

from course.views.drawings.canvas import Drawing

PREFIX = "drawing-"


def is_maker(value: object) -> bool:
    return (
        inspect.isfunction(value)
        and value.__annotations__.get("return") is Drawing
        and not inspect.signature(value).parameters
    )


def makers() -> dict[str, Callable[[], Drawing]]:
    """By the id of each one's cell."""
    names = [each.name for each in pkgutil.iter_modules(__path__) if each.name != "__main__"]
    found: dict[str, Callable[[], Drawing]] = {}
    for module in (importlib.import_module(f"{__name__}.{name}") for name in names):
        for name, function in inspect.getmembers(module, is_maker):
            if name.startswith("_"):
                continue
            first = found.setdefault(PREFIX + name.replace("_", "-"), function)
            if first is not function:  # one that is only imported is the same drawing
                raise ValueError(
                    f"{first.__module__} and {function.__module__} both have a drawing "
                    f"named {name}. Rename one."
                )
    return found
