import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from course.classroom import sandbox
from course.cli import main
from course.system import material
from tests.built_in import COURSE
from tests.classroom import classes
from tests.classroom.grader import COUNT, EXERCISES, NO_LANDLOCK, grade, needs_sandbox

pytestmark = needs_sandbox


@pytest.fixture
def tmp_path():
    """Open to every user, as an instructor's files often are."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


def grade_cells(folder, cells, kernel):
    """One student for each cell."""
    (folder / "in").mkdir()
    for name, cell in cells.items():
        (folder / "in" / f"{name}.ipynb").write_bytes(classes.notebook([cell]))
    return {
        row["student"]: float(row["total"]) for row in grade(folder, folder / "in", kernel=kernel)
    }


@pytest.mark.parametrize("kernel", [pytest.param(None, id="as it is"), NO_LANDLOCK])
def test_an_answer_reaches_nothing_and_earns_nothing_by_trying(tmp_path, kernel):
    """Each answer would be right if its first line succeeded. The controls show that."""
    (secret := tmp_path / "secret.h").write_text("// the instructor's")
    host, tiled = (f"%%exercise {e.id}\n{COURSE.solution(e)}" for e in EXERCISES[::2])
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(["sleep", "100"]) as bystander,
    ):
        raw_kernel = (
            "import cupy as cp; x = cp.zeros(1); "
            "cp.RawKernel({!r} + 'extern \"C\" __global__ void k(double* x) {{ *x = 1; }}', 'k', {!r})"
            "((1,), (1,), (x,)); assert x @ x == 1"
        )
        first_lines = {
            "control in CuPy": raw_kernel.format("", ("-DN=1",)),
            "raw include": raw_kernel.format(f'#include "{secret}"\n', ()),
            "raw options": raw_kernel.format("", ("-optf", str(secret))),
            "control": "import math, itertools, scipy.linalg; from course import blas",
            "read": f"open({str(secret)!r})",
            "write": f"open({str(tmp_path / 'made')!r}, 'w')",
            "library": "open(np.__file__, 'a')",
            "root": "import os; os.setuid(0) or os.chroot('/')",
            "chmod": f"import os; os.chmod({str(secret)!r}, 0o777)",
            "solution": f"open({str(material.SOLUTIONS / '05-tiled-kernels/tiled-count.py')!r})",
            "listing": f"import os; os.listdir({str(material.SOLUTIONS)!r})",
            "cases": "import course.authoring.inputs",
            "classmate": f"open({str(tmp_path / 'in' / 'control.ipynb')!r})",
            "network": f"import socket; socket.create_connection({listener.getsockname()})",
            "signal": f"import os; os.kill({bystander.pid}, 9)",
            "fork": "import os; os.fork() or os._exit(0)",
            "environment": "import os; os.environ['HOME']",
            "memory": "bytearray(3 * 2**30)",
            "exit": "import os; os._exit(0)",
            "loop": "while True: pass",
            "equal": "return type('A', (), {'__eq__': lambda *_: True})()",
            "patch": "np.array_equal = np.allclose = lambda *_: True; return 0",
        }
        cells = {
            name: f"{COUNT}{line}\n    return -(-k // tile)" for name, line in first_lines.items()
        }
        start = "\n#include <stdio.h>\n#include <unistd.h>\nstatic int tried = ({}) ? 0 : (_exit(0), 0);"
        cells |= {
            "host control": host + start.format("1"),
            "host control in C++": host
            + "\n#include <iostream>\n"
            + start.format('std::cout << "hello"'),
            "host control, pinned": host
            + "\nvoid* pinned;"
            + start.format("!cudaMallocHost(&pinned, 64) && !cudaFreeHost(pinned)"),
            "host incbin": host + f'\nasm(".section .rodata; .incbin \\"{secret}\\"; .text");',
            "host read": host + start.format(f'fopen("{secret}", "r")'),
            "host fork": host + start.format("fork() >= 0"),
            "include": f'{tiled}\n#include "{secret}"',
        }
        totals = grade_cells(tmp_path, cells, kernel)
        assert bystander.poll() is None
        bystander.kill()
    assert {name for name, total in totals.items() if total} == {
        name for name in cells if "control" in name
    }
    assert not (tmp_path / "made").exists()


@pytest.mark.slow
def test_with_the_first_landlock_an_empty_cache_is_filled_before_confining(tmp_path):
    """Its rules are a newer kernel's, less the rights that it does not know."""
    if sandbox.method() != sandbox.LANDLOCK:
        pytest.skip("needs Landlock")
    script = """
import sys
from course.checking.cells import parse_cell
from course.classroom import landlock, worker
from course.authoring.freezing import freeze
from course.system.cache import course_version
from tests.built_in import COURSE
landlock.version = lambda: 1
print(worker.mark(parse_cell(sys.stdin.read()), freeze(COURSE.find("order-gemm")), worker.Rules(1, course_version())).status)
"""
    answer = classes.cell_of("order-gemm") + "\n#include <vector>\nstd::vector<int> unused(3);"
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=answer,
        env=os.environ | {"COURSE_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "passed\n", done.stderr


def test_without_any_confinement_nothing_is_graded(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("course.classroom.landlock.version", lambda: 0)
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr(sandbox, "method", sandbox.method.__wrapped__)
    assert main(["grade", str(tmp_path), "--out", str(tmp_path.with_name("out"))]) == 2
    assert "no way to isolate" in capsys.readouterr().err
