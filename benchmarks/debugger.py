"""Opening the debugger and moving in it: on each known wrong kernel, and on larger launches."""

import functools
import random
from typing import Any

import numpy as np

import course
from benchmarks.timing import seconds, summary
from course.checking.check import check
from course.cuda.source import Source
from course.jupyter.debugging import debug_verdict
from course.views.debugger.widget import Debugger
from tests.built_in import COURSE, right_and_wrong


def open_and_step(make: Any) -> tuple[float, float]:
    """The seconds until its widget is drawn, and those of the slowest of ten steps at random."""
    made: list[Debugger] = []
    opening = seconds(lambda: made.append(make())) + seconds(made[0].widget)
    steps = random.Random(0).choices(range(made[0].steps), k=10)
    return opening, max(seconds(functools.partial(made[0].go_to, step)) for step in steps)


def main() -> None:
    openings, steps = {}, {}
    for exercise in (each for each in COURSE.exercises.values() if each.is_kernel):
        for number, answer in enumerate(right_and_wrong(exercise)):
            name = f"{exercise.id}, {number}, {answer.label}"
            # The first time builds any instruction that is new, so it is the next edit that counts.
            for edit in (1, 2):
                source = Source(answer.text + "\n" * edit)
                if (verdict := check(exercise, source)).failure:
                    make = functools.partial(debug_verdict, exercise, source, verdict)
                    openings[name], steps[name] = open_and_step(make)
    summary("opening a failed case", openings)
    print(f"  over a second: {[name for name, time in openings.items() if time > 1]}")
    summary("its slowest step", steps)

    kernel = course.compile(COURSE.solution(COURSE.find("tiled-edges"))).matmul
    for m, n, k in [(50, 150, 100), (256, 256, 256), (512, 512, 512), (16, 16, 4000)]:
        a, b, c = np.ones((m, k), "f4"), np.ones((k, n), "f4"), course.unwritten((m, n))
        launch = kernel[(-(-n // 16), -(-m // 16)), (16, 16)]
        opening, step = open_and_step(functools.partial(course.debug, launch, a, b, c, m, n, k))
        print(f"tiled, {m} x {n} x {k}: opens in {opening:.2f} s, slowest step {step:.3f} s")
