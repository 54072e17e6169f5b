"""The drawings of "Matrices in CuPy"."""

import numpy as np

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
)


def what_a_raw_kernel_gets() -> Drawing:
    drawing = Drawing(
        235,
        "A CuPy array is an address, a dtype, a shape and strides. CuPy's own operations use all "
        "four. A raw kernel gets only the address.",
    )
    drawing.text((260, 20), "the CuPy array a", bold=True)
    facts = {"data.ptr": "an address", "dtype": "float64", "shape": "(2, 3)", "strides": "(8, 16)"}
    for place, (name, value) in enumerate(facts.items()):
        box = drawing.box(Area(180, 38 + 34 * place, 160, 34), PALE_GREY if place else PALE_YELLOW)
        drawing.text(box.at(0.05, 0.5), name, size=SMALL, anchor="start", code=True)
        drawing.text(box.at(0.95, 0.5), value, size=SMALL, anchor="end")
        drawing.arrow(box.at(0, 0.5), (122, 82 + 16 * place), BLUE)
    ours = drawing.box(Area(15, 71, 105, 70), PALE_BLUE, "a @ b")
    drawing.text((ours.at(0.5, 1)[0], 158), "uses all four", BLUE, SMALL)
    raw = drawing.box(Area(395, 71, 110, 70), PALE_RED, "a raw kernel")
    drawing.arrow((340, 55), (393, 90), RED)
    drawing.text((raw.at(0.5, 1)[0], 158), "gets the address,\nand nothing else", RED, SMALL)
    drawing.text((260, 210), "The kernel's own code decides the type and the order.", GREY, SMALL)
    return drawing


def python_float_bytes() -> Drawing:
    drawing = Drawing(
        215,
        "The Python float 0.5 is sent as 8 bytes. A float parameter takes the first 4, which are all "
        "zero. As a 4-byte float, 0.5 has other bytes.",
    )
    rows = [(45, "Python's 0.5,\na double", "f8"), (140, "0.5 as a float", "f4")]
    for top, name, kind in rows:
        sent = np.array(0.5, kind).tobytes()
        data = sent.hex(" ").upper().split()
        strip = drawing.grid((150, top), 1, len(data), (42, 32), lambda _, c: PALE_YELLOW * (c < 4))
        for place, byte in enumerate(data):
            drawing.text(strip.cells(0, place).at(0.5, 0.5), byte, size=SMALL, code=True)
        drawing.text((138, top + 16 - 9 * name.count("\n")), name, anchor="end")
        seen = np.frombuffer(sent, np.float32)[0]
        drawing.measure(strip.cells(0, 0, 1, 4), "bottom", f"float alpha is {seen}", RED)
        if len(data) > 4:
            drawing.measure(strip, "top", "bytes, in the order of their addresses")
            drawing.measure(strip.cells(0, 4, 1, 4), "bottom", "not read")
    return drawing


def transpose_shares_memory() -> Drawing:
    drawing = Drawing(
        290,
        "A 3 by 2 table and its transpose share the memory 1, 4, 2, 5, 3, 6. A row-major kernel that "
        "is given the transpose sees the rows 1, 4, 2 and 5, 3, 6.",
    )
    table = np.array([[1, 4], [2, 5], [3, 6]])
    memory = drawing.grid(
        (152, 35),
        1,
        6,
        (36, 30),
        lambda _, c: PALE_RED if c % 2 else PALE_BLUE,
        lambda _, c: table.flat[c],
        "one stretch of memory",
    )

    def show(middle: int, values: np.ndarray, title: str, note: str, start: float) -> None:
        rows, columns = values.shape
        drawing.grid(
            (middle - 15 * columns, 140),
            rows,
            columns,
            30,
            lambda r, c: PALE_RED if values[r, c] > 3 else PALE_BLUE,
            lambda r, c: values[r, c],
            title,
        )
        drawing.arrow(memory.at(start, 1.1), (middle, 113), GREY)
        drawing.text((middle, 248), note, GREY, SMALL)

    show(80, table, "table", "2 elements down,\n1 across", 0.15)
    show(245, table.T, "table.T", "1 element down,\n2 across", 0.43)
    show(425, table.reshape(2, 3), "what the kernel reads", "3 elements down,\n1 across", 0.85)
    return drawing


def strides_of_a_block() -> Drawing:
    drawing = Drawing(
        250,
        "Rows 1 and 2 and columns 2 to 4 of a row-major 4 by 6 array. The block starts at element 8. "
        "A step across is 1 element or 4 bytes, and a step down is 6 elements or 24 bytes.",
    )
    big = drawing.grid(
        (50, 60),
        4,
        6,
        (44, 38),
        lambda r, c: PALE_BLUE if 1 <= r < 3 and 2 <= c < 5 else None,
        lambda r, c: 6 * r + c,
    )
    drawing.measure(big, "top", "a row of big: 6 floats, 24 bytes")
    drawing.text((182, 18), "big, with each element's place in memory", bold=True)
    for row in range(4):
        drawing.text((44, big.cells(row, 0).at(0, 0.5)[1]), f"row {row}", GREY, SMALL, "end")
    drawing.outline(big.cells(1, 2, 2, 3), BLUE)
    first = big.cells(1, 2)
    drawing.arrow(first.at(0.72, 0.5), first.at(1.32, 0.5), RED)
    drawing.arrow(first.at(0.5, 0.72), first.at(0.5, 1.3), RED)
    drawing.text((332, 80), "big[1:3, 2:5]", BLUE, anchor="start", bold=True, code=True)
    drawing.text((332, 108), "starts at element 8", size=SMALL, anchor="start")
    drawing.text((332, 138), "down: 8 to 14,\n6 elements, 24 bytes", RED, SMALL, "start")
    drawing.text((332, 182), "across: 8 to 9,\n1 element, 4 bytes", RED, SMALL, "start")
    drawing.text((182, 231), "The block is 3 wide, but its rows are 6 apart.", GREY, SMALL)
    return drawing


def numpy_and_cupy_memories() -> Drawing:
    drawing = Drawing(
        215,
        "NumPy arrays are in the host's memory, and CuPy arrays in the device's. cp.asarray copies to "
        "the device. get, float and an if copy to the host. Arithmetic stays on the device.",
    )
    for left, name, arrays, colour in [
        (15, "host", "NumPy arrays,\nPython numbers", PALE_GREEN),
        (355, "device", "CuPy arrays", PALE_BLUE),
    ]:
        drawing.text((left + 75, 22), name, bold=True)
        drawing.box(Area(left, 38, 150, 120), colour, arrays)
    drawing.text((260, 52), "cp.asarray(h)", size=SMALL, code=True)
    drawing.arrow((170, 68), (350, 68), RED)
    drawing.arrow((350, 100), (170, 100), RED)
    drawing.text((260, 116), "d.get()\nfloat(d.sum())\nif d.max() > 1:", size=SMALL, code=True)
    drawing.arrow((470, 160), (390, 160), BLUE, bend=22)
    drawing.text((430, 198), "d @ d, d.sum()", BLUE, SMALL, code=True)
    drawing.text((260, 180), "each of these is a copy", RED, SMALL)
    return drawing


def reshape_folds_a_batch() -> Drawing:
    drawing = Drawing(
        265,
        "Three row-major entries of 2 by 4 are reshaped into one 6 by 4 matrix. Its product with the "
        "4 by 2 matrix b is 6 by 2, and is reshaped into three entries of 2 by 2.",
    )
    colours = [PALE_BLUE, PALE_RED, PALE_GREEN]

    def entry(left: int, number: int, columns: int, gap: int) -> None:
        top = 60 + gap * (number - 1) + 44 * number
        grid = drawing.grid((left, top), 2, columns, 22, lambda r, c: colours[number])
        if gap:
            drawing.text((left - 9, grid.at(0, 0.5)[1]), number, GREY, SMALL)

    for number in range(3):
        for left, columns, gap in [(25, 4, 12), (170, 4, 0), (352, 2, 0), (462, 2, 12)]:
            entry(left, number, columns, gap)
    drawing.grid((283, 82), 4, 2, 22, lambda r, c: PALE_GREY)
    drawing.text((270, 126), "@")
    drawing.text((340, 126), "=")
    for left, right in [(118, 165), (401, 445)]:
        drawing.arrow((left, 126), (right, 126))
        drawing.text(((left + right) / 2, 110), "reshape", GREY, SMALL)
    shapes = {69: "(3, 2, 4)", 214: "(6, 4)", 305: "(4, 2)", 374: "(6, 2)", 484: "(3, 2, 2)"}
    for (middle, shape), name in zip(shapes.items(), ["a", "tall", "b", "", "c"], strict=True):
        drawing.text((middle, 28), name, bold=True)
        drawing.text((middle, 220), shape, size=SMALL)
    drawing.text((260, 248), "Both reshapes are views: no element moves.", GREY, SMALL)
    return drawing
