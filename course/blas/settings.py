"""What a handle remembers. Each row is a cublasSet and a cublasGet function."""

from collections.abc import Container
from typing import NamedTuple

ANY_INT = range(-(2**31), 2**31)


class Setting(NamedTuple):
    c_type: str
    legal: Container[int] = ANY_INT
    default: int = 0
    has_v2: bool = False


SETTINGS = {
    "PointerMode": Setting("cublasPointerMode_t", range(2), has_v2=True),
    "MathMode": Setting("cublasMath_t", range(32)),
    "AtomicsMode": Setting("cublasAtomicsMode_t", range(2)),
    "SmCountTarget": Setting("int", range(2**31)),
    "EmulationStrategy": Setting("cublasEmulationStrategy_t", range(3)),
    "EmulationSpecialValuesSupport": Setting("cudaEmulationSpecialValuesSupport", default=0xFFFF),
    "FixedPointEmulationMantissaControl": Setting("cudaEmulationMantissaControl", range(2)),
    "FixedPointEmulationMaxMantissaBitCount": Setting("int", range(2**31)),
    "FixedPointEmulationMantissaBitOffset": Setting("int"),
}
