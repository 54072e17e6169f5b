"""What a drawing is made of. Lengths are pixels, and y runs down the page."""

import base64
import html
import math
from collections.abc import Callable
from dataclasses import dataclass
from xml.etree import ElementTree

from course.rendering import grids

WIDTH = 520  # a phone shows it at two thirds of this, so no words are smaller than SMALL
SMALL, USUAL = 13, 15
INK, PAPER, RULE = "#1f2328", "#ffffff", "#8c959f"
# Strong colours are for lines and words. The pale ones go behind dark words.
BLUE, RED, GREEN, PURPLE, GREY = grids.BLUE, grids.RED, "#007a5a", "#a8497f", "#59636e"
PALE_BLUE, PALE_RED, PALE_GREEN = "#bfe1f6", "#fbd0b0", "#b8e6d5"
PALE_PURPLE, PALE_YELLOW, PALE_GREY = "#ecd0e0", "#f9f3a6", "#e6e8eb"

Point = tuple[float, float]
ByCell = Callable[[int, int], object]  # of a row and a column


@dataclass(frozen=True)
class Area:
    x: float
    y: float
    width: float
    height: float

    def at(self, across: float, down: float) -> Point:
        """Both are from 0 to 1, so (0.5, 1) is the middle of the bottom edge."""
        return self.x + across * self.width, self.y + down * self.height


@dataclass(frozen=True)
class Grid(Area):
    rows: int
    columns: int

    def cells(self, row: int, column: int, rows: int = 1, columns: int = 1) -> Area:
        """They may hang over its edge."""
        wide, high = self.width / self.columns, self.height / self.rows
        return Area(self.x + column * wide, self.y + row * high, columns * wide, rows * high)


class Drawing:
    """It has its own white page, so that it can be read on a dark theme."""

    def __init__(self, height: int, description: str) -> None:
        """`description` says what it shows, for those who cannot see it."""
        self.description = description
        size = {"width": str(WIDTH), "height": str(height), "viewBox": f"0 0 {WIDTH} {height}"}
        style = {"font-family": "Helvetica, Arial, sans-serif", "font-size": str(USUAL)}
        style |= {"text-anchor": "middle", "fill": INK, "xmlns": "http://www.w3.org/2000/svg"}
        self.svg = ElementTree.Element("svg", size | style)
        self.add("rect", width=WIDTH, height=height, rx=6, fill=PAPER)

    def add(self, tag: str, **attributes: object) -> ElementTree.Element:
        values = {
            name.replace("_", "-"): f"{round(value, 1):g}"
            if isinstance(value, float)
            else str(value)
            for name, value in attributes.items()
            if value is not None
        }
        return ElementTree.SubElement(self.svg, tag, values)

    def text(
        self,
        place: Point,
        words: object,
        colour: str = INK,
        size: int = USUAL,
        anchor: str = "middle",
        bold: bool = False,
        code: bool = False,
    ) -> None:
        """`place` is halfway up its first line. `anchor` is "start", "middle" or "end"."""
        for number, line in enumerate(str(words).split("\n")):
            self.add(
                "text",
                x=place[0],
                y=place[1] + size * (0.35 + 1.25 * number),
                fill=None if colour == INK else colour,
                font_size=None if size == USUAL else size,
                text_anchor=None if anchor == "middle" else anchor,
                font_weight="bold" if bold else None,
                font_family="Menlo, Consolas, monospace" if code else None,
            ).text = line

    def box(self, area: Area, fill: str = PAPER, words: object = "", size: int = USUAL) -> Area:
        place = {"x": area.x, "y": area.y, "width": area.width, "height": area.height}
        self.add("rect", **place, rx=3, fill=fill, stroke=RULE)
        if words != "":
            x, y = area.at(0.5, 0.5)
            self.text((x, y - 0.625 * size * str(words).count("\n")), words, size=size)
        return area

    def outline(self, area: Area, colour: str = INK, dashed: bool = False) -> Area:
        place = {"x": area.x, "y": area.y, "width": area.width, "height": area.height}
        dashes = "5 4" if dashed else None
        self.add(
            "rect", **place, fill="none", stroke=colour, stroke_width=2.5, stroke_dasharray=dashes
        )
        return area

    def grid(
        self,
        corner: Point,
        rows: int,
        columns: int,
        side: float | Point,
        fill: ByCell | None = None,
        words: ByCell | None = None,
        title: str = "",
    ) -> Grid:
        """A matrix, or with one row a stretch of memory. `fill` and `words` may give None."""
        wide, high = side if isinstance(side, tuple) else (side, side)
        grid = Grid(*corner, columns * wide, rows * high, rows, columns)
        cells = {(r, c): grid.cells(r, c) for r in range(rows) for c in range(columns)}
        shapes: dict[object, str] = {}
        for (row, column), cell in cells.items():
            if fill and (colour := fill(row, column)):
                shape = f"M{cell.x:g} {cell.y:g}h{wide:g}v{high:g}h{-wide:g}z"
                shapes[colour] = shapes.get(colour, "") + shape
        for colour, shape in shapes.items():
            self.add("path", d=shape, fill=colour)
        rules = [f"M{grid.x:g} {grid.y + r * high:g}h{grid.width:g}" for r in range(rows + 1)]
        rules += [f"M{grid.x + c * wide:g} {grid.y:g}v{grid.height:g}" for c in range(columns + 1)]
        self.add("path", d="".join(rules), stroke=RULE, stroke_width=0.8)
        for (row, column), cell in cells.items():
            if words and (word := words(row, column)) is not None:
                self.text(cell.at(0.5, 0.5), word, size=SMALL)
        if title:
            self.text((grid.at(0.5, 0)[0], grid.y - 13), title, bold=True)
        return grid

    def line(self, start: Point, end: Point, colour: str = INK, dashed: bool = False) -> None:
        ends = {"x1": start[0], "y1": start[1], "x2": end[0], "y2": end[1]}
        dashes = "5 4" if dashed else None
        self.add("line", **ends, stroke=colour, stroke_width=1.5, stroke_dasharray=dashes)

    def arrow(self, start: Point, end: Point, colour: str = INK, bend: float = 0) -> None:
        """One that points right bows upwards by `bend`."""
        (x1, y1), (x2, y2), length = start, end, math.dist(start, end)
        x = (x1 + x2) / 2 + 2 * bend * (y2 - y1) / length
        y = (y1 + y2) / 2 - 2 * bend * (x2 - x1) / length
        shape = f"M{x1:.1f} {y1:.1f}Q{x:.1f} {y:.1f} {x2:.1f} {y2:.1f}"
        for turn in (-0.45, 0.45):
            back = math.atan2(y - y2, x - x2) + turn
            shape += (
                f"M{x2:.1f} {y2:.1f}L{x2 + 8 * math.cos(back):.1f} {y2 + 8 * math.sin(back):.1f}"
            )
        self.add("path", d=shape, fill="none", stroke=colour, stroke_width=1.5)

    def measure(self, area: Area, edge: str, words: str, colour: str = GREY, gap: int = 8) -> None:
        """A bracket with words, along the "top", "bottom", "left" or "right" of an area."""
        outwards = -1 if edge in ("top", "left") else 1
        if edge in ("top", "bottom"):
            y = area.at(0, edge == "bottom")[1] + outwards * gap
            shape = f"M{area.x:g} {y - 4 * outwards:g}V{y:g}h{area.width:g}v{-4 * outwards}"
            self.text((area.at(0.5, 0)[0], y + 11 * outwards), words, colour, SMALL)
        else:
            x = area.at(edge == "right", 0)[0] + outwards * gap
            shape = f"M{x - 4 * outwards:g} {area.y:g}H{x:g}v{area.height:g}h{-4 * outwards}"
            anchor = "end" if edge == "left" else "start"
            self.text((x + 5 * outwards, area.at(0, 0.5)[1]), words, colour, SMALL, anchor)
        self.add("path", d=shape, fill="none", stroke=colour, stroke_width=1.2)

    def as_markdown(self) -> str:
        """As HTML, since some editors refuse an SVG in Markdown's own form."""
        data = base64.b64encode(ElementTree.tostring(self.svg, "utf-8")).decode()
        return f'<img alt="{html.escape(self.description)}" src="data:image/svg+xml;base64,{data}">'
