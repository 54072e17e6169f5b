"""C++ text, and where it came from."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from course.errors import CompileError, CourseError

MAX_SOURCE_BYTES = 1_000_000


CELL = "cell"  # the file name of code that comes from a notebook
CHECK = "the check"  # and of the code that is added to an answer to call it
RELAXED_CONSTEXPR = "-D__CUDACC_RELAXED_CONSTEXPR__"  # as nvcc's --expt-relaxed-constexpr defines
STRING_OR_LAUNCH = re.compile(
    r"""
    //.* | '(?:\\.|[^'\\\n])' | "(?:\\.|[^"\\\n])*" | \boperator\s*<<
    | <<(?P<gap>\s*)<(?P<settings>[^;]{1,500}?)>(?P<gaps>\s*)>(?P<more>\s*)>(?=\s*\()
    """,
    re.VERBOSE,
)
EXTENDED_LAMBDA = "-D__CUDACC_EXTENDED_LAMBDA__"  # and its --extended-lambda
ALL_IS_CUDA = "-DCOURSE_ALL_IS_CUDA"  # for its -x cu
START_OF_CHECK = f'\n#line 1 "{CHECK}"\n'


class LineIn(int):
    """A line's number in a program of several files. A message shows it as "12 of main.cu"."""

    file: str

    @classmethod
    def of(cls, number: int, file: str) -> "LineIn":
        line = cls(number)
        line.file = file
        return line

    def __format__(self, style: str) -> str:
        where = "the cell" if self.file == CELL else Path(self.file).name
        return f"{int(self):{style}} of {where}"


@dataclass(frozen=True)
class Source:
    text: str
    name: str = CELL
    first_line: int = 1  # 2 in a notebook, where line 1 holds the magic
    flags: tuple[str, ...] = ()  # for clang, such as -I and -D
    folder: Path | None = None  # of its file
    host_flags: tuple[str, ...] = ()  # for the host's side alone
    prelude: str = ""  # lines that come after the usual headers, and have no numbers

    def check_size(self) -> None:
        if len(self.text.encode(errors="replace")) > MAX_SOURCE_BYTES:
            raise CompileError(f"The source is over the limit of {MAX_SOURCE_BYTES:,} bytes.")

    @property
    def shown_name(self) -> str:
        """As the compiler's messages have it."""
        return self.name.replace("\\", "/").replace('"', "'")

    @property
    def last_line(self) -> int:
        return self.first_line + self.text.rstrip().count("\n")

    def without_check(self) -> "Source":
        return replace(self, text=self.text.partition(START_OF_CHECK)[0])

    def numbered(self) -> str:
        """The text, told its name and first line so that messages use the learner's numbers."""
        text = re.sub(
            r'(?m)^([ \t]*#[ \t]*include[ \t]*)"([^"\n]{1,200})"', self.locate_header, self.text
        )
        return (
            f'{self.prelude}#line {self.first_line} "{self.shown_name}"\n{close_launches(text)}\n'
        )

    def locate_header(self, include: re.Match[str]) -> str:
        """clang reads the text from a pipe, so it would prefer a namesake in the current folder."""
        if self.folder and (self.folder / include[2]).is_file():
            return f'{include[1]}"{(self.folder / include[2]).as_posix()}"'
        return include[0]

    def line(self, number: int) -> str:
        lines = self.text.split("\n")
        index = number - self.first_line
        return lines[index].strip() if 0 <= index < len(lines) else ""


def close_launches(text: str) -> str:
    """Visual Studio formats a launch as `<< <1, 4 >> >`, which nvcc takes and clang does not."""

    def close(found: re.Match[str]) -> str:
        if not found["settings"]:
            return found[0]
        return f"<<<{found['gap']}{found['settings']}{found['gaps']}{found['more']}>>>"

    return STRING_OR_LAUNCH.sub(close, text) if re.search(r"<<\s+<|>\s+>\s*>?\s*\(", text) else text


def read_source(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            source = decode_source(file.read(MAX_SOURCE_BYTES + 1), str(path))
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None
    return replace(source, flags=(f"-iquote{path.parent}",), folder=path.parent)


def decode_source(data: bytes, name: str) -> Source:
    if len(data) > MAX_SOURCE_BYTES:
        raise CourseError(f"{name} is over the limit of {MAX_SOURCE_BYTES:,} bytes.")
    if b"\0" in data:
        raise CourseError(f"{name} is not UTF-8 text. If it is UTF-16, save it again as UTF-8.")
    return Source(
        "\n".join(line.decode("utf-8-sig", "replace") for line in data.splitlines()), name
    )


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are outside brackets, up to the first bracket that closes nothing."""
    parts, depth = [""], 0
    for letter in text:
        if letter in "([{":
            depth += 1
        elif letter in ")]}":
            depth -= 1
        if depth < 0:
            break
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]
