"""The drawings of "Level-3 BLAS"."""

from course.views.drawings.canvas import (
    BLUE,
    GREY,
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

TIMES, MINUS = "\N{MULTIPLICATION SIGN}", "\N{MINUS SIGN}"
OPENING = [[2, 0, 0], [3, 4, 0], [5, 6, 7]]


def _is_inside(uplo: str, row: int, column: int) -> bool:
    return row >= column if uplo == "L" else row <= column


def _triangle(
    drawing: Drawing,
    corner: Point,
    stored: list[list[int]],
    uplo: str,
    title: str,
    unit: bool = False,
    colour: str = PALE_BLUE,
) -> Grid:
    """The matrix that `stored` stands for under these flags."""

    def fill(row: int, column: int) -> str | None:
        if unit and row == column:
            return PALE_YELLOW
        return colour if _is_inside(uplo, row, column) else None

    def value(row: int, column: int) -> int:
        if unit and row == column:
            return 1
        return stored[row][column] if _is_inside(uplo, row, column) else 0

    return drawing.grid(corner, 3, 3, 30, fill, value, title)


def _shape(drawing: Drawing, corner: Point, side: int, uplo: str, title: str) -> Grid:
    """A triangle with no numbers."""
    return drawing.grid(
        corner,
        side,
        side,
        20,
        lambda *at: PALE_BLUE if _is_inside(uplo, *at) else None,
        title=title,
    )


def _full(
    drawing: Drawing, corner: Point, rows: int, columns: int, title: str, colour: str = PALE_GREY
) -> Grid:
    return drawing.grid(corner, rows, columns, 20, lambda *_: colour, title=title)


def _caption(drawing: Drawing, area: Area, words: str, colour: str = GREY) -> None:
    drawing.text((area.at(0.5, 0)[0], area.y + area.height + 16), words, colour, SMALL)


def level3_triangular() -> Drawing:
    drawing = Drawing(
        170,
        "A lower triangular matrix has zeros above its diagonal, and an upper triangular one has "
        "zeros below it. The diagonal belongs to both triangles.",
    )
    numbers = [[2, 8, 1], [3, 4, 9], [5, 6, 7]]
    for x, uplo, title, zeros in (100, "L", "lower", "above"), (330, "U", "upper", "below"):
        matrix = _triangle(drawing, (x, 38), numbers, uplo, f"{title} triangular")
        _caption(drawing, matrix, f"zeros {zeros} the diagonal")
    return drawing


def level3_row_major() -> Drawing:
    drawing = Drawing(
        270,
        "A row-major lower triangle lies in memory as 2 0 0 3 4 0 5 6 7. cuBLAS reads that column by "
        "column, and sees an upper triangle. Its lower triangle holds only the diagonal 2, 4, 7.",
    )
    colours, flat = [PALE_BLUE, PALE_RED, PALE_GREEN], [x for row in OPENING for x in row]
    yours = drawing.grid(
        (30, 38), 3, 3, 30, lambda r, _: colours[r], lambda r, c: OPENING[r][c], "your array"
    )
    memory = drawing.grid((35, 200), 1, 9, 30, lambda _, i: colours[i // 3], lambda _, i: flat[i])
    seen = drawing.grid(
        (215, 38), 3, 3, 30, lambda _, c: colours[c], lambda r, c: OPENING[c][r], "cuBLAS sees"
    )
    transposed = [list(column) for column in zip(*OPENING, strict=True)]
    used = _triangle(drawing, (400, 38), transposed, "L", "LOWER keeps", colour=PALE_YELLOW)
    drawing.arrow(yours.at(0.5, 1.05), (75, 195), GREY)
    drawing.arrow((260, 195), seen.at(0.5, 1.05), GREY)
    drawing.arrow(seen.at(1.1, 0.5), used.at(-0.1, 0.5), GREY)
    drawing.text((84, 164), "row by row", GREY, SMALL, "start")
    drawing.text((269, 156), "column\nby column", GREY, SMALL, "start")
    _caption(drawing, memory, "memory")
    _caption(drawing, used, "3, 5 and 6 are lost.", RED)
    return drawing


def level3_flags() -> Drawing:
    drawing = Drawing(
        300,
        "One stored array stands for three matrices. LOWER keeps its lower triangle, and UPPER its "
        "upper one. LOWER with UNIT also puts ones in place of the diagonal.",
    )
    numbers = [[2, 8, 1], [3, 4, 9], [5, 6, 7]]
    stored = drawing.grid(
        (215, 36), 3, 3, 30, lambda *_: PALE_GREY, lambda r, c: numbers[r][c], "what is stored"
    )
    readings = [("L", "LOWER, NON_UNIT"), ("U", "UPPER, NON_UNIT"), ("L", "LOWER, UNIT")]
    for place, (uplo, flags) in enumerate(readings):
        matrix = _triangle(drawing, (50 + 165 * place, 176), numbers, uplo, "", unit=place == 2)
        drawing.arrow(stored.at(0.2 + 0.3 * place, 1.04), matrix.at(0.5, -0.06), GREY)
        _caption(drawing, matrix, flags, BLUE)
    return drawing


def level3_sides() -> Drawing:
    drawing = Drawing(
        270,
        "B and C are 2 by 4. On the left of B, the triangle A must be 2 by 2. On the right of B, it "
        "must be 4 by 4.",
    )
    left = _shape(drawing, (160, 44), 2, "L", "A")
    first_b = _full(drawing, (250, 44), 2, 4, "B")
    second_b = _full(drawing, (120, 170), 2, 4, "B")
    right = _shape(drawing, (250, 150), 4, "L", "A")
    for y, side in (44, "LEFT"), (170, "RIGHT"):
        c = _full(drawing, (380, y), 2, 4, "C", PALE_YELLOW)
        drawing.text((24, y + 20), side, anchor="start", bold=True)
        drawing.text((225, y + 20), TIMES, size=20)
        drawing.text((355, y + 20), "=", size=20)
        _caption(drawing, c, f"2 {TIMES} 4")
    for b in first_b, second_b:
        _caption(drawing, b, f"2 {TIMES} 4")
    _caption(drawing, left, f"2 {TIMES} 2", BLUE)
    _caption(drawing, right, f"4 {TIMES} 4", BLUE)
    return drawing


def level3_transposed() -> Drawing:
    drawing = Drawing(
        290,
        "You want a 2 by 3 B times an upper triangle U. cuBLAS sees every matrix transposed, so it "
        "must multiply a lower triangle by a 3 by 2 matrix, with the triangle on the left.",
    )
    _full(drawing, (170, 50), 2, 3, "B")
    upper = _shape(drawing, (280, 40), 3, "U", "U")
    c = _full(drawing, (390, 50), 2, 3, "C", PALE_YELLOW)
    lower = _shape(drawing, (170, 186), 3, "L", "Uᵀ")
    _full(drawing, (290, 186), 3, 2, "Bᵀ")
    seen_c = _full(drawing, (400, 186), 3, 2, "Cᵀ", PALE_YELLOW)
    for y, words in (70, "you want"), (216, "cuBLAS sees"):
        drawing.text((20, y), words, anchor="start", bold=True)
        drawing.text((255, y), TIMES, size=20)
        drawing.text((365, y), "=", size=20)
    _caption(drawing, upper, "right, upper", BLUE)
    _caption(drawing, lower, "left, lower", BLUE)
    _caption(drawing, c, f"2 {TIMES} 3")
    _caption(drawing, seen_c, f"3 {TIMES} 2")
    drawing.arrow((60, 90), (60, 196), GREY)
    drawing.text((70, 143), "transpose", GREY, SMALL, "start")
    return drawing


def level3_in_place() -> Drawing:
    drawing = Drawing(
        220,
        "One array starts as 2, 43, 765. Row by row, each number is replaced by an element of the "
        "solution, until it holds 1, 10, 100.",
    )
    b, x = [2, 43, 765], [1, 10, 100]
    for solved, title in enumerate(["start", "row 0", "row 1", "row 2"]):
        drawing.text((65 + 130 * solved, 26), title, bold=True)
        for row in range(3):
            colour, value = (PALE_YELLOW, x[row]) if row < solved else (PALE_GREY, b[row])
            cell = drawing.box(Area(38 + 130 * solved, 42 + 36 * row, 54, 36), colour, value)
            if row == solved - 1:
                drawing.arrow(cell.at(-1.3, 0.5), cell.at(-0.1, 0.5), BLUE)
    drawing.text((65, 170), "B", bold=True)
    drawing.text((455, 170), "X", bold=True)
    drawing.text((260, 196), "It is the same array all the way.", GREY, SMALL)
    return drawing


def level3_lu() -> Drawing:
    drawing = Drawing(
        180,
        "One array holds both factors. L is the part below the diagonal, with ones on its diagonal "
        "that are not stored. U is the diagonal and the part above it.",
    )
    lu = [[2, 8, 1], [3, 4, 9], [5, 6, 7]]
    stored = drawing.grid(
        (215, 38),
        3,
        3,
        30,
        lambda r, c: PALE_BLUE if r > c else PALE_GREEN,
        lambda r, c: lu[r][c],
        "the array lu",
    )
    lower = _triangle(drawing, (40, 38), lu, "L", "L", unit=True)
    upper = _triangle(drawing, (390, 38), lu, "U", "U", colour=PALE_GREEN)
    drawing.arrow(stored.at(-0.1, 0.5), lower.at(1.1, 0.5), GREY)
    drawing.arrow(stored.at(1.1, 0.5), upper.at(-0.1, 0.5), GREY)
    _caption(drawing, lower, "Its ones are\nnot stored.")
    return drawing


def level3_hermitian() -> Drawing:
    drawing = Drawing(
        210,
        "A Hermitian matrix has a real diagonal. Each element above the diagonal is the conjugate of "
        "its mirror image below: 1 + 3i above, and 1 - 3i below. So only one triangle is stored.",
    )
    whole = [
        ["2", "1 + 3i", f"4 {MINUS} i"],
        [f"1 {MINUS} 3i", "5", "6 + 2i"],
        ["4 + i", f"6 {MINUS} 2i", "7"],
    ]

    def fill(row: int, column: int) -> str:
        return PALE_YELLOW if row == column else PALE_BLUE if row > column else PALE_RED

    stored = drawing.grid(
        (30, 40),
        3,
        3,
        (62, 38),
        lambda r, c: fill(r, c) if r >= c else PALE_GREY,
        lambda r, c: whole[r][c] if r >= c else "not read",
        "stored, with LOWER",
    )
    meant = drawing.grid(
        (304, 40), 3, 3, (62, 38), fill, lambda r, c: whole[r][c], "what it stands for"
    )
    drawing.arrow(stored.at(1.06, 0.5), meant.at(-0.06, 0.5), GREY)
    for row, column in (1, 0), (0, 1):
        drawing.outline(meant.cells(row, column), BLUE)
    _caption(drawing, stored, "The diagonal is real.")
    _caption(drawing, meant, "Mirror images are conjugates.", BLUE)
    return drawing


def level3_herk() -> Drawing:
    drawing = Drawing(
        200,
        "An n by k matrix A times its conjugate transpose gives an n by n matrix C. herk writes one "
        "triangle of C, and leaves the other alone.",
    )
    a = _full(drawing, (60, 44), 5, 3, "A")
    _full(drawing, (170, 64), 3, 5, "Aᴴ")
    c = _shape(drawing, (320, 44), 5, "L", "C")
    drawing.text((145, 94), TIMES, size=20)
    drawing.text((295, 94), "=", size=20)
    drawing.measure(a, "left", "n")
    drawing.measure(a, "bottom", "k")
    drawing.text((430, 62), "left alone", GREY, SMALL, "start")
    _caption(drawing, c, "written, with LOWER", BLUE)
    return drawing
