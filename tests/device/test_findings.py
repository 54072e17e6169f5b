"""Each cause has an example, whose facts are those that the table lists and the message names."""

import json
import pickle
import platform
from dataclasses import asdict

import numpy as np
import pytest

import course
from course.checking.check import check
from course.checking.queries import FACTS
from course.cuda.source import Source
from course.device.findings import Action, Cause, Finding, Kind, Space
from course.jupyter.programs import run_on
from course.system.child import Settings
from tests.built_in import COURSE
from tests.checking import test_host_exercise as host_exercise
from tests.cupy_subset import test_answers as cupy_answers
from tests.simulator import test_cooperation as cooperation
from tests.simulator import test_findings as kernels
from tests.simulator import test_programs as programs
from tests.simulator import test_subtle_findings as subtle
from tests.simulator import test_tensor_findings as tensors
from tests.simulator import test_wmma
from tests.simulator.test_programs import TABLE, gemm


def kernel(body, **settings):
    """`body` may be the name of a mistake in the simulator's own tests, here and below."""
    body = kernels.MISTAKES.get(body, [body])[0]
    return lambda: kernels.launch(body, **settings).findings


def tensor(name):
    return kernel(tensors.MISTAKES[name][0], prelude=tensors.PRELUDE)


def program(body, **settings):
    body = programs.MISTAKES.get(body, [body])[0]
    return lambda: programs.run(body, **settings).findings


def curand(call):
    text = f"""#include <curand.h>
int main() {{ curandGenerator_t g; curandCreateGeneratorHost(&g, CURAND_RNG_PSEUDO_DEFAULT);
float h[4], *d; cudaMalloc(&d, 16); {call}; }}"""
    return lambda: run_on("simulator", Source(text), Settings())[0].findings


def batched(table, before="", count=2):
    call = f"cublasSgemmBatched(b, N, N, 2, 2, 2, &one, {table}, 2, X, 2, &zero, X, 2, {count});"
    return program(TABLE + before + call)


def python(body):
    source = Source(f"def step_count(m, n, k, tile):\n    {body}")
    return lambda: check(COURSE.find("tiled-count"), source).failure.findings


def host_function(ending):
    source = Source(host_exercise.RIGHT.replace("cudaFree(d_c);", ending))
    return lambda: check(host_exercise.EXERCISE, source).failure.findings


def swapped_launch():
    text = """__global__ void k(float* x) { __shared__ float s[32]; s[threadIdx.x] = 1; __syncthreads(); *x = s[31]; }
int main() { float* x; cudaMalloc(&x, 4); k<<<32, 1>>>(x); }"""
    return run_on("simulator", Source(text), Settings())[0].findings


def doubles_for_floats():
    return course.compile("__global__ void k(float* p) {}").k[1, 1].simulate(np.zeros(4)).findings


def through_cupy(arguments):
    return lambda: cupy_answers.verdict_with(arguments).failure.findings


FILL = "cudaMemcpy(X, x, 16, IN);"
ON_DEVICE = "cublasSetPointerMode(b, CUBLAS_POINTER_MODE_DEVICE);"
EVENT = "cudaEvent_t e; cudaEventCreate(&e);"
EXAMPLES = {
    "wrong-scalar": (through_cupy("a.copy(), sums, m, n, 1.0"), {"argument": "scale"}),
    "strided-view": (through_cupy("a, sums, m, n, np.float32(1)"), {"argument": "a"}),
    "argument-count": (through_cupy("a.copy(), sums, m, n"), {"routine": "row_sums"}),
    "index-outside": (kernel("past the end"), {"array": "x", "element": "x[128]", "space": "global", "action": "reads"}),
    "local-index-outside": (kernel("local in registers"), {"array": "r", "space": "local"}),
    "local-pointer-outside": (kernel("local in another function"), {"array": "r", "space": "local"}),
    "past-the-row": (lambda: subtle.mistake("shared row"), {"array": "s", "space": "shared", "action": "reads"}),
    "copy-overrun": (program("copy past the device's end"), {"routine": "cudaMemcpy", "argument": "destination", "offset": 4, "needed": 64}),
    "operand-overrun": (program(gemm(A="A + 1")), {"routine": "cublasSgemm", "argument": "A", "array": "A + 1", "offset": 4, "needed": 64}),
    "size-in-elements": (program("allocated in elements"), {"argument": "C", "array": "X"}),
    "ld-in-bytes": (program("pitch as ld"), {"argument": "A", "array": "X"}),
    "stride-in-bytes": (program("cublasSgemmStridedBatched(b, N, N, 2, 2, 2, &one, A, 2, 0, A, 2, 16, &zero, C, 2, 4, 2);"), {"argument": "B", "array": "A"}),
    "pointer-for-data": (program("address of the pointer"), {"argument": "source", "array": "m"}),
    "pointer-array-short": (batched("X", FILL, count=3), {"array": "X", "needed": 24}),
    "bad-host-pointer": (program("float* m = (float*)64; cudaMemcpy(A, m, 64, IN);"), {"array": "m"}),
    "bad-scalar-pointer": (program("cublasSscal(b, 4, (float*)64, A, 1);"), {"argument": "alpha"}),
    "no-room-for-result": (program(ON_DEVICE + "cublasSdot(b, 4, A, 1, A, 1, C + 16);"), {"array": "C + 16"}),
    "host-overrun": (program("P[100000] = 1;"), {"array": "P", "offset": 400000}),
    "misaligned-access": (kernel("misaligned"), {"element": "x[1]"}),
    "misaligned-operand": (program("float* odd = (float*)((char*)A + 1);" + gemm(A="odd")), {"argument": "A", "array": "odd"}),
    "null-access": (kernel("null"), {}),
    "null-argument": (program("cudaMemcpy(A, nullptr, 64, IN);"), {"argument": "source"}),
    "null-pointer-array": (batched("nullptr"), {"argument": "A"}),
    "host-address": (program("host pointer to a kernel"), {}),
    "wrong-space": (kernel("float* volatile p = table; *p = 1;"), {"space": "constant", "action": "writes"}),
    "host-argument": (program("host pointer to cuBLAS"), {"argument": "A", "array": "h"}),
    "scalar-on-device": (program("cublasSscal(b, 4, A, A, 1);"), {"argument": "alpha"}),
    "bad-result-pointer": (program("cudaGetDevice((int*)A);"), {"routine": "cudaGetDevice"}),
    "pointer-array-on-host": (batched("x"), {"argument": "A", "array": "x"}),
    "entry-on-host": (batched("X", "x[1] = h;" + FILL), {"array": "X", "entry": 1}),
    "entry-not-address": (batched("X", "cudaMemcpy(X, h, 16, IN);"), {"array": "X", "entry": 0}),
    "wrong-direction": (program("direction"), {"routine": "cudaMemcpy"}),
    "data-for-pointer": (program(TABLE + "cudaMemcpy(X, A, 8, IN);"), {}),
    "host-uses-device": (program("device pointer on the host"), {"array": "A"}),
    "foreign-free": (program("cudaFree(h);"), {"array": "h"}),
    "wrong-free": (program("cudaFree(P);"), {"array": "P"}),
    "not-pinned": (program("void* p; cudaHostGetDevicePointer(&p, h, 0);"), {}),
    "unwritten-read": (kernel("unwritten shared"), {"array": "s", "space": "shared"}),
    "unset-variable": (kernel("unset sum"), {}),
    "absent-lane": (kernel("shuffle from a lane that left"), {}),
    "unwritten-operand": (program("fresh C with beta 1"), {"argument": "C"}),
    "unwritten-scalar": (program(ON_DEVICE + "cublasSscal(b, 4, C, A, 1);"), {"argument": "alpha"}),
    "unwritten-entry": (program("half a table"), {"entry": 1}),
    "unwritten-output": (program("never written"), {"array": "C"}),
    "unwritten-result": (program("float* M; cudaMallocManaged(&M, 64); cublasScopy(b, 4, A, 1, M, 1); cudaDeviceSynchronize(); return M[9];"), {"array": "M"}),
    "copy-back-in-elements": (program("copied out in elements"), {"array": "A"}),
    "wrong-dtype": (doubles_for_floats, {"argument": "p"}),
    "mistyped-array": (program("floats read as doubles"), {"routine": "cublasDgemm", "array": "D"}),
    "mistyped-scalar": (program("scalar of the wrong type"), {"argument": "alpha"}),
    "mistyped-copy": (program("doubles copied into floats"), {"array": "E"}),
    "half-size": (program("sizeof(float) for doubles"), {"array": "D", "needed": 32}),
    "half-copied-back": (program(programs.DOUBLES + "cudaMalloc(&D, 32); cudaMemcpy(D, d, 32, IN);\ncudaMemcpy(d, D, 4 * sizeof(float), OUT);"), {"array": "D"}),
    "wrong-element-size": (program("element size"), {"routine": "cublasSetMatrix"}),
    "memset-to-one": (program("cudaMemset(A, 1, 64);"), {"array": "A"}),
    "race-in-block": (kernel("lost update"), {"array": "counter", "is_scalar": True, "action": "writes"}),
    "race-between-blocks": (kernel("out[t] = blockIdx.x;", grid=2), {"is_scalar": False, "other_action": "writes"}),
    "race-between-streams": (program("copy in another stream"), {"routine": "twice", "array": "A"}),
    "race-with-host": (program("source changed too soon"), {"array": "P"}),
    "events-not-awaited": (program(EVENT + "cudaEventRecord(e); cudaEventElapsedTime(&one, e, e);"), {}),
    "copy-in-flight": (tensor("no wait"), {"array": "s"}),
    "early-return": (kernel("left before loading"), {"array": "s", "space": "shared"}),
    "split-barrier": (kernel("two barriers"), {}),
    "skipped-barrier": (kernel("barrier in an if"), {}),
    "wrong-mask": (kernel("mask without self"), {}),
    "endless-wait": (lambda: cooperation.findings("count too large"), {}),
    "bad-barrier": (lambda: cooperation.findings("no init"), {}),
    "not-cooperative": (lambda: cooperation.findings("ordinary launch"), {}),
    "part-of-warp": (tensor("lanes that left"), {}),
    "lanes-differ": (lambda: test_wmma.mistake("a tile for each thread").findings, {}),
    "output-overlaps-input": (program("output is an input"), {"argument": "C", "array": "A"}),
    "outputs-overlap": (program("one output twice"), {"argument": "C"}),
    "shared-arrays-overlap": (lambda: subtle.mistake("two dynamic tiles"), {"array": "first", "space": "shared"}),
    "kernel-uses-freed": (program("kernel after free"), {"array": "x"}),
    "call-uses-freed": (program("use after free"), {"array": "A"}),
    "host-uses-freed": (program("pinned after free"), {"array": "P"}),
    "freed-twice": (program("double free"), {"array": "A"}),
    "empty-launch": (kernel("", grid=0), {"routine": "k"}),
    "too-many-threads": (program("twice<<<1, 2000>>>(A);"), {"routine": "twice"}),
    "dimension-too-large": (kernel("", grid=(1, 70000)), {}),
    "too-much-shared": (kernel("", shared=50000), {}),
    "grid-and-block-swapped": (swapped_launch, {"routine": "k"}),
    "not-a-kernel": (program("cudaFuncAttributes a; cudaFuncGetAttributes(&a, (void*)h);"), {}),
    "bad-argument-array": (program("twice<<<1, 1>>>(A); cudaLaunchKernel((void*)twice, 1, 1, nullptr, 0, 0);"), {}),
    "grid-not-resident": (program("twice<<<1, 1>>>(A); void* a[] = {&A}; cudaLaunchCooperativeKernel(twice, 99999, 1, a);"), {"routine": "twice"}),
    "bad-size": (program("cudaMalloc(&A, -4);"), {"routine": "cudaMalloc"}),
    "bad-pitch": (program("cudaMemcpy2D(A, 4, h, 16, 16, 4, IN);"), {"array": "A"}),
    "bad-direction": (program("cudaMemcpy(A, h, 64, (cudaMemcpyKind)7);"), {}),
    "bad-symbol": (program("cudaMemcpyToSymbol(h, h, 4);"), {}),
    "bad-stream": (program("cudaStreamDestroy(s); cudaStreamSynchronize(s);"), {"routine": "cudaStreamSynchronize"}),
    "bad-event": (program(EVENT + "cudaEventElapsedTime(&one, e, e);"), {}),
    "bad-device": (program("cudaSetDevice(1);"), {}),
    "bad-setting": (program("cudaDeviceSetLimit((cudaLimit)99, 1);"), {"routine": "cudaDeviceSetLimit"}),
    "bad-registration": (program("cudaHostUnregister(h);"), {"routine": "cudaHostUnregister"}),
    "bad-capture": (program("cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); cudaMemset(A, 0, 4);"), {"routine": "cudaMemset"}),
    "bad-graph": (program("cudaGraphLaunch(nullptr, s);"), {"routine": "cudaGraphLaunch"}),
    "interior-free": (program("cudaFree(A + 2);"), {"offset": 8}),
    "illegal-parameter": (program(gemm(lda=3)), {"routine": "cublasSgemm", "argument": "lda"}),
    "bad-handle": (program("handle destroyed"), {}),
    "bad-pointer-mode": (program("cublasSetPointerMode(b, (cublasPointerMode_t)5);"), {}),
    "bad-type-mixture": (program("cublasGemmEx(b, N, N, 2, 2, 2, &one, A, CUDA_R_32F, 2, A, CUDA_R_16F, 2, &zero, C, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);"), {}),
    "bad-copy-shape": (program("cublasSetMatrix(4, 4, 4, h, 3, A, 4);"), {}),
    "kernel-divides-by-zero": (kernel("zero divisor"), {}),
    "host-divides-by-zero": (program("volatile int n = 0, m = 7; return m / n;"), {}),
    "failed-assert": (kernel("assertion"), {}),
    "trap": (kernel("__trap();"), {}),
    "endless-kernel": (kernel("endless empty loop"), {}),
    "endless-host": (program("while (one) {}", seconds=1), {}),
    "endless-calls": (program("for (;;) cudaDeviceSynchronize();", seconds=1), {}),
    "endless-python": (python("while True: pass"), {}),
    "kernel-floods": (kernel("flood"), {}),
    "host-floods": (program("flood"), {}),
    "host-null-access": (program("null"), {}),
    "segmentation-fault": (program("return *(volatile int*)(1ll << 40);"), {}),
    "stack-overflow": (program("volatile float big[9000000]; big[rand() % 4] = 1;"), {}),
    "aborted": (program("abort"), {}),
    "device-argument": (curand("curandGenerateUniform(g, d, 4)"), {"array": "d"}),
    "bad-generator": (curand("curandGenerateUniform(nullptr, h, 4)"), {"routine": "curandGenerateUniform"}),
    "odd-count": (curand("curandGenerateNormal(g, h, 3, 0, 1)"), {"routine": "curandGenerateNormal"}),
    "python-exception": (python("return [][0]"), {"exception": "IndexError"}),
    "early-exit": (host_function("exit(0);"), {}),
    "input-written": (host_function("((float*)a)[0] = 9;"), {"array": "a"}),
    "input-freed": (host_function("cudaFree((void*)d_b);"), {"array": "d_b"}),
}  # fmt: skip
IN_TEST_ERRORS = {"not-compiled", "not-simulated", "not-run"}
WITHOUT_EXAMPLE = {"driver-error", "channel-damaged"}  # these need a GPU, and a hostile program


def facts_of(finding):
    blank = Finding(finding.cause, "", 0, "")
    return {name for name in FACTS if getattr(finding, name) != getattr(blank, name)}


@pytest.mark.parametrize("cause", EXAMPLES)
def test_cause(cause):
    if cause == "host-divides-by-zero" and platform.machine().lower() in ("arm64", "aarch64"):
        pytest.skip("ARM gives 0, and no signal")
    run, facts = EXAMPLES[cause]
    finding = run()[0]
    assert finding.cause == cause
    assert {name: getattr(finding, name) for name in facts} == facts
    assert facts_of(finding) <= set(finding.cause.facts)
    for name in facts_of(finding) & {
        "array",
        "element",
        "action",
        "entry",
        "offset",
        "needed",
        "exception",
    }:
        value = getattr(finding, name)
        assert (value if isinstance(value, str) else f"{value:,}") in finding.message
    assert pickle.loads(pickle.dumps(finding)) == finding


def test_every_cause_and_kind_is_accounted_for():
    assert set(Cause) == EXAMPLES.keys() | IN_TEST_ERRORS | WITHOUT_EXAMPLE
    assert {cause.kind for cause in Cause} == set(Kind)


def test_every_name_has_a_meaning_of_one_line():
    for member in (*Kind, *Cause, *Space, *Action):
        assert member.meaning.endswith(".") and "\n" not in member.meaning


def test_json_has_plain_strings():
    row = json.loads(json.dumps(asdict(Finding(Cause.TRAP, "cell", 1, "", space=Space.SHARED))))
    assert [row[key] for key in ("kind", "cause", "space", "action")] == [
        "assertion",
        "trap",
        "shared",
        "",
    ]


def test_how_to_mend_a_name_error_is_advice():
    (finding,) = python("return missing")()
    assert finding.message == "NameError: name 'missing' is not defined."
    assert "import or define" in finding.advice


@pytest.mark.parametrize(
    ("statement", "error"),
    [("__trap()", "cudaErrorLaunchFailure"), ('assert(!"a trap")', "cudaErrorAssert")],
)
def test_trap_and_assert_give_their_own_errors(statement, error):
    text = f"""__global__ void k() {{ {statement}; }}
int main() {{ k<<<1, 1>>>(); puts(cudaGetErrorName(cudaDeviceSynchronize())); }}"""
    outcome, _ = run_on("simulator", Source(text), Settings())
    assert outcome.stdout.split()[-1] == error
