"""Lets blocks take turns, so that they can wait for each other at a barrier for the whole grid.

The engine runs one block at a time. When a block reaches such a barrier, what it still needs is put
away and the next block runs. When all have arrived, a new round begins, and each gets its own back.
"""

from typing import Any, NamedTuple

import numpy as np

from course.simulator.engine import state
from course.simulator.program import Program

TURN_WORK = 20_000  # about what a change of blocks costs, in thread-instructions


class Parked(NamedTuple):
    site: int
    thread: int  # the first of those that wait
    work: int  # that the block has done
    barrier_count: int
    registers: np.ndarray
    memory: list[np.ndarray]


class Turns:
    def __init__(
        self, machine: Any, program: Program, registers: np.ndarray, memory: list[np.ndarray]
    ) -> None:
        """`memory` is all that each block has of its own."""
        self.machine, self.program, self.registers, self.memory = (
            machine, program, registers, memory,
        )  # fmt: skip
        self.arrived: dict[int, Parked] = {}  # in this round, by block
        self.released: dict[int, Parked] = {}  # from the last round
        self.earlier_starts: list[np.ndarray] = []  # of the blocks, in each round before this one

    @property
    def bytes_a_block(self) -> int:
        registers = len(self.program.lasting_rows) * self.registers[0].nbytes
        return int(registers + sum(array.nbytes for array in self.memory))

    def park(self) -> None:
        machine, resume = self.machine, self.registers[state.RESUME]
        resume[self.registers[state.ACTIVE] != 0] = machine["pc"]
        machine["work"] += TURN_WORK
        self.arrived[int(machine["block"])] = Parked(
            int(machine["pc"]) - 1,
            int(machine["first"]),
            int(machine["work"] - machine["block_work"]),
            int(machine["barrier_count"]),
            self.registers[self.program.lasting_rows],
            [array.copy() for array in self.memory],
        )
        resume[:] = state.EXITED  # so the engine goes on to the next block
        machine["pc"] = state.STOPPED

    def start_round(self, block_starts: np.ndarray) -> None:
        """Every access so far is ordered before every one to come."""
        machine = self.machine
        self.released, self.arrived = self.arrived, {}
        self.earlier_starts.append(block_starts.copy())
        machine["round_start"] = machine["now"] + 1
        machine["block"], machine["pause_block"] = state.NO_BLOCK, 0
        machine["pc"], machine["pause"] = state.STOPPED, state.BREATHER

    def resume(self) -> None:
        """The engine is about to run this block from its start. Make it go on from the barrier."""
        machine = self.machine
        parked = self.released.pop(int(machine["block"]))
        self.registers[self.program.lasting_rows] = parked.registers
        for array, contents in zip(self.memory, parked.memory, strict=True):
            array[:] = contents
        machine["block_work"] = machine["work"] - parked.work
        machine["barrier_count"] = parked.barrier_count
        machine["pause_block"] += 1
        machine["pc"], machine["pause"] = state.STOPPED, state.BREATHER
