"""Finds the source of a function or a class, without its comments, and the names that it needs."""

import __future__

import ast
import copy
import dis
import functools
import inspect
import site
import sys
import sysconfig
import textwrap
import types
from collections.abc import Iterator
from pathlib import Path

from course.errors import CourseError

Function = ast.FunctionDef | ast.Lambda


@functools.cache
def is_library(module_name: str) -> bool:
    """Is it installed with Python, and not one of the author's own files?"""
    module = sys.modules.get(module_name)
    locations = [getattr(module, "__file__", None), *getattr(module, "__path__", [])]
    homes = [
        sysconfig.get_path("stdlib"),
        sysconfig.get_path("platstdlib"),
        sys.base_prefix + "/DLLs",
    ]
    homes += [*site.getsitepackages(), site.getusersitepackages()]
    homes += [entry for entry in sys.path if Path(entry, "numpy").is_dir()]
    return all(any(Path(each).is_relative_to(home) for home in homes) for each in locations if each)


class Plain(ast.NodeTransformer):
    """Drops docstrings, and spells code so that any version of Python that the course runs on reads it."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.level or (node.module or "").startswith("course.authoring.diagnoses"):
            raise CourseError(f"move the import on line {node.lineno} to the top of its file.")
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        """From Python 3.12 on, `ast.unparse` may quote an f-string in a way that 3.11 refuses."""
        parts = ast.List([self.visit(part) for part in node.values], ast.Load())
        return ast.Call(ast.Attribute(ast.Constant(""), "join", ast.Load()), [parts], [])

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        conversion = "" if node.conversion == -1 else f"!{chr(node.conversion)}"
        method = ast.Attribute(ast.Constant(f"{{{conversion}:{{}}}}"), "format", ast.Load())
        spec = self.visit(node.format_spec) if node.format_spec else ast.Constant("")
        return ast.Call(method, [self.visit(node.value), spec], [])


def first_line(node: Function) -> int:
    decorators = getattr(node, "decorator_list", [])
    return int(decorators[0].lineno if decorators else node.lineno)


@functools.lru_cache(maxsize=64)
def functions_in(source: bytes) -> list[Function]:
    """Outer ones come first."""
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, Function)]


def instructions_within(node: Function, code: types.CodeType) -> int:
    """How many of the code's instructions come from this function's body."""
    first, last = (node.body, node.body) if isinstance(node, ast.Lambda) else (node, node)
    start, end = (first.lineno, first.col_offset), (last.end_lineno, last.end_col_offset)
    return sum(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    )


def function_definition(code: types.CodeType) -> tuple[str, ast.stmt]:
    """A name, and a statement that defines it. Decorators have already run, and defaults have values."""
    path = Path(code.co_filename)
    candidates = [
        node
        for node in (functions_in(path.read_bytes()) if path.is_file() else [])
        if (getattr(node, "name", "<lambda>"), first_line(node))
        == (code.co_name, code.co_firstlineno)
    ]
    if not candidates:
        raise CourseError(f"the source of {code.co_name}, from {path}, cannot be found.")
    # A line may hold several lambdas, even one inside another.
    node = copy.deepcopy(
        max(reversed(candidates), key=lambda each: instructions_within(each, code))
    )
    node.args.defaults, node.args.kw_defaults = [], [None for _ in node.args.kwonlyargs]
    if isinstance(node, ast.Lambda):
        statement = ast.Assign([ast.Name("a_lambda", ast.Store())], node, lineno=1)
        return "a_lambda", Plain().visit(statement)
    node.decorator_list = []
    return node.name, Plain().visit(node)


def class_definition(kind: type) -> ast.ClassDef:
    tree: ast.ClassDef = Plain().visit(ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0])
    return tree


def names_loaded(code: types.CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from names_loaded(constant)


def names_read(tree: ast.AST) -> list[str]:
    """The names that a definition takes from outside itself."""
    code = compile(ast.unparse(tree), "<definition>", "exec", __future__.annotations.compiler_flag)
    return sorted(set(names_loaded(code)) - {"__name__"})


def attributes_read(tree: ast.AST, owner: str) -> list[str]:
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    return sorted({node.attr for node in nodes if ast.unparse(node.value) == owner})
