"""HTML as plain text, for a view that has no text template of its own."""

import re
from html.parser import HTMLParser

BLOCKS = {"p", "div", "br", "pre", "figure", "figcaption", "summary", "tr", "li", "h1", "h2", "h3"}
UNREAD = {"style", "script", "svg"}  # a drawing's labels mean nothing without their places


class Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.unread_depth = 0
        self.is_preformatted = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        description = attributes.get("alt") or attributes.get("aria-label")
        if description and not self.unread_depth:
            self.text += f"\n[Picture: {' '.join(description.split())}]\n"
        self.unread_depth += tag in UNREAD
        self.is_preformatted |= tag == "pre"
        if tag in BLOCKS:
            self.text += "\n"

    def handle_endtag(self, tag: str) -> None:
        if tag in UNREAD:
            self.unread_depth -= 1
        if tag == "pre":
            self.is_preformatted = False
        if tag in BLOCKS:
            self.text += "\n"
        elif tag in ("td", "th"):
            self.text += "\t"

    def handle_data(self, data: str) -> None:
        if self.unread_depth:
            return
        if self.is_preformatted:
            self.text += data
            return
        for word in re.split(r"(\s+)", data):
            if not word.isspace():
                self.text += word
            elif self.text[-1:].strip():
                self.text += " "


def text_of(html: str) -> str:
    """Its words, a line for each paragraph or row, with each picture's description in its place."""
    reader = Reader()
    reader.feed(html)
    reader.close()
    return "\n".join(line.rstrip() for line in reader.text.split("\n") if line.strip())
