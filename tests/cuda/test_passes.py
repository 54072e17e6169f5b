"""The passes keep their checks in code whose IR is unusual."""

import numpy as np
import pytest

import course
from course.cuda import compiler, instrument, ir, sites, toolchain, units
from course.cuda.debuginfo import DebugInfo
from course.cuda.source import Source
from course.errors import ToolError, UnsupportedError
from course.simulator.device import simulate
from course.simulator.host import programs
from course.system.child import Settings


def kernel(body):
    """Line 1 of `body` is line 2."""
    return f"__global__ void k(float* x, int n) {{\n{body}\n}}"


def findings(body):
    launch = course.compile(kernel(body)).k[1, 1].launch()
    return simulate(launch, [np.ones(64, "f4"), 4]).findings


OVERRUNS = {
    "a quoted name": "float é[4] = {};\nfor (int i = 0; i <= 4; i++) é[i] = x[i];\n*x = é[1];",
    "an atomic store": "int r[4] = {};\nfor (int i = 0; i <= 4; i++) __atomic_store_n(&r[i], n, 0);\n*x = r[1];",
    "a vector": "typedef float V __attribute__((ext_vector_type(2))); V r[4] = {};\nfor (int i = 0; i <= 4; i++) r[i] = x[i];\n*x = r[1].y;",
}  # fmt: skip


@pytest.mark.parametrize("name", OVERRUNS)
def test_an_overrun_is_found(name):
    assert [(f.kind, f.line) for f in findings(OVERRUNS[name])] == [("out-of-bounds", 3)]


def test_an_unset_variable_is_found_in_an_atomic_load():
    (found,) = findings("int i;\n*x = __atomic_load_n(&i, 0);")
    assert (found.kind, found.line) == ("uninitialised", 3)


def test_a_local_of_unknown_size_is_refused():
    with pytest.raises(UnsupportedError, match="fixed size"):
        findings("float* p = (float*)__builtin_alloca(4 * n); p[n / 2] = *x; *x = p[n - 2];")


def test_an_access_that_cannot_be_read_is_not_skipped():
    code, _ = compiler.front_end(Source(kernel("float r[4]; r[n] = 1;")), 80)
    damaged = ir.Module(str(code).replace("store float", "store newflag float"))
    with pytest.raises(ToolError, match="store newflag float"):
        instrument.add_checks(damaged, DebugInfo(damaged))


def test_strings_that_look_like_ir_are_left_alone():
    text = "emissionKind: FullDebug, !tbaa !1, align 1"
    source = f'__global__ void k() {{ printf("{text}"); }} int main() {{ puts("{text}"); k<<<1, 1>>>(); cudaDeviceSynchronize(); }}'
    assert programs.run(Source(source), Settings())[0].stdout == f"{text}\n{text}"


def marked(text, folder):
    code, _ = units.host_ir(units.whole(Source(text)), folder, b"", "-g")
    return code, sites.mark_sites(code, toolchain.is_own_file)


def test_every_kind_of_call_has_a_site(tmp_path):
    text = """void süm();
    int main() {
        süm();
        ((void (*)())16)();
        asm volatile("nop");
    }"""
    assert [site.line for site in marked(text, tmp_path)[1]] == [0, 3, 4, 5]


def test_an_access_after_a_quoted_label_has_its_own_site(tmp_path):
    text = "int main(int n, char** p) { if (n) goto é;\np[0] = 0; é: p[1] = 0; }"
    assert [site.line for site in marked(text, tmp_path)[1] if not site.bounds] == [0, 2, 2]


@pytest.mark.parametrize(
    ("pointer", "dtype"),
    [("&table[1][n]", "f8"), ("rows[1]", "f4"), ("&pairs[1][1]", "c8"), ("&pair.y", None)],
)
def test_targets_behind_constant_addresses(pointer, dtype, tmp_path):
    text = f"""double table[4][4]; float* rows[2]; float2 pairs[2][2], pair;
    int main(int n, char**) {{ cudaFree({pointer}); }}"""
    (target,) = marked(text, tmp_path)[1][-1].targets
    assert (target and target.dtype) == dtype


def test_new_memory_is_marked_after_an_invoke(tmp_path):
    text = "struct Guard { ~Guard(); }; int main() { Guard guard; new float[4]; }"
    main = next(each for each in marked(text, tmp_path)[0].definitions if each.name == "main")
    (new,) = main.calls("_Zna")
    marking = main.block(new.normal_label).instructions[0]
    assert (marking.callee, marking.operands[0].value) == ("__course_fresh", new.result)
