"""Everything that the subset offers, by its full name in CuPy."""

from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value", bound=Callable[..., Any])
OFFERED: dict[str, Any] = {}


def offered(*modules: str) -> Callable[[Value], Value]:
    """Puts a function or a class in these modules, under its own name."""

    def offer(value: Value) -> Value:
        OFFERED.update({f"{module}.{value.__name__}": value for module in modules})
        return value

    return offer


def offer_all(module: str, **values: Any) -> None:
    OFFERED.update({f"{module}.{name}": value for name, value in values.items()})
