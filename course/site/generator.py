"""Has Sphinx and its theme Furo make the pages, their navigation and their search.

This module is a Sphinx extension too. A page's source is JSON that lists its headings and its HTML,
so no words of an author's are ever read as Sphinx's own markup.
"""

import html
import itertools
import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import matplotlib
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.parsers import Parser
from sphinx.util.docutils import docutils_namespace, patch_docutils

from course.site.links import anchor
from course.site.pages import Part, words_to_search

STATIC = Path(__file__).with_name("static")
# Whatever an author's HTML or CSS names, the browser asks no other host for it.
POLICY = "default-src 'self' file: data: 'unsafe-inline'"
# A browser needs a font like this to stretch brackets, and phones have none.
MATHS_FONT = ("DejaVuSerif.ttf", "LICENSE_DEJAVU")


@dataclass(frozen=True)
class Page:
    label: str  # in the navigation
    parts: Sequence[Part]  # the first is its title


class Html(nodes.Inline, nodes.TextElement):  # type: ignore[misc]
    """It is plain words to the search, and HTML on the page."""


def write_html(writer: Any, node: Html) -> None:
    writer.body.append(node["html"])
    raise nodes.SkipNode


def new_anchor(words: str, document: Any) -> str:
    first = anchor(words) or "section"
    names = itertools.chain([first], (f"{first}-{n}" for n in itertools.count(2)))
    return next(name for name in names if name not in document.ids)


class PageParser(Parser):
    supported = ("course-page",)

    def parse(self, inputstring: Any, document: Any) -> None:
        page = json.loads(inputstring)
        around = [(0, document)]  # the open sections, each with its level
        for part in (Part(**each) for each in page["parts"]):
            if not part.level:
                text = f'<div id="{part.cell}">{part.html}</div>' if part.cell else part.html
                around[-1][1].append(Html("", words_to_search(part), html=text))
                continue
            while len(around) > 2 and around[-1][0] >= part.level:
                around.pop()
            section = nodes.section(ids=[new_anchor(part.words, document)])
            section["ids"] += [part.cell] if part.cell else []
            document.ids[section["ids"][0]] = section
            section.append(nodes.title("", "", Html("", part.words, html=part.html)))
            around[-1][1].append(section)
            around.append((part.level, section))
        if entries := [tuple(entry) for entry in page["contents"]]:
            files = [name for _, name in entries]
            settings = {"maxdepth": 1, "glob": False, "hidden": True, "caption": None}
            around[1][1].append(
                addnodes.toctree(parent="index", entries=entries, includefiles=files, **settings)
            )


def add_policy(_app: Sphinx, _page: str, _template: str, context: dict[str, Any], _: Any) -> None:
    policy = f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
    context["metatags"] = f'{context.get("metatags", "")}{policy}<link rel="icon" href="data:,">'


def setup(app: Sphinx) -> None:
    app.add_source_suffix(".json", "course-page")
    app.add_source_parser(PageParser)
    app.add_node(Html, html=(write_html, None))
    app.connect("html-page-context", add_policy)


def settings(title: str) -> dict[str, Any]:
    return {
        "extensions": [__name__],
        "project": html.escape(title),  # the theme does not escape it
        "html_title": html.escape(title),
        "html_theme": "furo",
        "html_theme_options": {"top_of_page_buttons": []},
        "html_static_path": [str(STATIC)],
        "html_css_files": ["cells.css", "page.css"],
        "html_js_files": ["page.js"],
        "html_copy_source": False,
        "html_show_copyright": False,
        "html_use_index": False,
        "pygments_style": "a11y-light",
        "pygments_dark_style": "github-dark",
        "smartquotes": False,
    }


def generate(site: Path, title: str, pages: Mapping[str, Page]) -> None:
    """`pages` are in order, by their paths without `.html`. One is `index`."""
    contents = [(page.label, name) for name, page in pages.items() if name != "index"]
    with tempfile.TemporaryDirectory() as folder, patch_docutils(folder), docutils_namespace():
        sources, trees = Path(folder, "sources"), Path(folder, "trees")
        (sources / "lessons").mkdir(parents=True)
        for name, page in pages.items():
            data = asdict(page) | {"contents": contents if name == "index" else []}
            (sources / f"{name}.json").write_text(json.dumps(data, indent=0), encoding="utf-8")
        lines = [f"{name} = {value!a}\n" for name, value in settings(title).items()]
        (sources / "conf.py").write_text("".join(lines), encoding="ascii")
        Sphinx(sources, sources, site, trees, "html", status=None).build()
    for name in (".buildinfo", "objects.inv"):
        (site / name).unlink(missing_ok=True)
    for name in MATHS_FONT:
        font = Path(matplotlib.get_data_path(), "fonts", "ttf", name)
        shutil.copyfile(font, site / "_static" / name)
    (site / ".nojekyll").touch()  # or GitHub Pages would leave out _static
