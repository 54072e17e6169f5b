"""Runs the clang that ships in the `ziglang` wheel, and reads what it says."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from course.cuda import headers
from course.errors import CompileError, Diagnostic, ToolError
from course.system import isolation
from course.system.cache import CACHE

COMPILE_SECONDS = 120  # only a runaway template gets near this
COMPILE_BYTES = 2 * 2**30
# Zig's own C library headers, so that nothing depends on what the system has installed.
TARGET = "native-native-none" if sys.platform == "darwin" else "native-native-gnu"
DEVICE_TARGET = ["--target=nvptx64-nvidia-cuda", "--cuda-feature=+ptx80"]
# An installed CUDA toolkit must not change the result.
NO_TOOLKIT = f"--cuda-path={headers.WRITTEN}"
SHARED_FLAGS = [
    *["-fno-color-diagnostics", "-ferror-limit=5", "-Qunused-arguments"],
    # gcc, which nvcc uses, takes all these.
    *["-Wno-c++11-narrowing", "-Wno-register", "-Wno-dynamic-exception-spec"],
    *["-Wno-reserved-user-defined-literal", "-Wno-vla-cxx-extension", "-Wno-unknown-pragmas"],
    "-D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION",
    "-D_LIBCPP_ENABLE_CXX17_REMOVED_RANDOM_SHUFFLE",
    # Otherwise an endless loop, or the use of a null pointer, may simply be deleted.
    *["-fno-finite-loops", "-fno-delete-null-pointer-checks"],
]
# "a.cu:3:7: error: ...", "clang: error: ..." or just "error: ..."
REMARK = re.compile(
    r"""
    (?: (?P<file>.+?):(?P<line>\d+):(?P<column>\d+):\  | \S+:\  )?
    (?:fatal\ )?(?P<severity>error|warning|note):\ (?P<words>.*)
    """,
    re.VERBOSE,
)
QUOTED_SOURCE = re.compile(r"\s*\d* \|")
INCLUDED_FROM = re.compile(r"In file included from (.+):(\d+):$")
LINKER_SYMBOL = re.compile(r"(?:undefined|duplicate)(?: hidden)? symbol: (.*)")


class Trouble(Enum):
    """The kinds of error that there is advice for."""

    DEVICE_LAUNCH = auto()
    DEVICE_ONLY = auto()
    HOST_FUNCTION = auto()
    HOST_VARIABLE = auto()
    KERNEL_DECLARATION = auto()
    LAUNCH = auto()
    MISSING_HEADER = auto()
    NAME_TAKEN = auto()
    NO_AXIS = auto()
    ODD_CHARACTER = auto()
    OTHER = auto()
    OWN_HOST_FUNCTION = auto()
    UNKNOWN_NAME = auto()
    VARIABLE_SIZE = auto()


SIGNS = {  # the first that fits counts
    r"kernel launch from __device__": Trouble.DEVICE_LAUNCH,
    r"(name|identifier) '_?_?global_?_?'|kernel function type|non-global": Trouble.KERNEL_DECLARATION,
    r"did you mean '(std|nvcuda)::": Trouble.OTHER,  # which says it all
    r"undeclared identifier|unknown type name|no template named": Trouble.UNKNOWN_NAME,
    r"named '\w+' in (namespace )?'(std|thrust|cub|cooperative_groups)\b": Trouble.UNKNOWN_NAME,
    r"file not found": Trouble.MISSING_HEADER,
    r"to __host__ function.* __(global|device)__ function": Trouble.HOST_FUNCTION,
    r"reference to __host__ variable": Trouble.HOST_VARIABLE,
    r"__(device|shared)__ .*(in|from) __host__ function": Trouble.DEVICE_ONLY,
    r"global function .* not configured|binary expression \('void \(": Trouble.LAUNCH,
    r"'(const )?__course_(threadIdx|blockIdx|blockDim|gridDim)'": Trouble.NO_AXIS,
    r"variable.length array": Trouble.VARIABLE_SIZE,
    r"character <U\+|non-ASCII character": Trouble.ODD_CHARACTER,
    r"redefinition|conflicting types|differ only in their return type": Trouble.NAME_TAKEN,
}


@dataclass(frozen=True)
class Remark:
    file: str
    line: int
    column: int
    words: str
    quote: list[str] = field(default_factory=list)  # of the source, with a mark under the place

    @property
    def is_own(self) -> bool:
        return is_own_file(self.file)


@dataclass(frozen=True)
class Complaint:
    """One error, with the compiler's notes on it."""

    error: Remark
    notes: list[Remark]
    includes: list[Remark]  # the #include lines that lead to it

    def own_notes(self, pattern: str) -> list[Remark]:
        return [note for note in self.notes if note.is_own and re.search(pattern, note.words)]

    @property
    def own_place(self) -> Remark | None:
        """For an error inside a header, it is the learner's line that led there."""
        uses = self.own_notes("requested here|required here|called by")
        places = [self.error, *uses, *self.notes, *reversed(self.includes)]
        return next((place for place in places if place.is_own), None)

    @property
    def macro(self) -> Remark | None:
        """The learner's #define that the error is in."""
        return next(iter(self.own_notes("expanded from macro")), None)

    @property
    def quoted_names(self) -> set[str]:
        """Those on the line that the error is at."""
        return set(re.findall(r"\w+", "".join(self.error.quote[:1])))

    @property
    def candidates(self) -> list[Remark]:
        """Why each function of the name that was called does not fit."""
        return [note for note in self.notes if note.words.startswith("candidate")]

    @property
    def is_about_cxx_library(self) -> bool:
        files = [Path(remark.file) for remark in (self.error, *self.notes)]
        is_unknown = self.trouble == Trouble.UNKNOWN_NAME and self.name.startswith("std")
        return is_unknown or any("libcxx" in file.parts for file in files)

    @property
    def name(self) -> str:
        """The first that the error quotes, with its namespace."""
        if member := re.search(r"named '(\w+)' in (?:namespace )?'(\w+)", self.error.words):
            return f"{member[2]}::{member[1]}"
        return "".join(re.findall(r"'(.*?)'", self.error.words)[:1])

    @property
    def trouble(self) -> Trouble:
        said = "\n".join(remark.words for remark in (self.error, *self.candidates))
        if "no known conversion" in said:  # a function on the right side has other types
            said = self.error.words
        trouble = next((SIGNS[sign] for sign in SIGNS if re.search(sign, said)), Trouble.OTHER)
        if trouble == Trouble.HOST_FUNCTION and self.own_notes("candidate|declared here"):
            return Trouble.OWN_HOST_FUNCTION
        if trouble == Trouble.NAME_TAKEN and all(each.is_own for each in (self.error, *self.notes)):
            return Trouble.OTHER  # both are the learner's, and the compiler shows them
        return trouble


@functools.cache
def zig_path() -> Path:
    package = importlib.util.find_spec("ziglang")
    assert package and package.origin, "the ziglang package is a dependency"
    return Path(package.origin).resolve().with_name("zig")


def zig_cache() -> Path:
    """One for each installation: two that shared it would keep rebuilding each other's C++ library."""
    return CACHE / f"libraries-{hashlib.sha256(bytes(zig_path())).hexdigest()[:8]}"


def wait_for(child: "subprocess.Popen[str]", text: str, seconds: int) -> tuple[str, str]:
    """Its memory is watched from outside, since not every system can cap it."""
    with ThreadPoolExecutor(1) as pool:
        talking = pool.submit(child.communicate, text)
        try:
            for _ in range(int(seconds / isolation.TICK)):
                with contextlib.suppress(TimeoutError):
                    return talking.result(isolation.TICK)
                if isolation.memory_of(child) > COMPILE_BYTES:
                    raise CompileError(
                        f"Compiling this takes over the limit of {COMPILE_BYTES >> 30} GiB of "
                        "memory. Look for macros or templates that multiply each other."
                    )
        finally:
            if not talking.done():
                child.kill()
    raise ToolError(f"The compiler gave up after {seconds} seconds.")


def zig(
    arguments: Sequence[str],
    text: str = "",
    seconds: int = COMPILE_SECONDS,
    folder: str | None = None,
    cache: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run zig with `text` as its input. A failure raises the compiler's own message."""
    caches = dict.fromkeys(
        ["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(cache or zig_cache())
    )
    role = "compiler" if arguments[0] == "clang" else "linker"
    streams = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "encoding": "utf-8",
        "errors": "replace",
    }
    with isolation.start(role, [zig_path(), *arguments], caches, cwd=folder, **streams) as child:
        try:
            output, errors = wait_for(child, text, seconds)
        finally:
            child.kill()
    done = subprocess.CompletedProcess(arguments, child.returncode, output, errors)
    if done.returncode < 0 and not done.stderr:
        raise CompileError("The compiler ran out of time or memory.")
    if done.returncode:
        raise compile_error(done.stderr)
    return done


def library_folders() -> tuple[Path, ...]:
    return headers.WRITTEN, headers.generated_folder(), zig_path().parent


@functools.cache
def is_own_file(name: str) -> bool:
    """Is it the learner's, and not one of our headers or of the C and C++ libraries?"""
    is_made_up = name in ("", "<built-in>", "<scratch space>")
    return not is_made_up and not any(map(Path(name).is_relative_to, library_folders()))


def tidy_messages(messages: str) -> str:
    """Without the paths of our own headers, and without the closing count."""
    for folder in library_folders():
        messages = messages.replace(f"{folder}{os.sep}", "")
    return re.sub(r"(?m)^\d+ (warning|error).* generated.*\n?", "", messages).rstrip()


def read_complaints(output: str) -> list[Complaint]:
    """The errors in the compiler's or the linker's output. Nothing else reads that output."""
    found: list[tuple[str, Remark]] = []
    for text in output.split("\n"):
        if QUOTED_SOURCE.match(text):
            if found:
                found[-1][1].quote.append(text)
        elif said := REMARK.match(text):
            line, column = int(said["line"] or 0), int(said["column"] or 0)
            found.append(
                (said["severity"], Remark(said["file"] or "", line, column, said["words"]))
            )
        elif include := INCLUDED_FROM.match(text):
            found.append(("include", Remark(include[1], int(include[2]), 1, "")))

    complaints, includes, notes = [], list[Remark](), list[Remark]()
    for severity, remark in found:
        if severity == "include":
            includes.append(remark)
        elif severity == "note":
            notes.append(remark)
        else:
            notes = []  # those that follow a warning are dropped with it
            if severity == "error":
                complaints.append(Complaint(remark, notes, includes))
                includes = []
    return complaints


def complaints(error: CompileError) -> list[Complaint]:
    return read_complaints(error.text)


def parse_diagnostics(output: str) -> list[Diagnostic]:
    diagnostics = []
    for error in (complaint.error for complaint in read_complaints(output)):
        symbol = LINKER_SYMBOL.search(error.words)
        diagnostics.append(
            Diagnostic(error.words, error.file, error.line, symbol[1] if symbol else "")
        )
    return diagnostics


def compile_error(output: str) -> CompileError:
    """It shows the whole output, and has the reason and the place of the first error."""
    diagnostics = parse_diagnostics(output)
    first = diagnostics[0] if diagnostics else Diagnostic(output)
    return CompileError(
        first.reason,
        file=first.file,
        line=first.line,
        text=output.rstrip(),
        diagnostics=diagnostics,
    )


@functools.cache
def library_flags() -> tuple[str, ...]:
    """The flags that `zig c++` passes for the C and C++ libraries; `zig clang` adds none."""
    top = zig_path().anchor  # zig gives paths relative to the folder that it runs in
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.cpp")
        empty.touch()
        ask = ["c++", "-target", TARGET, "-###", "-E", str(empty)]
        try:  # with a cache of its own, which cannot be damaged
            command = zig(ask, folder=top, cache=Path(folder)).stderr
        except CompileError as error:
            raise ToolError(f"The compiler does not start. Try `course doctor`.\n{error}") from None
    pairs = re.findall(r'"(-isystem|-D)" "([^"]*)"', command)
    return tuple(
        flag + (value if flag == "-D" else str(Path(top, value).resolve())) for flag, value in pairs
    )


def clang_target() -> list[str]:
    """clang needs to be told only when building for another system, as the tests do."""
    return [] if TARGET.startswith("native") else [f"--target={TARGET.removesuffix('-none')}"]


def cuda_flags(architecture: int | str) -> list[str]:
    """What every compilation of CUDA source shares."""
    return [
        *["clang", "-x", "cuda", "-std=c++17", "-nostdinc", "-nocudainc", "-nocudalib", NO_TOOLKIT],
        *clang_target(),
        *[f"--cuda-gpu-arch=sm_{architecture}", "--cuda-feature=+ptx80"],
        *["-Xclang", "-target-sdk-version=12.0", "-isystem", str(headers.WRITTEN)],
        *["-isystem", str(headers.generated())],
        *["-include", "cuda_runtime.h", "-fdeclspec", "-fno-jump-tables", *SHARED_FLAGS],
    ]


def plain_flags(language: str) -> list[str]:
    """For C or C++ that knows nothing of CUDA."""
    standard = "-std=gnu17" if language == "c" else "-std=c++17"
    libraries = [flag for flag in library_flags() if language != "c" or "libcxx" not in flag]
    return [
        *["clang", "-x", language, standard, "-nostdinc", *clang_target(), *libraries],
        *["-idirafter", str(headers.WRITTEN), "-idirafter", str(headers.generated())],
        *SHARED_FLAGS,
    ]


def compile_object(ir: str, path: Path) -> None:
    """From LLVM IR for the host."""
    flags = [*clang_target(), "-O1", "-fPIC", "-w", "-c", "-x", "ir"]
    zig(["clang", *flags, "-", "-o", str(path)], ir)


def lower(ir: str, architecture: int | str, *flags: str) -> str:
    """Run clang on LLVM IR: to optimise it, or to turn it into PTX."""
    target = [*DEVICE_TARGET, f"-march=sm_{architecture}"]
    options = ["-O3", "-ffp-contract=fast", "-fno-discard-value-names", NO_TOOLKIT, *flags]
    return zig(["clang", *target, *options, "-S", "-x", "ir", "-", "-o", "-"], ir).stdout
