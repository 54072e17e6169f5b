"""Runs a launch on each of the simulator's paths, however short it is."""

import contextlib
import copy
from dataclasses import dataclass
from unittest import mock

from course.device.memory import upload_arguments
from course.simulator import device
from course.simulator.engine import state
from course.simulator.fast import compiler, finish
from course.simulator.fast.snapshot import Snapshot
from course.simulator.fast.team import Team
from course.simulator.host.footprints import touches_of
from course.simulator.memory import Memory
from course.simulator.reruns import arrays_used, bytes_used


class Rehearsed(Team):
    """It runs every block twice. So all signatures are known, and compiled code gives each result."""

    def compile(self, rest):
        pass

    def run(self):
        before = Snapshot(filter(self.main.may_write, self.arrays))
        flags = copy.deepcopy(self.flags)
        if not super().run():
            return False
        before.restore()
        for slot, earlier in flags.items():
            self.flags[slot][:] = earlier
        for worker in self.workers:
            worker.tallies[:] = 0
            for name in ("anchored_in", "is_all_read"):
                worker.run.memory.regions[name][list(flags)] = 0
            worker.run.machine["round_start"] = worker.run.machine["now"] + 1
        self.totals[:], self.next_block, self.novel_blocks = 0, self.first, 0
        Team.compile(self, rest=10**9)
        return super().run()


@contextlib.contextmanager
def fast_path(cores=2, first_block=0, team=Team, worth_compiling=1):
    """It gives a list, which says of each launch whether the fast path finished it."""
    finished = []

    def at_once(run, tags):
        run.run(until_block=first_block)
        if not run.has_ended and not run.machine["finding_count"]:
            finish.finish(run)
            finished.append(run.has_ended)
        run.run()
        return []

    with (
        mock.patch.object(device, "run_at_best_pace", at_once),
        mock.patch.object(finish, "usable_cores", lambda: cores),
        mock.patch.object(finish, "Team", team),
        mock.patch.object(compiler, "WORTH_COMPILING", worth_compiling),
    ):
        yield finished


@dataclass
class Outcome:
    """All that a launch leaves, for its caller and for the rest of a program."""

    findings: list
    counts: dict
    instructions: tuple
    memory: list
    spans: list
    touches: list


def outcome_of(launch, arguments, interpreter_only=False, budget=10**7):
    memory = Memory()
    memory.load(launch.module)
    packed, _ = upload_arguments(memory, launch, arguments, {})
    report, run = device.execute(memory, launch, packed, budget, None, interpreter_only)
    arrays = [each for each in memory.slots.values() if each.space == state.GLOBAL]
    sides = (state.READ, state.WRITE)
    return Outcome(
        report.findings,
        report.lines,
        (report.teamwork.instructions, report.teamwork.abreast),
        [(array.data.tobytes(), array.written.tobytes()) for array in arrays],
        [(a.slot, bytes_used(run, a, side)) for a in arrays_used(run) for side in sides],
        [
            (each.allocation.slot, each.start, each.stop, each.write, each.pattern, each.manner)
            for each in touches_of(run)
        ],
    )


WAYS = {
    "one core, not compiled": {"cores": 1, "worth_compiling": 10**30},
    "three cores": {"cores": 3, "first_block": 1},
    "all compiled": {"cores": 1, "team": Rehearsed},
}


def compare_paths(launch, arguments, ways=WAYS):
    """It gives the interpreter's outcome, and whether the fast path finished on every way."""
    expected, finishes = outcome_of(launch, arguments, interpreter_only=True), []
    for way in ways:
        with fast_path(**WAYS[way]) as finished:
            assert outcome_of(launch, arguments) == expected, way
        finishes.append(finished == [True])
    return expected, all(finishes)
