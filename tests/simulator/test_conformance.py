"""The simulator against answers recorded on an H100; with a GPU, the GPU back end against them too."""

import json

import numpy as np
import pytest

from course.gpu.device import run_on_gpu
from course.simulator.device import simulate
from tests import RECORDED
from tests.simulator import conformance

FACTS = json.loads((RECORDED / "kernels.json").read_text())


@pytest.mark.parametrize("run", [simulate, pytest.param(run_on_gpu, marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", conformance.BITS)
def test_same_bits_as_the_gpu(name, run):
    sample = conformance.BITS[name]
    arguments = sample.arguments()
    report = run(sample.launch(), arguments)
    ours, theirs = (
        conformance.outputs(sample, arguments),
        np.load(RECORDED / "kernels.npz")[name],
    )

    assert report.findings == []
    assert report.stdout == FACTS.get(name, "")
    assert theirs.any()
    if name.startswith("close"):
        np.testing.assert_array_max_ulp(ours, theirs, 16 if "fast" in name else 2)
    else:
        bits = f"u{ours.itemsize}"
        differing = np.flatnonzero(ours.view(bits) != theirs.view(bits))
        assert [
            (divmod(i, conformance.N), hex(ours.view(bits)[i]), hex(theirs.view(bits)[i]))
            for i in differing.tolist()
        ] == []


@pytest.mark.parametrize("name", conformance.COUNTS)
def test_same_counts_as_nsight_compute(name):
    sample, recorded = conformance.COUNTS[name], FACTS["counts"][name]
    counts = simulate(sample.launch(), sample.arguments()).counts
    assert {counter: getattr(counts, counter) for counter in recorded} == recorded


@pytest.mark.parametrize("run", [simulate, pytest.param(run_on_gpu, marks=pytest.mark.gpu)])
@pytest.mark.parametrize("first", range(0, conformance.RANDOM_KERNELS, 25))
@pytest.mark.one_in(4)
def test_random_kernels_give_the_gpus_bits(first, run):
    recorded, differing = json.loads((RECORDED / "random.json").read_text()), []
    for seed in range(first, first + 25):
        sample = conformance.random_sample(seed)
        arguments = sample.arguments()
        assert run(sample.launch(), arguments).findings == [], seed
        differing += [seed] * (conformance.digest(arguments[1]) != recorded[seed])
    assert differing == []
