"""Warns of code that clang takes and nvcc rejects. It still runs, and an answer is not failed for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from course.cuda import first_error, ir, scanning, toolchain
from course.cuda.debuginfo import DebugInfo
from course.cuda.source import ALL_IS_CUDA, CHECK, EXTENDED_LAMBDA, RELAXED_CONSTEXPR, Source
from course.cuda.toolchain import Complaint, Remark, Trouble

# With these, clang too keeps constexpr functions on the host, and warpSize out of constants.
STRICT = ["-Xclang", "-fno-cuda-host-device-constexpr", "-DCOURSE_AS_STRICT_AS_NVCC", "-w"]
WORTH_A_STRICT_PASS = re.compile(
    r"\bconstexpr\s+(?:[\w:<>&*]+\s+)*\w+\s*\("
    r"|\bnumeric_limits\b|(?:\[|\bconst\w*\b.*|static_assert.*|<[\w ,]*)\bwarpSize\s*[]>;,)*/+-]"
    r"|/\s*warpSize\s*]"
)
ALLOWED_ON_THE_DEVICE = ("move", "forward", "begin", "end", "size", "initializer_list")
UNSIGNED_TYPE = re.compile(r"uint(?:8|16|32|64|ptr)_t")
# None of these declares those types, with gcc's C library.
WITHOUT_STDINT = re.compile(
    r"c?(?:stdio|stdlib|math|string|time|assert|float|limits|stddef)(?:\.h)?|sys/time\.h"
    r"|cuda_runtime(?:_api)?\.h|cuda_fp16\.h|device_launch_parameters\.h"
)


def warnings(source: Source, code: ir.Module, flags: Sequence[str]) -> str:
    """`code` is the device's, and `flags` are those that made it."""
    if "-w" in source.flags:
        return ""
    debug = DebugInfo(code)
    remarks = [*host_arrays(source, code, debug), *undeclared_type(source.without_check())]
    remarks += missing_options(source)
    if WORTH_A_STRICT_PASS.search(source.text) or calls_cxx_library(code, debug):
        remarks += strict_errors(source, flags)
    once = {remark.words: remark for remark in reversed(remarks) if remark.file != CHECK}
    ordered = sorted(once.values(), key=lambda remark: (remark.file, remark.line))
    return "\n".join(
        line for remark in ordered for line in first_error.describe("warning", remark, source)
    )


def rejected(file: str, line: int, column: int, why: str) -> Remark:
    return Remark(file, line, column, f"nvcc rejects this: {why}")


def undeclared_type(source: Source) -> Iterator[Remark]:
    included = re.findall(r'#\s*include\s*[<"]([^>"\n]*)', source.text)
    is_declared = not all(map(WITHOUT_STDINT.fullmatch, included))
    if is_declared or not UNSIGNED_TYPE.search(source.text):
        return
    if re.search(rf"(?:typedef[^;]*|using\s+|define\s+){UNSIGNED_TYPE.pattern}", source.text):
        return
    for token in scanning.tokens(source):
        if UNSIGNED_TYPE.fullmatch(token.text):
            why = f"'{token.text}' needs the line `#include <cstdint>`"
            yield rejected(source.shown_name, token.line, token.column, why)
            return


def missing_options(source: Source) -> Iterator[Remark]:
    """Only a file has a command line for nvcc."""
    wants_cu = not source.name.endswith(".cu") and ALL_IS_CUDA not in source.flags
    previous = ""
    for token in scanning.tokens(source) if source.folder else []:
        place = source.shown_name, token.line, token.column
        if token.text == "__global__" and wants_cu:
            yield rejected(*place, "a kernel belongs in a .cu file. Rename it, or add -x cu")
        is_lambda = previous == "]" and token.text in ("__host__", "__device__")
        lacks_option = is_lambda and EXTENDED_LAMBDA not in source.flags
        if lacks_option and not scanning.is_in_device_code(source, token.line, token.column):
            yield rejected(*place, "a lambda for the device needs --extended-lambda")
        is_attribute = previous == token.text == "]"  # as after [[nodiscard]]
        previous = "" if is_attribute else token.text


def calls_cxx_library(code: ir.Module, debug: DebugInfo) -> bool:
    return any("libcxx" in Path(debug.file(key)).parts for key in debug.subprograms.values())


def strict_errors(source: Source, flags: Sequence[str]) -> Iterator[Remark]:
    # Our cuda::std is the C++ library under another name, and nvcc lets a kernel call its own.
    relaxed = RELAXED_CONSTEXPR in source.flags or re.search("cuda(/|::)std", source.text)
    strict = [*flags, *source.flags, *STRICT[2 if relaxed else 0 :], "-ferror-limit=0"]
    failure = first_error.failure_of([*strict, "-fsyntax-only", "-"], source.numbered())
    for complaint in toolchain.complaints(failure) if failure else []:
        if complaint.error.is_own and (why := reason(complaint)):
            error = complaint.error
            yield replace(rejected(error.file, error.line, error.column, why), quote=error.quote)


def reason(complaint: Complaint) -> str:
    name = complaint.name
    if name in ALLOWED_ON_THE_DEVICE or name.partition("<")[0] in ALLOWED_ON_THE_DEVICE:
        return ""
    if complaint.trouble == Trouble.OWN_HOST_FUNCTION:
        return f"'{name}' is a host function, constexpr or not. Put `__host__ __device__` before it"
    if complaint.trouble == Trouble.HOST_FUNCTION:
        return (
            f"the C++ library's '{name}' is a host function. Use CUDA's own, such as `min`, "
            "`fmaxf` or `FLT_MAX`, or give nvcc --expt-relaxed-constexpr"
        )
    if "warpSize" in complaint.quoted_names:
        return "'warpSize' is not a constant. Use `constexpr int WARP_SIZE = 32;`"
    return ""


def host_arrays(source: Source, code: ir.Module, debug: DebugInfo) -> Iterator[Remark]:
    """clang copies the host's constant arrays to the device, where it needs them."""
    arrays = {
        variable.value: found[1]
        for variable in code.globals
        if variable.is_local and variable.type.startswith("[")
        if (found := re.fullmatch(r"_ZL\d+(\w+?)(?:\.const)?", variable.name))
        if is_declared_for_the_host(found[1], source)
    }
    for function in code.definitions if arrays else []:
        for instruction in function.instructions():
            used = arrays.keys() & set(instruction.global_names)
            if used and instruction.location and function.subprogram:
                place = debug.node(instruction.location)
                why = (
                    f"'{arrays[min(used)]}' is an array on the host, const or not. "
                    "Put `__constant__` before its declaration"
                )
                file = debug.file(function.subprogram)
                yield rejected(file, int(place["line"]), int(place.get("column", 1)), why)


def is_declared_for_the_host(name: str, source: Source) -> bool:
    """A macro before the type might stand for `__constant__`, so only plain words count."""
    start = r"(?:^|[;}])\s*(?:static\s+)?const(?:expr)?\s+(?:(?:unsigned|long|const)\s+)*(?!__)\w+"
    found = re.search(rf"(?m){start}\s+{name}\s*\[", source.text)
    return bool(found and not source.text[: found.start()].rstrip().endswith("__"))
