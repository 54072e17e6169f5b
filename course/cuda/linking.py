"""Links a program with the C or C++ library, which zig builds on first use and keeps.

zig trusts whatever it finds in its cache, and a damaged library may even link and then crash. So
each library has a cache to itself, which is sealed once it is built, and thrown away if it changes.
"""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from course.cuda import toolchain
from course.errors import CompileError, ToolError
from course.system import cache, waiting

LINK_SECONDS = 900


@dataclass(frozen=True)
class Library:
    language: str
    flag: str
    usual_seconds: int  # to build

    @property
    def folder(self) -> Path:
        return toolchain.zig_cache() / f"{self.language}-{toolchain.TARGET}"

    @property
    def seal(self) -> cache.Seal:
        return cache.Seal(self.folder / "seal.json")

    def built_files(self) -> list[Path]:
        return sorted(self.folder.glob("o/*/*.*"))


C, CXX = Library("C", "-lc", 5), Library("C++", "-lc++", 20)


def link(library: Library, inputs: Sequence[str], program: Path) -> None:
    """A CompileError is about the program's symbols. Whatever else goes wrong is a ToolError."""
    if not library.seal.is_intact():
        build(library)
    files = library.built_files()
    try:
        run_linker(library, inputs, program)
    except CompileError:
        build(library, is_in_doubt=True)
        try:
            run_linker(library, inputs, program)
        except CompileError as error:
            if any(each.symbol for each in error.diagnostics):
                raise
            raise linker_failed(error) from None
    if library.built_files() != files:  # zig keeps our runtime there too
        library.seal.record(library.built_files())


def build(library: Library, is_in_doubt: bool = False) -> None:
    """Other processes wait for it, or each would do the same work."""
    showing = waiting.building(
        f"the {library.language} library", library.usual_seconds, lambda: True
    )
    with showing, cache.rebuilding(library.folder):
        if library.seal.is_intact() and not (is_in_doubt and link_empty_program(library)):
            return
        shutil.rmtree(library.folder, ignore_errors=True)
        if error := link_empty_program(library):
            raise linker_failed(error)
        library.seal.record(library.built_files())


def link_empty_program(library: Library) -> CompileError | None:
    """This builds the library, or shows that it is sound. It gives the error, if there is one."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        empty = Path(folder, "empty.o")
        try:
            toolchain.compile_object("define i32 @main() { ret i32 0 }", empty)
            run_linker(library, [str(empty)], Path(folder, "empty.exe"))
        except CompileError as error:
            return error
    return None


def run_linker(library: Library, inputs: Sequence[str], program: Path) -> None:
    # Left to itself, zig builds the library on one of two cores.
    options = ["-target", toolchain.TARGET, "-j8", "-OReleaseSmall", "-fstrip", library.flag]
    command = ["build-exe", *options, f"-femit-bin={program}", *inputs]
    toolchain.zig(command, seconds=LINK_SECONDS, cache=library.folder)


def linker_failed(error: CompileError) -> ToolError:
    return ToolError(f"The linker failed. Try `course doctor`.\n{error}")
