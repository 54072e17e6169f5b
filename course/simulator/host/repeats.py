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


def digest_of(arrays: Iterable[Allocation]) -> bytes:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.data.data)
        digest.update(array.written.data)
    return digest.digest()


class Repeats:
    def __init__(self) -> None:
        self.last_runs: dict[tuple[object, ...], LastRun] = {}

    def run(self, launch: Launch, packed: bytes, simulate: Callable[[], Result]) -> Result:
        sizes = launch.grid, launch.block, launch.shared_bytes, launch.cooperative
        key = launch.kernel.symbol, sizes, packed
        last = self.last_runs.get(key)
        if last and last.misses >= MAX_MISSES:
            return simulate()
        before = digest_of(last.result.arrays) if last and last.digest else b""
        if last and last.is_settled and before == last.digest:
            last.misses = 0
            return last.result._replace(work=last.result.size)

        result = simulate()
        if result.work >= MIN_WORK and (last or len(self.last_runs) < MAX_LAUNCHES):
            is_cheap = result.work > WORK_FOR_A_BYTE * result.size
            after = digest_of(result.arrays) if last or is_cheap else b""
            changed_nothing = bool(last and last.result.arrays == result.arrays and before == after)
            is_settled = bool(after) and (changed_nothing or not result.reads_its_output)
            self.last_runs[key] = LastRun(result, after, is_settled, last.misses + 1 if last else 0)
        return result
