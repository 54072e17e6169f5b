"""Tells the editor extension what it needs to know of a cell."""

from typing import Any


def attach(shell: Any) -> None:
    """Called each time that the course is loaded into IPython."""
