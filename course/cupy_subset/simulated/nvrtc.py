"""How CuPy's compiler, NVRTC, differs from nvcc. It has CUDA's headers, and no C or C++ library."""

import re
from dataclasses import replace

from course.cuda import scanning
from course.cuda.source import Source
from course.errors import CompileError

INCLUDE = r"(?m)^[ \t]*#[ \t]*include[ \t]*<([^>\n]*)>"
HOST_HEADER = r"\w+|(?:std\w+|math|string|float|limits|assert|time|cuda|cublas\w*)\.h"
# Up to the last #include, and any directives that follow it
OPENING_DIRECTIVES = r"(?s)\A(?:.*#\s*include[^\n]*\n)?(?:\s*#(?:[^\n\\]|\\.)*\n)*"
STAND_INS = {
    "INFINITY": "__int_as_float(0x7f800000)",
    "NAN": "__int_as_float(0x7fffffff)",
    "M_PI": "3.141592653589793",
    "FLT_MAX": "3.402823466e38f",
    "INT_MAX": "2147483647",
    "uint": "unsigned",
    **{"int8_t": "signed char", "int16_t": "short", "int32_t": "int", "int64_t": "long long"},
    **{"uint8_t": "unsigned char", "uint16_t": "unsigned short", "uint32_t": "unsigned"},
    "uint64_t": "unsigned long long",
}
# Some that NVRTC 13.0's built-in header uses. It is read after the options and before the code.
NAMES_IN_ITS_HEADER = "T a b depth height length p size type value w width x y z"


def refuse_clashing_macros(options: list[str]) -> None:
    for name in (each[2:].partition("=")[0] for each in options if each.startswith("-D")):
        if name in NAMES_IN_ITS_HEADER.split():
            raise CompileError(
                f"The option -D{name} replaces a name in the header of CuPy's compiler, NVRTC. "
                "Choose another name, or #define it in the code."
            )


def refuse_the_hosts_library(source: Source) -> None:
    includes = list(re.finditer(INCLUDE, source.text))
    for found in (each for each in includes if re.fullmatch(HOST_HEADER, each[1])):
        raise CompileError(
            f"CuPy's compiler, NVRTC, cannot open <{found[1]}>. Leave that line out: a kernel has "
            "printf, assert and the maths functions without it.",
            file=source.name,
            line=source.first_line + source.text.count("\n", 0, found.start()),
        )
    if includes:  # which may declare any of these
        return
    for token in (each for each in scanning.tokens(source) if each.text in STAND_INS):
        declaration = rf"(?:typedef[^;]*|using\s+|define\s+){token.text}\b|\b{token.text}\s*=[^=]"
        if not re.search(declaration, " ".join([source.prelude, source.text])):
            raise CompileError(
                f"CuPy's compiler, NVRTC, does not know {token.text}, which is from the C library. "
                f"Write `{STAND_INS[token.text]}` in its place.",
                file=source.name,
                line=token.line,
            )


def with_all_on_the_device(source: Source) -> Source:
    """For NVRTC a function needs no __device__. Each line keeps its number."""
    [directives] = re.findall(OPENING_DIRECTIVES, source.text)
    begin, end = (f'_Pragma("clang force_cuda_host_device {word}")' for word in ("begin", "end"))
    rest = source.text.removeprefix(directives)
    return replace(source, text=f"{directives}{begin} {rest}\n{end}")
