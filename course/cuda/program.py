"""Builds a whole program: for the simulator, or against NVIDIA's libraries."""

import re
import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from course.cuda import first_error, forwarding, ir, linking, scanning, sites, toolchain
from course.cuda.compiler import SIMULATED_ARCHITECTURE, Module, compile_module
from course.cuda.source import Source
from course.errors import CompileError

RUNTIME = Path(__file__).with_name("runtime")
HOST_FLAGS = [
    *["--cuda-host-only", "-O1", "-Xclang", "-disable-llvm-passes", "-fPIC", "-ffp-contract=off"],
    # Programs with these slips work when nvcc builds them, which is without optimisation.
    *[
        "-fno-strict-return",
        "-fwrapv",
        "-ftrivial-auto-var-init=zero",
        "-ftrivial-auto-var-init-max-size=8",
    ],
    *["-fno-discard-value-names", "-fdebug-compilation-dir=.", "-S", "-emit-llvm", "-", "-o", "-"],
]


@dataclass(frozen=True)
class Executable:
    path: Path
    source: Source
    module: Module | None  # None where there is no device code
    sites: list[sites.Site]
    functions: list[str]  # that are forwarded, by number
    arities: list[int]
    warnings: str
    reads_clock: bool


def has_main(text: str) -> bool:
    code = re.sub(r'//.*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"', "", text)
    return bool(re.search(r"\bmain\s*\(", code))


def whole(source: Source) -> Source:
    return replace(source, flags=(*source.flags, "-include", "course/host.h"))


def host_ir(source: Source, folder: Path, device_code: bytes, *flags: str) -> tuple[ir.Module, str]:
    (folder / "device.bin").write_bytes(device_code)
    embed = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(folder / "device.bin")]
    common = [*toolchain.cuda_flags(SIMULATED_ARCHITECTURE), *toolchain.library_flags()]
    done = first_error.run_compiler(source, [*common, *embed, *flags, *HOST_FLAGS])
    code = ir.Module(done.stdout)
    if not any(function.name == "main" for function in code.definitions):
        raise CompileError(f"{source.name} has no main() function.")
    return code, toolchain.tidy_messages(done.stderr)


def uses_cxx_library(code: ir.Module) -> bool:
    functions = {function.name for function in code.declarations} - {"__cxa_atexit"}
    variables = {variable.name for variable in code.globals if variable.is_external}
    return any(name.startswith(("_Z", "__cxa_", "__gxx")) for name in functions | variables)


def reads_clock(code: ir.Module) -> bool:
    return any(
        function.name in ("clock", "clock_gettime", "gettimeofday")
        or "now" in function.name.partition("chrono")[2]
        for function in code.declarations
    )


def link(source: Source, code: ir.Module, folder: Path, inputs: Sequence[str]) -> Path:
    code.set_debug_level("NoDebug")
    for function in code.definitions:
        function.drop_debug_records()
        function.drop_alias_tags()  # so that learners' casts between types do what they say
    compiled, program = folder / "host.o", folder / "program.exe"
    toolchain.compile_object(str(code), compiled)
    # The C++ library takes a while to build the first time, so do without it where we can.
    library = linking.CXX if uses_cxx_library(code) else linking.C
    try:
        linking.link(library, [str(compiled), *inputs], program)
    except CompileError as error:
        raise symbol_error(error, source.without_check()) from None
    return program


def symbol_error(error: CompileError, source: Source) -> CompileError:
    """The linker knows no lines, so each symbol is placed where the source first names it."""
    first_lines = {token.text: token.line for token in reversed(list(scanning.tokens(source)))}
    places = []
    for each in error.diagnostics:
        if each.symbol:
            name = re.split(r"[(<]", each.symbol)[0].split("::")[-1].split(" ")[-1]
            reason = f"Defined twice, or declared and never defined: {each.symbol}."
            places.append(
                replace(each, reason=reason, file=source.name, line=first_lines.get(name, 0))
            )
    symbols = ", ".join(each.symbol for each in places)
    reason = f"Defined twice, or declared and never defined: {symbols}."
    return CompileError(reason, file=source.name, line=places[0].line, diagnostics=places)


def build(source: Source, folder: Path) -> Executable:
    """For the simulator. The two sides compile at the same time."""
    source = whole(source)
    signs = r'__global__|__device__|__constant__|#\s*include\s*"(?!cublas|cuda_runtime)'
    may_have_kernels = re.search(signs, source.text) or any(
        f[:2] in ("-I", "-D") for f in source.flags
    )
    with ThreadPoolExecutor(1) as pool:
        device = pool.submit(compile_module, source) if may_have_kernels else None
        code, warnings = host_ir(source, folder, b"", "-g")
        all_sites = sites.mark_sites(code, toolchain.is_own_file)
        forwarded = forwarding.forward_calls(code)
        path = link(source, code, folder, [str(RUNTIME / "runtime.c")])
    return Executable(
        path,
        source,
        device.result() if device else None,
        all_sites,
        [function.name for function in forwarded],
        [len(function.parameter_types) for function in forwarded],
        warnings,
        reads_clock(code),
    )


def fat_binary(ptx: str, architecture: int) -> bytes:
    """The container in which the CUDA runtime expects device code: a header, and one PTX entry."""
    text = ptx.encode() + bytes(8 - len(ptx.encode()) % 8)
    is_ptx, version, header_size, sixty_four_bit_linux = 1, 0x101, 80, 0x11
    not_compressed, no_name, ptx_minor, ptx_major = 0, 0, 0, 8
    options_at, option_text_at, option_text_size = 64, 72, 0  # the header ends with no options
    entry = struct.pack(
        "<HHIQII", is_ptx, version, header_size, len(text), not_compressed, options_at
    )
    entry += struct.pack(
        "<HHIQQ16x", ptx_minor, ptx_major, architecture, no_name, sixty_four_bit_linux
    )
    entry += struct.pack("<QQ", option_text_at, option_text_size) + text
    magic, container_version, container_header_size = 0xBA55ED50, 1, 16
    return struct.pack("<IHHQ", magic, container_version, container_header_size, len(entry)) + entry


def build_for_gpu(
    source: Source, folder: Path, ptx: str, architecture: int, libraries: Sequence[str]
) -> Path:
    code, _ = host_ir(whole(source), folder, fat_binary(ptx, architecture))
    search_paths = [word for path in libraries for word in ("-rpath", str(Path(path).parent))]
    return link(source, code, folder, [*libraries, *search_paths])
