"""Groups, barriers and pipelines give a GPU's results, and each missing wait is found."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.cuda.compiler import compile_module, ptx_for_gpu
from course.cuda.source import Source
from course.device.findings import Cause
from course.device.launch import Launch
from course.errors import CompileError, UnsupportedError
from course.jupyter.programs import run_on
from course.simulator.device import simulate
from course.simulator.host.run import CLOCK_NOTE
from course.simulator.replay.run import Run
from course.system.child import Settings
from tests import RECORDED
from tests.simulator import cooperation

RECORDED_SOURCE = Source(cooperation.SOURCE.read_text(encoding="utf-8"))


def run(source, name, arguments, grid=3, block=(128, 1, 1), cooperative=True):
    module = compile_module(source)
    launch = Launch(module, module.kernel(name), (grid, 1, 1), block, cooperative=cooperative)
    return simulate(launch, arguments, budget=10**7).findings


@pytest.mark.parametrize("name", cooperation.KERNELS)
def test_same_bits_as_nvidias_headers_on_a_gpu(name):
    x, out = cooperation.arguments()
    assert run(RECORDED_SOURCE, name, [x, out], block=cooperation.BLOCK) == []
    recorded = np.load(RECORDED / "cooperation.npz")[name]
    assert recorded.any()
    np.testing.assert_array_equal(out, recorded)


@pytest.mark.parametrize("architecture", [75, 90])
def test_a_gpu_gets_only_instructions_that_it_has(architecture):
    ptx = ptx_for_gpu(RECORDED_SOURCE, architecture)
    assert "sync_grid;" not in ptx
    assert ("mbarrier" in ptx) == ("cp.async" in ptx) == (architecture >= 80)


PRELUDE = r"""
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/pipeline>
namespace cg = cooperative_groups;
#define START(count) if (t == 0) init(&bar, count); __syncthreads()
#define NAMED(text) asm volatile("bar." text ";" ::: "memory")
#define PIPE(...) __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state; \
  auto pipe = cuda::make_pipeline(block, &state, ##__VA_ARGS__)
#define COPY(to, by) cuda::memcpy_async(s + (to), x + t, 4, by)
#define KERNEL(name) __global__ void name(float* x, float* all, int n) { \
  const int t = threadIdx.x, b = blockIdx.x; float* out = all + b * 128; \
  __shared__ float s[256]; __shared__ cuda::barrier<cuda::thread_scope_block> bar; \
  auto block = cg::this_thread_block(); auto grid = cg::this_grid();
"""
# Each is found at its second line: the body, the cause, and words of the message.
MISTAKES = {
    "arrives and does not wait": ("START(128); s[t] = t; bar.arrive();\nout[t] = s[127 - t];", "race-in-block", "`s[127]`"),
    "writes after arriving": ("START(128); auto token = bar.arrive(); s[t] = t; bar.wait(std::move(token));\nout[t] = s[127 - t];", "race-in-block", "no barrier"),
    "writer is not counted": ("START(64); s[t] = t; if (t < 64) { bar.arrive_and_wait();\nout[t] = s[t + 64]; }", "race-in-block", "thread 64"),
    "no barrier after init": ("if (t == 0) init(&bar, 128);\nbar.arrive_and_wait();", "race-in-block", "`bar`"),
    "no init": ("\nbar.arrive_and_wait();", "bad-barrier", "not been set up"),
    "count of zero": ("\nSTART(n - 4);", "bad-barrier", "the count 0"),
    "count too small": ("START(32);\nbar.arrive_and_wait();", "bad-barrier", "than the 32"),
    "count too large": ("START(256);\nbar.arrive_and_wait();", "endless-wait", "expects 256 arrivals and has had 128"),
    "returns without arriving": ("START(128); if (t >= 100) return;\nbar.arrive_and_wait();", "endless-wait", "has had 100"),
    "own copy before the wait": ("START(128); COPY(t, bar); bar.arrive();\nout[t] = s[t];", "copy-in-flight", "`s[0]`"),
    "block barrier for a copy": ("START(128); COPY(t, bar); __syncthreads();\nout[t] = s[127 - t];", "copy-in-flight", "`s[127]`"),
    "copy of the next phase": ("START(128); COPY(t, bar); auto token = bar.arrive(); COPY(128 + t, bar); bar.wait(std::move(token));\nout[t] = s[t] + s[128 + t];", "copy-in-flight", "`s[128]`"),
    "only some wait for copies": ("START(128); COPY(t, bar); auto token = bar.arrive(); if (t < 64) bar.wait(std::move(token)); __syncwarp();\nout[t] = s[127 - t];", "race-in-block", "Thread 64"),
    "group copy without a wait": ("cg::memcpy_async(block, s, x, 512); block.sync();\nout[t] = s[t];", "copy-in-flight", "`s[0]`"),
    "group copy past the end": ("\ncg::memcpy_async(block, s, x + 1, 512); cg::wait(block);", "index-outside", "`x[128]`"),
    "broken promise of alignment": ("\ncg::memcpy_async(block, s, x + 1, cuda::aligned_size_t<16>(64));", "misaligned-access", "multiple of 16"),
    "own pipeline, no commit": ("auto pipe = cuda::make_pipeline(); COPY(t, pipe); pipe.consumer_wait();\nout[t] = s[t];", "copy-in-flight", "`s[0]`"),
    "own pipeline, another's copy": ("auto pipe = cuda::make_pipeline(); COPY(t, pipe); pipe.producer_commit(); pipe.consumer_wait();\nout[t] = s[127 - t];", "race-in-block", "`s[127]`"),
    "released before reading": ("PIPE(); for (int i = 0; i < n; i++) { pipe.producer_acquire();\ncuda::memcpy_async(s + t, x + (t + i) % 128, 4, pipe); pipe.producer_commit(); pipe.consumer_wait(); pipe.consumer_release(); out[t] = s[127 - t]; }", "race-in-block", "writes `s[0]`"),
    "never released": ("PIPE(); for (int i = 0; i < n; i++) {\npipe.producer_acquire(); COPY(t, pipe); pipe.producer_commit(); pipe.consumer_wait(); }", "endless-wait", "has had 0"),
    "named barrier, only arrived at": ('s[t] = t; NAMED("arrive 1, 128");\nout[t] = s[127 - t];', "race-in-block", "`s[127]`"),
    "named barrier of other warps": ('s[t] = t; if (t < 64) NAMED("sync 1, 64"); else NAMED("sync 2, 64");\nout[t] = s[127 - t];', "race-in-block", "`s[127]`"),
    "named barrier, a warp short": ('\nif (t < 64) NAMED("sync 1, 96");', "endless-wait", "has had 64"),
    "named barrier, part of a warp": ('\nNAMED("sync 1, 100");', "bad-barrier", "multiple of 32"),
    "tile too small for the data": ("s[t] = t; cg::thread_group g = cg::tiled_partition(block, 8); g.sync();\nout[t] = s[t ^ 8];", "race-in-block", "`s[8]`"),
    "large tile too small": ("s[t] = t; cg::tiled_partition<64>(block).sync();\nout[t] = s[t ^ 64];", "race-in-block", "`s[64]`"),
    "part of a group syncs": ("cg::thread_group g = block; if (t < 16)\ng.sync(); out[t] = 1;", "skipped-barrier", "Only 16"),
    "block barrier for the grid": ("out[t] = t; block.sync();\nif (b == 2) x[t] = all[t];", "race-between-blocks", "of block 0"),
    "race after a grid barrier": ("out[t] = t; grid.sync(); grid.sync(); if (b == 1) all[t] = 0;\nif (b == 2) x[t] = all[t];", "race-between-blocks", "of block 1 writes"),
    "race before a grid barrier": ("if (b == 1) all[t] = 0;\nif (b == 2) x[t] = all[t]; grid.sync();", "race-between-blocks", "of block 1 writes"),
    "read in both rounds": ("out[t] = x[t]; grid.sync(); if (b == 0) out[t] = x[t] + 1;\nif (b == 1) x[t] = 7;", "race-between-blocks", "of block 0 reads"),
    "another block's shared memory": ("if (b != 1) s[t] = 1; grid.sync();\nout[t] = s[t];", "unwritten-read", "of block 1"),
    "a block returns": ("grid.sync(); if (b == 1) return;\ngrid.sync();", "endless-wait", "block 1 has returned"),
    "ordinary launch": ("\ngrid.sync();", "not-cooperative", "not a cooperative one"),
    "endless rounds": ("\nwhile (n) grid.sync();", "endless-kernel", "still in this loop"),
}  # fmt: skip
# Each leaves 1 in every element of the output.
CLEAN = {
    "passed along": "START(128); __shared__ decltype(bar) next; if (!t) init(&next, 2); __syncthreads(); if (t == 127) s[0] = 1;"
        "auto token = bar.arrive(); if (t == 50) bar.wait(std::move(token)); if (t == 50 || t == 0) next.arrive_and_wait(); out[t] = t ? 1 : s[0];",
    "one lane waits for its warp": "START(128); s[t] = 1; auto token = bar.arrive(); if (t % 32 == 0) bar.wait(std::move(token)); __syncwarp(); out[t] = s[127 - t];",
    "one thread waits for the block": "START(128); cuda::memcpy_async(s + t, x + 1, 4, bar); auto token = bar.arrive(); if (t == 5) bar.wait(std::move(token)); __syncthreads(); out[t] = s[127 - t];",
    "polling while counting": "START(1); int polls = 0; if (t == 127) { s[0] = 1; bar.arrive(); } else while (!__mbarrier_test_wait_parity(cuda::device::barrier_native_handle(bar), 0)) polls++; out[t] = s[0] + (polls < 0);",
    "set up again": "for (int i = 0; i < n; i++) { START(128); s[t] = i - 2; bar.arrive_and_wait(); out[t] = s[127 - t]; __syncthreads(); }",
    "both sorts of barrier": 'for (int i = 0; i < n; i++) { if (t < 64) { s[t] = i - 2; NAMED("sync 1, 64"); s[64 + t] = s[63 - t]; } __syncthreads(); out[t] = s[127 - t]; __syncthreads(); }',
    "counted producers": "PIPE(32); for (int i = 0; i < n; i++) if (t >= 96) { pipe.producer_acquire(); cuda::memcpy_async(s + t, x + 1, 4, pipe); pipe.producer_commit(); out[t] = 1; }"
        "else { pipe.consumer_wait(); out[t] = s[96 + t % 32]; pipe.consumer_release(); }",
    "threads that left the grid": "out[t] = 1; if (t >= 100) return; grid.sync(); float v = all[383 - b * 128 - t]; grid.sync(); out[t] = v;",
    "grid as any group": "cg::thread_group g = grid; if (b == 2) x[t] = 1; g.sync(); out[t] = x[127 - t];",
    "own grid barriers": "if (b == 2) { x[t] = 1; grid.sync(); out[t] = 1; } else { grid.sync(); out[t] = x[t]; }",
    "a minute by the clock": "long long start = clock64(); while (clock64() - start < 6000000000) {} out[t] = 1;",
    "32 bits of the clock": "unsigned start = clock(), passed = 0; while (passed < 2000000000) passed = (unsigned)clock() - start; out[t] = passed < 2002000000;",
    "work takes time": "long long a = clock64(); s[t] = x[t]; __syncthreads(); long long c = clock64(); out[t] = c > a && c < a + 100;",
    "sleep takes time": 'long long a, c; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(a)); __nanosleep(5000); asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(c)); out[t] = (c - a) / 5000;',
    "multiprocessors": 'int own, count; asm("mov.u32 %0, %%smid;" : "=r"(own)); asm("mov.u32 %0, %%nsmid;" : "=r"(count)); out[t] = own == b % count && count > 1;',
}  # fmt: skip
BODIES = {name: body for name, (body, _, _) in MISTAKES.items()} | CLEAN
KERNELS = {name: f"k{index}" for index, name in enumerate(BODIES)}
SOURCE = Source(
    PRELUDE + "".join(f"KERNEL({KERNELS[name]})\n#line 1\n{BODIES[name]} }}\n" for name in BODIES)
)


@functools.cache
def outcome(name):
    out = np.zeros(384, "f4")
    arguments = [np.arange(128, dtype="f4"), out, 4]
    return run(SOURCE, KERNELS[name], arguments, cooperative=name != "ordinary launch"), out


def findings(name):
    return outcome(name)[0]


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    _, cause, words = MISTAKES[name]
    first = findings(name)[0]
    assert (first.cause, first.line) == (cause, 2)
    assert words in first.message


@pytest.mark.parametrize("name", CLEAN)
def test_clean(name):
    found, out = outcome(name)
    assert found == []
    assert (out == 1).all()


@pytest.mark.parametrize("threads", [64, 1024])
def test_large_tiles_of_any_size(threads):
    body = f"""KERNEL(k) auto whole = cg::tiled_partition<{threads}>(block);
        int part = cg::reduce(cg::tiled_partition<64>(whole), t, cg::greater<int>());
        all[t] = cg::reduce(whole, part, cg::plus<int>()); }}"""
    out = np.zeros(threads, "f4")
    assert run(Source(PRELUDE + body), "k", [out.copy(), out, 0], 1, (threads, 1, 1)) == []
    assert (out == 64 * sum(range(63, threads, 64))).all()


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        ("__shared__ decltype(bar) many[300]; for (auto& each : many) if (!t) init(&each, 1);", UnsupportedError, "256 barriers"),
        ("if (!t) { atomicAdd(x, 1); while (atomicAdd(x, 0) < 3) {} }", UnsupportedError, "only at grid.sync"),
        ('NAMED("sync 16, 32");', UnsupportedError, "bar.sync"),
        ("((cuda::barrier<cuda::thread_scope_device>*)x)->arrive_and_wait();", CompileError, "only with thread_scope_block"),
    ],
)  # fmt: skip
def test_refusals(body, error, words):
    with pytest.raises(error, match=words):
        run(Source(f"{PRELUDE} KERNEL(k) {body} }}"), "k", [*np.zeros((2, 384), "f4"), 0])


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("cooperative_groups::reduce(1);", "<cooperative_groups/reduce.h>"),
        ("cuda::make_pipeline();", "<cuda/pipeline>"),
        ("cooperative_groups::this_cluster();", "does not support"),
    ],
)
def test_a_missing_include_is_told_from_a_missing_feature(use, words):
    with pytest.raises(CompileError, match=words):
        compile_module(Source(f"#include <cooperative_groups.h>\n__global__ void k() {{ {use} }}"))


def test_the_debugger_ends_at_an_endless_wait():
    module = compile_module(Source(f"{PRELUDE} KERNEL(k) {BODIES['count too large']} }}"))
    launch = Launch(module, module.kernel("k"), (1, 1, 1), (128, 1, 1))
    ((finding, _),) = Run(launch, [*np.zeros((2, 128), "f4"), 0]).findings
    assert finding.cause == Cause.ENDLESS_WAIT


# Each of four threads follows its own lines of a script. A barrier is used for one phase.
SCRIPTED = Source(r"""
#include <cuda/barrier>
__global__ void k(const int3* script, int lines, const int* counts, int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barriers[4];
  __shared__ volatile int cells[4];
  if (threadIdx.x < 4) init(&barriers[threadIdx.x], counts[threadIdx.x]), cells[threadIdx.x] = -1;
  __syncthreads();
  for (int at = 0; at < lines; at++) {
    const int3 line = script[at];
    if (line.x != threadIdx.x) continue;
    if (line.y == 0) out[threadIdx.x] = cells[line.z];
    if (line.y == 1) cells[line.z] = at;
    if (line.y == 2) barriers[line.z].arrive();
    if (line.y == 3) barriers[line.z].wait_parity(0);
  }
}""")
READ, WRITE, ARRIVE, WAIT = range(4)
THREADS = st.sampled_from([0, 1, 40, 127])
ACCESSES = st.tuples(THREADS, st.sampled_from([WRITE, READ]), st.just(0))


@st.composite
def scripts(draw):
    """Accesses, and between them barriers with all their arrivals ahead of their waits."""
    script = [draw(ACCESSES)]
    for barrier in range(draw(st.integers(1, 4))):
        for action in (ARRIVE, WAIT):
            threads = draw(st.sets(THREADS, min_size=2))
            script += [(thread, action, barrier) for thread in sorted(threads)]
        script.append(draw(ACCESSES))
    return script


def has_race(script):
    before = []  # for each line, the lines that must have run first
    for thread, action, target in script:
        earlier = set()
        for at, (other, other_action, other_target) in enumerate(script[: len(before)]):
            if other == thread or (other_action, action, other_target) == (ARRIVE, WAIT, target):
                earlier |= before[at] | {at}
        for at, (_, other_action, other_target) in enumerate(script[: len(before)]):
            clashes = {action, other_action} in ({WRITE}, {READ, WRITE}) and other_target == target
            if clashes and at not in earlier:
                return True
        before.append(earlier)
    return False


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(scripts())
def test_races_are_just_the_accesses_that_no_chain_of_barriers_orders(script):
    counts = [sum(line[1:] == (ARRIVE, barrier) for line in script) or 1 for barrier in range(4)]
    arguments = [np.array(script, "i4"), len(script), np.array(counts, "i4"), np.zeros(128, "i4")]
    causes = {finding.cause for finding in run(SCRIPTED, "k", arguments, grid=1)}
    readers = {thread for thread, action, _ in script if action == READ}
    if not has_race(script):
        assert causes == set()
    elif len(readers) <= 2:  # which is as many as a cell remembers
        assert causes == {Cause.RACE_IN_BLOCK}


def test_in_a_whole_program():
    """The status after an ordinary launch is an H100's."""
    text = r"""#include <cooperative_groups.h>
#include <cuda/std/limits>
__device__ long long times[2];
__global__ void k(int at) {
  if (blockIdx.x == 1 && threadIdx.x == 0) times[at] = clock64();
  cooperative_groups::this_grid().sync();
  if (at && blockIdx.x == 0 && threadIdx.x == 0) printf("%d\n", times[1] > times[0] + cuda::std::numeric_limits<bool>::max());
}
int main() {
  for (int at = 0; at < 2; at++) {
    void* arguments[] = {&at};
    cudaLaunchCooperativeKernel((void*)k, 2, 32, arguments);
  }
  cudaDeviceSynchronize();
  k<<<1, 32>>>(0);
  printf("%d\n", cudaDeviceSynchronize());
}"""
    result, warnings = run_on("simulator", Source(text), Settings())
    assert result.stdout.split() == ["1", "719"]
    assert [(each.cause, each.line) for each in result.findings] == [(Cause.NOT_COOPERATIVE, 6)]
    assert CLOCK_NOTE in result.notes
    assert not warnings
