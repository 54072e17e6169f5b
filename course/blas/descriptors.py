"""cuBLASLt's descriptors: the attributes of each kind, and the names of their values."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from course.blas.description import CHOICES

BYTE, SHORT, INT, LONG, POINTER = "b", "h", "i", "q", "q"  # as `struct` spells them
UNSET, FULL_FILL = -1, 2


class Attribute(NamedTuple):
    name: str
    format: str = INT
    default: int = 0
    is_fixed: bool = False  # the simulator supports only the default

    @property
    def size(self) -> int:
        return struct.calcsize(self.format)


@dataclass(frozen=True)
class Kind:
    stem: str  # its functions are cublasLt, this, and a verb
    noun: str
    enumeration: str
    prefix: str
    attributes: dict[int, Attribute]

    @property
    def defaults(self) -> dict[str, int]:
        return {attribute.name: attribute.default for attribute in self.attributes.values()}


def fixed(format: str, names: dict[int, str]) -> dict[int, Attribute]:
    return {number: Attribute(name, format, is_fixed=True) for number, name in names.items()}


def plain(format: str, names: dict[int, str], default: int = 0) -> dict[int, Attribute]:
    return {number: Attribute(name, format, default) for number, name in names.items()}


LAYOUT = Kind("MatrixLayout", "matrix layout", "cublasLtMatrixLayoutAttribute_t", "CUBLASLT_MATRIX_LAYOUT_", {
    **plain(INT, {0: "TYPE", 1: "ORDER", 8: "BATCH_MODE"}),
    **plain(LONG, {2: "ROWS", 3: "COLS", 4: "LD", 6: "STRIDED_BATCH_OFFSET"}),
    5: Attribute("BATCH_COUNT", default=1),
    **fixed(LONG, {7: "PLANE_OFFSET"}),
})  # fmt: skip
OPERATION = Kind("MatmulDesc", "matmul descriptor", "cublasLtMatmulDescAttributes_t", "CUBLASLT_MATMUL_DESC_", {
    **plain(INT, {0: "COMPUTE_TYPE", 1: "SCALE_TYPE", 2: "POINTER_MODE", 3: "TRANSA", 4: "TRANSB", 5: "TRANSC"}),
    6: Attribute("FILL_MODE", default=FULL_FILL, is_fixed=True),
    7: Attribute("EPILOGUE", default=1),
    **plain(POINTER, {8: "BIAS_POINTER", 11: "EPILOGUE_AUX_POINTER"}),
    **plain(LONG, {10: "BIAS_BATCH_STRIDE", 12: "EPILOGUE_AUX_LD", 13: "EPILOGUE_AUX_BATCH_STRIDE"}),
    14: Attribute("ALPHA_VECTOR_BATCH_STRIDE", LONG),
    15: Attribute("SM_COUNT_TARGET"),
    **plain(INT, {22: "EPILOGUE_AUX_DATA_TYPE", 26: "BIAS_DATA_TYPE"}, default=UNSET),
    25: Attribute("FAST_ACCUM", BYTE),
    **fixed(POINTER, {17: "A_SCALE_POINTER", 18: "B_SCALE_POINTER", 19: "C_SCALE_POINTER", 20: "D_SCALE_POINTER"}),
    **fixed(POINTER, {21: "AMAX_D_POINTER", 23: "EPILOGUE_AUX_SCALE_POINTER", 24: "EPILOGUE_AUX_AMAX_POINTER"}),
    **fixed(POINTER, {36: "D_OUT_SCALE_POINTER", 38: "EMULATION_DESCRIPTOR"}),
    **fixed(INT, {31: "A_SCALE_MODE", 32: "B_SCALE_MODE", 33: "C_SCALE_MODE", 34: "D_SCALE_MODE"}),
    **fixed(INT, {35: "EPILOGUE_AUX_SCALE_MODE", 37: "D_OUT_SCALE_MODE"}),
})  # fmt: skip
# These two choose among a GPU's kernels, so the simulator only keeps their values.
PREFERENCE = Kind("MatmulPreference", "preference", "cublasLtMatmulPreferenceAttributes_t", "CUBLASLT_MATMUL_PREF_", {
    **plain(INT, {0: "SEARCH_MODE", 9: "MAX_WAVES_COUNT"}),
    1: Attribute("MAX_WORKSPACE_BYTES", LONG),
    3: Attribute("REDUCTION_SCHEME_MASK", default=7),
    **plain(INT, {n: f"MIN_ALIGNMENT_{x}_BYTES" for n, x in enumerate("ABCD", start=5)}, default=256),
    12: Attribute("IMPL_MASK", LONG, default=-1),
})  # fmt: skip
ALGORITHM = Kind("MatmulAlgoConfig", "algorithm", "cublasLtMatmulAlgoConfigAttributes_t", "CUBLASLT_ALGO_CONFIG_", {
    **plain(INT, {0: "ID", 1: "TILE_ID", 3: "REDUCTION_SCHEME", 4: "CTA_SWIZZLING"}),
    **plain(INT, {5: "CUSTOM_OPTION", 6: "STAGES_ID"}),
    2: Attribute("SPLITK_NUM", default=1),
    **plain(SHORT, {7: "INNER_SHAPE_ID", 8: "CLUSTER_SHAPE_ID"}),
})  # fmt: skip
KINDS = (LAYOUT, OPERATION, PREFERENCE, ALGORITHM)

OPS = dict(enumerate(CHOICES["trans"]))
ORDERS = {0: "COL", 1: "ROW", 2: "COL32", 3: "COL4_4R2_8C", 4: "COL32_2R_4R4"}
POINTER_MODES = {
    0: "HOST", 1: "DEVICE", 2: "DEVICE_VECTOR", 3: "ALPHA_DEVICE_VECTOR_BETA_ZERO", 4: "ALPHA_DEVICE_VECTOR_BETA_HOST",
}  # fmt: skip
EPILOGUES = {
    1: "DEFAULT", 2: "RELU", 4: "BIAS", 6: "RELU_BIAS", 32: "GELU", 36: "GELU_BIAS",
    130: "RELU_AUX", 134: "RELU_AUX_BIAS", 160: "GELU_AUX", 164: "GELU_AUX_BIAS",
    136: "DRELU", 152: "DRELU_BGRAD", 192: "DGELU", 208: "DGELU_BGRAD", 256: "BGRADA", 512: "BGRADB",
}  # fmt: skip
TILES = (
    "UNDEFINED 8x8 8x16 16x8 8x32 16x16 32x8 8x64 16x32 32x16 64x8 32x32 32x64 64x32 32x128 64x64 128x32 "
    "64x128 128x64 64x256 128x128 256x64 64x512 128x256 256x128 512x64"
)
ENUMERATIONS = {  # the prefix and the names of each
    "cublasLtOrder_t": ("CUBLASLT_ORDER_", ORDERS),
    "cublasLtPointerMode_t": ("CUBLASLT_POINTER_MODE_", POINTER_MODES),
    "cublasLtEpilogue_t": ("CUBLASLT_EPILOGUE_", EPILOGUES),
    "cublasLtMatmulTile_t": ("CUBLASLT_MATMUL_TILE_", dict(enumerate(TILES.split()))),
}
