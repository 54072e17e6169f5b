"""Pictures as <img>, the one sort that JupyterLab keeps in a notebook that it does not trust."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

import numpy as np
from markupsafe import Markup

GRID_LINE = "rgba(128,128,128,.55)"
# An image cannot see the page's theme, so a drawing that has words brings its own paper.
PAPER = "svg { background: #fff; color: #000; font: 11px system-ui, sans-serif }"


def address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def channels(colour: str) -> tuple[int, ...]:
    """Red, green, blue and opacity, each up to 255."""
    from PIL import ImageColor

    if colour in ("none", "transparent"):
        return 0, 0, 0, 0
    if colour.startswith("rgba("):  # Pillow does not read an opacity as CSS writes it
        red, green, blue, opacity = map(float, colour[5:-1].split(","))
        return round(red), round(green), round(blue), round(255 * opacity)
    return (*ImageColor.getrgb(colour), 255)[:4]


def line_places(cells: int, pixels: int, spacing: int) -> np.ndarray:
    """The first pixel of every `spacing`th cell, and the last pixel if a line falls there."""
    return np.minimum(-(-np.arange(0, cells + 1, spacing) * pixels // cells), pixels - 1)


def map_address(
    codes: np.ndarray,
    colours: Sequence[str] | Mapping[int, str],
    width: int,
    height: int,
    lines: int = 0,
) -> str:
    """A PNG of a matrix of up to 255 different codes, with a grid line every `lines` cells."""
    from PIL import Image

    used, places = np.unique(codes, return_inverse=True)
    palette = [*(colours[code] for code in used.tolist()), GRID_LINE]
    rows, columns = codes.shape
    pixels = places.reshape(rows, columns).astype(np.uint8)
    pixels = pixels.take(np.arange(width) * columns // width, axis=1)
    pixels = pixels.take(np.arange(height) * rows // height, axis=0)
    if lines:
        pixels[line_places(rows, height, lines)] = len(used)
        pixels[:, line_places(columns, width, lines)] = len(used)
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.putpalette([channel for colour in palette for channel in channels(colour)], "RGBA")
    image.save(file, "PNG", compress_level=1)
    return address("png", file.getvalue())


def drawings_as_images(html: str) -> str:
    """Each <svg> becomes an <img>, unless it is not the well-formed XML that an image must be."""

    def as_image(match: re.Match[str]) -> str:
        try:
            svg = ElementTree.fromstring(re.sub(r""" xmlns=["'][^"']*["']""", "", match[0]))
        except ElementTree.ParseError:
            return match[0]
        svg.set("xmlns", "http://www.w3.org/2000/svg")
        ElementTree.SubElement(svg, "style").text = PAPER
        return Markup('<img src="{}" alt="{}" style="max-width: 100%">').format(
            address("svg+xml", ElementTree.tostring(svg)), svg.get("aria-label", "A drawing")
        )

    return re.sub(r"<svg\b.*?</svg>", as_image, html, flags=re.DOTALL)
