"""The debugger's model: steps, values, and its ways of finding a place."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course
from course.cuda.compiler import compile_with_marks
from course.cuda.marks import LineMark
from course.errors import CourseError
from course.simulator.device import simulate
from course.simulator.engine import state
from course.simulator.replay.contents import Contents
from course.simulator.replay.layouts import OUTSIDE, layout_of_matrix, layouts_of_array
from course.simulator.replay.run import Run
from course.simulator.replay.session import Session
from tests.simulator import conformance
from tests.simulator.conformance import random_kernels


def session(text, grid, block, *arguments, shared=0):
    program = course.compile(text)
    (kernel,) = program.module.kernels
    return Session(Run(program[kernel.name][grid, block, shared].launch(), arguments, program.variables))  # fmt: skip


def lines_of(debugger):
    return [debugger.go_to(step).line for step in range(debugger.steps)]


# Each is printed as its bits, where printf's rounding would hide a difference.
PRINTED = {
    "u0": "u0", "u1": "u1", "u2": "u2", "u3": "u3", "w0": "w0", "w1": "w1",
    "f0": "__float_as_uint(f0)", "f1": "__float_as_uint(f1)",
    "d0": "__double_as_longlong(d0)", "d1": "__double_as_longlong(d1)", "own": "own[t % 8]",
}  # fmt: skip
PRINT = 'printf("%d %u {}\\n", __LINE__, id, {});'.format(
    " ".join(["%llu"] * len(PRINTED)),
    ", ".join(f"(unsigned long long){each}" for each in PRINTED.values()),
)


def bits_of(value):
    return "nan" if value != value else int(np.array(value).view(f"u{value.itemsize}"))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.one_in(4)
def test_values_equal_what_printf_prints_in_the_usual_build(seed):
    """The kernel that is debugged has a statement that does nothing wherever the other one prints."""
    rng, lines = random.Random(seed), random_kernels.text(seed).split("\n")
    first, last = random_kernels.HEAD.count("\n"), len(lines) - random_kernels.TAIL.count("\n") - 1
    for at in sorted({last, *rng.choices(range(first, last), k=8)}, reverse=True):
        lines.insert(at, "PROBE")
    text, arguments = "\n".join(lines), conformance.random_sample(seed).make_arguments(None)
    debugger = session(text.replace("PROBE", "t = t;"), 2, 64, *arguments)
    printing = course.compile(text.replace("PROBE", PRINT)).random_kernel
    printed = {}
    for row in printing[2, 64].simulate(*arguments).stdout.splitlines():
        line, thread, *numbers = map(int, row.split())
        types = ["u4"] * 4 + ["u8"] * 2 + ["f4"] * 2 + ["f8"] * 2 + ["u4"]
        values = [np.array(n, "u8").astype(f"u{t[1]}").view(t)[()] for n, t in zip(numbers, types, strict=True)]  # fmt: skip
        printed.setdefault(thread, []).append((line, *map(bits_of, values)))

    probes, seen = {at + 1 for at, line in enumerate(lines) if line == "PROBE"}, {}
    for block in range(2):
        debugger.select(block=block)
        for step in reversed(range(debugger.steps)):  # backwards, which printf cannot do
            if debugger.go_to(step).line in probes:
                values = debugger.variables_at(debugger.spot)
                for t in np.flatnonzero(debugger.step_at(debugger.spot).is_running):
                    own = [values[name].numbers[(t, t % 8) if name == "own" else t] for name in PRINTED]  # fmt: skip
                    seen.setdefault(block * 64 + t, []).insert(0, (debugger.line, *map(bits_of, own)))  # fmt: skip
    assert len(printed) == 128 and seen == printed


@pytest.mark.parametrize("name", [*conformance.BITS][::4])
def test_marks_change_no_result_and_add_no_finding(name):
    sample = conformance.BITS[name]
    run = Run(sample.launch(), arguments := sample.arguments())
    usual = simulate(sample.launch(), arguments)
    assert {finding.kind for finding, _ in run.findings} == {each.kind for each in usual.findings}
    arrays = [value for value in arguments if isinstance(value, np.ndarray)]
    for array, mirror in zip(arrays, run.mirrors, strict=True):
        assert np.array_equal(array, mirror.buffer.read().view(array.dtype).reshape(array.shape), equal_nan=True)  # fmt: skip


LOOPS = """__device__ int twice(int v) {
    return 2 * v;
}
__global__ void k(int* out) {
    int sum = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            sum += j;
    for (int i = 0; i < 3; i++) sum++;
    if (threadIdx.x == 1) {
        return;
    }
    out[threadIdx.x] = twice(sum);
}"""


def test_steps_follow_the_source():
    debugger = session(LOOPS, 1, 2, np.zeros(2, "i4"))
    inner = [7, 8, 7, 8, 7]
    assert lines_of(debugger)[:19] == [4, 5, 6, *inner, 6, *inner, 6, 9, 9, 9, 9]
    assert sorted(lines_of(debugger)[19:]) == [1, 2, 10, 11, 13, 13]
    turns = [debugger.go_to(step).variables_at(debugger.spot) for step in range(15, 19)]
    assert [(turn["i"].numbers[0], turn["sum"].numbers[0]) for turn in turns] == [(0, 3), (1, 4), (2, 5), (3, 5)]  # fmt: skip
    assert debugger.run_to(11).step_at(debugger.spot).is_running.tolist() == [False, True]
    assert debugger.run_to(2)["v"] == 5
    with pytest.raises(CourseError, match="has the variables v, and the arrays out"):
        debugger["sum"]
    assert "No thread of this block runs line 3" in debugger.run_to(3).note
    assert debugger.back(10**6).step == 0 and debugger.forward(10**6).step == debugger.steps - 1


KINDS = """#include <cuda_fp16.h>
struct Pair { short low; double high[2]; };
__device__ void swap(int& a, int& b) { int kept = a; a = b; b = kept; }
__constant__ float table[2] = {1.5f, 2.5f};
__global__ void k(const float4* in, Pair given, bool flag) {
    int x = threadIdx.x, y = -7;
    swap(x, y);
    float4 wide = in[y];
    float acc[2][2];
    acc[1][0] = table[1];
    __half half = 0.25f;
    given.high[1] += y;
    for (int i = 0; i < 2; i++) {
        float x;
        if (i == 0) x = 3;
        y++;
    }
}"""


def test_each_kind_of_variable_has_its_value():
    numbers = np.arange(8, dtype="f4")
    debugger = session(KINDS, 1, 2, numbers, (-3, [0.5, 8.0]), True).select(thread=1).run_to(13)
    assert (debugger["x"], debugger["y"], debugger["flag"]) == (-7, 1, True)
    assert [debugger[f"wide.{part}"] for part in "xyzw"] == [4, 5, 6, 7]
    assert debugger["acc"].tolist() == [[None, None], [2.5, None]]
    assert (debugger["half"], debugger["given.low"]) == (0.25, -3)
    assert debugger.over_block("given.high").tolist() == [[0.5, 8], [0.5, 9]]
    assert debugger["table"].tolist() == [1.5, 2.5]
    assert debugger.run_to(16)["x"] == 3  # the inner one
    assert debugger.run_to(16)["x"] is np.ma.masked  # each turn of the loop has a new one
    assert debugger.run.findings == []


SUM = """__global__ void k(const float* x, float* total) {
    extern __shared__ char bytes[];
    float* part = (float*)bytes;
    int t = threadIdx.x;
    part[t] = x[blockIdx.x * 4 + t];
    for (int half = 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) part[t] += part[t + half];
    }
    if (t == 0) atomicAdd(total, part[0]);
}"""


def summing(text=SUM, x=None):
    x = np.arange(12, dtype="f4") if x is None else x
    return session(text, 3, 4, x, np.zeros(1, "f4"), shared=16)


def test_memory_is_shown_as_it_was_in_any_block():
    debugger = summing().select(block=2)
    assert debugger["part"].mask.all() and debugger["total"].tolist() == [28]
    assert debugger.next_barrier()["part"].tolist() == [8, 9, 10, 11] and debugger.line == 7
    assert debugger.next_barrier()["part"].tolist() == [18, 20, 10, 11]
    assert debugger.next_barrier()["total"].tolist() == [66]
    assert debugger.previous_barrier().previous_barrier()["part"].tolist() == [8, 9, 10, 11]
    assert debugger.previous_barrier()["total"].tolist() == [28]


def test_a_store_is_found():
    debugger = summing().go_to(99).who_wrote("part", 1)
    assert (debugger.line, debugger.thread, debugger["half"]) == (8, (1, 0, 0), 2)
    assert debugger.back().who_wrote("part", 1).line == 5
    assert "updated `total[0]`" in debugger.who_wrote("total", 0).note and debugger.line == 10
    assert "No thread of any block writes `x[3]`" in debugger.who_wrote("x", 3).note


def test_both_threads_of_a_race_in_a_block_are_found():
    debugger = summing(SUM.replace("__syncthreads();", "if (half == 2) __syncthreads();")).finding(
        1
    )
    assert (debugger.line, debugger.thread[0], debugger["half"]) == (8, 0, 1)
    debugger.other_thread()
    assert (debugger.line, debugger.thread[0], debugger["half"]) == (8, 1, 2)


def test_both_threads_of_a_race_between_blocks_are_found():
    debugger = summing(SUM.replace("atomicAdd(total, part[0])", "*total = part[0]")).finding(1)
    assert (debugger.block[0], debugger.other_thread().block[0], debugger.line) == (1, 0, 10)


def test_a_finding_is_found_in_its_own_turn_of_a_loop():
    text = "__global__ void k(int* x) {\nfor (int i = 9; i > -9; i--)\nx[0] += 100 / (i - x[1]);\n}"
    debugger = session(text, 1, 1, np.array([0, 4], "i4")).finding(1)
    assert (debugger.line, debugger["i"]) == (3, 4)


def test_the_first_nan_or_infinity_is_found():
    assert "No thread meets" in summing().first_nan().note
    x = np.arange(12, dtype="f4")
    x[9] = np.nan
    debugger = summing(x=x).first_nan()
    assert debugger.note == "The first NaN: thread 1 of block 2 reads it from `x[9]`."
    x[4:8] = 1e38
    debugger = summing(x=x).first_nan()
    assert "infinity: thread 0 of block 1 puts it in `part[0]`" in debugger.note
    assert debugger["half"] == 1


def test_an_infinity_that_the_source_asks_for_is_passed_over():
    text = (
        "__global__ void k(double* x) {\ndouble most = -INFINITY;\nfloat4 v;\nv.y = x[0] / x[0];\n}"
    )
    assert session(text, 1, 1, np.zeros(1)).first_nan().line == 4


def test_a_long_block_is_cut_short_and_not_called_endless():
    text = "__global__ void k(int* x) {\nint sum = 0;\nfor (int i = 0; i < 400000; i++) sum += i & 1;\nx[1] = sum;\n}"  # fmt: skip
    program = course.compile(text)
    debugger = Session(Run(program.k[1, 1].launch(), [np.zeros(1, "i4")], budget=5 * 10**6))
    assert len(debugger.recording.events) == state.MAX_EVENTS
    assert [finding.kind for finding in debugger.findings] == ["out-of-bounds"]
    assert "Use smaller inputs" in debugger.finding(1).note
    assert "too long" in debugger.first_nan().note


def test_what_only_the_optimiser_can_remove_is_refused():
    text = "__device__ int f(int n) { return n ? n * f(n - 1) : 1; }\n__global__ void k(int* x) { *x = f(*x); }"  # fmt: skip
    with pytest.raises(CourseError, match="only because the optimiser"):
        session(text, 1, 1, np.ones(1, "i4"))


def test_the_callers_arrays_are_left_alone():
    out = np.zeros(2, "i4")
    assert session(LOOPS, 1, 2, out).go_to(99)["out"].tolist() == [10, 0] and not out.any()


def test_a_header_beside_the_source_is_stepped_into(tmp_path):
    (tmp_path / "hälfte.cuh").write_text("\n__device__ int half(int v) { return v / 2; }", "utf-8")
    main = '#include "hälfte.cuh"\n#include <algorithm>\n__global__ void k(int* x) { *x = std::max(half(*x), 0); }'  # fmt: skip
    (tmp_path / "k.cu").write_text(main, "utf-8")
    _, marks = compile_with_marks(course.load(tmp_path / "k.cu").module.source)
    places = {(re.split(r"[/\\]", m.source.name)[-1], m.line) for m in marks if isinstance(m, LineMark)}  # fmt: skip
    assert places == {("hälfte.cuh", 2), ("k.cu", 3)}


@pytest.mark.parametrize(
    ("move", "words"),
    [
        (lambda d: d.select(block=3), "no block 3"),
        (lambda d: d.select(thread=(0, -1)), "no thread"),
        (lambda d: d.select(thread="one"), "whole numbers"),
        (lambda d: d.go_to(1.5), "whole numbers"),
        (lambda d: d.finding(1), "no finding 1"),
        (lambda d: d.other_thread(), "race"),
        (lambda d: d.who_wrote("x", 12), r"shape \(12,\)"),
        (lambda d: d.watch("nothing"), "the arrays x, total, part"),
    ],
)
def test_a_bad_move_is_explained(move, words):
    with pytest.raises(CourseError, match=words):
        move(summing())


@given(st.lists(st.tuples(st.sampled_from([1, 2, 4, 8]), st.integers(0, 31), st.integers(0, 2**63 - 1))), st.randoms())  # fmt: skip
def test_contents_equal_a_plain_replay_in_any_order(stores, rng):
    sizes, places, values = np.array(stores, int).reshape(-1, 3).T
    offsets, start = places // sizes * sizes, np.arange(32, dtype="u1")
    contents = Contents(
        start.copy(), start % 2 == 0, np.arange(len(stores)), offsets, sizes, values
    )
    for time in rng.choices(range(len(stores) + 1), k=4):
        data, is_written = start.copy(), start % 2 == 0
        for offset, size, value in list(zip(offsets, sizes, values, strict=True))[:time]:
            data[offset : offset + size] = list(value.tobytes()[:size])
            is_written[offset : offset + size] = True
        assert [each.tolist() for each in contents.before(time)] == [data.tolist(), is_written.tolist()]  # fmt: skip


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 2), st.randoms())
def test_a_layout_finds_each_element_and_no_gap(shape, gap, rng):
    storage = np.arange(np.prod(np.add(shape, gap)), dtype="i4")
    view = storage.reshape(np.add(shape, gap))[tuple(slice(gap, None) for _ in shape)]
    view = view.transpose(rng.sample(range(len(shape)), len(shape)))
    layout = layout_of_matrix("a", storage.dtype, view)
    wanted = np.full(storage.size, OUTSIDE)
    wanted[view.ravel()] = np.arange(view.size)
    assert np.array_equal(layout.view(storage.view("u1")), view)
    assert np.array_equal(layout.elements_at(4 * np.arange(storage.size)), wanted)
    assert next(layouts_of_array("a", storage)).offset_of(storage.size - 1) == storage.nbytes - 4


def test_a_reference_shows_what_it_refers_to():
    text = """__device__ void add(float& sum, const float& x, float (&both)[2]) {
    sum += x;
    both[1] = sum;
}
__global__ void k(float* x) {
    float sum = 2, pair[2] = {};
    add(sum, x[threadIdx.x], pair);
}"""
    debugger = session(text, 1, 2, np.array([3, 4], "f4")).select(thread=1).run_to(3)
    assert (debugger["sum"], debugger["x"], debugger["both"].tolist()) == (6, 4, [0, 6])
    assert debugger.back(2).over_block("sum").tolist() == [2, 2]


def test_the_parts_of_an_extern_array_have_their_own_types():
    text = """__global__ void k() {
    extern __shared__ float values[];
    int* keys = (int*)(values + 2);
    values[threadIdx.x] = 0.5f, keys[threadIdx.x] = -2;
}"""
    debugger = session(text, 1, 2, shared=16).go_to(99)
    assert (debugger["values"].tolist(), debugger["keys"].tolist()) == ([0.5, 0.5], [-2, -2])
    assert "No thread meets" in debugger.first_nan().note


def test_the_first_nan_is_found_beyond_a_mask_of_infinities():
    text = "__global__ void k(float* x) {\nfloat v = threadIdx.x ? -INFINITY : *x;\nx[threadIdx.x] = v - v;\n}"  # fmt: skip
    debugger = session(text, 1, 2, np.ones(2, "f4"))
    assert [debugger.first_nan().line for _ in range(3)] == [2, 3, 2]
