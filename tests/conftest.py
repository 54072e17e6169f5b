import pytest
from hypothesis import settings

from course.gpu import device as gpu

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not gpu.status().name:
        pytest.skip("needs a GPU")
