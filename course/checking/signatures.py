"""Reads the signature that an exercise gives for its answers."""

import ast
import re
from typing import NamedTuple

import numpy as np

from course.blas.datatypes import dtype_named
from course.errors import CourseError

HANDLE = "cublasHandle_t"  # a parameter that the check fills in by itself
FUNCTION = re.compile(r"[\w *:<>]+ \w+\([^()]*\)")


class Parameter(NamedTuple):
    type: str  # empty in Python
    name: str

    @property
    def is_pointer(self) -> bool:
        return "*" in self.type

    @property
    def dtype(self) -> np.dtype[np.generic] | None:
        """Of its value, or of the elements that it points to. None for any other type."""
        return dtype_named(self.type.removesuffix("*"))


def tidy_signature(signature: str) -> str:
    """In one spelling: on one line, with each star on its type."""
    text = " ".join(re.sub(r"\b__restrict(__)?\b", "", signature).split()).rstrip(" ;:{")
    text = re.sub(r" ?\( ?", "(", text).replace(" )", ")")
    if text.startswith("def "):
        parameters_of(text)
        return text
    text = re.sub(r" ?(\*+) ?", r"\1 ", text).replace("(void)", "()")
    text = re.sub(r"(?<=[(,]) ?(\w[\w ]*?) const\*", r" const \1*", text).replace("( ", "(")
    if not FUNCTION.fullmatch(text) or not all(
        each.type and each.name.isidentifier() for each in parameters_of(text)
    ):
        raise CourseError(
            f"{signature!r} is not a signature such as `__global__ void f(const float* x, int n)`, "
            "`void f(float* x, int n)` or `def f(x)`. Each parameter needs a name, and an array a star."
        )
    return text


def parameters_of(signature: str) -> list[Parameter]:
    if signature.startswith("def "):
        try:
            function = ast.parse(f"{signature}: pass").body[0]
        except SyntaxError:
            raise CourseError(
                f"{signature!r} is not the first line of a Python function."
            ) from None
        assert isinstance(function, ast.FunctionDef)
        return [Parameter("", each.arg) for each in function.args.args]
    inside = signature.partition("(")[2].removesuffix(")")
    parts = [part.strip().rpartition(" ") for part in inside.split(",") if part]
    return [Parameter(kind, name) for kind, _, name in parts]
