"""Lets any cell be the first to run, by running the earlier statements that it needs.

They come from the saved notebook, and run unseen. Only declarations and the lesson's own statements
run unasked: for anything else that the learner wrote, the error names the cell to run. A variable
that the learner has set is never changed.
"""

import builtins
import contextlib
import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from course.checking.notebook import Cell
from course.errors import CourseError
from course.jupyter import session
from course.jupyter.lessons import current_pack
from course.jupyter.statements import Statement, statements_in
from course.rendering import render


@dataclass(frozen=True)
class Step:
    statement: Statement
    cell: str  # the text of the cell that it is in


@dataclass(frozen=True)
class Supplied:
    value: object
    origin: Step | None


def copy_of(value: object) -> object:
    with contextlib.suppress(Exception):  # such as a module, which cannot be copied
        return copy.copy(value)
    return value


def steps_in(cells: Sequence[Cell]) -> list[Step]:
    texts = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    return [Step(statement, text) for text in texts for statement in statements_in(text)]


def lessons_cells() -> list[list[Cell]]:
    try:
        pack = current_pack()
        return [pack.book(name)["cells"] for name in pack.notebooks]
    except CourseError:  # an exercise's cell will explain it
        return []


def steps_above() -> tuple[list[Step], bool]:
    """And whether the running cell's place is known. If not, every step may be above it."""
    cells = session.saved_cells()
    if not cells and not session.named_file():  # as on Colab, where the notebook is no file
        cells = next(filter(session.holds_running_cell, lessons_cells()), [])
    position = session.position_in(cells)
    return steps_in(cells[:position]), position is not None


def makers_of(name: str, steps: Sequence[Step]) -> list[int]:
    """The last step that defines it, and those after it that may change it."""
    found: list[int] = []
    for index in reversed(range(len(steps))):
        statement = steps[index].statement
        if name in statement.defines:
            return [index] if statement.is_declaration else [index, *found]
        if name in statement.may_change:
            found.insert(0, index)
    return found


def definition_of(name: str, steps: Sequence[Step]) -> Step | None:
    return next((steps[index] for index in makers_of(name, steps)), None)


def needs_of(statements: Sequence[Statement]) -> set[str]:
    needs, defined = set[str](), set[str]()
    for statement in statements:
        needs |= statement.reads - defined
        defined |= statement.defines
    return needs


@dataclass
class CatchingUp:
    shell: Any
    theirs: set[str] = field(default_factory=set)  # defined by cells that the learner ran
    supplied: dict[str, Supplied] = field(default_factory=dict)
    to_run_first: dict[str, Step] = field(default_factory=dict)  # for what could not be supplied

    def is_ours_to_supply(self, name: str) -> bool:
        is_there = name in self.shell.user_ns or name in vars(builtins)
        return name not in self.theirs and (name in self.supplied or not is_there)

    def is_lacking(self, name: str, steps: Sequence[Step]) -> bool:
        """Lessons use a name again, so what we supplied for one cell may not suit the next."""
        if not self.is_ours_to_supply(name):
            return False
        return name not in self.shell.user_ns or self.supplied[name].origin != definition_of(
            name, steps
        )

    def plan(self, names: set[str], steps: Sequence[Step]) -> list[Step]:
        chosen: set[int] = set()
        wanted, seen = [(name, len(steps)) for name in names], set[tuple[str, int]]()
        while wanted:
            name, before = request = wanted.pop()
            if request in seen:
                continue
            seen.add(request)
            for index in makers_of(name, steps[:before]):
                chosen.add(index)
                statement = steps[index].statement
                # A function reads its variables when it is called, and not where it is defined.
                place = before if statement.is_declaration else index
                wanted += [
                    (each, place) for each in filter(self.is_ours_to_supply, statement.reads)
                ]
        return [steps[index] for index in sorted(chosen)]

    def run(self, step: Step, may_run: bool) -> None:
        """If it fails, what it defines is left undefined, and we note which cell is to blame."""
        variables, blamed = self.shell.user_ns, step
        if may_run:
            try:
                exec(self.shell.transform_cell(step.statement.text), variables)
                return
            except NameError as error:
                blamed = self.to_run_first.get(error.name or "", step)
            except Exception:  # the learner sees it on running that cell
                pass
        for name in step.statement.defines:
            variables.pop(name, None)
            self.to_run_first[name] = blamed

    def replay(self, plan: Sequence[Step], steps: Sequence[Step]) -> None:
        """Only what was lacking is kept, and only if the plan makes it as it stands after `steps`."""
        from IPython.utils.capture import capture_output

        variables = self.shell.user_ns
        lessons_own = {step.statement for cells in lessons_cells() for step in steps_in(cells)}
        touched = {name for step in plan for name in step.statement.defines}
        touched |= {name for step in plan for name in step.statement.may_change}
        before = {name: variables[name] for name in touched if name in variables}
        wanted = {
            name
            for name in touched
            if self.is_lacking(name, steps)
            and all(steps[index] in plan for index in makers_of(name, steps))
        }
        stand_ins = {
            name: copy_of(value)
            for name, value in before.items()
            if not self.is_ours_to_supply(name)
        }
        kept: set[str] = set()
        try:
            with capture_output():
                for step in plan:
                    variables.update(stand_ins)
                    self.run(step, step.statement.is_declaration or step.statement in lessons_own)
                self.shell.events.trigger("post_execute")  # on which matplotlib shows its figures
            kept = wanted
        finally:
            for name in touched - kept:
                variables.pop(name, None)
            variables.update({name: before[name] for name in before.keys() - kept})
        for name in kept & variables.keys():
            self.supplied[name] = Supplied(variables[name], definition_of(name, steps))

    def before_cell(self, info: Any) -> None:
        statements = statements_in(info.raw_cell)
        self.to_run_first.clear()
        for name, supplied in list(self.supplied.items()):
            if self.shell.user_ns.get(name) is not supplied.value:  # the learner has set it since
                del self.supplied[name]
        if names := set(filter(self.is_ours_to_supply, needs_of(statements))):
            self.supply(names)
        self.theirs |= {name for statement in statements for name in statement.defines}

    def supply(self, names: set[str]) -> None:
        steps, is_placed = steps_above()
        names = {name for name in names if self.is_lacking(name, steps) and makers_of(name, steps)}
        if not is_placed:  # so there is no telling which of two definitions is meant
            names = {
                name
                for name in names
                if len({step.statement for step in steps if name in step.statement.defines}) == 1
            }
        if not names:
            return
        self.replay(self.plan(names, steps), steps)
        if found := sorted(names & self.shell.user_ns.keys()):
            listed = ", ".join(f"`{name}`" for name in found)
            render.show("note", text=f"Took {listed} from earlier cells.")

    def explain(self, shell: Any, kind: type, error: Any, trace: Any, **_: Any) -> None:
        """Show a NameError, in plain words if an earlier cell defines the name."""
        step = self.to_run_first.get(error.name) or definition_of(error.name, steps_above()[0])
        if step and kind is NameError:
            start = step.cell.strip().splitlines()[0]
            advice = (
                f"`{error.name}` is not defined yet. Run the earlier cell that starts `{start}`."
            )
            error._render_traceback_ = lambda: [advice]
        shell.showtraceback((kind, error, trace))


def attach(shell: Any) -> None:
    catching_up = CatchingUp(shell)
    shell.events.register("pre_run_cell", catching_up.before_cell)
    if not shell.custom_exceptions:  # IPython has room for only one such handler
        shell.set_custom_exc((NameError,), catching_up.explain)
