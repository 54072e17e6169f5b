"""Reads names and types, which PTX has lost, from the debug information in LLVM IR."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from course.blas.datatypes import DATA_TYPES
from course.cuda import ir

SHORT_NAMES = {row.c_name: row.word for row in DATA_TYPES if not row.is_complex}
NUMBER_KINDS = {"float": "f", "signed": "i", "signed_char": "i", "boolean": "b"}
STRUCT_DTYPES = {row.word: row.code for row in DATA_TYPES if row.struct}
STRUCT_DTYPES |= {f"complex<{row.real.word}>": row.code for row in DATA_TYPES if row.is_complex}
# LLVM's integers have no sign, so each is taken for the signed type.
IR_TYPES = {row.llvm: (row.word, row.size) for row in DATA_TYPES if row.dtype.kind in "fci"}
IR_TYPES["%struct.float4"] = ("float4", 16)


@dataclass(frozen=True)
class Type:
    name: str
    size: int
    dtype: str | None = None  # NumPy's name for it, where there is one
    target: "Type | None" = None  # what a pointer points at
    shape: tuple[int, ...] = ()  # of an array; the other fields describe one element
    const: bool = False
    members: tuple["Member", ...] = ()  # of a struct, where they were asked for

    @property
    def is_struct(self) -> bool:
        """A complex number is one too."""
        return self.dtype is None or self.dtype.startswith("c")

    @property
    def is_fragment(self) -> bool:
        """One of WMMA's, or an array of them."""
        return self.name.startswith("fragment<nvcuda::wmma::")

    def __str__(self) -> str:
        if self.target:
            return f"{self.target}*"
        return f"const {self.name}" if self.const else self.name


class Member(NamedTuple):
    name: str
    offset: int
    type: Type


VOID = Type("void", 1)


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    line: int = 0

    @property
    def size(self) -> int:
        return self.type.size * math.prod(self.type.shape)


def pointers_in(name: str, offset: int, kind: Type) -> Iterator[Member]:
    """Each pointer in a value, with the type that it points at."""
    if kind.target and not kind.shape:
        yield Member(name, offset, kind.target)
    for member in () if kind.shape else kind.members:
        path = f"{name}.{member.name}".strip(".")  # either may have no name
        yield from pointers_in(path, offset + member.offset, member.type)


@dataclass(frozen=True)
class Kernel:
    name: str
    symbol: str
    parameters: tuple[Variable, ...]
    file: str
    line: int

    @property
    def declaration(self) -> str:
        return f"{self.name}({', '.join(f'{p.type} {p.name}' for p in self.parameters)})"


def flags_of(node: dict[str, str]) -> set[str]:
    return set(node.get("flags", "").split(" | "))


class DebugInfo:
    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self.node, self.members = module.metadata.fields, module.metadata.members

    @functools.cached_property
    def subprograms(self) -> dict[str, str]:
        """The key of each function that the module defines, by its symbol."""
        return {f.name: key for f in self.module.definitions if (key := f.subprogram)}

    def file(self, key: str) -> str:
        node = self.node(key)
        return self.node(node["file"])["filename"] if "file" in node else ""

    def is_parameter(self, key: str) -> bool:
        return "arg" in self.node(key)

    def return_type(self, symbol: str) -> Type | None:
        if symbol not in self.subprograms:
            return None
        signature = self.node(self.node(self.subprograms[symbol])["type"])
        types = self.members(signature["types"])
        return self.type(types[0]) if types else None

    def type(self, key: str, expand: bool = False) -> Type:
        if key == "null":
            return VOID
        node = self.node(key)
        tag, size = node.get("tag", "").removeprefix("DW_TAG_"), int(node.get("size", 0)) // 8
        name = SHORT_NAMES.get(node.get("name", ""), node.get("name", "struct"))
        if "encoding" in node:
            kind = NUMBER_KINDS.get(node["encoding"].removeprefix("DW_ATE_"), "u")
            return Type(name, size, f"{kind}{size}" if size <= 8 else None)
        if "baseType" not in node:
            members = tuple(self.fields(node["elements"])) if expand and "elements" in node else ()
            return Type(name, size or 1, STRUCT_DTYPES.get(name), members=members)
        if tag == "ptr_to_member_type":
            return Type("pointer", size)
        if tag in ("pointer_type", "reference_type", "rvalue_reference_type"):
            return Type("pointer", 8, "u8", target=self.type(node["baseType"]))
        base = self.type(node["baseType"], expand)
        if tag == "array_type":
            counts = [self.node(rank).get("count", "") for rank in self.members(node["elements"])]
            shape = tuple(int(count) if count.isdigit() else 0 for count in counts)
            return replace(base, shape=shape + base.shape)
        if tag == "typedef" and base.name == "struct":
            return replace(base, name=name)
        return replace(base, const=True) if tag == "const_type" else base

    def fields(self, key: str) -> Iterator[Member]:
        for node in map(self.node, self.members(key)):
            has_own_bytes = not {"DIFlagBitField", "DIFlagStaticMember"} & flags_of(node)
            if node.get("tag") == "DW_TAG_member" and has_own_bytes:
                kind = self.type(node["baseType"], expand=True)
                yield Member(node.get("name", ""), int(node.get("offset", 0)) // 8, kind)

    def variable(self, key: str, expand: bool = False) -> Variable:
        node = self.node(key)
        return Variable(
            node.get("name", ""), self.type(node["type"], expand), int(node.get("line", 0))
        )

    def referent(self, key: str) -> Type | None:
        """What a variable refers to, if it is a reference."""
        node = self.node(self.node(key)["type"])
        while node.get("tag") in ("DW_TAG_typedef", "DW_TAG_restrict_type"):
            node = self.node(node["baseType"])
        is_reference = node.get("tag", "").endswith("reference_type")
        return self.type(node["baseType"], expand=True) if is_reference else None

    def global_keys(self) -> dict[ir.Global, str]:
        """The key of each global variable that has one."""
        attached = {variable: variable.attachment("dbg") for variable in self.module.globals}
        return {variable: self.node(key)["var"] for variable, key in attached.items() if key}

    def kernels(self) -> tuple[Kernel, ...]:
        kernels = [function for function in self.module.definitions if function.is_kernel]
        return tuple(self.kernel(k.name, key) for k in kernels if (key := k.subprogram))

    def kernel(self, symbol: str, key: str) -> Kernel:
        node = self.node(key)
        names = self.members(node["retainedNodes"]) if "retainedNodes" in node else []
        parameters = tuple(
            self.variable(name, expand=True) for name in names if self.is_parameter(name)
        )
        return Kernel(node["name"], symbol, parameters, self.file(key), int(node["line"]))

    def variables(self) -> dict[str, Variable]:
        """Every variable that may end up in memory, by its PTX symbol."""
        keys = self.global_keys()
        found = {variable.name: self.variable(key, expand=True) for variable, key in keys.items()}
        # A check of an index names its array by the key, wherever the array is.
        found |= {local_symbol(key): self.variable(key) for key in keys.values()}
        for function in self.module.definitions:
            for record in function.instructions("#dbg_declare"):
                key = record.declaration.variable
                found[local_symbol(key)] = self.variable(key)
        # `extern __shared__` arrays have no debug information.
        for variable in self.module.globals:
            if variable.is_shared and variable.is_external:
                shape, element = ir.array_shape(variable.type)
                if shape[:1] == (0,):
                    is_known = len(shape) == 1 and element in IR_TYPES
                    name, size = IR_TYPES[element] if is_known else ("char", 1)
                    found[variable.name] = Variable(variable.name, Type(name, size))
        return found


def local_symbol(key: str) -> str:
    return f"__local_{key.lstrip('!')}"


def number_of(key: str) -> int:
    """The checks name a variable by the number of its debug information."""
    return int(key.removeprefix("!"))
