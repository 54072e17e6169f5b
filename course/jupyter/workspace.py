"""The learner's folder of notebooks."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from course.authoring import copies
from course.authoring.checks_file import SUFFIX, checks_in
from course.authoring.locating import POINTER, pack_named_in
from course.authoring.pack import Pack
from course.checking.notebook import book_bytes
from course.errors import CourseError
from course.jupyter.files import back_up, write_whole

DEFAULT = Path("my-course")


def usual_folder(pack: Path | None) -> Path:
    """Where none is named."""
    if pack:
        return pack if checks_in(pack) else Path(f"my-{pack.resolve().name}-work")
    return Path() if pack_named_in(Path()) else DEFAULT


def folder_in_use(pack: Path | None) -> Path:
    """Where none is named, for a command that makes no folder."""
    usual = usual_folder(pack)
    return usual if usual.is_dir() else Path()


def is_authors(folder: Path, pack: Pack) -> bool:
    is_own = folder.resolve() in (pack.folder, pack.folder / "notebooks")
    return is_own and not (pack.is_release or pack.is_built_in)


def tie_to(folder: Path, pack: Pack) -> None:
    """From now on its notebooks are checked against this pack, wherever they are opened."""
    if folder.resolve() == pack.folder:
        return
    others = [path for path in folder.glob("*.ipynb") if path.stem not in pack.notebooks]
    before = (folder / POINTER).read_text("utf-8").strip() if (folder / POINTER).exists() else ""
    is_tied_already = before and (before == str(pack.folder) or not Path(before).exists())
    if checks_in(folder) or (others and not is_tied_already):
        raise CourseError(
            f"{folder} holds work on other lessons. Give this pack a folder of its own."
        )
    write_whole(folder / POINTER, f"{pack.folder}\n".encode())


def copy_lessons(folder: Path, pack: Pack) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and return them. Nothing is ever overwritten."""
    paths = [folder / f"{name}.ipynb" for name in pack.notebooks]
    lacking = [path for path in paths if not os.path.lexists(path)]
    for path in lacking:
        write_whole(path, book_bytes(copies.fresh(pack, path.stem)))
    return lacking


def is_cut_short(data: bytes) -> bool:
    """Is it the start of a notebook, without the end? Other damage may be easy to mend by hand."""
    start = data.rstrip(b"\0")  # which is what a power cut can leave
    if start[:1] not in (b"", b"{") or b"}" in start.splitlines():
        return False
    try:
        json.loads(data)
    except ValueError:
        return True
    return False


def mend_lessons(folder: Path, pack: Pack) -> Iterator[str]:
    """Replace each lesson whose writing was interrupted, and say so."""
    for name in pack.notebooks:
        path = folder / f"{name}.ipynb"
        if os.access(path, os.R_OK) and path.is_file() and is_cut_short(data := path.read_bytes()):
            kept = back_up(folder, name, ".bak", data) if data else None
            write_whole(path, book_bytes(copies.fresh(pack, name)))
            where = f" What there was of it is in {kept}." if kept else ""
            yield f"{path} was cut short, so it was copied again.{where}"


def notebooks_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise CourseError(f"There is no folder {folder}. `course lab` makes one.")
    notebooks = sorted(folder.glob("*.ipynb"))
    if not notebooks and (inside := sorted(folder.glob(f"*/*{SUFFIX}"))):
        raise CourseError(
            f"{folder} has no notebooks. Name one folder in it, such as {inside[0].parent}."
        )
    return notebooks


def start_lab(folder: Path, first_page: str, options: list[str]) -> int:
    if not importlib.util.find_spec("jupyterlab"):
        raise CourseError("JupyterLab is not installed. Run: pip install jupyterlab")
    from course.jupyter import warm_up

    warm_up.start()
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--LabApp.default_url=/lab/tree/{first_page}.ipynb",
        *options,
    ]
    # After `pip install --user`, IPython would not find our startup file by itself.
    variables = {"PYTHONSTARTUP": str(Path(__file__).with_name("startup.py"))} | dict(os.environ)
    with subprocess.Popen(command, cwd=folder, env=variables) as lab:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab asks before it stops
        signal.signal(signal.SIGTERM, lambda *_: lab.terminate())
        lab.wait()
    return lab.returncode
