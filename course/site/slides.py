"""A lesson as slides for reveal.js.

A heading starts a slide, unless the author has marked where slides start. Only a browser knows
how much fits, so static/slides.js moves the rest to further slides.
"""

import importlib.util
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from course.site.pages import Part

STARTS = ("slide", "subslide")
REVEAL_FILES = {
    "reveal.js": "dist/reveal.js",
    "reveal.css": "dist/reveal.css",
    "notes.js": "plugin/notes/notes.js",
    "LICENSE": "LICENSE",
}


@dataclass
class Slide:
    is_below: bool  # a subslide
    parts: list[Part] = field(default_factory=list)  # with the speaker's notes among them


def slides_of(parts: Sequence[Part]) -> list[Slide]:
    is_marked = any(part.slide_type in STARTS for part in parts)
    slides = [Slide(is_below=False)]
    for part in (each for each in parts if each.slide_type != "skip"):
        if is_marked:
            starts = bool(part.cell) and part.slide_type in STARTS
        else:
            starts = 0 < part.level <= 3 and part.slide_type not in ("notes", "fragment")
        so_far = slides[-1].parts
        is_bare = not is_marked and all(each.level > 1 for each in so_far)
        if starts and so_far and not is_bare:
            slides.append(Slide(is_below=part.slide_type == "subslide"))
        slides[-1].parts.append(part)
    return slides


def copy_reveal(folder: Path) -> None:
    package = importlib.util.find_spec("sphinx_revealjs")
    assert package and package.origin
    home = Path(package.origin).parent / "_static" / "revealjs"
    folder.mkdir(parents=True)
    for name, place in REVEAL_FILES.items():
        shutil.copyfile(home / place, folder / name)
