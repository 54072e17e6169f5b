"""Opens the debugger: on a launch, or on the case of an exercise that an answer failed."""

from typing import Any

import ipywidgets
import numpy as np

from course.checking import compare, run_kernel
from course.checking.cells import Answer
from course.checking.drawing import cases_for
from course.checking.exercise import Exercise
from course.checking.layouts import matrix_of, memory_indices
from course.checking.verdict import Verdict
from course.cuda.source import Source
from course.errors import CourseError
from course.jupyter import resetting
from course.jupyter.answers import latest_source
from course.jupyter.launchers import Launcher
from course.jupyter.lessons import current_pack
from course.rendering import render
from course.simulator.replay.run import Run
from course.simulator.replay.session import Judged
from course.views.debugger.widget import Debugger
from course.views.widgets import BoxWithStill


def debug(kernel: Launcher | str, *arguments: Any) -> Debugger:
    """Step through `kernel[grid, block](*arguments)`, or through an exercise's latest answer."""
    if isinstance(kernel, str) and not arguments:
        return debug_exercise(kernel)
    if not isinstance(kernel, Launcher) or not kernel.settings:
        raise CourseError(
            "Give a kernel with its grid and block, and then its arguments, as in "
            'course.debug(add[4, 256], x, y, n). Or name an exercise: course.debug("tiled-edges").'
        )
    return at_first_fault(Debugger(Run(kernel.launch(), arguments, kernel.program.variables)))


def debug_exercise(name: str) -> Debugger:
    pack = current_pack()
    exercise = resetting.find_here(name, pack)
    if not exercise.is_kernel:
        raise CourseError(
            f"The debugger steps through kernels, and the answer to {name} is not one. If it has a kernel, "
            "copy that to a %%cuda cell, and run course.debug(kernel[grid, block], ...) on NumPy arrays."
        )
    source = latest_source(name)
    verdict = pack.judge(Answer(name, source))
    return debug_verdict(exercise, source, verdict)


def debug_verdict(exercise: Exercise, source: Source, verdict: Verdict) -> Debugger:
    """On the case that the verdict shows, or if it shows none, the first."""
    cases, label = cases_for(exercise, source, seed=0), verdict.failure and verdict.failure.label
    case = next((each for each in cases if each.label == label), cases[0])
    launch = run_kernel.launch_for(exercise, source, case)
    trial = run_kernel.run_case(exercise, source, case)
    cells = {name: compare.output_cells(trial, name) for name in case.expected}
    # The learner may have given the parameters other names.
    own_name = dict(
        zip(case.arguments, (each.name for each in launch.kernel.parameters), strict=True)
    )
    matrices = {
        own_name[name]: matrix_of(case, name, memory_indices(value))
        for name, value in case.arguments.items()
        if isinstance(value, np.ndarray)
    }
    for name, whole in cells.items():
        if np.count_nonzero(whole) > np.count_nonzero(matrix_of(case, name, whole)):
            del matrices[own_name[name]]  # some of the padding is wrong, so show that too
    budget = run_kernel.block_budget(case)
    run = Run(launch, list(case.arguments.values()), budget=budget, matrices=matrices)
    wrong = {}
    for name, whole in cells.items():
        judged = Judged(whole, case.expected[name].value)
        if array := run.arrays.get(own_name[name]):
            as_matrix = Judged(*(matrix_of(case, name, each) for each in judged))
            wrong[array.name] = as_matrix if as_matrix.cells.shape == array.layout.shape else judged
    return at_first_fault(Debugger(run, wrong, gives_advice=not exercise.is_exam))


def at_first_fault(debugger: Debugger) -> Debugger:
    if debugger.findings:
        return debugger.finding(1)
    for name, (cells, _) in debugger.wrong.items():
        if cells.any():
            return debugger.who_wrote(name, *map(int, np.argwhere(cells)[0]))
    return debugger


def offer_debugger(exercise: Exercise, source: Source, verdict: Verdict) -> None:
    """A button under a kernel's failed verdict, which turns into the debugger."""
    button = ipywidgets.Button(description="Debug this case", icon="bug", layout={"width": "auto"})
    words = f'To step through this case, run `course.debug("{exercise.id}")`.'
    box = BoxWithStill(
        [ipywidgets.HBox([button])], lambda: (render.html("note", text=words), words)
    )

    def open_debugger(_: Any) -> None:
        button.disabled = True
        try:
            box.children = [debug_verdict(exercise, source, verdict).widget()]
        except CourseError as error:
            box.children = [ipywidgets.HTML(render.html("note", text=str(error)))]

    button.on_click(open_debugger)
    box._ipython_display_()
