"""The simulator as a device: a launch goes in, a report comes out."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from course.device.arguments import integers_among, lost_writes, type_findings
from course.device.arrays import Unwritten
from course.device.findings import Kind
from course.device.launch import BLOCK_BUDGET, Dim3, Launch
from course.device.memory import place_arguments
from course.device.report import Access, Counts, Report
from course.errors import CourseError
from course.simulator.engine import state
from course.simulator.execution import Execution, Trace
from course.simulator.explain import explain
from course.simulator.memory import Allocation, Memory, slot_of
from course.simulator.naming import array_at, coordinates, number_of
from course.simulator.overlap import find_overlap
from course.simulator.pace import run_at_best_pace
from course.simulator.ranges import rewrite_for
from course.simulator.teamwork import measure_teamwork
from course.simulator.unused_reads import save_tags

MAX_ACCESSES = 500_000
MIN_LENT = 2**17  # bytes; a __constant__ array is always smaller


def simulate(
    launch: Launch,
    arguments: Sequence[Any],
    variables: Mapping[str, np.ndarray] | None = None,
    budget: int = BLOCK_BUDGET,
    trace: Dim3 | None = None,
    interpreter_only: bool = False,
) -> Report:
    """Run a kernel on NumPy arrays, which it updates in place, as it does the module's `variables`."""
    memory = Memory()
    memory.load(launch.module)
    packed, mirrors = place_arguments(memory, launch, arguments, variables or {})
    for mirror in mirrors:
        assert isinstance(mirror.buffer, Allocation)
        if mirror.array.nbytes >= MIN_LENT and not isinstance(mirror.array, Unwritten):
            memory.lend(mirror.buffer, mirror.array)
        else:
            mirror.upload()
    memory.mark_complete_arrays()
    report = run(memory, launch, packed, budget, trace, interpreter_only)
    report.findings = type_findings(launch, arguments) + report.findings
    for mirror in mirrors:
        if isinstance(mirror.buffer, Allocation) and mirror.buffer.is_lent:
            continue
        mirror.download()
        report.findings += lost_writes(launch, arguments, mirror.array, mirror.buffer.read())
    return report


def run(
    memory: Memory,
    launch: Launch,
    packed: bytes,
    budget: int = BLOCK_BUDGET,
    trace: Dim3 | None = None,
    interpreter_only: bool = False,
) -> Report:
    """Run a kernel on what is already in `memory`."""
    if refusal := launch.refusal(integers_among(launch, packed)):
        return Report([refusal])
    return execute(memory, launch, packed, budget, trace, interpreter_only)[0]


def execute(
    memory: Memory,
    launch: Launch,
    packed: bytes,
    budget: int,
    trace: Dim3 | None = None,
    interpreter_only: bool = False,
) -> tuple[Report, Execution]:
    """The same for a launch that a GPU would start. It gives the finished execution.

    The check of an answer keeps to the interpreter, so that no machine code is made from it.
    """
    tags = save_tags(memory, launch, packed)
    may_overlap = len(launch.dynamic_arrays) > 1
    is_traced = bool(trace) or may_overlap
    execution = Execution(memory, launch, packed, budget, is_traced, rewrite_for(launch))
    accesses, overlap = [], None
    if trace or may_overlap:
        if (block := number_of(trace or (0, 0, 0), launch.grid)) is None:
            raise CourseError(f"There is no block {trace} in a grid of {launch.grid}.")
        execution.run(until_block=block)
        if not execution.has_ended:
            traced = execution.trace_next_block()
            accesses = accesses_in(traced, execution) if trace else []
            overlap = find_overlap(execution, traced) if may_overlap else None
    if is_traced or interpreter_only:
        execution.run()
    elif findings := run_at_best_pace(execution, tags):
        printed = "".join(each.text for each in execution.output)
        return Report(findings, printed, is_cut_short=True), execution
    findings = explain(execution, tags)
    if overlap:  # which explains any race for those bytes
        dynamic = {launch.module.variable(symbol).name for symbol in launch.dynamic_arrays}
        findings = [
            overlap,
            *(f for f in findings if f.kind != Kind.RACE or f.array not in dynamic),
        ]
    printed = "".join(each.text for each in execution.output)
    report = Report(findings, printed, count(execution), accesses)
    report.teamwork = measure_teamwork(execution, report.counts.global_stores)
    return report, execution


def count(execution: Execution) -> dict[int, Counts]:
    lines: dict[int, Counts] = defaultdict(Counts)
    code = execution.code
    has_counts = code["counts"].any(axis=1) | (code["products"] > 0) | (code["releases"] > 0)
    for site in np.flatnonzero(has_counts).tolist():
        accesses, requests, sectors, shared, conflicts = code["counts"][site].tolist()
        step = execution.program.steps[site]
        counts = lines[step.statement.place.line]
        if step.name == "mma":
            counts.tensor_products += int(code["products"][site])
            counts.overlapped_products += int(code["overlapped_products"][site])
            continue
        counts.barriers += int(code["releases"][site])
        counts.barriers_missed += int(code["absentees"][site])
        counts.atomics += int(code["updates"][site])
        counts.shared_requests += shared
        counts.bank_conflicts += conflicts
        if step.action == state.READ:
            counts.global_loads += accesses
            counts.load_requests += requests
            counts.load_sectors += sectors
        else:
            counts.global_stores += accesses
            counts.store_requests += requests
            counts.store_sectors += sectors
    return dict(sorted(lines.items()))


def accesses_in(trace: Trace, execution: Execution) -> list[Access]:
    """The engine's trace, in the source's terms."""
    steps = execution.program.steps
    # Reads of shared memory are left out: they are nine tenths of a trace, and no picture uses them.
    is_wanted = np.array(
        [
            step.action == state.WRITE or (step.action == state.READ and step.space != state.SHARED)
            for step in steps
        ]
    )
    sites = trace.for_each_entry(trace.events["site"])
    wanted = np.flatnonzero(is_wanted[sites])[:MAX_ACCESSES]
    entries, epochs = trace.entries[wanted], trace.for_each_entry(trace.events["epoch"])[wanted]
    phases = np.unique(epochs, return_inverse=True)[1].tolist()
    # Naming an array is slow, so it is done for one address in each.
    samples = {slot_of(address): address for address in entries["address"].tolist()}
    arrays = {slot: array_at(execution, address) for slot, address in samples.items()}
    accesses = []
    for site, phase, entry in zip(sites[wanted].tolist(), phases, entries.tolist(), strict=True):
        address, bits, thread, _ = entry
        if array := arrays[slot_of(address)]:
            step = steps[site]
            raw = bits.to_bytes(8, "little", signed=True)
            readable = array.type.dtype and array.type.size == step.size
            value = np.frombuffer(raw, array.type.dtype, 1)[0].real if readable else math.nan
            accesses.append(
                Access(
                    phase,
                    coordinates(thread, execution.launch.block),
                    step.statement.place.line,
                    array.space,
                    array.name,
                    array.type.shape,
                    array.index(address),
                    step.action == state.WRITE,
                    float(value),
                )
            )
    return accesses
