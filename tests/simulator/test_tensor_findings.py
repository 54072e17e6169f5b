"""Mistakes with background copies and whole-warp instructions."""

import pytest

from course.errors import UnsupportedError
from tests.simulator.test_findings import launch

PRELUDE = r"""
#define SHARED(p) "r"((unsigned)__cvta_generic_to_shared(p))
#define COPY(to, from) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: SHARED(to), "l"(from) : "memory")
#define SOME(to, from, n) asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: SHARED(to), "l"(from), "r"(n) : "memory")
#define COMMIT asm volatile("cp.async.commit_group;" ::: "memory")
#define WAIT(n) asm volatile("cp.async.wait_group " #n ";" ::: "memory")
#define MMA(c) asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};" : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(t))
#define ROWS(p) asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(n) : SHARED(p) : "memory"); out[t] = n
__shared__ __align__(16) float s[256];
#line 1
"""
MISTAKES = {
    "no wait": ("COPY(s + t, x + t); COMMIT; __syncthreads();\nout[t] = s[t];", "unfinished-copy", "since line 2"),
    "no commit": ("COPY(s + t, x + t); WAIT(0);\nout[t] = s[t];", "unfinished-copy", "`s[0]`"),
    "one group too few": ("COPY(s + t, x); COMMIT; COPY(s + 64 + t, x); COMMIT; WAIT(1);\nout[t] = s[t] + s[64 + t];", "unfinished-copy", "`s[64]`"),
    "another thread waits": ("COPY(s + t, x); COMMIT; if (t) WAIT(0); __syncthreads();\nout[t] = s[0];", "unfinished-copy", "thread 0"),
    "overwritten in flight": ("COPY(s + t, x);\ns[t] = 5;", "unfinished-copy", "writes `s[0]`"),
    "barrier before the wait": ("COPY(s + t, x + t); COMMIT; __syncthreads(); WAIT(0);\nout[t] = s[63 - t];", "race", "after the wait"),
    "refilled too soon": ("s[t] = 1; __syncthreads(); out[t] = s[63 - t];\nCOPY(s + t, x + t);", "race", "reads at line 2"),
    "source past the end": ("\nCOPY(s + t, x + 65 + t);", "out-of-bounds", "`x[128]`"),
    "short copy, misaligned": ("\nSOME(s + 4 * t, x + 1, n);", "misaligned", "multiple of 16"),
    "lanes that left": ("if (t >= 40) return; float c[4] = {};\nMMA(c); out[t] = c[0];", "barrier", "thread 40 does not"),
    "unset accumulator": ("float c[4];\nMMA(c); out[t] = c[0];", "uninitialised", "`c`"),
    "misaligned row": ("for (int i = t; i < 256; i += 64) s[i] = 0; __syncthreads();\nROWS(s + t * 5);", "misaligned", "`s[5]`"),
    "rows before the barrier": ("for (int i = t; i < 256; i += 64) s[i] = t;\nROWS(s + t * 4);", "race", "no barrier"),
}  # fmt: skip
CLEAN = {
    "own copy": "COPY(s + t, x + t); COMMIT; WAIT(0); out[t] = s[t];",
    "a warp's copies": "COPY(s + t, x + t); COMMIT; WAIT(0); __syncwarp(); out[t] = s[t ^ 1];",
    "left in flight": "s[t] = 1; COPY(s + t, x + t);",
    "short copy at the end": "SOME(s + 4 * t, x + 124, n); COMMIT; WAIT(0); out[t] = s[4 * t + 3];",
    "one warp of two": "float c[4] = {}; if (t < 32) MMA(c); out[t] = c[0];",
    "unused addresses": "if (t < 32) s[t] = 0; __syncthreads(); ROWS(s + (t % 32 < 8 ? t % 8 * 4 : 999));",
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    body, kind, words = MISTAKES[name]
    first = launch(body, prelude=PRELUDE).findings[0]
    assert (first.kind, first.line) == (kind, 3)
    assert words in first.sentence()


@pytest.mark.parametrize("name", CLEAN)
def test_clean(name):
    assert launch("out += 64 * blockIdx.x;" + CLEAN[name], grid=2, prelude=PRELUDE).findings == []


def test_part_of_a_warp():
    (finding,) = launch(
        "float c[4] = {}; MMA(c); out[t] = c[0];", block=16, prelude=PRELUDE
    ).findings
    assert "has no lane 16" in finding.message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("SOME(s, x, n - 2);", "multiple of 4"),
        ('asm volatile("mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32 {%0,%0}, {%0}, {%0}, {%0,%0};" : "+r"(n));', "m8n8k32"),
        ('asm volatile("cp.async.bulk.commit_group;");', "bulk"),
    ],
)  # fmt: skip
def test_refusals(body, words):
    with pytest.raises(UnsupportedError, match=words):
        launch(body, prelude=PRELUDE)
