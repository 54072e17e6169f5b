"""Shares a launch's remaining blocks among the cores, in rounds. Between rounds it compiles."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np

from course.simulator.engine import state as engine
from course.simulator.execution import LAUNCH_LIMIT, MAX_HISTORY, Execution
from course.simulator.fast import state
from course.simulator.fast.compiler import Version, compiler_for
from course.simulator.fast.driver import slot_for
from course.simulator.fast.patterns import Pattern
from course.simulator.fast.stretches import stretches_of
from course.simulator.fast.worker import Worker, totals_of
from course.simulator.records import flags_of
from course.system.waiting import StatusLine

TURN_WORK = 10**8  # thread-instructions between a worker's returns to Python
GROWTH = 32  # of the blocks done, from one round to the next
PATIENCE = 5  # seconds, after which progress is shown
MAX_SIGNATURES = state.SIGNATURE_SLOTS // 2
MIN_NOVEL = 64  # blocks that are interpreted before that can be called too many
COMPILED_GAIN, UNCOMPILED_GAIN = 32, 4  # about how many times as fast as the interpreter
PYTHON_WORK = 10**5  # about what Python's share of an interpreted block costs


class Team:
    def __init__(self, main: Execution, cores: int) -> None:
        self.main, self.blocks = main, int(main.machine["blocks"])
        self.first = self.next_block = int(main.machine["block"])
        self.block_work = int(main.machine["work"]) // max(self.first, 1) + 1
        live = [each for each in main.memory.slots.values() if each.freed_at is None]
        self.arrays = [array for array in live if array.space == engine.GLOBAL]
        self.flags = {array.slot: flags_of(main, array) for array in self.arrays}
        is_known = main.memory.regions["launch"] == main.machine["number"]
        complete = {each.slot for each in live if is_known[each.slot] and each.is_all_written()}
        complete |= {each.slot for each in live if main.memory.regions["complete"][each.slot]}
        # Atomics keep their order only if blocks do.
        accesses = main.program.accesses
        is_global = accesses["space"] != engine.SHARED
        self.is_serial = bool((is_global & (accesses["action"] == engine.ATOMIC)).any())
        most = min(self.blocks - self.first, 4 * MAX_HISTORY // main.history.nbytes)
        self.signatures = np.zeros(state.SIGNATURE_SLOTS, np.int64)
        self.workers = [
            Worker(main, self.flags, complete, self.signatures)
            for _ in range(1 if self.is_serial else min(cores, most))
        ]
        self.known: dict[int, np.ndarray] = {}  # the totals for each slot of the signatures
        self.totals = np.zeros_like(totals_of(main))  # of the blocks that were interpreted
        self.novel_blocks = 0
        self.effort = 0  # the interpreter's instructions that would take about as long
        self.lock, self.has_given_up = threading.Lock(), False
        self.suspect_block: int | None = None
        self.started, self.status = time.monotonic(), StatusLine()

    def run(self) -> bool:
        """False if it stopped short."""
        size = len(self.workers)
        with ThreadPoolExecutor(len(self.workers)) as pool:
            try:
                while self.next_block < self.blocks and self.is_going_well:
                    start, end = self.next_block, min(self.next_block + size, self.blocks)
                    self.wait_for([pool.submit(self.work, each, end) for each in self.workers])
                    if self.is_going_well:
                        self.end_round(end - start)
                    size *= GROWTH
            except BaseException:  # an interrupt, or a refusal
                self.has_given_up = True
                raise
            finally:
                self.status.clear()
        for slot, totals in self.known.items():
            self.totals += totals * sum(worker.tallies[slot] for worker in self.workers)
        return self.is_going_well

    def wait_for(self, jobs: list[Future[None]]) -> None:
        while wait(jobs, timeout=1).not_done:
            if (waited := time.monotonic() - self.started) > PATIENCE:
                done, name = self.next_block / self.blocks, self.main.launch.kernel.name
                self.status.show(
                    f"Simulating {name}: {done:.0%} done, about {waited / done - waited:.0f} s to go. "
                    "A profile estimates its time on a GPU at once."
                )
        for job in jobs:
            job.result()

    @property
    def is_going_well(self) -> bool:
        return not self.has_given_up and self.suspect_block is None

    def work(self, worker: Worker, end: int) -> None:
        while self.take_blocks(worker, end):
            outcome, block = worker.run_blocks(), int(worker.record["block"])
            is_clean = outcome == state.DONE or (outcome == state.NOVEL and self.interpret(worker))
            with self.lock:
                if not is_clean:
                    earlier = self.suspect_block
                    self.suspect_block = block if earlier is None else min(block, earlier)
                    return
                self.has_given_up |= not worker.commit()

    def take_blocks(self, worker: Worker, end: int) -> bool:
        """Blocks before a suspect one are still run, so that the same one is found on any cores."""
        record = worker.record
        with self.lock:
            if record["block"] == record["end_block"]:
                fair_share = (end - self.next_block) // (2 * len(self.workers))
                count = max(min(fair_share, TURN_WORK // self.block_work), 1)
                record["block"], self.next_block = (
                    self.next_block,
                    min(self.next_block + count, end),
                )
                record["end_block"] = self.next_block
            last = end if self.suspect_block is None else self.suspect_block
            return bool(record["block"] < min(last, record["end_block"])) and not self.has_given_up

    def interpret(self, worker: Worker) -> bool:
        """A block with a new signature. False if it is not clean."""
        signature = int(worker.record["signature"])
        if not (result := worker.interpret()):
            return False
        totals, holds_for_others = result
        with self.lock:
            self.totals += totals
            self.novel_blocks += 1
            if holds_for_others and len(self.known) < MAX_SIGNATURES:
                slot = slot_for.py_func(self.signatures, signature)  # type: ignore[attr-defined]
                self.known[slot], self.signatures[slot] = totals, signature
            self.has_given_up |= not self.is_paying_off()
        return True

    def is_paying_off(self) -> bool:
        """Blocks whose addresses or branches depend on their data may all be new."""
        if self.novel_blocks < MIN_NOVEL + len(self.workers):
            return True
        tallied = sum(int(worker.tallies.sum()) for worker in self.workers)
        share = self.novel_blocks / (self.novel_blocks + tallied)
        cost = share * (1.5 * self.block_work / len(self.workers) + PYTHON_WORK)
        return cost < self.block_work and share * self.block_work * self.blocks < LAUNCH_LIMIT

    def end_round(self, blocks: int) -> None:
        """Prepare for the rest of the launch, from what this round's blocks did."""
        rest = (self.blocks - self.next_block) / blocks
        slow_runs = np.sum([worker.stretches["slow_runs"] for worker in self.workers], axis=0)
        stretches = self.workers[0].stretches
        slow_work = slow_runs * (stretches["last"] - stretches["first"]) * self.main.threads
        least_effort = blocks * self.block_work // COMPILED_GAIN
        effort = least_effort + int(slow_work.sum()) // UNCOMPILED_GAIN
        self.effort += effort
        is_first = self.next_block - blocks == self.first  # when nothing had been compiled
        if (least_effort if is_first else effort) * rest > LAUNCH_LIMIT:
            raise self.main.too_large(
                f"{LAUNCH_LIMIT * COMPILED_GAIN:.1e} instructions, counted over all threads, or "
                f"{LAUNCH_LIMIT:.0e} that cannot be compiled"
            )
        if rest:
            self.compile(rest)
            self.note_inputs_read_in_full()

    def pattern_of(self, group: int) -> Pattern:
        worker = max(self.workers, key=lambda worker: worker.groups["sampled"][group])
        return worker.pattern_of(group)

    def note_inputs_read_in_full(self) -> None:
        """Their flags need no more looking at."""
        cell_bits = int(self.main.machine["global_cell"])
        for array in self.arrays:
            cells = self.flags[array.slot][: array.size >> cell_bits]
            if array.slot in self.main.inputs and cells[-1:].all() and cells.all():
                for worker in self.workers:
                    worker.run.memory.regions["is_all_read"][array.slot] = True

    def compile(self, rest: float) -> None:
        """What the last round ran slowly. `rest` is the blocks to come, as a multiple of its own."""
        program = self.main.program
        compiler = compiler_for(program, int(self.main.machine["stride"]))
        slow_runs = np.sum([worker.stretches["slow_runs"] for worker in self.workers], axis=0)
        patterns, expected_runs = {}, {}
        for number in np.flatnonzero(slow_runs).tolist():
            if stretches_of(program)[number].is_compilable:
                record = self.workers[0].stretches[number]
                groups = range(record["first_group"], record["last_group"])
                patterns[number] = [self.pattern_of(group) for group in groups]
                version = Version(number, tuple(pattern.form for pattern in patterns[number]))
                expected_runs[version] = slow_runs[number] * rest
        compiler.want(expected_runs)
        for worker in self.workers:
            worker.stretches["slow_runs"] = worker.groups["sampled"] = 0
            for version in expected_runs.keys() & compiler.versions.keys():
                worker.install(
                    version.stretch, compiler.versions[version], patterns[version.stretch]
                )
