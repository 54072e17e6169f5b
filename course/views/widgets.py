"""The frame that every widget shares: controls above a picture."""

import gc
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets

from course.errors import CourseError
from course.rendering import render


def slider(value: int, low: int, high: int) -> Any:
    return ipywidgets.IntSlider(value, low, high, layout={"width": "250px"})


def choice(options: Sequence[Any]) -> Any:
    return ipywidgets.Dropdown(options=options, layout={"width": "max-content"})


def explorer(draw: Callable[..., str], controls: Mapping[str, Any]) -> Any:
    """`draw` gets each control's value under its label, and returns HTML."""
    picture = ipywidgets.HTML()

    def redraw(_: Any = None) -> None:
        gc.disable()  # a trace is many short-lived objects, and a collection would make the slider stutter
        try:
            picture.value = draw(**{label: control.value for label, control in controls.items()})
        except CourseError as error:
            picture.value = render.html("note", text=str(error))
        finally:
            gc.enable()

    for label, control in controls.items():
        control.description, control.style.description_width = label, "initial"
        control.observe(redraw, "value")
    redraw()
    row = ipywidgets.HBox(
        list(controls.values()), layout={"flex_flow": "row wrap", "grid_gap": "0 1em"}
    )
    return ipywidgets.VBox([row, picture]).add_class("course-explorer")
