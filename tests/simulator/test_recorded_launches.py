"""The launches that estimates are judged on, and how they are scored."""

import pytest

from benchmarks.estimates import Comparison, compare, score
from course.simulator.device import run
from tests.recorded.launches import SETS
from tests.recorded.launches.loading import load


def test_errors_are_shares_of_the_recorded_time():
    estimates = {"a": 100, "b": 110, "c": 70, "d": 135, "e": 50}
    result = score([Comparison(name, name, 100, each) for name, each in estimates.items()])
    assert (result.median_error, result.share_close) == (0.3, 0.8)


def test_order_is_judged_within_a_job_where_times_clearly_differ():
    result = score(
        [
            Comparison("slowest", "sum", 400, 20),
            Comparison("fast", "sum", 100, 20),
            Comparison("nearly as fast", "sum", 149, 10),
            Comparison("slow", "sum", 150, 30),
            Comparison("another job", "add", 1000, 1),
        ]
    )
    right = [("fast", "slow"), ("nearly as fast", "slowest")]
    assert result.misordered == [("fast", "slowest"), ("slow", "slowest")]
    assert sorted(result.pairs) == sorted(right + result.misordered)


@pytest.mark.parametrize("set_name", SETS)
def test_a_set_has_enough_launches_with_their_own_names(set_name):
    names = [each.name for each in load(set_name)]
    assert len(set(names)) == len(names) >= 60


def test_a_prepared_launch_runs_on_the_simulator():
    (recorded,) = [each for each in load("first") if each.job == "add 1000"]
    memory, launch, packed = recorded.prepare()
    assert not run(memory, launch, packed).findings
    a, b, _, _ = recorded.description.make_arguments()
    assert memory.read(int.from_bytes(packed[16:24], "little"), 4000) == (a + b).tobytes()


@pytest.mark.parametrize("set_name", SETS)
def test_estimates_are_close_to_the_h100s_times(set_name):
    result = score([compare(recorded) for recorded in load(set_name)])
    assert result.median_error <= 0.1 and result.share_close >= 0.9
    assert len(result.pairs) >= 70 and result.misordered == []
