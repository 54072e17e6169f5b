"""Turns lessons and exercises into bytes that hold what they use, and nothing else.

A release or a grader's worker gets exercises without the pack that declared them. This is pickle, with
one change: the pack's functions and classes are stored as source, each with only the values that it
names. So what was not assigned cannot come along, and another version of Python can read the result.
The course is referred to only by the names of the authoring API, so that a later version can too.
"""

import __future__

import ast
import functools
import io
import pickle
import sys
import types
from collections.abc import Mapping
from importlib import import_module
from pathlib import PurePath
from typing import Any

from course import authoring
from course.authoring import definitions
from course.checking.blame import Place, authors_code
from course.checking.exercise import Exercise, no_cases
from course.device.arrays import Unwritten
from course.errors import CourseError

PROTOCOL = 5


def define(source: str, name: str, values: Mapping[str, Any]) -> Any:
    """Run one definition, among `values`."""
    namespace = {"__name__": __name__, **values}
    flags = __future__.annotations.compiler_flag  # so that they need no values
    exec(compile(source, "<a frozen lesson>", "exec", flags), namespace)
    return namespace[name]


def furnish(function: types.FunctionType, state: tuple[Any, ...]) -> None:
    """A function gets its values after it is made, since they may include itself."""
    values, function.__defaults__, function.__kwdefaults__ = state
    function.__globals__.update(values)


@functools.cache
def by_name() -> dict[str, Any]:
    """What frozen bytes may refer to. Released files use these names, so they never change."""
    public = {name: getattr(authoring, name) for name in authoring.__all__}
    ours = {"define": define, "furnish": furnish, "Unwritten": Unwritten, "no_cases": no_cases}
    return {name: value for name, value in public.items() if callable(value)} | ours


def is_copied(module_name: str) -> bool:
    """Libraries are left out, as is the cuBLAS model."""
    if module_name == "course.blas" or module_name.startswith("course.blas."):
        return False
    return module_name.partition(".")[0] == "course" or not definitions.is_library(module_name)


def only_what_is_used(value: Any, name: str, tree: ast.AST) -> Any:
    """A module of the pack gives way to those of its attributes that `tree` reads."""
    if not isinstance(value, types.ModuleType) or not is_copied(value.__name__):
        return value
    return types.SimpleNamespace(**{
        each: only_what_is_used(getattr(value, each), f"{name}.{each}", tree)
        for each in definitions.attributes_read(tree, name)
    })  # fmt: skip


def values_for(tree: ast.AST, scope: Mapping[str, Any], own_name: str = "") -> dict[str, Any]:
    names = [name for name in definitions.names_read(tree) if name in scope and name != own_name]
    if "__file__" in names:
        raise CourseError("students will not have the pack's files. Read them as the module loads.")
    return {name: only_what_is_used(scope[name], name, tree) for name in names}


class Freezer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, PROTOCOL)
        self.names = {id(value): name for name, value in by_name().items()}

    def persistent_id(self, value: Any) -> str | None:
        return self.names.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Place):  # a path on the author's computer
            return type(None), ()
        if isinstance(value, PurePath):
            raise CourseError(f"students will not have {value}. Read it as the module loads.")
        if isinstance(value, types.ModuleType):
            return import_module, (value.__name__,)
        if hasattr(value, "cache_info") and is_copied(value.__module__):
            return functools.cache, (value.__wrapped__,)
        if isinstance(value, types.FunctionType) and is_copied(value.__globals__["__name__"]):
            return self.reduce_function(value)
        if isinstance(value, type) and is_copied(value.__module__):
            tree = definitions.class_definition(value)
            values = values_for(tree, vars(sys.modules[value.__module__]), value.__name__)
            return define, (ast.unparse(tree), value.__name__, values)
        return NotImplemented

    def reduce_function(self, function: types.FunctionType) -> tuple[Any, ...]:
        name, tree = definitions.function_definition(function.__code__)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        state = values_for(tree, scope), function.__defaults__, function.__kwdefaults__
        return define, (ast.unparse(tree), name, {}), state, None, None, furnish


class Thawer(pickle.Unpickler):
    def persistent_load(self, name: Any) -> Any:
        return by_name()[name]


def freeze(value: Any) -> bytes:
    Freezer(file := io.BytesIO()).dump(value)
    return file.getvalue()


def freeze_exercise(exercise: Exercise) -> bytes:
    """It is thawed once here, where a failure can still be traced to the author's line."""
    with authors_code(f"{exercise.id} cannot be copied out of its pack", exercise.declared_at):
        thaw(data := freeze(exercise))
    return data


def thaw(data: bytes) -> Any:
    """This runs the frozen code, so never give it a student's."""
    return Thawer(io.BytesIO(data)).load()
