"""The one check that the notebook, the command line and the grader all run."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from course.checking import compare, run_host, run_kernel, run_python
from course.checking.diagnosis import diagnose, try_every_diagnosis
from course.checking.dodges import Dodge, find_dodge
from course.checking.drawing import cases_for
from course.checking.exercise import Budget, Case, Exercise, Trial
from course.checking.mismatch import compare_output, input_matrices
from course.checking.verdict import GRADERS_CASE, Failure, Status, Verdict
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.launch import dim3
from course.errors import CourseError, ToolError, UnsupportedError


def is_wrong(trial: Trial) -> bool:
    return bool(trial.findings or compare.wrong_outputs(trial))


def run(
    exercise: Exercise, cases: list[Case], results: Iterator[Trial]
) -> tuple[list[Trial], Dodge | None]:
    """Each case's trial, and how the answer dodges the exercise, if it is right but does."""
    trials, has_wrong_result = list[Trial](), False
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
    runner = (
        run_python
        if exercise.language == "python"
        else run_kernel
        if exercise.is_kernel
        else run_host
    )
    with contextlib.ExitStack() as stack:  # a diagnosis may run the built answer again
        try:
            source.check_size()
            cases = cases_for(exercise, source, seed, as_grader)
            results = stack.enter_context(runner.running(exercise, source, cases))
            trials, dodge = run(exercise, cases, results)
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
        return judge(verdict, exercise, source, trials, strict)


def judge(
    verdict: Verdict, exercise: Exercise, source: Source, trials: list[Trial], strict: bool
) -> Verdict:
    """`verdict`, which starts as a bare failure, filled in from the trials."""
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
        warnings=compile_module(source).warnings if exercise.is_kernel else trials[0].warnings,
    )
    if not failing:
        return replace(verdict, status=Status.PASSED, hints=[], explanation=exercise.explanation)
    if not wrong and not any(trial.misses_the_point for trial in failing):
        verdict = replace(verdict, status=Status.PARTLY_PASSED)
    if strict:
        try_every_diagnosis(exercise, failing)
    diagnosis, evidence = diagnose(exercise.misconceptions, failing)
    shown = min(evidence, key=lambda trial: (trial.case.is_graders, trial.case.size))
    lines = {n for f in shown.findings if f.file == source.name for n in (f.line, *f.related_lines)}
    source_lines = {number: source.line(number) for number in lines}
    failure = with_launch(describe(shown), exercise, shown)
    return replace(verdict, diagnosis=diagnosis, failure=failure, source_lines=source_lines)


def with_launch(failure: Failure, exercise: Exercise, trial: Trial) -> Failure:
    if exercise.is_kernel:
        grid, block = dim3(trial.case.grid), dim3(trial.case.block)
        return replace(failure, grid=grid, block=block, launches=[(exercise.function, grid, block)])
    launches = dict.fromkeys((each.kernel, each.grid, each.block) for each in trial.launches)
    return replace(failure, launches=list(launches))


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
    inputs = input_matrices(case)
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
