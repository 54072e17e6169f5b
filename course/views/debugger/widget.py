"""The debugger in a notebook."""

import functools
from pathlib import Path
from typing import Any, Self

import anywidget
import numpy as np
import traitlets

from course.errors import CourseError
from course.rendering import render
from course.simulator.naming import coordinates
from course.simulator.replay.session import Session
from course.views.debugger import maps
from course.views.debugger.folding import fold_array, fold_threads
from course.views.debugger.scene import scene_of
from course.views.widgets import BoxWithStill, without_collection

MOVES = ("back", "forward", "previous_barrier", "next_barrier", "run_to")
JUMPS = ("finding", "other_thread", "first_nan", "watch")


class Screen(anywidget.AnyWidget):  # type: ignore[misc]
    _esm = Path(__file__).with_name("widget.js").read_text("utf-8")
    controls = traitlets.Unicode().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)


class Debugger(Session):
    """As a cell's result it is a widget, and `print` gives the same as text."""

    screen: Screen | None = None  # once it has been shown

    @functools.cached_property
    def results(self) -> list[maps.Map]:
        return maps.result_maps(self)

    def __repr__(self) -> str:
        return render.text("debugger", debugger=self, scene=scene_of(self))

    def html(self) -> str:
        return render.html("debugger", debugger=self, scene=scene_of(self))

    def inputs(self) -> dict[str, tuple[int, int]]:
        """The largest value of each control, and its present one."""
        launch, inputs = self.run.launch, {"step": (self.steps - 1, self.step)}
        for name, sizes, place in (
            ("blockIdx", launch.grid, self.block),
            ("threadIdx", launch.block, self.thread),
        ):
            for axis, size, index in zip("xyz", sizes, place, strict=True):
                if size > 1:
                    inputs[f"{name}.{axis}"] = (size - 1, index)
        return inputs

    @without_collection()
    def moved(self) -> Self:
        if self.screen:
            # The page waits for a change, which the count makes sure of.
            count = self.screen.scene.get("count", 0) + 1
            self.screen.scene = {"html": self.html(), "inputs": self.inputs(), "count": count}
        return self

    def widget(self) -> BoxWithStill:
        if not self.screen:
            self.screen = Screen(controls=render.html("debugger_controls", inputs=self.inputs()))
            self.screen.on_msg(lambda _widget, action, _buffers: self.react(action))
            self.moved()
        screen = self.screen
        still = render.html("note", text="A still picture. Run this cell to get its controls.")
        return BoxWithStill([screen], lambda: (still + screen.scene["html"], repr(self)))

    def _ipython_display_(self) -> None:
        self.widget()._ipython_display_()

    def react(self, action: list[Any]) -> None:
        try:
            self.act(action)
        except CourseError as error:
            self.arrive(self.spot, str(error)).moved()

    def act(self, action: list[Any]) -> None:
        """What the page sends: see the templates' `data-action`."""
        match action:
            case [name, *arguments] if name in MOVES + JUMPS:
                getattr(self, name)(*arguments)
            case ["set", "step", step]:
                self.go_to(step)
            case ["set", control, index]:
                kind, axis = control.split("Idx.")
                place = list(getattr(self, kind))
                place["xyz".index(axis)] = index
                self.select(**{kind: place})
            case ["thread", across, down]:
                self.act(["follow", fold_threads(self.run).element_at(across, down)])
            case ["follow", thread]:
                self.select(thread=coordinates(thread, self.run.launch.block))
            case ["look", name, across, down]:
                element = fold_array(self.run, self.array_named(name)).element_at(across, down)
                self.watch(name, *self.index_of(name, element))
            case ["store", name, element]:
                self.latest_store(name, *self.index_of(name, element))
            case ["result", name, across, down]:
                self.who_wrote(name, *self.index_of(name, self.result_at(name, across, down)))

    def index_of(self, name: str, element: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(element, self.array_named(name).layout.shape)))

    def result_at(self, name: str, across: float, down: float) -> int:
        """Where a cell of the map covers several elements, a wrong one is what was meant."""
        array = self.array_named(name)
        folding = fold_array(self.run, array)
        element, wrong = (
            folding.element_at(across, down),
            np.flatnonzero(maps.final_cells(self, array)),
        )
        (row, column), (rows, columns) = (
            folding.cells_of(np.array(element)),
            folding.cells_of(wrong),
        )
        in_same_cell = wrong[(rows == row) & (columns == column)]
        return int(min(in_same_cell, key=lambda each: abs(each - element), default=element))
