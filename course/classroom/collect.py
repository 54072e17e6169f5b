"""Finds each student's answers in a folder or a download. Archives are read, never unpacked."""

import contextlib
import functools
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from course.checking.cells import Answer
from course.checking.notebook import MAX_NOTEBOOK_BYTES, parse_notebook
from course.errors import CourseError

MAX_STUDENT_BYTES = 2 * MAX_NOTEBOOK_BYTES  # unpacked
MAX_DEPTH, MAX_FILES, MAX_COPIES = 3, 10_000, 10
LITTER = re.compile(
    r"(^|/)(\.[^/.][^/]*|__MACOSX|__pycache__|site-packages|Thumbs\.db|desktop\.ini)(/|$)"
)
CANVAS = re.compile(
    r"(?:LATE_)?(?P<name>anon)_(?P<id>[^_]+)_\d+_.+|(?P<named>.+?)(?:_LATE)?_(?P<user>\d+)_\d+_.+"
)
MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_.*")
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OSError,
)


@dataclass
class Student:
    name: str
    system: str = ""  # "canvas" or "moodle", where the id is from
    id: str = ""
    label: str = ""  # the name, made unique
    files: list[str] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    needs_a_look: bool = False
    unread: bool = False  # the grader's own failure, which must not become a zero

    def flag(self, note: str) -> None:
        self.notes.append(note if note.endswith(".") else f"{note}.")
        self.needs_a_look = True


def member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & 0x800:  # macOS writes UTF-8 and does not say so
        with contextlib.suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    named = {member_name(member): member for member in archive.infolist()}
    files = {name: member for name, member in named.items() if name and not name.endswith("/")}
    return {name: member for name, member in files.items() if not LITTER.search(name)}


def identify(entry: str, is_file: bool) -> tuple[str, str, str]:
    entry = unicodedata.normalize("NFC", entry.encode(errors="replace").decode())
    if found := MOODLE.fullmatch(entry):
        return found["name"], "moodle", found["id"]
    if is_file and (found := CANVAS.fullmatch(entry)):
        return found["name"] or found["named"], "canvas", found["id"] or found["user"]
    return re.sub(r"(?i)(\.(ipynb|zip|json|txt))+$", "", entry) if is_file else entry, "", ""


def list_files(submissions: Path) -> list[str]:
    if submissions.is_dir():
        paths = [
            path
            for path in submissions.rglob("*")
            if path.is_file() or not any(path.iterdir() if path.is_dir() else ())
        ]
        return sorted(
            name
            for path in paths
            if not LITTER.search(
                name := path.relative_to(submissions).as_posix() + "/" * path.is_dir()
            )
        )
    try:
        with zipfile.ZipFile(submissions) as archive:
            return sorted(members(archive))
    except ZIP_ERRORS as error:
        raise CourseError(
            f"{submissions} is neither a folder nor a zip that can be read: {error}"
        ) from None


def find_students(submissions: Path) -> list[Student]:
    files = list_files(submissions)
    paths = [name.split("/") for name in files]
    # A zip of a folder has that folder around everything.
    wrapped = (
        submissions.is_file()
        and len({p[0] for p in paths}) == 1
        and all(len(p) > 1 for p in paths)
        and not MOODLE.match(paths[0][0])
    )
    students: dict[tuple[str, ...], Student] = {}
    for name, path in zip(files, paths, strict=True):
        who = identify(path[wrapped], is_file=len(path) == 1 + wrapped)
        students.setdefault(who[1:] if who[2] else who, Student(*who)).files.append(name)
    if not students:
        raise CourseError(f"There are no submissions in {submissions}.")
    shared = Counter(student.name for student in students.values())
    for student in students.values():
        student.label = (
            f"{student.name} ({student.id})"
            if student.id and shared[student.name] > 1
            else student.name
        )
    return sorted(students.values(), key=lambda student: student.label)


class Reader:
    """Reads one student's files, within that student's allowance."""

    def __init__(self, student: Student) -> None:
        self.student, self.bytes_left, self.files_left = student, MAX_STUDENT_BYTES, MAX_FILES

    def admits(self, name: str, size: int) -> bool:
        suffix = PurePosixPath(name).suffix.lower()
        if suffix not in (".ipynb", ".zip", ".json", ".txt", "") or name.endswith("/"):
            return False
        self.bytes_left, self.files_left = (
            self.bytes_left - min(size, MAX_NOTEBOOK_BYTES),
            self.files_left - 1,
        )
        if size > MAX_NOTEBOOK_BYTES or min(self.bytes_left, self.files_left) < 0:
            raise CourseError(
                f"{name} was not read: the limits are {MAX_NOTEBOOK_BYTES // 10**6} MB for a file, and "
                f"{MAX_STUDENT_BYTES // 10**6} MB and {MAX_FILES:,} files for a student."
            )
        return True

    @contextlib.contextmanager
    def noting_problems(self, name: str) -> Iterator[None]:
        try:
            yield
        except CourseError as error:
            self.student.flag(str(error))
        except ZIP_ERRORS as error:
            self.student.flag(f"{name} is damaged: {error}")

    def take(self, name: str, data: bytes, depth: int = 0) -> None:
        if data.startswith(b"PK\3\4") or name.lower().endswith(".zip"):
            if depth == MAX_DEPTH:
                raise CourseError(f"{name} was not read: archives may be nested {MAX_DEPTH} deep.")
            archive = zipfile.ZipFile(io.BytesIO(data))
            self.take_members(archive, members(archive), f"{name}/", depth + 1)
        elif name.lower().endswith(".ipynb") or b'"cells"' in data:
            self.student.answers += parse_notebook(data, name)

    def take_members(
        self, archive: zipfile.ZipFile, chosen: dict[str, zipfile.ZipInfo], prefix: str, depth: int
    ) -> None:
        for name, member in chosen.items():
            with self.noting_problems(prefix + name):
                if self.files_left >= 0 and self.admits(prefix + name, member.file_size):
                    with archive.open(member) as file:
                        self.take(prefix + name, file.read(member.file_size), depth)


def read_student(submissions: Path, student: Student) -> Student:
    reader = Reader(student)
    if submissions.is_file():
        archive, index = opened(submissions, submissions.stat().st_mtime_ns)
        reader.take_members(archive, {name: index[name] for name in student.files}, "", 0)
    for name in student.files if submissions.is_dir() else ():
        path = submissions / name
        with reader.noting_problems(name):
            if path.resolve() != submissions.resolve() / name:  # perhaps to the answer key
                raise CourseError(f"{name} is a link, and was not followed.")
            if reader.admits(name, path.stat().st_size):
                reader.take(name, path.read_bytes())
    if not student.answers:
        student.flag(f"No %%exercise cell was found in {', '.join(student.files[:5])}.")
    return student


@functools.lru_cache(maxsize=1)
def opened(path: Path, version: int) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """Reading a large zip's index once for each student would take quadratic time."""
    archive = zipfile.ZipFile(path)
    return archive, members(archive)
