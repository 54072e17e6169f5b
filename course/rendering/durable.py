"""Makes a page hold up without its style sheets, which JupyterLab strips from an untrusted notebook."""

import re

RULE = re.compile(r"^\.course\.course (\.?\w+) \{ (.*) \}$", re.MULTILINE)
# The templates escape all text, so each < starts a tag.
PIECE = re.compile(
    r"<(?P<whole>svg|style|select)\b.*?</(?P=whole)>"
    r"|<(?P<tag>\w+)(?P<attributes>[^>]*)>"
    r"|(?P<number>(?<![\w.])\d[\d.]*e-\d+)",
    re.DOTALL,
)


def styled_in_place(page: str) -> str:
    """Copies each rule of the page's first style sheet to the elements that it names."""
    rules: dict[str, str] = dict(RULE.findall(page.partition("</style>")[0]))

    def restyled(piece: re.Match[str]) -> str:
        if piece["number"]:  # a browser would break the line at the exponent's minus
            return f'<span style="white-space: nowrap">{piece[0]}</span>'
        if piece["whole"]:
            return piece[0]
        tag, attributes = piece["tag"], piece["attributes"]
        classes = " ".join(re.findall(r' class="([^"]*)"', attributes)).split()
        names = [tag, *(f".{name}" for name in classes)]
        style = " ".join(rules[name] for name in names if name in rules)
        if not style:
            return piece[0]
        if ' style="' in attributes:  # its own style comes last, and so wins
            return piece[0].replace(' style="', f' style="{style} ', 1)
        return f'<{tag}{attributes} style="{style}">'

    return PIECE.sub(restyled, page)
