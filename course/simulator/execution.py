"""Sets the engine up for one launch, and runs it."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from course.cuda.debuginfo import Type, Variable
from course.cuda.properties import SIMULATED
from course.cuda.ptx import number
from course.device.arrays import POISON
from course.device.findings import Kind
from course.device.launch import BLOCK_BUDGET, Dim3, Launch
from course.errors import UnsupportedError
from course.simulator import clocks, printf
from course.simulator.engine import control, native, phases, state
from course.simulator.inputs import POINTER_ARGUMENT, input_slots, output_slots
from course.simulator.memory import UNWRITTEN, Allocation, Memory
from course.simulator.program import assemble
from course.simulator.steps import HostRequest
from course.simulator.tables import aligned_zeros, sparse_zeros
from course.simulator.turns import Turns
from course.simulator.unset import Rewrite, follow_unset_values

LAUNCH_LIMIT = 10**11
MAX_BLOCKS = 2**26
MAX_HISTORY = 4 * 2**30  # bytes of race records; only the pages that are used take memory
MAX_PARKED = 2**30  # bytes kept for the blocks that wait at a barrier for the whole grid
MAX_LOCAL = 512 * 2**10
MAX_OUTPUT = 2**20  # a GPU's printf buffer is about as large
MAX_PRINTS = 2**16  # so that printing nothing, for ever, ends too
SLICE = 5 * 10**7  # between chances for an interrupt to get through
WEIGHTS = np.random.default_rng(0).integers(2**63, size=1024) | 1  # to hash a block's addresses


@functools.lru_cache(maxsize=16)
def thread_registers(block: Dim3) -> dict[str, Any]:
    """PTX's special registers that depend only on the shape of the block."""
    warps = math.ceil(math.prod(block) / state.WARP_SIZE)
    thread = np.arange(warps * state.WARP_SIZE)
    warp, lane = np.divmod(thread, state.WARP_SIZE)
    width, height, depth = block
    own = 1 << lane
    below = own - 1
    return {
        "%tid.x": thread % width,
        "%tid.y": thread // width % height,
        "%tid.z": thread // (width * height),
        "%ntid.x": width,
        "%ntid.y": height,
        "%ntid.z": depth,
        "%laneid": lane,
        "%warpid": warp,
        "%lanemask_eq": own,
        "%lanemask_lt": below,
        "%lanemask_le": below | own,
        "%lanemask_ge": ~below,
        "%lanemask_gt": ~(below | own),
        "WARP_SZ": state.WARP_SIZE,
    }


def as_signed(bits: int) -> int:
    """The int64 that has the same lowest 64 bits."""
    bits %= 2**64
    return bits - 2**64 if bits >= 2**63 else bits


class Printed(NamedTuple):
    moment: int
    thread: int
    text: str


class Trace(NamedTuple):
    """What one block did. Tracing another block of the same execution overwrites it."""

    events: np.ndarray
    entries: np.ndarray
    printed: list[Printed]
    is_whole: bool

    def for_each_entry(self, of_each_event: np.ndarray) -> np.ndarray:
        counts = np.diff(self.events["first_entry"], append=len(self.entries))
        return np.repeat(of_each_event, counts)


class Execution:
    def __init__(
        self,
        memory: Memory,
        launch: Launch,
        arguments: bytes,
        budget: int = BLOCK_BUDGET,
        is_traced: bool = False,
        rewrite: Rewrite = follow_unset_values,
    ) -> None:
        self.memory, self.launch, self.arguments = memory, launch, arguments
        self.budget, self.rewrite = budget, rewrite
        self.program = assemble(launch.module, launch.kernel.symbol, is_traced, rewrite)
        self.threads, blocks = math.prod(launch.block), math.prod(launch.grid)
        if blocks > MAX_BLOCKS:
            raise self.too_large(f"{MAX_BLOCKS:,} blocks")
        self.blocks = range(blocks)
        self.spared_work = 0  # that the fast path saved
        self.output: list[Printed] = []
        self.output_size = 0
        self.stopped: tuple[Kind, int, str] | None = None  # why, in which thread, and particulars

        stride = len(thread_registers(launch.block)["%laneid"])
        wipes: list[tuple[int, int, int]] = []
        self.block_memory: list[np.ndarray] = []  # all that each block has of its own
        addresses = self.place_arrays(wipes)
        self.registers = aligned_zeros(len(self.program.rows), stride)
        self.registers[state.RESUME] = state.EXITED
        pointers = {}
        for name, row in self.program.constants.items():
            self.registers[row] = value = self.constant(name, addresses)
            if name in addresses or POINTER_ARGUMENT.fullmatch(name):
                pointers[name] = value
        self.outputs = output_slots(memory, self.program, pointers)
        self.inputs = input_slots(memory, self.outputs, pointers)
        memory.copy_lent_arrays(except_in=self.inputs)
        self.flags: dict[int, np.ndarray] = {}  # by slot, if the fast path finished the launch
        self.code = self.program.code.copy()
        self.findings = np.zeros((len(self.code), state.FINDING_KINDS), state.FINDING)
        self.events = np.zeros(state.MAX_EVENTS if is_traced else 0, state.EVENT)
        self.entries = np.zeros(state.MAX_ENTRIES if is_traced else 0, state.ENTRY)
        self.block_starts = np.zeros(blocks, np.int64)
        self.history = history = sparse_zeros(self.history_bytes())
        has_phases = self.program.has_phases
        span = 2 ** math.ceil(math.log2(stride)) if has_phases else state.WARP_SIZE
        clock_count = stride * span if self.program.settings["has_warp_sync"] else 0
        self.barriers = np.zeros(phases.MAX_BARRIERS if has_phases else 0, phases.BARRIER)
        self.block_memory.append(self.barriers.view(np.int64))
        self.tables = {  # kept here, because the engine holds only their addresses
            "code": self.code, "registers": self.registers, "regions": memory.regions,
            "findings": self.findings, "wipes": np.array(wipes, state.WIPE), "history": history,
            "block_starts": self.block_starts, "fences": np.zeros(blocks, np.int64),
            "thread_clocks": np.zeros(clock_count, np.int64), "barriers": self.barriers,
            "barrier_lists": np.zeros((len(self.barriers), phases.LISTS, self.threads), np.int64),
            "poison": np.full(8, -1), "sink": np.full(8, -1), "scratch": aligned_zeros(1, 1024),
            "events": self.events, "entries": self.entries, "weights": WEIGHTS,
        }  # fmt: skip
        memory.launches += 1
        memory.regions["input_of"][list(self.inputs)] = memory.launches
        settings = {
            **{name: table.ctypes.data for name, table in self.tables.items()},
            **self.program.settings,
            "history_end": history.ctypes.data + history.nbytes,
            "threads": self.threads, "stride": stride, "blocks": blocks, "block": state.NO_BLOCK,
            "grid_x": launch.grid[0], "grid_y": launch.grid[1], "wipe_count": len(wipes),
            "number": memory.launches, "budget": budget, "pc": state.STOPPED,
            "pause": state.BREATHER, "clock_span": span,
            "clock_lead": memory.launches * clocks.TICKS_A_LAUNCH,
            "traced_block": state.NO_BLOCK,
        }  # fmt: skip
        fields = state.MACHINE.names or ()
        self.record = np.array([tuple(settings.get(name, 0) for name in fields)], state.MACHINE)
        self.machine = self.record[0]
        self.turns = Turns(self.machine, self.program, self.registers, self.block_memory)

    def place_arrays(self, wipes: list[tuple[int, int, int]]) -> dict[str, int]:
        """Make the kernel's shared and local arrays, and return the address of every symbol."""
        module, memory = self.launch.module, self.memory
        entry = module.ptx.entries[self.launch.kernel.symbol]
        shared_slots = iter(range(1, state.SHARED_SLOTS))
        private_slots = iter(range(state.PRIVATE_START, state.SMALL_SLOTS))
        addresses = {
            name: memory.symbols[name].address for name in memory.symbols.keys() & entry.symbols
        }

        def place(space: int, size: int, variable: Variable) -> Allocation:
            slot = next(shared_slots if space == state.SHARED else private_slots, 0)
            if not slot or size > MAX_LOCAL:
                raise UnsupportedError(
                    f"{self.launch.kernel.name} has too many arrays, or one that is over a GPU's "
                    f"limit of {MAX_LOCAL:,} bytes for each thread."
                )
            total = size * self.threads if space == state.LOCAL else size
            data, written = np.zeros((2, total), np.uint8)
            if space != state.PARAMETER:
                wipes.append((data.ctypes.data, total, POISON))
                wipes.append((written.ctypes.data, total, UNWRITTEN))
                self.block_memory += [data, written]
            allocation = Allocation(slot, space, size, data, written, variable)
            return memory.place(allocation, complete=space == state.PARAMETER)

        dynamic = None
        for symbol in entry.symbols:
            data, variable = module.ptx.data[symbol], module.variable(symbol)
            if data.space == "shared" and data.dynamic:
                dynamic = dynamic or place(state.SHARED, self.launch.shared_bytes, variable)
                addresses[symbol] = dynamic.address
            elif data.space in ("shared", "local"):
                space = state.SHARED if data.space == "shared" else state.LOCAL
                addresses[symbol] = place(space, data.size, variable).address
        for (symbol, where), parameter in zip(
            entry.parameters.items(), self.launch.kernel.parameters, strict=False
        ):
            if symbol in self.program.constants:
                value = np.frombuffer(self.arguments[where], np.uint8)
                allocation = place(
                    state.PARAMETER, len(value), Variable(parameter.name, Type("byte", 1))
                )
                allocation.data[:], addresses[symbol] = value, allocation.address
        return addresses

    def constant(self, name: str, addresses: dict[str, int]) -> Any:
        """The value, or a value for each thread, of an operand that no step writes."""
        if name in addresses:
            return addresses[name]
        if name.startswith("argument "):
            start, size = map(int, name.split()[1:])
            return int.from_bytes(self.arguments[start : start + size], "little", signed=size == 8)
        if name.startswith("%nctaid."):
            return self.launch.grid["xyz".index(name[-1])]
        if name in thread_registers(self.launch.block):
            return thread_registers(self.launch.block)[name]
        of_launch = {
            "%envreg2": int(self.launch.cooperative),  # see course/grid_barrier.h
            "%nsmid": SIMULATED["MultiProcessorCount"],
            "%dynamic_smem_size": self.launch.shared_bytes,
        }
        return of_launch[name] if name in of_launch else as_signed(number(name) or 0)

    def history_bytes(self) -> int:
        settings = self.program.settings
        shared = (self.launch.shared_limit >> settings["shared_cell"]) + state.SHARED_SLOTS
        in_inputs = sum(self.memory.slots[slot].size for slot in self.inputs)
        others = (self.memory.in_use - in_inputs) >> settings["global_cell"]
        records = (shared + others + len(self.memory.slots)) * settings["records_per_cell"]
        flag_words = (in_inputs >> settings["global_cell"]) // state.WORD_BYTES + 1
        return min((records + flag_words) * state.WORD_BYTES, MAX_HISTORY)

    def too_large(self, limit: str) -> UnsupportedError:
        return UnsupportedError(
            f"This launch of {self.launch.kernel.name} is too large for the simulator: it needs "
            f"over {limit}. Use smaller matrices, or a GPU."
        )

    def may_write(self, array: Allocation) -> bool:
        is_live = array.space == state.GLOBAL and array.freed_at is None
        return is_live and (self.outputs is None or array.slot in self.outputs)

    def keep_to(self, blocks: range) -> None:
        """Before it starts: run only these."""
        self.blocks = blocks
        self.machine["block"], self.machine["blocks"] = blocks.start - 1, blocks.stop

    @property
    def expected_work(self) -> int:
        """Whole blocks so far tell what the rest will cost, so that a refusal comes early."""
        earlier = len(self.turns.earlier_starts) * len(self.blocks)
        finished = max(earlier + int(self.machine["block"]) - self.blocks.start, 1)
        return int(self.machine["block_work"]) * (earlier + len(self.blocks)) // finished

    def refuse_if_too_long(self) -> None:
        if self.expected_work > LAUNCH_LIMIT:
            raise self.too_large(
                f"{LAUNCH_LIMIT:.0e} instructions, counted over all threads, that cannot be compiled"
            )

    def run(self, until_block: int = state.NO_BLOCK, may_refuse: bool = True) -> None:
        """Go on to the end of the launch, or until that block is about to start."""
        machine, resume = self.machine, native.entry_point(control.run)
        machine["pause_block"] = until_block
        while not self.has_ended:
            machine["pause_at"] = machine["work"] + SLICE
            resume(self.record.ctypes.data)
            if machine["pause"] == state.AT_BLOCK and self.turns.released:
                self.turns.resume()
            elif machine["pause"] == state.FINISHED and self.turns.arrived:
                self.end_round()
            if machine["pause"] in (state.FINISHED, state.AT_BLOCK):
                return
            if machine["pause"] == state.OUT_OF_HISTORY:
                raise self.too_large(f"{MAX_HISTORY >> 30} GiB of race records for its arrays")
            if may_refuse:
                self.refuse_if_too_long()
            if machine["pause"] == state.OVER_BUDGET:
                self.stop_in_endless_loop()
            elif machine["pause"] == state.HOST_CALL:
                self.host_call(int(machine["pc"]) - 1)
            elif machine["pause"] == state.AT_GRID_BARRIER:
                self.end_turn()
            elif machine["pause"] == state.BARRIER_FAULT:
                self.stop_at_faulty_barrier()

    def run_block(self, block: int) -> None:
        """Just that one, whichever ran before. It gets no further than a request for Python."""
        machine, resume = self.machine, native.entry_point(control.run)
        self.registers[state.RESUME] = state.EXITED
        machine["block"], machine["pause_block"], machine["pc"] = (
            block - 1,
            block + 1,
            state.STOPPED,
        )
        machine["pause"] = state.BREATHER
        while machine["pause"] == state.BREATHER:
            machine["pause_at"] = machine["work"] + SLICE
            resume(self.record.ctypes.data)

    def stop_in_endless_loop(self) -> None:
        machine = self.machine
        is_spinning = machine["has_yielded"] and machine["block"] + 1 < machine["blocks"]
        if self.launch.cooperative and is_spinning:
            raise UnsupportedError(
                f"A block of {self.launch.kernel.name} keeps waiting, perhaps for a later block. "
                "On the simulator, blocks can wait for each other only at grid.sync()."
            )
        self.stopped = (Kind.ENDLESS_LOOP, int(machine["first"]), "")

    def end_turn(self) -> None:
        if not self.launch.cooperative:
            self.stopped = (Kind.BARRIER, int(self.machine["first"]), "")
        elif self.turns.bytes_a_block * int(self.machine["blocks"]) > MAX_PARKED:
            raise self.too_large(f"{MAX_PARKED >> 20:,} MiB for its waiting blocks")
        else:
            self.turns.park()

    def end_round(self) -> None:
        if len(self.turns.arrived) == self.machine["blocks"]:
            self.turns.start_round(self.block_starts)
        else:
            self.stopped = (Kind.BARRIER, 0, "")

    def stop_at_faulty_barrier(self) -> None:
        if self.machine["barrier_fault"] == phases.TOO_MANY:
            raise UnsupportedError(f"The simulator holds {phases.MAX_BARRIERS} barriers a block.")
        self.stopped = (Kind.BARRIER, int(self.machine["user_thread"]), "")

    def block_at(self, time: int) -> int:
        """The block that was running then."""
        this_round = self.block_starts[: self.machine["block"] + 1]
        starts = np.concatenate([*self.turns.earlier_starts, this_round])
        turn = int(np.searchsorted(starts, time, side="right")) - 1
        return turn % len(self.block_starts)

    @property
    def has_ended(self) -> bool:
        return bool(self.stopped or self.machine["pause"] == state.FINISHED)

    def trace_next_block(self) -> Trace:
        """Run the block that is about to start, and record it."""
        machine = self.machine
        assert len(self.events), "the execution must be a traced one"
        block = machine["traced_block"] = int(machine["block"])
        machine["event_count"] = machine["entry_count"] = machine["is_trace_full"] = 0
        printed_before = len(self.output)
        self.run(until_block=block + 1)
        return Trace(
            self.events[: machine["event_count"]],
            self.entries[: machine["entry_count"]],
            self.output[printed_before:],
            is_whole=not machine["is_trace_full"],
        )

    def active_threads(self) -> Iterator[int]:
        return map(int, np.flatnonzero(self.registers[state.ACTIVE]))

    def host_call(self, site: int) -> None:
        step, ins = self.program.steps[site], self.code[site]
        if step.request is HostRequest.REFUSE_COPY:
            raise UnsupportedError(
                "the simulator supports cp.async only where the "
                "bytes to read are a multiple of 4, and no more than the size of the copy.",
                file=step.statement.place.file,
                line=step.statement.place.line,
            )
        for thread in self.active_threads():
            read = functools.partial(self.memory.read, thread=thread)
            text_address, arguments_address = map(int, self.registers[ins["sources"][:2], thread])
            if step.request is HostRequest.STOP:
                condition = printf.string(read, text_address) if step.sources else ""
                self.stopped = (Kind.ASSERTION, thread, condition)
                return
            text, used = printf.format_call(read, text_address, arguments_address)
            self.registers[ins["results"][: len(step.results)], thread] = used
            self.output.append(Printed(int(self.machine["steps"]), thread, text))
            self.output_size += len(text)
            if self.output_size > MAX_OUTPUT or len(self.output) > MAX_PRINTS:
                self.stopped = (Kind.OUTPUT, thread, "")
                return
