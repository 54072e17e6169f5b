"""The one check that the notebook, the command line and the grader all run."""

from dataclasses import replace

import numpy as np

from course.checking import compare, run_host, run_kernel, run_python
from course.checking.compare import Cell
from course.checking.diagnosis import diagnose, try_every_diagnosis
from course.checking.dodges import Dodge, find_dodge
from course.checking.drawing import cases_for
from course.checking.exercise import Budget, Case, Exercise, Trial
from course.checking.verdict import GRADERS_CASE, Failure, Mismatch, Status, Verdict
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.launch import dim3
from course.errors import CourseError, ToolError, UnsupportedError


def is_wrong(trial: Trial) -> bool:
    return bool(trial.findings or compare.wrong_outputs(trial))


def run(exercise: Exercise, source: Source, cases: list[Case]) -> tuple[list[Trial], Dodge | None]:
    """Each case's trial, and how the answer dodges the exercise, if it is right but does."""
    runner = (
        run_python
        if exercise.language == "python"
        else run_kernel
        if exercise.is_kernel
        else run_host
    )
    trials, has_wrong_result = list[Trial](), False
    with runner.running(exercise, source, cases) as results:
        for case in cases:
            if has_wrong_result and case.is_extra:
                break
            trials.append(trial := next(results))
            has_wrong_result = has_wrong_result or bool(compare.wrong_outputs(trial))
            if trial.found("endless-loop") or trial.found("output"):
                break  # the other cases would only make the learner wait
        if any(is_wrong(trial) or trial.misses_the_point for trial in trials):
            return trials, None
        return trials, find_dodge(exercise, trials)


def check(
    exercise: Exercise, source: Source, seed: int = 0, as_grader: bool = False, strict: bool = False
) -> Verdict:
    """A grader also runs the exercise's `grader_cases`. With `strict`, a broken diagnosis is an error."""
    verdict = Verdict(
        exercise.id, exercise.title, Status.FAILED, exercise.points, hints=list(exercise.hints)
    )
    try:
        source.check_size()
        trials, dodge = run(exercise, source, cases_for(exercise, source, seed, as_grader))
    except ToolError:
        raise
    except CourseError as problem:
        return replace(
            verdict,
            problem=str(problem),
            problem_reason=problem.reason,
            errors=problem.places,
            is_refused=isinstance(problem, UnsupportedError),
        )
    if dodge:
        failure = Failure(dodge.trial.case.label, {}, [], None, [dodge.evidence], "")
        failure = replace(failure, is_graders=dodge.trial.case.is_graders)
        failure = with_launch(failure, exercise, dodge.trial)
        return replace(verdict, diagnosis=dodge.diagnosis, failure=failure)

    wrong = [trial for trial in trials if is_wrong(trial)]
    failing = wrong or [trial for trial in trials if trial.over_budget]
    bad = {id(trial) for trial in failing}
    verdict = replace(
        verdict,
        cases=[
            (
                GRADERS_CASE if trial.case.is_graders else trial.case.label,
                id(trial) not in bad and not trial.over_budget,
            )
            for trial in trials
        ],
        warnings=compile_module(source).warnings if exercise.is_kernel else "",
    )
    if not failing:
        return replace(verdict, status=Status.PASSED, hints=[], explanation=exercise.explanation)
    if not wrong and not any(trial.misses_the_point for trial in failing):
        verdict = replace(verdict, status=Status.PARTLY_PASSED)
    if strict:
        try_every_diagnosis(exercise, failing)
    diagnosis, evidence = diagnose(exercise, failing)
    shown = min(evidence, key=lambda trial: (trial.case.is_graders, trial.case.size))
    lines = {n for f in shown.findings if f.file == source.name for n in (f.line, *f.related_lines)}
    source_lines = {number: source.line(number) for number in lines}
    failure = with_launch(describe(shown), exercise, shown)
    return replace(verdict, diagnosis=diagnosis, failure=failure, source_lines=source_lines)


def with_launch(failure: Failure, exercise: Exercise, trial: Trial) -> Failure:
    if exercise.is_kernel:
        return replace(failure, grid=dim3(trial.case.grid), block=dim3(trial.case.block))
    return failure


def describe(trial: Trial) -> Failure:
    case = trial.case
    stopped = any(
        trial.found(kind) for kind in ("exception", "endless-loop", "assertion", "launch")
    )
    wrong = [] if stopped else compare.wrong_outputs(trial)
    missed = [] if trial.findings or wrong else sorted(trial.over_budget, key=lambda b: -b.limit)
    tightest = {budget.counter: budget for budget in missed}
    overspent = [
        describe_budget(budget, getattr(trial.counts, name)) for name, budget in tightest.items()
    ]
    inputs = {name: value for name, value in case.arguments.items() if name not in case.expected}
    mismatch = compare_output(trial, wrong[0]) if wrong else None
    return Failure(
        case.label, inputs, trial.findings, mismatch, overspent, trial.stdout, case.is_graders
    )


def describe_budget(budget: Budget, spent: int) -> str:
    name = budget.counter.replace("_", " ").capitalize().replace("Blas", "cuBLAS")
    name = name.replace("Device calls", "Launches and cuBLAS calls")
    if spent < budget.least:
        return f"{name}: {spent:,}. This case needs at least {budget.least:,}."
    return f"{name}: {spent:,}. This case allows at most {budget.limit:,}."


def compare_output(trial: Trial, name: str) -> Mismatch:
    expected, actual = trial.case.expected[name], trial.outputs.get(name)
    if not isinstance(expected.value, np.ndarray):
        return Mismatch(name, expected.value, actual)
    if not isinstance(actual, np.ndarray) or actual.shape != expected.value.shape:
        got = f"has shape {actual.shape}" if isinstance(actual, np.ndarray) else "is not an array"
        summary = f"`{name}` should be an array of shape {expected.value.shape}, and yours {got}."
        return Mismatch(name, expected.value, actual, summary=summary)

    cells = compare.output_cells(trial, name)
    first = tuple(np.argwhere(cells)[0])
    element = f"`{name}{''.join(f'[{index}]' for index in first)}`"
    value, wanted = actual[first], np.ma.getdata(expected.value)[first]
    digits = 17 if f"{value:.7g}" == f"{wanted:.7g}" else 7
    if cells[first] == Cell.OVERWRITTEN:
        detail = f"{element} should have been left alone, and holds {value:.{digits}g}."
    elif cells[first] == Cell.UNWRITTEN:
        detail = f"{element} should be {wanted:.{digits}g}, and was never written."
    else:
        detail = f"{element} should be {wanted:.{digits}g}, and is {value:.{digits}g}."
    if cells[first] == Cell.SLIGHTLY_WRONG:
        limit = np.broadcast_to(expected.tolerance, cells.shape)[first]
        detail += (
            f" That error is {abs(value - wanted) / limit:.3g} times what rounding can explain."
        )
    summary = f"Wrong elements in `{name}`: {np.count_nonzero(cells):,} of {cells.size:,}. {detail}"
    return Mismatch(name, expected.value, actual, cells, summary)
