"""A program that runs too long is called endless only where its loop may have no end."""

import pytest

from course.cuda.loops import has_an_end
from course.cuda.source import Source
from course.simulator.host import programs
from course.system.child import Settings


@pytest.mark.parametrize(
    ("loops", "ends"),
    [
        ("for (int i = 0; i < n; i++)", True),
        ("for (long i = 0; i <= n && ok; i += 2) for (auto x : xs)", True),
        ("for (int i = n; i >= 0; --i)", True),
        ("for (int i = 0, j = 0; i < n; j++, i = i + 1)", True),
        ("while (a) {} for (int i = 0; i < g(n); ++i)", True),
        ("for (int i = 0; i < n; j++)", False),
        ("for (int i = 0; i < n; i--)", False),
        ("for (int i = 0; i < n; ++ii)", False),
        ("for (size_t i = n; i >= 0; i--)", False),
        ("for (int s = 0; s < n; s *= 2)", False),
        ("for (int s = 1; s <= n; s <<= 1)", True),
        ("for (int s = n; s > 0; s /= 2)", True),
        ("for (int s = n; s >= 0; s /= 2)", False),
        ("for (;;)", False),
        ("while (error > limit)\nfor (int i = 0; i < n; i++)", False),
        ("", False),
    ],
)
@pytest.mark.parametrize("body", ["\nwork();", "{ a();\nwork();\n}"])
def test_which_loops_have_an_end(loops, ends, body):
    text = f"void f() {{\n{loops} {body}\n}}"
    line = text[: text.index("work")].count("\n") + 1
    assert has_an_end(Source(text), line) == ends


@pytest.mark.parametrize(
    ("loop", "ends"),
    [
        ("while (i < n) { work(); i += stride; }", True),
        ("while (i < n) { if (odd) i++; }", False),
        ("while (i < n) { work(); j++; }", False),
        ("for (int at = 0;; at += step) { if (at > n) break; }", True),
        ("for (int at = 0;; at += step) { work(); }", False),
    ],
)
def test_a_loop_may_count_in_its_body(loop, ends):
    assert has_an_end(Source(loop), 1) == ends


@pytest.mark.parametrize(
    ("loop", "ends"), [("for (i = 0; i < 9; i++)", True), ("while (1)", False)]
)
def test_the_loops_of_callers_count_and_those_of_others_do_not(loop, ends):
    helper = Source("void step() {\nwork();\n}\nvoid other() { while (1) {} }")
    main = Source(f"void twice() {{ step(); step(); }}\nint main() {{ {loop}\ntwice(); }}")
    assert has_an_end(helper, 2, [main, helper]) == ends


@pytest.mark.parametrize(
    ("step", "ends"), [("i++", True), ("i += 2", True), ("i += stride", False)]
)
def test_a_step_that_is_not_spelt_out_may_be_0(step, ends):
    assert has_an_end(Source(f"for (i = 0; i < n; {step}) f();"), 1, trusts_steps=False) == ends


def test_a_long_loop_of_calls_is_past_a_limit_and_no_mistake():
    text = "int main() {\nfor (int i = 0; i < 1000000; i++) cudaDeviceSynchronize();\n}"
    (finding,) = programs.run(Source(text), Settings(seconds=1))[0].findings
    assert (finding.kind, finding.line) == ("unsupported", 2)


def test_a_loop_inside_a_conditional_is_seen():
    text = "#if __CUDA_ARCH__ >= 800\nfor (int i = 0; i < n; i++)\nwork();\n#endif"
    assert has_an_end(Source(text), 3)
