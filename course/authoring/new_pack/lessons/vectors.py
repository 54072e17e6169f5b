"""One exercise of each kind. docs/authors.md, in the course's repository, describes all that they use."""

import numpy as np

from course.authoring import Lesson, ceil_div, gives, simple_exercise

BLOCKS = simple_exercise(
    "vector-blocks",
    "Count the blocks",
    "def blocks_for(n, threads)",
    sizes={"n": (1, 100_000), "threads": [32, 128, 256]},
    reference=lambda n, threads: ceil_div(n, threads),
    misconceptions=[
        gives(
            "rounds-down",
            "The count is rounded down",
            "The elements after the last full block need a block too.",
            lambda trial: trial["n"] // trial["threads"],
        )
    ],
    hints=["How many blocks of 32 do 64 elements need? And 65?"],
    explanation="The price of rounding up is some spare threads in the last block.",
)

DIFFERENCES = simple_exercise(
    "vector-differences",
    "Subtract neighbours",
    "__global__ void differences(const float* x, float* d, int n)",
    sizes={"n": (2, 5000)},
    inputs=lambda n: {"x": n},
    reference=lambda x: np.diff(x),
    launch=lambda n: (ceil_div(n, 128), 128),
    grader_cases=[{"n": 129}, {"n": 3, "x": [0, 0, 1e20]}],
    hints=["How many differences do n elements have?", "Thread `i` reads `x[i + 1]`."],
    explanation="A guard has to suit the largest index that a thread uses.",
    points=2,
)

SCALE = simple_exercise(
    "vector-scale",
    "Scale a vector on the GPU",
    "void scale_on_gpu(float alpha, const float* x, float* y, int n)",
    sizes={"n": (1, 5000)},
    inputs=lambda n: {"x": n},
    reference=lambda alpha, x: alpha * x,
    hints=["Which array has to be copied to the device, and which one back?"],
    explanation="The copy back waits for the kernel, so nothing else has to.",
    points=3,
)

LESSON = Lesson("01-vectors", "Vectors", [BLOCKS, DIFFERENCES, SCALE])
