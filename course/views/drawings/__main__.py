"""Writes each drawing into its cell, in the notebooks that are named or else in all of them."""

import sys
from pathlib import Path

import nbformat

from course.system import material
from course.views.drawings import PREFIX, makers

drawings = makers()
for path in [Path(name) for name in sys.argv[1:]] or sorted(material.NOTEBOOKS.glob("*.ipynb")):
    book = nbformat.read(path, 4)
    for cell in (each for each in book.cells if each.id.startswith(PREFIX)):
        cell.source = drawings[cell.id]().as_markdown()
    nbformat.write(book, path)
