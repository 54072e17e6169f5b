"""Finds the answers in one student's files. Archives are read, never unpacked."""

import contextlib
import functools
import io
import json
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from course.authoring.pack import Pack
from course.checking.cells import Answer, functions_defined_in, parse_cell, read_cell, tidy
from course.checking.notebook import MAX_NOTEBOOK_BYTES, notebook_cells
from course.classroom.archives import ZIP_ERRORS, members, opened
from course.classroom.student import Stray, Student
from course.classroom.tables import decode
from course.cuda.source import MAX_SOURCE_BYTES, Source
from course.errors import CourseError
from course.system import material
from course.system.material import files_in

MAX_STUDENT_BYTES = 2 * MAX_NOTEBOOK_BYTES  # unpacked
MAX_DEPTH, MAX_FILES, MAX_STRAYS = 3, 10_000, 200
CODE = re.compile(r"(?i)\.(cu|cpp|py)(\.txt)?$")
READ_SUFFIXES = (".ipynb", ".zip", ".json", ".txt", "", ".cu", ".cpp", ".py")
OTHER_ARCHIVES = (".rar", ".7z", ".gz", ".tgz", ".tar", ".xz", ".bz2")


def exercise_named_by(name: str, pack: Pack) -> str | None:
    """For ID.cu or ID.py, also behind a gradebook's prefix, or numbered as a copy."""
    stem = CODE.sub("", PurePosixPath(name).name).lower()
    stem = re.sub(r"(-\d| ?\(\d+\))$", "", stem)
    stem = "-" + re.sub(r"[_ ]", "-", stem)
    fitting = [
        each for each in pack.exercises if stem.endswith("-" + each.lower().replace("_", "-"))
    ]
    return max(fitting, key=len, default=None)  # `block-sum.cu` also ends in `sum`


@functools.cache
def course_texts(pack: Pack) -> set[str]:
    """The course's own cells and kernels, which are nobody's answer."""
    books = (json.loads(path.read_bytes()) for path in pack.notebooks.values())
    kernels = {*files_in(material.KERNELS), *files_in(pack.folder / "kernels")}
    texts = ["".join(cell["source"]) for book in books for cell in book["cells"]]
    texts += [path.read_text("utf-8-sig", "replace") for path in kernels]
    return {"".join(text.split()) for text in texts}


def exercises_defined_in(code: str, pack: Pack) -> list[str]:
    """Those whose function it defines. Several exercises may share one name."""
    defined = functions_defined_in(code)
    return [each.id for each in pack.exercises.values() if each.function in defined]


def without_magics(text: str) -> str:
    """The code of a cell of any type, with the line numbers that it had."""
    return tidy(re.sub(r"(?m)^[ \t]*(?:(?:#|//)[ \t]*)?(?:%|```).*", "", text))


class Reader:
    """Reads one student's files, within that student's allowance."""

    def __init__(self, student: Student, pack: Pack) -> None:
        self.pack = pack
        self.student, self.bytes_left, self.files_left = student, MAX_STUDENT_BYTES, MAX_FILES

    def admits(self, name: str, size: int, siblings: Collection[str]) -> bool:
        path = PurePosixPath(name)
        if path.suffix.lower() in OTHER_ARCHIVES:
            raise CourseError(f"{name} was not read: the only archives that are read are zips.")
        if path.suffix.lower() not in READ_SUFFIXES or name.endswith("/"):
            return False
        if CODE.search(name) and str(path.with_suffix(".toml")) in siblings:
            return False  # the course's own solutions, in a copy of its repository
        self.bytes_left -= min(size, MAX_NOTEBOOK_BYTES)
        self.files_left -= 1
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
            self.student.problems.append(str(error).rstrip(".") + ".")
        except ZIP_ERRORS as error:
            self.student.problems.append(f"{name} is damaged: {error}.")

    def take(self, name: str, data: bytes, depth: int = 0) -> None:
        if data.startswith(b"PK\3\4") or name.lower().endswith(".zip"):
            if depth == MAX_DEPTH:
                raise CourseError(f"{name} was not read: archives may be nested {MAX_DEPTH} deep.")
            archive = zipfile.ZipFile(io.BytesIO(data))
            self.take_members(archive, members(archive), f"{name}/", depth + 1)
        elif CODE.search(name):
            self.take_code(name, decode(data[: 2 * MAX_SOURCE_BYTES], name))
        elif ".ipynb" in name.lower() or b'"cells"' in data:
            for kind, text in notebook_cells(data, name):
                self.take_cell(name, kind, text[: 2 * MAX_SOURCE_BYTES])
            self.student.has_notebook = True

    def take_code(self, name: str, text: str) -> None:
        if answer := parse_cell(text):
            self.take_answer(name, answer)
        elif exercise := exercise_named_by(name, self.pack):
            self.take_answer(name, Answer(exercise, Source(tidy(text))))
        else:
            self.take_stray(name, text)

    def take_cell(self, name: str, kind: str, text: str) -> None:
        answer, cell = parse_cell(text), read_cell(text)
        if kind != "code":
            self.take_stray(f"a {kind[:20]} cell in {name}", text)
        elif answer:
            self.take_answer(name, answer)
            if answer.exercise not in exercises_defined_in(text, self.pack):
                self.take_stray(f"the cell for {answer.exercise[:60]} in {name}", text)
        elif cell and cell.magic == "cuda":
            self.take_stray(f"a %%cuda cell in {name}", text)
        else:
            self.take_stray(f"a cell that does not start with %%exercise ID in {name}", text)

    def take_answer(self, name: str, answer: Answer) -> None:
        self.student.answers.append(answer)
        if answer.exercise in self.pack.exercises and self.pack.is_attempted(answer):
            self.student.attempts_by_file.setdefault(name, []).append(answer.exercise)

    def take_stray(self, place: str, text: str) -> None:
        exercises = exercises_defined_in(text, self.pack)
        if not exercises or "".join(text.split()) in course_texts(self.pack):
            return
        named = re.search(r"%%\s*exercise\s+(\S+)", text)
        for exercise in [named[1]] if named and named[1] in exercises else exercises:
            if len(self.student.strays) < MAX_STRAYS:
                answer = Answer(exercise, Source(without_magics(text)))
                self.student.strays.append(Stray(answer, place))

    def take_members(
        self, archive: zipfile.ZipFile, chosen: dict[str, zipfile.ZipInfo], prefix: str, depth: int
    ) -> None:
        names = {prefix + name for name in chosen}
        for name, member in chosen.items():
            with self.noting_problems(prefix + name):
                if self.files_left >= 0 and self.admits(prefix + name, member.file_size, names):
                    with archive.open(member) as file:
                        self.take(prefix + name, file.read(member.file_size), depth)


def read_student(submissions: Path, student: Student, pack: Pack) -> Student:
    reader, names = Reader(student, pack), set(student.files)
    if submissions.is_file():
        archive, index = opened(submissions, submissions.stat().st_mtime_ns)
        reader.take_members(archive, {name: index[name] for name in student.files}, "", 0)
    for name in student.files if submissions.is_dir() else ():
        path = submissions / name
        with reader.noting_problems(name):
            if path.resolve() != submissions.resolve() / name:  # perhaps to the answer key
                raise CourseError(f"{name} is a link, and was not followed.")
            if reader.admits(name, path.stat().st_size, names):
                reader.take(name, path.read_bytes())
    if not (student.answers or student.has_notebook or student.problems):
        found = ", ".join(student.files[:5]) or "the submission"
        student.problems.append(f"There is no notebook, ID.cu or ID.py in {found}.")
    return student
