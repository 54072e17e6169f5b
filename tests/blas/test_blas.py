"""The cuBLAS model against calls recorded on an H100, and against plain NumPy."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course import blas
from course.blas.call import Call, is_list_for_groups
from course.blas.description import SCALARS, op
from course.blas.elements import to_elements, to_numbers
from course.blas.mixed import MIXED
from course.blas.routines import FUNCTIONS, ROUTINES
from tests import RECORDED
from tests.recorders.blas_calls import NO_INTEGER, UNTOUCHED, decode, function_of

CALLS = json.loads(gzip.decompress((RECORDED / "cublas.json.gz").read_bytes()))
ACCEPTED_TYPES = json.loads((RECORDED / "cublas-types.json").read_text())
ROUNDED = ("nrm2", "rotg", "crotg", "rotmg")
FACTORISED = ("getrf", "getri", "matinv", "geqrf", "gels")


def call_of(record):
    function = function_of(record["function"], record.get("form", ""), "is_64" in record)
    arguments = record["arguments"].items()
    return Call(function, {k: complex(**v) if isinstance(v, dict) else v for k, v in arguments})


def is_erratic(call):
    """Calls that cuBLAS does not check, so that their status depends on the kernel that it picks."""
    function, count = call.function, call.arguments.get("batchCount", 1)
    if function.base.startswith("gemv") and function.routine.batch:
        return count < 0 or any(
            problem.parameter in ("lda", "trans") for problem in call.problems()
        )
    if function.base == "getrsBatched":
        return count <= 0
    if function.name in MIXED and function.dtypes.get("C") == "c8" and call.p.k == 0:
        return True
    return "algo" in function.parameters and count < 0


def through_the_python_interface(call, memory):
    """Returns the scalars that it gives."""
    function = call.function
    arguments = {name: 0 for name in function.parameters if not function.only_stores(name)}
    arguments |= call.arguments
    arguments |= {k: list(v) if function.takes_pointers_to(k) else v[0] for k, v in memory.items()}
    if call.is_a_group:
        function = replace(function, routine=replace(function.routine, batch="groups"))
        arguments |= {"group_size": arguments.pop("batchCount"), "group_count": 1}
        arguments |= {k: [v] for k, v in arguments.items() if is_list_for_groups(k)}
    results = blas.run(function, **arguments)
    names = [name for name in function.routine.outputs if name in SCALARS]
    return dict(zip(names, results if len(names) > 1 else [results], strict=False))


def check_results(call, record):
    function, after = call.function, record["after"]
    memory = {k: decode(v, function.dtypes[k]) for k, v in record["before"].items()}
    for name, value in through_the_python_interface(call, memory).items():
        entries = value if isinstance(value, list) else [value]
        memory[name] = to_elements(
            [UNTOUCHED if x is None else x for x in entries], function.dtypes[name]
        )
    is_singular = set(np.ravel(after.get("infoArray", 0))) - {0, NO_INTEGER}
    for name in ["infoArray"] if is_singular else after:  # the rest is then undefined
        ours, theirs = memory[name], decode(after[name], function.dtypes[name])
        relative, absolute = (2e-3, 1e-4) if function.base.startswith(FACTORISED) else (0, 0)
        relative = 1e-5 if function.base in ROUNDED else relative
        ours, theirs = to_numbers(ours).ravel(), to_numbers(theirs).ravel()
        assert np.allclose(ours, theirs, relative, absolute, equal_nan=True), (name, record)


def test_the_record_is_large_and_has_every_function():
    assert len(CALLS) > 10000 and sum(call["status"] != 0 for call in CALLS) > 2000
    assert {call["function"] for call in CALLS} == {*FUNCTIONS, *MIXED}
    assert sum(is_erratic(call_of(record)) for record in CALLS) < len(CALLS) / 40


@pytest.mark.parametrize("name", [*ROUTINES, *MIXED])
def test_status_message_and_result_are_those_of_real_cublas(name):
    names = {each.name for each in FUNCTIONS.values() if each.base == name} or {name}
    for record in (record for record in CALLS if record["function"] in names):
        call = call_of(record)
        if is_erratic(call):
            continue
        illegal = call.illegal()
        ours = (illegal.status, illegal.printed) if illegal else (0, "")
        assert ours == (record["status"], record.get("printed")), record
        if not illegal:
            check_results(call, record)
        elif "info" in record["after"]:
            assert [illegal.info] == record["after"]["info"], record


@pytest.mark.parametrize("name", MIXED)
def test_an_ex_function_takes_the_types_that_cublas_does(name):
    accepted = set(ACCEPTED_TYPES[name])
    if "rk" in name:  # these never look at Ctype, and write complex floats whatever it is
        accepted = {form for form in accepted if form.endswith("C_32F")}
    assert set(MIXED[name].forms) == accepted


@given(*[st.integers(1, 6)] * 2, *[st.integers(0, 6)] * 2)
def test_band_storage_stands_for_the_matrix_with_those_diagonals(m, n, kl, ku):
    rng = np.random.default_rng(m)
    dense, x, y = (
        np.triu(np.tril(rng.normal(size=(m, n)), ku), -kl),
        rng.normal(size=n),
        np.zeros(m),
    )
    band = np.full((kl + ku + 1, n), np.nan, order="F")
    for i, j in np.argwhere(dense):
        band[ku + i - j, j] = dense[i, j]
    blas.dgbmv("N", m, n, kl, ku, 1, band, len(band), x, 1, 0, y, 1)
    np.testing.assert_allclose(y, dense @ x, atol=1e-13)


def test_a_huge_size_costs_nothing_where_alpha_is_0():
    c = np.ones(4)
    blas.dgemm("N", "T", 2, 2, 2**60, 0, None, 2, None, 2, 3, c, 2)
    assert c.tolist() == [3] * 4


@given(st.integers(1, 40), st.sampled_from("NTC"))
def test_a_factorised_matrix_solves_its_system(n, trans):
    rng = np.random.default_rng(n)
    a = rng.normal(size=(n, n)) + 1j * rng.normal(size=(n, n))
    lu, b, pivots = a.copy("F"), np.ones(n, complex), np.zeros(n, "i4")
    blas.zgetrf_batched(n, [lu], n, pivots, np.zeros(1, "i4"), 1)
    assert blas.zgetrs_batched(trans, n, 1, [lu], n, pivots, [b], n, 1) == 0
    np.testing.assert_allclose(op(a, trans) @ b, 1, atol=1e-9)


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
