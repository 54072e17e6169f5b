"""Compiles the text of a RawKernel or a RawModule, and says what is in it."""

import contextlib
import re
from dataclasses import replace
from typing import Any

import numpy as np

from course.cuda import nvcc
from course.cuda.compiler import Module, compile_module
from course.cuda.source import START_OF_CHECK, Source
from course.cupy_subset.simulated.nvrtc import (
    refuse_clashing_macros,
    refuse_the_hosts_library,
    with_all_on_the_device,
)
from course.device.launch import MAX_THREADS
from course.errors import CompileError, UnsupportedError

NAME = "kernel.cu"
INSTANCE = "course_instance_"
USEFUL_OPTION = r"-[DUI]\w.*|-I[./].*|--?std=c\+\+\d\d|-w"
IDLE_OPTION = r"--?(?:use_fast_math|lineinfo|generate-line-info|G|O\d|(?:arch|gpu-architecture|maxrregcount)=\w+)"


def source_of(code: str, options: list[str], user_code: Source | None) -> Source:
    # nvcc has options that read files, which an answer must not make its grader do.
    for option in (
        each for each in options if not re.fullmatch(f"{USEFUL_OPTION}|{IDLE_OPTION}", each)
    ):
        raise UnsupportedError(f"The course's subset of CuPy has no option {option} for kernels.")
    source = Source(code, NAME)
    if user_code and code.strip() and code in user_code.text:
        lines_before = user_code.text.partition(code)[0].count("\n")
        source = Source(code, user_code.name, user_code.first_line + lines_before)
    # As a flag, a macro such as m would change the course's own headers.
    macros = [each[2:].partition("=") for each in options if each.startswith("-D")]
    prelude = "".join(
        f"#define {name} {value if equals else 1}\n" for name, equals, value in macros
    )
    others = [each for each in options if re.fullmatch(USEFUL_OPTION, each) and each[1] != "D"]
    return nvcc.parse(others).with_flags(replace(source, prelude=prelude))


def compiled(unit: list[Any], user_code: Source | None) -> Module:
    code, options, expressions, backend = unit
    options = [re.sub("^(-[DU]) ", r"\1", each) for each in options]
    source = source_of(code, options, user_code)
    source.check_size()
    if found := re.search(r"#\s*include\s*[<\"](cupy/[\w/.]*)", code):
        raise UnsupportedError(f"The course's subset of CuPy has no header {found[1]}.")
    if backend == "nvrtc":
        refuse_clashing_macros(options)
        refuse_the_hosts_library(source)
    # A kernel's address makes the compiler build it, and tells us its symbol.
    instances = [
        f"__device__ void* {INSTANCE}{number} = (void*){expression};"
        for number, expression in enumerate(expressions)
    ]
    flags = (*source.flags, "-fgpu-flush-denormals-to-zero")  # as CuPy compiles
    ending = START_OF_CHECK + "\n".join(instances) if instances else ""
    source = replace(source, text=code + ending, flags=flags)
    try:
        return compile_module(source)
    except CompileError:
        if backend == "nvrtc":
            with contextlib.suppress(CompileError):
                return compile_module(with_all_on_the_device(source))
        raise


def variables_of(module: Module) -> dict[str, str]:
    """The symbol of each __device__ and __constant__ variable that holds only numbers."""
    return {
        module.variable(symbol).name: symbol
        for symbol, data in module.ptx.data.items()
        if data.space in ("global", "const") and module.variable(symbol).name and not data.pointers
    }


def contents(module: Module, expressions: list[str]) -> dict[str, Any]:
    data = module.ptx.data

    def facts(symbol: str) -> dict[str, Any]:
        entry = module.ptx.entries[symbol]
        shared = sum(data[name].size for name in entry.symbols if data[name].space == "shared")
        threads = entry.max_threads or MAX_THREADS
        return {"symbol": symbol, "shared_size_bytes": shared, "max_threads_per_block": threads}

    symbols = {kernel.symbol: kernel.symbol for kernel in module.kernels}
    for number, expression in enumerate(expressions):
        [(_, symbols[expression], _)] = data[f"{INSTANCE}{number}"].pointers
    return {
        "kernels": {name: facts(symbol) for name, symbol in symbols.items()},
        "mangled": [k.name.partition("<")[0] for k in module.kernels if k.name != k.symbol],
        "variables": {
            name: np.frombuffer(data[symbol].initial.ljust(data[symbol].size, b"\0"), np.uint8)
            for name, symbol in variables_of(module).items()
        },
    }
