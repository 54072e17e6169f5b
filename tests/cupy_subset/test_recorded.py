"""The subset against what real CuPy did on a GPU."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from course.cupy_subset.simulated.times import TYPICAL_ERROR
from tests import RECORDED
from tests.cupy_subset import snippets, timed

RECORDING = json.loads((RECORDED / "cupy.json").read_text())
DIFFERENCES = tomllib.loads(Path(__file__).with_name("differences.toml").read_text())


def without_message(output):
    return output.partition(": ")[0].replace("AxisError", "ValueError")


def test_every_snippet_was_recorded():
    assert set(RECORDING["outputs"]) == set(snippets.all_snippets())


@pytest.mark.parametrize("path", sorted(snippets.FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_snippets_print_what_cupy_prints(path, notes):
    listed = {snippet: reason for reason, some in DIFFERENCES.items() for snippet in some}
    faults = []
    for snippet in snippets.snippets_in(path):
        ours, real = snippets.output_of(snippet), RECORDING["outputs"][snippet]
        if (ours != real) != (snippet in listed):
            faults.append((snippet, ours, real))
        if listed.get(snippet) == "same-error-in-other-words":
            assert without_message(ours) == without_message(real)
        if listed.get(snippet) == "refused":
            assert ours.startswith(("LackingError", "UnsupportedError", "ImportError"))
    assert faults == []


def test_estimates_are_as_good_as_their_label(notes):
    quick = [job for job in timed.JOBS if "409" not in job and "3000" not in job]
    estimates = np.array([timed.seconds_of(job, 1)[1] for job in quick])
    errors = abs(estimates / [RECORDING["seconds"][job][1] for job in quick] - 1)
    assert np.isnan(errors).sum() <= 2 and np.nanmedian(errors) < TYPICAL_ERROR
    # Short ones are mostly Python's time, which has differed by half between two recordings.
    long = errors[estimates >= 1e-4]
    assert np.median(long) < 0.2 and np.mean(long < 0.35) > 0.75
