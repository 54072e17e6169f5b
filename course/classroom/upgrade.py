"""Reads a grade folder of version 1, which kept its assignment and its class only in what it wrote."""

import html
import re
from pathlib import Path
from urllib.parse import unquote

from course.authoring.loading import built_in_pack
from course.checking.cells import Answer
from course.classroom.memory import Entry, Memory, Scores
from course.classroom.moodle import Worksheet
from course.classroom.student import ANONYMOUS, CANVAS, MOODLE, Student
from course.classroom.tables import number, read_number, read_table
from course.cuda.source import Source
from course.errors import CourseError

POINTS = re.compile(
    r'<tr><td style="text-align: left">([\w-]+)</td><td>[\d.]+</td><td>([\d.e+-]+)</td>'
)
STUDENT = re.compile(
    r'<tr><td style="text-align: left"><a href="feedback/([^"/]+)">(.*?)</a></td>\s*<td>(.*?)</td>',
    re.S,
)
ANSWER = re.compile(
    r'<span class="quiet">· ([\d.]+) of .*?<summary>Your answer to ([\w-]+)</summary><pre>(.*?)</pre>',
    re.S,
)
LINE = re.compile(r'<span class="quiet"[^>]*> *(\d+)  </span>(.*)')


def is_version_1(out: Path) -> bool:
    return (out / ".marks" / "seed").exists() and (out / "report.html").exists()


def read_page(page: str, student: Student) -> dict[str, str]:
    """Give the student the answers that the page shows, and return their scores."""
    scores = {}
    for score, exercise, listing in ANSWER.findall(page):
        lines = LINE.findall(listing)
        text = "\n".join(html.unescape(line) for _, line in lines) + "\n"
        student.answers.append(Answer(exercise, Source(text, first_line=int(lines[0][0]))))
        student.attempts_by_file.setdefault("an earlier run", []).append(exercise)
        scores[exercise] = score
    return scores


def student_labelled(label: str, canvas_ids: dict[str, list[str]]) -> Student:
    numbered = re.fullmatch(r"(.*) \((\w+)\)", label)
    name, user = numbered.groups() if numbered and numbered[1] in canvas_ids else (label, "")
    ids = [each for each in canvas_ids.get(name, []) if each and user in ("", each)]
    if ids and name == "anon":
        return Student(f"anon_{ids[0]}", ANONYMOUS, ids[0], label)
    if ids:
        return Student(name, CANVAS, ids[0], label)
    return Student(name, MOODLE if user else "", user, label)


def read_version_1(out: Path) -> Memory:
    report = (out / "report.html").read_text(encoding="utf-8")
    points = {name: float(value) for name, value in POINTS.findall(report)}
    title = re.search(r"<h1>(.*?)</h1>", report, re.S)
    lesson_of = built_in_pack().lesson_of  # version 1 had no other
    if not points or not title or not points.keys() <= lesson_of.keys():
        raise CourseError(f"{out / 'report.html'} is damaged. Grade into a new --out.")
    memory = Memory({"title": html.unescape(title[1]), "exercises": list(points), "points": points})
    memory.settings["lessons"] = sorted({lesson_of[name].id for name in points})
    canvas_ids: dict[str, list[str]] = {}
    for row in read_table(out / "canvas.csv").rows[2:] if (out / "canvas.csv").exists() else ():
        canvas_ids.setdefault(row[0].removeprefix("'"), []).append(row[1])

    grades: Scores = {}
    canvas: Scores = {}
    memory.scores = {"grades.csv": [grades], "canvas.csv": [canvas]}
    for link, label, shown in STUDENT.findall(report):
        student, page = student_labelled(html.unescape(label), canvas_ids), Path(unquote(link)).name
        path = out / "feedback" / page
        scores = read_page(path.read_text(encoding="utf-8"), student) if path.exists() else {}
        if not student.answers:
            student.problems.append(
                "An earlier version found no answers. Grade the download again."
            )
        for name in points.keys() - scores.keys() if student.answers else ():
            student.answers.append(Answer(name, Source("")))
        total = read_number(shown)
        memory.entries.append(Entry(student, "", 0))
        memory.totals[student.key] = total
        memory.pages.append(page)
        grades[student.label] = dict.fromkeys(points, "0") | scores | {"total": number(total)}
        canvas[student.id if student.system == CANVAS else student.name] = {"total": number(total)}

    if (out / "moodle.csv").exists():
        sheet, most = Worksheet(out / "moodle.csv"), sum(points.values())
        ours = {sheet.scaled(total / most) for total in memory.totals.values() if total is not None}
        for each in sheet.participants.values():
            if sheet.grade_of(each) in ours:
                memory.exported[f"{MOODLE}:{each.id}"] = [read_number(sheet.grade_of(each)) or 0]
    return memory
