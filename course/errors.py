"""Problems that are explained to the user, without a traceback."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """One error at one place, as a compiler or a linker gives them."""

    reason: str
    file: str = ""
    line: int = 0
    symbol: str = ""  # that the linker found twice, or not at all


class CourseError(Exception):
    """Bad input. `reason` names the cause and, where it can, the fix, but never the place.

    It is shown as "Line 5: reason", unless `text` gives other words for the same facts.
    Pickle calls the class with `reason` alone and then restores the other fields, so those
    must stay optional, in subclasses too.
    """

    def __init__(self, reason: str, *, file: str = "", line: int = 0, text: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.file = file  # empty where it is not known
        self.line = line  # 0 where it is not known
        self.text = text

    def __str__(self) -> str:
        if self.text:
            return self.text
        return f"Line {self.line}: {self.reason}" if self.line else self.reason

    @property
    def places(self) -> tuple[Diagnostic, ...]:
        """What an editor can mark."""
        return (Diagnostic(self.reason, self.file, self.line),) if self.line else ()

    def _render_traceback_(self) -> list[str]:  # IPython shows this in place of the stack
        return [str(self)]


class CompileError(CourseError):
    """The compiler refused the source."""

    def __init__(
        self,
        reason: str,
        *,
        file: str = "",
        line: int = 0,
        text: str = "",
        diagnostics: Sequence[Diagnostic] = (),
    ) -> None:
        super().__init__(reason, file=file, line=line, text=text)
        self.diagnostics = tuple(diagnostics)

    @property
    def places(self) -> tuple[Diagnostic, ...]:
        return tuple(each for each in self.diagnostics if each.line) or super().places


class UnsupportedError(CourseError):
    """Valid CUDA that the simulator cannot run, or that is past one of its limits."""


class OldCardError(CourseError):
    """The GPU lacks an instruction that the kernel uses."""


class ToolError(CourseError):
    """The course's own tools failed. That says nothing about the learner's code."""


class PackError(ToolError):
    """A mistake in a pack of lessons. That says nothing about the learner's code either."""
