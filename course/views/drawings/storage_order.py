"""The drawings of "Column- and row-major storage"."""

from collections.abc import Sequence

from course.views.drawings.canvas import (
    BLUE,
    GREY,
    PALE_BLUE,
    PALE_GREEN,
    PALE_YELLOW,
    RED,
    SMALL,
    Drawing,
    Grid,
    Point,
)

Rows = Sequence[Sequence[int]]


def _matrix(
    page: Drawing, corner: Point, rows: Rows, blue: Sequence[int], title: str = "", side: int = 30
) -> Grid:
    """The numbers in `blue` keep their colour wherever they go, so that the eye can follow them."""
    return page.grid(
        corner,
        len(rows),
        len(rows[0]),
        side,
        lambda r, c: PALE_BLUE if rows[r][c] in blue else PALE_YELLOW,
        lambda r, c: rows[r][c],
        title,
    )


def two_storage_orders() -> Drawing:
    page = Drawing(
        250,
        "A matrix has the rows 1, 2, 3 and 4, 5, 6. In row-major order its memory is "
        "1, 2, 3, 4, 5, 6. In column-major order its memory is 1, 4, 2, 5, 3, 6.",
    )
    top_row = [1, 2, 3]
    _matrix(page, (215, 32), [top_row, [4, 5, 6]], top_row, "one matrix")
    page.arrow((205, 74), (150, 112))
    page.arrow((315, 74), (370, 112))
    orders = [
        (30, "row-major", [1, 2, 3, 4, 5, 6], "row", 3),
        (286, "column-major", [1, 4, 2, 5, 3, 6], "column", 2),
    ]
    for x, title, memory, line, length in orders:
        strip = _matrix(page, (x, 170), [memory], top_row, side=34)
        page.text((x + 102, 126), title, bold=True)
        for i in range(6 // length):
            page.measure(page.outline(strip.cells(0, i * length, 1, length)), "top", f"{line} {i}")
        for i in range(6):
            page.text((strip.cells(0, i).at(0.5, 0)[0], 216), i, GREY, SMALL)
        page.text((x + 102, 235), "index in memory", GREY, SMALL)
    return page


def rows_read_as_columns() -> Drawing:
    page = Drawing(
        330,
        "We write A and B by rows, and cuBLAS reads them by columns, so it sees their transposes. "
        "It writes their product by columns, and we read that by rows, which transposes it again.",
    )
    stages = [
        ("A", [[1, 2], [3, 4]], "Aᵀ", 110),
        ("B", [[5, 6], [7, 8]], "Bᵀ", 250),
        ("BA", [[23, 34], [31, 46]], "AᵀBᵀ", 400),
    ]
    for ours, rows, theirs, x in stages:
        _matrix(page, (x + 20, 32), rows, rows[0], ours, 28)
        _matrix(page, (x - 8, 140), [rows[0] + rows[1]], rows[0], side=28)
        _matrix(page, (x + 20, 220), list(zip(*rows, strict=True)), rows[0], side=28)
        page.text((x + 48, 294), theirs, bold=True)
        for y in (94, 174):
            ends = (x + 48, y), (x + 48, y + 40)
            start, end = ends[::-1] if ours == "BA" else ends
            page.arrow(start, end, BLUE)
    for y, words in [(60, "we see"), (154, "memory"), (248, "cuBLAS sees")]:
        page.text((10, y), words, anchor="start")
    page.text((228, 114), "by rows", BLUE, SMALL)
    page.text((228, 194), "by columns", BLUE, SMALL)
    page.text((228, 248), "×", size=20)
    page.text((373, 248), "=", size=20)
    return page


def strides_in_bytes() -> Drawing:
    page = Drawing(
        190,
        "A row-major matrix of 2 by 3 doubles. The next column is 8 bytes further on in memory, "
        "and the next row is 24 bytes further on.",
    )
    top_row = [1, 2, 3]
    matrix = _matrix(page, (50, 70), [top_row, [4, 5, 6]], top_row, side=32)
    page.arrow((66, 60), (98, 60), BLUE)
    page.arrow((40, 86), (40, 118), RED)
    page.text((matrix.at(0.5, 0)[0], 152), "row-major doubles", GREY, SMALL)
    strip = _matrix(page, (220, 86), [[1, 2, 3, 4, 5, 6]], top_row, side=44)
    for i in range(6):
        page.text((strip.cells(0, i).at(0.5, 0)[0], 143), 8 * i, GREY, SMALL)
    page.text((352, 164), "bytes from the start", GREY, SMALL)
    page.arrow((246, 84), (286, 84), BLUE, 10)
    page.arrow((236, 84), (374, 84), RED, 42)
    page.text((82, 30), "next column:\n8 bytes", BLUE, SMALL)
    page.text((305, 26), "next row: 3 × 8 = 24 bytes", RED, SMALL)
    page.text((292, 72), "8", BLUE, SMALL, "start")
    return page


def sizes_of_a_gemm() -> Drawing:
    page = Drawing(
        220,
        "A has m = 4 rows and k = 3 columns. B has k = 3 rows and n = 2 columns. "
        "C has m rows and n columns. One row of A and one column of B make one element of C.",
    )
    a = page.grid((66, 56), 4, 3, 28, lambda r, _: PALE_BLUE if r == 1 else None)
    b = page.grid((254, 70), 3, 2, 28, lambda _, c: PALE_YELLOW if c == 0 else None)
    c = page.grid((420, 56), 4, 2, 28, lambda r, c: PALE_GREEN if (r, c) == (1, 0) else None)
    labels = [("op(A)", "m = 4", "k = 3"), ("op(B)", "k = 3", "n = 2"), ("C", "m = 4", "n = 2")]
    for grid, (name, rows, columns) in zip((a, b, c), labels, strict=True):
        page.text((grid.at(0.5, 0)[0], 16), name, bold=True)
        page.measure(grid, "left", rows)
        page.measure(grid, "top", columns)
    for part in (a.cells(1, 0, 1, 3), b.cells(0, 0, 3, 1), c.cells(1, 0)):
        page.outline(part)
    page.text((180, 112), "×", size=20)
    page.text((340, 112), "=", size=20)
    page.text(
        (260, 198), "A row of k numbers and a column of k numbers make one element.", size=SMALL
    )
    return page


def product_of_transposes() -> Drawing:
    page = Drawing(
        290,
        "We want A times B, which is C. The transpose of B times the transpose of A is the "
        "transpose of C. Stored by columns, that is the same memory as C stored by rows.",
    )
    a, b, c = [[1, 2], [3, 4]], [[5, 6, 7], [8, 9, 10]], [[21, 24, 27], [47, 54, 61]]
    page.text((10, 52), "we want,\nby rows", anchor="start")
    page.text((10, 218), "cuBLAS does,\nby columns", anchor="start")
    for x, name, rows in [(134, "A", a), (236, "B", b), (386, "C", c)]:
        _matrix(page, (x, 34), rows, rows[0], name, 28)
    for x, y, name, rows in [(134, 190, "Bᵀ", b), (250, 204, "Aᵀ", a), (400, 190, "Cᵀ", c)]:
        _matrix(page, (x, y), list(zip(*rows, strict=True)), rows[0], name, 28)
    for y in (62, 232):
        page.text((215, y), "×", size=20)
        page.text((353, y), "=", size=20)
    page.arrow((176, 98), (262, 178), GREY)
    page.arrow((262, 98), (176, 166), GREY)
    _matrix(page, (344, 118), [c[0] + c[1]], c[0], side=28)
    page.text((336, 124), "the same\nmemory", BLUE, SMALL, "end")
    page.arrow((428, 116), (428, 94), BLUE)
    page.arrow((428, 166), (428, 148), BLUE)
    return page
