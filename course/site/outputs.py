"""The HTML for what a code cell showed."""

import base64
import itertools
import re
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from course.cuda.source import Source
from course.rendering import images, render
from course.site import markup
from course.site.running import Output

WIDGET = "application/vnd.jupyter.widget-view+json"
PIXELS = ("image/png", "image/jpeg", "image/gif")
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
FIGURE = "A figure, drawn by the code above"


def is_picture(output: Output) -> bool:
    return bool({WIDGET, "image/svg+xml", *PIXELS} & output.get("data", {}).keys())


def printed(text: str) -> Markup:
    """As a terminal leaves it: a carriage return starts its line again."""
    lines = COLOUR_CODE.sub("", render.clip(text)).replace("\r\n", "\n").rstrip().split("\n")
    rows = (Markup("<span>{}\n</span>").format(line.rpartition("\r")[2]) for line in lines)
    return Markup('<pre class="printed">{}</pre>').format(Markup().join(rows))


def picture(kind: str, content: bytes, output: Output) -> Markup:
    width = output["metadata"].get(f"image/{kind}", {}).get("width")
    return Markup('<img class="figure" src="{}" alt="{}"{}>').format(
        images.address(kind, content), FIGURE, Markup(' width="{}"').format(width) if width else ""
    )


def displayed(output: Output) -> str:
    """The richest form that works without a kernel."""
    data = output["data"]
    text = data.get("text/plain", "")
    if "text/html" in data:
        if data["text/html"] == render.html("source", source=Source(text)):  # a loaded .cu file
            return markup.code(text, "cuda", is_numbered=True)
        soup = markup.parsed(data["text/html"])
        if soup.get_text().strip() or soup.find(["img", "svg", "iframe", "video", "audio"]):
            return str(soup)
    if "image/svg+xml" in data:
        return picture("svg+xml", data["image/svg+xml"].encode(), output)
    for kind in (each for each in PIXELS if each in data):
        return picture(kind.removeprefix("image/"), base64.b64decode(data[kind]), output)
    for kind in (each for each in ("text/markdown", "text/latex") if each in data):
        return str(markup.markdown(data[kind]))
    if WIDGET in data:
        return '<p class="aside">This widget appears only in the notebook.</p>'
    return printed(text) if text.strip() else ""


def pieces(outputs: Sequence[Output]) -> Iterator[str]:
    """Printed text arrives in chunks of any size, which are joined."""
    for kind, run in itertools.groupby(outputs, lambda output: output["output_type"]):
        if kind == "stream":
            yield printed("".join(output["text"] for output in run))
        elif kind == "error":
            yield from (printed(f"{each['ename']}: {each['evalue']}") for each in run)
        else:
            yield from filter(None, map(displayed, run))
