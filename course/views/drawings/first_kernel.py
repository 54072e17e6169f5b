"""The drawings of "Your first kernel"."""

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
)

BLOCK_COLOURS = [PALE_BLUE, PALE_YELLOW, PALE_GREEN]


def host_and_device_memories() -> Drawing:
    page = Drawing(
        270,
        "The numbers 1, 2, 3, 4 are copied from the host's memory to the device's. "
        "Four threads square one each, and 1, 4, 9, 16 are copied back.",
    )
    for area, title in [
        (Area(10, 10, 170, 250), "Host (CPU)"),
        (Area(270, 10, 240, 250), "Device (GPU)"),
    ]:
        page.box(area, PALE_GREY)
        page.text((area.at(0.5, 0)[0], 28), title, bold=True)
    for y, power, fill in [(72, 1, PALE_BLUE), (196, 2, PALE_GREEN)]:
        for x, name in [(26, "x"), (286, "d_x")]:
            page.text((x + (-8 if name == "x" else 160), y + 16), name, size=SMALL, code=True)
            for i in range(4):
                page.box(Area(x + 35 * i, y, 35, 32), fill, (i + 1) ** power)
    page.arrow((168, 88), (284, 88), BLUE)
    page.arrow((284, 212), (168, 212), BLUE)
    for i in range(4):
        middle = 303.5 + 35 * i
        page.arrow((middle, 104), (middle, 194))
        page.box(Area(middle - 12, 135, 24, 24), words=i, size=SMALL)
    page.text((428, 139), "threads\n0 to 3", size=SMALL, anchor="start")
    steps = [(356, 58), (225, 74), (464, 121), (225, 198), (356, 244)]
    names = ["1. allocate", "2. copy in", "3. launch", "4. copy out", "5. free"]
    for place, name in zip(steps, names, strict=True):
        page.text(place, name, BLUE, SMALL, bold=True)
    return page


def _three_blocks(page: Drawing, top: int) -> Grid:
    threads = page.grid(
        (100, top), 1, 12, (34, 30), lambda _, c: BLOCK_COLOURS[c // 4], lambda _, c: c % 4
    )
    for block in range(3):
        page.measure(page.outline(threads.cells(0, 4 * block, 1, 4)), "top", f"block {block}")
    page.text((92, top + 15), "threadIdx.x", size=SMALL, anchor="end", code=True)
    return threads


def blocks_side_by_side() -> Drawing:
    page = Drawing(
        190,
        "Three blocks of four threads lie side by side over twelve elements. "
        "Thread 1 of block 2 has two whole blocks before it, and takes element 9.",
    )
    threads = _three_blocks(page, 40)
    elements = page.grid((100, 116), 1, 12, (34, 30), words=lambda _, c: c)
    page.text((92, 131), "element", size=SMALL, anchor="end")
    for i in range(12):
        ends = threads.cells(0, i).at(0.5, 1), elements.cells(0, i).at(0.5, 0)
        page.arrow(*ends, RED if i == 9 else GREY)
    page.outline(elements.cells(0, 9), RED)
    page.measure(elements.cells(0, 0, 1, 8), "bottom", "2 whole blocks of 4 take 8 elements")
    page.text((423, 165), "8 + 1 = 9", RED, SMALL, bold=True)
    return page


def two_spare_threads() -> Drawing:
    page = Drawing(
        190,
        "Twelve threads lie over an array of ten elements. "
        "The last two are spare, and point at memory that is not part of the array.",
    )
    threads = _three_blocks(page, 40)
    elements = page.grid(
        (100, 116), 1, 12, (34, 30), lambda _, c: PALE_RED if c >= 10 else None, lambda _, c: c
    )
    page.text((92, 131), "element", size=SMALL, anchor="end")
    for i in range(12):
        ends = threads.cells(0, i).at(0.5, 1), elements.cells(0, i).at(0.5, 0)
        page.arrow(*ends, RED if i >= 10 else GREY)
    page.measure(elements.cells(0, 0, 1, 10), "bottom", "the array: n = 10")
    page.measure(page.outline(elements.cells(0, 10, 1, 2), RED, True), "bottom", "not ours", RED)
    return page


def refused_and_sticky_errors() -> Drawing:
    page = Drawing(
        270,
        "After a refused launch, cudaGetLastError reports an error, and later calls work. "
        "After a kernel faults, the next wait reports an error, and so do later calls.",
    )
    calls = [
        "cudaGetLastError()",
        "cudaDeviceSynchronize()",
        "cudaMalloc(...)",
        "a correct launch",
    ]
    stories = {
        "The launch\nis refused": ["error", "success", "success", "runs"],
        "The kernel starts,\nand then faults": ["success", "error", "the same error", "never runs"],
    }
    page.text((44, 38), "then the host tries", GREY, SMALL, "start")
    page.arrow((24, 66), (24, 222), GREY)
    page.text((24, 236), "time", GREY, SMALL)
    for row, call in enumerate(calls):
        page.text((44, 84 + 42 * row), call, size=SMALL, anchor="start", code=row < 3)
    for x, (title, results) in zip((236, 378), stories.items(), strict=True):
        page.text((x + 64, 22), title, bold=True)
        for row, result in enumerate(results):
            fill = PALE_GREEN if result in ("success", "runs") else PALE_RED
            page.box(Area(x, 66 + 42 * row, 128, 36), fill, result)
    page.outline(Area(375, 105, 134, 126), RED)
    page.text((442, 248), "sticky", RED, bold=True)
    return page


def blocks_over_a_matrix() -> Drawing:
    page = Drawing(
        270,
        "Six blocks, each 4 threads wide and 2 high, cover a matrix of 3 rows and 10 columns. "
        "Each element shows its index in memory. Row 2, column 5 is at index 25.",
    )
    cover = page.grid(
        (70, 70),
        4,
        12,
        35,
        lambda r, c: PALE_BLUE if r < 3 and c < 10 else None,
        lambda r, c: r * 10 + c if r < 3 and c < 10 else None,
    )
    for x in range(3):
        page.measure(cover.cells(0, 4 * x, 1, 4), "top", f"blockIdx.x = {x}", gap=30)
        for y in range(2):
            page.outline(cover.cells(2 * y, 4 * x, 2, 4))
    for col in range(12):
        page.text((cover.cells(0, col).at(0.5, 0)[0], 58), col, GREY, SMALL)
    for row in range(4):
        page.text((58, cover.cells(row, 0).at(0, 0.5)[1]), row, GREY, SMALL)
    page.text((52, 58), "col", GREY, SMALL)
    page.text((26, 140), "row", GREY, SMALL)
    page.outline(cover.cells(2, 5), RED)
    page.text((280, 230), "Each number in the matrix is an index in memory.", size=SMALL)
    page.text((280, 250), "Thick lines are blocks. An empty cell is a spare thread.", size=SMALL)
    return page
