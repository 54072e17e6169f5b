"""Whole programs that call cuBLAS and cuBLASLt: what they print is what they printed on an H100."""

import functools
import json
from pathlib import Path

import pytest

from course.blas import matmul, mixed
from course.cuda.program import build
from course.cuda.source import Source
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host.run import run_program
from course.system.child import Settings
from tests import RECORDED

PROGRAMS = Path(__file__).with_name("programs")
PRINTED = json.loads((RECORDED / "cublas-programs.json").read_text())
# Each case of mistakes.cu: the cause of its first finding, its argument, and words of its sentence.
MISTAKES = {
    "band-ld": (Cause.ILLEGAL_PARAMETER, "lda", "a row for each diagonal"),
    "band-unwritten": (Cause.UNWRITTEN_OPERAND, "A", "1 element"),
    "packed-short": (Cause.OPERAND_OVERRUN, "AP", "n(n + 1)/2 = 10"),
    "update-unwritten": (Cause.UNWRITTEN_OPERAND, "A", "10 elements"),
    "vector-in-place": (Cause.OUTPUT_OVERLAPS_INPUT, "y", "the input x"),
    "vector-strides": (Cause.OUTPUTS_OVERLAP, "y", "needs 2 elements"),
    "info-on-host": (Cause.HOST_ARGUMENT, "infoArray", "`&info`"),
    "info-on-device": (Cause.SCALAR_ON_DEVICE, "info", "whatever the pointer mode"),
    "pivots-short": (Cause.OPERAND_OVERRUN, "PivotArray", "writes 4 ints"),
    "pivots-from-0": (Cause.ILLEGAL_PARAMETER, "PivotArray", "from 1 to 2"),
    "inverse-in-place": (Cause.OUTPUT_OVERLAPS_INPUT, "C", "the input A"),
    "param-short": (Cause.OPERAND_OVERRUN, "param", "20 bytes"),
    "sizes-on-device": (Cause.SCALAR_ON_DEVICE, "the array of m", "on the host"),
    "groups-short": (Cause.POINTER_ARRAY_SHORT, "A", "2 pointers"),
    "floats-as-bfloat16": (Cause.MISTYPED_ARRAY, "A", "as bfloat16s, but it holds floats"),
    "bfloat16-as-half": (Cause.MISTYPED_ARRAY, "A", "but it holds bfloat16s"),
    "float-scalars-for-int8": (Cause.MISTYPED_SCALAR, "alpha", "the compute type"),
    "wide-overrun": (Cause.OPERAND_OVERRUN, "x", "`x` has 16 bytes"),
    "workspace-short": (Cause.OPERAND_OVERRUN, "workspace", "1,024 bytes"),
    "lt-overrun": (Cause.SIZE_IN_ELEMENTS, "A", "reads 16 floats"),
    "lt-host-matrix": (Cause.HOST_ARGUMENT, "A", "a host pointer"),
    "lt-unwritten": (Cause.UNWRITTEN_OPERAND, "C", "beta is 1"),
    "lt-output-is-input": (Cause.OUTPUT_OVERLAPS_INPUT, "D", "the input A"),
    "lt-destroyed": (Cause.BAD_HANDLE, "", "destroyed at line"),
    "lt-short-bias": (Cause.OPERAND_OVERRUN, "bias", "reads 4 floats"),
    "lt-bias-without-address": (Cause.ILLEGAL_PARAMETER, "buf", "with &"),
    "lt-device-scalar": (Cause.SCALAR_ON_DEVICE, "beta", "CUBLASLT_MATMUL_DESC_POINTER_MODE"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    @functools.cache
    def built(name):
        path = PROGRAMS / name
        source = Source(path.read_text(), str(path), folder=PROGRAMS)
        return build(source, tmp_path_factory.mktemp("program"))

    return lambda name, argument, **more: run_program(built(name), Settings([argument], **more))


@pytest.mark.parametrize("command", [each for each in PRINTED if each != "lt.cu types"])
def test_program_prints_what_it_does_on_a_gpu(run, command):
    outcome = run(*command.split())
    assert outcome.stdout.splitlines() == PRINTED[command]
    assert bool(outcome.findings) == (not command.endswith(("right", "null-C-layout")))


def test_matmul_takes_the_types_and_epilogues_that_cublas_lt_does():
    recorded = {}
    for line in PRINTED["lt.cu types"]:
        numbers, epilogues, bias = line.split(", ")
        compute, *others = map(int, numbers.split())
        scale, given, made = (mixed.DATA_TYPES[each] for each in others)
        form = f"{given} {given} {made} {made} {mixed.COMPUTE_TYPES[compute]} {scale}"
        biases = [mixed.DATA_TYPES[int(each)] for each in bias.split()[1:]]
        assert (epilogues != "epilogues") == bool(biases)
        recorded[form] = "".join(biases)
    types = {
        form: dict(zip(matmul.TYPE_PARAMETERS, form.split(), strict=True)) for form in recorded
    }
    known = {form: bias for form, bias in recorded.items() if not matmul.converts(types[form])}
    assert known == {form: matmul.bias_type(types[form]) for form in matmul.FORMS}


@pytest.mark.parametrize("case", MISTAKES)
def test_mistake_is_named(run, case):
    cause, argument, words = MISTAKES[case]
    finding = run("mistakes.cu", case).findings[0]
    assert (finding.cause, finding.argument) == (cause, argument)
    assert words in finding.sentence()


@pytest.mark.parametrize("case", ["band-corner", "one-triangle", "packed-tail", "lt-padded-rows"])
def test_what_a_routine_does_not_use_may_stay_unwritten(run, case):
    assert run("mistakes.cu", case).findings == []


@pytest.mark.parametrize(
    ("case", "name"), [("fp8", "CUDA_R_8F_E4M3"), ("lt-gradient", "CUBLASLT_EPILOGUE_DGELU")]
)
def test_what_is_not_supported_is_refused_by_name(run, case, name):
    with pytest.raises(UnsupportedError, match=name):
        run("mistakes.cu", case)


def test_trace_shows_a_band_without_its_corner(run):
    printed = run("mistakes.cu", "band-corner", trace=True).stdout
    heading = "A, 2 x 4, as cuBLAS reads it, with a row for each diagonal:"
    assert f"{heading}\n      -2  -3  -3  -2\n       0   3   0   .\n" in printed


@pytest.mark.parametrize("name", ["routines.cu", "lt.cu"])
def test_every_right_call_can_be_traced(run, name):
    outcome = run(name, "right", trace=True)
    assert outcome.findings == [] and outcome.stdout.count("afterwards") > 15
