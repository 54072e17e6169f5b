"""Ways to declare a misconception, and questions to ask of a trial."""

from collections.abc import Callable
from typing import Any

from course.blas.call import Call, Operand
from course.blas.routines import FUNCTIONS
from course.checking.compare import matches, wrong_outputs
from course.checking.exercise import Expected, Misconception, Trial
from course.checking.queries import check_query


def is_right(trial: Trial) -> bool:
    return not trial.findings and not wrong_outputs(trial)


def is_right_but_over_budget(trial: Trial) -> bool:
    return bool(trial.over_budget) and is_right(trial)


def lone_call(trial: Trial, routine: str) -> dict[str, Any]:
    """The arguments of the one call to a real `routine`, or nothing if the answer did more."""
    if trial.over_budget or [name for name, _ in trial.calls] != [routine]:
        return {}
    # For real numbers, CUBLAS_OP_C is CUBLAS_OP_T.
    return {name: "T" if value == "C" else value for name, value in trial.calls[0][1].items()}


def operands_of(routine: str, arguments: dict[str, Any]) -> list[Operand]:
    """The matrices of a call, as cuBLAS would see them."""
    return list(Call(FUNCTIONS[routine], arguments).operands.values())


def gives(name: str, title: str, explanation: str, model: Callable[[Trial], Any]) -> Misconception:
    """A mistake that is known by its result: `model` computes what it would give."""

    def shows_in(trial: Trial) -> bool:
        predicted = model(trial)
        if predicted is None:
            return False
        if not isinstance(predicted, Expected):
            predicted = Expected(predicted, trial.expected.tolerance)
        return matches(trial.output, predicted)

    return Misconception(name, title, explanation, shows_in, everywhere=True)


def finds(name: str, title: str, explanation: str, kind: str, **details: Any) -> Misconception:
    """A mistake that is known by a finding of the simulator."""
    check_query(kind, details)
    return Misconception(name, title, explanation, lambda trial: trial.found(kind, **details))


def overspends(
    name: str, title: str, explanation: str, counter: str, factor: float = 1
) -> Misconception:
    """A right answer that needs more than `factor` times its budget for `counter`."""

    def shows_in(trial: Trial) -> bool:
        limits = [budget.limit for budget in trial.over_budget if budget.counter == counter]
        spent = getattr(trial.counts, counter)
        return is_right(trial) and any(spent > factor * limit for limit in limits)

    return Misconception(name, title, explanation, shows_in)


def underspends(name: str, title: str, explanation: str, counter: str) -> Misconception:
    """A right answer with less of `counter` than its budget asks for."""

    def shows_in(trial: Trial) -> bool:
        minimums = [budget.least for budget in trial.over_budget if budget.counter == counter]
        spent = getattr(trial.counts, counter)
        return is_right(trial) and any(spent < least for least in minimums)

    return Misconception(name, title, explanation, shows_in)
