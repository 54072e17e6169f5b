"""Runs a program's launch, and adds to its report what only the program's side knows."""

import re
from dataclasses import replace

import numpy as np

from course.cuda.source import split_arguments
from course.device.findings import Cause, Finding
from course.device.launch import Launch, by
from course.device.report import Report
from course.simulator import not_finite, swapping
from course.simulator.device import execute
from course.simulator.engine import state
from course.simulator.events import unpack_stamp
from course.simulator.execution import Execution
from course.simulator.host import oversights
from course.simulator.host.footprints import touches_of
from course.simulator.host.gaps import Stores
from course.simulator.host.repeats import Result
from course.simulator.host.session import COMMENT, Session
from course.simulator.memory import Allocation
from course.simulator.naming import array_at, block_running_at, who_is
from course.simulator.reruns import arrays_used, bytes_used
from course.simulator.teamwork import last_writes_to

MAX_TRIES = 8  # of each question that runs a launch again
MAX_TRIED_WORK = 10**8  # instructions, over all threads
ARGUMENTS = re.compile(r"(?s)>\s*>\s*>\s*\((.*)")


def run_launch(s: Session, launch: Launch, packed: bytes) -> Result:
    # After a finding, a NaN is most likely the simulator's own sign of garbage.
    seeks_nan = not s.settings.is_check and not s.findings and may_try(s, "NaN")
    saved = not_finite.save_inputs(s.memory, launch, packed) if seeks_nan else {}
    report, execution = execute(
        s.memory, launch, packed, s.budget, interpreter_only=s.settings.is_check
    )
    touches, arrays = touches_of(execution), arrays_used(execution)
    reads_its_output = bool(execution.machine["has_atomic"]) or any(
        all(bytes_used(execution, array, action).stop for action in (state.READ, state.WRITE))
        for array in arrays
    )
    if seeks_nan and not report.findings and (seen := not_finite.first_in_output(execution)):
        s.tried["NaN"].add(s.site.line)
        if note := not_finite.trace_back(execution, saved, seen):
            add_note(s, note, seen.is_nan)
    stops_short = record_stores(s, execution)
    work = int(execution.machine["work"])
    is_suspect = (report.findings or stops_short) and work <= MAX_TRIED_WORK
    if is_suspect and s.tries_axes and may_try(s, "order"):
        s.tried["order"].add(s.site.line)
        budget = min(s.budget, MAX_TRIED_WORK)
        if swapping.look_swapped(s.memory, launch, packed, budget, report.findings):
            report_swap(s, launch, report)
        elif not report.findings and reads_its_output:
            oversights.note_rounding_down(s, launch, packed)
    if report.findings:
        oversights.note_flat_block(s, launch)
    report.findings = [with_argument(s, launch, finding) for finding in report.findings]
    return Result(report, touches, work - execution.spared_work, arrays, reads_its_output)


def may_try(s: Session, question: str) -> bool:
    return s.site.line not in s.tried[question] and len(s.tried[question]) < MAX_TRIES


def add_note(s: Session, note: str, is_nan: bool) -> None:
    """Later launches only pass the first NaN on, and likewise the first infinity."""
    if not s.tried["noted NaN"] and (is_nan or not s.tried["noted infinity"]):
        s.tried["noted NaN" if is_nan else "noted infinity"].add(s.site.line)
        s.notes[f"Line {s.site.line}: {note}"] = None


def report_swap(s: Session, launch: Launch, report: Report) -> None:
    """One finding takes the place of its effects. With none, the launch may be meant."""
    sizes = f"{by(launch.grid)} blocks of {by(launch.block)} threads"
    if not report.findings:
        s.advice_on_axes[s.site.line] = (
            f"With {sizes}, {launch.kernel.name} leaves part of its output unwritten, which it "
            f"writes with the two exchanged. {launch.advice_on_order()}"
        )
        return
    for array, stores in s.stores.items():
        if stores.launch_line == s.site.line:
            s.stores[array] = stores._replace(is_swapped=True)
    effect, report.findings = report.findings[0], []
    s.report(
        Cause.GRID_AND_BLOCK_SWAPPED,
        f"The grid and the block look swapped. With {sizes}, {launch.kernel.name} goes wrong at "
        f"line {effect.line}, and with the two exchanged it does not. {effect.message}",
        launch.advice_on_order(),
        effect.line,
    )


def with_argument(s: Session, launch: Launch, finding: Finding) -> Finding:
    """Where a finding names a kernel's parameter, say what the launch passes for it."""
    names = [parameter.name for parameter in launch.kernel.parameters]
    parameter = finding.argument.partition(".")[0]
    if not parameter or parameter not in names:
        return finding
    statement = COMMENT.sub(" ", s.text_at(s.site)).partition(";")[0]
    found = ARGUMENTS.search(statement)
    texts = split_arguments(found[1]) if found else []
    if len(texts) != len(names):
        return finding
    text = " ".join(texts[names.index(parameter)].split())[:60]
    passes = f"The launch at line {s.site.line} passes `{text}` for `{parameter}`."
    return replace(finding, message=f"{finding.message} {passes}")


def record_stores(s: Session, execution: Execution) -> bool:
    """Keep what would explain a gap in each output. Say whether any stops short of its end."""
    stops_short = False
    for allocation in arrays_used(execution):
        if stop := bytes_used(execution, allocation, state.WRITE).stop:
            stops_short |= stop < allocation.size
            earlier = s.stores.get(allocation)
            if not earlier or earlier.launch_line != s.site.line:  # a loop need not pay each time
                lines = store_lines(execution, allocation)
                s.stores[allocation] = Stores(
                    s.site.line, lines, collision_in(execution, allocation)
                )
    return stops_short


def store_lines(execution: Execution, allocation: Allocation) -> tuple[int, ...]:
    sites = (last_writes_to(execution, allocation) >> state.SITE_SHIFT) % state.MAX_SITES
    steps = [execution.program.steps[site] for site in np.flatnonzero(np.bincount(sites))]
    return tuple(sorted({step.statement.place.line for step in steps} - {0}))


def collision_in(execution: Execution, allocation: Allocation) -> str:
    events = execution.findings[:, [state.REWRITTEN, state.RACE]]
    stores = events[execution.code["action"] == state.WRITE].ravel()
    for event in stores[stores["count"] > 0]:
        address, stamp = int(event["address"]), int(event["other"])
        array, earlier = array_at(execution, address), unpack_stamp(stamp)
        if array and array.allocation is allocation and earlier.action == state.WRITE:
            first = who_is(execution, earlier.thread, block_running_at(execution, stamp))
            second = who_is(execution, int(event["thread"]), int(event["block"]))
            return f"{first} and {second} both write {array.element(address)}"
    return ""
