"""Starters come back and lessons are updated, and no work is lost."""

import json
import re
import zipfile
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course.authoring import copies
from course.checking.notebook import BACKUPS, book_bytes, exercise_of, open_book
from course.classroom.archives import list_files
from course.cli import main
from course.jupyter import magics, progress, resetting, updating, workspace
from tests import packs
from tests.built_in import COURSE
from tests.notebooks import restarted, run_as_it_is, save

NAME, PAGE = "tiled-count", "05-tiled-kernels.ipynb"
RIGHT = f"%%exercise {NAME}\ndef step_count(m, n, k, tile):  # déjà vu\n    return -(-k // tile)"
STARTER = resetting.starter_cell(NAME, COURSE)["source"]


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr(workspace, "start_lab", lambda *_: 0)

    def call(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return "".join(capsys.readouterr())

    return call


@pytest.fixture
def work(tmp_path):
    workspace.copy_lessons(tmp_path / "work", COURSE)
    return tmp_path / "work"


def texts(path):
    nbformat.validate(json.loads(path.read_bytes()))
    return [cell["source"] for cell in open_book(path)["cells"]]


def change(path, name, edit):
    """Replace an exercise's cell by the cells that `edit` makes of it."""
    book = open_book(path)
    at = [exercise_of(cell) for cell in book["cells"]].index(name)
    book["cells"][at : at + 1] = edit(book["cells"][at])
    path.write_bytes(book_bytes(book))


def written(text, **more):
    return lambda cell: [cell | {"source": text} | more]


def backups(folder):
    return [path.read_text("utf-8").strip() for path in sorted(folder.glob(f"{BACKUPS}/*"))]


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (RIGHT, {}),
        (RIGHT, {"id": "moved"}),
        (RIGHT.partition("\n")[2], {}),
        (RIGHT.partition("\n")[2], {"id": "moved"}),
        (RIGHT.replace(NAME, "count"), {}),
        (RIGHT, {"cell_type": "raw"}),
    ],
)
def test_reset_puts_the_starter_back_and_keeps_the_rest(run, work, text, more):
    before = texts(work / PAGE)
    change(work / PAGE, NAME, written(text, **more))
    assert BACKUPS in run("reset", NAME, work)
    assert texts(work / PAGE) == before and backups(work) == [text]
    assert "already" in run("reset", NAME, work) and len(backups(work)) == 1


def test_every_deleted_cell_comes_back_at_its_place(work):
    for name, lesson in COURSE.lesson_of.items():
        before = (path := work / f"{lesson.id}.ipynb").read_bytes()
        change(path, name, lambda cell: [])
        resetting.reset_saved(name, work, COURSE)
        assert path.read_bytes() == before


def test_what_is_kept_is_nobodys_answer(run, work):
    for _ in range(2):
        change(work / PAGE, NAME, written(RIGHT))
        run("reset", NAME, work)
    assert backups(work) == [RIGHT, RIGHT]
    assert {row["status"] for row in json.loads(run("status", work, "--json"))} == {"not attempted"}
    assert not [name for name in list_files(work.parent) if BACKUPS in name]


def test_bad_requests_are_explained(run, work, tmp_path):
    assert "first-guard or shape-guard or tiled-guards" in run("reset", "guard", work, status=2)
    assert "ID [DIR]" in run("reset", status=2)
    assert "no folder" in run("reset", NAME, tmp_path / "none", status=2)
    (work / PAGE).rename(work / "mine.ipynb")
    assert "mine.ipynb" in run("reset", NAME, work)
    (work / "mine.ipynb").unlink()
    assert "no copy of" in run("reset", NAME, work, status=2)
    pack = packs.sums_pack(tmp_path / "pack")
    assert "pack's own" in run("reset", NAME, pack / "notebooks", status=2)


def test_reset_from_the_page_leaves_the_open_file_alone(work):
    before, asked = (work / PAGE).read_bytes(), []
    with restarted(work / PAGE) as shell:
        shell.set_next_input = lambda text, replace: asked.append((text, replace))
        run_as_it_is(RIGHT)
        assert not run_as_it_is(RIGHT.replace("\n", " --reset\n", 1))[0]
        assert magics.LATEST[NAME].text == COURSE.starters[NAME]
        shell.user_ns["reset"] = magics.reset
        run_as_it_is(f"mine = 1\nreset('{NAME}')")
    assert asked == [(STARTER, True), (STARTER, False)]
    assert backups(work) == [RIGHT] and (work / PAGE).read_bytes() == before


@pytest.mark.parametrize(
    ("page", "meant"),
    [
        ("00-first-kernel", "first-guard"),
        ("04-any-shape", "shape-guard"),
        (PAGE[:-6], "tiled-guards"),
    ],
)
def test_a_suggestion_stays_in_its_lesson(run, work, page, meant):
    starter, path = resetting.starter_cell(meant, COURSE), work / f"{page}.ipynb"
    body = COURSE.starters[meant]
    with restarted(path):
        assert f"Did you mean {meant}?" in run_as_it_is(f"%%exercise guard\n{body}")[1]
        for text in (body, f"%%exercise\n{body}"):
            assert f"`%%exercise {meant}`" in run_as_it_is(text, starter["id"])[1]
    change(path, meant, written("%%exercise guard"))
    assert f"Did you mean {meant}?" in run("status", work, status=2)


def test_lessons_from_0_2_0_update_whole(run, tmp_path):
    zipfile.ZipFile(Path(__file__).parents[1] / "recorded" / "notebooks-0.2.0.zip").extractall(
        tmp_path
    )
    mine = nbformat.v4.new_markdown_cell("My note")
    change(tmp_path / PAGE, NAME, lambda cell: [cell | {"source": RIGHT}, mine])
    old = (tmp_path / PAGE).read_text("utf-8").strip()
    for command in ("lab", "status"):
        assert all(name in run(command, tmp_path).split("newer")[1] for name in [PAGE[:-6], "09-"])
    run("reset", "--update", tmp_path)
    for name in COURSE.notebooks:
        new = [cell["source"] for cell in COURSE.book(name)["cells"]]
        if STARTER in new:
            new[new.index(STARTER) : new.index(STARTER) + 1] = [RIGHT, "My note"]
        assert texts(tmp_path / f"{name}.ipynb") == new
    assert old in backups(tmp_path)
    assert "newer" not in run("status", tmp_path) and "up to date" in run(
        "reset", "--update", tmp_path
    )


@pytest.mark.parametrize("is_released", [False, True])
def test_a_packs_lessons_are_reset_and_updated(run, tmp_path, is_released):
    pack, work = packs.sums_pack(tmp_path / "pack"), tmp_path / "work"
    source, path = pack / "notebooks" / "02-sums.ipynb", work / "02-sums.ipynb"
    run(*(["release", work] if is_released else ["lab", work]), "--pack", pack)
    change(path, NAME, written(RIGHT))
    assert "newer" not in run("lab", work)

    better = packs.STARTERS[0] + "\n// a clearer starter"
    save(source, "%load_ext course", "1 + 1", better, packs.STARTERS[1])
    if is_released:
        run("release", tmp_path / "again", "--pack", pack)
        (tmp_path / "again" / "02-sums.checks").replace(work / "02-sums.checks")
    assert "newer version of 02-sums." in run("status", work)
    run("reset", "--update", work)
    assert texts(path) == ["%load_ext course", "1 + 1", better, RIGHT]
    run("reset", NAME, work)
    assert texts(path) == texts(source)


def test_an_update_from_the_page_leaves_the_open_file_alone(work):
    other = work / "04-any-shape.ipynb"
    whole = texts(other)
    for path in (work / PAGE, other):
        save(path, "%load_ext course")
    with restarted(work / PAGE) as shell:
        assert "`course.update()`" in run_as_it_is("course.show_progress()")[1]
        shell.user_ns["update"] = magics.update
        assert f"{PAGE} is open here" in run_as_it_is("update()")[1]
    assert texts(work / PAGE) == ["%load_ext course"] and set(whole) <= set(texts(other))


def test_progress_names_each_exercise_by_its_heading(work):
    links = progress.links(workspace.notebooks_in(work), COURSE)
    for lesson in COURSE.lessons:
        for number, exercise in enumerate(lesson.exercises, 1):
            assert links[exercise.id].heading.startswith(f"{number}. "), exercise.id


def cell(name, text):
    return {"id": str(name), "cell_type": "code", "source": text}


FATES = st.tuples(
    st.booleans(),
    st.sampled_from(["kept", "changed", "dropped", "followed"]),
    st.sampled_from(["kept", "changed", "dropped", "followed"]),
)


@given(st.lists(FATES, max_size=8), st.booleans())
def test_a_merge_has_the_new_lesson_and_all_that_the_learner_wrote(fates, ids_are_positions):
    old = [cell(n, f"%%exercise e{n}\n" * fate[0] + f"old {n}") for n, fate in enumerate(fates)]

    def version(who, column):
        for each, fate in zip(old, fates, strict=True):
            if fate[column] != "dropped":
                yield cell(each["id"], each["source"] + f" {who}" * (fate[column] == "changed"))
            if fate[column] == "followed":
                yield cell(who + each["id"], f"after {each['id']} {who}")

    new, theirs = list(version("author", 1)), list(version("learner", 2))
    if ids_are_positions:
        new = [cell(n, each["source"]) for n, each in enumerate(new)]
    handed = [(each["id"], copies.digest(each)) for each in old]
    result = [each["source"] for each in updating.merged(theirs, handed, new)]
    own = [each["source"] for each in theirs if "learner" in each["source"]]
    assert sorted(text for text in result if "learner" in text) == sorted(own)
    expected = [
        text
        for text in (each["source"] for each in new)
        if f"{text} learner" not in own
        and not (text.startswith("%%") and text.replace("author", "learner") in own)
    ]
    assert [text for text in result if "learner" not in text] == expected


@given(st.floats(0, 0.9999))
def test_any_start_of_a_lesson_is_seen_to_be_cut_short(share):
    whole = COURSE.notebooks[PAGE[:-6]].read_bytes()
    assert workspace.is_cut_short(whole[: int(share * len(whole))])


def test_lab_mends_only_what_was_cut_short(run, work):
    whole = (work / PAGE).read_bytes()
    (work / PAGE).write_bytes(whole[:5000])
    (work / "04-any-shape.ipynb").write_bytes(b"")
    others = {
        work / "00-first-kernel.ipynb": whole.replace(b"\n", b"\n<<<<<<< HEAD\n", 1),
        work / "01-storage-order.ipynb": json.dumps(json.loads(whole)).encode(),
    }
    for path, data in others.items():
        path.write_bytes(data)
    assert run("lab", work).count("cut short") == 2
    assert (work / PAGE).read_bytes() == whole and texts(work / "04-any-shape.ipynb")
    assert backups(work) == [whole[:5000].decode().strip()]
    assert all(path.read_bytes() == data for path, data in others.items())


def test_an_interrupted_copy_leaves_nothing(run, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupt)
    run("lab", tmp_path, status=130)
    assert not list(tmp_path.iterdir())


def links_in(path):
    return re.findall(r"\]\(([\w-]+)\.ipynb\)", "\n".join(texts(path)))


def test_each_lesson_links_to_the_next(work):
    first_page, *lessons = COURSE.notebooks
    assert links_in(work / f"{first_page}.ipynb") == lessons
    for lesson, following in zip(lessons, [*lessons[1:], first_page], strict=True):
        assert links_in(work / f"{lesson}.ipynb") == [following]


def test_a_release_has_no_dead_link(run, tmp_path):
    run("release", out := tmp_path / "week", "--lessons", 4, 5)
    assert "newer" not in run("lab", out)
    assert {path.stem: links_in(path) for path in out.glob("*.ipynb")} == {
        "0-start-here": ["04-any-shape", "05-tiled-kernels"],
        "04-any-shape": ["05-tiled-kernels"],
        "05-tiled-kernels": [],
    }
    text = "See [this](a.ipynb#x), [that](b.ipynb) and [it](https://example.org/c.ipynb)."
    assert copies.without_dead_links(text, ["b"]) == text.replace("[this](a.ipynb#x)", "this")
