"""Everything that the debugger shows at one step, as plain data for its templates."""

from dataclasses import dataclass
from typing import NamedTuple

from course.simulator.engine import state
from course.simulator.replay.recording import Step
from course.simulator.replay.search import Spot
from course.simulator.replay.session import Session
from course.simulator.replay.state import Values
from course.views.debugger import maps, spelling, windows
from course.views.debugger.folding import around

LINES_SHOWN, ACCESSES_SHOWN = 17, 6


class Line(NamedTuple):
    number: int
    text: str
    role: str  # "current", "related" or ""


class Row(NamedTuple):
    name: str
    value: str
    has_changed: bool


class Thread(NamedTuple):
    """The chosen one, or the other one of a race, each at its own step."""

    who: str
    line: int
    is_running: bool
    accesses: list[str]
    printed: str
    variables: list[Row]


@dataclass(frozen=True)
class Scene:
    step: Step
    users: int  # the threads that use an array in it
    lines: list[Line]
    threads: list[Thread]
    array_maps: list[maps.Map]
    thread_map: maps.Map
    window: windows.Window | None


def accesses_of(session: Session, step: Step, thread: int) -> list[str]:
    """Those of its own variables are left out, since their values are shown anyway."""
    shown = []
    for access in step.accesses[step.accesses["thread"] == thread]:
        home = session.run.finished.memory.find(int(access["address"]))
        if access["is_faulty"] or (home and home.space not in (state.LOCAL, state.PARAMETER)):
            shown.append(access)
    sentences = [each for made in shown[:ACCESSES_SHOWN] for each in spelling.access(session, made)]
    if len(shown) > ACCESSES_SHOWN:
        sentences.append(f"makes {len(shown) - ACCESSES_SHOWN:,} more accesses")
    return sentences


def thread_at(session: Session, spot: Spot, variables: dict[str, Values]) -> Thread:
    step, thread = session.step_at(spot), spot.thread
    before = session.run.block(spot.block).variables(step, step.start)

    def contents(values: Values) -> bytes:
        return bytes(values.numbers[thread].tobytes() + values.is_set[thread].tobytes())

    rows = []
    for name, values in variables.items():
        has_changed = spot.step > 0 and contents(values) != contents(before[name])
        rows.append(Row(name, spelling.variable(session.run, values, thread), has_changed))
    return Thread(
        session.who(spot),
        step.line.line,
        bool(step.is_running[thread]),
        accesses_of(session, step, thread),
        "".join(each.text for each in step.printed if each.thread == thread),
        rows,
    )


def lines_at(step: Step, related: set[int]) -> list[Line]:
    """A page of the source, and any related lines that are outside it."""
    source, current = step.line.source, step.line.line
    texts = dict(enumerate(source.text.rstrip().split("\n"), source.first_line))
    count = len(texts) if len(texts) < 1.5 * LINES_SHOWN else LINES_SHOWN
    page = around(current - source.first_line, count, len(texts))
    numbers = sorted({source.first_line + at for at in page} | (related & texts.keys()))
    roles = dict.fromkeys(related, "related") | {current: "current"}
    return [Line(number, texts[number].rstrip(), roles.get(number, "")) for number in numbers]


def scene_of(session: Session) -> Scene:
    step, variables = session.step_at(session.spot), session.variables_at(session.spot)
    threads = [thread_at(session, session.spot, variables)]
    if session.rival:
        threads.append(thread_at(session, session.rival, session.variables_at(session.rival)))
    related = {thread.line for thread in threads}
    if finding := session.shown_finding:
        related |= {finding.line, *finding.related_lines}
    return Scene(
        step,
        len(maps.threads_using_arrays(session, step)),
        lines_at(step, related),
        threads,
        [maps.array_map(session, step, array) for array in session.run.arrays.values()],
        maps.thread_map(session, step),
        windows.window_for(session, step, variables),
    )
