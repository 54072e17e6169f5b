"""Reads the text of a cell. The notebook, the command line and the grader all read it through here."""

import re
import textwrap
from dataclasses import dataclass

from course.cuda.source import Source

# Pasting from a web page or a PDF brings these along.
ODD_SPACES = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
INVISIBLE = dict.fromkeys([0x200B, 0x2060, 0xFEFF], "")
PROMPT = re.compile(r"(?m)^(?:(?:>>>|\.\.\.|In \[\d*\]:| *\.{3,}:)(?: |$))")
MAGIC = re.compile(r"%%(exercise|cuda)(?:\s+(.*))?")
# What may stand above the magic: IPython's own commands, and blank lines or comments.
COMMAND = re.compile(r"%%(time|timeit|capture|prun)\b.*|%(re)?load_ext\s+course")
REMARK = re.compile(r"(#.*|//.*|/\*.*\*/)?")


@dataclass(frozen=True)
class Answer:
    exercise: str
    source: Source


@dataclass(frozen=True)
class MagicCell:
    magic: str  # "exercise" or "cuda"
    options: str  # the rest of the magic's line
    source: Source  # which keeps the cell's own line numbers
    commands: list[str]  # such as %%time, from above the magic


def plain(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").translate(ODD_SPACES | INVISIBLE)
    return text.encode(errors="replace").decode()


def tidy(code: str) -> str:
    """Without pasted prompts or a margin. In C++, a line that starts with >>> ends a launch."""
    code = textwrap.dedent(plain(code))
    if PROMPT.match(code.lstrip("\n")) or ("<<<" not in code and re.search(r"(?m)^>>> ", code)):
        return textwrap.dedent(PROMPT.sub("", code))
    return code


def read_cell(text: str) -> MagicCell | None:
    if "%%" not in text:
        return None
    lines, commands = tidy(text).split("\n"), list[str]()
    for number, line in enumerate(map(str.strip, lines), 1):
        if magic := MAGIC.fullmatch(line):
            source = Source(tidy("\n".join(lines[number:])).rstrip() + "\n", first_line=number + 1)
            return MagicCell(magic[1], magic[2] or "", source, commands)
        if COMMAND.fullmatch(line):
            commands.append(line)
        elif not REMARK.fullmatch(line):
            break
    return None


def parse_cell(text: str) -> Answer | None:
    cell = read_cell(text)
    if not cell or cell.magic != "exercise" or not cell.options:
        return None
    return Answer(cell.options.split()[0], cell.source)


def without_comments(text: str, language: str) -> str:
    comment = r"#.*" if language == "python" else r"//.*|(?s:/\*.*?(?:\*/|\Z))"
    return re.sub(comment, " ", text)


def bare_code(text: str, language: str) -> str:
    """Without spacing and comments."""
    return re.sub(r"\s+", "", without_comments(text, language))


def functions_defined_in(code: str) -> set[str]:
    return set(
        re.findall(r"\b(?:def|void|int|bool|float|double|long|unsigned|size_t)\s+(\w+)\s*\(", code)
    )
