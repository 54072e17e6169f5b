"""The cell magics: %%exercise checks an answer, and %%cuda compiles a free cell."""

import collections
import importlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from course.checking.cells import Answer, MagicCell, read_cell
from course.checking.exercise import Exercise
from course.checking.verdict import CREDIT, Status
from course.cuda.program import has_main
from course.cuda.source import Source
from course.errors import CourseError
from course.gpu import device as gpu
from course.jupyter import (
    catching_up,
    cupy_notes,
    editor,
    free_cells,
    programs,
    progress,
    resetting,
    session,
    updating,
    warm_up,
    workspace,
)
from course.jupyter.answers import LATEST
from course.jupyter.launchers import find_source
from course.jupyter.lessons import current_pack, work_folder
from course.rendering import render

BEST: dict[str, float] = {}  # for nbgrader only
WHOLE = "--whole-cell"  # in place of a magic's line, where its text is the cell as it was typed
RESET = "--reset"  # after an exercise's id
NO_MAIN_TO_PROFILE = (
    "This cell has no main() to launch its kernels, so nothing was profiled. Do that from Python, "
    "with `kernel[grid, block].profile(...)` and the kernel's arguments."
)
HINTS_GIVEN: collections.Counter[str] = collections.Counter()


def pass_cell_whole(lines: list[str]) -> list[str]:
    """Runs before IPython's own clean-up, which would change the text that a grader later reads."""
    text = "".join(lines)
    if not (cell := read_cell(text)):
        return lines
    if session.shell().find_cell_magic(cell.magic) not in (exercise_magic, cuda_magic):
        return lines  # another extension has taken the name
    call = f"get_ipython().run_cell_magic({cell.magic!r}, {WHOLE!r}, {text!r})"
    commands = sorted(cell.commands)  # which puts cell magics first, where they must be
    return [f"{line}\n" for line in [*commands, call]]


def given_cell(magic: str, line: str, text: str) -> MagicCell:
    cell = read_cell(text if line == WHOLE else f"%%{magic} {line}\n{text}")
    assert cell
    return cell


def exercise_magic(line: str, text: str) -> None:
    """Check this cell as the answer to the exercise named on its first line."""
    cell = given_cell("exercise", line, text)
    pack, source = current_pack(), cell.source
    name = resetting.named_exercise(cell.options, pack).id
    if RESET in cell.options.split():
        LATEST[name] = resetting.reset_running_cell(name, source, pack)
        return
    LATEST[name] = source
    verdict = progress.remember(Answer(name, source), pack.judge(Answer(name, source)), pack)
    BEST[name] = max(BEST.get(name, 0), CREDIT.get(verdict.status, 0))
    render.show("verdict", verdict=verdict)
    if verdict.failure and pack.find(name).is_kernel:
        from course.jupyter.debugging import offer_debugger

        offer_debugger(pack.find(name), source, verdict)
    if verdict.status == Status.FAILED:
        render.show("start_again", exercise=name)
    if verdict.status == Status.PASSED and pack.find(name).is_kernel and gpu.status().name:
        time_on_gpu(pack.find(name), source)


def cuda_magic(line: str, text: str) -> None:
    """Run a whole program, or make a cell's kernels Python variables. `%%cuda NAME` names them all."""
    cell = given_cell("cuda", line, text)
    if has_main(cell.source.text):
        programs.in_cell(cell.source, cell.options)
    elif "--profile" in (words := cell.options.split()):
        options = " ".join(word for word in words if word != "--profile")
        free_cells.define_kernels(replace(cell, options=options), session.shell())
        render.show("note", text=NO_MAIN_TO_PROFILE)
    else:
        free_cells.define_kernels(cell, session.shell())


def time_on_gpu(exercise: Exercise, source: Source) -> None:
    from course.checking import compare, run_kernel

    case = max(exercise.cases(np.random.default_rng(0)), key=lambda case: case.size)
    arguments = run_kernel.fresh_arguments(case)
    try:
        report = gpu.run_on_gpu(
            run_kernel.launch_for(exercise, source, case), [*arguments.values()]
        )
    except CourseError as error:
        render.show("note", text=f"It could not be timed on the GPU: {error}")
        return
    right = all(
        compare.matches(arguments[n], e, case.arguments[n]) for n, e in case.expected.items()
    )
    if report.findings or not right:
        outcome = report.findings[0].message if report.findings else "it gave a different result."
    else:
        outcome = f"right, in {report.milliseconds:.3g} ms."
    render.show("note", text=f"On your {report.gpu}, {case.label}: {outcome}")


def reset(name: str) -> None:
    """Get an exercise's starter back, in a cell of its own."""
    pack = current_pack()
    resetting.offer_starter(resetting.find_here(name, pack).id, pack)


def points(name: str, out_of: float) -> float:
    """The best score of this exercise's cells so far. nbgrader takes it as partial credit."""
    return float(BEST.get(current_pack().find(name).id, 0) * out_of)


def hint(name: str) -> None:
    """Show the next hint for an exercise."""
    exercise = resetting.find_here(name, current_pack())
    if not (hints := exercise.hints):
        render.show(
            "note", text="An exam has no hints." if exercise.is_exam else f"{name} has no hints."
        )
        return
    number = HINTS_GIVEN[name] % len(hints)
    HINTS_GIVEN[name] += 1
    render.show("note", text=f"Hint {number + 1} of {len(hints)}: {hints[number]}")


def run(name: str | Path, options: str = "") -> None:
    """Run a whole program from a file, your own or the course's. `options` are those of `%%cuda`."""
    programs.in_cell(find_source(name), options)


def show_progress() -> None:
    """Scores and the next step, from the notebooks in this folder."""
    pack, paths = current_pack(), workspace.notebooks_in(Path())
    answers, problems = progress.gather(paths, pack)
    problems += updating.offer(Path(), pack, "course.update()")
    standings, links = progress.standings(answers, pack), progress.links(paths, pack)
    render.show("progress", standings=standings, links=links, problems=problems)


def has_gpu() -> bool:
    return bool(gpu.status().name)


def update() -> None:
    """Take the newer versions of the lessons in this folder, with your answers and your own cells."""
    news = updating.update_lessons(work_folder(), current_pack(), running=session.named_file())
    for text in news:
        render.show("note", text=text)


def allow_loading_again(info: Any) -> None:
    """Or a notebook's first cell would say "already loaded"."""
    if "load_ext" in info.raw_cell:
        session.shell().extension_manager.loaded.discard("course")


def load_ipython_extension(shell: Any) -> None:
    if pass_cell_whole not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.insert(0, pass_cell_whole)
        shell.events.register("pre_run_cell", session.note_running_cell)
        shell.events.register("pre_run_cell", allow_loading_again)
        shell.events.register("post_run_cell", resetting.notice_lost_first_line)
        catching_up.attach(shell)
        cupy_notes.attach(shell)
    shell.register_magic_function(exercise_magic, "cell", "exercise")
    shell.register_magic_function(cuda_magic, "cell", "cuda")
    shell.push({"course": importlib.import_module("course")})
    editor.attach(shell)
    warm_up.start()
