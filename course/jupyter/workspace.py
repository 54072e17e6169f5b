"""The learner's folder of notebooks."""

import importlib.util
import signal
import subprocess
import sys
from pathlib import Path

from course.authoring.checks_file import SUFFIX, checks_in
from course.authoring.locating import POINTER, pack_named_in
from course.authoring.pack import Pack
from course.errors import CourseError

DEFAULT = Path("my-course")


def usual_folder(pack: Path | None) -> Path:
    """Where none is named."""
    if pack:
        return pack if checks_in(pack) else Path(f"my-{pack.resolve().name}-work")
    return Path() if pack_named_in(Path()) else DEFAULT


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
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / POINTER).write_text(f"{pack.folder}\n", encoding="utf-8")
    except OSError as error:
        raise CourseError(f"Cannot put the lessons in {folder}: {error.strerror}.") from None


def copy_lessons(folder: Path, pack: Pack) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and return them. Nothing is ever overwritten."""
    copied = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in pack.notebooks.values():
            try:
                with (folder / notebook.name).open("xb") as copy:
                    copy.write(notebook.read_bytes())
            except FileExistsError:
                continue
            copied.append(folder / notebook.name)
    except OSError as error:
        raise CourseError(f"Cannot put the lessons in {folder}: {error.strerror}.") from None
    return copied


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
    with subprocess.Popen(command, cwd=folder) as lab:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab asks before it stops
        signal.signal(signal.SIGTERM, lambda *_: lab.terminate())
        lab.wait()
    return lab.returncode
