"""The constants that no single measurement gives. `benchmarks/calibration.py` fits them."""

from dataclasses import dataclass


@dataclass
class Fitted:
    # Each is a p in (a^p + b^p)^(1/p): 1 if two costs add up, and large if only the larger counts.
    resource_overlap: float = 2.77  # of arithmetic with L1 and shared memory
    memory_overlap: float = 2.38  # of those two with L2 and memory
    latency_overlap: float = 1.98  # of all that with a block's waiting
    issue_cycles: float = 1.09  # of a scheduler, for one instruction
    integer_cycles: float = 1.44  # the same for integers, which have half the lanes
    fill_passes: float = 0.36  # of L1, for each sector that comes from L2 or goes to it
    port_cycles: float = 0.902  # for a multiprocessor to fetch a sector from L2
    branch_cycles: float = 19.9
    barrier_cycles: float = 3.12
    block_cycles: float = 117.0  # to start and to end a block
    warp_cycles: float = 11.1  # and each of its warps
    words_in_flight: float = 21.3  # that a thread with 32 registers is loading at once
    l2_keeps: float = 0.624  # the part of L2 that warm data can fill without misses
    l2_loses: float = 0.921  # and at which all of it misses
    output_room: float = 1.5  # in L2, of a byte that is only written, over one that is read
    atomic_rate: float = 1.11  # of sectors that L2 updates, over its rate of scattered stores
    swap_passes: float = 12.1  # of shared memory, for one try of a compare-and-swap loop
    line_bytes: float = 79.0  # that the card's memory could move while it serves a lone sector
    own_cycles: float = 1.55  # between two instructions of one warp
    tail: float = 0.408  # the part of the longest block's excess that the others do not cover


FITTED = Fitted()
