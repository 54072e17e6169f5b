"""Tells the editor extension each exercise's language, before any kernel has started.

Opening a notebook must run nothing that came with it, so no pack is loaded here.
"""

import asyncio
import contextlib
import os
import pickletools
import zipfile
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from course.errors import CourseError
from course.system import material

BY_SUFFIX = {".py": "python", ".cu": "cuda"}


def from_solutions(folder: Path) -> dict[str, str]:
    paths = (path for path in folder.glob("*/*") if path.suffix in BY_SUFFIX)
    return {path.stem: BY_SUFFIX[path.suffix] for path in paths}


def language_of_frozen(exercise: zipfile.Path) -> str:
    """It reads the pickle's strings as far as the signature, which runs none of its code."""
    with exercise.open("rb") as file:
        strings = (value for _, value, _ in pickletools.genops(file) if isinstance(value, str))
        while next(strings) != "signature":
            pass
        return "python" if next(strings).startswith("def ") else "cuda"


def from_checks(path: Path) -> dict[str, str]:
    # Damaged bytes fail in many ways, and running a cell will say so.
    with contextlib.suppress(Exception), zipfile.ZipFile(path) as archive:
        exercises = zipfile.Path(archive, "exercises/").iterdir()
        return {exercise.stem: language_of_frozen(exercise) for exercise in exercises}
    return {}


def languages_in(folder: Path) -> dict[str, str]:
    """By exercise id, for the notebooks in this folder."""
    from course.authoring.checks_file import checks_in
    from course.authoring.locating import chosen_for

    languages = from_solutions(material.SOLUTIONS)  # any pack may borrow these
    with contextlib.suppress(CourseError, OSError, ValueError):
        if pack := chosen_for(folder):
            languages |= from_solutions(pack / "solutions")
            for path in checks_in(pack):
                languages |= from_checks(path)
    return languages


class Languages(APIHandler):
    auth_resource = "contents"

    @web.authenticated
    @authorized
    async def get(self) -> None:
        root = Path(self.settings["server_root_dir"]).expanduser()
        folder = Path(os.path.normpath(root / self.get_argument("folder", "", strip=False)))
        if not folder.is_relative_to(root):
            raise web.HTTPError(404, "That folder is outside the one that Jupyter serves.")
        await self.finish(await asyncio.to_thread(languages_in, folder))


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    address = url_path_join(server.base_url, "course", "languages")
    server.web_app.add_handlers(".*$", [(address, Languages)])
