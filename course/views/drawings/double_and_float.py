"""The drawings of "Doubles and floats"."""

from course.views.drawings.canvas import (
    BLUE,
    GREEN,
    GREY,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_PURPLE,
    PALE_YELLOW,
    RED,
    SMALL,
    Area,
    Drawing,
)


def four_doubles_as_floats() -> Drawing:
    page = Drawing(
        200,
        "The doubles 3, 1, 2, 4 take 32 bytes. Read as floats, the same bytes are 0, 2.125, 0, "
        "1.875, 0, 2, 0, 2.25. Four times the size of a float covers only the first half.",
    )
    doubles, floats = [3, 1, 2, 4], [0, 2.125, 0, 1.875, 0, 2, 0, 2.25]
    wide = page.grid((86, 42), 1, 4, (104, 32), lambda *_: PALE_BLUE, lambda _, i: doubles[i])
    page.grid((86, 86), 1, 32, (13, 18), lambda *_: PALE_GREY)
    narrow = page.grid((86, 116), 1, 8, (52, 32), lambda *_: PALE_YELLOW, lambda _, i: floats[i])
    for y, name in [(58, "as doubles"), (95, "bytes"), (132, "as floats")]:
        page.text((78, y), name, size=SMALL, anchor="end")
    page.measure(wide, "top", "4 * sizeof(double) = 32 bytes", BLUE)
    page.measure(narrow.cells(0, 0, 1, 4), "bottom", "4 * sizeof(float) = 16 bytes", RED)
    page.line((294, 38), (294, 152), RED, dashed=True)
    return page


def bits_of_three() -> Drawing:
    page = Drawing(
        210,
        "The first 16 bits of the double 3 are 0100000000001000. A double takes 11 of them as its "
        "exponent. A float takes only 8, so three bits move into its fraction, and it reads 2.125.",
    )
    bits = "0100000000001000"
    for y, name, exponent_bits, edge in [
        (44, "double\n3", 11, "top"),
        (128, "float\n2.125", 8, "bottom"),
    ]:
        fields = [
            ("sign", 0, 1, PALE_PURPLE),
            (f"exponent: {exponent_bits} bits", 1, exponent_bits, PALE_YELLOW),
            ("fraction", 1 + exponent_bits, 15 - exponent_bits, PALE_BLUE),
        ]
        for label, start, count, fill in fields:
            for i in range(start, start + count):
                page.box(Area(80 + 24 * i, y, 24, 30), fill, bits[i])
            page.measure(Area(80 + 24 * start, y, 24 * count, 30), edge, label)
        page.text((40, y + 6), name, bold=True)
        page.text((472, y + 15), "0 0 …", GREY, anchor="start")
        page.outline(Area(296, y, 72, 30), RED)
    page.arrow((332, 78), (332, 124), RED)
    page.text((322, 101), "the same bits, in another field", RED, SMALL, "end")
    return page


def one_template_two_functions() -> Drawing:
    page = Drawing(
        220,
        "From one template, the compiler makes a function in which T is float, which gives "
        "16 bytes for 4 elements, and another in which T is double, which gives 32.",
    )
    page.box(Area(130, 14, 260, 62), PALE_GREY)
    page.text((260, 32), "you write one template", size=SMALL, bold=True)
    page.text((260, 56), "count * sizeof(T)", code=True)
    for x, start, name, fill, size in [
        (14, 220, "float", PALE_YELLOW, 4),
        (270, 300, "double", PALE_BLUE, 8),
    ]:
        made = page.box(Area(x, 140, 236, 66), fill)
        page.arrow((start, 78), made.at(0.5, -0.05))
        page.text(made.at(0.5, 0.3), f"count * sizeof({name})", code=True)
        page.text(made.at(0.5, 0.72), f"4 elements: 4 × {size} = {4 * size} bytes", size=SMALL)
    page.text((150, 100), "T is float", size=SMALL, anchor="end")
    page.text((370, 100), "T is double", size=SMALL, anchor="start")
    page.text((260, 112), "the compiler\nmakes both", GREY, SMALL)
    return page


def life_of_a_variable() -> Drawing:
    page = Drawing(
        200,
        "A variable's constructor runs where it is declared, and allocates. Its destructor runs "
        "at the closing brace, and frees. The device memory exists between the two.",
    )
    lines = [(16, "void work() {"), (40, "Buffer b(16);"), (40, "use(b.data);"), (16, "}")]
    for row, (x, line) in enumerate(lines):
        page.text((x, 40 + 42 * row), line, anchor="start", code=True)
    page.box(Area(396, 82, 110, 84), PALE_GREEN, "16 bytes of\ndevice memory\nexist", SMALL)
    for x, y, words, colour in [
        (170, 82, "the constructor calls cudaMalloc", GREEN),
        (36, 166, "the destructor calls cudaFree", RED),
    ]:
        page.arrow((x, y), (392, y), colour)
        page.text((280, y - 13), words, colour, SMALL)
    return page


def gaps_between_floats() -> Drawing:
    page = Drawing(
        200,
        "Near 1000, floats are about 0.000061 apart. The exact sum 1000.001 falls between two "
        "of them, and is rounded to the nearer, which is about 1000.000977.",
    )
    gap = 2**-14  # between the floats from 512 to 1024

    def place(above_1000: float) -> float:
        return 60 + 130 * (above_1000 / gap - 15)

    page.line((20, 100), (500, 100))
    for steps in range(15, 19):
        page.add("circle", cx=place(steps * gap), cy=100, r=6, fill=BLUE)
        page.text((place(steps * gap), 122), f"{1000 + steps * gap:.6f}", BLUE, SMALL)
    exact = place(0.001)
    page.line((exact, 54), (exact, 108), RED)
    page.text((exact, 40), "the exact sum, 1000.001", RED)
    page.arrow((exact - 2, 90), (place(16 * gap) + 3, 90), RED, -9)
    page.text((place(16 * gap) - 4, 74), "is rounded to", RED, SMALL, "end")
    page.measure(Area(place(17 * gap), 100, 130, 1), "top", "gap: 0.000061", gap=14)
    page.text((260, 168), "A float can hold only the numbers at the dots.", size=SMALL)
    return page
