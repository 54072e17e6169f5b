"""Runs the clang that ships in the `ziglang` wheel."""

import functools
import hashlib
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from course.cuda import headers
from course.errors import CompileError, Diagnostic, ToolError
from course.system import isolation
from course.system.cache import CACHE

COMPILE_SECONDS = 120  # only a runaway template gets near this
# Zig's own C library headers, so that nothing depends on what the system has installed.
TARGET = "native-native-none" if sys.platform == "darwin" else "native-native-gnu"
# An installed CUDA toolkit must not change the result.
NO_TOOLKIT = f"--cuda-path={headers.WRITTEN}"
# "a.cu:3:7: error: ...", "clang: error: ..." or just "error: ..."
ERROR_LINE = re.compile(
    r"""
    (?!\s*\d*\ \|)  # not a quoted line of the source
    (?: (?P<file>.+?):(?P<line>\d+):\d+:\  | \S+:\  )?
    (?:fatal\ )?error:\ (?P<reason>.*)
    """,
    re.VERBOSE,
)
LINKER_SYMBOL = re.compile(r"(?:undefined|duplicate)(?: hidden)? symbol: (.*)")
# Errors about names that belong to CUDA or its libraries.
CUDA_NAME = re.compile(
    r"(?:undeclared identifier|unknown type name) '((?i:cu|nv|wmma|__|atomic|tex|surf)\w+)'"
)
CUDA_HEADER = re.compile(
    r"'((?:cu|nv|nccl|npp|mma|omp|thrust/|helper_|cooperative_)[\w./]+)' file not found"
)
CUDA_MEMBER = re.compile(r"named '(\w+)' in (?:namespace )?'(thrust|cooperative_groups)\b")


@functools.cache
def zig_path() -> Path:
    package = importlib.util.find_spec("ziglang")
    assert package and package.origin, "the ziglang package is a dependency"
    return Path(package.origin).resolve().with_name("zig")


def zig_cache() -> Path:
    """One for each installation: two that shared it would keep rebuilding each other's C++ library."""
    return CACHE / f"zig-{hashlib.sha256(bytes(zig_path())).hexdigest()[:8]}"


def zig(
    arguments: Sequence[str],
    text: str = "",
    seconds: int = COMPILE_SECONDS,
    folder: str | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run zig with `text` as its input. A failure raises the compiler's own message."""
    caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(zig_cache()))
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
            output, errors = child.communicate(text, seconds)
        except subprocess.TimeoutExpired:
            raise ToolError(f"The compiler gave up after {seconds} seconds.") from None
        finally:
            child.kill()
    done = subprocess.CompletedProcess(arguments, child.returncode, output, errors)
    if done.returncode < 0 and not done.stderr:
        raise CompileError("The compiler ran out of time or memory.")
    if done.returncode:
        raise compile_error(tidy_messages(done.stderr))
    return done


def tidy_messages(messages: str) -> str:
    """Without the paths of our own headers, and without the closing count."""
    for folder in (headers.WRITTEN, headers.generated(), zig_path().parent):
        messages = messages.replace(f"{folder}{os.sep}", "")
    return re.sub(r"(?m)^\d+ (warning|error).* generated.*\n?", "", messages).rstrip()


def parse_diagnostics(output: str) -> list[Diagnostic]:
    """The errors in the compiler's or the linker's output. Nothing else reads that output."""
    diagnostics = []
    for output_line in output.split("\n"):
        if error := ERROR_LINE.match(output_line):
            reason, file, line = error["reason"], error["file"] or "", int(error["line"] or 0)
            symbol = LINKER_SYMBOL.search(reason)
            diagnostics.append(Diagnostic(reason, file, line, symbol[1] if symbol else ""))
    return diagnostics


def compile_error(output: str) -> CompileError:
    """It shows the whole output, and has the reason and the place of the first error."""
    diagnostics = parse_diagnostics(output)
    first = diagnostics[0] if diagnostics else Diagnostic(output)
    text = output
    homes = {name: headers.header_declaring(name) for name in unsupported_names(output)}
    for header in dict.fromkeys(filter(None, homes.values())):
        text += f"\nIs the line `#include <{header}>` missing?"
    if names := [name for name, header in homes.items() if not header]:
        text += f"\nIf it is spelt right, the course does not support {', '.join(names)}."
    return CompileError(
        first.reason, file=first.file, line=first.line, text=text, diagnostics=diagnostics
    )


def unsupported_names(output: str) -> list[str]:
    """The unknown names that may be the course's gap, and not the learner's mistake."""
    names = CUDA_NAME.findall(output) + CUDA_HEADER.findall(output)
    names += [f"{namespace}::{name}" for name, namespace in CUDA_MEMBER.findall(output)]
    return list(dict.fromkeys(names))


@functools.cache
def library_flags() -> tuple[str, ...]:
    """The flags that `zig c++` passes for the C and C++ libraries; `zig clang` adds none."""
    top = zig_path().anchor  # zig gives paths relative to the folder that it runs in
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.cpp")
        empty.touch()
        command = zig(["c++", "-target", TARGET, "-###", "-E", str(empty)], folder=top).stderr
    pairs = re.findall(r'"(-isystem|-D)" "([^"]*)"', command)
    return tuple(
        flag + (value if flag == "-D" else str(Path(top, value).resolve())) for flag, value in pairs
    )


def clang_target() -> list[str]:
    """clang needs to be told only when building for another system, as the tests do."""
    return [] if TARGET.startswith("native") else [f"--target={TARGET.removesuffix('-none')}"]


def cuda_flags(architecture: int) -> list[str]:
    """What every compilation of CUDA source shares."""
    return [
        *["clang", "-x", "cuda", "-std=c++17", "-nostdinc", "-nocudainc", "-nocudalib", NO_TOOLKIT],
        *clang_target(),
        *[f"--cuda-gpu-arch=sm_{architecture}", "--cuda-feature=+ptx80"],
        *["-Xclang", "-target-sdk-version=12.0", "-isystem", str(headers.WRITTEN)],
        *["-isystem", str(headers.generated())],
        *["-include", "cuda_runtime.h", "-fno-color-diagnostics", "-ferror-limit=5"],
        *[
            "-Wno-c++11-narrowing",
            "-Wno-register",
            "-Qunused-arguments",
            "-fdeclspec",
            "-fno-jump-tables",
        ],
        # Otherwise an endless loop, or the use of a null pointer, may simply be deleted.
        *["-fno-finite-loops", "-fno-delete-null-pointer-checks"],
    ]


def lower(ir: str, architecture: int, *flags: str) -> str:
    """Run clang on LLVM IR: to optimise it, or to turn it into PTX."""
    target = ["--target=nvptx64-nvidia-cuda", f"-march=sm_{architecture}", "--cuda-feature=+ptx80"]
    options = ["-O3", "-ffp-contract=fast", "-fno-discard-value-names", NO_TOOLKIT, *flags]
    return zig(["clang", *target, *options, "-S", "-x", "ir", "-", "-o", "-"], ir).stdout
