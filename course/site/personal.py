"""Finds the cells whose output depends on the learner's own work, which a site does not have.

A statement depends on it if it calls `course.answer`, or reads a name that such a statement set.
"""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from course.checking.cells import read_cell

PROGRESS = "your progress"  # in place of an exercise's id, which has no spaces
TAKES_AN_ANSWER = {"answer", "debug", "points"}  # functions of `course`, given an exercise's id
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
TIMER = re.compile(r"(?m)^( *)%%?time(?:it)?\b *")
SHELL_LINE = re.compile(r"(?m)^( *)[%!].*")


def statements_in(text: str) -> list[ast.stmt]:
    if read_cell(text):
        return []
    try:
        return ast.parse(SHELL_LINE.sub(r"\1pass", TIMER.sub(r"\1", text))).body
    except (SyntaxError, ValueError):  # running the cell will explain it
        return []


def names_set_in(statement: ast.stmt) -> set[str]:
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                names.add(name)
    return names


def work_named_in(statement: ast.stmt, exercises: Collection[str]) -> set[str]:
    """An id may reach the call by way of a loop, so any in the statement counts."""
    nodes = list(ast.walk(statement))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    ids, called = {name for name in exercises if name in texts}, set()
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(ast.Name("course"), function)):
                called.add(function)
    if "show_progress" in called:
        return {PROGRESS}
    if "answer" in called and not ids:
        return {""}  # some exercise, whose id is in a variable
    return ids if called & TAKES_AN_ANSWER else set()


def work_used(texts: Sequence[str], exercises: Collection[str]) -> Iterator[set[str]]:
    """For each code cell of a notebook, the exercises whose answers it uses."""
    carried: dict[str, set[str]] = {}  # by a variable or a function
    for text in texts:
        used: set[str] = set()
        for statement in statements_in(text):
            own = names_set_in(statement)
            names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
            work = work_named_in(statement, exercises)
            work = work.union(*(carried.get(name, set()) for name in names - own))
            if isinstance(statement, DEFINITIONS):  # its body runs only when it is called
                carried[statement.name] = work
            else:
                carried |= dict.fromkeys(own, work)
                used |= work
        yield used
