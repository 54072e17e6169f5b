"""Finds what a reader of a notebook in JupyterLab cannot see whole."""

from pathlib import Path

# A window of 1000 pixels, less the scroll bar that a headless browser does not draw.
WIDTH = 1000 - 15
SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def clipped(page):
    """A sentence for each fault in the outputs and Markdown of the page, with all <details> opened."""
    return page.evaluate(SCRIPT)
