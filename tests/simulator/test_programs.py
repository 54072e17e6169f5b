"""Whole programs: each kind of host mistake is found at its line, and right programs run clean."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from course.cuda import toolchain
from course.cuda.source import Source, read_source
from course.errors import CompileError, UnsupportedError
from course.jupyter.programs import run_on
from course.simulator.host import programs
from course.system.child import Settings
from tests import RECORDED
from tests.notebooks import run_cell

HERE = Path(__file__).parent
DEVICES = pytest.mark.parametrize(
    "device", ["simulator", pytest.param("gpu", marks=pytest.mark.gpu)]
)
PRINTED = json.loads((RECORDED / "programs.json").read_text())
SAMPLES = json.loads((HERE / "samples" / "samples.json").read_text())

HEAD = """#include <cublas_v2.h>
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
int main() { const auto N = CUBLAS_OP_N, T = CUBLAS_OP_T; const auto IN = cudaMemcpyHostToDevice, OUT = cudaMemcpyDeviceToHost;
float h[16] = {}, one = 1, zero = 0; cublasHandle_t b; cublasCreate(&b); cudaStream_t s, t; cudaStreamCreate(&s); cudaStreamCreate(&t);
float *A, *C, *P; cudaMalloc(&A, 64); cudaMalloc(&C, 64); cudaMallocHost(&P, 64); cudaMemcpy(A, h, 64, IN);
"""


def run(body, **settings):
    """Line 1 of `body` is line 6. A is 16 floats that are set, C 16 that are not, and P is pinned."""
    text = f"{HEAD}{body}\n}}"
    text = text if "twice<" in body else text.replace("__global__", "//")
    return programs.run(Source(text), Settings(**settings))[0]


GEMM = "cublasSgemm(b, N, N, 4, 4, 4, &one, {A}, {lda}, A, 4, &{beta}, {C}, 4);"


def gemm(**changes):
    return GEMM.format(**{"A": "A", "lda": 4, "beta": "zero", "C": "C"} | changes)


DOUBLES = "double *D, *E, u = 1, v = 0, d[4] = {3, 1, 2, 4};"
DGEMM = "cublasDgemm(b, N, N, 2, 2, 2, &u, D, 2, D, 2, &v, E, 2);"
TABLE = "float **X, *x[2] = {A, A}; cudaMalloc(&X, 16);"

# body, kind, line, related line, words
MISTAKES = {
    "copy past the device's end": ("cudaMemcpy(C + 1, h, 64, IN);", "out-of-bounds", 6, 5, "`C + 1` points into an array of 64 bytes, from line 5"),
    "copy past a stack array": ("float few[4];\ncudaMemcpy(few, A, 64, OUT);", "out-of-bounds", 7, 6, "`few` has 16 bytes"),
    "copy past a malloc": ("float* m = (float*)malloc(16);\ncudaMemcpy(m, A, 64, OUT);", "out-of-bounds", 7, 6, "number of elements"),
    "copy past a new": ("float* m = new float[8]();\ncudaMemcpy(C, m, 64, IN);", "out-of-bounds", 7, 6, "`m` has 32 bytes"),
    "address of the pointer": ("float* m = h;\ncudaMemcpy(C, &m, 64, IN);", "out-of-bounds", 7, None, "with no &"),
    "floats behind a void*": (DOUBLES + "cudaMalloc(&D, 32); cudaMalloc(&E, 32); void* any = h;\ncudaMemcpy(D, any, 32, IN);\n" + DGEMM, "type-mismatch", 8, 7, "it holds floats"),
    "real scalar for a complex": ("cublasCscal(b, 4, (cuComplex*)&one, (cuComplex*)A, 1);", "type-mismatch", 6, None, "uses it as a cuComplex"),
    "allocated in elements": ("float* X; cudaMalloc(&X, 16);\n" + gemm(C="X"), "out-of-bounds", 7, 6, "number of elements"),
    "copied in in elements": ("cudaMemcpy(C, h, 16, IN);\n" + gemm(A="C", C="P"), "uninitialised", 7, 6, "number of elements"),
    "copied out in elements": ("cudaMemcpy(h, A, 16, OUT);", "incomplete-output", 6, 5, "number of elements"),
    "sizeof(float) for doubles": (DOUBLES + "cudaMalloc(&D, 4 * sizeof(float)); cudaMalloc(&E, 32); cudaMemset(D, 0, 16);\n" + DGEMM, "type-mismatch", 7, 6, "`D` has 16 bytes, from line 6; this call reads 4 doubles, 32 bytes"),
    "floats read as doubles": (DOUBLES + "cudaMalloc(&D, 32); cudaMalloc(&E, 32);\ncudaMemcpy(D, h, 32, IN);\n" + DGEMM, "type-mismatch", 8, 7, "it holds floats"),
    "doubles copied into floats": (DOUBLES + "cudaMalloc(&D, 32); cudaMalloc(&E, 32); cudaMemcpy(D, d, 32, IN);\n" + DGEMM + "\ncudaMemcpy(h, E, 32, OUT);", "type-mismatch", 8, 7, "holds doubles"),
    "ints read by a kernel": ("int n[16] = {}; cudaMemcpy(C, n, 64, IN);\ntwice<<<1, 16>>>(C);", "type-mismatch", 7, 6, "it holds ints"),
    "scalar of the wrong type": ("double beta = 0;\ncublasSscal(b, 4, (float*)&beta, A, 1);", "type-mismatch", 7, None, "is a double"),
    "element size": (DOUBLES + "cudaMalloc(&D, 32);\ncublasSetMatrix(2, 2, sizeof(float), d, 2, D, 2);", "type-mismatch", 7, None, "sizeof(double)"),
    "pitch as ld": ("float* X; size_t p; cudaMallocPitch(&X, &p, 16, 4); cudaMemset2D(X, p, 0, 16, 4);\n" + gemm(A="X", lda="p"), "out-of-bounds", 7, 6, "pitch in bytes"),
    "host pointer to cuBLAS": (gemm(A="h"), "pointer-space", 6, None, "`h` is a host pointer"),
    "host pointer to a kernel": ("twice<<<1, 4>>>(h);", "pointer-space", 2, 6, "not device memory"),
    "device pointer on the host": ('printf("%f", A[1]);', "pointer-space", 6, 5, "`A`"),
    "device pointer in memset": ("memset(A, 0, rand() % 8 + 8);", "pointer-space", 6, 5, "`A`"),
    "direction": ("cudaMemcpy(h, A, 64, IN);", "pointer-space", 6, 5, "destination, `h`, is host memory"),
    "device mode, host scalar": ("cublasSetPointerMode(b, CUBLAS_POINTER_MODE_DEVICE);\n" + gemm(), "pointer-space", 7, None, "POINTER_MODE_DEVICE"),
    "half a table": (TABLE + "cudaMemcpy(X, x, 8, IN);\ncublasSgemmBatched(b, N, N, 1, 1, 1, &one, X, 1, X, 1, &zero, X, 1, 2);", "uninitialised", 7, 6, "Entry 1"),
    "illegal ld": (gemm(lda=3), "blas-argument", 6, None, "`lda` is 3, and must be at least 4"),
    "letter for an op": ("cublasSgemv(b, (cublasOperation_t)'n', 2, 2, &one, A, 2, A, 1, &zero, C, 1);", "blas-argument", 6, None, "`trans` is 110"),
    "handle destroyed": ("cublasDestroy(b);\n" + gemm(), "blas-argument", 7, 6, "destroyed at line 6"),
    "handle never made": ("cublasHandle_t none;\ncublasSscal(none, 4, &one, A, 1);", "blas-argument", 7, None, "never created"),
    "output is an input": (gemm(C="A"), "aliasing", 6, 5, "shares memory with the input"),
    "strided outputs overlap": ("cublasSgemmStridedBatched(b, N, N, 2, 2, 2, &one, A, 2, 4, A, 2, 0, &zero, C, 2, 2, 3);", "aliasing", 6, 5, "strideC is 2"),
    "one output twice": (TABLE + "float **Y, *y[2] = {C, C}; cudaMalloc(&Y, 16); cudaMemcpy(X, x, 16, IN); cudaMemcpy(Y, y, 16, IN);\ncublasSgemmBatched(b, N, N, 2, 2, 2, &one, X, 2, X, 2, &zero, Y, 2, 2);", "aliasing", 7, 5, "another output"),
    "fresh C with beta 1": (gemm(beta="one"), "uninitialised", 6, 5, "beta is 1"),
    "host array never filled": ("float* m = (float*)malloc(64); m[0] = 1; cudaMemcpy(A, m, 64, IN);\n" + gemm(), "uninitialised", 7, 6, "15 elements"),
    "never written": ("cudaMemcpy(h, C, 64, OUT);", "incomplete-output", 6, 5, "16 elements"),
    "use after free": ("cudaFree(A);\ncudaMemcpy(h, A, 64, OUT);", "use-after-free", 7, 6, "freed at line 6"),
    "kernel after free": ("cudaFree(A);\ntwice<<<1, 4>>>(A);", "use-after-free", 2, 6, "freed at line 6"),
    "pinned after free": ("cudaFreeHost(P);\nP[0] = 1;", "use-after-free", 7, 6, "freed at line 6"),
    "double free": ("cudaFree(A);\ncudaFree(A);", "double-free", 7, 6, "already freed"),
    "read before the copy ends": ("cudaMemcpyAsync(P, A, 64, OUT, s); cudaStreamSynchronize(t);\nreturn P[3];", "race", 7, 6, "still be writing"),
    "source changed too soon": ("cudaMemcpyAsync(A, P, 64, IN, s);\nP[3] = 1;", "race", 7, 6, "still be reading"),
    "managed, no wait": ("float* M; cudaMallocManaged(&M, 64); twice<<<1, 16>>>(M);\nreturn M[0];", "race", 7, 6, "`M`"),
    "copy in another stream": ("cudaMemcpyAsync(A, P, 64, IN, s);\ntwice<<<1, 16, 0, t>>>(A);", "race", 7, 6, "another stream"),
    "kernel overrun": ("twice<<<1, 17>>>(A);", "out-of-bounds", 2, 5, "`A` has 64 bytes, from line 5"),
    "null": ("int* p = (int*)getenv(\"NO_SUCH\");\nreturn *p;", "crash", 7, None, "null pointer"),
    "abort": ("assert(one == 2);", "crash", 6, None, "aborted"),
    "flood": ('for (;;) printf("%9999d", 1);', "output", 6, None, "printed more than"),
}  # fmt: skip

CORRECT = {
    "padded output": "cublasSgemm(b, N, N, 3, 4, 3, &one, A, 4, A, 4, &zero, C, 4); cudaMemcpy(h, C, 64, OUT);",
    "one triangle": "cublasSsyrk(b, CUBLAS_FILL_MODE_LOWER, N, 4, 4, &one, A, 4, &zero, C, 4); cudaMemcpy(h, C, 64, OUT);",
    "blocks of one matrix": "cublasSgemm(b, N, N, 2, 2, 2, &one, A, 4, A + 8, 4, &one, A + 2, 4);",
    "in place": "cublasSgeam(b, N, N, 4, 4, &one, A, 4, &one, A, 4, A, 4); cublasSaxpy(b, 4, &one, A, 1, A, 1);",
    "a quarter at a time": "for (int i = 0; i < 4; i++) cudaMemcpy(h + 4 * i, A + 4 * i, 16, OUT);",
    "an unused tail": "cudaMemcpy(C, h, 32, IN); cudaMemcpy(h, C, 64, OUT); return h[7];",
    "bits of a float": "unsigned bits[16]; cudaMemcpy(bits, A, 64, OUT);",
    "the other half meanwhile": "cudaMemcpyAsync(P, A, 32, OUT, s); P[12] = 1; cudaStreamSynchronize(s); P[0] = P[12];",
    "reading the source meanwhile": "cudaMemcpyAsync(A, P, 64, IN, s); return P[0];",
    "event between streams": "cudaEvent_t e; cudaEventCreate(&e); cudaMemcpyAsync(A, P, 64, IN, s); cudaEventRecord(e, s); cudaStreamWaitEvent(t, e); twice<<<1, 16, 0, t>>>(A); cudaMemcpy(h, A, 64, OUT); P[0] = 1;",
    "halves in two streams": "cudaStream_t q[] = {s, t}; for (int i = 0; i < 2; i++) { cudaMemcpyAsync(A + 8 * i, P + 8 * i, 32, IN, q[i]); twice<<<1, 8, 0, q[i]>>>(A + 8 * i); }",
    "sum into fresh malloc": "float* m = (float*)malloc(64); m[3] += 2; return m[3] != 2;",
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    if (sys.platform, name) == ("win32", "flood"):
        pytest.skip("Windows cannot ask a program where it is")
    body, kind, line, related, words = MISTAKES[name]
    finding = run(body).findings[0]
    assert (finding.kind, finding.line) == (kind, line)
    assert words in finding.sentence() and related in (None, *finding.related_lines)


@pytest.mark.parametrize("name", CORRECT)
def test_correct(name):
    outcome = run(CORRECT[name])
    assert (outcome.findings, outcome.exit_status) == ([], 0)


@pytest.mark.parametrize("body", ["while (one) {}", "for (;;) cudaDeviceSynchronize();"])
def test_endless_loop(body):
    (finding,) = run(body, seconds=1).findings
    assert (finding.kind, finding.line) == ("endless-loop", 6)


def test_library_paths_survive_a_change_of_folder(monkeypatch):
    monkeypatch.chdir(toolchain.zig_path().parent.parent)
    folders = [
        flag.removeprefix("-isystem")
        for flag in toolchain.library_flags.__wrapped__()
        if flag[:2] != "-D"
    ]
    assert folders and all(Path(folder).is_absolute() for folder in folders)


def test_sizes_of_vectors_are_known_and_those_of_freed_arrays_forgotten():
    text = """#include <memory>
#include <vector>
int main() { float* d; cudaMalloc(&d, 64); cudaMemset(d, 0, 64);
{ std::unique_ptr<float[]> gone(new float[3]); }
std::vector<float> v(4);
cudaMemcpy(v.data(), d, 16, cudaMemcpyDeviceToHost);
cudaMemcpy(v.data(), d, 64, cudaMemcpyDeviceToHost); }"""
    (finding,) = programs.run(Source(text), Settings())[0].findings
    assert (finding.kind, finding.line, finding.related_lines) == ("out-of-bounds", 7, (5,))


def test_stack_overflow():
    (finding,) = run("volatile float big[9000000]; big[rand() % 4] = 1;").findings
    assert "stack" in finding.message


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        ("cublasUint8gemmBias(b);", CompileError, "does not support cublasUint8gemmBias"),
        ("}\n#include <thrust/shuffle.h>\n{", CompileError, "does not support thrust/shuffle.h"),
        ("void elsewhere(); elsewhere();", CompileError, "never defined: elsewhere"),
        ("cudaMalloc(&A, 1u << 31);", UnsupportedError, "Line 6: An array of 2,147,483,648 bytes"),
    ],
)
def test_refusal(body, error, words):
    with pytest.raises(error, match=words):
        run(body)


def test_no_simulated_time_is_shown_as_a_gpu_time():
    outcome = run(
        'cudaEvent_t e; cudaEventCreate(&e); cudaEventRecord(e); cudaEventSynchronize(e); cudaEventElapsedTime(&one, e, e); printf("%f", one + clock());'
    )
    assert "nan" not in outcome.stdout and len(outcome.notes) == 2


def test_trace_shows_a_matrix_as_cublas_reads_it():
    body = "float m[] = {1, 2, 3, 4, 5, 6}; cudaMemcpy(A, m, 24, IN); cublasSgemm(b, N, T, 2, 2, 3, &one, A, 2, A, 2, &zero, C, 2);"
    printed = run(body, trace=True).stdout
    assert "line 6: cudaMemcpy(A, m, count=24, HostToDevice)" in printed
    assert "A, 2 x 3, as cuBLAS reads it:\n      1  3  5\n      2  4  6\n" in printed
    assert "C, 2 x 2, afterwards:\n      35  44\n" in printed


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_with_its_mistake(name):
    case = SAMPLES[name]
    findings = programs.run(read_source(HERE / "samples" / name), Settings())[0].findings
    assert (
        any(f.kind == case["kind"] and f.line in case["lines"] for f in findings)
        if case["lines"]
        else not findings
    )


@DEVICES
@pytest.mark.parametrize(
    "name", sorted(path.name for path in (HERE / "samples").glob("*.fixed.cu"))
)
def test_sample_without_it(name, device):
    outcome, _ = run_on(device, read_source(HERE / "samples" / name), Settings())
    assert "mismatches: 0\n" in outcome.stdout and (outcome.findings, outcome.exit_status) == (
        [],
        0,
    )


@DEVICES
@pytest.mark.parametrize("command", PRINTED)
def test_prints_what_a_gpu_printed(command, device):
    name, *arguments = command.split()
    outcome, _ = run_on(device, read_source(HERE / "programs" / name), Settings(arguments))
    assert outcome.stdout.splitlines() == PRINTED[command]
    assert name == "statuses.cu" or not outcome.findings


def test_published_level3_tables():
    """The program's output, which the test above ties to both devices, is the published one."""
    tables, lines = json.loads((RECORDED / "level3-tables.json").read_text()), PRINTED["level3.cu"]
    for name in tables.keys() - {"inputs"}:
        rows = lines[lines.index(name) + 1 :][:6]
        ours = [[np.nan if word == "." else float(word) for word in row.split()] for row in rows]
        np.testing.assert_allclose(ours, np.array(tables[name]["result"], float), atol=2e-5, rtol=0)


def course_run(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "course", "run", *arguments], capture_output=True, **options
    )


def test_command_line(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "kernel.cuh").write_text("__global__ void k(int* p) {\n p[AT] = 1; }")
    (tmp_path / "beside.h").write_text('#include "kernel.cuh"')
    text = '#include "beside.h"\r\nint main(int, char** v) { int *p, n; scanf("%d", &n); cudaMalloc(&p, 8); // é\r\nk<<<1, 1>>>(p); printf("%s %d\\n", v[1], n); }'
    (file := tmp_path / "é x.cpp").write_text(text, encoding="utf-8-sig", newline="")
    for _ in ("which may announce one-time builds", "which is silent"):
        clean = course_run(file, "-I", tmp_path / "lib", "-DAT=1", "--", "--json", input=b"7")
    assert (clean.returncode, clean.stdout.splitlines(), clean.stderr) == (0, [b"--json 7"], b"")

    wrong = course_run(file, f"-I{tmp_path / 'lib'}", "-D", "AT=2", "--json", "--", "a", input=b"7")
    told = json.loads(wrong.stdout)
    (finding,) = told.pop("findings")
    assert (wrong.returncode, told) == (1, {"exit_status": 0, "stdout": "a 7\n"})
    assert (Path(finding["file"]).name, finding["line"], finding["kind"]) == (
        "kernel.cuh",
        2,
        "out-of-bounds",
    )


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (b"int main() { return 3; }", 1),
        (b"int main() { oops }", 2),
        (b"int f();", 2),
        ("int".encode("utf-16"), 2),
    ],
)
def test_exit_status_from_standard_input(text, status):
    done = course_run("--json", input=text)
    assert done.returncode == status and bool(json.loads(done.stdout)["findings"]) == (status == 2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_cell_with_a_main_and_no_process_left():
    _, shown, html = run_cell(
        '%%cuda -D WHO=\'"<b>"\'\n#include <unistd.h>\nint main() { if (int p = fork()) printf("%d %s\\n", p, WHO); else pause();\n*(volatile int*)0 = 1; }'
    )
    assert "Line 4: Segmentation fault" in shown and "&lt;b&gt;" in html
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", shown.split()[0]], capture_output=True, text=True
    )
    assert state.stdout[:1] in ("", "Z")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("cublasSetMatrix(4, 5, 4, h, 4, A, 4);", "leading dimensions, which count elements"),
        ("cublasGetVector(9, 4, A, 2, h, 1);", "length and steps, which count elements"),
        ("cudaMemcpy(A, h, 80, IN);", "Both count bytes"),
        ("cudaMalloc(&C, 1); cudaMemcpy(C, h, 3, IN);", "has 1 byte,"),
        ("cublasSgemm(b, N, N, 1, 20, 1, &one, A, 1, A, 1, &zero, P, 1);", "k = 1 row by n = 20 columns"),
    ],
)  # fmt: skip
def test_an_overrun_is_told_in_the_right_units(body, words):
    assert words in run(body).findings[0].sentence()
