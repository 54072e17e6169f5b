"""The drawings of "Batched gemm with a shared B"."""

from itertools import pairwise

from course.views.drawings.canvas import (
    BLUE,
    GREEN,
    GREY,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_PURPLE,
    PALE_RED,
    PALE_YELLOW,
    RED,
    SMALL,
    Area,
    Drawing,
    Grid,
)

ENTRIES = [PALE_BLUE, PALE_RED, PALE_GREEN, PALE_PURPLE]
TIMES = "\N{MULTIPLICATION SIGN}"


def _entries(drawing: Drawing, x: int, y: int, name: str, wide: int = 96) -> Grid:
    """Four matrices, one after another in memory."""
    return drawing.grid(
        (x, y), 1, 4, (wide, 30), lambda _, i: ENTRIES[i], lambda _, i: f"{name}[{i}]"
    )


def _slots(drawing: Drawing, x: int, y: int, addresses: list[str]) -> Grid:
    return drawing.grid((x, y), 1, len(addresses), (96, 28), words=lambda _, i: addresses[i])


def _name(drawing: Drawing, area: Area, name: str) -> None:
    drawing.text((area.x - 10, area.at(0, 0.5)[1]), name, anchor="end", code=True)


def batched_one_b() -> Drawing:
    drawing = Drawing(
        250,
        "A batch of four products. Each has its own entry of A and its own entry of C, and all four "
        "use the same B.",
    )
    b = drawing.box(Area(225, 95, 70, 70), PALE_YELLOW, "B")
    for i, colour in enumerate(ENTRIES):
        a = drawing.box(Area(60, 36 + 50 * i, 70, 38), colour, f"A[{i}]")
        c = drawing.box(Area(390, a.y, 70, 38), colour, f"C[{i}]")
        drawing.arrow(a.at(1.05, 0.5), b.at(-0.05, 0.2 + 0.2 * i), GREY)
        drawing.arrow(b.at(1.05, 0.2 + 0.2 * i), c.at(-0.05, 0.5), GREY)
    for x, y, rows, columns in (95, 20, "m", "k"), (260, 79, "k", "n"), (425, 20, "m", "n"):
        drawing.text((x, y), f"{rows} {TIMES} {columns}", GREY, SMALL)
    drawing.text((260, 230), "C[i] = A[i] @ B", code=True)
    return drawing


def batched_pointer_arrays() -> Drawing:
    drawing = Drawing(
        290,
        "The four slots of d_As hold the addresses of four entries, which are 9 elements apart. The "
        "four slots of d_Bs all hold the address of the one B.",
    )
    to_a = _slots(drawing, 90, 36, ["d_A", "d_A + 9", "d_A + 18", "d_A + 27"])
    a = _entries(drawing, 90, 100, "A")
    to_b = _slots(drawing, 90, 170, ["d_B"] * 4)
    b = drawing.box(Area(234, 244, 96, 30), PALE_YELLOW, "B", SMALL)
    for i in range(4):
        drawing.text(to_a.cells(0, i).at(0.5, -0.5), f"slot {i}", GREY, SMALL)
        drawing.arrow(to_a.cells(0, i).at(0.5, 1), a.cells(0, i).at(0.05, -0.05), BLUE)
        drawing.arrow(to_b.cells(0, i).at(0.5, 1), b.at(0.05 + 0.14 * i, -0.05), BLUE)
    for area, name in (to_a, "d_As"), (a, "d_A"), (to_b, "d_Bs"), (b, "d_B"):
        _name(drawing, area, name)
    return drawing


def batched_address_or_data() -> Drawing:
    drawing = Drawing(
        250,
        "The host variable d_B holds the address of B, which is on the device. A copy from &d_B puts "
        "that address in a slot. A copy from d_B puts B's first number, 1.0, there.",
    )
    drawing.text((110, 20), "host", bold=True)
    drawing.text((370, 20), "device", bold=True)
    drawing.line((215, 10), (215, 92), GREY, dashed=True)
    variable = drawing.box(Area(55, 56, 110, 30), PALE_BLUE, "B's address", SMALL)
    b = drawing.grid((262, 56), 1, 9, (27, 30), lambda *_: PALE_YELLOW, lambda _, i: f"{i + 1:.1f}")
    drawing.text((110, 44), "the variable d_B", GREY, SMALL)
    drawing.text((383, 44), "B", GREY, SMALL)
    drawing.arrow(variable.at(1, 0.5), b.at(-0.01, 0.5), BLUE)
    right = drawing.box(Area(250, 200, 110, 30), PALE_BLUE, "B's address", SMALL)
    wrong = drawing.box(Area(250, 140, 110, 30), PALE_YELLOW, "1.0", SMALL)
    drawing.arrow(variable.at(0.5, 1), right.at(-0.02, 0.5), GREEN, bend=-30)
    drawing.arrow(drawing.outline(b.cells(0, 0), RED).at(0.5, 1), wrong.at(0.23, -0.05), RED)
    drawing.text((20, 200), "copy from &d_B", GREEN, SMALL, "start", code=True)
    drawing.text((286, 114), "copy from d_B", RED, SMALL, "start", code=True)
    drawing.text((370, 155), "a slot with a number", RED, SMALL, "start")
    drawing.text((370, 215), "a slot with an address", GREEN, SMALL, "start")
    return drawing


def batched_picks() -> Drawing:
    drawing = Drawing(
        200,
        "A pool has four entries of 6 elements each. With the picks 2, 0 and 3, the three slots hold "
        "d_a + 12, d_a + 0 and d_a + 18.",
    )
    picks = [2, 0, 3]
    slots = _slots(drawing, 138, 40, [f"d_a + {6 * pick}" for pick in picks])
    pool = _entries(drawing, 90, 130, "a")
    for i, pick in enumerate(picks):
        drawing.text(slots.cells(0, i).at(0.5, -0.5), f"picks[{i}] = {pick}", GREY, SMALL)
        drawing.arrow(slots.cells(0, i).at(0.5, 1), pool.cells(0, pick).at(0.03, -0.05), BLUE)
    for i in range(4):
        drawing.text(pool.cells(0, i).at(0, 1.5), 6 * i, GREY, SMALL)
    drawing.text((76, 175), "element", GREY, SMALL, "end")
    _name(drawing, slots, "d_as")
    _name(drawing, pool, "d_a")
    return drawing


def batched_strides() -> Drawing:
    drawing = Drawing(
        230,
        "With a stride of 9, the entries of A start at elements 0, 9, 18 and 27. With a stride of 0, "
        "every product starts at element 0 of the one B.",
    )
    a = _entries(drawing, 110, 56, "A")
    for i in range(4):
        drawing.text(a.cells(0, i).at(0, 1.5), 9 * i, GREY, SMALL)
    for i in range(3):
        drawing.arrow(a.cells(0, i).at(0.02, -0.1), a.cells(0, i).at(0.98, -0.1), BLUE, bend=16)
        drawing.text(a.cells(0, i).at(0.5, -1.05), "+ 9", BLUE, SMALL)
    b = drawing.box(Area(110, 166, 96, 30), PALE_YELLOW, "B", SMALL)
    drawing.arrow(b.at(-0.06, -0.1), b.at(0.08, -0.1), BLUE, bend=24)
    drawing.text(b.at(0.3, -0.7), "+ 0", BLUE, SMALL)
    drawing.text(b.at(0, 1.5), 0, GREY, SMALL)
    drawing.text((222, 181), "All four products start here.", anchor="start")
    for area, stride in (a, 9), (b, 0):
        drawing.text((14, area.y + 15), f"stride {stride}", anchor="start", bold=True)
    return drawing


def batched_fold() -> Drawing:
    drawing = Drawing(
        290,
        "Four 3 by 3 entries of A, one above another, make one 12 by 3 matrix. That times B is one "
        "12 by 3 matrix, which holds the four entries of C.",
    )
    a = drawing.grid((100, 40), 12, 3, 19, lambda row, _: ENTRIES[row // 3], title=f"12 {TIMES} 3")
    drawing.grid((232, 125), 3, 3, 19, lambda *_: PALE_YELLOW, title="B")
    c = drawing.grid((363, 40), 12, 3, 19, lambda row, _: ENTRIES[row // 3], title=f"12 {TIMES} 3")
    drawing.text((195, 154), TIMES, size=20)
    drawing.text((326, 154), "=", size=20)
    for i in range(4):
        drawing.measure(a.cells(3 * i, 0, 3, 3), "left", f"A[{i}]")
        drawing.measure(c.cells(3 * i, 0, 3, 3), "right", f"C[{i}]")
    for tall in a, c:
        drawing.outline(tall.cells(4, 0, 1, 3))
    drawing.text((260, 232), "A row of A, times B,\ngives the same row of C.", size=SMALL)
    return drawing


def batched_even_rows() -> Drawing:
    drawing = Drawing(
        250,
        "Two row-major 3 by 3 entries in memory. With no gap, their rows start at 0, 3, 6, 9, 12 and "
        "15, so every step is 3. With a gap of one element between them, one step is 4.",
    )
    for y, gap, title in (72, 0, "No gap: it folds."), (192, 1, "A gap: it does not fold."):
        fills = [ENTRIES[0]] * 9 + [PALE_GREY] * gap + [ENTRIES[1]] * 9
        starts = [entry * (9 + gap) + 3 * row for entry in range(2) for row in range(3)]
        drawing.text((22, y - 52), title, anchor="start", bold=True)
        for at, fill in enumerate(fills):
            drawing.box(Area(22 + 25 * at, y, 25, 26), fill, at if at in starts else "", SMALL)
        for start, end in pairwise(starts):
            colour = BLUE if end - start == 3 else RED
            drawing.arrow((37 + 25 * start, y - 2), (32 + 25 * end, y - 2), colour, bend=13)
            drawing.text((34 + 12.5 * (start + end), y - 26), f"+ {end - start}", colour, SMALL)
        for entry in range(2):
            drawing.text((134 + 25 * entry * (9 + gap), y + 39), f"A[{entry}]", GREY, SMALL)
    return drawing


def batched_empty_tiles() -> Drawing:
    drawing = Drawing(
        240,
        "Tiles of 12 by 12. In a batch, each of four 3 by 3 entries has a tile of its own, which is "
        "nearly empty. Folded, the four entries share one tile.",
    )
    for i, colour in enumerate(ENTRIES):
        tile = drawing.grid((60 + 94 * (i % 2), 40 + 94 * (i // 2)), 12, 12, 7)
        drawing.box(tile.cells(0, 0, 3, 3), colour)
    folded = drawing.grid((350, 87), 12, 12, 7)
    for i, colour in enumerate(ENTRIES):
        drawing.box(folded.cells(3 * i, 0, 3, 3), colour)
    drawing.text((149, 22), "a batch: 4 tiles", bold=True)
    drawing.text((392, 69), "folded: 1 tile", bold=True)
    return drawing


def batched_on_chip() -> Drawing:
    drawing = Drawing(
        270,
        "A block loads B from global memory into shared memory once, and all its threads read it "
        "there. Each thread loads its own row of A once, into local variables.",
    )
    drawing.box(Area(14, 14, 492, 150), PALE_GREY)
    drawing.text((26, 32), "one block, on the chip", anchor="start", bold=True)
    shared = drawing.box(Area(26, 102, 110, 48), PALE_YELLOW, "B, in shared\nmemory", SMALL)
    b = drawing.box(Area(26, 210, 110, 28), PALE_YELLOW, "B", SMALL)
    drawing.arrow(b.at(0.2, 0), shared.at(0.2, 1.03), RED)
    drawing.text((56, 187), "once a block", RED, SMALL, "start")
    for t in range(3):
        words = f"thread {t}\nkeeps row {t}"
        thread = drawing.box(Area(190 + 104 * t, 102, 96, 48), PALE_BLUE, words, SMALL)
        row = drawing.box(Area(thread.x, 210, 96, 28), PALE_BLUE, f"row {t} of A", SMALL)
        drawing.arrow(row.at(0.3, 0), thread.at(0.3, 1.03), RED)
        drawing.text((row.x + 37, 187), "once", RED, SMALL, "start")
        drawing.arrow(shared.at(0.9 - 0.2 * t, 0), thread.at(0.4, -0.03), BLUE, bend=14 + 14 * t)
    drawing.text((26, 254), "global memory", anchor="start", bold=True)
    return drawing


def batched_groups() -> Drawing:
    drawing = Drawing(
        200,
        "Two groups of three entries lie one after another. The first three entries of A use b[0], "
        "and the next three use b[1].",
    )
    a = drawing.grid(
        (56, 46), 1, 6, (74, 30), lambda _, i: ENTRIES[i // 3], lambda _, i: f"a[{i // 3}, {i % 3}]"
    )
    b = drawing.grid((188, 150), 1, 2, (90, 30), lambda _, g: ENTRIES[g], lambda _, g: f"b[{g}]")
    for group in range(2):
        drawing.measure(a.cells(0, 3 * group, 1, 3), "top", f"group {group}")
        for i in range(3):
            end = b.cells(0, group).at(0.25 + 0.25 * i, -0.05)
            drawing.arrow(a.cells(0, 3 * group + i).at(0.5, 1), end, GREY)
    _name(drawing, a, "d_a")
    _name(drawing, b, "d_b")
    return drawing
