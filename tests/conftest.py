import collections

import pytest
from hypothesis import settings

from course.gpu import device as gpu

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run every case of the long sweeps")


def pytest_collection_modifyitems(config, items):
    """Thin out the long sweeps, unless their cases were asked for."""
    if config.getoption("--all") or config.getoption("keyword"):
        return
    seen = collections.Counter()
    for item in items:
        if (sweep := item.get_closest_marker("one_in")) and not item.get_closest_marker("gpu"):
            if seen[item.function] % sweep.args[0]:
                item.add_marker(pytest.mark.skip("runs with --all"))
            seen[item.function] += 1


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not gpu.status().name:
        pytest.skip("needs a GPU")
