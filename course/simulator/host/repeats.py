"""Spares a timing loop its repeats: a launch that would change nothing is not simulated again.

That is known when its memory is as its last run left it, and either that run read nothing that it
wrote, or it too changed nothing.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from course.device.launch import Launch
from course.device.report import Report
from course.simulator.host.ordering import Touch
from course.simulator.memory import Allocation

MAX_LAUNCHES = 256  # that are remembered
MAX_MISSES = 3  # in a row, after which a launch is taken for a step of an iteration
MIN_WORK = 10**5  # instructions
WORK_FOR_A_BYTE = 20  # above this, a digest costs little beside the launch


class Result(NamedTuple):
    report: Report
    touches: list[Touch]
    work: int
    arrays: list[Allocation]  # all that it used
    reads_its_output: bool

    @property
    def size(self) -> int:
        return sum(array.size for array in self.arrays)


@dataclass
class LastRun:
    result: Result
    digest: bytes  # of its arrays, as it left them; empty if it was not worth taking
    is_settled: bool
    misses: int
    as_of: int  # the count of changes at which its memory last had that digest


def digest_of(arrays: Iterable[Allocation]) -> bytes:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.data.data)
        digest.update(array.written.data)
    return digest.digest()


class Repeats:
    def __init__(self) -> None:
        self.last_runs: dict[tuple[object, ...], LastRun] = {}
        self.changes = 0  # all that may have written to device memory
        self.call_may_write = False

    def begin_call(self, may_write: bool) -> None:
        self.changes += self.call_may_write
        self.call_may_write = may_write

    def digest_now(self, last: LastRun) -> bytes:
        """The host can write to mapped memory with no call."""
        arrays = last.result.arrays
        if last.as_of == self.changes and not any(array.mapped for array in arrays):
            return last.digest
        return digest_of(arrays)

    def run(self, launch: Launch, packed: bytes, simulate: Callable[[], Result]) -> Result:
        sizes = launch.grid, launch.block, launch.shared_bytes, launch.cooperative
        key = launch.kernel.symbol, sizes, packed
        last = self.last_runs.get(key)
        self.changes += self.call_may_write  # as a graph does, between its launches
        if last and last.misses >= MAX_MISSES:
            self.changes += 1
            return simulate()
        before = self.digest_now(last) if last and last.digest else b""
        if last and last.is_settled and before == last.digest:
            work = last.result.size if last.as_of != self.changes else 0
            last.misses, last.as_of = 0, self.changes
            return last.result._replace(work=work)

        self.changes += 1
        result = simulate()
        if result.work >= MIN_WORK and (last or len(self.last_runs) < MAX_LAUNCHES):
            is_cheap = result.work > WORK_FOR_A_BYTE * result.size
            after = digest_of(result.arrays) if last or is_cheap else b""
            changed_nothing = bool(last and last.result.arrays == result.arrays and before == after)
            is_settled = bool(after) and (changed_nothing or not result.reads_its_output)
            misses = last.misses + 1 if last else 0
            self.last_runs[key] = LastRun(result, after, is_settled, misses, self.changes)
        return result
