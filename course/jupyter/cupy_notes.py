"""Offers the CuPy subset where there is no GPU, and shows what it has to say."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from course.cuda.source import Source
from course.cupy_subset import modules
from course.device.findings import Finding
from course.device.report import Report
from course.rendering import render


def kind_of_mistake(finding: Finding) -> object:
    """Those in the arguments are all at the kernel's first line."""
    return finding if finding.argument else (finding.cause, finding.line)


@dataclass
class Notes:
    """A loop would repeat each note and finding, so each is shown only once."""

    show: Callable[..., None]
    findings: list[Finding] = field(default_factory=list)
    seen: set[Any] = field(default_factory=set)

    def is_new(self, key: Any) -> bool:
        is_new = key not in self.seen
        self.seen.add(key)
        return is_new

    def say(self, text: str) -> None:
        if self.is_new(text):
            self.show("note", text=text)

    def ran(self, report: Report, source: Source) -> None:
        new = [f for f in report.findings if self.is_new((source, kind_of_mistake(f)))]
        self.findings += new
        if new:
            self.show("findings", findings=new, source=source)

    def forget(self, *_: object) -> None:
        self.seen.clear()
        self.findings.clear()

    def offer_cupy(self, user_code: Source | None = None) -> None:
        @functools.cache
        def simulator() -> Any:
            from course.cupy_subset.simulated import Simulator

            return Simulator(self.say, self.ran, user_code)

        modules.offer(lambda: simulator().ask)


IN_CELLS = Notes(render.show)


def attach(shell: Any) -> None:
    IN_CELLS.offer_cupy()
    shell.events.register("pre_run_cell", IN_CELLS.forget)
