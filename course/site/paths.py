"""Takes the building machine's folders out of what cells print."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from course.system import material
from course.system.cache import CACHE

# A warning names the file in which the kernel keeps its cell.
CELL_FILE = re.compile(r"ipykernel_\d+[/\\]+\d+\.py")


def spellings(folder: Path) -> set[str]:
    forms = {folder.absolute(), folder.resolve()}
    texts = {str(each) for each in forms if each.parent != each}
    return texts | {text.replace("\\", slash) for text in texts for slash in ("/", "\\\\")}


def hider(folders: Iterable[Path]) -> Callable[[str], str]:
    """A path that is inside one of these, or inside one of the usual folders, becomes relative."""
    usual = [material.ROOT, material.PACKAGE.parent, CACHE, Path.home()]
    usual += map(Path, (sys.prefix, sys.base_prefix, tempfile.gettempdir()))
    texts = sorted({text for each in [*folders, *usual] for text in spellings(each)}, key=len)
    any_folder = "|".join(map(re.escape, reversed(texts)))
    pattern = re.compile(
        rf"(?P<image>base64,[\w+/=]+)|(?<!\w)(?:{any_folder})(?:(?P<slash>[/\\]+)|(?![\w-]))"
    )

    def hide(text: str) -> str:
        text = pattern.sub(lambda found: found["image"] or ("" if found["slash"] else "."), text)
        return CELL_FILE.sub("cell", text)

    return hide


def throughout(value: Any, hide: Callable[[str], str]) -> Any:
    """In each text of a notebook's JSON. Pixels are left alone."""
    if isinstance(value, dict):
        pixels = {"image/png", "image/jpeg", "image/gif"}
        return {
            key: each if key in pixels else throughout(each, hide) for key, each in value.items()
        }
    if isinstance(value, list):
        return [throughout(each, hide) for each in value]
    return hide(value) if isinstance(value, str) else value
