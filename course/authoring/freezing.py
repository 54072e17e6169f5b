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
from collections.abc import Collection, Mapping, Sequence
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
WITHHELD = "withheld"
DECLARING = ("simple_exercise", "Exercise", "Lesson", "built_in_exercise")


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


class Withheld:
    """Objects and texts that become None, wherever they are found."""

    def __init__(self, objects: Sequence[Any] = (), texts: Collection[str] = ()) -> None:
        self.objects, self.texts = {id(each): each for each in objects}, texts
        self.was_met = False

    def covers(self, value: Any) -> bool:
        is_secret = id(value) in self.objects or (isinstance(value, str) and value in self.texts)
        self.was_met |= is_secret
        return is_secret

    def is_within(self, value: Any) -> bool:
        parts = value.values() if isinstance(value, dict) else value
        is_table = isinstance(value, dict | list | tuple)
        return self.covers(value) or (is_table and any(map(self.is_within, parts)))


class Freezer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, withheld: Withheld) -> None:
        super().__init__(file, PROTOCOL)
        self.names, self.withheld = {id(value): name for name, value in by_name().items()}, withheld

    def persistent_id(self, value: Any) -> str | None:
        return self.names.get(id(value)) or (WITHHELD if self.withheld.covers(value) else None)

    def is_left_out_of(self, kind: type, statement: ast.stmt) -> bool:
        """A method that declares an exercise has done its work, and may spell out its secrets."""
        if isinstance(statement, ast.FunctionDef):
            calls = [node.func for node in ast.walk(statement) if isinstance(node, ast.Call)]
            declares = any(ast.unparse(call).rpartition(".")[2] in DECLARING for call in calls)
            return declares or self.withheld.covers(vars(kind).get(statement.name))
        targets = getattr(statement, "targets", [getattr(statement, "target", None)])
        names = [target.id for target in targets if isinstance(target, ast.Name)]
        return any(self.withheld.is_within(vars(kind).get(name)) for name in names)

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
            tree.body = [ast.Pass() if self.is_left_out_of(value, s) else s for s in tree.body]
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
        return None if name == WITHHELD else by_name()[name]


def freeze(value: Any, withheld: Withheld | None = None) -> bytes:
    Freezer(file := io.BytesIO(), withheld or Withheld()).dump(value)
    return file.getvalue()


def freeze_exercise(exercise: Exercise, withheld: Withheld | None = None) -> bytes:
    """It is thawed once here, where a failure can still be traced to the author's line."""
    with authors_code(f"{exercise.id} cannot be copied out of its pack", exercise.declared_at):
        data = freeze(exercise, withheld)
        if not (withheld and withheld.was_met):  # otherwise the caller tries it
            thaw(data)
    return data


def thaw(data: bytes) -> Any:
    """This runs the frozen code, so never give it a student's."""
    return Thawer(io.BytesIO(data)).load()
