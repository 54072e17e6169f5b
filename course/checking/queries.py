"""Checks the plain strings with which an author asks for a finding."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, get_type_hints

from course.device.findings import Cause, Finding, Kind

FACTS = sorted({fact for cause in Cause for fact in cause.facts})
FIELD_TYPES = get_type_hints(Finding)


def require_one_of(valid: Iterable[str], given: Any, what: str) -> None:
    names = [str(name) for name in valid]
    if given not in names:
        raise ValueError(f"{given!r} is not {what}. Use one of: {', '.join(map(repr, names))}.")


def check_query(kind: str, details: Mapping[str, Any]) -> None:
    """A misspelt name would otherwise match nothing, and its diagnosis would never be given."""
    require_one_of(Kind, kind, "a kind of finding")
    for name, value in details.items():
        require_one_of(["cause", *FACTS], name, "a field of a finding")
        wanted = FIELD_TYPES[name]
        if name == "cause":
            causes = [cause for cause in Cause if cause.kind == kind]
            require_one_of(causes, value, f"a cause of the kind '{kind}'")
        elif isinstance(wanted, type) and issubclass(wanted, StrEnum):
            require_one_of(wanted, value, f"a value of `{name}`")
        elif not isinstance(value, wanted):
            type_name = getattr(wanted, "__name__", wanted)
            raise ValueError(f"{value!r} is not a value of `{name}`, whose type is {type_name}.")
