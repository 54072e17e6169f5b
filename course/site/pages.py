"""A notebook that has been run, as parts in HTML. Its page and its slides are both made from these."""

import functools
import html
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from bs4 import BeautifulSoup, Tag

from course.authoring.pack import Pack
from course.checking.cells import read_cell
from course.checking.notebook import Book, Cell, exercise_of, id_of
from course.errors import CourseError, PackError
from course.rendering import render
from course.site import markup, outputs, personal
from course.site.links import Links, anchor, mend_anchors
from course.site.running import Output, place_of, tags_of

HEADINGS = {f"h{level}": level for level in range(1, 7)}
NO_OUTPUT = "remove-output"  # a tag, as in Jupyter Book


@dataclass(frozen=True)
class Part:
    """A heading, a stretch of text, or a code cell with its output."""

    html: str
    level: int = 0  # of a heading
    words: str = ""  # of a heading, without markup
    is_code: bool = False
    is_question: bool = False  # it asks for a prediction
    cell: str = ""  # the id of the cell that it is the first part of
    slide_type: str = ""  # of its cell, as the author set it


def slide_type_of(cell: Cell) -> str:
    match cell["metadata"]:
        case {"slideshow": {"slide_type": str(kind)}}:
            return kind
    return ""


def asks(text: str) -> bool:
    return "<strong>Predict" in text or bool(markup.parsed(text).select("details.choice"))


def text_parts(soup: BeautifulSoup) -> Iterator[Part]:
    stretch = ""
    for child in [*soup.children, None]:
        is_heading = isinstance(child, Tag) and child.name in HEADINGS
        if (is_heading or child is None) and stretch.strip():
            yield Part(f'<div class="text">{stretch}</div>', is_question=asks(stretch))
            stretch = ""
        if isinstance(child, Tag) and is_heading:
            for link in child.find_all("a", href=True):  # the contents make a link of it
                link.unwrap()
            yield Part(child.decode_contents(), HEADINGS[child.name], child.get_text())
        elif child is not None:
            stretch += str(child) if isinstance(child, Tag) else html.escape(str(child))


def code_html(cell: Cell, shown: Sequence[Output], work: set[str], pack: Pack) -> str:
    """An exercise's verdict is never used, so nothing that a pass reveals can reach the site."""
    exercise = pack.find(name) if (name := exercise_of(cell)) else None
    magic = read_cell(cell["source"])
    language = exercise.language if exercise else "cuda" if magic else "python"
    if exercise or NO_OUTPUT in tags_of(cell):
        shown = []
    elif work:  # what a starter prints is mostly findings, and contradicts the text around it
        shown = list(filter(outputs.is_picture, shown))
    return render.fragment(
        "site_cell",
        code=markup.code(cell["source"], language, is_numbered=bool(magic)),
        outputs=list(outputs.pieces(shown)),
        exercise=exercise,
        answers=[each for each in pack.exercises.values() if each.id in work],
        uses_answers=bool(work - {personal.PROGRESS}),
        shows_progress=personal.PROGRESS in work,
    )


def parts_of(
    book: Book, shown: Sequence[Sequence[Output]], links: Links, say: Callable[[str], None]
) -> Iterator[Part]:
    """`shown` has the outputs of each code cell."""
    texts = [cell["source"] for cell in book["cells"] if cell["cell_type"] == "code"]
    results = zip(shown, personal.work_used(texts, links.pack.exercises), strict=True)

    def warn(cell: Cell, words: str) -> None:
        say(f"Note on {place_of(links.name, book, cell)}:\n  {words}")

    for cell in book["cells"]:
        is_code = cell["cell_type"] == "code"
        if is_code:
            soup = markup.parsed(code_html(cell, *next(results), links.pack))
        else:
            soup = markup.markdown(cell["source"])
            mend_anchors(soup)
        if cell["cell_type"] == "raw" or not cell["source"].strip():
            continue
        try:
            links.mend(soup, cell.get("attachments", {}), functools.partial(warn, cell))
        except CourseError as error:
            raise PackError(f"{place_of(links.name, book, cell)}:\n{error}") from None
        for each in soup.select(".unread-maths"):
            warn(cell, f"This maths is shown as it was typed: {each.get_text()}")
        for index, part in enumerate(
            [Part(str(soup), is_code=True)] if is_code else text_parts(soup)
        ):
            cell_id = "" if index else anchor(f"cell-id={id_of(cell)}")
            yield replace(part, cell=cell_id, slide_type=slide_type_of(cell))


def titled(parts: Sequence[Part], title: str) -> list[Part]:
    """With a heading first, which is the notebook's own main one if it has that."""
    at = next((i for i, part in enumerate(parts) if part.level), None)
    if at is None or parts[at].level > 1:
        return [Part(html.escape(title), 1, title), *parts]
    return [parts[at], *parts[:at], *parts[at + 1 :]]


def with_folded_answers(parts: Sequence[Part]) -> Iterator[Part]:
    """On a page, the outputs of the cells just after a prediction would answer it in plain view."""
    is_asked = False
    for part in parts:
        if not part.is_code:
            is_asked = part.is_question
        elif is_asked and (output := (soup := markup.parsed(part.html)).select_one(".output")):
            fold = output.wrap(soup.new_tag("details", attrs={"class": "answer"}))
            fold.insert(0, soup.new_tag("summary", string="Predict first, then see the output"))
            part = replace(part, html=str(soup))
        yield part


def words_to_search(part: Part) -> str:
    """Without what is folded away, such as hints, which a search would give away."""
    soup = markup.parsed(part.html)
    for each in soup.select("details, style"):
        each.extract()
    return soup.get_text()
