"""`course site`: builds a static site of the lessons, with slides."""

import argparse
import importlib.util
import sys

from course.authoring.locating import authors_pack
from course.checking.notebook import notebook_cells
from course.classroom.handouts import clean_notebook
from course.errors import CourseError
from course.system import material

LIBRARIES = ("sphinx", "furo", "sphinx_revealjs", "markdown_it", "mdit_py_plugins", "latex2mathml")


def main(options: argparse.Namespace) -> int:
    if missing := [name for name in LIBRARIES if not importlib.util.find_spec(name)]:
        raise CourseError(
            f"A site needs the `site` extra, and this Python lacks {', '.join(missing)}. "
            f'In the course\'s clone, run: {sys.executable} -m pip install -e ".[site]"'
        )
    from course.site.build import build

    pack = authors_pack(options.pack)
    names = [name for names in options.lessons or () for name in names.split(",")]
    chosen = {pack.find_lesson(name).id for name in names} or set(pack.notebooks)
    books = {}
    for name in (each for each in pack.notebooks if each in {material.FIRST_PAGE, *chosen}):
        file = pack.notebooks[name]
        notebook_cells(file.read_bytes(), str(file))  # which explains a damaged file
        books[name] = clean_notebook(pack, name)
    build(options.out, pack, books, say=lambda news: print(news, flush=True))
    print(f"Wrote the site. Open {options.out / 'index.html'}")
    return 0
