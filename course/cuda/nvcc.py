"""Reads a command line that was written for nvcc."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from course.cuda import saving
from course.cuda.source import (
    ALL_IS_CUDA,
    EXTENDED_LAMBDA,
    RELAXED_CONSTEXPR,
    Source,
    decode_source,
    read_source,
)
from course.errors import CourseError, UnsupportedError

COMPILED_SUFFIXES = (".o", ".obj", ".a", ".lib", ".so", ".dylib")
# nvcc's long names for the options below that do something. It takes any with one dash or two.
SHORT_NAMES = {
    "output-file": "o", "include-path": "I", "define-macro": "D", "undefine-macro": "U",
    "pre-include": "include", "system-include": "isystem", "library": "l", "library-path": "L",
    "compiler-options": "Xcompiler", "compile": "c", "device-c": "dc", "device-w": "dw",
    "device-link": "dlink", "disable-warnings": "w", "output-directory": "odir",
    "dependency-output": "MF", "dependency-target-name": "MT", "options-file": "optf",
    "relaxed-constexpr": "expt-relaxed-constexpr", "version": "V",
}  # fmt: skip
TAKE_A_VALUE = "o I D U include isystem l L Xcompiler std default-stream odir MF MT optf run-args x"
# These choose a card or tune the code, and the simulator has no use for them.
IDLE_WITH_A_VALUE = """arch gpu-architecture code gpu-code gencode generate-code rdc
relocatable-device-code maxrregcount Xptxas ptxas-options Xlinker linker-options Xnvlink
nvlink-options Xcudafe Xfatbin ccbin compiler-bindir cudart cudadevrt m machine t threads ftz fmad
prec-div prec-sqrt optimize dopt Werror diag-suppress diag-warn diag-error keep-dir split-compile
ftemplate-depth ftemplate-backtrace-limit static-global-template-stub compress-mode"""
IDLE = re.compile(
    r"""
    O\w* | [gG] | ggdb | pg | v | verbose | profile | debug | device-debug | lineinfo | generate-line-info
    | m64 | use_fast_math | res-usage | resource-usage | keep | save-temps
    | src-in-ptx | source-in-ptx | restrict | dlto | lto | link | extra-device-vectorization
    | allow-unsupported-compiler | forward-unknown-[\w-]+ | (no-)?display[_-]error[_-]number
    | W.+ | f[\w=,.+-]+ | m(arch|tune|cpu)=.+ | m(avx|sse|fma)[\w.]* | pthread | pipe | pedantic | static.*
    """,
    re.VERBOSE,
)
OTHER_PRODUCTS = "ptx cubin fatbin cuda E preprocess M MM shared optix-ir ltoir"
# What a program calls in these is the simulator's, even where NVIDIA's toolkit is installed.
OUR_LIBRARIES = re.compile(r"cu(da|dart|dadevrt|blas|blasLt|rand|libos)(_static)?|nv\w+")


class Product(Enum):
    PROGRAM = auto()
    OBJECTS = auto()
    LIBRARY = auto()
    DEVICE_LINK = auto()  # which has nothing to do, since all device code is joined at the end


PRODUCTS = {
    **dict.fromkeys(["c", "dc", "dw"], Product.OBJECTS),
    "lib": Product.LIBRARY,
    "dlink": Product.DEVICE_LINK,
}


@dataclass
class Command:
    files: list[str] = field(default_factory=list)
    product: Product = Product.PROGRAM
    output: Path | None = None
    output_folder: Path = Path()
    flags: list[str] = field(default_factory=list)  # for clang
    host_flags: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    library_folders: list[Path] = field(default_factory=list)
    dependency_flags: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)  # for the program
    runs: bool = False
    asks_version: bool = False

    def with_flags(self, source: Source) -> Source:
        flags = (*source.flags, *self.flags)
        return replace(source, flags=flags, host_flags=tuple(self.host_flags))

    def open(self, name: str) -> Source | Path:
        if name == "-":
            return self.with_flags(decode_source(sys.stdin.buffer.read(), "<stdin>"))
        path = Path(name)
        if path.suffix in COMPILED_SUFFIXES or saving.is_saved(path):
            return path
        return self.with_flags(read_source(path))

    def inputs(self) -> list[Source | Path]:
        """Each source, and the path of each object file and library."""
        files = [self.open(name) for name in dict.fromkeys(self.files)]
        own = [name for name in dict.fromkeys(self.libraries) if not OUR_LIBRARIES.fullmatch(name)]
        places = [folder / f"lib{name}.a" for name in own for folder in self.library_folders]
        return [*files, *filter(Path.is_file, places)]


def parse(words: Sequence[str]) -> Command:
    command = Command()
    read(command, iter(words))
    return command


def read(command: Command, words: Iterator[str]) -> None:
    for word in words:
        if word == "-" or not word.startswith("-"):
            command.files.append(word)
            continue
        name, has_value, value = word.lstrip("-").partition("=")
        name = SHORT_NAMES.get(name, name)
        if name in (*TAKE_A_VALUE.split(), *IDLE_WITH_A_VALUE.split()):
            following = value if has_value else next(words, None)
            if following is None and name != "Werror":
                raise CourseError(f"{word} needs a value after it.")
            if name == "Werror" and following and following[0] == "-":  # then it is gcc's
                read(command, iter([following, *words]))
            if name in ("ccbin", "compiler-bindir") and Path(following or "").stem == "course":
                next(words, None)  # a Makefile has passed on CXX="course nvcc"
            take_value(command, name, following or "")
        elif take_switch(command, name) or IDLE.fullmatch(word.lstrip("-")):
            pass
        elif name in OTHER_PRODUCTS.split():
            raise UnsupportedError(
                f"The course does not support {word}. It makes only programs, object files and "
                "static libraries."
            )
        elif word[1:2] in tuple("IDUlLo"):
            take_value(command, word[1], word[2:])
        else:
            raise CourseError(f"{word} is not an option that the course or its nvcc knows.")


def take_switch(command: Command, name: str) -> bool:
    if name in PRODUCTS:
        command.product = PRODUCTS[name]
    elif name in ("fopenmp", "openmp"):
        command.host_flags.append("-fopenmp")
    elif name in ("MD", "MMD", "MP"):
        command.dependency_flags.append("-MP" if name == "MP" else "-MMD")
    elif name == "expt-relaxed-constexpr":
        command.flags.append(RELAXED_CONSTEXPR)
    elif name in ("extended-lambda", "expt-extended-lambda"):
        command.flags.append(EXTENDED_LAMBDA)
    elif name == "w":
        command.flags.append("-w")
    elif name == "run":
        command.runs = True
    elif name == "V":
        command.asks_version = True
    else:
        return False
    return True


def take_value(command: Command, name: str, value: str) -> None:
    if name in ("I", "isystem"):
        if not Path(value, "cuda_runtime.h").exists():  # the toolkit's headers are not for clang
            command.flags.append(f"-I{value}")
    elif name in ("D", "U"):
        command.flags.append(f"-{name}{value}")
    elif name == "include":
        command.flags += ["-include", value]
    elif name == "std":  # our headers need C++17, which takes nearly all older code
        command.flags += [f"-std=c++{value[-2:]}"] if value.endswith(("+20", "+2a", "+23")) else []
    elif name == "default-stream":
        command.flags += ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"] if value == "per-thread" else []
    elif name == "x":
        command.flags += [ALL_IS_CUDA] if value == "cu" else []
    elif name == "o":
        command.output = Path(value)
    elif name == "odir":
        command.output_folder = Path(value)
    elif name == "l":
        command.libraries += value.split(",")
    elif name == "L":
        command.library_folders.append(Path(value))
    elif name in ("MF", "MT"):
        command.dependency_flags += [f"-{name}", value]
    elif name == "run-args":
        command.arguments += value.split(",")
    elif name == "Xcompiler":
        wanted = re.findall(r"(?<![^\s,\"'])(?:-[IDU][^\s,\"']+|[-/]f?openmp)", value)
        read(command, iter(f"-{flag[1:]}" for flag in wanted))
    elif name == "optf":
        read(command, iter(shlex.split(read_source(Path(value)).text)))
