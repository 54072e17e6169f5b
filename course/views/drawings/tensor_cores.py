"""The drawings of "Tensor cores without losing accuracy"."""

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


def fragments_of_lane_six() -> Drawing:
    page = Drawing(
        320,
        "Lane 6 holds rows 1 and 9 of A at columns 4, 5, 12 and 13. It holds column 1 of B at rows "
        "4, 5, 12 and 13. It holds rows 1 and 9 of C at columns 4 and 5.",
    )
    group, pair, side = 1, 4, (13, 15)
    a = page.grid((26, 52), 16, 16, side)
    b = page.grid((268, 52), 16, 8, side)
    c = page.grid((406, 52), 16, 8, side)
    for matrix, title, rows, columns in [
        (a, "A: x[0] to x[3]", [1, 9], [4, 12]),
        (b, "B: y[0], y[1]", [4, 12], [1]),
        (c, "C: sum[0] to [3]", [1, 9], [4, 5]),
    ]:
        page.text((matrix.at(0.5, 0)[0] - 4, 18), title, bold=True)
        for row in rows:
            page.text((matrix.x - 5, matrix.cells(row, 0).at(0, 0.5)[1]), row, GREY, SMALL, "end")
        for column in columns:
            page.text((matrix.cells(0, column).at(0.5, 0)[0], 42), column, GREY, SMALL)
    for i in range(4):
        page.outline(
            page.box(a.cells(group + i % 2 * 8, pair + i // 2 * 8, 1, 2), PALE_BLUE, i, SMALL), BLUE
        )
        page.box(c.cells(group + i // 2 * 8, pair + i % 2), PALE_YELLOW, i, SMALL)
    for i in range(2):
        page.outline(page.box(b.cells(pair + i * 8, group, 2, 1), PALE_GREEN, i, SMALL), GREEN)
        page.outline(c.cells(group + i * 8, pair, 1, 2))
    page.text((260, 307), "What lane 6 holds. The number in a box says which register.", size=SMALL)
    return page


def a_float_as_two_halves() -> Drawing:
    page = Drawing(
        200,
        "The 24 significant bits of 1000.125. The high half keeps the first 11, which make 1000. "
        "The low half keeps what is left, 0.125.",
    )
    bits = f"{int(1000.125 * 2**14):b}"  # 10 bits before the point, and 14 after it
    whole = page.grid((20, 50), 1, 24, (20, 28), words=lambda _, i: bits[i])
    page.measure(whole, "top", "the float 1000.125, in binary: 24 significant bits")
    page.add("circle", cx=whole.cells(0, 10).x, cy=78, r=3.5)
    page.text((whole.cells(0, 10).x, 92), "the point", GREY, SMALL)
    high = page.grid((20, 112), 1, 11, (20, 28), lambda *_: PALE_BLUE, lambda _, i: bits[i])
    page.measure(high, "bottom", "high = 1000: the first 11 bits", BLUE)
    start = bits.index("1", 11)
    low = page.grid(
        (whole.cells(0, start).x, 112),
        1,
        11,
        (20, 28),
        lambda *_: PALE_GREEN,
        lambda _, i: bits[start + i],
    )
    page.measure(low, "bottom", "the remainder, 0.125: 11 more", GREEN)
    page.text((260, 184), "A half's bits begin at its first 1.", size=SMALL)
    return page


def four_products_of_parts() -> Drawing:
    page = Drawing(
        260,
        "The product of two split numbers, as a rectangle. High times high is nearly all of it. Two "
        "thin strips are the corrections. Low times low is a tiny corner.",
    )
    main = page.box(Area(100, 44, 250, 140), PALE_BLUE, "high \N{MULTIPLICATION SIGN} high\n2000")
    beside = page.box(Area(350, 44, 26, 140), PALE_GREEN)
    below = page.box(
        Area(100, 184, 250, 26), PALE_GREEN, "low \N{MULTIPLICATION SIGN} high: 0.25", SMALL
    )
    corner = page.box(Area(350, 184, 26, 26), PALE_GREY)
    page.measure(main, "top", "b: high = 2")
    page.text((350, 25), "+ 1/2048", GREY, SMALL, "start")
    page.measure(main, "left", "a: high\n= 1000")
    page.measure(below, "left", "+ 256/2048")
    page.text(
        (384, beside.at(1, 0.45)[1]),
        "high \N{MULTIPLICATION SIGN} low:\n0.48828",
        size=SMALL,
        anchor="start",
    )
    page.text(
        (384, corner.at(1, 0.2)[1]),
        "low \N{MULTIPLICATION SIGN} low:\n0.00006, left out",
        size=SMALL,
        anchor="start",
    )
    page.text(
        (260, 240), "Not to scale: the strips are really thousands of times thinner.", GREY, SMALL
    )
    return page


def two_ways_to_round() -> Drawing:
    page = Drawing(
        220,
        "On a machine with three digits, 101.7 and 103.2 round to nearest in opposite directions. "
        "Rounding towards zero moves both down.",
    )
    for y, title, colour, rounded in [
        (70, "to nearest, as + does: errors go both ways", BLUE, {101.7: 102, 103.2: 103}),
        (176, "towards zero, as mma does: errors all go one way", RED, {101.7: 101, 103.2: 103}),
    ]:
        page.text((20, y - 52), title, colour, anchor="start", bold=True)
        page.line((30, y), (490, y))
        for value in range(101, 105):
            x = 50 + 140 * (value - 101)
            page.line((x, y - 5), (x, y + 5))
            page.text((x, y + 18), value, size=SMALL)
        for exact, result in rounded.items():
            start, end = (50 + 140 * (value - 101) for value in (exact, result))
            page.add("circle", cx=start, cy=y, r=4, fill=colour)
            page.text((start + (14 if end < start else -14), y - 24), exact, colour, SMALL)
            page.arrow((start, y - 6), (end, y - 7), colour, bend=10 if end > start else -10)
    return page


def a_row_moves_into_range() -> Drawing:
    page = Drawing(
        190,
        "A scale of powers of two. A half has all its bits from 2 to the minus 14 up to about 2 to the "
        "16. Dividing by 128 moves 3,000,000 down into that range, and moves 640 equally far.",
    )

    def across(exponent: float) -> float:
        return 20 + 8.5 * (exponent + 30)

    for start, end, fill, words in [
        (-30, -24, PALE_RED, "zero"),
        (-24, -14, PALE_YELLOW, "fewer bits"),
        (-14, 16, PALE_GREEN, "a half keeps all 11 bits"),
        (16, 26, PALE_RED, "infinity"),
    ]:
        page.box(Area(across(start), 100, across(end) - across(start), 36), fill, words, SMALL)
    for exponent, words in [(-24, "2⁻²⁴"), (-14, "2⁻¹⁴"), (0, "1"), (16, "2¹⁶")]:
        page.text((across(exponent), 150), words)
    page.text((260, 176), "the size of a number, on a scale of powers of two", GREY, SMALL)
    for power, before, after in [(21.5, "3,000,000", "23,437.5"), (9.3, "640", "5")]:
        page.text((across(power), 22), before, size=SMALL)
        page.arrow((across(power), 32), (across(power - 7), 72), BLUE)
        page.text((across(power - 7), 86), after, size=SMALL)
    page.text((270, 22), "a row of A:", size=SMALL, anchor="end")
    page.text((270, 86), "divided by 2⁷:", BLUE, SMALL, "end")
    return page


def ldmatrix_deals_one_quarter() -> Drawing:
    page = Drawing(
        270,
        "One 8 by 8 quarter in shared memory. Lanes 0 to 7 each give the address of one row. Row 0 "
        "then goes to lanes 0 to 3, two halves each, row 1 to lanes 4 to 7, and so on.",
    )
    page.text((140, 18), "who gives each address", bold=True)
    page.text((400, 18), "who gets each pair, in x[0]", bold=True)
    rows = page.grid((90, 40), 8, 8, (18, 23), lambda row, _: PALE_BLUE if row == 1 else None)
    for lane in range(8):
        x, y = rows.cells(lane, 0).at(0, 0.5)
        page.text((x - 32, y), f"lane {lane}", size=SMALL, anchor="end")
        page.arrow((x - 27, y), (x - 3, y))
    pairs = page.grid(
        (328, 40),
        8,
        4,
        (36, 23),
        lambda row, _: PALE_BLUE if row == 1 else None,
        lambda row, i: 4 * row + i,
    )
    page.arrow((246, 132), (316, 132))
    page.text((281, 116), "ldmatrix", size=SMALL)
    page.measure(rows, "bottom", "8 halves: 16 bytes")
    page.measure(pairs.cells(7, 0), "bottom", "2 halves")
    return page


def stages_in_time() -> Drawing:
    page = Drawing(
        250,
        "Three steps, in which a copy takes 3 units of time and a multiplication 2. With one stage they "
        "take 15 units. With two stages, copies overlap multiplications, and they take 11.",
    )
    left, unit, copy, multiply = 80, 28, 3, 2
    for top, title, period in [(34, "one stage", copy + multiply), (138, "two stages", copy)]:
        page.text((12, top - 16), title, anchor="start", bold=True)
        page.text((left - 8, top + 14), "copy", size=SMALL, anchor="end")
        page.text((left - 8, top + 46), "multiply", size=SMALL, anchor="end")
        for step in range(3):
            x = left + unit * period * step
            page.box(Area(x, top, unit * copy, 28), PALE_BLUE, f"step {step}", SMALL)
            product = Area(x + unit * copy, top + 32, unit * multiply, 28)
            page.box(product, PALE_YELLOW, f"step {step}", SMALL)
    page.line((left, 212), (left + 15 * unit, 212), GREY)
    page.text((left - 12, 228), "time", GREY, SMALL, "end")
    for time in (0, 3, 5, 11, 15):
        page.line((left + unit * time, 208), (left + unit * time, 216), GREY)
        page.text((left + unit * time, 228), time, GREY, SMALL)
    return page
