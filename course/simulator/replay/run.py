"""A launch that can be run again and again, to record any of its blocks."""

import copy
import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course.blas.datatypes import dtype_named
from course.cuda.compiler import compile_with_marks
from course.cuda.marks import LineMark
from course.device.arguments import distinct_arrays, flatten, type_findings
from course.device.findings import Kind
from course.device.launch import BLOCK_BUDGET, Launch
from course.device.memory import Mirror, upload_arguments
from course.device.slots import GLOBAL_SLOT_BYTES
from course.errors import CourseError, UnsupportedError
from course.simulator.device import simulate
from course.simulator.engine import state
from course.simulator.execution import LAUNCH_LIMIT, Execution
from course.simulator.explain import explain_events
from course.simulator.memory import (
    SMALL_SLOT_BYTES,
    SPACE_NAMES,
    Allocation,
    Memory,
)
from course.simulator.replay.layouts import (
    OUTSIDE,
    Layout,
    layout_of_matrix,
    layouts_of_array,
    layouts_of_type,
)
from course.simulator.replay.recording import Recording
from course.simulator.replay.state import BlockState, lies_in, snapshot_of


@dataclass(frozen=True)
class Array:
    """One that all of a block's threads see. Its allocation holds what the launch left in it."""

    layout: Layout
    allocation: Allocation

    @property
    def name(self) -> str:
        return self.layout.name

    @property
    def space(self) -> str:
        return SPACE_NAMES[self.allocation.space]

    def address_of(self, element: int) -> int:
        return self.allocation.address + self.layout.offset_of(element)

    def is_aimed_at(self, addresses: np.ndarray) -> np.ndarray:
        """Inside it, or in the empty space that surrounds each array."""
        width = GLOBAL_SLOT_BYTES if self.allocation.space == state.GLOBAL else SMALL_SLOT_BYTES
        return np.asarray(addresses // width == self.allocation.address // width)

    def elements_in(self, accesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An access and an element, for each element that they use. A wide one uses several."""
        accesses = accesses[lies_in(self.allocation, accesses["address"]) & ~accesses["is_faulty"]]
        within = np.arange(0, 8, min(self.layout.dtype.itemsize, 8))
        which, part = np.nonzero(within < accesses["size"][:, None])
        offsets = accesses["address"][which] + within[part] - self.allocation.address
        elements = self.layout.elements_at(offsets)
        return accesses[which[elements != OUTSIDE]], elements[elements != OUTSIDE]


class Run:
    """It works on copies, and leaves the caller's arrays as they were."""

    def __init__(
        self,
        launch: Launch,
        arguments: Sequence[Any],
        variables: Mapping[str, np.ndarray] | None = None,
        budget: int = BLOCK_BUDGET,
        matrices: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        """`matrices` may say, for a parameter, at which of its array's indices its matrix lies."""
        if refusal := launch.refusal():
            raise CourseError(refusal.sentence())
        module, self.marks = compile_with_marks(launch.module.source)
        self.launch = replace(launch, module=module)
        self.matrices = matrices or {}
        self.threads, self.blocks = math.prod(launch.block), math.prod(launch.grid)
        self.arguments = self.copies_of(arguments)
        self.variables = copy.deepcopy(dict(variables or {}))
        # Marks add instructions, so it is the usual build that says whether a loop is endless.
        usual = simulate(launch, self.copies_of(arguments), copy.deepcopy(self.variables), budget)
        is_endless = any(finding.kind == Kind.ENDLESS_LOOP for finding in usual.findings)
        self.budget = budget if is_endless else LAUNCH_LIMIT
        try:
            self.finished, self.mirrors = self.start()
        except UnsupportedError as error:
            raise UnsupportedError(
                "The simulator runs this kernel only because the optimiser removes something from "
                f"it, such as recursion or a function pointer, which the debugger must keep. {error}"
            ) from None
        sites = [step.mark for step in self.finished.program.steps if step.mark is not None]
        if not any(isinstance(self.marks[site], LineMark) for site in sites):
            raise CourseError(f"{launch.kernel.name} is in {launch.kernel.file}. Load that file.")
        self.finished.run()
        self.blocks_run = int(self.finished.machine["block"]) + 1
        self.argument_findings = type_findings(launch, arguments)
        self.findings = explain_events(self.finished)

    def copies_of(self, arguments: Sequence[Any]) -> list[Any]:
        """Two views of the same bytes still share them."""
        originals = distinct_arrays(arguments, self.launch.kernel)
        copies = {start: array.copy("K") for start, array in originals.items()}

        def copy_of(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(copy_of, value))
            is_whole_array = isinstance(value, np.ndarray) and value.flags.forc
            return copies.get(value.ctypes.data, value) if is_whole_array else value

        return [copy_of(value) for value in arguments]

    def start(self) -> tuple[Execution, list[Mirror]]:
        """Addresses and moments are the same in every execution."""
        memory = Memory()
        memory.load(self.launch.module)
        variables = {
            name: array for name, array in self.variables.items() if name in memory.symbols
        }
        packed, mirrors = upload_arguments(memory, self.launch, self.arguments, variables)
        memory.mark_complete_arrays()
        return Execution(memory, self.launch, packed, self.budget, is_traced=True), mirrors

    def record_next(self, execution: Execution) -> Recording:
        trace = execution.trace_next_block()
        return Recording(trace, execution.program.steps, self.marks, self.threads)

    # One cache serves all runs, because a notebook keeps each widget that it ever showed.
    @functools.lru_cache(maxsize=4)  # noqa: B019
    def block(self, block: int) -> BlockState:
        if block >= self.blocks_run:
            raise CourseError("That block never ran, since an earlier one stopped the launch.")
        execution, _ = self.start()
        execution.run(until_block=block)
        snapshot = snapshot_of(execution.memory)
        return BlockState(self.record_next(execution), execution.memory, snapshot)

    def each_recording(self) -> Iterator[Recording]:
        """Each one is overwritten by the next."""
        execution, _ = self.start()
        execution.run(until_block=0)
        while not execution.has_ended:
            yield self.record_next(execution)

    @functools.cached_property
    def arrays(self) -> dict[str, Array]:
        """The arguments, and then the shared, __device__ and __constant__ variables."""
        arrays = []
        buffers = {mirror.array.ctypes.data: mirror.buffer for mirror in self.mirrors}
        for parameter, value in flatten(self.launch.kernel.parameters, self.arguments):
            if parameter.type.target and isinstance(value, np.ndarray) and value.size:
                allocation, name = buffers[value.ctypes.data], parameter.name
                assert isinstance(allocation, Allocation)
                matrix = name in self.matrices and layout_of_matrix(
                    name, value.dtype, self.matrices[name]
                )
                layouts = [matrix] if matrix else layouts_of_array(name, value)
                arrays += [Array(layout, allocation) for layout in layouts]
        for allocation in self.finished.memory.slots.values():
            is_for_all = allocation.space in (state.SHARED, state.GLOBAL, state.CONSTANT)
            if is_for_all and allocation.variable and allocation.variable.name:
                layouts = self.layouts_in(allocation)
                arrays += [Array(layout, allocation) for layout in layouts]
        named: dict[str, Array] = {}
        for array in (array for array in arrays if array.layout.size):
            name = array.name
            while name in named:  # two functions may each have a `tile`
                name += "'"
            named[name] = replace(array, layout=replace(array.layout, name=name))
        return named

    def layouts_in(self, allocation: Allocation) -> Iterator[Layout]:
        """An `extern __shared__` array is often cast, and shared out, as in `int* keys = (int*)rest`."""
        assert allocation.variable
        name, kind = allocation.variable.name, allocation.variable.type
        if kind.dtype or kind.members:
            yield from layouts_of_type(name, kind)
            return
        # The compiler says no more of such an array than the name of its type.
        dtype = dtype_named(kind.name)
        own = np.dtype("f4") if dtype is None else dtype  # such as float4
        parts: dict[int, tuple[str, np.dtype[Any]]] = {}
        pointers = list(self.pointers_into(allocation))
        if any(other != own for _, _, other in pointers):
            for offset, other_name, other in pointers:
                parts.setdefault(offset, (other_name, other))
        parts.setdefault(0, (name, own))
        for start, end in itertools.pairwise([*sorted(parts), allocation.size]):
            name, dtype = parts[start]
            yield Layout(name, dtype, start, ((end - start) // dtype.itemsize,), (dtype.itemsize,))

    def pointers_into(self, allocation: Allocation) -> Iterator[tuple[int, str, np.dtype[Any]]]:
        """The offset, name and type of each that always has the same value in the first block."""
        block = self.block(0)
        for local, contents in block.in_registers.items():
            target = local.variable.type.target
            if target and target.dtype and not local.referent:
                values = np.unique(contents.values).astype(np.int64)
                if len(values) == 1 and lies_in(allocation, values).all():
                    offset = int(values[0]) - allocation.address
                    yield offset, local.variable.name, np.dtype(target.dtype)
