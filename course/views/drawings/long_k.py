"""The drawings of "When k is long"."""

from course.views.drawings.canvas import (
    BLUE,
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

OWNERS = [PALE_BLUE, PALE_RED, PALE_GREEN, PALE_PURPLE]
TIMES = "\N{MULTIPLICATION SIGN}"
TERMS = [3, 1, 4, 1, 5, 9, 2, 6]


def _row(drawing: Drawing, x: int, y: int, values: list[int], live: int, wide: int = 44) -> Grid:
    """Its first `live` values are still in play."""
    return drawing.grid(
        (x, y),
        1,
        len(values),
        (wide, 26),
        lambda _, at: PALE_BLUE if at < live else None,
        lambda _, at: values[at] if at < live else None,
    )


def _number_columns(drawing: Drawing, grid: Grid, name: str) -> None:
    drawing.text((grid.x - 10, grid.y - 12), name, GREY, SMALL, "end")
    for column in range(grid.columns):
        drawing.text((grid.cells(0, column).at(0.5, 0)[0], grid.y - 12), column, GREY, SMALL)


def long_k_idle_gpu() -> Drawing:
    drawing = Drawing(
        290,
        "A is 32 by 65,536 and B is 65,536 by 32. Their product C has only four tiles, so four blocks "
        "run, and 128 of the GPU's 132 multiprocessors are idle.",
    )
    a = drawing.box(Area(45, 200, 170, 44), PALE_GREY, "A")
    b = drawing.box(Area(225, 20, 44, 170), PALE_GREY, "B")
    c = drawing.grid((225, 200), 2, 2, 22, lambda *_: PALE_BLUE, lambda row, col: 2 * row + col)
    drawing.measure(a, "top", "k = 65,536")
    drawing.measure(a, "left", "32")
    drawing.measure(b, "left", "k = 65,536")
    drawing.text((c.at(0, 0)[0], 266), "C: 4 tiles, so 4 blocks", size=SMALL)
    gpu = drawing.grid(
        (312, 52),
        12,
        11,
        17,
        lambda row, col: PALE_BLUE if row == 11 and col < 4 else None,
        lambda row, col: col if row == 11 and col < 4 else None,
        "132 multiprocessors",
    )
    drawing.arrow(c.at(1.05, 0.5), gpu.cells(11, 0).at(-0.2, 0.4), BLUE)
    drawing.box(Area(355, 125, 102, 34), words="128 are idle")
    return drawing


def long_k_lost_update() -> Drawing:
    drawing = Drawing(
        250,
        "Two threads add 3 and 4 to a total of 10. With plus-equals both load 10, one stores 13 and "
        "the other 14, so the 3 is lost. With atomicAdd they take turns, and the total is 17.",
    )
    plain = [(0, "load 10", 10), (1, "load 10", 10), (0, "store 13", 13), (1, "store 14", 14)]
    atomic = [(0, "load 10\nstore 13", 13), (1, "load 13\nstore 17", 17)]
    for left, title, steps in (40, "total += term", plain), (290, "atomicAdd", atomic):
        drawing.text((left + 105, 18), title, bold=True, code=True)
        for across, name in (38, "thread 0\nadds 3"), (118, "thread 1\nadds 4"), (188, "total"):
            drawing.text((left + across, 44), name, GREY, SMALL)
        high = 136 // len(steps)
        for turn, (thread, words, total) in enumerate(steps):
            step = Area(left + 80 * thread, 76 + turn * high, 76, high - 5)
            drawing.box(step, OWNERS[thread], words, SMALL)
            drawing.text((left + 188, step.at(0, 0.5)[1]), total)
    drawing.text((20, 64), "time", GREY, SMALL)
    drawing.arrow((20, 78), (20, 206), GREY)
    drawing.text((145, 230), "The 3 is lost.", RED, bold=True)
    drawing.text((395, 230), "Both terms arrive.", bold=True)
    return drawing


def long_k_private_sums() -> Drawing:
    drawing = Drawing(
        250,
        "Twelve terms are dealt out to four threads in turn. Each thread adds its three terms in "
        "private, and then makes one atomic addition to the total.",
    )
    terms = [*TERMS, 5, 3, 5, 8]
    x = drawing.grid((66, 34), 1, 12, (36, 28), lambda _, i: OWNERS[i % 4], lambda _, i: terms[i])
    _number_columns(drawing, x, "i")
    drawing.text((56, 48), "x[i]", GREY, SMALL, "end")
    drawing.text((56, 75), "thread", GREY, SMALL, "end")
    for i in range(len(terms)):
        drawing.text((x.cells(0, i).at(0.5, 0)[0], 75), i % 4, size=SMALL)
    total = drawing.box(Area(222, 206, 120, 30), PALE_YELLOW, f"total = {sum(terms)}")
    for thread, colour in enumerate(OWNERS):
        mine = terms[thread::4]
        words = f"thread {thread}\n{' + '.join(map(str, mine))} = {sum(mine)}"
        box = drawing.box(Area(66 + 110 * thread, 104, 102, 46), colour, words, SMALL)
        drawing.arrow(box.at(0.5, 1), total.at(0.2 + 0.2 * thread, -0.1))
    drawing.text((66, 196), "4 atomics,\nnot 12", anchor="start")
    return drawing


def long_k_tree() -> Drawing:
    drawing = Drawing(
        290,
        "A tree adds eight slots in three rounds. In each round the lower half of the slots add the "
        "upper half: 3 1 4 1 5 9 2 6 becomes 8 10 6 7, then 14 17, then 31.",
    )
    slots = list(TERMS)
    above = _row(drawing, 140, 34, slots, 8)
    _number_columns(drawing, above, "slot")
    for half in 4, 2, 1:
        for t in range(half):
            slots[t] += slots[t + half]
        below = _row(drawing, 140, int(above.y) + 72, slots, half)
        for t in range(half):
            drawing.arrow(above.cells(0, t).at(0.4, 1), below.cells(0, t).at(0.4, -0.05), GREY)
            drawing.arrow(above.cells(0, t + half).at(0.5, 1), below.cells(0, t).at(0.7, 0), BLUE)
        drawing.text((16, below.y - 6), f"half = {half}", anchor="start", code=True)
        drawing.text((16, below.y + 14), "then a barrier", GREY, SMALL, "start")
        above = below
    return drawing


def long_k_shuffle() -> Drawing:
    drawing = Drawing(
        230,
        "One shuffle down by 4, in a warp drawn with eight lanes. Lanes 0 to 3 get the values of lanes "
        "4 to 7. Lanes 4 to 7 have no lane that far above them, and get their own values back.",
    )
    got = TERMS[4:] + TERMS[4:]
    drawing.text((260, 18), "got = __shfl_down_sync(0xffffffff, v, 4)", code=True)
    above = _row(drawing, 90, 62, TERMS, 8, 48)
    _number_columns(drawing, above, "lane")
    below = drawing.grid(
        (90, 150),
        1,
        8,
        (48, 26),
        lambda _, i: PALE_BLUE if i < 4 else PALE_GREY,
        lambda _, i: got[i],
    )
    for grid, name in (above, "v"), (below, "got"):
        drawing.text((80, grid.y + 13), name, anchor="end", code=True)
    for lane in range(4):
        source = above.cells(0, lane + 4)
        drawing.arrow(source.at(0.4, 1), below.cells(0, lane).at(0.5, -0.05), BLUE)
        drawing.line(source.at(0.6, 1), below.cells(0, lane + 4).at(0.6, 0), GREY, dashed=True)
    drawing.measure(below.cells(0, 0, 1, 4), "bottom", "from 4 lanes above", BLUE)
    drawing.measure(below.cells(0, 4, 1, 4), "bottom", "no such lane, so each\ngets its own v")
    return drawing


def long_k_slices() -> Drawing:
    drawing = Drawing(
        320,
        "k is cut into three slices. Slice s is some columns of A and the same rows of B. Each pair "
        "gives a partial product as large as C, and C is the sum of the three.",
    )
    a = drawing.grid((50, 86), 1, 3, (80, 40), lambda _, s: OWNERS[s], lambda _, s: f"A{s}", "A")
    b = drawing.grid((370, 34), 3, 1, (40, 52), lambda s, _: OWNERS[s], lambda s, _: f"B{s}", "B")
    drawing.text((330, 106), TIMES, size=20)
    drawing.measure(a, "left", "m")
    drawing.measure(a.cells(0, 0), "bottom", "length")
    drawing.measure(a, "bottom", "k", gap=36)
    drawing.measure(b, "right", "k")
    drawing.measure(b, "bottom", "n")
    for s in range(3):
        part = drawing.box(Area(50 + 120 * s, 226, 64, 50), OWNERS[s], f"A{s} {TIMES} B{s}", SMALL)
        drawing.text((part.x + 32, 294), f"blockIdx.z = {s}", GREY, SMALL)
        drawing.text((part.x + 92, 251), "+" if s < 2 else "=", size=20)
    drawing.box(Area(410, 226, 64, 50), PALE_YELLOW, "C")
    return drawing


def long_k_two_passes() -> Drawing:
    drawing = Drawing(
        290,
        "In pass 1, blocks finish in the order 2, 0, 1, but each stores in its own matrix of the "
        "workspace. In pass 2, one thread adds an element's three partial sums in the order 0, 1, 2.",
    )
    values = [[5, 1, 2, 7], [3, 4, 4, 1], [2, 6, 1, 3]]
    flat = [value for matrix in values for value in matrix]
    partial = drawing.grid(
        (106, 122), 1, 12, (33, 28), lambda _, i: OWNERS[i // 4], lambda _, i: flat[i]
    )
    totals = [sum(column) for column in zip(*values, strict=True)]
    c = drawing.grid((238, 226), 1, 4, (33, 28), lambda *_: PALE_YELLOW, lambda _, i: totals[i])
    for place, (s, when) in enumerate([(2, "first"), (0, "second"), (1, "last")]):
        words = f"slice {s}\nfinishes {when}"
        box = drawing.box(Area(112 + 132 * place, 18, 120, 44), OWNERS[s], words, SMALL)
        drawing.arrow(box.at(0.5, 1), partial.cells(0, 4 * s, 1, 4).at(0.5, -0.1), GREY)
        start = drawing.outline(partial.cells(0, 4 * s), BLUE)
        drawing.arrow(start.at(0.5, 1), c.cells(0, 0).at(0.2 + 0.3 * s, -0.1), BLUE)
    drawing.outline(c.cells(0, 0), BLUE)
    drawing.text((14, 40), "pass 1", anchor="start", bold=True)
    drawing.text((14, 136), "partial", anchor="start", code=True)
    drawing.text((14, 200), "pass 2", anchor="start", bold=True)
    drawing.text((226, 240), "c", anchor="end", code=True)
    drawing.text((304, 272), "thread 0 always adds (5 + 3) + 2", BLUE, SMALL)
    return drawing
