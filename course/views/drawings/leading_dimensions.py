"""The drawings of "Leading dimensions"."""

from course.views.drawings.canvas import (
    BLUE,
    GREY,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_YELLOW,
    RED,
    SMALL,
    Area,
    Drawing,
    Grid,
    Point,
)


def _buffer(
    page: Drawing, corner: Point, shape: tuple[int, int], rows: range, columns: range, title: str
) -> Grid:
    """A column-major buffer that shows each index, with a view marked in it."""
    grid = page.grid(
        corner,
        *shape,
        28,
        lambda r, c: PALE_BLUE if r in rows and c in columns else None,
        lambda r, c: r + c * shape[0],
        title,
    )
    page.outline(grid.cells(rows.start, columns.start, len(rows), len(columns)), BLUE)
    return grid


def step_between_columns() -> Drawing:
    page = Drawing(
        200,
        "The top left 2 by 3 part of a 4 by 3 column-major buffer is at the indices 0, 1, 4, 5, "
        "8 and 9. Its columns have 2 elements, and start 4 apart.",
    )
    buffer = _buffer(page, (70, 40), (4, 3), range(2), range(3), "as a matrix")
    page.measure(buffer.cells(0, 0, 2, 1), "left", "2 rows", BLUE)
    strip = page.grid(
        (176, 96), 1, 12, 28, lambda _, i: PALE_BLUE if i % 4 < 2 else None, lambda _, i: i
    )
    page.text((344, 27), "in memory", bold=True)
    for column in range(3):
        part = page.outline(strip.cells(0, 4 * column, 1, 2), BLUE)
        page.measure(part, "bottom", f"column {column}", BLUE)
    for start in (0, 4):
        here, there = strip.cells(0, start).at(0.6, -0.1), strip.cells(0, start + 4).at(0.4, -0.1)
        page.arrow(here, there, RED, 18)
        page.text((here[0] + 53, 62), "ld = 4", RED, bold=True)
    page.text((260, 180), "Each number is an index into the buffer.", GREY, SMALL)
    return page


def corner_of_a_view() -> Drawing:
    page = Drawing(
        220,
        "In a 5 by 4 column-major buffer, the view of rows 1 to 3 and columns 2 and 3 starts at "
        "index 11. Its next column starts at 16, which is 5 further on.",
    )
    big = _buffer(page, (110, 44), (5, 4), range(1, 4), range(2, 4), "")
    page.measure(big.cells(0, 0, 1, 2), "top", "2 whole columns")
    page.measure(big, "left", "5 rows")
    page.outline(big.cells(1, 2), RED)
    page.text((166, 203), "big, with each index", GREY, SMALL)
    page.text((270, 58), "big[1:4, 2:4]", BLUE, anchor="start", bold=True, code=True)
    page.text((270, 96), "starts at 2 × 5 + 1 = 11", RED, anchor="start")
    page.text((270, 126), "steps by 16 − 11 = 5", anchor="start")
    page.text((270, 156), "has 3 rows and 2 columns", anchor="start")
    return page


def block_of_a_product() -> Drawing:
    page = Drawing(
        240,
        "A block of C, m by n, needs the same m rows of A and the same n columns of B. "
        "The block starts top rows down and left columns across.",
    )
    a = page.grid((56, 66), 6, 4, 22, lambda r, c: PALE_BLUE if 2 <= r < 5 and c < 3 else None)
    b = page.grid((204, 66), 5, 5, 22, lambda r, c: PALE_YELLOW if r < 3 and c >= 3 else None)
    c = page.grid((380, 66), 7, 5, 22, lambda r, c: PALE_GREEN if 2 <= r < 5 and c >= 3 else None)
    blocks = [a.cells(2, 0, 3, 3), b.cells(0, 3, 3, 2), c.cells(2, 3, 3, 2)]
    for name, grid, block in zip("abc", (a, b, c), blocks, strict=True):
        page.text((grid.at(0.5, 0)[0], 18), f"buffer {name}", bold=True)
        page.outline(block)
        page.add("circle", cx=block.x + 11, cy=block.y + 11, r=5, fill=RED)
    for grid in (a, c):
        page.measure(grid.cells(0, 0, 2, 1), "left", "top")
        page.measure(grid.cells(2, 0, 3, 1), "left", "m")
    for grid in (b, c):
        page.measure(grid.cells(0, 0, 1, 3), "top", "left")
        page.measure(grid.cells(0, 3, 1, 2), "top", "n")
    page.measure(a.cells(0, 0, 1, 3), "top", "k")
    page.measure(b.cells(0, 0, 3, 1), "left", "k")
    page.text((160, 143), "×", size=20)
    page.text((334, 143), "=", size=20)
    page.text((56, 220), "A dot marks where each block starts.", RED, SMALL, "start")
    return page


def before_and_after_an_op() -> Drawing:
    page = Drawing(
        230,
        "A is stored with 4 rows and 3 columns, so its columns start 4 apart. "
        "With CUBLAS_OP_T, op(A) has m = 3 rows and k = 4 columns, made of the same elements.",
    )
    colours = [PALE_BLUE, PALE_YELLOW, PALE_GREEN]
    stored = page.grid((80, 62), 4, 3, 28, lambda _, c: colours[c], lambda r, c: r + 4 * c)
    used = page.grid((340, 76), 3, 4, 28, lambda r, _: colours[r], lambda r, c: c + 4 * r)
    page.text((122, 20), "A, as stored", bold=True)
    page.text((396, 20), "op(A), as used", bold=True)
    page.measure(stored, "left", "4 rows")
    page.measure(stored, "top", "3 columns")
    page.measure(used, "right", "m = 3")
    page.measure(used, "top", "k = 4")
    page.arrow((180, 118), (324, 118))
    page.text((252, 102), "CUBLAS_OP_T", size=SMALL, code=True)
    page.text((122, 196), "the pointer and lda\ndescribe this", RED, SMALL)
    page.text((396, 196), "m and k\ndescribe this", RED, SMALL)
    return page


def padded_columns() -> Drawing:
    page = Drawing(
        180,
        "Three columns of 5 floats are each followed by 3 floats of padding. A column holds "
        "20 bytes. The pitch is 32 bytes, which is a leading dimension of 8 floats.",
    )
    strip = page.grid((20, 70), 1, 24, (20, 30), lambda _, i: PALE_BLUE if i % 8 < 5 else PALE_GREY)
    for column in range(3):
        data = page.box(strip.cells(0, 8 * column, 1, 5), PALE_BLUE, f"column {column}", SMALL)
        page.box(strip.cells(0, 8 * column + 5, 1, 3), PALE_GREY, "padding", SMALL)
        page.line(data.at(0, 1), data.at(0, 1.4), GREY)
        page.text((data.x - 4, 122), f"byte {32 * column}", GREY, SMALL, "start")
    page.measure(strip.cells(0, 0, 1, 5), "top", "width: 20 bytes", BLUE)
    page.measure(strip.cells(0, 8, 1, 8), "top", "pitch: 32 bytes", RED)
    page.measure(Area(180, 104, 160, 30), "bottom", "ld: 8 floats", RED)
    page.text((260, 20), "columns of 5 floats, aligned to 32 bytes", bold=True)
    return page


def one_head_of_rows() -> Drawing:
    page = Drawing(
        200,
        "A row-major buffer has 3 rows of 6 numbers, each followed by 2 of padding. "
        "With k = 2, head 1 is columns 2 and 3, at the indices 2, 3, 10, 11, 18 and 19.",
    )
    colours = [None, PALE_BLUE, None, PALE_GREY]
    a = page.grid((110, 44), 3, 8, (38, 30), lambda _, c: colours[c // 2], lambda r, c: 8 * r + c)
    for group, name in enumerate(["head 0", "head 1", "head 2", "padding"]):
        page.measure(a.cells(0, 2 * group, 1, 2), "top", name, BLUE if group == 1 else GREY)
    page.outline(a.cells(0, 2, 3, 2), BLUE)
    page.measure(a, "left", "m = 3 words")
    page.measure(a.cells(2, 2, 1, 2), "bottom", "k = 2", BLUE)
    page.text((262, 182), "Row-major: the indices run along the rows.", GREY, SMALL)
    return page
