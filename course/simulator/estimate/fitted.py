"""The constants that no single measurement gives. `benchmarks/calibration.py` fits them."""

from dataclasses import dataclass


@dataclass
class Fitted:
    # Each is a p in (a^p + b^p)^(1/p): 1 if two costs add up, and large if only the larger counts.
    resource_overlap: float = 3.07
    memory_overlap: float = 2.1
    latency_overlap: float = 2.14
    phase_overlap: float = 1.15
    issue_cycles: float = 1.14  # of a scheduler, for one instruction
    integer_cycles: float = 1.44  # the same for integers, which have half the lanes
    fill_passes: float = 0.341  # of L1, for each sector that comes from L2 or goes to it
    port_cycles: float = 0.46  # for a multiprocessor to fetch a sector from L2
    branch_cycles: float = 20.4
    barrier_cycles: float = 11.0
    block_cycles: float = 174.0  # to start and to end a block
    warp_cycles: float = 8.58  # and each of its warps
    words_in_flight: float = 21.5  # that a thread with 32 registers is loading at once
    l2_keeps: float = 0.624  # the part of L2 that warm data can fill without misses
    l2_loses: float = 0.753  # and at which all of it misses
    swap_passes: float = 12.1  # of shared memory, for one try of a compare-and-swap loop
    line_bytes: float = 78.6  # that the card's memory could move while it serves a lone sector
    idle_passes: float = 0.283  # of a shared access whose predicate is false in every lane
    own_cycles: float = 1.43  # between two instructions of one warp
    slowest_warp: float = 0.0452  # what each doubling of a block's warps adds to a wait for data
    latency_factor: float = 1.01  # of a busy card's loads, over an idle one's
    tail: float = 0.492  # the part of the longest block's excess that the others do not cover


FITTED = Fitted()
