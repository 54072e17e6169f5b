"""What each statement of a cell needs and defines, found without running it."""

import ast
import dis
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType

from course.authoring.definitions import names_loaded
from course.checking.cells import read_cell
from course.cuda.program import has_main
from course.jupyter.free_cells import declared_names

TIMING = re.compile(r"(?m)^%%time(it)?\b.*|^%time(it)? +(-\w+ *\d* +)*")
BRANCHING = (ast.If, ast.While, ast.Try, ast.Match)


@dataclass(frozen=True)
class Statement:
    text: str
    reads: frozenset[str] = frozenset()
    defines: frozenset[str] = frozenset()
    may_change: frozenset[str] = frozenset()  # in a branch, or by handing it to a call
    is_declaration: bool = False  # an import, a function or a kernel, which computes nothing


def loads_and_stores(code: CodeType) -> tuple[set[str], set[str]]:
    """The names that it reads before it has set them, and those that it sets."""
    loads, stores = set[str](), set[str]()
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("STORE_NAME", "STORE_GLOBAL", "DELETE_NAME"):
            stores.add(instruction.argval)
        elif instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            loads |= {instruction.argval} - stores
        elif isinstance(instruction.argval, CodeType):
            loads |= set(names_loaded(instruction.argval)) - stores
    return loads, stores


def variables_behind(*nodes: ast.expr) -> Iterator[str]:
    """`x`, for `x.T[0]`."""
    for node in nodes:
        while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
            node = node.value
        if isinstance(node, ast.Name):
            yield node.id


def written_into(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            yield from variables_behind(node)


def handed_over(statement: ast.stmt) -> Iterator[str]:
    """To a launch, or to a call whose result is not kept, which must be there for its effect."""
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Name("print"))):
                pass
            case ast.Expr(ast.Call() as call) | (ast.Call(ast.Subscript()) as call):
                yield from variables_behind(*call.args, *(each.value for each in call.keywords))
                if not isinstance(call.func, ast.Name):
                    yield from variables_behind(call.func)


def describe(node: ast.stmt) -> Statement:
    text = ast.unparse(node)
    loads, stores = loads_and_stores(compile(text, "<cell>", "exec"))
    is_function = isinstance(node, ast.FunctionDef) and not node.decorator_list
    if is_function or isinstance(node, ast.Import | ast.ImportFrom):
        return Statement(text, frozenset(loads), frozenset(stores), is_declaration=True)
    stores |= loads & set(written_into(node))
    handed = loads & set(handed_over(node))
    if isinstance(node, BRANCHING):
        return Statement(text, frozenset(loads), may_change=frozenset(stores | handed))
    return Statement(text, frozenset(loads), frozenset(stores), frozenset(handed))


@functools.lru_cache(maxsize=1024)
def statements_in(text: str) -> tuple[Statement, ...]:
    """An exercise, a whole program, and a cell that is not valid Python have none."""
    from IPython.core.inputtransformer2 import TransformerManager

    if cell := read_cell(text):
        if cell.magic == "exercise" or has_main(cell.source.text):
            return ()
        return (Statement(text, defines=frozenset(declared_names(cell)), is_declaration=True),)
    try:
        with warnings.catch_warnings(action="ignore"):  # running the cell will give them
            python = TransformerManager().transform_cell(TIMING.sub("", text))
            return tuple(map(describe, ast.parse(python).body))
    except (SyntaxError, ValueError, RecursionError):
        return ()
