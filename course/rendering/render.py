"""Fills in templates. Each view has a `.html` and a `.txt` template of the same name."""

import functools
import re
import sys
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup, escape

from course.rendering import durable, grids
from course.system import material

MAX_FINDINGS = 4
SHOWN = 10_000
# What an output says to the editor, given its view's data. `jupyter/editor.py` sets it.
metadata_for: Callable[[Mapping[str, Any]], dict[str, Any]] | None = None


def prose(words: str) -> Markup:
    """Escaped text in which `backticks` mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(words))))


def wrap(words: str, indent: int = 2) -> str:
    return textwrap.fill(words, 88, initial_indent=" " * indent, subsequent_indent=" " * indent)


def hang(words: str, indent: int) -> str:
    """Like `wrap`, with the lines after the first further in."""
    return textwrap.fill(words, 88, initial_indent="  ", subsequent_indent=" " * indent)


def columns(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"  {'   '.join(map(str.ljust, row, widths))}".rstrip() for row in rows)


def clip(output: str) -> str:
    """The start and end of a long output, so that a notebook stays quick."""
    if len(output) <= 2 * SHOWN:
        return output
    return f"{output[:SHOWN]}\n... {len(output) - 2 * SHOWN:,} characters left out ...\n{output[-SHOWN:]}"


@functools.cache
def environment() -> jinja2.Environment:
    result = jinja2.Environment(
        loader=jinja2.FileSystemLoader(sorted(material.PACKAGE.glob("*/templates"))),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    result.filters |= {"prose": prose, "wrap": wrap, "clip": clip, "thousands": "{:,}".format}
    result.filters |= {"hang": hang, "columns": columns}
    result.tests["array"] = lambda value: isinstance(value, np.ndarray)
    result.globals |= {"grids": grids, "MAX_FINDINGS": MAX_FINDINGS}
    return result


def html(view: str, /, **data: Any) -> str:
    page = environment().get_template("page.html").render(view=f"{view}.html", **data)
    return durable.styled_in_place(page)


def fragment(view: str, /, **data: Any) -> str:
    """Without the styles, for use inside a `document`."""
    return environment().get_template(f"{view}.html").render(**data)


def document(view: str, title: str, /, **data: Any) -> str:
    """A whole page that needs no other file."""
    return (
        environment().get_template("document.html").render(view=f"{view}.html", title=title, **data)
    )


def text(view: str, /, **data: Any) -> str:
    plain = environment().get_template(f"{view}.txt").render(**data).strip("\n")
    return re.sub(
        r"[\x00-\x08\x0b-\x1f\x7f]", "?", plain
    )  # an answer's output cannot steer a terminal


def show(view: str, /, **data: Any) -> None:
    ipython = sys.modules.get("IPython")
    if ipython and (shell := ipython.get_ipython()):
        shell.display_pub.publish(
            {"text/html": html(view, **data), "text/plain": text(view, **data)},
            metadata_for(data) if metadata_for else None,
        )
    else:
        print(text(view, **data))
