"""Builds a whole program: for the simulator, or against NVIDIA's libraries."""

import re
import struct
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from course.cuda import (
    compiler,
    forwarding,
    ir,
    joining,
    linking,
    managed,
    objects,
    sites,
    toolchain,
)
from course.cuda.compiler import Module
from course.cuda.debuginfo import DebugInfo
from course.cuda.link_errors import symbol_error
from course.cuda.source import LineIn, Source
from course.cuda.units import compile_units, host_code
from course.errors import CompileError, CourseError

RUNTIME = Path(__file__).with_name("runtime")
CLOCKS = (
    *("clock", "clock_gettime", "gettimeofday", "timespec_get", "getrusage", "omp_get_wtime"),
    *("QueryPerformanceCounter", "mach_absolute_time"),
)
Input = Source | Path  # a path leads to an object file or a static library


@dataclass(frozen=True)
class Executable:
    path: Path
    source: Source  # the one with main()
    module: Module | None  # None where there is no device code
    sites: list[sites.Site]
    functions: list[str]  # that are forwarded, by number
    arities: list[int]
    warnings: str
    reads_clock: bool
    sources: tuple[Source, ...]


def has_main(text: str) -> bool:
    code = re.sub(r'//.*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"', "", text)
    return bool(re.search(r"\bmain\s*\(", code))


def uses_cxx_library(code: ir.Module) -> bool:
    functions = {function.name for function in code.declarations} - {"__cxa_atexit"}
    variables = {variable.name for variable in code.globals if variable.is_external}
    return any(name.startswith(("_Z", "__cxa_", "__gxx")) for name in functions | variables)


def reads_clock(code: ir.Module) -> bool:
    return any(
        function.name in CLOCKS or "now" in function.name.partition("chrono")[2]
        for function in code.declarations
    )


def link(sources: Sequence[Source], code: ir.Module, folder: Path, inputs: Sequence[str]) -> Path:
    code.set_debug_level("NoDebug")
    for function in code.definitions:
        function.drop_debug_records()
        function.drop_alias_tags()  # so that learners' casts between types do what they say
    compiled, program = folder / "host.o", folder / "program.exe"
    toolchain.compile_object(str(code), compiled)
    # The C++ library takes a while to build the first time, so do without it where we can.
    library = linking.CXX if uses_cxx_library(code) else linking.C
    if any(function.name.startswith(("__kmpc_", "omp_")) for function in code.declarations):
        inputs = [*inputs, str(RUNTIME / "openmp.c")]
    try:
        linking.link(library, [str(compiled), *inputs], program)
    except CompileError as error:
        raise symbol_error(error, sources) from None
    return program


def gather(inputs: Sequence[Input], folder: Path) -> objects.Compiled:
    """Compile the sources, and add what is wanted of the object files and libraries."""
    found = objects.read([each for each in inputs if isinstance(each, Path)], folder)
    fresh = compile_units([each for each in inputs if isinstance(each, Source)])
    kept = [replace(unit, warnings="") for unit in found.units]  # those were shown when it was made
    found.units = objects.with_needed([*fresh, *kept], found.spare, found.native)
    return found


def source_of_main(code: ir.Module, sources: Sequence[Source]) -> Source:
    debug = DebugInfo(code)
    if "main" not in debug.subprograms:
        names = " and ".join(source.name for source in sources) or "This program"
        raise CompileError(f"{names} {'have' if sources[1:] else 'has'} no main() function.")
    file = debug.file(debug.subprograms["main"])
    return next((source for source in sources if source.shown_name == file), sources[0])


def naming_files(all_sites: list[sites.Site], module: Module | None) -> list[sites.Site]:
    """Where a program's code is in several files, a bare number would not say which line is meant."""
    files = {site.file for site in all_sites if site.line}
    files |= {kernel.file for kernel in module.kernels} if module else set()
    if len(set(filter(toolchain.is_own_file, files))) < 2:
        return all_sites
    return [replace(site, line=LineIn.of(site.line, site.file)) for site in all_sites]


def build(
    first: Input, folder: Path, others: Sequence[Input] = (), finds_unset: bool = False
) -> Executable:
    """For the simulator. With `finds_unset`, the program tells of variables that it reads too soon."""
    found = gather([first, *others], folder)
    if not found.units:
        raise CourseError("None of these files was compiled by `course nvcc`. Give the sources.")
    sources = [unit.source for unit in found.units]
    code, device_code = joining.join(found.units)
    has_main_here = any(function.name == "main" for function in code.definitions)
    source = source_of_main(code, sources) if has_main_here or not found.native else sources[0]
    managed.redirect(code, managed.SIMULATED_LOOK_UP)
    with ThreadPoolExecutor(1) as pool:
        device = pool.submit(compiler.finish, source, device_code, "") if device_code else None
        all_sites = sites.mark_sites(code, toolchain.is_own_file, finds_unset)
        forwarded = forwarding.forward_calls(code)
        path = link(sources, code, folder, [*map(str, found.native), str(RUNTIME / "runtime.c")])
    module = device.result() if device else None
    return Executable(
        path,
        source,
        module,
        naming_files(all_sites, module) if source.folder or sources[1:] else all_sites,
        [function.name for function in forwarded],
        [len(function.parameter_types) for function in forwarded],
        "\n".join(unit.warnings for unit in found.units if unit.warnings),
        reads_clock(code),
        tuple(sources),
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


def build_for_gpu(binaries: Mapping[Source, bytes], folder: Path, libraries: Sequence[str]) -> Path:
    """Each source comes with its own device code, as nvcc has it by default."""
    sources = list(binaries)
    hosts = [host_code(source, binary)[0] for source, binary in binaries.items()]
    code = joining.join_hosts(hosts, [source.name for source in sources])
    source_of_main(code, sources)
    managed.redirect(code, managed.GPU_LOOK_UP)
    search_paths = [word for path in libraries for word in ("-rpath", str(Path(path).parent))]
    return link(sources, code, folder, [*libraries, *search_paths])
