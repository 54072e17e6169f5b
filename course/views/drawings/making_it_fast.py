"""The drawings of "Making it fast"."""

import math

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
    PURPLE,
    RED,
    SMALL,
    Area,
    Drawing,
    Point,
)

# An H100's rates, as the lesson's text gives them: TB/s, and TFLOP/s.
L1_BANDWIDTH, L2_BANDWIDTH, MEMORY_BANDWIDTH, PEAK = 33, 7.7, 3.0, 61.4


def sectors_of_a_row_and_a_column() -> Drawing:
    page = Drawing(
        250,
        "Eight lanes that read along a row of a row-major matrix touch one sector. "
        "Eight that read down a column touch eight.",
    )
    for left, title, lanes, cost in [
        (14, "along a row", [(0, lane) for lane in range(8)], "8 floats used\n1 sector moved"),
        (266, "down a column", [(lane, 0) for lane in range(8)], "8 floats used\n8 sectors moved"),
    ]:
        matrix = page.grid((left, 34), 8, 16, (15, 17), title=title)
        for row in sorted({row for row, _ in lanes}):
            page.box(matrix.cells(row, 0, 1, 8), PALE_RED)
        for lane, place in enumerate(lanes):
            page.box(matrix.cells(*place), PALE_BLUE, lane, SMALL)
        page.line(matrix.at(0.5, 0), matrix.at(0.5, 1))
        page.measure(matrix.cells(7, 8, 1, 8), "bottom", "a sector")
        page.text((left + 4, 188), cost, anchor="start")
    for left, fill, words in [
        (70, PALE_BLUE, "read by this lane"),
        (270, PALE_RED, "moved, but not used"),
    ]:
        page.box(Area(left, 226, 15, 15), fill, 0 if fill == PALE_BLUE else "", SMALL)
        page.text((left + 22, 234), words, size=SMALL, anchor="start")
    return page


def levels_of_memory() -> Drawing:
    page = Drawing(
        300,
        "Main memory feeds the L2 cache at 3.0 TB/s. L2 feeds each multiprocessor's L1 cache and "
        "shared memory at 7.7 TB/s in all. Those feed the registers at 33 TB/s in all.",
    )
    memory = page.box(Area(14, 250, 370, 38), PALE_GREY, "main memory: 80 GB")
    cache = page.box(Area(54, 176, 290, 38), PALE_GREEN, "L2 cache: 50 MB")
    page.arrow(memory.at(0.5, 0), cache.at(0.5, 1))
    for left in (14, 214):
        page.outline(Area(left, 30, 170, 112), GREY, dashed=True)
        page.text((left + 85, 17), "a multiprocessor", GREY, SMALL)
        registers = page.box(Area(left + 10, 38, 150, 28), PALE_YELLOW, "registers")
        near = page.box(
            Area(left + 10, 94, 150, 40), PALE_BLUE, "L1 cache and\nshared memory", SMALL
        )
        page.arrow(near.at(0.5, 0), registers.at(0.5, 1))
        page.arrow((left + 85, cache.y), near.at(0.5, 1))
    page.text((199, 84), "…")
    page.text((452, 17), "bandwidth, for\nthe whole GPU", GREY, SMALL)
    for y, rate in [(80, L1_BANDWIDTH), (159, L2_BANDWIDTH), (232, MEMORY_BANDWIDTH)]:
        page.text((452, y), f"{rate} TB/s", bold=True)
    return page


def a_roof_for_each_level() -> Drawing:
    page = Drawing(
        330,
        "Speed against intensity. Three sloping roofs, for L1, L2 and main memory, meet a flat one at "
        "61.4 TFLOP/s. At an intensity of 0.25, L1 allows 8.3 TFLOP/s, and the untiled kernel was "
        "measured at 4.3. With no caches, main memory would allow only 0.75.",
    )
    plot = Area(56, 34, 446, 244)

    def place(intensity: float, speed: float) -> Point:
        """Across from 1/8 to 64, and up from 1/4 to 128. Each is nine doublings."""
        return plot.at(math.log2(intensity * 8) / 9, 1 - math.log2(speed * 4) / 9)

    page.line(plot.at(0, 0), plot.at(0, 1), GREY)
    page.line(plot.at(0, 1), plot.at(1, 1), GREY)
    for tick in (0.25, 1, 4, 16, 64):
        page.text((place(tick, 1)[0], 291), tick, GREY, SMALL)
        page.text((50, place(1, tick)[1]), tick, GREY, SMALL, "end")
    page.text((279, 314), "intensity: FLOPs for each byte that the level delivers", size=SMALL)
    page.text((12, 18), "TFLOP/s", size=SMALL, anchor="start")

    for bandwidth, colour, name, label in [
        (L1_BANDWIDTH, BLUE, "L1 and shared", (0.33, 38)),
        (L2_BANDWIDTH, GREEN, "L2", (2, 23)),
        (MEMORY_BANDWIDTH, PURPLE, "main memory", (8.5, 10)),
    ]:
        page.line(place(1 / 8, bandwidth / 8), place(PEAK / bandwidth, PEAK), colour)
        page.text(place(*label), name, colour, bold=True)
    page.line(place(PEAK / L1_BANDWIDTH, PEAK), place(64, PEAK), RED)
    page.text(place(12, 90), f"peak arithmetic: {PEAK}", RED, bold=True)

    page.line(place(0.25, 0.25), place(0.25, 8.3), GREY, dashed=True)
    for speed, colour in [(8.3, BLUE), (4.3, INK), (0.75, PURPLE)]:
        x, y = place(0.25, speed)
        page.add("circle", cx=x, cy=y, r=4, fill=colour)
    page.text(place(0.19, 10.5), "8.3", BLUE, SMALL)
    page.text(place(0.3, 0.6), "0.75, if there were no caches", PURPLE, SMALL, "start")
    page.text(
        place(1.6, 1.5),
        "the untiled kernel: 4.3 measured,\nat its intensity for L1",
        size=SMALL,
        anchor="start",
    )
    page.arrow(place(1.5, 1.5), place(0.28, 4.1))
    return page


def what_a_tile_loads() -> Drawing:
    page = Drawing(
        250,
        "For one value of p, a tile of 4 rows and 2 columns of C needs 4 elements of A and 2 of B. "
        "Those 6 loads feed 8 multiply-adds.",
    )
    a = page.grid(
        (60, 124), 4, 3, 26, lambda _, p: PALE_BLUE if p == 1 else None, title="4 rows of A"
    )
    b = page.grid(
        (180, 30), 3, 2, 26, lambda p, _: PALE_GREEN if p == 1 else None, title="2 columns of B"
    )
    c = page.grid((180, 124), 4, 2, 26, lambda *_: PALE_YELLOW, lambda *_: "+=")
    page.outline(a.cells(0, 1, 4, 1), BLUE)
    page.outline(b.cells(1, 0, 1, 2), GREEN)
    page.text((a.at(0.5, 1)[0], 240), "column p", BLUE, SMALL)
    page.text((172, b.at(0, 0.5)[1]), "row p", GREEN, SMALL, "end")
    page.text((c.at(0.5, 1)[0], 240), "the tile of C", size=SMALL)
    page.text((290, 124), "For one value of p:", anchor="start", bold=True)
    page.text((290, 152), "6 floats are loaded,\nand 8 sums grow.", anchor="start")
    return page


def a_threads_register_tile() -> Drawing:
    page = Drawing(
        280,
        "Left: a thread's 16 elements lie 16 apart in its block's 64 by 64 part of C. Right: 4 values "
        "from A's tile and 4 from B's give all 16 products.",
    )
    block = page.grid((44, 64), 4, 4, 42)
    page.text((128, 20), "where its 16 sums belong", bold=True)
    for row in range(4):
        page.text((38, block.cells(row, 0).y + 15), 16 * row + 5, GREY, SMALL, "end")
        page.text((block.cells(0, row).x + 8, 52), 16 * row + 2, GREY, SMALL)
        for column in range(4):
            patch = block.cells(row, column)
            page.add("rect", x=patch.x + 5, y=patch.y + 12, width=6, height=6, fill=INK)
    page.text(
        (128, 248),
        "the block's 64 \N{MULTIPLICATION SIGN} 64 of C,\nfor tx = 2 and ty = 5",
        size=SMALL,
    )

    from_a, from_b = [1, 2, 3, 4], [1, 10, 100, 1000]
    page.text((392, 20), "what they gain for one p", bold=True)
    page.grid((290, 104), 4, 1, (34, 32), lambda *_: PALE_BLUE, lambda i, _: from_a[i])
    page.grid((336, 60), 1, 4, (42, 32), lambda *_: PALE_GREEN, lambda _, j: from_b[j])
    page.grid(
        (336, 104), 4, 4, (42, 32), lambda *_: PALE_YELLOW, lambda i, j: from_a[i] * from_b[j]
    )
    page.text((303, 92), "from A", BLUE, SMALL)
    page.text((420, 48), "from B", GREEN, SMALL)
    page.text((400, 248), "8 reads of shared memory,\n16 multiply-adds", size=SMALL)
    return page


def four_floats_a_thread() -> Drawing:
    page = Drawing(
        130,
        "An array of 10 floats. Threads 0 and 1 each have four. Thread 2 has only two, and a float4 "
        "there would run past the end.",
    )
    fills = [PALE_BLUE, PALE_GREEN, PALE_RED]
    array = page.grid((20, 44), 1, 10, (40, 32), lambda _, i: fills[i // 4], lambda _, i: i)
    for thread, words in enumerate(["one float4", "one float4", "two floats"]):
        own = page.outline(array.cells(0, 4 * thread, 1, 4), dashed=thread == 2)
        page.text((own.at(0.5, 0)[0], 26), f"thread {thread}", bold=True)
        page.measure(array.cells(0, 4 * thread, 1, min(4, 10 - 4 * thread)), "bottom", words)
    page.text(array.cells(0, 10, 1, 2).at(0.5, 0.5), "past the end", RED, SMALL)
    return page


def where_a_float4_may_start() -> Drawing:
    page = Drawing(
        190,
        "A float4 at index 4 starts at byte 16, and is aligned. One at index 9 starts at byte 36, and "
        "is not.",
    )
    array = page.grid(
        (56, 66), 1, 16, (28, 30), lambda _, i: PALE_GREY if i // 4 % 2 else None, lambda _, i: i
    )
    page.text((48, 81), "index", GREY, SMALL, "end")
    page.text((40, 44), "byte", GREY, SMALL, "end")
    for index in range(0, 16, 4):
        x = array.cells(0, index).x
        page.line((x, 54), (x, 96))
        page.text((x, 44), 4 * index, size=SMALL)
    page.text((260, 16), "A float4 may start only at a mark", bold=True)
    for index, fill, words in [
        (4, PALE_GREEN, "byte 16:\naligned"),
        (9, PALE_RED, "byte 36:\nnot aligned"),
    ]:
        load = page.box(Area(array.cells(0, index).x, 106, 4 * 28, 28), fill, "float4")
        page.text((load.at(0.5, 1)[0], 152), words)
    return page


def words_in_their_banks() -> Drawing:
    page = Drawing(
        230,
        "A shared memory with 8 banks. Eight threads that use words 0 to 7 need one pass. If they use "
        "every second word, two words fall in each of four banks, and they need two passes.",
    )
    for left, stride, passes in [
        (44, 1, "1 word in each bank:\n1 pass"),
        (290, 2, "2 words in one bank:\n2 passes"),
    ]:
        words = page.grid((left, 70), 3, 8, 27, words=lambda row, bank: 8 * row + bank)
        page.text((words.at(0.5, 0)[0], 20), f"stride {stride}", bold=True)
        for thread in range(8):
            page.text((words.cells(0, thread).at(0.5, 0)[0], 56), thread, GREY, SMALL)
            word = stride * thread
            cell = words.cells(*divmod(word, 8))
            page.outline(page.box(cell, PALE_BLUE if stride == 1 else PALE_RED, word, SMALL))
        page.text((words.at(0.5, 0)[0], 180), passes)
    page.text((40, 56), "bank", GREY, SMALL, "end")
    page.text((40, 110), "word", GREY, SMALL, "end")
    return page
