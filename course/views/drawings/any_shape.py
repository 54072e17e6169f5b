"""The drawings of "A kernel for any shape"."""

from course.views.drawings.canvas import (
    BLUE,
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
)

TIMES = "\N{MULTIPLICATION SIGN}"
SECTOR = 8  # floats


def _number_edges(drawing: Drawing, grid: Grid) -> None:
    for column in range(grid.columns):
        drawing.text((grid.cells(0, column).at(0.5, 0)[0], grid.y - 12), column, GREY, SMALL)
    for row in range(grid.rows):
        drawing.text((grid.x - 12, grid.cells(row, 0).at(0, 0.5)[1]), row, GREY, SMALL)


def _memory(drawing: Drawing, area: Grid, wanted: set[tuple[int, int]]) -> None:
    """Each row of `area` is a whole number of sectors, and a warp asks for the `wanted` floats."""
    moved = {(row, column // SECTOR) for row, column in wanted}

    def fill(row: int, column: int) -> str | None:
        if (row, column) in wanted:
            return BLUE
        return PALE_RED if (row, column // SECTOR) in moved else None

    cell = area.cells(0, 0)
    drawing.grid((area.x, area.y), area.rows, area.columns, (cell.width, cell.height), fill)
    for row, sector in sorted(moved):
        drawing.outline(area.cells(row, sector * SECTOR, 1, SECTOR))


def _key(drawing: Drawing, y: int) -> None:
    drawing.box(Area(36, y - 7, 14, 14), BLUE)
    drawing.box(Area(146, y - 7, 14, 14), PALE_RED)
    drawing.outline(Area(336, y - 7, 36, 14))
    for x, words in (56, "asked for"), (166, "moved, but not asked for"), (380, "a moved sector"):
        drawing.text((x, y), words, size=SMALL, anchor="start")


def any_shape_one_thread() -> Drawing:
    drawing = Drawing(
        270,
        "A is 2 by 3 and B is 3 by 4. Each element shows its index in memory. The thread for row 1, "
        "column 2 reads elements 3, 4 and 5 of A and 2, 6 and 10 of B, and writes element 6 of C.",
    )
    a = drawing.grid(
        (100, 160),
        2,
        3,
        34,
        lambda r, _: PALE_BLUE if r == 1 else None,
        lambda r, c: 3 * r + c,
        "A",
    )
    b = drawing.grid(
        (250, 34),
        3,
        4,
        34,
        lambda _, c: PALE_GREEN if c == 2 else None,
        lambda r, c: 4 * r + c,
        "B",
    )
    c = drawing.grid(
        (250, 160),
        2,
        4,
        34,
        lambda *at: PALE_YELLOW if at == (1, 2) else None,
        lambda r, c: 4 * r + c,
    )
    drawing.outline(c.cells(1, 2))
    drawing.text((c.at(1, 0)[0] + 20, c.at(0, 0.5)[1]), "C", bold=True)
    drawing.measure(a, "left", "m = 2")
    drawing.measure(a, "bottom", "k = 3")
    drawing.measure(b, "right", "k = 3")
    drawing.measure(c, "bottom", "n = 4")
    drawing.arrow(a.at(1.06, 0.75), c.at(-0.05, 0.75), GREY)
    drawing.arrow(b.at(0.625, 1.03), c.at(0.625, -0.05), GREY)
    drawing.text((130, 66), "Each element shows\nits index in memory.", GREY, SMALL)
    return drawing


def any_shape_grid() -> Drawing:
    drawing = Drawing(
        300,
        "Five blocks across and three down cover a C of 40 rows and 70 columns. They have 48 rows and "
        "80 columns of threads, so 10 columns and 8 rows of threads are spare.",
    )
    left, top, thread = 90, 46, 4
    whole = drawing.box(Area(left, top, 80 * thread, 48 * thread), PALE_RED)
    c = drawing.box(Area(left, top, 70 * thread, 40 * thread), PALE_BLUE)
    drawing.grid(
        (left, top),
        3,
        5,
        16 * thread,
        words=lambda y, x: f"({x}, {y})" if x < 4 and y < 2 else None,
    )
    drawing.outline(c, BLUE)
    drawing.measure(c, "top", "C has n = 70 columns", BLUE)
    drawing.measure(c, "left", "m = 40", BLUE)
    drawing.measure(whole, "bottom", f"x: 5 blocks {TIMES} 16 = 80 threads")
    drawing.measure(whole, "right", f"y: 3 blocks\n{TIMES} 16 = 48")
    drawing.text((whole.at(0.5, 0)[0], whole.at(0, 1)[1] - 15), "spare threads", size=SMALL)
    drawing.text((250, 282), "A block is named (x, y): across first, then down.", GREY, SMALL)
    return drawing


def any_shape_spare_thread() -> Drawing:
    drawing = Drawing(
        270,
        "Threads in 4 rows and 8 columns lie over a C of 3 rows and 5 columns. Each shows row times 5 "
        "plus column. The spare thread at row 0, column 5 gets index 5, as does row 1, column 0.",
    )
    m, n = 3, 5

    def fill(row: int, col: int) -> str:
        if row < m and col < n:
            return PALE_BLUE
        return PALE_RED if row * n + col < m * n else PALE_GREY

    threads = drawing.grid((56, 58), 4, 8, 38, fill, lambda row, col: row * n + col)
    _number_edges(drawing, threads)
    drawing.text((208, 18), "row * n + col", code=True)
    drawing.outline(threads.cells(0, 5), RED)
    drawing.outline(threads.cells(1, 0), RED)
    drawing.measure(threads.cells(0, 0, 4, n), "bottom", "n = 5", BLUE)
    drawing.text((208, 252), "Two threads have index 5.", RED, bold=True)
    kinds = [
        (PALE_BLUE, "inside C"),
        (PALE_RED, "spare, but\nnot stopped"),
        (PALE_GREY, "spare, and\nstopped"),
    ]
    for place, (colour, words) in enumerate(kinds):
        drawing.box(Area(386, 68 + 48 * place, 18, 18), colour)
        drawing.text((412, 77 + 48 * place), words, size=SMALL, anchor="start")
    return drawing


def any_shape_window() -> Drawing:
    drawing = Drawing(
        240,
        "A matrix of 2 rows and 3 columns lies in an array with 5 columns. In memory, its rows start "
        "at 0 and 5, and each is followed by a gap of 2.",
    )

    def colour(index: int) -> str:
        return PALE_BLUE if index % 5 < 3 else PALE_GREY

    wide = drawing.grid(
        (160, 44), 2, 5, (40, 30), lambda r, c: colour(5 * r + c), lambda r, c: 5 * r + c
    )
    drawing.measure(wide.cells(0, 0, 2, 3), "top", "3 columns", BLUE)
    drawing.measure(wide.cells(0, 3, 2, 2), "top", "gap")
    drawing.measure(wide, "left", "2 rows", BLUE)
    memory = drawing.grid((90, 164), 1, 10, (40, 30), lambda _, i: colour(i), lambda _, i: i)
    drawing.text((80, 179), "memory", GREY, SMALL, "end")
    for row in range(2):
        drawing.measure(memory.cells(0, 5 * row, 1, 3), "bottom", f"row {row}", BLUE)
    drawing.measure(memory.cells(0, 0, 1, 5), "top", "ld = 5", INK)
    drawing.outline(wide.cells(1, 2))
    drawing.outline(memory.cells(0, 7))
    return drawing


def any_shape_warps() -> Drawing:
    drawing = Drawing(
        270,
        "A block of 8 by 8 threads is numbered along x first. Its first four rows are warp 0, and its "
        "last four are warp 1. In each warp the lanes are numbered from 0 to 31.",
    )
    block = drawing.grid(
        (130, 50),
        8,
        8,
        (32, 25),
        lambda y, _: PALE_BLUE if y < 4 else PALE_GREEN,
        lambda y, x: (8 * y + x) % 32,
    )
    _number_edges(drawing, block)
    drawing.text((258, 16), "threadIdx.x", size=SMALL, code=True)
    drawing.text((104, 150), "threadIdx.y", size=SMALL, anchor="end", code=True)
    for warp in range(2):
        drawing.measure(
            drawing.outline(block.cells(4 * warp, 0, 4, 8)),
            "right",
            f"warp {warp}:\nlanes 0 to 31",
            INK,
        )
    return drawing


def any_shape_sectors() -> Drawing:
    drawing = Drawing(
        250,
        "Three requests for 32 floats. Neighbours from element 0 fill 4 sectors. Neighbours from "
        "element 6 touch 5 sectors. Every second float from element 0 touches 8 sectors.",
    )
    requests = [
        ("Elements 0 to 31", 0, 1),
        ("Elements 6 to 37", 6, 1),
        ("Elements 0, 2, 4, and so on to 62", 0, 2),
    ]
    for place, (words, first, stride) in enumerate(requests):
        y, elements = 38 + 66 * place, [first + lane * stride for lane in range(32)]
        _memory(drawing, Grid(36, y, 448, 24, 1, 64), {(0, each) for each in elements})
        drawing.text((36, y - 15), words, anchor="start")
        moved = len({each // SECTOR for each in elements})
        drawing.text((484, y - 15), f"{moved} sectors", anchor="end", bold=True)
    _key(drawing, 226)
    return drawing


def any_shape_two_axes() -> Drawing:
    drawing = Drawing(
        250,
        "Eight neighbouring lanes store to a row-major C. When x is the column, they lie along a row "
        "and share one sector. When x is the row, they lie down a column, in eight sectors.",
    )
    along, down = {(0, lane) for lane in range(8)}, {(lane, 0) for lane in range(8)}
    for x, name, wanted, words in (
        (36, "x_is_col", along, "1 sector"),
        (276, "x_is_row", down, "8 sectors"),
    ):
        _memory(drawing, Grid(x, 38, 208, 136, 8, 16), wanted)
        drawing.text((x + 104, 20), name, bold=True, code=True)
        drawing.text((x + 104, 192), f"8 lanes, {words}")
    _key(drawing, 228)
    return drawing
