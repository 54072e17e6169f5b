"""Decides who is who, once for the whole input. What could be read in two ways is refused."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from course.authoring.pack import Pack
from course.classroom import canvas, moodle
from course.classroom.archives import list_files
from course.classroom.collect import CODE, exercise_named_by
from course.classroom.student import ANONYMOUS, Student, some, squeezed, words_of
from course.errors import CourseError

SUFFIXES = re.compile(r"(?i)(\.(ipynb|zip|json|txt|cu|cpp|py|pdf|html|docx?|rar|7z|tar|gz|tgz))+$")
PAPERWORK = re.compile(
    r"(?i)(.*\.(csv|tsv|toml|md|xlsx?|ods|whl|yml|checks)|readme.*|index\.html|kernels/)"
)
# Words that name a piece of work or a version of it, and so not a person.
WORK_WORDS = """
answer answers assignment backup copie copy course cuda draft ex exercise exercises final first fixed
here homework hw kopie lab last latest lesson main my new notebook notebooks of old one original part
rev revised second solution solutions start submission submit two untitled updated v version week work
"""
COLLECTION = re.compile(
    r"(week|wk|hw|homework|lab|section|class|batch|tutorial|assignment|lesson|late|sheet"
    r"|submissions?|latesubmissions?|students|downloads?|export)\d*|(sec|section|class|lab)([a-f]|\d+[a-f]?)"
)
TOO_MANY_VERSIONS = 4


@dataclass
class Layout:
    submissions: Path
    description: str
    students: list[Student]
    left_out: list[str] = field(default_factory=list)
    wrapper: str = ""  # the one folder that was taken to hold the class


def names_work(entry: str, pack: Pack) -> bool:
    """Is this a name such as "05-tiled-kernels (1).ipynb" or "final", which any student might use?"""
    ours = [each.id for each in pack.lessons] + list(pack.exercises)
    known = set(WORK_WORDS.split()) | set(re.findall("[a-z]+", " ".join(ours).lower()))
    words = re.findall(r"\d+|\D+", " ".join(words_of(SUFFIXES.sub("", entry))))
    words = " ".join(words).split()
    is_short_number = [word.isdigit() and len(word) <= 2 for word in words]
    is_work = [word in known or short for word, short in zip(words, is_short_number, strict=True)]
    return all(is_work) and not all(is_short_number)


def entries_in(files: Sequence[str], folder: str) -> dict[str, list[str]]:
    """The files, by the entry of `folder` that they are or lie in. A folder's name ends in a slash."""
    entries = defaultdict(list)
    for file in files:
        first, slash, _ = file.removeprefix(folder).partition("/")
        if first:
            entries[first + slash].append(file)
    return entries


def person_named_by(entry: str) -> str:
    name = unicodedata.normalize("NFC", entry.encode(errors="replace").decode())
    return name.removesuffix("/") if name.endswith("/") else SUFFIXES.sub("", name)


def is_one_students(entries: Collection[str], pack: Pack) -> bool:
    """Pieces of work, with no two of the same name but for a copy's number."""
    pieces = [re.sub(r"( ?\(\d+\)|-\d)$", "", person_named_by(entry)) for entry in entries]
    has_file = any(not entry.endswith(("/", ".zip")) for entry in entries)
    return (
        has_file
        and len(set(pieces)) == len(pieces)
        and all(names_work(each, pack) for each in entries)
    )


def is_gradebooks(entry: str) -> bool:
    return bool(moodle.student_from(entry.rstrip("/")) or canvas.reading(canvas.NAMED, entry))


def find_layout(
    submissions: Path, pack: Pack, known: Collection[str] = (), ids: Collection[str] = ()
) -> Layout:
    """`known` are the squeezed names of people in the class, and `ids` their ids in Canvas."""
    if submissions.suffix == ".ipynb" and submissions.is_file():
        files, submissions = [submissions.name], submissions.parent
    else:
        files = list_files(submissions)
    folder, left_out = "", list[str]()
    while True:
        entries = entries_in(files, folder)
        paperwork = [e for e in entries if PAPERWORK.fullmatch(e) and not is_gradebooks(e)]
        left_out += [folder + entry for entry in paperwork]
        entries = {entry: own for entry, own in entries.items() if entry not in paperwork}
        files = [file for own in entries.values() for file in own]
        if not entries:
            raise CourseError(f"There are no submissions in {submissions}.")
        only = next(iter(entries))
        if len(entries) > 1 or is_gradebooks(only) or squeezed(person_named_by(only)) in known:
            break
        if (
            only.lower().endswith(".zip")
            and submissions.is_dir()
            and holds_class(submissions / files[0], pack)
        ):
            return find_layout(submissions / files[0], pack, known, ids)
        inside = [e for e in entries_in(files, folder + only) if not PAPERWORK.fullmatch(e)]
        if not only.endswith("/") or not inside or is_one_students(inside, pack):
            break
        folder += only

    if not folder and is_one_students(entries, pack):
        student = Student(person_named_by(submissions.resolve().name), files=files)
        return Layout(submissions, "one student's files", [student], left_out)
    description, students = divide(entries, folder, ids, pack)
    return Layout(submissions, description, students, left_out, folder)


def holds_class(archive: Path, pack: Pack) -> bool:
    try:
        inner = find_layout(archive, pack)
    except CourseError:  # reading it as one student's will name the cause
        return False
    return len(inner.students) > 1 or bool(inner.students[0].system)


def divide(
    entries: dict[str, list[str]], folder: str, ids: Collection[str], pack: Pack
) -> tuple[str, list[Student]]:
    from_moodle = {entry: moodle.student_from(entry.rstrip("/")) for entry in entries}
    if any(from_moodle.values()):
        refuse_others("Moodle", [entry for entry, student in from_moodle.items() if not student])
        return "a Moodle download", gather(entries, from_moodle)

    uploads = canvas.read_names(list(entries), ids)
    if 2 * len(uploads) >= len(entries):
        refuse_others("Canvas", sorted(entries.keys() - {upload.entry for upload in uploads}))
        students = canvas.students_from(uploads, entries)
        kind = "an anonymous" if students[0].system == ANONYMOUS else "a"
        return f"{kind} Canvas download", students

    for entry in entries:
        if CODE.search(entry) and exercise_named_by(entry, pack) and names_work(entry, pack):
            raise CourseError(
                f"{folder}{entry} is an answer, but nothing says whose. Put it in that student's folder."
            )
    people = {entry: Student(person_named_by(entry)) for entry in entries}
    return "a folder or a file for each student", gather(entries, people)


def refuse_others(system: str, others: list[str]) -> None:
    if others:
        raise CourseError(
            f"This looks like a {system} download, but {system} did not name {some(others)}, or "
            "gave one id to two names. Move those to a folder of their own, with a subfolder for each "
            "student, and grade that into the same --out."
        )


def gather(entries: dict[str, list[str]], owners: Mapping[str, Student | None]) -> list[Student]:
    students: dict[str, Student] = {}
    for entry, owner in owners.items():
        assert owner
        student = students.setdefault(owner.key, owner)
        if student.name != owner.name:
            raise CourseError(
                f"{student.name} and {owner.name} have the same id, {owner.id}. Is this a mixture "
                "of two downloads? Grade each by itself."
            )
        student.files += entries[entry]
    return list(students.values())


def rival_files(student: Student) -> list[str]:
    """Notebooks that answer the same exercises: one person's versions, or several people's work."""
    books = {file: set(ids) for file, ids in student.attempts_by_file.items()}
    uses = Counter(exercise for exercises in books.values() for exercise in exercises)
    return [file for file, exercises in books.items() if any(uses[each] > 1 for each in exercises)]


def are_versions(files: Sequence[str], student: Student, pack: Pack) -> bool:
    """Do their names differ only in words such as "final", or in the student's own name?"""
    words = [set(words_of(SUFFIXES.sub("", file.replace(".zip/", "/")))) for file in files]
    differing = set.union(*words) - set.intersection(*words) - set(words_of(student.name))
    if student.system:  # each upload has its own number
        differing = {word for word in differing if not word.isdigit()}
    is_numbered = all(word.isdigit() and len(word) <= 2 for word in differing)
    copies = Counter(each for file in files for each in set(student.attempts_by_file[file]))
    return max(copies.values()) < TOO_MANY_VERSIONS and (
        is_numbered or names_work(" ".join(differing), pack)
    )


def people_inside(student: Student) -> set[str]:
    """The ids in names that Canvas or Moodle gave to files within this submission."""
    parts = [part for file in student.attempts_by_file for part in PurePosixPath(file).parts]
    found = [moodle.student_from(part) or canvas.reading(canvas.NAMED, part) for part in parts]
    return {each.id for each in found if each}


def doubtful_files(student: Student, pack: Pack) -> list[str]:
    """Files with answers, whose names do not read as parts or versions of one person's work."""
    rivals = rival_files(student)
    if rivals and not are_versions(rivals, student, pack):
        return rivals
    files = list(student.attempts_by_file)
    if student.system:  # a gradebook says whose they are
        return []
    stems = [SUFFIXES.sub("", PurePosixPath(file).name) for file in files]
    are_people = [len(stem) > 1 and not names_work(stem, pack) for stem in stems]
    if is_collection(student) and any(are_people):
        return files
    return files if sum(are_people) > 1 and not are_versions(files, student, pack) else []


def is_a_class(student: Student, students: Sequence[Student], pack: Pack) -> bool:
    rivals = rival_files(student) if doubtful_files(student, pack) else []
    if student.system:  # unless a name such as hw_5_1_ann only looks like Canvas's
        uploads = canvas.read_names([PurePosixPath(file).name for file in rivals])
        return len(students) == 1 and len({each.attachment for each in uploads}) < len(uploads)
    if len(people_inside(student)) > 1 or (
        is_collection(student) and doubtful_files(student, pack)
    ):
        return True
    return len(rivals) >= TOO_MANY_VERSIONS or (bool(rivals) and all(map(rival_files, students)))


def check_one_person_each(layout: Layout, known: Collection[str], pack: Pack) -> None:
    """Once the files are read, their contents can show that the names misled."""
    students = layout.students
    for student in (each for each in students if squeezed(each.name) not in known):
        if is_a_class(student, students, pack):
            raise CourseError(
                f"{student.name} seems to hold several people's work, and not one student's: "
                f"{some(list(student.attempts_by_file))}. Grade each such folder or zip by itself. "
                "If it is one student's, name that student in a --roster."
            )
        if files := doubtful_files(student, pack):
            student.warnings.append(f"Check that these are one person's work: {some(files)}.")

    attempted = [student.attempted for student in students]
    shares_nothing = sum(map(len, attempted)) == len(set().union(*attempted))
    wrapper = PurePosixPath(layout.wrapper).name
    is_unknown = not any(s.system or squeezed(s.name) in known for s in students)
    if wrapper and is_unknown and sum(map(bool, attempted)) > 1 and shares_nothing:
        raise CourseError(
            f"{wrapper} may be a class or one student: no two of {some([s.name for s in students])} "
            f"answer the same exercise. For a class, grade {wrapper} itself. For one student, name "
            "that student in a --roster."
        )


def is_collection(student: Student) -> bool:
    return bool(COLLECTION.fullmatch(squeezed(student.name)))
