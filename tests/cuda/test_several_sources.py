"""Programs of several files, built as READMEs and Makefiles build them."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course import cli
from course.cuda import ir, nvcc, objects, units
from course.cuda.source import Source
from course.errors import CourseError

FILES = {
    "include/parts.h": """
        __device__ int hundreds(int);
        extern __device__ int bonus;
        void second(int* out);
        extern "C" int sevens(int);
        int from_cpp();
        template <int N> __global__ void put(int* out) { *out = N; }
        inline void put_five(int* out) { put<5><< <1, 1 >> >(out); }""",
    "main.cu": """#include "parts.h"
        static __constant__ int own;
        static __global__ void k(int* out) { out[0] = own + hundreds(1) + bonus; }
        int main(int count, char**) {
            int *out, one = 1, thousand = 1000;
            cudaMallocManaged(&out, 4 * sizeof(int));
            cudaMemcpyToSymbol(own, &one, sizeof one);
            cudaMemcpyToSymbol(bonus, &thousand, sizeof thousand);
            k<<<1, 1>>>(out);
            second(out + count);
            put_five(out + 3);
            cudaDeviceSynchronize();
            printf("%d %d %d %d %d %d\\n", out[0], out[1], out[3], sevens(2), from_cpp(), SIZE);
        }""",
    "second.cu": """#include "parts.h"
        __device__ int bonus;
        __device__ int hundreds(int x) { return 100 * x; }
        static __constant__ int own;
        static __global__ void k(int* out) { __shared__ int t[1]; t[0] = own; out[0] = t[0]; }
        void second(int* out) {
            int two = 2;
            cudaMemcpyToSymbol(own, &two, sizeof two);
            k<<<1, 1>>>(out);
            put<5><<<1, 1>>>(out + 1);
        }""",
    "sevens.c": "#include <stdlib.h>\nint sevens(int x) { int* new = malloc(4); return *new = 7 * x; }",
    "calls.c": """#include <stdio.h>
        #include <stdlib.h>
        #include <cublas_v2.h>
        int sevens(int);
        int main(void) {
            float *restrict h = malloc(2 * sizeof *h), *d;
            h[0] = h[1] = sevens(1);
            cudaMalloc((void**)&d, 2 * sizeof *d);
            cublasSetVector(2, sizeof *h, h, 1, d, 1);
            printf("%g", h[2]);
        }""",
    "plain.cpp": "struct dim3 { int n; }; int from_cpp() { return dim3{8}.n; }",
    "unused.cu": "void missing(); int main() { missing(); }",
}  # fmt: skip
SOURCES = ["main.cu", "second.cu", "sevens.c", "plain.cpp"]
FLAGS = ["-O3", "-arch=sm_80", "-std=c++14", "-rdc=true", "-I", "include", "-DSIZE=9", "-lcublas"]
PRINTED = "1101 2 5 14 8 9\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    (folder / "include").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert cli.main(["nvcc", *FLAGS, "-dc", "-MMD", *SOURCES, "unused.cu"]) == 0
    return folder


@pytest.fixture
def course(project, monkeypatch, capfd):
    monkeypatch.chdir(project)

    def run(*words):
        status = cli.main(words)
        return status, *capfd.readouterr()

    return run


def test_a_readmes_command_runs_and_keeps_the_program(course, project):
    assert course("run", *FLAGS, *SOURCES, "-o", "program") == (0, PRINTED, "")
    assert course("run", "program") == (0, PRINTED, "")
    if sys.platform != "win32":
        done = subprocess.run([project / "program"], capture_output=True, text=True, cwd="/")
        assert (done.returncode, done.stdout) == (0, PRINTED)


def test_a_finding_names_the_file_of_each_line(course):
    words = ["main.o", "second.o", "plain.o", "sevens.c", "--", "a", "b", "c"]
    status, output, _ = course("run", "--json", *words)
    finding = json.loads(output)["findings"][0]
    assert (status, finding["file"], finding["line"]) == (1, "second.cu", 5)
    assert finding["related_lines"] == [9]
    assert "line 6 of main.cu" in finding["message"]
    assert "In main.cu:\n      6 | cudaMallocManaged" in course("run", *words)[2]


def test_a_c_file_may_call_cuda(course):
    (finding,) = json.loads(course("run", "--json", "calls.c", "sevens.o")[1])["findings"]
    assert (finding["kind"], finding["file"], finding["line"]) == ("out-of-bounds", "calls.c", 10)


@pytest.mark.parametrize("archiver", ["ours", "ar"])
def test_a_library_gives_only_the_members_that_are_needed(course, archiver):
    members = ["unused.o", "second.o", "plain.o"]
    if archiver == "ours":
        course("nvcc", "-lib", *members, "sevens.c", "-o", "libours.a")
    elif shutil.which("ar"):
        course("nvcc", "-c", "sevens.c", "-o", "a-name-too-long-for-a-header.o")
        subprocess.run(["ar", "rcS", "libar.a", *members, "a-name-too-long-for-a-header.o"])
    else:
        pytest.skip("ar is not installed")
    course("nvcc", "-dlink", "main.o", "-o", "link.o")
    assert course("run", "main.o", "link.o", "-L.", f"-l{archiver}") == (0, PRINTED, "")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_main_may_come_from_another_compiler(course, project):
    (project / "host.c").write_text("int sevens(int); int main(void) { return sevens(0); }")
    subprocess.run(["cc", "-c", "host.c"], check=True)
    course("nvcc", "-lib", "unused.o", "sevens.o", "-o", "libseven.a")
    assert course("run", "host.o", "libseven.a") == (0, "", "")


def test_a_function_of_the_wrong_linkage_is_explained(course, project):
    (project / "mixed.cu").write_text("int sevens(int); int main() { return sevens(0); }")
    assert "sevens.c defines that name" in course("run", "mixed.cu", "sevens.o")[2]


def test_make_learns_which_headers_an_object_needs(project):
    assert (project / "second.d").read_text().replace("\\", "/").split() == [
        "second.o:",
        "include/parts.h",
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("main.o unused.o", "`main` is defined in both main.cu and unused.cu"),
        ("unused.o", "never defined: missing().\nIs a source missing"),
        ("main.o plain.o sevens.o", "Try adding second.cu."),
        ("plain.o", "plain.cpp has no main()"),
        ("unused.o -bogus", "-bogus is not an option"),
        ("unused.o -o", "-o needs a value"),
        ("-ptx main.cu", "does not support -ptx"),
        ("-c sevens.c -o main.cu", "main.cu is a source"),
        ("nowhere.o", "Cannot read nowhere.o"),
    ],
)
def test_bad_commands_name_the_cause(course, project, words, message):
    status, _, errors = course("run", *words.split())
    assert status == 2 and message in errors
    assert (project / "main.cu").read_text() == FILES["main.cu"]


@pytest.mark.parametrize(
    ("change", "message"), [(lambda data: data[:-9], "damaged"), (lambda data: data.replace(b'"version": "', b'"version": "0'), "another version")]
)  # fmt: skip
def test_an_object_that_cannot_be_trusted_is_refused(project, tmp_path, change, message):
    (tmp_path / "a.o").write_bytes(change((project / "main.o").read_bytes()))
    with pytest.raises(CourseError, match=message):
        objects.read([tmp_path / "a.o"], tmp_path)


def test_options_in_each_of_nvccs_spellings(tmp_path):
    (tmp_path / "cuda_runtime.h").touch()
    line = (
        "-gencode arch=compute_80,code=sm_80 -Xptxas -v --include-path=a -Ib -I c -D X=1 -UY -m64 "
        "-Xcompiler -Wall,-fopenmp,-DZ -ccbin course nvcc --std c++20 -Werror -g -G --use_fast_math "
        "-Wno-deprecated-gpu-targets --default-stream per-thread a.cu --output-file out -lm -L lib"
    )
    command = nvcc.parse([*line.split(), f"-I{tmp_path}"])
    assert command.flags == [
        *["-Ia", "-Ib", "-Ic", "-DX=1", "-UY", "-DZ", "-std=c++20"],
        "-DCUDA_API_PER_THREAD_DEFAULT_STREAM",
    ]
    assert (command.files, str(command.output)) == (["a.cu"], "out")
    assert (command.host_flags, command.libraries) == (["-fopenmp"], ["m"])


@given(st.lists(st.binary(max_size=9)))
def test_a_library_gives_back_its_members(members):
    assert list(objects.members(objects.archive(members))) == members


def test_renaming_leaves_strings_and_longer_names_alone():
    text = '__device__ int é, ée; __global__ void k() { printf("@é @k %d", é + ée); }'
    code = ir.Module(units.device_code(Source(text))[0])
    renamed = code.renamed({"é": "other"})
    assert {"other", "ée"} <= {each.name for each in renamed.globals}
    assert next(g.string for g in renamed.globals if g.name == ".str") == "@é @k %d"
