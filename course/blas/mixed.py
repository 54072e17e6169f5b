"""The Ex functions, which take void pointers and are told each type."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from course.blas.datatypes import BFLOAT16, BY_CODE
from course.blas.description import Function, is_type
from course.blas.routines import ROUTINES, function
from course.errors import UnsupportedError

# cudaDataType, in the order of its values, without the CUDA_.
DATA_TYPE_NAMES = (
    "R_32F R_64F R_16F R_8I C_32F C_64F C_16F C_8I R_8U C_8U R_32I C_32I R_32U C_32U R_16BF C_16BF "
    "R_4I C_4I R_4U C_4U R_16I C_16I R_16U C_16U R_64I C_64I R_64U C_64U "
    "R_8F_E4M3 R_8F_E5M2 R_8F_UE8M0 R_6F_E2M3 R_6F_E3M2 R_4F_E2M1"
)
DATA_TYPES = dict(enumerate(DATA_TYPE_NAMES.split()))
CODES = {  # of those that the simulator computes with
    "R_16F": "f2", "R_16BF": BFLOAT16.code, "R_32F": "f4", "R_64F": "f8",
    "C_32F": "c8", "C_64F": "c16", "R_8I": "i1", "R_32I": "i4",
}  # fmt: skip
# cublasComputeType_t, without the CUBLAS_COMPUTE_.
COMPUTE_TYPES = {
    64: "16F", 65: "16F_PEDANTIC", 68: "32F", 69: "32F_PEDANTIC", 70: "64F", 71: "64F_PEDANTIC",
    72: "32I", 73: "32I_PEDANTIC", 74: "32F_FAST_16F", 75: "32F_FAST_16BF", 77: "32F_FAST_TF32",
    78: "32F_EMULATED_16BFX9", 79: "64F_EMULATED_FIXEDPOINT",
}  # fmt: skip


def type_name(parameter: str, value: int) -> str:
    """Such as "R_32F", or for a compute type "32F". A value that has no name stays a number."""
    if parameter != "computeType":
        return DATA_TYPES.get(value, str(value))
    older = DATA_TYPES.get(value, "")[2:]  # cuBLAS still takes a data type in its place
    return older if older in COMPUTE_TYPES.values() else COMPUTE_TYPES.get(value, str(value))


def c_name(parameter: str, name: str) -> str:
    if name.lstrip("-").isdigit():
        return name
    return f"CUBLAS_COMPUTE_{name}" if parameter == "computeType" else f"CUDA_{name}"


def spelled(types: dict[str, str]) -> str:
    return ", ".join(
        f"{parameter} = {c_name(parameter, name)}" for parameter, name in types.items()
    )


def refuse_unsupported(types: dict[str, str]) -> None:
    for name in types.values():
        if name in DATA_TYPES.values() and name not in CODES:
            raise UnsupportedError(f"The simulator's cuBLAS does not support CUDA_{name} data.")


def least_change(types: dict[str, str], forms: Collection[str]) -> dict[str, str]:
    """The types that differ in the nearest of `forms`. Where it can, it changes the later ones."""

    def distance(form: str) -> tuple[int, list[bool]]:
        differs = [old != new for old, new in zip(types.values(), form.split(), strict=True)]
        return sum(differs), differs

    nearest = zip(types, min(forms, key=distance).split(), strict=True)
    return {parameter: name for parameter, name in nearest if name != types[parameter]}


def scalar_type(compute: str, output: str) -> str:
    """alpha and beta have the compute type, and are complex if the output is."""
    return f"{output[0]}_{compute.partition('_')[0]}"


@dataclass(frozen=True)
class Mixed:
    base: str
    parameters: str
    forms: list[str]  # each lists what its type parameters may be together
    letter: str = ""  # the type of its scalars, if no parameter says

    @property
    def type_parameters(self) -> list[str]:
        return [name for name in self.parameters.split() if is_type(name)]

    def declared(self, name: str) -> Function:
        """With "" as the type of each void pointer."""
        routine = replace(ROUTINES[self.base], parameters=self.parameters, legacy=False)
        dtypes = function(self.base, self.letter or "S").dtypes
        for pointer in dtypes:
            is_scaled_by_compute_type = "computeType" in self.parameters
            if self.parameter_for(pointer) or is_scaled_by_compute_type:
                dtypes[pointer] = ""
        return Function(name, self.base, routine, dtypes)

    def parameter_for(self, pointer: str) -> str:
        """The one that gives a pointer's type, if any does."""
        stem = "cs" if pointer in ("c", "s") else pointer
        return next((name for name in self.type_parameters if name[:-4] == stem), "")

    def function(self, name: str, types: dict[str, str]) -> Function:
        declared = self.declared(name)
        dtypes = dict(declared.dtypes)
        for pointer in (pointer for pointer, code in dtypes.items() if not code):
            if parameter := self.parameter_for(pointer):
                dtypes[pointer] = CODES[types[parameter]]
            else:
                dtypes[pointer] = CODES[scalar_type(types["computeType"], types["Ctype"])]
        if dtypes.get("c") in ("c8", "c16"):  # a cosine is real
            dtypes["c"] = BY_CODE[dtypes["c"]].real.code
        return replace(declared, dtypes=dtypes)


def typed(base: str, ending: str = "") -> str:
    """A routine's parameters, with a type after each matrix or vector."""
    parameters = re.sub(r"\b([ABC])\b", r"\1 \1type", ROUTINES[base].parameters)
    return re.sub(r"\b([xy])\b", r"\1 \1Type", parameters) + f" {ending}"


def forms(*patterns: str) -> list[str]:
    """Each pattern, for each type that its first word lists. A * is that type, and a + its real part."""
    return [
        f"{name} {rest}".replace("*", name).replace("+", f"R{name[1:]}").strip()
        for names, _, rest in (pattern.partition(" ") for pattern in patterns)
        for name in names.split("|")
    ]


def computed_as(kind: str, data: list[str]) -> list[str]:
    """Each of those mixtures, with each compute type of one kind: "32F" and all its relatives."""
    return [
        f"{each} {name}"
        for each in data
        for name in COMPUTE_TYPES.values()
        if name.startswith(kind)
    ]


NARROW, FULL = "R_16F|R_16BF", "R_32F|R_64F|C_32F|C_64F"
IN_FLOATS = forms(f"{NARROW} * *", f"{NARROW}|R_8I|R_32F * R_32F")
GEMM_FORMS = [
    *computed_as("32F", IN_FLOATS + forms("C_32F * *")),
    *computed_as("64F", forms("R_64F|C_64F * *")),
    *computed_as("16F", forms("R_16F * *")),
    *computed_as("32I", forms("R_8I * R_32I")),
]
GROUPED_FORMS = forms(
    f"{NARROW}|R_32F * * 32F", "R_32F * * 32F_PEDANTIC", "R_32F * * 32F_FAST_TF32", "R_64F * * 64F"
)
THREE_ALIKE = forms(f"{NARROW} * * R_32F", f"{FULL} * * *")  # and then the execution type
CHOSEN, RESULT = "computeType algo", "resultType executionType"

MIXED = {
    "GemmEx": Mixed("gemm", typed("gemm", CHOSEN), GEMM_FORMS),
    "GemmBatchedEx": Mixed("gemmBatched", typed("gemmBatched", CHOSEN), GEMM_FORMS),
    "GemmStridedBatchedEx": Mixed("gemmStridedBatched", typed("gemmStridedBatched", CHOSEN), GEMM_FORMS),
    "GemmGroupedBatchedEx": Mixed("gemmGroupedBatched", typed("gemmGroupedBatched", "computeType"), GROUPED_FORMS),
    "SgemmEx": Mixed("gemm", typed("gemm"), IN_FLOATS, "S"),
    "CgemmEx": Mixed("gemm", typed("gemm"), forms("C_32F * *"), "C"),
    "Cgemm3mEx": Mixed("gemm3m", typed("gemm"), forms("C_32F * *"), "C"),
    "CsyrkEx": Mixed("syrk", typed("syrk"), forms("C_32F *"), "C"),
    "Csyrk3mEx": Mixed("syrk", typed("syrk"), forms("C_32F *"), "C"),
    "CherkEx": Mixed("herk", typed("herk"), forms("C_32F *"), "C"),
    "Cherk3mEx": Mixed("herk", typed("herk"), forms("C_32F *"), "C"),
    "ScalEx": Mixed(
        "scal",
        "n alpha alphaType x xType incx executionType",
        forms("R_32F R_16F *", "R_32F R_16BF *", f"{FULL} * *"),
    ),
    "AxpyEx": Mixed(
        "axpy",
        "n alpha alphaType x xType incx y yType incy executionType",
        forms("R_32F R_16F R_16F *", "R_32F R_16BF R_16BF *", f"{FULL} * * *"),
    ),
    "CopyEx": Mixed("copy", typed("copy"), forms(f"{NARROW}|{FULL} *")),
    "SwapEx": Mixed("swap", typed("swap"), forms(f"{NARROW}|{FULL} *")),
    "DotEx": Mixed("dot", typed("dot", RESULT), THREE_ALIKE),
    "DotcEx": Mixed("dotc", typed("dotc", RESULT), THREE_ALIKE),
    "Nrm2Ex": Mixed("nrm2", typed("nrm2", RESULT), forms(f"{NARROW} * R_32F", f"{FULL} + +")),
    "AsumEx": Mixed("asum", typed("asum", RESULT), forms(f"{NARROW} R_32F R_32F", f"{FULL} + *")),
    "IamaxEx": Mixed("amax", typed("amax"), forms(f"{NARROW}|{FULL}")),
    "IaminEx": Mixed("amin", typed("amin"), forms(f"{NARROW}|{FULL}")),
    "RotEx": Mixed("rot", typed("rot", "csType executionType"), THREE_ALIKE + forms("C_32F|C_64F * + *")),
    "RotmEx": Mixed(
        "rotm", typed("rotm", "paramType executionType"), forms(f"{NARROW} * * R_32F", "R_32F|R_64F * * *")
    ),
}  # fmt: skip
