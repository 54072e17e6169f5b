"""The cuBLAS model against calls recorded on an H100, and against plain NumPy."""

import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course import blas
from course.blas.call import Call
from course.blas.routines import FUNCTIONS, ROUTINES
from tests import RECORDED

CALLS = json.loads(gzip.decompress((RECORDED / "cublas.json.gz").read_bytes()))


def decode(values, dtype):
    return np.array(values, np.zeros(1, dtype).real.dtype).view(dtype)


def test_the_record_is_large_and_has_every_function():
    assert len(CALLS) > 3000 and sum(call["status"] != 0 for call in CALLS) > 500
    assert {call["function"] for call in CALLS} == set(FUNCTIONS)


@pytest.mark.parametrize("base", ROUTINES)
def test_status_message_and_result_are_those_of_real_cublas(base):
    for record in (call for call in CALLS if FUNCTIONS[call["function"]].base == base):
        function = FUNCTIONS[record["function"]]
        arguments = {
            k: complex(*v) if isinstance(v, list) else v for k, v in record["arguments"].items()
        }
        memory = {
            name: decode(values, function.dtypes[name]) for name, values in record["before"].items()
        }
        illegal = Call(function, arguments).illegal()
        assert ((illegal.status, illegal.printed) if illegal else (0, "")) == (
            record["status"],
            record["printed"],
        ), arguments
        if illegal and not illegal.status:
            continue  # cuBLAS let it through, and the result is undefined
        if not illegal:
            arrays = {
                n: list(m) if function.routine.batch == "pointers" else m[0]
                for n, m in memory.items()
            }
            memory["result"] = blas.run(function, **arguments, **arrays)
        for name, values in record["after"].items():
            tolerance = 1e-6 if base == "nrm2" else 0
            np.testing.assert_allclose(
                np.ravel(memory[name]),
                decode(values, function.dtypes[name]).ravel(),
                tolerance,
                err_msg=str(arguments),
            )


@given(*[st.integers(1, 6)] * 3, st.integers(0, 3))
def test_row_major_product_by_swapping_the_operands(m, n, k, padding):
    rng = np.random.default_rng(m)
    a, b, c = (
        rng.normal(size=(m, k + padding)),
        rng.normal(size=(k, n)),
        np.full((m, n + 1), np.nan),
    )
    blas.dgemm("N", "N", n, m, k, 1, b, n, a, k + padding, 0, c, n + 1)
    np.testing.assert_allclose(c[:, :n], a[:, :k] @ b, atol=1e-14)
    assert np.isnan(c[:, n]).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lda": 1}, "parameter number 8"),
        ({"ldc": 3}, r"reaches `C\[4\]`"),
        ({"A": np.ones(4, "f4")}, "holds float32"),
        ({"A": np.ones(8)[::2]}, "no gaps"),
        ({"m": 2.0}, "whole number"),
        ({"extra": 1}, "takes"),
    ],
)
def test_bad_call_from_python(change, words):
    good = dict(
        zip(
            FUNCTIONS["Dgemm"].parameters,
            ["N", "N", 2, 2, 2, 1, np.ones(4), 2, np.ones(4), 2, 0, np.ones(4), 2],
            strict=True,
        )
    )
    with pytest.raises(blas.BlasError, match=words):
        blas.dgemm(**good | change)
