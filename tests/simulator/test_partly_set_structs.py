"""However a struct is laid out and copied, only the use of an unset member is a finding."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import course
from course.simulator.device import simulate

# Each leaves `a` with the same members set.
COPIES = [
    "",
    "a = same(a);",
    "S b = a; b.{first} = x[1]; for (int k = 0; k < n; k++) if (x[k] > t) {{ S c = a; a = b; b = c; }}",
    "__shared__ S s[64]; s[t] = a; __syncthreads(); a = s[63 - t];",
    "S q[8]; for (int k = 0; k < n; k++) q[k] = a; a = q[t % n];",
    "for (int k = 0; k < n; k++) {{ S c = a; c.{first} = (float)c.{first} + x[k]; a = c; }}",
]
TYPES = st.sampled_from(["char", "bool", "short", "half", "int", "float", "double"])


@settings(max_examples=12)
@given(
    set_types=st.lists(TYPES, min_size=1, max_size=3),
    unset_type=TYPES,
    alignment=st.sampled_from(["", "__align__(8)", "__align__(16)"]),
    order=st.randoms(),
)
def test_copying_is_no_finding(set_types, unset_type, alignment, order):
    members = [f"{kind} m{number};" for number, kind in enumerate(set_types)]
    members.append(f"{unset_type} unset;")
    order.shuffle(members)
    start = "".join(f"a.m{number} = x[t] + {number};" for number in range(len(set_types)))
    bodies = [
        f"{copy.format(first='m0')} kept[t] = a; out[t] = (float)a.m0 + 1;" for copy in COPIES
    ]
    bodies.append("out[t] = (float)a.unset + 1;")
    text = f"""#include <cuda_fp16.h>
        struct {alignment} S {{ {" ".join(members)} }};
        __device__ S kept[64]; __device__ S same(S s) {{ return s; }}"""
    for number, body in enumerate(bodies):
        text += f"\n__global__ void k{number}(float* x, float* out, int n) {{ int t = threadIdx.x; S a; {start} {body} }}"
    code = course.compile(text)

    def causes(number):
        arguments = [np.arange(64, dtype="f4"), course.unwritten(64), 8]
        report = simulate(getattr(code, f"k{number}")[1, 64].launch(), arguments)
        return [finding.cause for finding in report.findings]

    assert [*map(causes, range(len(bodies)))] == [[]] * len(COPIES) + [["unset-variable"]]
