"""The cell magics: %%exercise checks an answer, and %%cuda compiles a free cell."""

import collections
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np

from course.checking.cells import Answer, MagicCell, read_cell
from course.checking.exercise import Exercise
from course.checking.verdict import CREDIT, Status
from course.cuda.compiler import compile_module
from course.cuda.program import has_main
from course.cuda.source import Source
from course.errors import CourseError
from course.gpu import device as gpu
from course.jupyter import editor, programs, progress, warm_up, workspace
from course.jupyter.launchers import Launcher, Program, find_source
from course.jupyter.lessons import current_pack
from course.rendering import render

LATEST: dict[str, Source] = {}  # for `course.answer` only: no verdict depends on it
BEST: dict[str, float] = {}  # for nbgrader only
WHOLE = "--whole-cell"  # in place of a magic's line, where its text is the cell as it was typed
HINTS_GIVEN: collections.Counter[str] = collections.Counter()


def pass_cell_whole(lines: list[str]) -> list[str]:
    """Runs before IPython's own clean-up, which would change the text that a grader later reads."""
    text = "".join(lines)
    if not (cell := read_cell(text)):
        return lines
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
    if not cell.options:
        raise CourseError("Name the exercise on the first line, as in `%%exercise tiled-edges`.")
    name, source = cell.options.split()[0], cell.source
    pack = current_pack()
    verdict = progress.remember(Answer(name, source), pack.judge(Answer(name, source)), pack)
    LATEST[name], BEST[name] = source, max(BEST.get(name, 0), CREDIT.get(verdict.status, 0))
    render.show("verdict", verdict=verdict)
    if verdict.failure and pack.find(name).is_kernel:
        from course.jupyter.debugging import offer_debugger

        offer_debugger(pack.find(name), source, verdict)
    if verdict.status == Status.PASSED and pack.find(name).is_kernel and gpu.status().name:
        time_on_gpu(pack.find(name), source)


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


def answer(name: str) -> Launcher | Callable[..., Any]:
    """The kernel or the Python function from the latest run of an exercise's cell."""
    exercise = current_pack().find(name)
    if exercise.language == "cuda" and not exercise.is_kernel:
        raise CourseError(f"The answer to {name} is a host function, which Python cannot call.")
    if name not in LATEST:
        raise CourseError(f"There is no answer to {name} yet. Run its cell first.")
    if exercise.is_kernel:
        return Program(compile_module(LATEST[name]))[exercise.function]
    namespace: dict[str, Any] = {"np": np}
    exec(LATEST[name].text, namespace)
    if not callable(function := namespace.get(exercise.function)):
        raise CourseError(f"The cell for {name} does not define {exercise.function}.")
    return cast(Callable[..., Any], function)


def points(name: str, out_of: float) -> float:
    """The best score of this exercise's cells so far. nbgrader takes it as partial credit."""
    return float(BEST.get(current_pack().find(name).id, 0) * out_of)


def hint(name: str) -> None:
    """Show the next hint for an exercise."""
    exercise = current_pack().find(name)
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
    pack = current_pack()
    answers, problems = progress.gather(workspace.notebooks_in(Path()), pack)
    render.show("progress", standings=progress.standings(answers, pack), problems=problems)


def has_gpu() -> bool:
    return bool(gpu.status().name)


def describe(program: Program, name: str) -> str:
    kernels = [kernel.name for kernel in program.module.kernels]
    if not kernels:
        return (
            "Compiled, with no kernel. A template needs `template __global__ void name<...>(...);`."
        )
    text = f"Compiled {', '.join(f'`{kernel}`' for kernel in kernels)}."
    alike = [kernel for kernel in kernels if kernel.partition("<")[0] not in program.names]
    if alike and not name:
        text += (
            f' To tell them apart, start the cell with `%%cuda code` and use `code["{alike[0]}"]`.'
        )
    return text


def load_ipython_extension(shell: Any) -> None:
    def cuda_magic(line: str, text: str) -> None:
        """Run a whole program, or make a cell's kernels Python variables. `%%cuda NAME` names them all."""
        cell = given_cell("cuda", line, text)
        source, name = cell.source, cell.options
        if has_main(source.text):
            programs.in_cell(source, cell.options)
            return
        if name and not name.isidentifier():
            raise CourseError(
                f"Without a main(), `%%cuda` takes nothing, or a variable name; not {name!r}."
            )
        program = Program(compile_module(source))
        shell.push(program.names | ({name: program} if name else {}))
        render.show("note", text=describe(program, name), warnings=program.module.warnings)

    if pass_cell_whole not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.insert(0, pass_cell_whole)
    shell.register_magic_function(exercise_magic, "cell", "exercise")
    shell.register_magic_function(cuda_magic, "cell", "cuda")
    shell.push({"course": importlib.import_module("course")})
    editor.attach(shell)
    warm_up.start()
