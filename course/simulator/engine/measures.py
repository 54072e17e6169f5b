"""What the measuring steps fill in. Counts are floats, because one turn may stand for many."""

import numpy as np


def record(whole: str, real: str) -> np.dtype[np.void]:
    return np.dtype([*((name, "i8") for name in whole.split()), *((n, "f8") for n in real.split())])


SECTOR_BYTES, LINE_BYTES, BANK_BYTES, BANKS = 32, 128, 4, 32
MAX_EVENTS, MAX_LINES, MAX_CHANGES, BUCKETS = 2**19, 2**17, 2**22, 2**18

# fmt: off
COUNTS = (
    "turns",  # of the whole block
    "warps", "lanes",
    "shared_requests", "global_requests",
    "passes",  # through the banks of shared memory or L1
    "least_passes",  # if there were no conflicts
    "passes_8", "least_8", "passes_16", "least_16",  # as part of an access of that many bytes
    "global_bytes",  # of the different words in each request
    "sectors",
    "far_sectors", "far_lines",  # that go to L2 or come from it
    "repeats",  # of an atomic: the most lanes of a warp at one address
    "entries",  # of a loop
)
SITE = record(
    "step "  # its index in the outline
    "moves_data is_aggregated is_float "
    "visits first_address stride distances first_pattern pattern "  # of an access
    "conflict_stride "  # in bytes: it divides the distance between any two that meet in a bank
    "turn first_work last_turn first_fills",  # of a loop, since it was entered
    " ".join(COUNTS) + " first_gap factor "
    "known_requests known_passes known_least known_repeats "
    "known_8 known_least_8 known_16 known_least_16",  # for `pattern`
)
PROBE = record(
    "sites events event_count lines line_count buckets changes change_count "
    "fills capacity",  # of lines: those that L1 has taken in so far, and this block's share of it
    "weight "  # how many turns the present one stands for
    "recorded_turns turns unlisted_lines",
)
EVENT = record("step has_missed", "weight")  # the start of a stretch, or a global access
LINE = record(
    "number bucket read written cached "  # the last three have a bit for each word
    "last_use last_event",
    "weight atomic_sectors atomic_repeats",
)
CHANGE = record("place size old", "")
# fmt: on
