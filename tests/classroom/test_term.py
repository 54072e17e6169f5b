"""One grade folder, run after run."""

import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest

from course.cli import main
from tests import RECORDED
from tests.classroom import classes
from tests.classroom.classes import section, table
from tests.classroom.grader import COUNT, needs_sandbox

pytestmark = needs_sandbox
RIGHT, WRONG = COUNT + "return -(-k // tile)", COUNT + "return k // tile"
GRID = classes.cell_of("tiled-grid")
SETTINGS = """title = "Homework 5"
exercises = ["tiled-grid", "tiled-count"]
late_penalty = 10
[points]
tiled-grid = 70
tiled-count = 30
"""
MOODLE = (
    "Identifier,Full name,Status,{}Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
)


@pytest.fixture(autouse=True)
def in_a_folder_with_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hw.toml").write_text(SETTINGS)


def download(name, books):
    Path(name).write_bytes(classes.zipped({f: classes.notebook(c) for f, c in books.items()}))


def grade(words, status=0):
    assert main(["grade", *words.split(), "--out", "out"]) == status
    return column("grades.csv", "student", "total") if not status else None


def column(name, key, value):
    return {row[key]: row[value] for row in table(Path("out", name))}


def edit(name, old, new):
    text = Path("out", name).read_text(encoding="utf-8-sig")
    assert old in text
    Path("out", name).write_text(text.replace(old, new), encoding="utf-8-sig")


def test_late_work_joins_the_class_and_the_assignment_stays(capsys):
    download("all.zip", {"ann_11_1_a.ipynb": [GRID, RIGHT], "bob_12_2_a.ipynb": [GRID, WRONG], "cy_13_3_a.ipynb": [GRID, WRONG]})  # fmt: skip
    assert grade("all.zip --settings hw.toml") == {"ann": "100", "bob": "70", "cy": "70"}
    assert "Layout: a Canvas download, with 3 students" in capsys.readouterr().out
    download("late.zip", {"di_LATE_14_4_a.ipynb": [GRID, RIGHT], "bob_LATE_12_5_a.ipynb": [RIGHT]})
    everyone = {"ann": "100", "bob": "90", "cy": "70", "di": "90"}
    assert grade("late.zip") == everyone
    assert "from 70 to 90" in section(Path("out"), "Changed since the last run")
    assert column("canvas.csv", "ID", "Homework 5") == {"": "100", "11": "100", "12": "90", "13": "70", "14": "90"}  # fmt: skip
    assert grade("all.zip --lessons 5") == everyone  # the older download does not undo Bob's

    download("all.zip", {"ann_11_1_a.ipynb": [GRID, RIGHT], "bob_12_2_a.ipynb": [GRID, WRONG]})
    for mark in Path("out/.marks").iterdir():
        mark.write_text("")
    assert grade("all.zip") == {"ann": "100", "bob": "90", "di": "90"}
    assert sorted(page.stem for page in Path("out/feedback").iterdir()) == ["ann", "bob", "di"]
    with zipfile.ZipFile("out/canvas-feedback.zip") as upload:
        assert upload.namelist() == ["ann_11_1_a.ipynb", "bob_LATE_12_5_a.ipynb", "di_LATE_14_4_a.ipynb"]  # fmt: skip
        (cell,) = nbformat.reads(upload.read("di_LATE_14_4_a.ipynb").decode(), 4).cells
    assert "90 of 100 points" in cell.outputs[0].data["text/html"]


def test_one_late_student_under_the_downloads_own_name_removes_nobody():
    download("s.zip", {f"{name}.ipynb": [GRID] for name in ("ann", "bob", "cy")})
    grade("s.zip --settings hw.toml")
    download("s.zip", {"bob/05-tiled-kernels.ipynb": [GRID, RIGHT]})
    assert grade("s.zip") == {"ann": "70", "bob": "100", "cy": "70"}


def test_a_stray_lesson_does_not_raise_the_maximum(capsys):
    other = [classes.cell_of("order-strides")]
    download("a.zip", {"ann/a.ipynb": [RIGHT], "bob/a.ipynb": [RIGHT], "bob/b.ipynb": other})
    grade("a.zip")
    assert table(Path("out/canvas.csv"))[0]["Tiled kernels on non-square matrices"] == "23"
    download("b.zip", {"ann.ipynb": other, "bob.ipynb": other})
    grade("b.zip", status=2)
    assert "its own --out" in capsys.readouterr().err
    download("c.zip", {"ann.ipynb": [RIGHT], "bob.ipynb": other})
    assert main(["grade", "c.zip", "--out", "other"]) == 2
    assert "not clear which lessons" in capsys.readouterr().err


def test_marks_given_by_hand_in_a_worksheet_stay():
    folders = {f"{name}_{n}_assignsubmission_file/a.ipynb": [GRID] for n, name in enumerate(["Ann", "Bob", "Cy", "Di"], 1)}  # fmt: skip
    download("a.zip", folders)
    Path("sheet.csv").write_text(
        MOODLE.format("")
        + "Participant 1,Ann,Submitted for grading - Graded,90.00,100.00,today,- upheld\n"
        + "Participant 2,Bob,Submitted for grading - 2 days 1 hour late,,100.00,-,\n"
        + 'Participant 3,Cy,"Submitted for grading - Extension granted until: 5 May 2027, 9:00",,100.00,-,\n'
        + "Participant 4,Somebody Else,No submission,,100.00,-,\n"
    )
    grade("a.zip --settings hw.toml --worksheet sheet.csv")
    assert column("moodle.csv", "Full name", "Grade") == {"Ann": "90.00", "Bob": "63.00", "Cy": "70.00", "Somebody Else": ""}  # fmt: skip
    assert column("moodle.csv", "Full name", "Feedback comments")["Ann"] == "- upheld"
    looks = section(Path("out"), "Needs a look")
    assert "has 90.00, given by hand" in looks and "No row of the Moodle worksheet" in looks

    # What the grader wrote comes back in the next worksheet, and is not taken for a person's.
    edit("moodle.csv", "63.00", "65.00")
    shutil.copy("out/moodle.csv", "sheet.csv")
    download("a.zip", {name: [GRID, RIGHT] for name in folders})
    grade("a.zip --worksheet sheet.csv")
    filled = {"Ann": "90.00", "Bob": "65.00", "Cy": "100.00", "Somebody Else": ""}
    assert column("moodle.csv", "Full name", "Grade") == filled
    Path("out/adjustments.csv").write_text("student,exercise,score,comment\nAnn,total,95,\n")
    grade("")
    assert column("moodle.csv", "Full name", "Grade") == filled | {"Ann": "95.00"}


@pytest.mark.parametrize("heading", ["Group", "Ryhmä"])
def test_a_teams_grade_goes_to_its_members(heading):
    download("a.zip", {"Red team_3_assignsubmission_file/a.ipynb": [GRID, RIGHT], "Blue_1_assignsubmission_file/a.ipynb": [GRID]})  # fmt: skip
    teams = {"Ann": "Red_team", "Bob": "Red_team", "Cy": "Green", "Di": "Blue"}
    rows = [f"Participant {n},{name},Submitted,{team},,100.00,-,\n" for n, (name, team) in enumerate(teams.items(), 1)]  # fmt: skip
    Path("sheet.csv").write_text(MOODLE.format(f"{heading},") + "".join(rows))
    for words in ("a.zip --settings hw.toml --worksheet sheet.csv", "a.zip"):
        grade(words)
        assert column("moodle.csv", "Full name", "Grade") == {"Ann": "100.00", "Bob": "100.00", "Cy": "", "Di": "70.00"}  # fmt: skip
        assert "by: Cy." in section(Path("out"), "Missing")


def test_anonymous_canvas_grades_are_not_offered_for_import(capsys):
    download("a.zip", {"anon_aB3dE_1_a.ipynb": [GRID], "LATE_anon_12345_2_a.ipynb": [GRID]})
    assert grade("a.zip --settings hw.toml") == {"anon_aB3dE": "70", "anon_12345": "63"}
    assert not Path("out/canvas.csv").exists() and "cannot import" in capsys.readouterr().out


def test_roster_adjustments_and_edits_last(capsys):
    download("a.zip", {"leeann_11_1_a.ipynb": [GRID, WRONG], "raybob_LATE_12_2_a.ipynb": [GRID, WRONG], "foxed_15_3_a.ipynb": [GRID, WRONG]})  # fmt: skip
    Path("roster.csv").write_text(
        'Student,ID,SIS Login ID,Section,Homework 5 (77)\nPoints Possible,,,,100\n"Lee, Ann",11,al,A,\n'
        '"Ray, Bob",12,br,A,\n"Poe, Cy",13,cp,A,\n"Orr, Di",14,do,A,\n"Fox, Ed",15,ef,A,EX\n'
    )
    assert grade("a.zip --settings hw.toml --roster roster.csv") == {"leeann": "70", "raybob": "63", "foxed": "70", "Poe, Cy": "", "Orr, Di": ""}  # fmt: skip
    Path("roster.csv").unlink()
    Path("out/adjustments.csv").write_bytes(
        "Student;Exercise;Score;Comment\r\n11;tiled-count;7,5;Très <bien>\r\nraybob;late;no;\r\nOrr, Di;total;50;Oral exam\r\n".encode("cp1252")
    )  # fmt: skip
    download("mail.zip", {"Cy Poe/05-tiled-kernels.ipynb": [GRID, RIGHT]})
    grade("mail.zip")
    imported = {"": "100", "11": "77.5", "12": "70", "13": "100", "14": "50", "15": "EX"}
    assert column("canvas.csv", "ID", "Homework 5 (77)") == imported
    assert "Très &lt;bien&gt;" in Path("out/feedback/leeann.html").read_text()

    edit("grades.csv", "raybob,70,70,0", "raybob,70,70,15")
    for _ in range(2):
        assert grade("")["raybob"] == "85"
    assert Path("out/earlier/1-grades.csv").exists()
    edit("adjustments.csv", "raybob;late;no", "raybob;dropped;yes")
    assert "raybob" not in grade("") and not Path("out/feedback/raybob.html").exists()
    edit("adjustments.csv", "11;", "anne;")
    grade("", status=2)
    assert "row for anne: no student" in capsys.readouterr().err


def test_one_line_gives_half_to_those_who_only_missed_a_barrier():
    right = classes.cell_of("tiled-edges")
    first, second = "__syncthreads();  // the tiles", "__syncthreads();  // we have"
    cells = {
        "first": right.replace(first, "//"),
        "second": right.replace(second, "//"),
        "both": right.replace(first, "//").replace(second, "//"),
        "more": right.replace(second, "//").replace("sum +=", "sum -="),
        "bound": right.replace(second, "//").replace("t * TILE < k", "t < 7"),
        "typo": right.replace("sum = 0;", "sum = 0"),
        "unnamed": right.replace("= sum;", "= sum + 1;"),
    }
    download("a.zip", {f"student {name}.ipynb": [cell] for name, cell in cells.items()})
    Path("hw.toml").write_text('exercises = ["tiled-edges"]\n[credit]\n"no-barrier-*" = 0.5')
    totals = grade("a.zip --settings hw.toml")
    assert {name[8:] for name, total in totals.items() if total == "2"} == {
        "first",
        "second",
        "both",
    }
    assert set(totals.values()) == {"0", "2"}
    mistakes = section(Path("out"), "Commonest mistakes")
    assert "no-barrier-after-use" in mistakes and "No named cause" in mistakes and "expected" not in mistakes  # fmt: skip
    assert "expected &#39;;&#39;" in section(Path("out"), "Answers that did not compile or run")


@pytest.mark.parametrize("system", ["canvas", "moodle"])
def test_a_folder_of_version_1_keeps_its_class_its_assignment_and_its_edits(system):
    shutil.unpack_archive(RECORDED / f"version-1-{system}.zip")
    before = column("grades.csv", "student", "total")
    assert sorted(before.values()) == ["0", "100", "100", "70"]
    edit("grades.csv", ",70,70,0,", ",75,70,0,")
    late = {"canvas": "ed_15_9_a.ipynb", "moodle": "Ed_15_assignsubmission_file/a.ipynb"}[system]
    download("late.zip", {late: [GRID, RIGHT]})
    expected = {name: {"0": "", "70": "75"}.get(total, total) for name, total in before.items()}
    for words in ("late.zip", "class.zip --settings hw.toml"):
        assert grade(words) == expected | {late[:2]: "100"}
        assert len(list(Path("out/feedback").iterdir())) == 5
        assert table(Path("out/canvas.csv"))[0]["Homework 5"] == "100"
    if system == "moodle":
        grades = [row["Grade"] for row in table(Path("out/moodle.csv"))]
        assert grades == ["100.00", "75.00", "100.00", "", "100.00"]


def test_a_folder_of_version_2_goes_on_as_it_was():
    shutil.unpack_archive(RECORDED / "version-2-canvas.zip")
    before = column("grades.csv", "student", "total")
    assert sorted(before.values()) == ["", "100", "100", "70"]
    download("late.zip", {"ed_15_9_a.ipynb": [GRID, RIGHT]})
    assert grade("late.zip") == before | {"ed": "100"}


ROSTER = """Student,ID,SIS Login ID,Section,Homework 5 (77)
Points Possible,,,,10
"Lee, Ann",11,al,A,
"Ray, Bob",12,br,A,
"Poe, Cy",13,cp,A,
"""


def canvas_class(words=""):
    download("a.zip", {"leeann_11_1_a.ipynb": [GRID, WRONG], "raybob_LATE_12_2_a.ipynb": [GRID]})
    Path("roster.csv").write_text(ROSTER)
    return grade(f"a.zip --settings hw.toml {words}")


def test_work_filed_under_the_wrong_name_can_be_put_right():
    canvas_class("--roster roster.csv")
    Path("mail").mkdir()
    Path("mail/Ann Lee.ipynb").write_bytes(classes.notebook([GRID, RIGHT]))
    assert grade("mail") == {"leeann": "100", "raybob": "63", "Poe, Cy": ""}
    assert "replaces the work in the gradebook" in section(Path("out"), "Needs a look")
    Path("mail/Ann Lee.ipynb").rename("mail/Cy Poe.ipynb")
    assert grade("mail") == {"leeann": "70", "raybob": "63", "Cy Poe": "100"}


def test_a_later_roster_joins_mailed_work_to_its_student_who_stays_late():
    canvas_class()
    Path("Bob Ray.ipynb").write_bytes(classes.notebook([GRID, RIGHT]))
    assert main(["grade", "Bob Ray.ipynb", "--out", "out"]) == 0
    Path("out/adjustments.csv").write_text("student,exercise,score,comment\nal,tiled-grid,60,\n")
    assert grade("--roster roster.csv") == {"leeann": "60", "raybob": "90", "Poe, Cy": ""}
    assert column("canvas.csv", "ID", "Homework 5 (77)") == {"": "10", "11": "6", "12": "9"}
    assert "set to 60, though the checks give 70" in section(Path("out"), "Needs a look")

    edit("canvas.csv", "11,,6", '11,,EX\n"Poe, Cy",13,,8')
    assert grade("") == {"leeann": "", "raybob": "90", "Poe, Cy": "80"}
    assert column("canvas.csv", "ID", "Homework 5 (77)") == {
        "": "10",
        "11": "EX",
        "12": "9",
        "13": "8",
    }


def test_saving_an_older_table_does_not_undo_a_resubmission(capsys):
    canvas_class()
    older = Path("out/grades.csv").read_text()
    download("late.zip", {"raybob_LATE_12_3_a.ipynb": [GRID, RIGHT]})
    grade("late.zip")
    Path("out/grades.csv").write_text(older.replace("leeann,70", "leeann,75"))
    assert grade("") == {"leeann": "75", "raybob": "90"}
    grade("--lessons 1", status=2)
    assert "would discard" in capsys.readouterr().err
