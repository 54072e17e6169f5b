"""Compiles a learner's source. A failure gives the first real error, at one of the learner's lines.

The rest of the compiler's errors mostly follow from the first, and hide it.
"""

import itertools
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from course.cuda import brackets, expansion, toolchain
from course.cuda.advice import advise
from course.cuda.source import Source, close_launches, read_source
from course.cuda.toolchain import Complaint, Remark, Trouble
from course.errors import CompileError, Diagnostic, ToolError
from course.system import isolation

MAX_NOTES = 2
MAX_WIDTH = 300  # the names of templates' types can fill a page


def run_compiler(source: Source, flags: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """`flags` are the course's, and say to read from standard input."""
    source.check_size()
    expansion.check_macros(source)
    try:
        return toolchain.zig([*flags, *source.flags], source.numbered())
    except CompileError as error:
        failure = error
    if not toolchain.complaints(failure):  # it was stopped, and a second try would be too
        raise failure
    if header := header_with_spaced_launch(failure, flags):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            mended = Path(folder, "header")
            mended.write_text(close_launches(read_source(header).text), encoding="utf-8")
            swap = ["-Xclang", "-remap-file", "-Xclang", f"{header};{mended}"]
            return run_compiler(source, [*flags, *swap])
    own = source.without_check()
    if own != source:  # what the cell leaves unfinished would otherwise be blamed on the check
        failure = failure_of([*flags, *source.flags], own.numbered()) or failure
    complaints = toolchain.complaints(failure)
    if complaints and complaints[0].own_place:
        raise explain(complaints, own)
    if broken := failure_of(flags, ""):
        raise ToolError(f"The compiler fails even with no code. Try `course doctor`.\n{broken}")
    raise failure


def header_with_spaced_launch(failure: CompileError, flags: Sequence[str]) -> Path | None:
    """clang reads headers for itself, so one in Visual Studio's format shows only by its error."""
    complaint = toolchain.complaints(failure)[0]
    header, line = Path(complaint.error.file), "".join(complaint.error.quote[:1])
    is_mended = any(flag.startswith(f"{header};") for flag in flags)
    is_readable = complaint.includes and not isolation.ACTIVE  # an answer may name any file
    return header if is_readable and not is_mended and re.search(r"<<\s+<", line) else None


def failure_of(flags: Sequence[str], text: str) -> CompileError | None:
    try:
        toolchain.zig(flags, text)
    except CompileError as error:
        return error
    return None


def explain(complaints: Sequence[Complaint], source: Source) -> CompileError:
    if unmatched := brackets.find_unmatched(source):
        token = unmatched.token
        error = Remark(source.shown_name, token.line, token.column, unmatched.reason)
        return compile_error([error], [*describe("error", error, source), unmatched.advice])

    if clash := clashing_macro(complaints[0], source):
        advice = "Rename the macro, or move its #define below the #include lines."
        return compile_error([clash], [*describe("error", clash, source), advice])

    # One missing header makes many names unknown, and the first of them is enough.
    by_remedy: dict[str, tuple[Remark, list[str]]] = {}
    for complaint in independent(complaints):
        error = at_own_place(complaint, source)
        advice = advise(complaint, error, source)
        lines = describe("error", error, source)
        for note in useful_notes(complaint, has_advice=bool(advice)):
            lines += describe("note", note, source) if note.is_own else [f"note: {note.words}"]
        by_remedy.setdefault(advice or error.words, (error, [*lines, advice]))
    errors, descriptions = zip(*by_remedy.values(), strict=True)
    return compile_error(errors, [line for lines in descriptions for line in lines])


def clashing_macro(complaint: Complaint, source: Source) -> Remark | None:
    """The #define that broke a header, by replacing a name on the header's line."""
    includes = [each.line for each in complaint.includes if each.file == source.shown_name]
    if complaint.error.is_own or not includes:
        return None
    for line in range(source.first_line, includes[0]):
        macro = re.match(r"#\s*define\s+(\w+)", source.line(line))
        if macro and macro[1] in complaint.quoted_names:
            reason = f"the macro '{macro[1]}' replaces a name that a header uses for something else"
            return Remark(source.shown_name, line, 1, reason)
    return None


def independent(complaints: Sequence[Complaint]) -> list[Complaint]:
    """The first, and the misspelt names that come straight after a misspelt name."""

    def is_misspelling(complaint: Complaint) -> bool:
        return complaint.error.is_own and complaint.trouble == Trouble.UNKNOWN_NAME

    return list(itertools.takewhile(is_misspelling, complaints)) or [complaints[0]]


def at_own_place(complaint: Complaint, source: Source) -> Remark:
    assert complaint.own_place
    error = replace(complaint.own_place, words=complaint.error.words)
    if error.file == source.shown_name and error.line > source.last_line:  # at the end of the text
        return replace(error, line=source.last_line, column=1, quote=[])
    return error


def useful_notes(complaint: Complaint, has_advice: bool) -> list[Remark]:
    """Those about the learner's own lines, and why each of a few functions did not fit."""
    own = [note for note in complaint.notes if note.is_own and note != complaint.own_place]
    candidates = list(
        {note.words: note for note in complaint.candidates if not note.is_own}.values()
    )
    if has_advice or not complaint.error.is_own:
        candidates = []
    return [*own, *candidates][:MAX_NOTES]


def describe(severity: str, remark: Remark, source: Source) -> list[str]:
    """In the compiler's own format, which editors and people know."""
    quote = remark.quote
    is_in_source = remark.file == source.shown_name and source.line(remark.line)
    if is_in_source and not quote:
        code = source.text.split("\n")[remark.line - source.first_line]
        quote = [f"{remark.line:5} | {code.expandtabs()}"]
        if 1 < remark.column < len(code.rstrip()):  # the ends of a line need no mark
            margin = " " * len(code[: remark.column - 1].expandtabs())
            quote.append(f"      | {margin}^")
    return [f"{remark.file}:{remark.line}:{remark.column}: {severity}: {remark.words}", *quote]


def compile_error(errors: Sequence[Remark], lines: Sequence[str]) -> CompileError:
    shown = [line if len(line) <= MAX_WIDTH else f"{line[:MAX_WIDTH]}..." for line in lines if line]
    return CompileError(
        errors[0].words,
        file=errors[0].file,
        line=errors[0].line,
        text="\n".join(shown),
        diagnostics=[Diagnostic(error.words, error.file, error.line) for error in errors],
    )
