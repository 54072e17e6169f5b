"""Estimates for cuBLAS, cuRAND and copies, against H100 times that played no part in fitting them."""

import json
import math
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.blas.description import CHOICES, SIZES
from course.blas.routines import FUNCTIONS
from course.simulator.estimate import library, transfers
from course.simulator.estimate.card import card
from tests import RECORDED
from tests.recorders.library_times import call_of

HELD_OUT = {
    part: rows[1::2]
    for part, rows in json.loads((RECORDED / "library-times.json").read_text()).items()
}


def transfer_estimate(kind, size):
    if kind in ("fill", "on device"):
        return transfers.pass_seconds(0 if kind == "fill" else size, size), transfers.TYPICAL_ERROR
    is_pinned = kind.startswith("pinned")
    seconds = transfers.host_copy_seconds(size, kind.endswith("device"), is_pinned)
    return seconds, transfers.TYPICAL_ERROR if is_pinned else transfers.PAGEABLE_ERROR


def errors(part):
    """For each row: the typical error that its estimate claims, and the one that it has."""
    for *given_to_it, microseconds in HELD_OUT[part]:
        if part == "transfers":
            seconds, claimed = transfer_estimate(*given_to_it)
        else:
            if part == "cublas":
                estimate = library.estimate_call(call_of(*given_to_it), "FAST" in given_to_it[1])
            else:
                estimate = library.estimate_generator(*given_to_it, 0)
            seconds, claimed = estimate.seconds, estimate.typical_error
        yield claimed, abs(1e6 * seconds / microseconds - 1)


@pytest.mark.parametrize("part", ["cublas", "transfers", "curand"])
def test_the_typical_error_is_no_more_than_its_label_says(part):
    rows = list(errors(part))
    assert len(rows) >= 16
    for label in {claimed for claimed, _ in rows}:
        assert statistics.median(error for claimed, error in rows if claimed == label) <= label


@settings(max_examples=10)
@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(0, 1))
def test_every_routine_has_a_time_and_none_beats_the_peak(size, other, choice):
    for name, function in FUNCTIONS.items():
        if name[0] not in "SZIH" or function.routine.batch == "groups":
            continue
        sizes = {p: size if p == "n" else other for p in function.parameters if p in SIZES}
        choices = {p: CHOICES[p][choice] for p in function.parameters if p in CHOICES}
        call = call_of(name, "", sizes | choices)
        if call.used_operands:
            estimate = library.estimate_call(call)
            assert card().launch_seconds < estimate.seconds < math.inf
            assert (
                estimate.flops / estimate.seconds <= estimate.peak_flops and 0 < estimate.share <= 1
            )
