"""A lesson as it is handed to a learner: with no link that leads nowhere, and with a stamp.

The stamp holds a digest of each cell. By it, an update tells the lesson's cells from the learner's.
"""

import hashlib
import re
from collections.abc import Collection
from urllib.parse import unquote

from course.authoring.pack import Pack
from course.checking.notebook import Book, Cell, id_of

STAMP = "course_cells"  # in a notebook's metadata: a cell's id and digest, for each cell
LINK = r"\[(?P<words>[^\]\n]*)\]\((?:\./)?(?P<page>[^()/:#\s]+)\.ipynb(?:#[^)\s]*)?\)"
LINK_ALONE = rf"(?m)^(?:[-*] +)?{LINK} *(?:\n|\Z)"


def digest(cell: Cell) -> str:
    """Editors change line ends and trailing spaces."""
    lines = [line.rstrip() for line in cell["source"].strip().splitlines()]
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:10]


def without_dead_links(text: str, pages: Collection[str]) -> str:
    """A line that is only such a link goes. Within a sentence, the link's words stay."""
    text = re.sub(LINK_ALONE, lambda link: link[0] if unquote(link["page"]) in pages else "", text)
    return re.sub(LINK, lambda link: link[0 if unquote(link["page"]) in pages else "words"], text)


def handed_out(book: Book, pages: Collection[str]) -> Book:
    """`pages` are the notebooks that will lie beside it."""
    cells = []
    for cell in book["cells"]:
        is_text = cell["cell_type"] == "markdown"
        source = without_dead_links(cell["source"], pages) if is_text else cell["source"]
        if source or not cell["source"]:
            cells.append(cell | {"source": source})
    stamp = " ".join(f"{id_of(cell)}:{digest(cell)}" for cell in cells)
    return book | {"cells": cells, "metadata": book["metadata"] | {STAMP: stamp}}


def stamp_of(book: Book) -> list[tuple[str, str]]:
    """Each cell's id and digest as it was handed out. Old copies have no stamp."""
    return re.findall(r"(\S*):(\w+)", str(book["metadata"].get(STAMP, "")))


def fresh(pack: Pack, name: str) -> Book:
    return handed_out(pack.book(name), pack.notebooks)
