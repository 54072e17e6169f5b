"""The simulator's side of the CuPy subset. All that it is asked is plain data, and may be hostile."""

import collections
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from course.cuda.properties import ATTRIBUTES, SIMULATED
from course.cuda.source import Source
from course.cupy_subset.simulated import times, units
from course.device.report import Report
from course.simulator.estimate.card import card

QUESTIONS = ("say", "label_estimates", "seconds", "attributes", "properties", "compile", "launch")


class Simulator:
    """`user_code` is the Python that holds the kernels' text, where their lines are to be its lines."""

    def __init__(
        self,
        say: Callable[[str], None],
        ran: Callable[[Report, Source], None],
        user_code: Source | None = None,
    ) -> None:
        self.say, self.ran, self.user_code = say, ran, user_code
        self.budget: int | None = None  # a check sets it, and then only the interpreter runs

    def ask(self, question: str, *arguments: Any) -> Any:
        if question not in QUESTIONS:
            raise ValueError(question)
        return getattr(self, question)(*arguments)

    def label_estimates(self) -> None:
        self.say(
            f"Times here are estimates for an {card().name}, not measurements. "
            f"They are typically within {max(times.TYPICAL_ERROR, card().typical_error):.0%}."
        )

    def seconds(self, kind: str, *facts: Any) -> float:
        return times.FORMULAS[kind](*facts)

    def attributes(self) -> dict[str, int]:
        return SIMULATED

    def properties(self) -> dict[str, Any]:
        """Such fields as maxGridSize[0] and maxGridSize[1] become one tuple."""
        fields = collections.defaultdict(list)
        for each in filter(operator.attrgetter("field"), ATTRIBUTES):
            fields[each.field.partition("[")[0]].append(each.value)
        return {name: tuple(all) if len(all) > 1 else all[0] for name, all in fields.items()}

    def compile(self, unit: list[Any]) -> dict[str, Any]:
        return units.contents(units.compiled(unit, self.user_code), unit[2])

    def launch(
        self, request: dict[str, Any], memories: list[Any], variables: dict[str, np.ndarray]
    ) -> dict[str, Any]:
        from course.cupy_subset.simulated.launches import RawLaunch

        module = units.compiled(request["unit"], self.user_code)
        launch = RawLaunch(module, request, memories, variables, self.budget)
        if refusal := launch.driver_refusal():
            return {"refusal": refusal}
        seconds = launch.seconds() if request["is_timed"] else 0.0
        report = launch.run()
        self.ran(report, module.source)
        return {"stdout": report.stdout, "seconds": seconds}
