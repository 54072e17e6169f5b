"""Compiles each source of a program by itself, as far as LLVM IR for the host and for the device."""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from course.cuda import compiler, first_error, ir, toolchain
from course.cuda.compiler import SIMULATED_ARCHITECTURE
from course.cuda.source import Source
from course.errors import CompileError

HOST_FLAGS = [
    *["-O1", "-Xclang", "-disable-llvm-passes", "-fPIC", "-ffp-contract=off"],
    # Programs with these slips work when nvcc builds them, which is without optimisation.
    *["-fno-strict-return", "-fwrapv"],
    "-Wuninitialized",  # since those variables are then 0, which hides the slip
    *["-ftrivial-auto-var-init=zero", "-ftrivial-auto-var-init-max-size=8"],
    *["-fno-discard-value-names", "-fdebug-compilation-dir=.", "-S", "-emit-llvm", "-", "-o", "-"],
]
DEVICE_WORDS = re.compile("__(global|device|constant|managed)__")
ALGORITHMS = re.compile(r"<(cub/|thrust/(transform|reduce|sort|scan|sequence|for_each))")
REGISTRATION = "__cudaRegisterFunction"  # clang declares it if there is anything on the device


@dataclass(frozen=True)
class Unit:
    """What a compiler keeps in an object file."""

    source: Source
    host: str
    device: str  # empty where there is no device code
    warnings: str


def whole(source: Source) -> Source:
    return replace(source, flags=("-include", "course/host.h", *source.flags))


def host_ir(source: Source, folder: Path, device_code: bytes, *flags: str) -> tuple[ir.Module, str]:
    (folder / "device.bin").write_bytes(device_code)
    embed = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(folder / "device.bin")]
    cuda = [*toolchain.cuda_flags(SIMULATED_ARCHITECTURE), "--cuda-host-only", *embed]
    return compile_host(source, [*cuda, *toolchain.library_flags(), *flags])


def compile_host(source: Source, flags: Sequence[str]) -> tuple[ir.Module, str]:
    done = first_error.run_compiler(source, [*flags, *source.host_flags, *HOST_FLAGS])
    return ir.Module(done.stdout), toolchain.tidy_messages(done.stderr)


def as_cuda(source: Source, device_code: bytes) -> tuple[ir.Module, str]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return host_ir(whole(source), Path(folder), device_code, "-g")


def as_plain(source: Source, language: str) -> tuple[ir.Module, str]:
    flags = tuple(flag for flag in source.flags if language != "c" or "=c++" not in flag)
    return compile_host(replace(source, flags=flags), [*toolchain.plain_flags(language), "-g"])


def from_c(source: Source) -> Source:
    """Our CUDA headers are C++. This keeps C's names for the linker, and its malloc without a cast."""
    ours = re.findall(r'#\s*include\s*[<"](cu\w+\.h)', source.text)
    flags = [word for name in ["course/as_c.h", *ours] for word in ("-include", name)]
    text = re.sub(
        r"(=|\breturn)(\s*(?:m|c|re)alloc\s*\()", r"\1 (course_any_pointer)\2", source.text
    )
    return replace(
        source,
        text=f'extern "C" {{\n{text}\n}}',
        first_line=source.first_line - 1,
        flags=(*source.flags, *flags, "-Wno-main"),
    )


def host_code(source: Source, device_code: bytes = b"") -> tuple[ir.Module, str]:
    """A .c or .cpp file may call CUDA, or else use CUDA's names for things of its own."""
    suffix = Path(source.name).suffix
    if suffix not in (".c", ".cc", ".cpp", ".cxx") or DEVICE_WORDS.search(source.text):
        return as_cuda(source, device_code)
    try:
        return as_plain(source, "c") if suffix == ".c" else as_cuda(source, device_code)
    except CompileError as error:
        first_failure = error
    try:
        return as_cuda(from_c(source), device_code) if suffix == ".c" else as_plain(source, "c++")
    except CompileError:
        if suffix == ".c" and re.search(r'#\s*include\s*[<"]cu', source.text):
            raise
        raise first_failure from None


def registers_device_code(host: ir.Module) -> bool:
    return any(function.name == REGISTRATION for function in host.declarations)


def device_code(source: Source) -> tuple[str, str]:
    """Its IR, and what nvcc would reject. The host's side gives the compiler's other warnings."""
    code, _ = compiler.front_end(whole(source), SIMULATED_ARCHITECTURE)
    return str(code), compiler.nvcc_warnings(whole(source), code)


def compile_unit(source: Source) -> Unit:
    """The two sides compile at the same time, if there is likely to be device code."""
    has_own_headers = source.name.endswith(".cu") and re.search(
        r'#\s*include\s*"(?!cu)', source.text
    )
    is_likely = (
        has_own_headers or DEVICE_WORDS.search(source.text) or ALGORITHMS.search(source.text)
    )
    with ThreadPoolExecutor(1) as pool:
        device = pool.submit(device_code, source) if is_likely else None
        host, warnings = host_code(source)
        if not device and registers_device_code(host):
            device = pool.submit(device_code, source)
        code, rejected = device.result() if device else ("", "")
    return Unit(source, str(host), code, f"{rejected}\n{warnings}".strip("\n"))


def compile_units(sources: Sequence[Source]) -> list[Unit]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            return list(pool.map(compile_unit, sources))
        finally:
            pool.shutdown(cancel_futures=True)  # after an error, the rest are not needed
