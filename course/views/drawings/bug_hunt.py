"""The drawing of "Bug hunt". It shows the practice program, whose mistake is not in the exam."""

from course.views.drawings.canvas import (
    BLUE,
    GREY,
    PALE_BLUE,
    PALE_YELLOW,
    SMALL,
    Drawing,
)


def what_was_meant_and_what_was_asked() -> Drawing:
    page = Drawing(
        260,
        "We meant a 2 by 3 matrix times a vector of 3, which gives 321 and 654. The call asks for the "
        "first 2 columns times the first 2 elements, which gives 21 and 54.",
    )
    a, x = [[1, 2, 3], [4, 5, 6]], [1, 10, 100]

    def product(top: int, title: str, k: int) -> None:
        y = [sum(row[p] * x[p] for p in range(k)) for row in a]
        page.text((16, top + 40), title, anchor="start", bold=True)
        matrix = page.grid(
            (170, top + 16),
            2,
            3,
            32,
            lambda _, p: PALE_BLUE if p < k else None,
            lambda i, p: a[i][p],
        )
        vector = page.grid(
            (320, top), 3, 1, (40, 32), lambda p, _: PALE_BLUE if p < k else None, lambda p, _: x[p]
        )
        page.grid((420, top + 16), 2, 1, (44, 32), lambda *_: PALE_YELLOW, lambda i, _: y[i])
        page.outline(matrix.cells(0, 0, 2, k), BLUE)
        page.outline(vector.cells(0, 0, k, 1), BLUE)
        page.text((293, top + 48), "\N{MULTIPLICATION SIGN}")
        page.text((390, top + 48), "=")
        page.text((matrix.cells(0, 0, 2, k).at(0.5, 0)[0], top + 94), f"k = {k}", GREY, SMALL)

    product(16, "what we meant", 3)
    product(146, "what the call\nasks for", 2)
    return page
