"""The C declarations of the routines, made from their table."""

from course.blas.routines import C_TYPES, CHOICES, FUNCTIONS, MIXED, Function, mixed_parameters

ENUMERATIONS = {
    "NTC": "cublasOperation_t",
    "LU": "cublasFillMode_t",
    "LR": "cublasSideMode_t",
    "NU": "cublasDiagType_t",
}
SCALARS = ("alpha", "beta")
IN_LEGACY = [function for function in FUNCTIONS.values() if function.symbol.endswith("_v2")]


def c_type(function: Function, name: str) -> str:
    if name in CHOICES:
        return ENUMERATIONS[CHOICES[name]]
    if name not in function.dtypes:
        return "long long" if name.startswith("stride") else "int"
    pointer = f"{C_TYPES[function.dtypes[name]]}*"
    if name not in function.routine.outputs:
        pointer = f"const {pointer}"
    is_pointer_array = function.routine.batch == "pointers" and name not in SCALARS
    return f"{pointer} const*" if is_pointer_array else pointer


def declarations() -> str:
    lines = []
    for function in FUNCTIONS.values():
        parameters = ", ".join(f"{c_type(function, name)} {name}" for name in function.parameters)
        lines.append(
            f'extern "C" cublasStatus_t {function.symbol}(cublasHandle_t handle, {parameters});'
        )
    return "\n".join(lines + [mixed_declaration(name) for name in MIXED])


def mixed_declaration(name: str) -> str:
    """cublasGemmEx and its batched forms, with the older overload whose compute type is a data type."""
    function = FUNCTIONS[f"S{MIXED[name]}"]
    kinds = {
        each: "cudaDataType"
        if each.endswith("type")
        else c_type(function, each).replace("float", "void")
        for each in mixed_parameters(name)
        if each not in ("computeType", "algo")
    }
    start = "cublasHandle_t handle, " + "".join(f"{kind} {each}, " for each, kind in kinds.items())
    chosen = (
        "type == CUDA_R_16F ? CUBLAS_COMPUTE_16F : "
        "type == CUDA_R_64F || type == CUDA_C_64F ? CUBLAS_COMPUTE_64F : "
        "type == CUDA_R_32I ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F"
    )
    return f"""
extern "C" cublasStatus_t {name}({start}cublasComputeType_t computeType, cublasGemmAlgo_t algo);
inline cublasStatus_t {name}({start}cudaDataType type, cublasGemmAlgo_t algo) {{
  return {name}(handle, {", ".join(kinds)}, {chosen}, algo);
}}"""


def v2_names() -> str:
    return "\n".join(f"#define cublas{function.name} {function.symbol}" for function in IN_LEGACY)


def legacy_wrapper(function: Function) -> str:
    """No handle, letters for choices, scalars by value, and the status kept for cublasGetError."""
    parameters, passed, result = [], [], "void"
    for name in function.parameters:
        kind = c_type(function, name)
        if function.base == "trmm" and name in ("C", "ldc"):  # it works in place
            passed.append({"C": f"({kind})B", "ldc": "ldb"}[name])
        elif name == "result":
            result = kind.rstrip("*")
            passed.append("&result")
        elif name in CHOICES:
            parameters.append(f"char {name}")
            passed.append(f'({kind})course_legacy::choice({name}, "{CHOICES[name]}")')
        else:
            parameters.append(f"{kind.rstrip('*') if name in SCALARS else kind} {name}")
            passed.append(f"&{name}" if name in SCALARS else name)
    body = (
        f"course_legacy::status = {function.symbol}(course_legacy::handle(), {', '.join(passed)});"
    )
    if result != "void":
        body = f"{result} result = {{}}; {body} return result;"
    return f"inline {result} cublas{function.name}({', '.join(parameters)}) {{ {body} }}"


def legacy_wrappers() -> str:
    return "\n".join(map(legacy_wrapper, IN_LEGACY))
