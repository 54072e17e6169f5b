"""The frame that every widget shares: controls above a picture."""

import contextlib
import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ipywidgets
from IPython.display import display

from course.errors import CourseError
from course.rendering import images, plain, render

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class BoxWithStill(ipywidgets.VBox):  # type: ignore[misc]
    """A widget lives only as long as its kernel, so its output also holds a still picture of it.

    `still` gives that as HTML and as plain text, each time that the widget is displayed.
    """

    def __init__(self, children: Sequence[Any], still: Callable[[], tuple[str, str]]) -> None:
        super().__init__(children)
        self.still = still

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        html, text = self.still()
        html = images.drawings_as_images(html)
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {WIDGET_VIEW: view, "text/html": html, "text/plain": text}

    def _ipython_display_(self, **_: Any) -> None:
        """IPython prefers this method, and the one in ipywidgets 7 would leave the still out."""
        display(self._repr_mimebundle_(), raw=True)


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """A picture is many short-lived objects, and a garbage collection would make a slider stutter."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def slider(value: int, low: int, high: int) -> Any:
    return ipywidgets.IntSlider(value, low, high, layout={"width": "250px"})


def choice(options: Sequence[Any]) -> Any:
    return ipywidgets.Dropdown(options=options, layout={"width": "max-content"})


def explorer(draw: Callable[..., str], controls: Mapping[str, Any]) -> Any:
    """`draw` gets each control's value under its label, and returns HTML."""
    picture = ipywidgets.HTML()

    @without_collection()
    def redraw(_: Any = None) -> None:
        try:
            picture.value = draw(**{label: control.value for label, control in controls.items()})
        except CourseError as error:
            picture.value = render.html("note", text=str(error))

    def still() -> tuple[str, str]:
        settings = {
            label: getattr(control, "label", control.value) for label, control in controls.items()
        }
        html = render.html("still", settings=settings) + picture.value
        return html, plain.text_of(html)

    for label, control in controls.items():
        control.description, control.style.description_width = label, "initial"
        control.observe(redraw, "value")
    redraw()
    row = ipywidgets.HBox(
        list(controls.values()), layout={"flex_flow": "row wrap", "grid_gap": "0 1em"}
    )
    return BoxWithStill([row, picture], still).add_class("course-explorer")
