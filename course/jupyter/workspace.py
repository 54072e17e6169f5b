"""The learner's folder of notebooks."""

import importlib.util
import signal
import subprocess
import sys
from pathlib import Path

from course.errors import CourseError
from course.system import material

DEFAULT = Path("my-course")


def copy_lessons(folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and return them. Nothing is ever overwritten."""
    copied = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for notebook in sorted(material.NOTEBOOKS.glob("*.ipynb")):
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
    return sorted(folder.glob("*.ipynb"))


def start_lab(folder: Path, options: list[str]) -> int:
    if not importlib.util.find_spec("jupyterlab"):
        raise CourseError("JupyterLab is not installed. Run: pip install jupyterlab")
    from course.jupyter import warm_up

    warm_up.start()
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--LabApp.default_url=/lab/tree/{material.FIRST_PAGE}.ipynb",
        *options,
    ]
    with subprocess.Popen(command, cwd=folder) as lab:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab asks before it stops
        signal.signal(signal.SIGTERM, lambda *_: lab.terminate())
        lab.wait()
    return lab.returncode
