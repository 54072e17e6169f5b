"""Explains a symbol that the linker finds twice, or not at all."""

import re
from collections.abc import Sequence
from pathlib import Path

from course.cuda import joining, scanning
from course.cuda.source import Source
from course.errors import CompileError, Diagnostic

GNU_CXX_LIBRARY = ("std::ios_base", "std::cout", "std::__cxx11", "std::__throw_", "std::basic_")


def symbol_error(error: CompileError, sources: Sequence[Source]) -> CompileError:
    """The linker knows no lines, so each symbol is placed where a source first names it."""
    first_places: dict[str, tuple[str, int]] = {}
    for source in sources:
        for token in scanning.tokens(source.without_check()):
            first_places.setdefault(token.text, (source.name, token.line))
    if any(each.symbol.startswith("__kmpc_") for each in error.diagnostics):
        reason = "Of OpenMP, the course does not support tasks, `ordered`, `threadprivate` or offloading."
        return CompileError(reason)
    if any(each.symbol.startswith(GNU_CXX_LIBRARY) for each in error.diagnostics):
        return CompileError(
            "An object file from g++ needs g++'s own C++ library. Compile its source with "
            '`course nvcc` too, as in make CXX="course nvcc".'
        )
    places, names = [], []
    for each in error.diagnostics:
        if symbol := each.symbol.replace(joining.STUB, ""):
            name = re.split(r"[(<]", symbol)[0].split("::")[-1].split(" ")[-1]
            names.append(name)
            file, line = first_places.get(name, (sources[0].name, 0))
            reason = f"Defined twice, or declared and never defined: {symbol}."
            places.append(Diagnostic(reason, file, line, symbol))
    symbols = ", ".join(each.symbol for each in places)
    reason = f"Defined twice, or declared and never defined: {symbols}."
    first = places[0]
    text = ""
    if sources[0].folder:  # they are files, and not a cell
        text = f"{first.file}:{first.line}: error: {reason}\n{advice_on_files(names, sources)}"
    return CompileError(reason, file=first.file, line=first.line, text=text, diagnostics=places)


def advice_on_files(names: Sequence[str], sources: Sequence[Source]) -> str:
    """Those beside the sources that seem to define what is missing."""
    given = {Path(source.name).name for source in sources}
    definition = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\s*\([^;{{}}]*\)\s*\{{")
    if defining := next((each for each in sources if definition.search(each.text)), None):
        return (
            f"{defining.name} defines that name. Check that the parameters' types agree, and that it "
            'is not static. Between C and C++, the C++ side must say `extern "C"`.'
        )
    found = [
        str(path)
        for folder in dict.fromkeys(source.folder for source in sources if source.folder)
        for path in sorted(folder.glob("*.c*"))
        if path.suffix in (".cu", ".c", ".cc", ".cpp", ".cxx") and path.name not in given
        if path.is_file() and definition.search(path.read_text("utf-8", "replace"))
    ]
    advice = "Is a source missing from the command?"
    return f"{advice} Try adding {' '.join(found)}." if found else advice
