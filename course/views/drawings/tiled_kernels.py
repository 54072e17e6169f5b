"""The drawings of "Tiled kernels on non-square matrices"."""

import numpy as np

from course.views.drawings.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_RED,
    PALE_YELLOW,
    RED,
    SMALL,
    Area,
    Drawing,
    Grid,
    Point,
)

A = np.array([[1, 2, 3, 4], [5, 6, 7, 8], [2, 0, 1, 3], [4, 1, 0, 2]])
B = np.array([[1, 0, 2, 1], [2, 1, 0, 3], [0, 3, 1, 1], [1, 2, 4, 0]])
TIMES = "\N{MULTIPLICATION SIGN}"


def _matrix(
    drawing: Drawing,
    corner: Point,
    values: np.ndarray,
    tile: tuple[int, int],
    colour: str,
    title: str = "",
) -> Grid:
    """One 2 x 2 `tile`, counted as (down, across), is coloured."""
    return drawing.grid(
        corner,
        len(values),
        len(values[0]),
        24,
        lambda row, col: colour if (row // 2, col // 2) == tile else None,
        lambda row, col: values[row, col],
        title,
    )


def _covered(drawing: Drawing, corner: Point, rows: int, columns: int, colour: str) -> Grid:
    """A matrix under as many 4 x 4 tiles as cover it. The result is the grid of tiles."""
    down, across, side = -(-rows // 4), -(-columns // 4), 14
    slots = drawing.grid(
        corner,
        4 * down,
        4 * across,
        side,
        lambda r, c: colour if r < rows and c < columns else None,
    )
    for row in range(down + 1):
        drawing.line(slots.at(0, row / down), slots.at(1, row / down))
    for column in range(across + 1):
        drawing.line(slots.at(column / across, 0), slots.at(column / across, 1))
    return Grid(*corner, slots.width, slots.height, down, across)


def tiles_shared_rows() -> Drawing:
    drawing = Drawing(
        270,
        "A block of 2 by 2 threads computes the top left corner of C. Between them, its four threads "
        "need only two rows of A and two columns of B. Each of those is needed by two threads.",
    )
    a = drawing.grid(
        (130, 154), 4, 4, 24, lambda r, _: PALE_BLUE if r < 2 else None, lambda r, c: A[r, c], "A"
    )
    b = drawing.grid(
        (256, 32), 4, 4, 24, lambda _, c: PALE_GREEN if c < 2 else None, lambda r, c: B[r, c], "B"
    )
    c = drawing.grid((256, 154), 4, 4, 24, lambda r, c: PALE_YELLOW if max(r, c) < 2 else None)
    drawing.outline(c.cells(0, 0, 2, 2))
    drawing.text(c.at(1.15, 0.85), "C", bold=True)
    for i in range(2):
        drawing.arrow(a.cells(i, 3).at(1.1, 0.5), c.cells(i, 0).at(-0.15, 0.5), BLUE)
        drawing.arrow(b.cells(3, i).at(0.5, 1.1), c.cells(0, i).at(0.5, -0.15), GREEN)
    drawing.text((118, 170), "Two threads\nneed each row.", BLUE, SMALL, "end")
    drawing.text((244, 60), "Two threads need\neach column.", GREEN, SMALL, "end")
    drawing.measure(c.cells(0, 0, 2, 4), "right", f"one block:\n2 {TIMES} 2 threads", INK)
    return drawing


def tiles_step_by_step() -> Drawing:
    drawing = Drawing(
        350,
        "In step 0 the block copies the left tile of its rows of A and the top tile of its columns of "
        "B, and its sums become 5, 2, 17 and 6. In step 1 the tile of A has moved right and the tile "
        "of B down, and the sums become 9, 19, 25 and 43.",
    )
    drawing.text((140, 16), "global memory", GREY, SMALL)
    drawing.text((360, 16), "shared memory", GREY, SMALL)
    sums = np.zeros((2, 2), int)
    for step in range(2):
        top, part = 58 + 164 * step, slice(2 * step, 2 * step + 2)
        sums += A[:2, part] @ B[part, :2]
        drawing.text((12, top - 24), f"step {step}", anchor="start", bold=True)
        a = _matrix(drawing, (36, top), A, (0, step), PALE_BLUE, "A")
        b = _matrix(drawing, (150, top), B, (step, 0), PALE_GREEN, "B")
        drawing.outline(a.cells(0, 2 * step, 2, 2), BLUE)
        drawing.outline(b.cells(2 * step, 0, 2, 2), GREEN)
        drawing.arrow((256, top + 48), (292, top + 48))
        drawing.text((273, top + 33), "load", size=SMALL)
        _matrix(drawing, (300, top + 24), A[:2, part], (0, 0), PALE_BLUE, "as")
        drawing.text((361, top + 48), TIMES)
        _matrix(drawing, (374, top + 24), B[part, :2], (0, 0), PALE_GREEN, "bs")
        drawing.arrow((428, top + 48), (454, top + 48))
        drawing.text((440, top + 33), "add", size=SMALL)
        drawing.outline(
            _matrix(drawing, (460, top + 24), sums, (0, 0), PALE_YELLOW, "sums").cells(1, 0)
        )
    drawing.line((12, 176), (508, 176), GREY, dashed=True)
    drawing.text(
        (260, 336), "The tile of A moves right, and the tile of B moves down.", GREY, SMALL
    )
    return drawing


def tiles_two_barriers() -> Drawing:
    drawing = Drawing(
        250,
        "Four threads take different times to load. The quick ones wait at a first barrier until the "
        "tiles are full. Then all use the tiles, and wait at a second barrier before they load again.",
    )
    start, ready, finished = 96, 226, 386
    for thread, (load, use) in enumerate([(56, 124), (88, 156), (68, 96), (126, 64)]):
        y = 62 + 36 * thread
        drawing.text(
            (start - 8, y + 13), f"thread ({thread % 2}, {thread // 2})", GREY, SMALL, "end"
        )
        for left, wide, right, colour, words in (
            (start, load, ready, PALE_BLUE, "load"),
            (ready + 2, use, finished, PALE_YELLOW, "use"),
        ):
            drawing.box(Area(left, y, wide, 26), colour, words, SMALL)
            drawing.line((left + wide, y + 13), (right, y + 13), GREY, dashed=True)
        drawing.box(
            Area(finished + 2, y, 110 - 14 * (thread % 3), 26), PALE_BLUE, "next load", SMALL
        )
    for x, words in (ready, "the tiles are ready"), (finished, "all have finished with them"):
        drawing.add("rect", x=x - 2, y=52, width=4, height=154, fill=RED)
        drawing.text((x, 20), "barrier", RED, bold=True)
        drawing.text((x, 39), words, RED, SMALL)
    drawing.text((start - 8, 228), "time", GREY, SMALL, "end")
    drawing.arrow((start, 228), (250, 228), GREY)
    drawing.line((380, 228), (420, 228), GREY, dashed=True)
    drawing.text((428, 228), "waiting", GREY, SMALL, "start")
    return drawing


def tiles_ragged_edges() -> Drawing:
    drawing = Drawing(
        370,
        "Tiles of 4 by 4 cover A, which is 7 by 10, B, which is 10 by 14, and C, which is 7 by 14. The "
        "last tiles hang over the edges. Block (3, 1) is marked in C, and its last tiles in A and B.",
    )
    a = _covered(drawing, (62, 216), 7, 10, PALE_BLUE)
    b = _covered(drawing, (246, 34), 10, 14, PALE_GREEN)
    c = _covered(drawing, (246, 216), 7, 14, PALE_YELLOW)
    for tile in a.cells(1, 2), b.cells(2, 3), c.cells(1, 3):
        drawing.outline(tile, RED)
    drawing.measure(a.cells(0, 0, 2, 3), "bottom", "A: 3 tiles cover k = 10")
    drawing.measure(c, "bottom", "C: 4 tiles cover n = 14")
    drawing.measure(a, "left", "2 tiles\ncover\nm = 7", gap=6)
    drawing.text((b.at(0.5, 0)[0], 20), "B", bold=True)
    for step in range(3):
        drawing.text((a.cells(0, step).at(0.5, 0)[0], a.y - 12), f"step {step}", GREY, SMALL)
        drawing.text(
            (b.x + b.width + 4, b.cells(step, 0).at(0, 0.5)[1]),
            f"step {step}",
            GREY,
            SMALL,
            "start",
        )
    drawing.text((c.x + c.width + 24, c.y + 76), "block\n(3, 1)", RED, SMALL)
    drawing.text((130, 84), "A white slot is past an edge:\nthere is no such element.", size=SMALL)
    return drawing


def tiles_stale_slots() -> Drawing:
    drawing = Drawing(
        220,
        "The numbers 1 to 6 pass through a tile of four slots. Step 0 stores 1, 2, 3, 4. Step 1 stores "
        "only 5 and 6, so the 3 and the 4 are still there, and are added again.",
    )
    x = drawing.grid(
        (140, 24),
        1,
        6,
        (40, 28),
        lambda _, i: PALE_BLUE if i < 4 else PALE_GREEN,
        lambda _, i: i + 1,
    )
    drawing.text((130, 38), "x", anchor="end", code=True)
    first = drawing.grid((60, 120), 1, 4, (40, 28), lambda *_: PALE_BLUE, lambda _, i: i + 1)
    second = drawing.grid(
        (300, 120),
        1,
        4,
        (40, 28),
        lambda _, i: PALE_GREEN if i < 2 else PALE_RED,
        lambda _, i: [5, 6, 3, 4][i],
    )
    drawing.arrow(x.cells(0, 0, 1, 4).at(0.5, 1.1), first.at(0.5, -0.15), BLUE)
    drawing.arrow(x.cells(0, 4, 1, 2).at(0.5, 1.1), second.at(0.25, -0.15), GREEN)
    drawing.measure(second.cells(0, 2, 1, 2), "top", "left over", RED)
    drawing.text((140, 170), "the tile in step 0\n1 + 2 + 3 + 4 = 10")
    drawing.text((380, 170), "the same tile in step 1\n5 + 6 + 3 + 4 = 18")
    return drawing


def tiles_four_outputs() -> Drawing:
    drawing = Drawing(
        310,
        "A block computes 32 by 32 elements of C, in four quarters. One thread has the same place in "
        "each quarter. Its four elements need only two rows of A and two columns of B.",
    )
    a = drawing.box(Area(80, 160, 170, 112), PALE_GREY)
    b = drawing.box(Area(270, 30, 112, 112), PALE_GREY)
    c = drawing.grid((270, 160), 2, 2, 56, lambda *_: PALE_YELLOW)
    for i in range(2):
        drawing.box(Area(a.x, a.y + 14 + 56 * i, a.width, 10), BLUE)
        drawing.box(Area(b.x + 30 + 56 * i, b.y, 10, b.height), GREEN)
        drawing.text((a.x - 6, a.y + 19 + 56 * i), ["row", "row + 16"][i], BLUE, SMALL, "end")
        drawing.text((b.x + 35 + 56 * i, b.y - 12), ["col", "col + 16"][i], GREEN, SMALL)
        for j in range(2):
            drawing.box(Area(c.x + 30 + 56 * j, c.y + 14 + 56 * i, 10, 10), INK)
    drawing.measure(a, "bottom", "32 rows of A, each k long")
    drawing.measure(b, "right", "32 columns of B,\neach k long")
    drawing.measure(c, "right", "one thread's\nfour elements", INK)
    drawing.measure(c, "bottom", f"32 {TIMES} 32 of C")
    return drawing


def tiles_dealt_out() -> Drawing:
    drawing = Drawing(
        220,
        "A block of 4 by 2 threads is numbered 0 to 7. A tile of 4 rows and 3 columns is numbered 0 to "
        "11. Thread 2 loads slot 2 in the first turn, and slot 10 in the second.",
    )
    block = drawing.grid((40, 76), 2, 4, 36, words=lambda y, x: 4 * y + x, title="8 threads")
    tile = drawing.grid(
        (290, 40),
        4,
        3,
        36,
        lambda r, c: PALE_BLUE if 3 * r + c < 8 else PALE_GREEN,
        lambda r, c: 3 * r + c,
        "12 slots",
    )
    for area in block.cells(0, 2), tile.cells(0, 2), tile.cells(3, 1):
        drawing.outline(area, RED)
    drawing.arrow(block.at(1.1, 0.5), tile.at(-0.15, 0.5))
    drawing.text((236, 97), "load", size=SMALL)
    for y, colour, words in (80, PALE_BLUE, "first turn"), (150, PALE_GREEN, "second turn"):
        drawing.box(Area(412, y - 7, 14, 14), colour)
        drawing.text((432, y), words, size=SMALL, anchor="start")
    drawing.text((260, 204), "Thread 2 loads slots 2 and 10.", RED, SMALL)
    return drawing


def tiles_transposed() -> Drawing:
    drawing = Drawing(
        250,
        "The product needs a transposed, with m rows and k columns, where a block's tile moves right. "
        "In memory a has k rows and m columns, so the same tile moves down.",
    )
    colours = [PALE_BLUE, PALE_GREEN, PALE_YELLOW]
    used = drawing.grid(
        (50, 72),
        2,
        3,
        56,
        lambda r, t: colours[t] if r else None,
        lambda r, t: f"step {t}" if r else None,
        "a.T, as the sum uses it",
    )
    stored = drawing.grid(
        (330, 40),
        3,
        2,
        56,
        lambda t, c: colours[t] if c else None,
        lambda t, c: f"step {t}" if c else None,
        "a, as it is stored",
    )
    for grid, down, across in (used, "m", "k"), (stored, "k", "m"):
        drawing.measure(grid, "left", down)
        drawing.measure(grid, "bottom", across)
    return drawing
