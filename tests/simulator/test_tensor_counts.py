"""Counting mma instructions, and those that overlap a background copy."""

import re

import pytest

from course.cuda.source import Source
from course.jupyter.launchers import Result
from tests.simulator.test_findings import launch
from tests.simulator.test_tensor_findings import PRELUDE

# Two blocks of two warps. Storing the result keeps the compiler from moving the mma.
PRODUCT = "MMA(c); ((volatile float*)out)[t] = c[0];"
BODIES = {
    "none": ("out[t] = x[t];", 0, 0),
    "one a warp": (PRODUCT, 4, 0),
    "one warp of two": (f"if (t < 32) {{ {PRODUCT} }}", 2, 0),
    "a loop": (f"for (int i = 0; i < 3; i++) {{ {PRODUCT} }}", 12, 0),
    "during a copy": (f"COPY(s + t, x + t); COMMIT; {PRODUCT} WAIT(0);", 4, 4),
    "after the wait": (f"COPY(s + t, x + t); COMMIT; WAIT(0); c[0] = s[t]; {PRODUCT}", 4, 0),
    "an empty group": (f"COMMIT; {PRODUCT} WAIT(0);", 4, 0),
}


@pytest.mark.parametrize("name", BODIES)
def test_counts(name):
    body, products, overlapped = BODIES[name]
    report = launch("out += 64 * blockIdx.x; float c[4] = {};" + body, grid=2, prelude=PRELUDE)
    counts = report.counts
    assert report.findings == []
    assert (counts.tensor_products, counts.overlapped_products) == (products, overlapped)
    assert counts.store_requests == (products or 4)

    shown = Result(report.findings, lines=report.lines, source=Source(""))
    assert (f"{products} tensor products" in repr(shown)) == (products > 0)
    table = shown._repr_html_().partition('<th style="width: 1px">overlapped products')[2]
    rows = re.findall(r"<td>\d+</td><td>(\d+)</td><td>(\d+)</td>", table.partition("<th>line")[0])
    assert [sum(int(row[at]) for row in rows) for at in (0, 1)] == [products, overlapped]
