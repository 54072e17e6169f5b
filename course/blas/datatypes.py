"""The types of number, each described once: what C, NumPy, LLVM, PTX and cuBLAS call it."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class DataType:
    code: str  # NumPy's: the kind of number, then its size in bytes
    word: str  # in messages
    c_names: tuple[str, ...]  # the first is the one that NVIDIA's headers use
    llvm: str
    ptx: str = ""  # none if it is not one number in one register
    letter: str = ""  # in the names of cuBLAS routines: the S of Sgemm

    @property
    def c_name(self) -> str:
        return self.c_names[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.code)

    @property
    def size(self) -> int:
        return self.dtype.itemsize

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "iu"

    @property
    def is_complex(self) -> bool:
        return self.dtype.kind == "c"

    @property
    def struct(self) -> str:
        """The name of the struct that holds it, if C++ lacks it as a built-in type."""
        return self.llvm.partition("%struct.")[2]

    @property
    def real(self) -> "DataType":
        """The type of its real part."""
        return BY_CODE[f"f{self.size // 2}"] if self.is_complex else self


DATA_TYPES = (
    DataType("f2", "half", ("__half", "half"), "%struct.__half", "f16", "H"),
    DataType("f4", "float", ("float",), "float", "f32", "S"),
    DataType("f8", "double", ("double",), "double", "f64", "D"),
    DataType("c8", "float2", ("cuComplex", "cuFloatComplex", "float2"), "%struct.float2", "", "C"),
    DataType("c16", "double2", ("cuDoubleComplex", "double2"), "%struct.double2", "", "Z"),
    DataType("i1", "char", ("char", "signed char", "int8_t"), "i8", "s8"),
    DataType("i2", "short", ("short", "int16_t"), "i16", "s16"),
    DataType("i4", "int", ("int", "int32_t"), "i32", "s32"),
    DataType("i8", "long long", ("long long", "int64_t", "ptrdiff_t"), "i64", "s64"),
    DataType("u1", "unsigned char", ("unsigned char", "uint8_t"), "i8", "u8"),
    DataType("u2", "unsigned short", ("unsigned short", "uint16_t"), "i16", "u16"),
    DataType("u4", "unsigned", ("unsigned int", "unsigned", "uint", "uint32_t"), "i32", "u32"),
    DataType("u8", "unsigned long long", ("unsigned long long", "uint64_t", "size_t", "uintptr_t"), "i64", "u64"),
    DataType("b1", "bool", ("bool",), "i8"),
)  # fmt: skip

BY_CODE = {row.code: row for row in DATA_TYPES}
BY_LETTER = {row.letter: row for row in DATA_TYPES if row.letter}
# NumPy has no such number, so an array of them is one of plain pairs of bytes.
BFLOAT16 = DataType("V2", "bfloat16", ("__nv_bfloat16", "nv_bfloat16"), "%struct.__nv_bfloat16")
# What cuBLAS routines compute with, and the int that amax and amin give.
BLAS_TYPES = (*BY_LETTER.values(), BY_CODE["i4"], BFLOAT16)

DTYPES_BY_C_NAME = {name: row.dtype for row in DATA_TYPES for name in row.c_names}
# A long has 4 bytes on Windows and 8 elsewhere, so it belongs to no one row.
DTYPES_BY_C_NAME |= {"long": np.dtype("long"), "unsigned long": np.dtype("ulong")}


def dtype_named(c_name: str) -> np.dtype[Any] | None:
    """The dtype of a C type of number, with or without `const`. Any other type gives None."""
    words = [word for word in c_name.split() if word != "const"]
    if len(words) > 1 and words[-1] == "int":  # `long long int` is `long long`
        words.pop()
    return DTYPES_BY_C_NAME.get(" ".join(words).removeprefix("std::"))
