"""Runs a raw kernel on the memory of CuPy's arrays."""

import math
from typing import Any

import numpy as np

from course.cuda.compiler import Module
from course.cuda.properties import SIMULATED
from course.cupy_subset.memory import UNSET_WORD
from course.cupy_subset.simulated.arguments import (
    Argument,
    are_alike,
    are_strides_among,
    argument_findings,
    in_cupys_terms,
    size_findings,
    view_finding,
)
from course.cupy_subset.simulated.units import variables_of
from course.device.arguments import integers_among
from course.device.findings import Finding
from course.device.launch import BLOCK_BUDGET, MAX_SHARED_BYTES, Launch, dim3
from course.device.report import Report
from course.errors import UnsupportedError
from course.simulator import device
from course.simulator.engine import state
from course.simulator.estimate.guarded import estimate_or_refuse
from course.simulator.memory import UNTYPED, UNWRITTEN, Allocation, Memory, slot_of

MAX_THREADS_IN_A_CHECK = 2**24
MOST_SHARED_BYTES = SIMULATED["MaxSharedMemoryPerBlockOptin"]


class RawLaunch:
    def __init__(
        self,
        module: Module,
        request: dict[str, Any],
        memories: list[Any],
        variables: dict[str, np.ndarray],
        budget: int | None,
    ) -> None:
        self.memories = {slot_of(each[0]): each for each in memories}
        self.variables = {symbol: variables[name] for name, symbol in variables_of(module).items()}
        self.budget, self.is_check = budget or BLOCK_BUDGET, budget is not None
        self.launch = Launch(
            module,
            module.kernel(request["symbol"]),
            dim3([max(size, 1) for size in request["grid"]]),
            dim3([max(size, 1) for size in request["block"]]),
            int(request["shared_bytes"]),
            min(max(int(request["most_shared_bytes"]), MAX_SHARED_BYTES), MOST_SHARED_BYTES),
            bool(request["is_cooperative"]),
        )
        self.arguments = [self.argument(each) for each in request["arguments"]]
        self.mistakes = list(argument_findings(self.launch, self.arguments))
        self.mistakes += size_findings(self.launch, request["grid"], request["block"])
        places = module.ptx.entries[self.launch.kernel.symbol].parameters.values()
        packed = bytearray(max((place.stop for place in places), default=0))
        for place, argument in zip(places, self.arguments, strict=False):
            packed[place] = argument.received_as(place.stop - place.start)
        self.packed = bytes(packed)
        self.integers = integers_among(self.launch, self.packed)

    def argument(self, given: dict[str, Any]) -> Argument:
        dtype = np.dtype(given["dtype"])
        if dtype.hasobject:
            raise ValueError(dtype)
        if "bytes" in given:
            return Argument(bytes.fromhex(given["bytes"]), dtype, str(given["called"]))
        address, shape = given["address"], given["shape"]
        if math.prod(shape):
            start, data, _ = self.memories[slot_of(address)]
            array = np.ndarray(shape, dtype, data, address - start, given["strides"])
        else:
            array = np.empty(shape, dtype)
        return Argument(address.to_bytes(8, "little"), dtype, "", array, given["is_as_meant"])

    def driver_refusal(self) -> str:
        refusal = self.launch.refusal(self.integers)
        return in_cupys_terms(refusal, self.launch).sentence() if refusal else ""

    @property
    def can_start(self) -> bool:
        return len(self.arguments) >= len(self.launch.kernel.parameters)

    def loaded_memory(self) -> Memory:
        memory = Memory()
        for slot, (address, data, started_unset) in self.memories.items():
            tags = np.broadcast_to(np.uint8(UNTYPED), data.size)
            allocation = Allocation(slot, state.GLOBAL, data.size, data, tags)
            if slot < state.SMALL_SLOTS or allocation.address != address:
                raise ValueError(address)
            is_unset = (
                data[: data.size // 4 * 4].view("u4") == UNSET_WORD if started_unset else None
            )
            if is_unset is not None and is_unset.any():
                allocation.written = tags.copy()
                allocation.written[: is_unset.size * 4].reshape(-1, 4)[is_unset] = UNWRITTEN
            elif data.size < device.MIN_LENT:
                allocation.written = tags.copy()
            memory.place(allocation)
            memory.in_use += data.size
        memory.load(self.launch.module)
        for symbol, data in self.variables.items():
            memory.variable(symbol).data[:] = data
        memory.mark_complete_arrays()
        return memory

    def seconds(self) -> float:
        if not self.can_start:
            return 0.0
        return estimate_or_refuse(self.loaded_memory(), self.launch, self.packed).seconds

    def suspects(self) -> list[int]:
        """The arguments that are not row-major, and whose strides the kernel is not told."""
        return [
            index
            for index, each in enumerate(self.arguments)
            if each.array is not None and not each.is_as_meant
            if not are_strides_among(self.integers, each.array)
        ]

    def results_on_copies(self) -> list[Any] | None:
        """The arguments after a launch in which the suspects are row-major, if that one is clean.

        A kernel that is given a block's leading dimension runs off the end of such a copy.
        """
        copies: dict[Any, np.ndarray] = {}
        values, suspects = list[Any](), self.suspects()
        for index, (each, parameter) in enumerate(
            zip(self.arguments, self.launch.kernel.parameters, strict=True)
        ):
            raw, kind = each.received_as(parameter.size), parameter.type
            if each.array is not None:
                copy = each.array.copy("C" if index in suspects else "K")
                values.append(copies.setdefault((each.raw, copy.shape, each.array.strides), copy))
            elif kind.target and any(raw):
                return None  # a bare address, which has no copy
            else:
                values.append(
                    None if kind.target else np.frombuffer(raw, kind.dtype or f"V{len(raw)}")[0]
                )
        variables = {symbol: data.copy() for symbol, data in self.variables.items()}
        report = device.simulate(self.launch, values, variables, self.budget, None, self.is_check)
        return None if report.findings else values

    def view_findings(self, on_copies: list[Any]) -> list[Finding]:
        arrays = {n: each.array for n, each in enumerate(self.arguments) if each.array is not None}
        suspects = {index: arrays[index] for index in self.suspects()}
        if all(are_alike(arrays[index], on_copies[index], suspects.values()) for index in arrays):
            return []
        parameters = self.launch.kernel.parameters
        return [view_finding(self.launch, parameters[n], array) for n, array in suspects.items()]

    def run(self) -> Report:
        if not self.can_start:
            return Report(self.mistakes)
        if self.is_check and self.launch.threads > MAX_THREADS_IN_A_CHECK:
            raise UnsupportedError(
                f"A launch in an answer may have {MAX_THREADS_IN_A_CHECK:,} threads."
            )
        on_copies = self.results_on_copies() if self.suspects() and not self.mistakes else None
        memory = self.loaded_memory()
        report = device.run(memory, self.launch, self.packed, self.budget, None, self.is_check)
        for slot, (_, data, _) in self.memories.items():
            if memory.slots[slot].data is not data:  # the launch wrote to a copy of a large array
                data[:] = memory.slots[slot].data
        for symbol, data in self.variables.items():
            data[:] = memory.variable(symbol).data
        views = self.view_findings(on_copies) if on_copies else []
        others = [in_cupys_terms(each, self.launch) for each in report.findings]
        report.findings = [*self.mistakes, *views, *others]
        return report
