"""A mistake that a device saw, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    kind: str
    file: str
    line: int
    message: str
    advice: str = ""
    related_lines: tuple[int, ...] = ()
    count: int = 1
    array: str = ""
    element: str = ""  # as the message names it
    space: str = ""  # "global", "shared", "local" or "constant"
    action: str = ""  # "reads", "writes" or "updates"
    other_action: str = ""  # of the other party in a race

    def sentence(self) -> str:
        repeats = f" ({self.count:,} times)" if self.count > 1 else ""
        return f"{self.message}{repeats} {self.advice}".strip()
