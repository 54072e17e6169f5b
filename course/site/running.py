"""Runs a notebook as a new learner with no GPU would, and remembers what its cells showed."""

import contextlib
import hashlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from course.authoring.locating import VARIABLE
from course.authoring.pack import Pack
from course.checking.cells import bare_code
from course.checking.notebook import Book, Cell, answer_in, id_of
from course.checking.verdict import CREDIT
from course.errors import CourseError, PackError
from course.site import paths, personal
from course.system import material
from course.system.cache import CACHE, course_version, keep
from course.system.material import files_in

CELL_SECONDS = 600
MAY_FAIL = "raises-exception"  # Jupyter's usual tag for a cell whose error is meant
CHECKING = threading.Lock()  # starters are checked in this process, one at a time

Output = dict[str, Any]


def tags_of(cell: Cell) -> list[str]:
    return list(cell["metadata"].get("tags") or [])


def place_of(name: str, book: Book, cell: Cell) -> str:
    number = next(i for i, each in enumerate(book["cells"], 1) if each is cell)
    start = cell["source"].strip().partition("\n")[0][:60]
    return f"{name}, cell {number} (id {id_of(cell)}), which starts `{start}`"


def data_files(pack: Pack) -> list[Path]:
    """What an author keeps beside the notebooks, for their cells to read."""
    return [path for path in files_in(pack.folder / "notebooks") if path.suffix != ".ipynb"]


def surroundings(pack: Pack) -> bytes:
    """A digest of all but a notebook itself that may change what it shows."""
    files = [*data_files(pack), *files_in(material.KERNELS), *files_in(material.DECLARATIONS)]
    files += [*files_in(pack.folder / "kernels"), *files_in(pack.folder / "lessons")]
    digest = hashlib.sha256(course_version())
    for path in files:
        digest.update(path.name.encode(errors="replace") + path.read_bytes())
    for library in ("numpy", "scipy", "matplotlib", "ziglang"):
        digest.update(importlib.metadata.version(library).encode())
    return digest.digest()


def refuse_answer(cell: Cell, pack: Pack) -> None:
    """An author who tries an exercise may save the answer where its starter was."""
    if not (answer := answer_in(cell)):
        return
    exercise = pack.find(answer.exercise)
    code, solution = (
        bare_code(text, exercise.language) for text in (answer.source.text, pack.solution(exercise))
    )
    earns_points = bool(code) and code == solution
    if not earns_points and not pack.is_built_in:  # whose starters the tests check
        from course.checking.check import check

        with CHECKING:
            earns_points = check(exercise, answer.source).status in CREDIT
    if earns_points:
        raise CourseError("It holds an answer that earns points. Put the starter back, and save.")


@contextlib.contextmanager
def kernel_for(book: Any, pack: Pack, folder: Path) -> Iterator[NotebookClient]:
    """This Python, with none of the user's settings, in a folder where cells may write."""
    (work := folder / "notebooks").mkdir()
    for path in data_files(pack):
        copy = work / path.relative_to(pack.folder / "notebooks")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    variables = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    variables |= {"COURSE_GPU": "off", "IPYTHONDIR": str(folder / "ipython")}
    variables[VARIABLE] = "" if pack.is_built_in else str(pack.folder)
    client = NotebookClient(book, timeout=CELL_SECONDS, allow_errors=True, startup_timeout=300)
    client.km = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client.reset_execution_trackers()
    nowhere = subprocess.DEVNULL
    with client.setup_kernel(
        cwd=str(work), env=variables, stdout=nowhere, stderr=nowhere, cleanup_kc=True
    ):
        yield client


def run_cell(client: NotebookClient, index: int, may_fail: bool) -> None:
    cell = client.nb.cells[index]
    try:
        client.execute_cell(cell, index)
    except CellTimeoutError:
        raise CourseError(f"It ran for over {CELL_SECONDS} s.") from None
    except DeadKernelError:
        raise CourseError("Python ended while it ran.") from None
    for output in cell.outputs:
        if output.output_type == "error" and not may_fail:
            raise CourseError(
                f"{output.ename}: {output.evalue}\nIf the error is meant, give the cell the tag {MAY_FAIL}."
            )


@dataclass(frozen=True)
class Run:
    name: str
    book: Book
    pack: Pack
    surroundings: bytes

    @property
    def code_cells(self) -> list[Cell]:
        return [cell for cell in self.book["cells"] if cell["cell_type"] == "code"]

    @property
    def memo(self) -> Path:
        """Text cells are no part of its name, so rewording a lesson runs nothing."""
        code = json.dumps([(cell["source"], tags_of(cell)) for cell in self.code_cells])
        return CACHE / "site" / hashlib.sha256(self.surroundings + code.encode()).hexdigest()

    def recall(self) -> list[list[Output]] | None:
        if not self.code_cells:
            return []
        with contextlib.suppress(OSError, ValueError, TypeError):
            outputs: list[list[Output]] = json.loads(self.memo.read_bytes())
            if len(outputs) == len(self.code_cells):
                return outputs
        return None

    def execute(self, stop: threading.Event) -> list[list[Output]]:
        """The outputs of each code cell. Once `stop` is set, it gives up at the next cell."""
        texts = [cell["source"] for cell in self.code_cells]
        work = list(personal.work_used(texts, self.pack.exercises))
        copy = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, texts)))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder = Path(name)
            with kernel_for(copy, self.pack, folder) as client:
                for index, cell in enumerate(self.code_cells):
                    if stop.is_set():
                        return []
                    try:
                        refuse_answer(cell, self.pack)
                        run_cell(client, index, bool(work[index]) or MAY_FAIL in tags_of(cell))
                    except CourseError as error:
                        place = place_of(self.name, self.book, cell)
                        raise PackError(f"{place}:\n{error}") from None
        hide = paths.hider([folder, folder / "notebooks", self.pack.folder])
        outputs: list[list[Output]] = [paths.throughout(cell.outputs, hide) for cell in copy.cells]
        keep(self.memo, json.dumps(outputs).encode())
        return outputs
