"""Thrust, CUB, cuRAND, NVTX and textures give what NVIDIA's gave on a GPU. Mistakes are put at their line."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.cuda import headers, xorwow
from course.cuda.program import build
from course.cuda.source import Source, read_source
from course.device.findings import Cause
from course.errors import CompileError, UnsupportedError
from course.gpu.program import run_program_on_gpu
from course.simulator.host import programs
from course.simulator.host.generators import Distribution, Philox, Xorwow
from course.simulator.host.run import run_program
from course.system.child import Settings
from tests import RECORDED

PROGRAMS = Path(__file__).with_name("libraries")
PRINTED = json.loads((RECORDED / "libraries.json").read_text())
MISTAKES = read_source(PROGRAMS / "mistakes.cu")
LABELS = {
    number: found.groups("")
    for number, text in enumerate(MISTAKES.text.split("\n"), start=1)
    if (found := re.search(r"case __LINE__.*// ([\w-]+) ?(\w+)?", text))
}
quickly = settings(max_examples=8)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a program, which is built only once."""
    built = {}

    def run(name, *arguments):
        if name not in built:
            built[name] = build(read_source(PROGRAMS / name), tmp_path_factory.mktemp("program"))
        return run_program(built[name], Settings(arguments=list(map(str, arguments))))

    return run


def assert_as_recorded(stdout, command):
    # A texture unit also rounds the products of its weights. These values span 100.
    allowed = 0.2 if command == "textures.cu" else 1e-5
    for line, recorded in zip(stdout.splitlines(), PRINTED[command], strict=True):
        if recorded.startswith("~"):
            numbers, wanted = (np.array(each.split()[1:], float) for each in (line, recorded))
            np.testing.assert_allclose(numbers, wanted, rtol=1e-5, atol=allowed)
        else:
            assert line == recorded


def test_programs_print_what_they_did_on_a_gpu(run):
    for command in PRINTED:
        outcome = run(*command.split())
        assert_as_recorded(outcome.stdout, command)
        assert outcome.exit_status == 0
        assert not outcome.findings or command.endswith("statuses")


@pytest.mark.gpu
@pytest.mark.parametrize("command", PRINTED)
def test_they_do_so_on_a_gpu_with_our_headers(command, tmp_path):
    name, *arguments = command.split()
    outcome = run_program_on_gpu([read_source(PROGRAMS / name)], tmp_path, Settings(arguments))
    assert_as_recorded(outcome.stdout, command)


def as_shown(items):
    if len(items) <= 24:
        return "".join(f" {item}" for item in items)
    digest = 0
    for item in items:
        digest = (digest * 31 + int(item)) % 2**32
    return f" {len(items)} items, {digest}"


@quickly
@given(
    st.sampled_from([2, 15, 16, 17, 255, 256, 257, 4097]) | st.integers(2, 600), st.integers(0, 999)
)
def test_algorithms_agree_with_numpy_on_both_sides(run, length, seed):
    on_device, on_host = (run("algorithms.cu", side, length, seed) for side in ("device", "host"))
    assert on_device.stdout == on_host.stdout
    assert not on_device.findings + on_host.findings
    assert on_device.counts.launches > on_host.counts.launches == 0

    items, state = [], seed
    for _ in range(length):
        state = (state * 1664525 + 1013904223) % 2**32
        items.append((state >> 16) % 12 - 2)
    x = np.array(items)
    expected = {
        "input": x,
        "reduce": [x.sum() + 5],
        "max_element": [x.argmax()],
        "inclusive_scan": x.cumsum(),
        "copy_if": x[x % 2 == 1],
        "unique": x[np.diff(x, prepend=99) != 0],
        "order": x.argsort(kind="stable"),
        "counts": np.unique(x, return_counts=True)[1],
        "lower_bound": np.sort(x).searchsorted(x),
    }
    shown = dict(line.split(":") for line in on_device.stdout.splitlines())
    assert {name: shown[name] for name in expected} == {
        name: as_shown(values) for name, values in expected.items()
    }


def test_each_mistake_is_found_at_its_line(run):
    for line, (cause, array) in LABELS.items():
        findings = run("mistakes.cu", line).findings
        assert [each.cause for each in findings[:1]] == [cause][: cause != "none"], line
        for finding in findings:
            assert (finding.file, finding.line) == (MISTAKES.shown_name, line)
            assert all(quote.file == MISTAKES.shown_name for quote in finding.quotes)
        assert not array or findings[0].array == array

    (race,) = run("mistakes.cu", min(LABELS) + 2).findings
    assert race.element == "x[1]"  # counted from the vector's start, and not from the output's

    overrun = run("mistakes.cu", min(LABELS)).findings[0]
    assert overrun.element == "quarter[25]"
    assert "thrust::transform" in overrun.message
    assert "never resizes" in overrun.advice

    for case, cause, text in [
        (1, Cause.INDEX_OUTSIDE, "table[100"),
        (2, Cause.UNWRITTEN_READ, "curand_uniform"),
    ]:
        (finding,) = run("mistakes.cu", case).findings
        assert finding.cause == cause
        assert text in MISTAKES.line(finding.line)

    for case, name in [(3, "MTGP32"), (4, "curandGeneratePoisson")]:
        with pytest.raises(UnsupportedError, match=name):
            run("mistakes.cu", case)


@pytest.mark.parametrize(
    ("statement", "line", "words"),
    [
        ("thrust::transform(h.begin(), h.end(), d.begin(), Twice());", 4, "mix host and device"),
        ("thrust::transform(d.begin(), d.end(), d.begin(), Twice());", 2, "`__device__`"),
        (
            "thrust::transform(d.begin(), d.end(), d.begin(), thrust::plus<int>());",
            4,
            "no matching",
        ),
        ("thrust::generate(d.begin(), d.end(), rand);", 4, "address on the host"),
        ("cudaMemset(d.data(), 0, 16);", 4, "raw_pointer_cast"),
        ("cub::DeviceHistogram::HistogramEven();", 4, "does not support cub::DeviceHistogram"),
    ],
)
def test_what_cannot_compile_is_explained_at_its_line(statement, line, words):
    text = f"""#include <cub/cub.cuh>
struct Twice {{ int operator()(int x) const {{ return 2 * x; }} }};
int main() {{ thrust::host_vector<int> h(4); thrust::device_vector<int> d(4);
{statement} }}"""
    with pytest.raises(CompileError, match=words) as raised:
        programs.run(Source(text), Settings())
    assert raised.value.line == line


def test_the_table_of_jumps_is_what_the_generator_gives():
    table = headers.WRITTEN / "course" / "xorwow_jumps.inc"
    assert table.read_text().splitlines() == list(xorwow.table_of_jumps())


@quickly
@given(st.integers(0, 2**64 - 1), st.integers(0, 2000))
def test_a_jump_is_that_many_steps(seed, steps):
    start = register = xorwow.seeded(seed)[0]
    for _ in range(steps):
        register = xorwow.step(register)
    assert xorwow.jump(start, steps) == register


@quickly
@given(st.sampled_from([Xorwow, Philox]), st.integers(1, 300_000), st.integers(1, 5000))
def test_numbers_are_the_same_in_one_call_in_two_or_from_an_offset(kind, first, second):
    def words(generator, count):
        return generator.generate(Distribution("bits", np.dtype("u4")), count, 0, 0)

    whole, in_two, ahead = words(kind(), first + second), kind(), kind()
    assert np.array_equal(whole, np.hstack([words(in_two, first), words(in_two, second)]))
    ahead.set_offset(first)
    assert np.array_equal(whole[first:], words(ahead, second))
