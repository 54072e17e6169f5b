"""Who is who."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.classroom import canvas, collect, layout
from course.classroom.roster import read_roster
from course.classroom.student import Student
from course.errors import CourseError
from tests.built_in import COURSE
from tests.classroom import classes
from tests.classroom.grader import COUNT

BOOK = classes.notebook([COUNT + "return 1"])
OTHER = classes.notebook([classes.cell_of("tiled-grid")])
CLASS = classes.zipped({"ann/a.ipynb": BOOK, "bob/a.ipynb": BOOK})
CANVAS = classes.zipped({"ann_11_501_a.ipynb": BOOK, "bob_12_502_a.ipynb": BOOK})


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    def students_in(files, known=()):
        files = files if isinstance(files, dict) else dict.fromkeys(files.split(" | "), BOOK)
        path = tmp_path / "in"
        if request.param == "zip":
            path.write_bytes(classes.zipped(files))
        for name, content in files.items() if request.param == "folder" else ():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
        found = layout.find_layout(path, COURSE, known)
        for student in found.students:
            collect.read_student(found.submissions, student, COURSE)
        layout.check_one_person_each(found, known, COURSE)
        return found.students

    return students_in


@pytest.mark.parametrize(
    ("files", "people"),
    [
        ("first_2027_01_15.ipynb | second_2027_01_15.ipynb", ":first_2027_01_15 :second_2027_01_15"),
        ("ann_2027_11_15_hw.ipynb | bob_2026_11_15_hw.ipynb", ":ann_2027_11_15_hw :bob_2026_11_15_hw"),
        ("ann_5_1_hw.ipynb | bob_5_1_hw.ipynb", ":ann_5_1_hw :bob_5_1_hw"),
        ("ann_5_1_hw.ipynb | bob.ipynb | cy.ipynb", ":ann_5_1_hw :bob :cy"),
        ("class/ann/a.ipynb | class/bob/a.ipynb", ":ann :bob"),
        ("term/week5/ann.ipynb | term/week5/bob.ipynb | term/README.md", ":ann :bob"),
        ("x/05-tiled-kernels-ann.ipynb | x/05-tiled-kernels-bob.ipynb", ":05-tiled-kernels-ann :05-tiled-kernels-bob"),
        ("x/1.ipynb | x/2.ipynb", ":1 :2"),
        ("ann/05-tiled-kernels.ipynb | ann/tiled-edges.cu", ":ann"),
        ("ann/draft.ipynb | ann/final.ipynb | bob/v1/a.ipynb | bob/v2/a.ipynb", ":ann :bob"),
        ("05-tiled-kernels.ipynb | tiled-edges.cu", ":in"),
        ("05-tiled-kernels.ipynb | 05-tiled-kernels (1).ipynb", ":05-tiled-kernels :05-tiled-kernels (1)"),
        ("ann.ipynb | ann.pdf | bob.ipynb | roster.csv", ":ann :bob"),
        ("x/ann_11_501_a.ipynb | x/ann_11_502_b.ipynb | x/bob_LATE_12_503_a.ipynb", "canvas:11 canvas:12"),
        ("leesam_11_501_a.ipynb | leesam_12_502_a.ipynb | cy_13_text.html", "canvas:11 canvas:12 canvas:13"),
        ("zoe\u0308_11_501_a.ipynb | प्रिया_12_502_work/a.ipynb", "canvas:11 canvas:12"),
        ("group_1_4567_8901_a.ipynb | group_2_LATE_4568_8902_a.ipynb", "canvas:4567 canvas:4568"),
        ("red_1_4567_8901_a.ipynb | blue_4568_8902_a.ipynb", "canvas:4567 canvas:4568"),
        ("ann_4567_8901_20270001_a.ipynb | bob_45_8902_05_tiled.ipynb", "canvas:45 canvas:4567"),
        ("anon_aB3dE_501_a.ipynb | LATE_anon_12345_502_a.ipynb", "anonymous:12345 anonymous:aB3dE"),
        ("Ann_7_assignsubmission_file_/a.ipynb | Ann_7_assignsubmission_onlinetext_/t.html", "moodle:7"),
        ("Ann_7_assignsubmission_file_a_1_2.ipynb | Default group_assignsubmission_file/a.ipynb", "moodle:0 moodle:7"),
    ],
)  # fmt: skip
def test_who_is_who(read, files, people):
    assert " ".join(sorted(student.key for student in read(files))) == people


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"week4.zip": CLASS, "week5.zip": CLASS}, "week4 seems to hold several people's"),
        ({"monday.zip": CANVAS, "cy.ipynb": BOOK}, "monday seems to hold several people's"),
        ("red/ann/a.ipynb | red/bob/a.ipynb | blue/cy.ipynb | blue/di.ipynb", "several people's"),
        ("ann.ipynb | bob.ipynb | late/cy.ipynb | late/di.ipynb", "late seems to hold"),
        ("ann.ipynb | bob.ipynb | late/cy.ipynb", "late seems to hold"),
        ({"secA/cy.ipynb": BOOK, "secA/di.ipynb": OTHER, "ed.ipynb": BOOK}, "secA seems to hold"),
        ("hw_5_1_ann.ipynb | hw_5_1_bob.ipynb", "several people's"),
        ({"x/p.ipynb": BOOK, "x/q.ipynb": OTHER}, "a class or one student"),
        ("ann_11_501_a.ipynb | bob_12_502_a.ipynb | cy.ipynb", "Canvas did not name cy.ipynb"),
        ("Ann_7_assignsubmission_file/a.ipynb | bob/a.ipynb", "Moodle did not name bob/"),
        ("Ann_7_assignsubmission_file/a.ipynb | Bob_7_assignsubmission_file/a.ipynb", "same id"),
        ("red_1_45_890_a.ipynb", "user 1, or from user 45"),
        ("ann.ipynb | bob.ipynb | tiled-edges.cu", "nothing says whose"),
    ],
)
def test_what_is_ambiguous_is_refused(read, files, words):
    with pytest.raises(CourseError, match=words):
        read(files)


def test_a_roster_settles_a_doubt(read):
    (ann,) = read({"ann/p.ipynb": BOOK, "ann/q.ipynb": OTHER}, known={"ann"})
    assert len(ann.answers) == 2


def test_notebooks_that_may_be_two_peoples_are_flagged(read):
    ann, bob = read("ann/a.ipynb | bob/bob.ipynb | bob/cy.ipynb")
    assert not ann.warnings and "one person's work" in bob.warnings[0]


def test_a_folder_that_holds_only_the_download(tmp_path):
    (tmp_path / "submissions.zip").write_bytes(CANVAS)
    assert [student.id for student in layout.find_layout(tmp_path, COURSE).students] == ["11", "12"]


def test_the_solutions_in_a_copy_of_the_repository_are_not_answers(read):
    code = b"def step_count(m, n, k, tile): return 1"
    files = {"solutions/tiled-count.py": code, "solutions/tiled-count.toml": b""}
    ann, bob = read({"ann.zip": classes.zipped(files), "bob/Tiled_Count (1).py": code})
    assert not ann.answers and [answer.exercise for answer in bob.answers] == ["tiled-count"]


@given(st.lists(st.from_regex(r"[ab]{1,2}(_LATE)?(_[0-9]{1,4}){0,4}_[a-c]\.ipynb", fullmatch=True), min_size=1, unique=True))  # fmt: skip
def test_files_that_start_with_different_names_are_never_one_canvas_user(entries):
    try:
        students = canvas.students_from(canvas.read_names(entries), {e: [e] for e in entries})
    except CourseError:
        return
    assert all(len({file.partition("_")[0] for file in s.files}) == 1 for s in students)


def test_canvas_finds_the_user_and_the_attachment_in_a_feedback_name(read):
    (group,) = read("group_1_4567_8901_a.ipynb")
    assert [part for part in group.upload.split("_") if part.isdigit()][:2] == ["4567", "8901"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('Student,ID,SIS Login ID,Section\r\n    Points Possible,,,\r\n"Müller, Zoë",7,zm1,A\r\n"Lee, Sam",8,sl2,A\r\n"Student, Test",9,x,A', "utf-8-sig"),
        ("Class list;;\n\nFirst name;Last name;E-mail\nZoë;Müller;zm1@example.edu\nSam;Lee;sl2@example.edu\n", "cp1252"),
        ("name\tlogin\nZoë Müller\tzm1\nSam Lee\tsl2\n", "utf-16"),
        ("Zoë Müller,zm1\nSam Lee,sl2\n", "utf-8"),
    ],
)  # fmt: skip
def test_rosters_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    roster = read_roster(tmp_path / "roster.csv")
    zoe, sam = roster.people
    assert "Müller" in zoe.name
    for name, person in {"zoe_muller": zoe, "Müller, Zoë": zoe, "ZM1": zoe, "sl2": sam}.items():
        assert roster.matches(Student(name)) == [person]
    assert roster.matches(Student("Sam")) == []
