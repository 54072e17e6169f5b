"""The cycles that each sampled block would take with a multiprocessor to itself."""

import functools
import math

import numpy as np

from course.device.card import Card
from course.simulator.engine import chain, native, state
from course.simulator.estimate.fitted import FITTED
from course.simulator.estimate.instructions import costs_of
from course.simulator.estimate.occupancy import USUAL_REGISTERS
from course.simulator.estimate.outline import Outline
from course.simulator.estimate.work import Work


def kind_of(outline: Outline, index: int) -> int:
    step = outline.steps[index]
    if step.name == "access" and index not in outline.in_registers:
        is_near = step.space in (state.SHARED, state.CONSTANT, state.PARAMETER)
        is_near |= step.space == state.ANYWHERE and step.sources[0] in outline.on_chip
        if step.action == state.WRITE:
            return chain.SHARED_STORE if is_near else chain.STORE
        if is_near:
            return chain.SHARED_LOAD
        return chain.COPY if step.statement.opcode.startswith("cp.") else chain.LOAD
    is_exit = index in outline.loop_of and index in outline.loop_of[index].exits
    if step.name == "loop" or (step.name == "branch" and not is_exit):
        return chain.BRANCH
    kinds = {"barrier": chain.BARRIER, "wait_for_copies": chain.WAIT}
    return kinds.get(step.name, chain.ORDINARY)


@functools.lru_cache(maxsize=64)
def links_of(outline: Outline) -> tuple[np.ndarray, np.ndarray]:
    """The fields that depend only on the code, and the numbered registers of all the operands."""
    links, names = np.zeros(len(outline.steps), chain.LINK), list[str]()
    for index, (step, link) in enumerate(zip(outline.steps, links, strict=True)):
        link["kind"] = kind = kind_of(outline, index)
        sources, results = step.sources, step.results
        if outline.updates[index]:
            results = [f"old {index}"]
        elif step.atomic and outline.users[results[0]]:  # otherwise nothing waits for it
            sources = [*sources, f"old {index - 1}"]
        elif kind == chain.COPY:
            results = []
        link["first_source"], link["first_result"] = len(names), len(names) + len(sources)
        names += [*sources, *results]
        link["last_result"] = len(names)
        is_read = kind in (chain.LOAD, chain.SHARED_LOAD) and outline.reads[index]
        link["may_alias"] = is_read and ".nc" not in step.statement.opcode
        link["leaves_pending"] = step.pending_groups > 0
        link["words"] = math.ceil(step.size * step.count / 4)
    links["is_recorded"][outline.starts] = True
    links["latency"] = [cost.latency for cost in costs_of(outline)]
    return links, np.unique(names, return_inverse=True)[1].astype(np.int64)


def block_cycles(
    work: Work, arithmetic: np.ndarray, passes: np.ndarray, miss_latency: float, card: Card
) -> tuple[np.ndarray, np.ndarray]:
    """It also gives each step's part in the waiting.

    `arithmetic` and `passes` are each step's cycles of a multiprocessor, over the whole grid.
    """
    outline, sample, assembly = work.outline, work.sample, work.assembly
    links, operands = links_of(outline)
    links, counts = links.copy(), sample.counts
    kinds, turns = links["kind"], np.maximum(counts["turns"], 1e-9)
    links["slots"] = assembly.slots * FITTED.own_cycles
    links["arithmetic"], links["passes"] = arithmetic / turns, passes / turns
    links["latency"] *= assembly.share
    links["latency"][kinds == chain.BRANCH] = FITTED.branch_cycles
    links["latency"][kinds == chain.BARRIER] = FITTED.barrier_cycles
    kinds[list(assembly.predicated)] = chain.ORDINARY
    links["latency"][list(assembly.predicated)] = 0
    for loop, unrolled in assembly.unrolled.items():
        links["period"][loop.end] = min(unrolled, 2**62)

    is_far = np.isin(kinds, (chain.LOAD, chain.COPY))
    is_near = kinds == chain.SHARED_LOAD
    links["latency"][is_near] = card.shared_latency
    links["latency"][is_far] = card.l1_latency
    links["miss_latency"] = links["latency"]
    links["miss_latency"][is_far] += miss_latency - card.l1_latency
    for index in sample.accesses:
        links["is_recorded"][index] |= outline.steps[index].space != state.SHARED

    cycles = []
    for block in sample.blocks:
        time = np.zeros(1, chain.TIMELINE)
        ready, arrives = np.zeros((2, operands.max(initial=0) + 1))
        links["turn"] = 0
        tables = {"links": links, "operands": operands, "events": block.events}
        for name, table in {**tables, "ready": ready, "arrives": arrives}.items():
            time[name] = table.ctypes.data
        time["link_count"], time["event_count"] = len(links), len(block.events)
        time["words_in_flight"] = (
            FITTED.words_in_flight * work.occupancy.registers / USUAL_REGISTERS
        )
        time["resource_overlap"] = FITTED.resource_overlap
        native.entry_point(chain.replay)(time.ctypes.data)
        cycles.append(time["cycles"][0] / block.coverage)
    return np.array(cycles), links["waits"]
