"""What to do about an error, for the slips whose message would not tell a beginner."""

import re

from course.cuda import headers, left_out, scanning
from course.cuda.source import Source
from course.cuda.toolchain import Complaint, Remark, Trouble

PRINTING = re.compile(r"\b(?:cout|cerr|clog)\s*<<|\b(?:fprintf|puts|print|println)\s*\(")
CONTAINER = re.compile(r"\b(vector|map|set|list|deque)\s*<\s*\w[\w :,*<]*>|\b(string)\s+\w")
CUDA_NAME = re.compile(
    r"(?:cu(?:[A-Z]|da|blas|rand)|CU|nv|NV|wmma|__|atomic)\w*"
    r"|(?:thrust|cub|cooperative_groups)::\w+"
)
CUDA_HEADER = re.compile(r"(?:cu|nv|thrust/|cooperative_)[\w./]+")
C_HOST_FUNCTIONS = (
    "rand",
    "srand",
    "exit",
    "abort",
    "time",
    "scanf",
    "sprintf",
    "strlen",
    "calloc",
)
LIBRARY_HEADERS = {
    "iostream": "cout cerr cin endl",
    "iomanip": "setw setprecision",
    "vector": "vector",
    "string": "string to_string",
    "array": "array",
    "map": "map",
    "algorithm": "sort fill copy max_element min_element",
    "numeric": "accumulate iota",
    "memory": "unique_ptr make_unique shared_ptr make_shared",
    "random": "mt19937 uniform_real_distribution normal_distribution",
    "chrono": "chrono",
    "complex": "complex",
    "limits": "numeric_limits",
    "cfloat": "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON",
}
GROUPS_HEADERS = {
    "reduce": "reduce plus less greater bit_and bit_or bit_xor",
    "scan": "inclusive_scan exclusive_scan",
    "memcpy_async": "memcpy_async wait wait_prior",
}
USE_PRINTF = 'A kernel can print only with printf, as in `printf("%d: %f\\n", i, x[i]);`. It needs no #include.'
HOST_ONLY = (
    "That function runs only on the host, so a kernel cannot call it. "
    "Call it before the launch or after it, and pass the kernel what it needs."
)
ALWAYS = {
    Trouble.HOST_FUNCTION: HOST_ONLY,
    Trouble.OWN_HOST_FUNCTION: "To call your own function from a kernel, put `__device__` before it.",
    Trouble.HOST_VARIABLE: (
        "A kernel cannot see the host's variables. Pass the value as a parameter, or make it `constexpr`."
    ),
    Trouble.DEVICE_LAUNCH: (
        "The course does not support dynamic parallelism, in which one kernel launches another. "
        "Launch both from the host."
    ),
    Trouble.DEVICE_ONLY: (
        "Only code on the device can use that. A kernel starts with `__global__ void`, "
        "and a function that kernels call starts with `__device__`."
    ),
    Trouble.KERNEL_DECLARATION: "A kernel starts with `__global__ void`, with two underscores on each side.",
    Trouble.LAUNCH: "Launch a kernel as `name<<<blocks, threads>>>(arguments);`.",
    Trouble.VARIABLE_SIZE: (
        "In a kernel an array's size must be a constant, such as `constexpr int SIZE = 16;`. Shared "
        "memory can also be sized at the launch, with `extern __shared__`."
    ),
    Trouble.ODD_CHARACTER: (
        "This looks like a character from a word processor or a web page. Delete it, and type it again."
    ),
    Trouble.NO_AXIS: "Name an axis, which is `.x`, `.y` or `.z`, as in `threadIdx.x`.",
    Trouble.NAME_TAKEN: "CUDA or the C library already uses this name. Choose another.",
}


def advise(complaint: Complaint, place: Remark, source: Source) -> str:
    """`place` is where the learner's own code meets the error."""
    is_in_source = place.file == source.shown_name
    code = source.line(place.line).partition("//")[0] if is_in_source else ""
    is_in_kernel = is_in_source and scanning.is_in_device_code(source, place.line, place.column)
    is_unknown = complaint.trouble in (Trouble.UNKNOWN_NAME, Trouble.MISSING_HEADER)
    if is_unknown and (refusal := left_out.refusal(complaint.name)):
        return refusal
    if advice := about_thrust(complaint, code, is_in_kernel):
        return advice
    if advice := about_wmma(complaint):
        return advice
    if is_in_kernel and (advice := about_host_code_in_a_kernel(complaint, code)):
        return advice
    if re.match(r"__global__\s+(?!__launch_bounds__)\w+\s*\(", code):  # it has no `void`
        return ALWAYS[Trouble.KERNEL_DECLARATION]
    if complaint.trouble in ALWAYS:
        return ALWAYS[complaint.trouble]
    if complaint.trouble == Trouble.UNKNOWN_NAME:
        return about_unknown_name(complaint.name)
    if complaint.trouble == Trouble.MISSING_HEADER:
        return about_missing_header(complaint.name)
    if complaint.macro:
        return about_macro(complaint.macro, source)
    if re.match(r"#\s*include", code):
        is_nested = scanning.blocks_around(source, place.line, 1)
        return "Move this #include to the top, outside every function." if is_nested else ""
    if re.search(r"(?:^|[;{})])\s*#\s(?!\s*(?:define|pragma|if|el|endif|error|undef))", code):
        return "In C++ a comment starts with `//`."
    if not complaint.error.is_own:
        return (
            "The error is inside a library that this line uses. Check the types that it is given."
        )
    return ""


def about_thrust(complaint: Complaint, code: str, is_in_kernel: bool) -> str:
    said = "\n".join(remark.words for remark in (complaint.error, *complaint.candidates))
    if is_in_kernel and re.search(r"thrust::(device|cuda::par)\b", code):
        return "Inside a kernel, the course supports only the policy thrust::seq."
    is_vector_in_kernel = is_in_kernel and "device_vector" in said + code
    if is_vector_in_kernel or re.search(
        r"conversion from .*device_(ptr|vector)<.* to '[^']*\*'", said
    ):
        return (
            "Kernels and cuBLAS take plain pointers, such as `thrust::raw_pointer_cast(v.data())`."
        )
    return ""


def about_wmma(complaint: Complaint) -> str:
    error = complaint.error.words
    said = "\n".join(remark.words for remark in (complaint.error, *complaint.candidates))
    is_load_or_store = complaint.name in ("load_matrix_sync", "store_matrix_sync")
    if is_load_or_store and re.search(r"conversion from '[\w ]+(\[\d+\]|\(\*\))\[\d+\]", said):
        return (
            f"{complaint.name} takes a pointer to the tile's first element, and not a 2D array. "
            "For an array `tile`, pass `&tile[0][0]`."
        )
    is_operator = re.match("invalid operands|no viable overloaded|.* a subscript operator", error)
    if is_operator and re.search(r"'(const )?[\w:]*fragment<", said):
        return (
            "A fragment has no arithmetic of its own. Work on each thread's elements, as in "
            "`for (int i = 0; i < f.num_elements; i++) f.x[i] += 1;`, or set all with fill_fragment."
        )
    return ""


def about_host_code_in_a_kernel(complaint: Complaint, code: str) -> str:
    if PRINTING.search(code):
        return USE_PRINTF
    if container := CONTAINER.search(code):
        if container[2]:
            return "A kernel cannot use std::string. Use a `const char*`, and print it with printf."
        return (
            f"A kernel cannot use std::{container[1]}. Use an array of a fixed size, such as "
            "`float x[16];`, or pass the kernel a pointer from cudaMalloc."
        )
    if complaint.trouble == Trouble.UNKNOWN_NAME and complaint.name in C_HOST_FUNCTIONS:
        return HOST_ONLY
    if "std::" in code and complaint.is_about_cxx_library:
        return (
            "Most of the C++ library runs only on the host. In a kernel, write the steps out, "
            "or use CUDA's own functions, such as `min`, `max` and `sqrtf`."
        )
    return ""


def about_unknown_name(name: str) -> str:
    bare_name = name.removeprefix("std::")
    homes = [header for header, names in LIBRARY_HEADERS.items() if bare_name in names.split()]
    is_librarys = name != bare_name or name.isupper() or name in ("cout", "cerr", "endl", "vector")
    if homes and is_librarys:
        prefix = "" if name != bare_name or name.isupper() else f" Its full name is `std::{name}`."
        return f"Is the line `#include <{homes[0]}>` missing?{prefix}"
    if re.fullmatch(r"__(shfl(_up|_down|_xor)?|ballot|any|all)", name):
        return f"CUDA has removed it. Use `{name}_sync`, with the mask `0xffffffff` first."
    if name == "cuda":
        return "Is the #include of <cuda/barrier>, <cuda/pipeline> or <cuda/atomic> missing?"
    for part, names in GROUPS_HEADERS.items():
        if name in (f"cooperative_groups::{each}" for each in names.split()):
            return f"Is the line `#include <cooperative_groups/{part}.h>` missing?"
    if not CUDA_NAME.fullmatch(name):
        return ""
    if header := headers.header_declaring(name):
        return f"Is the line `#include <{header}>` missing?"
    return not_supported(name)


def about_missing_header(name: str) -> str:
    if (headers.WRITTEN / f"{name}.h").is_file():
        return f"Its name is `{name}.h`."
    if name.startswith("helper_"):
        return "That is in the folder Common of NVIDIA's samples. Name that folder with -I."
    return not_supported(name) if CUDA_HEADER.fullmatch(name) else ""


def not_supported(name: str) -> str:
    return f"If it is spelt right, the course does not support {name}."


def about_macro(definition: Remark, source: Source) -> str:
    code = source.line(definition.line) if definition.file == source.shown_name else ""
    if re.fullmatch(r"#\s*define\s+\w+(?:\s*=.*|\s.*;\s*)", code.partition("//")[0]):
        return (
            "A macro is pasted in as it stands, so it takes no `=` and no `;`: `#define SIZE 16`."
        )
    return ""
