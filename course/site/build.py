"""Builds a site: runs the notebooks, and makes a page, slides and a download of each."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import psutil

from course.authoring import copies
from course.authoring.pack import Pack
from course.checking.exercise import Lesson
from course.checking.notebook import Book, book_bytes
from course.rendering import render
from course.site import folder, generator, pages, paths, slides
from course.site.generator import Page
from course.site.links import Links, page_of
from course.site.pages import Part
from course.site.running import Output, Run, surroundings
from course.system.material import FIRST_PAGE

Say = Callable[[str], None]
BYTES_A_LESSON = 2**30


def workers() -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().available // BYTES_A_LESSON))


def run_all(pack: Pack, books: Mapping[str, Book], say: Say) -> dict[str, list[list[Output]]]:
    """Each notebook has a kernel of its own, and a thread here that waits for it."""
    digest, stop = surroundings(pack), threading.Event()
    runs = [Run(name, book, pack, digest) for name, book in books.items()]
    shown = {run.name: outputs for run in runs if (outputs := run.recall()) is not None}
    say(f"Notebooks to run: {len(runs) - len(shown)}. Unchanged: {len(shown)}.")
    pool = ThreadPoolExecutor(workers())
    try:
        waiting = {pool.submit(run.execute, stop): run for run in runs if run.name not in shown}
        for done in as_completed(waiting):
            shown[waiting[done].name] = done.result()
            say(f"Ran {waiting[done].name}")
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    return shown


def label_of(lesson: Lesson) -> str:
    return lesson.title if lesson.number is None else f"{lesson.number}. {lesson.title}"


def write(path: Path, data: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)


def lesson_page(site: Path, lesson: Lesson, book: Book, parts: list[Part]) -> Page:
    """It also writes the slides and the notebook that the page links to."""
    title, *rest = pages.titled(parts, lesson.title)
    deck = render.fragment(
        "site_slides",
        lesson=lesson,
        slides=slides.slides_of([title, *rest]),
        policy=generator.POLICY,
    )
    write(site / "slides" / f"{lesson.id}.html", deck.encode(errors="replace"))
    write(site / "notebooks" / f"{lesson.id}.ipynb", book_bytes(book))
    tools = Part(render.fragment("site_tools", lesson=lesson))
    return Page(label_of(lesson), [title, tools, *pages.with_folded_answers(rest)])


def index_page(title: str, lessons: list[Lesson], parts: list[Part]) -> Page:
    """The pack's first page, or a list of its lessons where it has none."""
    listed = [] if parts else [(page_of(each.id), label_of(each)) for each in lessons]
    about = Part(render.fragment("site_about", lessons=listed))
    heading, *rest = pages.titled(parts, title)
    return Page(title, [heading, about, *rest])


def build(out: Path, pack: Pack, clean_books: Mapping[str, Book], say: Say) -> None:
    """`clean_books` are the notebooks to publish, by name, without their saved outputs."""
    hide = paths.hider([pack.folder])
    books = {name: copies.handed_out(book, clean_books) for name, book in clean_books.items()}
    for cell in (cell for book in books.values() for cell in book["cells"]):
        cell["metadata"] = paths.throughout(cell["metadata"], hide)
    lessons = [lesson for lesson in pack.lessons if lesson.id in books]
    with folder.draft_of(out, pack) as site:
        shown = run_all(pack, books, say)
        parts = {
            name: list(pages.parts_of(book, shown[name], Links(name, pack, books, site), say))
            for name, book in books.items()
        }
        made = {"index": index_page(pack.title, lessons, parts.get(FIRST_PAGE, []))}
        for lesson in lessons:
            made[page_of(lesson.id)] = lesson_page(site, lesson, books[lesson.id], parts[lesson.id])
        generator.generate(site, pack.title, made)
        slides.copy_reveal(site / "_static" / "reveal")
