"""A first kernel: threads, blocks, a guard, a launch, and the trip to the device and back."""

import sys
from collections.abc import Callable

import numpy as np

from course.authoring import (
    LONG,
    MAX_THREADS,
    MIDDLING,
    NO_LEAK,
    RESULT,
    SHORT,
    Budget,
    Case,
    Exercise,
    Expected,
    Lesson,
    Misconception,
    Trial,
    ceil_div,
    draw,
    drawn_shapes,
    finds,
    gives,
    matrix,
    unwritten,
)
from course.authoring.diagnoses import common
from course.authoring.diagnoses.sharing import shared_work

from . import mistakes

SLACK = 4  # a right answer may store or copy an element a few times over
ROUNDING = 1e-5  # for one or two operations on small floats
# (n, threads a block)
SIZES = [(6, 4), (7, 3), (1, 1), (1, 32), (8, 4), (33, 32), (255, 256), (1000, 128)]
WIDE = (MAX_THREADS // 2 + 1, MAX_THREADS)  # threads in a large block


def close_to(value: np.ndarray) -> Expected:
    return Expected(value, ROUNDING)


def launch_label(blocks: int, threads: int) -> str:
    return f"<<<{blocks}, {threads}>>>"


def at_least(counter: str, amount: int) -> Budget:
    return Budget(counter, SLACK * amount, required=True, least=amount)


def add_cases(rng: np.random.Generator, launches: list[tuple[int, int]]) -> list[Case]:
    cases = []
    for blocks, threads in launches:
        n = blocks * threads
        a, b = matrix(rng, n), matrix(rng, n)
        cases.append(
            Case(
                f"n = {n}, launched as {launch_label(blocks, threads)}",
                {"a": a, "b": b, "c": unwritten(n)},
                {"c": close_to(a + b)},
                blocks,
                threads,
                budgets=shared_work(blocks, threads),
            )
        )
    return cases


def one_block_cases(rng: np.random.Generator) -> list[Case]:
    sizes = [5, 1, 33, 200, draw(rng, MIDDLING), draw(rng, WIDE)]
    return add_cases(rng, [(1, threads) for threads in sizes])


def index_cases(rng: np.random.Generator) -> list[Case]:
    # n stays small, because a common mistake is for every thread to loop over all of it.
    drawn = [(draw(rng, SHORT), draw(rng, MIDDLING)), (2, draw(rng, WIDE))]
    drawn.append((MAX_THREADS + draw(rng, MIDDLING), 2))
    return add_cases(rng, [(3, 2), (1, 1), (1, 7), (7, 1), (5, 32), (3, 200), *drawn])


ADD_SIGNATURE = "__global__ void add(const float* a, const float* b, float* c)"
ADDS_TO_GARBAGE = finds(
    "output-read", "The output is read before it is written",
    "`c` starts out as garbage, so `+=` adds to garbage. Store the sum with `=`.",
    "uninitialised", space="global",
)  # fmt: skip

ADD = Exercise(
    "first-add",
    "One thread, one element",
    ADD_SIGNATURE,
    one_block_cases,
    [
        mistakes.EVERY_THREAD_LOOPS,
        ADDS_TO_GARBAGE,
        *mistakes.IN_ANY_KERNEL,
        gives(
            "b-left-out", "`b` is left out",
            "Each thread has found its element, and copies it from `a`. Now add the same element of `b`.",
            lambda trial: trial["a"],
        ),
    ],
    [
        "Pretend to be thread 3. Which elements do you read, and which one do you write?",
        "Thread 3 adds element 3 of two arrays, and stores the sum as element 3 of another. Which "
        "variable holds the 3?",
    ],
    "You wrote the body of a loop, and the launch ran it once for each element. No thread needs "
    "another's result, so they can run in any order, or all at once.",
)  # fmt: skip

INDEX = Exercise(
    "first-index",
    "Number the threads of a grid",
    ADD_SIGNATURE,
    index_cases,
    [*mistakes.IN_THE_INDEX, ADDS_TO_GARBAGE, *mistakes.IN_ANY_KERNEL],
    [
        "With 4 threads a block, thread 1 of block 2 should take element 9. How do 4, 1 and 2 make 9?",
        "A thread must step over all the blocks before its own. Which variable in the table says "
        "how many there are? Which says how long each is? What is left to count after that?",
    ],
    "`blockIdx.x * blockDim.x + threadIdx.x` gives each thread of the grid a number of its own, with no "
    "gaps. Nearly every kernel starts with it.",
)  # fmt: skip


def drawn_launches(rng: np.random.Generator) -> list[tuple[int, int]]:
    """More of `SIZES`: small blocks, blocks that fit exactly, and large blocks."""
    exact = draw(rng, MIDDLING)
    return [
        (draw(rng, MIDDLING), draw(rng, SHORT)),
        (draw(rng, LONG, step=exact), exact),
        (draw(rng, LONG), draw(rng, WIDE)),
    ]


def block_cases(rng: np.random.Generator) -> list[Case]:
    drawn = [*drawn_launches(rng), (draw(rng, (2_000_000, 9_000_000)), draw(rng, WIDE))]
    return [
        Case(
            f"n = {n:,}, in blocks of {threads}",
            {"n": n, "threads": threads},
            {RESULT: Expected(ceil_div(n, threads))},
        )
        for n, threads in [*SIZES, (2048, MAX_THREADS), (1_000_000, 256), *drawn]
    ]


def counts_blocks(
    name: str, title: str, explanation: str, wrong: Callable[[int, int], int]
) -> Misconception:
    return gives(name, title, explanation, lambda trial: wrong(trial["n"], trial["threads"]))


BLOCKS = Exercise(
    "first-blocks",
    "Count the blocks",
    "def blocks_for(n, threads)",
    block_cases,
    [
        common.NOT_WHOLE_NUMBERS,
        counts_blocks(
            "rounds-down", "The count is rounded down",
            "The elements that are left over after the last full block get no thread. They need a block too.",
            lambda n, threads: n // threads,
        ),
        counts_blocks(
            "one-too-many", "There is a spare block when the blocks fit exactly",
            "Adding 1 is right only when something is left over. 8 elements need just 2 blocks of 4.",
            lambda n, threads: n // threads + 1,
        ),
        counts_blocks(
            "sum-unbracketed", "Only the last term is divided",
            "`//` is done before `+` and `-`. To divide a whole sum, put it in parentheses.",
            lambda n, threads: n + threads - 1 // threads,
        ),
    ],
    [
        "How many blocks of 4 do 8 elements need? And 9? What does `//` give for each?",
        "What can you add to n before dividing, so that 9 gives 3 while 8 still gives 2?",
        "Adding a whole block before dividing is too much: 8 elements would get 3 blocks of 4. "
        "What is the most that you can add, for any size of block, without that happening?",
    ],
    "In C++ this is `(n + threads - 1) / threads`, because `/` on positive integers rounds down. The price "
    "of rounding up is as many as `threads - 1` spare threads in the last block.",
)  # fmt: skip


def guard_cases(rng: np.random.Generator) -> list[Case]:
    cases = []
    for n, threads in [*SIZES, *drawn_launches(rng)]:
        x, y, blocks = matrix(rng, n), matrix(rng, n), ceil_div(n, threads)
        alpha = float(rng.integers(2, 6))
        cases.append(
            Case(
                f"n = {n}, alpha = {alpha:g}, launched as {launch_label(blocks, threads)}",
                {"alpha": alpha, "x": x, "y": y, "n": n},
                {"y": close_to(alpha * x + y)},
                blocks,
                threads,
                budgets=shared_work(blocks, threads),
            )
        )
    return cases


GUARD = Exercise(
    "first-guard",
    "Guard the spare threads",
    "__global__ void axpy(float alpha, const float* x, float* y, int n)",
    guard_cases,
    [
        *mistakes.IN_THE_INDEX,
        mistakes.GUARD_OFF_BY_ONE,
        mistakes.NO_GUARD,
        *mistakes.IN_ANY_KERNEL,
        gives(
            "y-overwritten", "The old y is lost",
            "The result is `alpha * x` alone. It has to be added to what `y` held.",
            lambda trial: trial["alpha"] * trial["x"],
        ),
    ],
    [
        "With n = 6 and two blocks of 4, which values does `i` take? Which of them are elements?",
        "Start with your index from exercise 2. What is the last index that is an element? Your "
        "`if` must let that one through, and stop the next.",
    ],
    "Round the grid up, and guard the access: together they fit any n. A pointer does not know its "
    "array's length, which is why the kernel is given n.",
    points=2,
)  # fmt: skip


def launch_cases(rng: np.random.Generator) -> list[Case]:
    cases, drawn = [], [draw(rng, MIDDLING), draw(rng, LONG)]
    for n in (5, 1, MAX_THREADS, MAX_THREADS + 1, MAX_THREADS**2 + 1, 0, *drawn):
        x = matrix(rng, max(n, 1))  # with n = 0, its one element must stay as it is
        cases.append(
            Case(
                f"n = {n:,}",
                {"d_x": x, "n": n},
                {"d_x": Expected(np.concatenate([-x[:n], x[n:]]))},
                on_device=["d_x"],
                budgets=[at_least("global_stores", n)],
            )
        )
    return cases


LAUNCH = Exercise(
    "first-launch",
    "Launch for any n",
    "void negate_on_gpu(float* d_x, int n)",
    launch_cases,
    [
        Misconception(
            "empty-launch", "With n = 0, the launch is empty",
            "A GPU refuses a launch with no threads, and leaves an error for some later check to trip over. "
            "When there is nothing to do, do not launch.",
            lambda trial: trial["n"] == 0 and trial.found("launch"), everywhere=True,
        ),
        finds(
            "endless-loop", "A loop runs for too long",
            "The check had to stop it. Give each thread one element, and use no loop.",
            "endless-loop",
        ),
        mistakes.NO_BLOCKS,
        mistakes.LAUNCH_REFUSED,
        mistakes.MEMORIES_MIXED,
        mistakes.NOT_ON_DEVICE,
        *mistakes.IN_ANY_KERNEL,
    ],
    [
        "Which of the two launch settings is limited to 1,024? Which one should grow with n?",
        "Fix the block at, say, 256 threads, and count the blocks as in exercise 3. What is that count "
        "when n is 0?",
    ],
    "The size of a block is your choice, and 256 is a common one. The number of blocks follows from n, "
    "and may be as large as 2,147,483,647.",
    points=2,
)  # fmt: skip


def trip_case(rng: np.random.Generator, sizes: dict[str, int], counts_threads: bool) -> Case:
    """c = a + b, from host arrays to a host array. `sizes` are the sides of a, and b has n elements."""
    a, b = matrix(rng, *sizes.values()), matrix(rng, sizes["n"])
    return Case(
        ", ".join(f"{name} = {size:,}" for name, size in sizes.items()),
        {"a": a, "b": b, "c": unwritten(a.shape), **sizes},
        {"c": close_to(a + b)},
        budgets=[
            at_least("global_stores", a.size),
            at_least("bytes_copied", 2 * a.nbytes + b.nbytes),
            Budget("threads", sys.maxsize, required=True, least=a.size if counts_threads else 0),
            NO_LEAK,
        ],
    )


def trip_cases(rng: np.random.Generator, names: str, fixed: list[tuple[int, ...]]) -> list[Case]:
    """`names` has a letter for each side.

    Only the `fixed` shapes ask for a thread for each element. If drawn ones did too, a kernel that
    loops would pass or fail by chance.
    """
    return [
        trip_case(rng, dict(zip(names, shape, strict=True)), counts_threads=shape in fixed)
        for shape in [*fixed, *drawn_shapes(rng, steps=[1] * len(names))]
    ]


COPIES = Exercise(
    "first-copies",
    "There and back",
    "void add_on_gpu(const float* a, const float* b, float* c, int n)",
    lambda rng: trip_cases(rng, "n", [(5,), (1,), (256,), (1500,)]),
    [
        *mistakes.IN_THE_TRIP,
        *mistakes.IN_ANY_KERNEL,
        mistakes.TOO_FEW_THREADS,
        mistakes.NOT_ON_DEVICE,
        common.LEAK,
    ],
    [
        "Which of the three arrays need room on the device? Which must be copied in, and which out?",
        "The first program does all of this for one array. How many bytes do n floats take? Which "
        "comes first in a copy: where it goes to, or where it comes from?",
        "After the launch, which device array holds the result, and which way must it travel? "
        "Does each allocation have its own free?",
    ],
    "Inputs go in, and outputs come out: `c` needs no copy in, because the kernel writes all of it. The "
    "copy out waits for the kernel to finish.",
    points=3,
)  # fmt: skip


def adds_by_row(trial: Trial) -> bool:
    """Only a wide matrix can tell: there `b[row]` exists for every row."""
    m, n = trial["m"], trial["n"]
    return 1 < m < n and np.allclose(trial.output, trial["a"] + trial["b"][:m, None], atol=ROUNDING)


def reads_past_first_row(trial: Trial) -> bool:
    """Is the first read outside an array the one just after the end of `b`?"""
    just_past = f"[{trial['n']}]"
    return (
        trial["m"] > 1
        and trial.found("out-of-bounds", action="reads")
        and any(finding.element.endswith(just_past) for finding in trial.findings)
        and trial.counts.global_stores == trial.output.size
        and np.allclose(trial.output[0], trial.expected.value[0], atol=ROUNDING)
    )


MATRIX = Exercise(
    "first-matrix",
    "Add a vector to every row",
    "void add_to_rows(const float* a, const float* b, float* c, int m, int n)",
    lambda rng: trip_cases(rng, "mn", [(2, 3), (1, 1), (1, 1100), (1100, 1), (37, 70), (50, 21)]),
    [
        common.AXES_SWAPPED,
        *mistakes.IN_THE_TRIP,
        Misconception(
            "vector-by-row", "The vector is indexed by the row",
            "Each row has had one number added all along it. `b` has an element for each column, so element "
            "(row, col) needs `b[col]`.",
            adds_by_row,
        ),
        Misconception(
            "places-collide", "Several threads write the same element",
            "Element (row, col) is at `row * n + col`, because a row has n elements. Both need a guard: a "
            "column past the end of one row lands in the next.",
            mistakes.SAME_ELEMENT.shows_in,
        ),
        Misconception(
            "vector-as-matrix", "From the second row on, a read is outside its array",
            "The first row is right. Is `b` indexed like `a`? It has only n elements, and every row "
            "uses the same ones.",
            reads_past_first_row, narrows=True,
        ),
        mistakes.OUTSIDE_ARRAY,
        mistakes.ONE_THREAD_HIGH,
        mistakes.ELEMENTS_SKIPPED,
        mistakes.TOO_FEW_THREADS,
        mistakes.NOT_ON_DEVICE,
        common.LEAK,
    ],
    [
        "Start from your `add_on_gpu`. How many bytes has each of the three arrays now?",
        "Which element of `b` belongs with element (row, col) of `a`? Which of m and n limits `row`, and "
        "which limits `col`?",
        "The grid's x runs across the columns. So which of m and n decides its first size, and "
        "which its second? Round both up, as in exercise 3.",
    ],
    "That is a whole CUDA computation, from nothing. A matrix product has the same outline, with one "
    "thread for each element of the result. Only the line inside the guard grows.",
    points=4,
)  # fmt: skip

LESSON = Lesson(
    "00-first-kernel", "Your first kernel", [ADD, INDEX, BLOCKS, GUARD, LAUNCH, COPIES, MATRIX]
)
