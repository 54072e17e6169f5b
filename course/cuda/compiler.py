"""Source in, `Module` out."""

import functools
import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

from course.cuda import (
    alignment,
    first_error,
    headers,
    instrument,
    ir,
    managed,
    portability,
    toolchain,
)
from course.cuda.debuginfo import DebugInfo, Kernel, Type, Variable
from course.cuda.marks import Mark, add_marks
from course.cuda.ptx import Ptx, parse
from course.cuda.source import Source
from course.errors import CompileError, CourseError, ToolError
from course.system import cache

SIMULATED_ARCHITECTURE = 80


@dataclass(frozen=True, eq=False)
class Module:
    """The device code of one source."""

    source: Source
    ptx: Ptx  # with the checks that only the simulator understands
    kernels: tuple[Kernel, ...]
    variables: dict[str, Variable]  # by PTX symbol
    warnings: str

    def kernel(self, name: str) -> Kernel:
        found = [kernel for kernel in self.kernels if name in (kernel.name, kernel.symbol)]
        found = found or [k for k in self.kernels if k.name.partition("<")[0] == name]
        if len(found) > 1:
            choices = "; ".join(kernel.declaration for kernel in found)
            raise CourseError(f"There is more than one kernel named {name}: {choices}.")
        if not found:
            others = ", ".join(kernel.name for kernel in self.kernels)
            hint = f"It has: {others}." if others else "A kernel starts with `__global__ void`."
            raise CourseError(f"This code has no kernel named {name}. {hint}")
        return found[0]

    def variable(self, symbol: str) -> Variable:
        """The source's name and type for a PTX symbol, or plain bytes where it has none."""
        known = self.variables.get(symbol.partition("$$")[0])
        return known if known and known.name else Variable("", Type("byte", 1))


def device_flags(architecture: int | str) -> list[str]:
    return [
        *toolchain.cuda_flags(architecture),
        *["--cuda-device-only", "-O3", "-Xclang", "-disable-llvm-passes"],
        *["-g", "--cuda-noopt-device-debug", "-fno-discard-value-names"],
        *["-fdebug-compilation-dir=.", "-S", "-emit-llvm"],
    ]


@functools.cache
def headers_version() -> str:
    flags = device_flags(SIMULATED_ARCHITECTURE)
    texts = [path.read_bytes() for path in sorted(headers.WRITTEN.rglob("*.h"))]
    version = repr((flags, texts, toolchain.zig_path(), toolchain.zig_path().stat().st_size))
    return hashlib.sha256(version.encode()).hexdigest()[:16]


def precompiled_headers() -> Path:
    """Reading the CUDA headers afresh would take longer than compiling a kernel."""
    path = cache.CACHE / f"headers-{headers_version()}.pch"
    seal = cache.Seal(path.with_suffix(".json"))
    if seal.is_intact():
        return path
    with cache.rebuilding(path):
        if not seal.is_intact():
            flags = device_flags(SIMULATED_ARCHITECTURE)
            try:
                toolchain.zig([*flags, "-Xclang", "-emit-pch", "-", "-o", str(path)])
            except CompileError as error:
                raise ToolError(f"The course's headers could not be compiled.\n{error}") from None
            seal.record([path])
    return path


def flags_for(source: Source, architecture: int | str) -> list[str]:
    has_includes = "include" in source.text or "-include" in source.flags
    return [*device_flags(architecture), *(toolchain.library_flags() if has_includes else ())]


def nvcc_warnings(source: Source, code: ir.Module) -> str:
    return portability.warnings(source, code, flags_for(source, SIMULATED_ARCHITECTURE))


def front_end(source: Source, architecture: int | str) -> tuple[ir.Module, str]:
    """Unoptimised LLVM IR with full debug information, and the compiler's warnings."""
    flags = flags_for(source, architecture)
    if not (source.flags or "include" in source.text) and architecture == SIMULATED_ARCHITECTURE:
        flags += ["-Xclang", "-include-pch", "-Xclang", str(precompiled_headers())]
        flags += ["-Xclang", "-fno-validate-pch"]  # its name and its seal already do
    done = first_error.run_compiler(source, [*flags, "-", "-o", "-"])
    code = ir.Module(done.stdout)
    alignment.align_vectors(code)
    alignment.align_scalars(code)
    alignment.widen_copies(code)
    return code, toolchain.tidy_messages(done.stderr)


def optimise(code: ir.Module, architecture: int | str) -> ir.Module:
    keep_vectors = ["-mllvm", "-disable-vector-combine"]  # it would take a float4 load apart
    optimised = ir.Module(toolchain.lower(str(code), architecture, "-emit-llvm", *keep_vectors))
    alignment.widen_copies(optimised)
    return optimised


def generate(code: ir.Module, architecture: int | str) -> str:
    return toolchain.lower(str(code), architecture, "-Xclang", "-disable-llvm-passes")


@functools.lru_cache(maxsize=64)
def compile_module(source: Source) -> Module:
    code, warnings = front_end(source, SIMULATED_ARCHITECTURE)
    return finish(source, code, f"{nvcc_warnings(source, code)}\n{warnings}".strip("\n"))


@functools.lru_cache(maxsize=16)
def compile_with_marks(source: Source) -> tuple[Module, list[Mark]]:
    """For the debugger."""
    code, warnings = front_end(source, SIMULATED_ARCHITECTURE)
    marks = add_marks(code, DebugInfo(code), source)
    return finish(source, code, warnings), marks


def finish(source: Source, code: ir.Module, warnings: str) -> Module:
    debug = DebugInfo(code)
    kernels, variables = debug.kernels(), debug.variables()  # before the checks replace the records
    instrument.inline_everything(code)
    instrument.add_checks(code, debug)
    optimised = optimise(code, SIMULATED_ARCHITECTURE)
    instrument.finish_checks(optimised)
    ptx = generate(optimised, SIMULATED_ARCHITECTURE)
    return Module(source, parse(ptx, [k.symbol for k in kernels]), kernels, variables, warnings)


def ptx_for_gpu(source: Source, architecture: int | str) -> str:
    """Plain PTX for a real card. `architecture` is a number such as 80, or a name such as "90a"."""
    for_gpu = replace(source, flags=(*source.flags, "-DCOURSE_REAL_GPU"))
    code, _ = front_end(for_gpu, architecture)
    instrument.inline_everything(code)
    ptx = managed.marked(generate(optimise(code, architecture), architecture), code)
    # An explicit rounding stops the driver fusing more than the simulator did.
    return re.sub(r"(?m)^(\s*(?:add|sub|mul))(\.f(?:16|32|64))", r"\1.rn\2", ptx)
