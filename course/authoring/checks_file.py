"""The .checks file: one released lesson, which lies beside its notebook.

It is a zip of `about.json`, the frozen exercises, and clean notebooks. Since a lesson travels in this file and
not in the installed package, one installation serves any number of releases.
"""

import functools
import importlib.metadata
import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from course.authoring.freezing import thaw
from course.authoring.loading import fingerprint_of
from course.authoring.pack import Pack
from course.checking.exercise import Lesson
from course.errors import PackError
from course.system import material

SUFFIX, FORMAT = ".checks", 1


def installed_version() -> str:
    return importlib.metadata.version(material.DISTRIBUTION)


def write_checks(
    folder: Path,
    lesson: Lesson,
    frozen: Sequence[bytes],
    notebooks: Mapping[str, str],
    is_graders: bool,
) -> None:
    """`frozen` are the lesson's exercises, in order."""
    names = [exercise.id for exercise in lesson.exercises]
    about = {"format": FORMAT, "needs": installed_version(), "is_graders": is_graders}
    about |= {"lesson": lesson.id, "title": lesson.title, "exercises": names}
    about["taken_at"] = lesson.taken_at
    with zipfile.ZipFile(folder / f"{lesson.id}{SUFFIX}", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.json", json.dumps(about))
        for name, data in zip(names, frozen, strict=True):
            archive.writestr(f"exercises/{name}.pickle", data)
        for name, text in notebooks.items():
            archive.writestr(f"notebooks/{name}.ipynb", text)


class ChecksFile:
    def __init__(self, path: Path) -> None:
        archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        about = json.loads(archive.read("about.json"))
        if Version(about["needs"]) > Version(installed_version()):
            raise PackError(
                f"{path} needs version {about['needs']} of the course, and this is {installed_version()}. "
                "Install the wheel that came with it, and restart Jupyter. Earlier folders will still work."
            )
        self.is_graders: bool = about["is_graders"]
        self.frozen = {
            name: archive.read(f"exercises/{name}.pickle") for name in about["exercises"]
        }
        exercises, taken_at = [*map(thaw, self.frozen.values())], about.get("taken_at")
        self.lesson = Lesson(about["lesson"], about["title"], exercises, taken_at=taken_at)
        self.notebooks = {book.stem: book for book in zipfile.Path(archive, "notebooks/").iterdir()}


def read_checks(path: Path) -> ChecksFile:
    try:
        return ChecksFile(path)
    except PackError:
        raise
    except ImportError as error:
        raise PackError(f"{path} needs the Python package {error.name}. Install it.") from None
    except Exception as error:  # damaged bytes fail in many ways
        raise PackError(f"{path} is damaged ({error!r:.100}). Download it again.") from None


def checks_in(folder: Path) -> list[Path]:
    """macOS leaves a hidden twin beside each file on a foreign disk."""
    return [path for path in sorted(folder.glob(f"*{SUFFIX}")) if not path.name.startswith(".")]


@functools.lru_cache(maxsize=8)
def read_version(paths: Sequence[Path], fingerprint: bytes) -> Pack:
    files, owners = list[ChecksFile](), dict[str, Path]()
    # The same file may have been downloaded twice.
    for path in {path.read_bytes(): path for path in paths}.values():
        files.append(file := read_checks(path))
        for name in (f"the lesson {file.lesson.id}", *file.frozen):
            if owners.setdefault(name, path) != path:
                raise PackError(
                    f"Both {owners[name].name} and {path.name} in {path.parent} have {name}. Delete "
                    "the older one, or give each release a folder of its own."
                )
    files.sort(key=lambda file: file.lesson.position)
    return Pack(
        paths[0].parent.name,
        paths[0].parent,
        [file.lesson for file in files],
        {name: book for file in files for name, book in file.notebooks.items()},
        fingerprint,
        frozen={name: data for file in files for name, data in file.frozen.items()},
        is_graders=all(file.is_graders for file in files),
    )


def load_release(folder: Path) -> Pack:
    """This runs the code in the folder's .checks files."""
    paths = tuple(checks_in(folder.resolve()))
    return read_version(paths, fingerprint_of(paths))
