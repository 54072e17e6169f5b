"""Builds a whole program: for the simulator, or against NVIDIA's libraries."""

import contextlib
import functools
import re
import struct
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from course.cuda import headers, sites, toolchain
from course.cuda.compiler import SIMULATED_ARCHITECTURE, Module, compile_module
from course.cuda.source import Source
from course.errors import CompileError, ToolError
from course.system import waiting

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
    functions: list[str]
    arities: list[int]
    warnings: str
    reads_clock: bool


def has_main(text: str) -> bool:
    code = re.sub(r'//.*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\])*"', "", text)
    return bool(re.search(r"\bmain\s*\(", code))


def whole(source: Source) -> Source:
    return replace(source, flags=(*source.flags, "-include", "course/host.h"))


def host_ir(source: Source, folder: Path, device_code: bytes, *flags: str) -> tuple[str, str]:
    source.check_size()
    (folder / "device.bin").write_bytes(device_code)
    embed = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(folder / "device.bin")]
    common = [
        *toolchain.cuda_flags(SIMULATED_ARCHITECTURE),
        *toolchain.library_flags(),
        *source.flags,
    ]
    done = toolchain.zig([*common, *embed, *flags, *HOST_FLAGS], source.numbered())
    if not re.search(r"(?m)^define .*@main\(", done.stdout):
        raise CompileError(f"{source.name} has no main() function.")
    return done.stdout, toolchain.tidy_messages(done.stderr)


@contextlib.contextmanager
def first_link(language: str, seconds: int) -> Iterator[None]:
    """It builds the library. Others wait for it, or each would do the same work."""
    built = toolchain.zig_cache() / f"built {language} for {toolchain.TARGET}"
    if not built.exists():
        from filelock import FileLock

        showing = waiting.building(f"the {language} library", seconds, lambda: True)
        with showing, FileLock(f"{built}.lock"):
            if not built.exists():
                yield
                built.touch()
                return
    yield


def link(ir: str, folder: Path, inputs: Sequence[str]) -> Path:
    # Learners' casts between types should do what they say, so drop the alias analysis.
    ir = re.sub(r", !tbaa(?:\.struct)? !\d+", "", ir)
    ir = ir.replace("emissionKind: FullDebug", "emissionKind: NoDebug")
    ir = re.sub(r"(?m)^\s+#dbg_.*\n", "", ir)
    code, program = folder / "host.o", folder / "program.exe"
    toolchain.zig(
        [
            "clang",
            *toolchain.clang_target(),
            "-O1",
            "-fPIC",
            "-w",
            "-c",
            "-x",
            "ir",
            "-",
            "-o",
            str(code),
        ],
        ir,
    )
    # The C++ library takes a while to build the first time, so do without it where we can.
    uses_cxx = re.search(r'(?m)^declare .*@"?(_Z|__cxa_(?!atexit)|__gxx)|^@_Z.* = external', ir)
    # Left to itself, zig builds that library on one of two cores.
    options = ["-target", toolchain.TARGET, "-j8", "-OReleaseSmall", "-fstrip"]
    options += ["-lc++" if uses_cxx else "-lc", f"-femit-bin={program}"]
    try:
        with first_link("C++", 20) if uses_cxx else first_link("C", 5):
            toolchain.zig(["build-exe", *options, str(code), *inputs], seconds=900)
    except CompileError as error:
        missing = re.findall(r"(?:undefined|duplicate)(?: hidden)? symbol: (.*)", str(error))
        if not missing:  # not the program's fault, so it must not become a failed verdict
            raise ToolError(f"The linker failed. Try `course doctor`.\n{error}") from None
        raise CompileError(
            f"Defined twice, or declared and never defined: {', '.join(missing)}."
        ) from None
    return program


@functools.cache
def is_own_file(name: str) -> bool:
    libraries = toolchain.zig_path().parent, headers.WRITTEN, headers.generated()
    return bool(name) and not any(map(Path(name).is_relative_to, libraries))


def build(source: Source, folder: Path) -> Executable:
    """For the simulator. The two sides compile at the same time."""
    source = whole(source)
    signs = r'__global__|__device__|__constant__|#\s*include\s*"(?!cublas|cuda_runtime)'
    may_have_kernels = re.search(signs, source.text) or any(
        f[:2] in ("-I", "-D") for f in source.flags
    )
    with ThreadPoolExecutor(1) as pool:
        device = pool.submit(compile_module, source) if may_have_kernels else None
        ir, warnings = host_ir(source, folder, b"", "-g")
        host = sites.instrument(ir, is_own_file)
        path = link(host.ir, folder, [str(RUNTIME / "runtime.c")])
    reads_clock = bool(
        re.search(r"(?m)^declare .*@(clock|clock_gettime|gettimeofday|\w*chrono\w*now\w*)\(", ir)
    )
    return Executable(
        path,
        source,
        device.result() if device else None,
        host.sites,
        host.functions,
        host.arities,
        warnings,
        reads_clock,
    )


def fat_binary(ptx: str, architecture: int) -> bytes:
    """The container in which the CUDA runtime expects device code: a header, and one PTX entry."""
    text = ptx.encode() + bytes(8 - len(ptx.encode()) % 8)
    is_ptx, version, size, sixty_four_bit_linux = 1, 0x101, 80, 0x11
    entry = struct.pack(
        "<HHIQIIHHIQQ16xQQ",
        is_ptx,
        version,
        size,
        len(text),
        0,
        64,
        0,
        8,
        architecture,
        0,
        sixty_four_bit_linux,
        72,
        0,
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry + text)) + entry + text


def build_for_gpu(
    source: Source, folder: Path, ptx: str, architecture: int, libraries: Sequence[str]
) -> Path:
    ir, _ = host_ir(whole(source), folder, fat_binary(ptx, architecture))
    return link(
        ir,
        folder,
        [*libraries, *(word for path in libraries for word in ("-rpath", str(Path(path).parent)))],
    )
