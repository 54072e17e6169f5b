"""Turns Markdown, maths and code into HTML that needs no script and no other host."""

import functools
import re
from typing import Any
from xml.etree import ElementTree

from bs4 import BeautifulSoup, Comment
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

CUDA_NAMES = {"c", "cpp", "c++", "cu", "cuh"}
# In a text cell any other tag is shown as it was typed, as the one in "a vector<float>" must be.
TAGS = """
    a abbr audio b big blockquote br caption center cite code col colgroup dd del details div dl dt em
    figcaption figure font h1 h2 h3 h4 h5 h6 hr i iframe img ins kbd li mark ol p pre q s samp small
    source span strike strong sub summary sup table tbody td tfoot th thead tr tt u ul var video
"""
TAG = re.compile(r"(?s)<(svg|math)\b.*?</\1>|</?(?P<name>[A-Za-z][\w-]*)[^<>]*>")
ACTIVE = ["script", "link", "meta", "base", "object", "embed"]
MAGIC = re.compile(r"\s*%%?[a-z]")


def code(text: str, language: str, is_numbered: bool = False) -> Markup:
    """Each line is an element, so that it can have a number, and a slide can end after it."""
    try:
        lexer = get_lexer_by_name("cuda" if language in CUDA_NAMES else language, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")
    is_magic = [language in ("cuda", "python") and bool(MAGIC.match(line)) for line in lines]
    rest = "".join(
        "\n" if magic else f"{line}\n" for line, magic in zip(lines, is_magic, strict=True)
    )
    coloured = highlight(rest, lexer, HtmlFormatter(nowrap=True)).split("\n")
    rows = [
        Markup('<span class="line"{}>{}\n</span>').format(
            Markup(f' data-line="{index + 1}"' if is_numbered else ""),
            Markup('<span class="nd">{}</span>').format(line)
            if is_magic[index]
            else Markup(coloured[index]),
        )
        for index, line in enumerate(lines)
    ]
    return Markup('<div class="highlight"><pre>{}</pre></div>').format(Markup().join(rows))


def maths(tex: str, is_display: bool) -> str:
    """As MathML, which browsers draw by themselves. What cannot be read is shown as it was typed."""
    known = re.sub(r"\{(aligned|align)\}", "{align*}", tex)
    known = re.sub(r"\\(begin|end)\{equation\*?\}", "", known)
    try:
        element = convert_to_element(known, display="block" if is_display else "inline")
    except Exception:  # the library has a class of its own for each mistake
        return Markup('<code class="unread-maths">{}</code>').format(tex)
    # The library leaves character references in the text, which must not be escaped again.
    text = ElementTree.tostring(element, encoding="unicode").replace("&amp;#x", "&#x")
    return f'<span class="maths">{text}</span>' if is_display else text


def known_tags_only(html: str) -> str:
    def shown(tag: re.Match[str]) -> str:
        is_known = not tag["name"] or tag["name"].lower() in TAGS.split()
        return tag[0] if is_known else escape(tag[0])

    return TAG.sub(shown, html)


@functools.cache
def reader() -> MarkdownIt:
    """Of Jupyter's Markdown: CommonMark with tables, HTML and maths."""
    result = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    result.use(dollarmath_plugin, allow_digits=False, allow_labels=False, double_inline=True)
    result.use(amsmath_plugin)
    rules: dict[str, Any] = {
        "fence": lambda token: code(token.content, [*token.info.lower().split(), ""][0]),
        "code_block": lambda token: code(token.content, ""),
        "html_block": lambda token: known_tags_only(token.content),
        "html_inline": lambda token: known_tags_only(token.content),
        "math_inline": lambda token: maths(token.content, is_display=False),
    }
    for name in ("math_inline_double", "math_block", "amsmath"):
        rules[name] = lambda token: maths(token.content, is_display=True)
    for name, rule in rules.items():
        result.add_render_rule(name, lambda _, tokens, at, *__, rule=rule: str(rule(tokens[at])))
    return result


def parsed(html: str) -> BeautifulSoup:
    """With its tags balanced, and with no script, as in a notebook that is not trusted."""
    soup = BeautifulSoup(html, "html.parser")
    for each in [*soup.find_all(ACTIVE), *soup.find_all(string=lambda s: isinstance(s, Comment))]:
        each.extract()
    for tag in soup.find_all(True):
        tag.attrs = {name: value for name, value in tag.attrs.items() if not name.startswith("on")}
    return soup


def markdown(text: str) -> BeautifulSoup:
    soup = parsed(reader().render(text))
    for table in soup.find_all("table", recursive=False):  # so that a wide one scrolls by itself
        table["class"] = "docutils"
        table.wrap(soup.new_tag("div", attrs={"class": "table-wrapper"}))
    return soup
