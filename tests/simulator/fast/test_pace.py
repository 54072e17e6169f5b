"""When the fast path is taken, and what becomes of a launch that is too long or goes wrong."""

from pathlib import Path

import numpy as np
import pytest

import course
from course.checking.check import check
from course.cuda.source import Source
from course.device.memory import upload_arguments
from course.device.slots import MAX_ALLOCATION
from course.errors import UnsupportedError
from course.simulator import device, pace
from course.simulator.execution import Execution
from course.simulator.fast import finish
from course.simulator.memory import Memory, slot_of
from tests.built_in import COURSE
from tests.simulator.fast.test_same_outcome import FAULTS, KINDS, numbers

HERE = Path(__file__).parent


@pytest.fixture
def finished(monkeypatch):
    """Whether the fast path finished each launch that was given to it."""
    results, real = [], finish.finish

    def watched(run):
        suspect = real(run)
        results.append(run.has_ended)
        return suspect

    monkeypatch.setattr(finish, "finish", watched)
    monkeypatch.setattr(finish, "usable_cores", lambda: 2)
    return results


def product(n, text=None):
    a, b = numbers(n * n).reshape(n, n), numbers(n * n + 1)[1:].reshape(n, n)
    c, blocks = course.unwritten((n, n)), -(-n // 16)
    kernel = course.compile(text or KINDS.read_text()).tiled[(blocks, blocks), (16, 16)]
    return kernel.simulate(a, b, c, n), np.asarray(c), a @ b


def test_only_a_long_launch_takes_the_fast_path(finished):
    product(50)
    assert finished == []
    report, c, expected = product(500)
    assert finished == [True] and report.findings == []
    assert report.counts.global_loads == 2 * 32 * 500**2
    np.testing.assert_allclose(c, expected, atol=1e-3)


def test_an_answer_is_never_compiled(finished, monkeypatch):
    for name in ("FIRST_LOOK", "LONG_LAUNCH", "WORK_FOR_AN_ARRAY", "LONG_KERNEL"):
        monkeypatch.setattr(pace, name, 1)
    for name in ("tiled-edges", "first-copies"):
        exercise = COURSE.find(name)
        assert check(exercise, Source(COURSE.solution(exercise))).earned
    assert finished == []


def test_a_long_launch_with_a_mistake_stops_at_it():
    report, _, _ = product(3000, KINDS.read_text().replace("__syncthreads();\n    }", "}", 1))
    assert report.is_cut_short and [finding.kind for finding in report.findings] == ["race"] * 2
    assert "stopped at this mistake" in report.findings[0].advice


@pytest.mark.parametrize("fault", ["PAST_END", "UNLOADED_TILE", "ASSERTION", "WRITES_NEIGHBOURS"])
def test_a_late_mistake_is_the_same_when_the_launch_is_cut_short(fault, monkeypatch):
    def findings():
        n, kernel = 4000 * 64, course.load(HERE / "faults.cu").blur[4000, 64]
        outputs = course.unwritten(n), course.unwritten(n)
        report = kernel.simulate(numbers(n), *outputs, n, FAULTS.index(fault), 1500)
        return report.is_cut_short, [(f.cause, f.line, f.message) for f in report.findings]

    monkeypatch.setattr(pace, "LONG_KERNEL", 1)
    is_cut_short, whole = findings()
    assert whole and not is_cut_short
    monkeypatch.setattr(pace, "PATIENCE", 10**7)
    assert findings() == (True, whole)


def test_harmless_reads_do_not_cut_a_launch_short(monkeypatch):
    monkeypatch.setattr(pace, "PATIENCE", 10**6)
    kernel = course.compile("""__global__ void k(float* y, int last) {
        __shared__ float s[64];
        if (threadIdx.x < last) s[threadIdx.x] = blockIdx.x;
        __syncthreads();
        float own = ((volatile float*)s)[threadIdx.x];
        if (threadIdx.x < last) y[blockIdx.x * 64 + threadIdx.x] = own;
    }""").k[5000, 64]
    y = np.zeros(5000 * 64, "f4")
    report = kernel.simulate(y, 40)
    assert report.findings == [] and y[-64] == 4999


def test_a_launch_past_the_limit_is_refused_and_changes_nothing():
    kernel = course.compile("""__global__ void k(float* y, int turns) {
        float sum = 1;
        for (int i = 0; i < turns; i++) sum = sum * 0.5f + i;
        y[blockIdx.x] = sum;
    }""").k[10**7, 1]
    y = np.zeros(10**7, "f4")
    with pytest.raises(UnsupportedError, match=r"3\.2e\+12 instructions"):
        kernel.simulate(y, 10**5)
    assert not y.any()


def test_an_input_needs_neither_a_copy_nor_race_records(monkeypatch):
    runs, real = [], device.run_at_best_pace
    monkeypatch.setattr(
        device, "run_at_best_pace", lambda run, tags: runs.append(run) or real(run, tags)
    )
    kernel = course.compile("__global__ void k(const float* x, float* y) { *y = x[99]; }").k[1, 1]
    x, y = numbers(2**22), np.zeros(1, "f4")
    assert kernel.simulate(x, y).findings == [] and y[0] == x[99]
    (run,) = runs
    assert any(np.shares_memory(array.data, x) for array in run.memory.slots.values())
    assert run.history.nbytes < x.nbytes / 3


@pytest.mark.parametrize(
    "store",
    [
        "((float*)x)[5] = 7;",
        "float* volatile own = (float*)x; own[5] = 7;",
        "((float*)__shfl_sync(1, (long long)x, 0))[5] = 7;",
        "y[(x - y) + 5] = 7;",
    ],
)
def test_a_store_reaches_an_array_however_its_pointer_travels(store):
    kernel = course.compile(f"__global__ void k(const float* x, float* y) {{ {store} }}").k[1, 1]
    x = np.zeros(2**16, "f4")
    assert kernel.simulate(x, np.zeros(1, "f4")).findings == [] and x[5] == 7


def test_a_struct_that_is_passed_by_value_does_not_hide_its_input():
    kernel = course.compile("""struct Job { int n; const float* x; float* y; };
        __global__ void k(Job job) { for (int i = 0; i < job.n; i++) job.y[i] = job.x[i]; }""").k
    memory, launch = Memory(), kernel[1, 1].launch()
    packed, (x, _) = upload_arguments(memory, launch, [(9, numbers(9), numbers(10))], {})
    assert Execution(memory, launch, packed).inputs == {x.buffer.slot}


def test_the_largest_array_has_its_own_slot():
    memory = Memory()
    array = memory.allocate(MAX_ALLOCATION)
    ends = (array.address - 4, array.address, array.address + array.size)
    assert all(memory.find(address) is array for address in ends)
    assert slot_of(array.address) == slot_of(array.address + array.size - 1) == array.slot
