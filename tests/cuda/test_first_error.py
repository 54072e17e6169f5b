"""A beginner's slip gives one short error, at the learner's own line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.checking.check import check
from course.cli import main
from course.cuda import brackets, first_error, scanning, toolchain
from course.cuda.source import Source, read_source
from course.errors import ToolError
from course.system import material
from tests.built_in import COURSE
from tests.notebooks import run_cell

KERNEL, HOST, BLAS = "tiled-edges", "first-copies", "order-gemm"
SUM, BYTES, END = "float sum = 0;", "size_t bytes", "cudaFree(d_c);\n}"
HERE = "/*here*/"  # marks the line at which the error belongs
SOURCES = [
    read_source(path) for folder in (material.SOLUTIONS, material.KERNELS) for path in sorted(folder.rglob("*.cu"))
]  # fmt: skip


def edited(name, old, new, before=""):
    text = COURSE.solution(COURSE.find(name))
    assert old in text
    return before + text.replace(old, new, 1)


def in_kernel(statement, before=""):
    return KERNEL, edited(KERNEL, SUM, f"{SUM}\n    {statement} {HERE}", before)


def in_host(old, new, before="", name=HOST):
    return name, edited(name, old, new, before)


SLIPS = [
    (*in_host(END, f"cudaFree(d_c);\n}}\nvoid f() {{ {HERE}\n    f();"), "missing after line"),
    (*in_host(BYTES, f"if (n) {{ {HERE}\n        n++;\n    {BYTES}"), "missing before line 11"),
    (*in_host(BYTES, f"}} {HERE}\n    {BYTES}"), "has no '{'"),
    (*in_host("t++) {", f"t++) {HERE}", name=KERNEL), "expected '{'"),
    (*in_host(BYTES, f"int two[] = 1, 2}}; {HERE}\n    {BYTES}"), "has no '{'"),
    (*in_host("255) / 256,", f"255 / 256, {HERE}"), "expected ')'"),
    (*in_host(BYTES, f"{HERE} /* the size\n{BYTES}"), "comment is never closed"),
    (*in_host(BYTES, f'{HERE} printf("n);\n{BYTES}'), "string is never closed"),
    (*in_host(END, f"{END}\nstruct P {{ int x; }} {HERE}"), "';' after struct"),
    (*in_host(END, f"{END}\ntemplate <class U> {HERE}"), "expected"),
    (*in_host("", "", f"#define n 4 {HERE}\n", BLAS), "Rename the macro"),
    (*in_host("", "", f"float y1 = 0; {HERE}\n"), "Choose another"),
    (*in_host("", "", f"#include <algorithm>\nstruct P {{}};\nvoid f(P* p) {{ std::sort(p, p + 2); }} {HERE}\n"), "inside a library"),
    (*in_host(BYTES, f"#include <vector> {HERE}\n{BYTES}"), "outside every function"),
    (*in_host(BYTES, f"std::vector<int> v(n); {HERE}\n{BYTES}"), "#include <vector>"),
    (*in_host("<<<(n + 255) / 256, 256>>>", HERE), "<<<blocks, threads>>>"),
    (*in_host(END, "g(); }", f"void g(); {HERE}\n"), "never defined: g"),
    (*in_host("Dgemm(", f"Sgemm( {HERE}", name=BLAS), "'const double *' to 'const float *'"),
    (*in_host("__global__ void", f"__global__ {HERE}", name=KERNEL), "`__global__ void`"),
    (*in_kernel("std::cout << sum << std::endl;", "#include <iostream>\n"), "printf"),
    (*in_kernel("cout << sum;"), "printf"),
    (*in_kernel("std::vector<float> v(4);", "#include <vector>\n"), "cannot use std::vector"),
    (*in_kernel("std::vector<float> v;"), "cannot use std::vector"),
    (*in_kernel('std::string s = "a";', "#include <string>\n"), "cannot use std::string"),
    (*in_kernel("std::sort(c, c + 4);", "#include <algorithm>\n"), "only on the host"),
    (*in_kernel("sum = rand();"), "only on the host"),
    (*in_kernel("cudaDeviceSynchronize();"), "only on the host"),
    (*in_kernel("sum = f(sum);", "float f(float x) { return x; }\n"), "put `__device__`"),
    (*in_kernel("sum = scale;", "float scale = 2;\n"), "as a parameter"),
    (*in_kernel("__shared__ float z[n];"), "must be a constant"),
    (*in_kernel("float z[N];", "#define N 4;\n"), "no `;`"),
    (*in_kernel("# a comment"), "starts with `//`"),
    (*in_kernel("printf(\u201ca\u201d);"), "type it again"),
    (*in_kernel("sum = threadIdx;"), "`threadIdx.x`"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "text", "words"), SLIPS, ids=[slip[2] for slip in SLIPS])
def test_a_slip_gives_one_short_error_at_its_line(name, text, words):
    line = 2 + text.partition(HERE)[0].count("\n")
    verdict = check(COURSE.find(name), Source(text.replace(HERE, ""), first_line=2))
    assert [(place.file, place.line) for place in verdict.errors] == [("cell", line)]
    assert words in verdict.problem and verdict.problem.count("\n") < 9
    assert ".h:" not in verdict.problem and "the check" not in verdict.problem


@pytest.mark.parametrize(
    "statement", ["sum = current;", "int vector = 1, string = 2; sum = vector < string + oops;"]
)
def test_ordinary_names_get_no_advice(statement):
    name, text = in_kernel(statement)
    assert check(COURSE.find(name), Source(text)).problem.endswith("~")


def test_macros_cannot_break_the_check():
    macros = "".join(f"#define {name} 1\n" for name in ("T", "value", "answer", "result"))
    assert check(COURSE.find(HOST), Source(edited(HOST, "", "", macros))).earned


def test_free_cells_and_files_get_the_same_help(tmp_path, capsys):
    text = "#include <iostream>\n__global__ void k() {\n std::cout << 1; }\nint main() {}"
    error, _, _ = run_cell(f"%%cuda\n{text}")
    assert [place.line for place in error.places] == [4] and "printf" in str(error)
    (path := tmp_path / "a.cu").write_text(text)
    assert main(["run", str(path)]) == 2
    assert capsys.readouterr().err.count("error:") == 1


def test_a_compiler_that_cannot_work_is_not_the_learners_error():
    flags = [*toolchain.cuda_flags(80), "-include", "lost.h", "-fsyntax-only", "-"]
    with pytest.raises(ToolError):
        first_error.run_compiler(Source("int right;"), flags)


@pytest.mark.parametrize(
    "text",
    [
        "int n = 1'000; char c = '{', d = '\\''; // don't {\n/* ( */ auto s = \"\\\"[\";",
        'auto s = R"x(")"{\n)x";',
        "#define BEGIN {\nvoid f() BEGIN }",
        "#if A\nvoid f() {\n#else\nvoid g() {\n#endif\n}",
        "void f() { for (;;) g([] { h(); }); if (int i = 1; i) {} }",
    ],
)
def test_right_code_has_nothing_unmatched(text):
    assert not brackets.find_unmatched(Source(text))


def test_the_courses_own_code_has_nothing_unmatched():
    assert not [source.name for source in SOURCES if brackets.find_unmatched(source)]


@given(st.data())
def test_any_deleted_closer_is_found_in_its_own_statement(data):
    source = data.draw(st.sampled_from(SOURCES))
    pairs, still_open = [], []
    for token in scanning.tokens(source):
        if token.text in brackets.CLOSERS:
            still_open.append(token)
        elif token.text in brackets.OPENERS:
            pairs.append((still_open.pop(), token))
    opener, closer = data.draw(st.sampled_from(pairs))
    lines = source.text.split("\n")
    line = lines[closer.line - 1]
    lines[closer.line - 1] = line[: closer.column - 1] + " " + line[closer.column :]
    found = brackets.find_unmatched(Source("\n".join(lines)))
    nearby = range(opener.line - 6, closer.line + 1)  # a statement may take several lines
    assert found.token.line in nearby


@given(st.text("(){}[];\"'/*#\\ \n\tax"))
def test_any_text_gives_a_place_inside_it(text):
    if found := brackets.find_unmatched(Source(text)):
        assert text.split("\n")[found.token.line - 1][found.token.column - 1] == found.token.text[0]
