"""The C declarations of the routines, made from their table."""

from collections.abc import Iterable, Iterator

from course.blas import descriptors
from course.blas.call import is_list_for_groups
from course.blas.description import ALGORITHMS, CHOICES, Function, is_type
from course.blas.elements import C_TYPES
from course.blas.mixed import COMPUTE_TYPES, DATA_TYPES, MIXED
from course.blas.routines import FUNCTIONS
from course.blas.settings import SETTINGS

ENUMERATIONS = {
    "NTC": "cublasOperation_t",
    "LU": "cublasFillMode_t",
    "LR": "cublasSideMode_t",
    "NU": "cublasDiagType_t",
}
WITH_V2 = [function for function in FUNCTIONS.values() if function.has_v2]
# These have the suffix, though the legacy interface never had them.
NOT_IN_LEGACY = ("Csymv", "Zsymv", "Csyr", "Zsyr", "Csyr2", "Zsyr2")


def value_type(function: Function, name: str) -> str:
    if name in CHOICES:
        return ENUMERATIONS[CHOICES[name]]
    if name == "algo":
        return "cublasGemmAlgo_t"
    if is_type(name):
        return "cublasComputeType_t" if name == "computeType" else "cudaDataType"
    if name.startswith("stride"):
        return "long long"
    return "int64_t" if function.is_64 else "int"


def c_type(function: Function, name: str) -> str:
    if name not in function.dtypes:
        is_list = function.routine.batch == "groups" and is_list_for_groups(name)
        return f"const {value_type(function, name)}*" if is_list else value_type(function, name)
    pointer = f"{C_TYPES.get(function.dtypes[name], 'void')}*"
    if name not in function.routine.outputs:
        pointer = f"const {pointer}"
    return f"{pointer} const*" if function.takes_pointers_to(name) else pointer


def typed_parameters(function: Function, names: list[str]) -> str:
    return ", ".join(["cublasHandle_t handle", *(f"{c_type(function, x)} {x}" for x in names)])


def in_both_widths(functions: Iterable[Function]) -> Iterator[Function]:
    for function in functions:
        yield function
        if function.routine.has_64:
            yield function.in_64_bits()


def declarations() -> str:
    mixed = [row.declared(name) for name, row in MIXED.items()]
    lines = [
        f'extern "C" cublasStatus_t {each.symbol}({typed_parameters(each, each.parameters)});'
        for each in in_both_widths([*FUNCTIONS.values(), *mixed])
    ]
    lines += [older_overload(function) for function in mixed if "algo" in function.parameters]
    for name, setting in SETTINGS.items():
        for verb, kind in (("Set", setting.c_type), ("Get", f"{setting.c_type}*")):
            symbol = f"cublas{verb}{name}{'_v2' if setting.has_v2 else ''}"
            lines.append(
                f'extern "C" cublasStatus_t {symbol}(cublasHandle_t handle, {kind} value);'
            )
    return "\n".join(lines)


def older_overload(function: Function) -> str:
    """cublasGemmEx and its batched forms once took a data type as their compute type."""
    *names, _, _ = function.parameters
    parameters = typed_parameters(function, names)
    return f"""
inline cublasStatus_t {function.symbol}({parameters}, cudaDataType type, cublasGemmAlgo_t algo) {{
  cublasComputeType_t computeType;
  if (cublasStatus_t status = cublasMigrateComputeType(handle, type, &computeType)) return status;
  return {function.symbol}(handle, {", ".join(names)}, computeType, algo);
}}"""


def v2_names() -> str:
    return "\n".join(
        f"#define {function.symbol.replace('_v2', '')} {function.symbol}"
        for function in in_both_widths(WITH_V2)
    )


def is_by_value(function: Function, name: str) -> bool:
    """In the legacy interface."""
    if function.base == "crotg":
        return name == "b"
    return name in ("alpha", "beta", "c", "s") and name not in function.routine.outputs


def legacy_wrapper(function: Function) -> str:
    """No handle, letters for choices, scalars by value, and the status kept for cublasGetError."""
    parameters, passed, result = [], [], "void"
    for name in function.parameters:
        kind = c_type(function, name)
        if function.base == "trmm" and name == "B":  # it works in place
            kind = c_type(function, "C")
        if function.base == "trmm" and name in ("C", "ldc"):
            passed.append({"C": "B", "ldc": "ldb"}[name])
        elif name == "result":
            result = kind.rstrip("*")
            passed.append("&result")
        elif name in CHOICES:
            parameters.append(f"char {name}")
            passed.append(f'({kind})course_legacy::choice({name}, "{CHOICES[name]}")')
        elif is_by_value(function, name):
            parameters.append(f"{kind.rstrip('*')} {name}")
            passed.append(f"&{name}")
        else:
            parameters.append(f"{kind} {name}")
            passed.append(name)
    body = (
        f"course_legacy::status = {function.symbol}(course_legacy::handle(), {', '.join(passed)});"
    )
    if result != "void":
        body = f"{result} result = {{}}; {body} return result;"
    return f"inline {result} cublas{function.name}({', '.join(parameters)}) {{ {body} }}"


def legacy_wrappers() -> str:
    return "\n".join(legacy_wrapper(each) for each in WITH_V2 if each.name not in NOT_IN_LEGACY)


def enumerators(prefix: str, names: dict[int, str]) -> str:
    return "\n".join(f"{prefix}{name} = {value}," for value, name in names.items())


def lt_enumerations() -> str:
    lists = {
        kind.enumeration: enumerators(kind.prefix, {n: x.name for n, x in kind.attributes.items()})
        for kind in descriptors.KINDS
    }
    for name, (prefix, names) in descriptors.ENUMERATIONS.items():
        lists[name] = enumerators(prefix, names)
    return "\n".join(f"typedef enum {{\n{text}\n}} {name};" for name, text in lists.items())


def parts() -> dict[str, str]:
    """What the written headers include, by name."""
    return {
        "data_types": enumerators("CUDA_", DATA_TYPES),
        "compute_types": enumerators("CUBLAS_COMPUTE_", COMPUTE_TYPES),
        "algorithms": enumerators("CUBLAS_GEMM_", ALGORITHMS),
        "routines": declarations(),
        "v2": v2_names(),
        "legacy": legacy_wrappers(),
        "lt": lt_enumerations(),
    }
