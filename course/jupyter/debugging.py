"""Opens the debugger: on a launch, or on the case of an exercise that an answer failed."""

from typing import Any

import ipywidgets
import numpy as np

from course.checking import compare, run_kernel
from course.checking.drawing import cases_for
from course.checking.exercise import Case, Exercise
from course.checking.layouts import matrix_of, memory_indices
from course.checking.verdict import Verdict
from course.cuda.source import Source
from course.errors import CourseError
from course.jupyter.launchers import Launcher
from course.rendering import render
from course.simulator.replay.run import Run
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
    debugger = Debugger(Run(kernel.launch(), arguments, kernel.program.variables))
    return debugger.finding(1) if debugger.findings else debugger


def debug_exercise(name: str) -> Debugger:
    from course.checking.cells import Answer
    from course.jupyter.lessons import current_pack
    from course.jupyter.magics import LATEST

    pack = current_pack()
    exercise = pack.find(name)
    if not exercise.is_kernel:
        raise CourseError(
            f"The debugger steps through kernels, and the answer to {name} is not one."
        )
    source = LATEST[name]
    verdict = pack.judge(Answer(name, source))
    return debug_case(exercise, source, case_of(exercise, source, verdict))


def case_of(exercise: Exercise, source: Source, verdict: Verdict) -> Case:
    """The one that the verdict shows, or if it shows none, the first."""
    cases = cases_for(exercise, source, seed=0)
    label = verdict.failure.label if verdict.failure else None
    return next((case for case in cases if case.label == label), cases[0])


def debug_case(exercise: Exercise, source: Source, case: Case) -> Debugger:
    """It opens at the first finding, or else where the first wrong element was written."""
    launch, trial = (
        run_kernel.launch_for(exercise, source, case),
        run_kernel.run_case(exercise, source, case),
    )
    matrices = {
        position: matrix_of(case, name, memory_indices(value))
        for position, (name, value) in enumerate(case.arguments.items())
        if isinstance(value, np.ndarray)
    }
    # The learner may have given the parameters other names.
    own_names = dict(
        zip(case.arguments, (each.name for each in launch.kernel.parameters), strict=True)
    )
    cells = {name: compare.output_cells(trial, name) for name in case.expected}
    for position, name in enumerate(case.arguments):
        if name in cells and np.count_nonzero(
            matrix_of(case, name, cells[name])
        ) < np.count_nonzero(cells[name]):
            del matrices[position]  # some of the padding is wrong, so show that too
    run = Run(launch, list(case.arguments.values()), None, run_kernel.block_budget(case), matrices)
    wrong = {}
    for name, whole in cells.items():
        if array := run.arrays.get(own_names[name]):
            is_whole = array.layout.shape == whole.shape
            wrong[array.name] = whole if is_whole else matrix_of(case, name, whole)
    debugger = Debugger(run, wrong, gives_advice=not exercise.is_exam)
    if debugger.findings:
        return debugger.finding(1)
    for name, whole in wrong.items():
        if whole.any():
            return debugger.who_wrote(name, *map(int, np.argwhere(whole)[0]))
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
            box.children = [
                debug_case(exercise, source, case_of(exercise, source, verdict)).widget()
            ]
        except CourseError as error:
            box.children = [ipywidgets.HTML(render.html("note", text=str(error)))]

    button.on_click(open_debugger)
    box._ipython_display_()
