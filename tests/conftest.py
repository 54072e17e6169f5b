import collections

import pytest
from hypothesis import settings

from course.gpu import device as gpu

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the slow tests, and whole sweeps")


def pytest_collection_modifyitems(config, items):
    """Leave out the slow tests and most of each long sweep, unless they were asked for."""
    if config.getoption("--all") or config.getoption("keyword"):
        return
    seen = collections.Counter()
    for item in items:
        is_left_out = bool(item.get_closest_marker("slow"))
        if (sweep := item.get_closest_marker("one_in")) and not item.get_closest_marker("gpu"):
            is_left_out = seen[item.function] % sweep.args[0] != 0
            seen[item.function] += 1
        if is_left_out:
            item.add_marker(pytest.mark.skip("runs with --all"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not gpu.status().name:
        pytest.skip("needs a GPU")
