"""Canvas: who a downloaded file is from, the file of grades to import, and feedback to upload.

A download is flat, and each file is `<name>[_LATE]_<user id>_<attachment id>_<its own name>`.
"""

import io
import re
import unicodedata
import zipfile
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import nbformat

from course.classroom.student import ANONYMOUS, CANVAS, Student
from course.errors import CourseError

ID = r"[1-9]\d*"
HANDED_IN = rf"(?:(?P<attachment>{ID})_(?P<file>.+)|(?:text|link)\.html)"
NAME = r"[^\s./]+?"  # wider than Python's \w, which lacks accents that are stored apart
NAMED = re.compile(rf"(?P<name>{NAME})(?P<late>_LATE)?_(?P<id>{ID})_{HANDED_IN}")
# A group's name may end in a number, as group_1 does.
NUMBERED = re.compile(rf"(?P<name>{NAME}_\d+)(?P<late>_LATE)?_(?P<id>{ID})_{HANDED_IN}")
UNNAMED = re.compile(rf"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^\W_]+)_{HANDED_IN}")
DATE = re.compile(r"20\d\d_\d\d?_\d\d?(\D|$)|\d\d?_\d\d?_20\d\d(\D|$)")
GROUP = re.compile(r"(group|groupe|grupo|gruppe|gruppo|groep|team|equipe|equipo|pair)_\d+$")
MANY_GROUPS = 1000


@dataclass(frozen=True)
class Upload:
    entry: str
    name: str
    id: str
    attachment: str
    file: str
    is_late: bool


def reading(pattern: re.Pattern[str], entry: str) -> Upload | None:
    found = pattern.fullmatch(entry)
    if not found or found["name"] != found["name"].lower():
        return None
    if DATE.match(entry[found.start("id") :]):
        return None
    parts = (found[part] or "" for part in ("name", "id", "attachment", "file"))
    name, user, attachment, file = parts
    return Upload(entry, name, user, attachment, file, bool(found["late"]))


def choose(short: Upload, long: Upload, known_ids: Collection[str], is_series: bool) -> Upload:
    """In a_1_22_333_b, is the user 1, or is the name a_1 and the user 22?"""
    if (short.id in known_ids) != (long.id in known_ids) and not GROUP.search(long.name):
        return short if short.id in known_ids else long
    if GROUP.search(long.name) or (is_series and int(short.id) < MANY_GROUPS):
        return long
    if int(short.id) >= MANY_GROUPS:
        return short
    lengths = {len(each) for each in known_ids}
    if (len(short.id) in lengths) != (len(long.id) in lengths):
        return short if len(short.id) in lengths else long
    raise CourseError(
        f"{short.entry} may be from Canvas user {short.id}, or from user {long.id}, named "
        f"{long.name}. Give --roster with an export of the gradebook, which settles it."
    )


def read_names(entries: Sequence[str], roster_ids: Collection[str] = ()) -> list[Upload]:
    """The files that Canvas could have named. There, an id always goes with the same name."""
    unnamed = [upload for entry in entries if (upload := reading(UNNAMED, entry))]
    if 2 * len(unnamed) > len(entries):
        return unnamed
    pairs = [(reading(NAMED, entry), reading(NUMBERED, entry)) for entry in entries]
    is_dated = [bool(re.match(rf"{NAME}_(?:{DATE.pattern})", entry)) for entry in entries]
    uploads = [short for short, long in pairs if short and (not long or short == long)]
    uploads += [
        long for (short, long), dated in zip(pairs, is_dated, strict=True)
        if long and not short and not dated
    ]  # fmt: skip
    known_ids = {*roster_ids, *(upload.id for upload in uploads)}
    doubtful = [(short, long) for short, long in pairs if short and long and short != long]
    numbers = Counter(name for name, _ in {(short.name, short.id) for short, _ in doubtful})
    if 2 * (len(uploads) + len(doubtful)) >= len(entries):
        uploads += [choose(*pair, known_ids, numbers[pair[0].name] > 2) for pair in doubtful]
    names = defaultdict(set)
    for upload in uploads:
        names[upload.id].add(upload.name)
    return [upload for upload in uploads if len(names[upload.id]) == 1]


def students_from(uploads: Sequence[Upload], files: Mapping[str, list[str]]) -> list[Student]:
    """`files` are those of each entry, which is a folder where someone has unpacked a zip."""
    is_anonymous = all(upload.name == "anon" for upload in uploads)
    students: dict[str, Student] = {}
    # The first file is the one that feedback is sent back as, so a notebook is best.
    for upload in sorted(uploads, key=lambda upload: not upload.file.endswith(".ipynb")):
        name = f"anon_{upload.id}" if is_anonymous else unicodedata.normalize("NFC", upload.name)
        system = ANONYMOUS if is_anonymous else CANVAS
        student = students.setdefault(upload.id, Student(name, system, upload.id))
        student.files += files[upload.entry]
        student.is_late |= upload.is_late
        if upload.attachment and not student.upload and not upload.entry.endswith("/"):
            # Canvas takes the first number between underscores for the user.
            clean_name = re.sub(r"_(?=\d)", "", upload.name)
            clean_name = f"x{clean_name}" if clean_name.isdigit() else clean_name
            student.upload = upload.entry.replace(upload.name, clean_name, 1)
    return list(students.values())


def feedback_file(upload: str, page: str) -> bytes:
    """Canvas gives the feedback the name of the student's own file, so it must be of that type."""
    if upload.lower().endswith(".ipynb"):
        shown = nbformat.v4.new_output("display_data", {"text/html": page})
        cell = nbformat.v4.new_code_cell("# Feedback", outputs=[shown], id="feedback")
        kernel = {"name": "python3", "display_name": "Python 3"}  # or JupyterLab asks for one
        book = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})
        return str(nbformat.writes(book)).encode(errors="replace")
    if upload.lower().endswith(".zip"):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            archive.writestr("feedback.html", page.encode(errors="replace"))
        return data.getvalue()
    note = "<!-- This is your feedback. Rename it to feedback.html, and open it in a browser. -->\n"
    return (note + page).encode(errors="replace")
