"""The drawings of "Tensor cores with WMMA"."""

from course.views.drawings.canvas import (
    BLUE,
    GREEN,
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
)


def tensor_core_step() -> Drawing:
    page = Drawing(
        305,
        "An ordinary multiply-add takes one number of A and one of B, and updates one sum. A "
        "tensor-core step takes 16 by 16 halves of A and of B, and updates 16 by 16 float sums.",
    )
    page.text((14, 20), "One thread: 1 multiply-add", anchor="start", bold=True)
    page.text((14, 112), "One warp: 16 × 16 × 16 = 4,096 multiply-adds", anchor="start", bold=True)
    parts = [
        (24, PALE_GREEN, "sum", "sums: floats"),
        (204, PALE_BLUE, "a", "tile of A: halves"),
        (374, PALE_RED, "b", "tile of B: halves"),
    ]
    for x, colour, number, name in parts:
        page.box(Area(x + 36, 42, 40, 32), colour, number)
        tile = page.box(Area(x, 156, 112, 112), colour)
        page.grid((x, 156), 16, 16, 7)
        page.measure(tile, "top", "16 × 16", gap=6)
        page.text((x + 56, 285), name)
    for y in (58, 212):
        page.text((170, y), "+=", size=20)
        page.text((345, y), "×", size=20)
    return page


def fragment_in_lanes() -> Drawing:
    page = Drawing(
        235,
        "A tile of 256 sums is dealt out to the 32 lanes of a warp. Each lane keeps 8 of them in its "
        "registers. Which 8 is not specified.",
    )
    tile = page.grid((16, 58), 16, 16, 8, lambda r, c: PALE_GREEN, title="a tile in memory")
    page.text((80, 202), "256 floats", GREY, SMALL)
    page.text((392, 20), "the fragment, in registers", bold=True)
    for y, lane in ((54, 0), (88, 1), (122, 2), (178, 31)):
        row = page.grid((304, y), 1, 8, 25, lambda r, c: PALE_GREEN)
        page.text((297, row.at(0, 0.5)[1]), f"lane {lane}", size=SMALL, anchor="end")
    page.text((316, 43), "x[0]", GREY, SMALL)
    page.text((491, 43), "x[7]", GREY, SMALL)
    page.text((404, 162), "⋮")
    page.text((404, 219), "32 lanes × 8 floats", GREY, SMALL)
    right = tile.x + tile.width
    page.arrow((right + 10, 104), (240, 104), BLUE)
    page.text((197, 90), "load", BLUE)
    page.arrow((240, 140), (right + 10, 140), RED)
    page.text((197, 154), "store", RED)
    return page


def tile_pointer_and_ldm() -> Drawing:
    page = Drawing(
        345,
        "A row-major matrix of 32 rows and 48 columns. The tile at row 16, column 32 starts at index "
        "800. In memory its rows are runs of 16 elements, which start 48 apart: at 800, 848, 896.",
    )
    whole = page.grid((96, 40), 2, 3, 72, lambda r, c: PALE_BLUE if (r, c) == (1, 2) else None)
    page.measure(whole, "top", "48 columns")
    page.measure(whole, "left", "32 rows")
    tile = page.outline(whole.cells(1, 2), BLUE)
    page.text(tile.at(0.5, 0.5), "the tile")
    page.add("circle", cx=tile.x, cy=tile.y, r=5, fill=RED)
    page.arrow((338, 72), (tile.x + 7, tile.y - 4), RED)
    page.text((344, 62), "row 16, column 32\n16 × 48 + 32 = 800", RED, anchor="start")

    page.text((14, 222), "In memory", anchor="start", bold=True)
    memory = page.grid(
        (22, 266),
        1,
        7,
        (68, 28),
        lambda r, c: PALE_GREY if c % 3 else PALE_BLUE,
        lambda r, c: None if c % 3 else f"row {16 + c // 3}",
    )
    for row in range(3):
        x, y = memory.cells(0, 3 * row).at(0, 0)
        page.text((x, y - 12), 800 + 48 * row, RED if row == 0 else GREY, SMALL, "start")
    page.measure(memory.cells(0, 0, 1, 3), "bottom", "ldm = 48", BLUE)
    page.measure(memory.cells(0, 6), "bottom", "16 wide")
    return page


def tiles_along_k() -> Drawing:
    page = Drawing(
        300,
        "With k = 48, a tile of C takes three steps. The tile of A moves right, and the tile of B moves "
        "down. Each step adds its product to the same sums.",
    )

    def step(row: int, column: int) -> str:
        return f"p = {16 * (row + column)}"

    a = page.grid((60, 222), 1, 3, 58, lambda r, c: PALE_BLUE, step)
    b = page.grid((250, 32), 3, 1, 58, lambda r, c: PALE_RED, step, "B")
    c = page.grid((250, 222), 1, 1, 58, lambda r, c: PALE_GREEN, lambda r, c: "sums")
    page.text((42, a.at(0, 0.5)[1]), "A", bold=True)
    page.arrow((a.x + 20, a.y - 12), (a.x + 154, a.y - 12), BLUE)
    page.text((a.at(0.5, 0)[0], a.y - 27), "right, 16 columns a step", BLUE, SMALL)
    page.arrow((b.x + 72, b.y + 20), (b.x + 72, b.y + 154), RED)
    page.text((b.x + 82, b.y + 80), "down, 16 rows a step", RED, SMALL, "start")
    page.text((c.x + 72, c.y + 20), "one tile of C:\nit stays in registers", GREEN, SMALL, "start")
    return page


def warps_over_tiles() -> Drawing:
    page = Drawing(
        300,
        "C is 48 by 48, or 3 by 3 tiles. Four blocks cover it, each with four warps in a square. The "
        "warps in the last row and the last column have no tile.",
    )
    c = page.grid(
        (84, 44),
        4,
        4,
        60,
        lambda r, c: PALE_GREEN if max(r, c) < 3 else None,
        lambda r, c: f"warp {r % 2 * 2 + c % 2}",
    )
    for block in range(4):
        page.outline(c.cells(block // 2 * 2, block % 2 * 2, 2, 2), BLUE)
    page.measure(c.cells(0, 0, 3, 3), "top", "n = 48")
    page.measure(c.cells(0, 0, 3, 3), "left", "m = 48")
    page.outline(Area(346, 62, 22, 22), BLUE)
    page.text((378, 65), "a block: 4 warps,\n32 × 32 of C", size=SMALL, anchor="start")
    page.box(Area(346, 122, 22, 22), PALE_GREEN)
    page.text((378, 125), "a tile inside C:\n16 × 16", size=SMALL, anchor="start")
    page.box(Area(346, 182, 22, 22))
    page.text((378, 185), "outside C:\nno tile", size=SMALL, anchor="start")
    return page


def ragged_tile_staged() -> Drawing:
    page = Drawing(
        250,
        "With tiles of 4 by 4, the last tile of a 6 by 7 matrix hangs over two edges. Its six elements "
        "are copied to shared memory, the other ten slots get zeros, and the fragment is loaded from there.",
    )

    def element(row: int, column: int) -> int:
        return 3 * row + column + 1

    def exists(row: int, column: int) -> bool:
        return row < 2 and column < 3

    a = page.grid(
        (14, 40),
        6,
        7,
        22,
        lambda r, c: PALE_BLUE if min(r, c) >= 4 else PALE_GREY,
        lambda r, c: element(r - 4, c - 4) if min(r, c) >= 4 else None,
        "A, in global memory",
    )
    page.outline(a.cells(4, 4, 4, 4), RED, dashed=True)
    page.text((146, 232), "the last tile", RED, SMALL)
    shared = page.grid(
        (262, 128),
        4,
        4,
        22,
        lambda r, c: PALE_BLUE if exists(r, c) else PALE_YELLOW,
        lambda r, c: element(r, c) if exists(r, c) else 0,
        "shared memory",
    )
    page.text((shared.at(0.5, 1)[0], 232), "whole and aligned", GREY, SMALL)
    page.box(Area(422, 128, 88, 88), PALE_BLUE, "fragment")
    for x, words in ((198, "copy"), (358, "load")):
        page.arrow((x, 178), (x + 56, 178))
        page.text((x + 28, 163), words, size=SMALL)
    return page


def fragments_reused() -> Drawing:
    page = Drawing(
        290,
        "In one step, one tile of C needs 2 loads for 1 product. A strip of four tiles needs 5 loads for "
        "4 products. A square of four tiles needs 4 loads for 4 products.",
    )
    shapes = [(16, 1, 1), (132, 1, 4), (372, 2, 2)]
    for x, rows, columns in shapes:
        page.grid((x, 86), rows, 1, 38, lambda r, c: PALE_BLUE, lambda r, c: "A")
        page.grid((x + 46, 40), 1, columns, 38, lambda r, c: PALE_RED, lambda r, c: "B")
        page.grid((x + 46, 86), rows, columns, 38, lambda r, c: PALE_GREEN, lambda r, c: "C")
        middle, loads, products = x + 23 + 19 * columns, rows + columns, rows * columns
        page.text((middle, 20), f"{rows} × {columns}", bold=True)
        noun = "product" if products == 1 else "products"
        page.text((middle, 188), f"{loads} loads\n{products} {noun}")
        page.text((middle, 234), f"{loads / products:g} per product", bold=True)
    page.text(
        (260, 270), "One warp, in one step along k. Each square is a 16 × 16 tile.", GREY, SMALL
    )
    return page
