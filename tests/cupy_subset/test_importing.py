"""Who gets the subset, in a script and in a notebook."""

import json
import os
import subprocess
import sys

import pytest

from course.gpu import device as gpu
from tests import notebooks

SCALE = """import sys
import cupy as cp
from cupyx.profiler import benchmark
scale = cp.RawKernel('''
extern "C" __global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }''', "scale")
x = cp.ones(2, cp.float32)
for _ in range(3):
    scale((1,), (2,), (x, 2.0))
print("é", x, sys.argv[1:])
"""
WORKING = "class cuda:\n    class runtime:\n        getDeviceCount = lambda: 1\nprint('loaded')\nndarray = 'real'"
WITHOUT_A_DRIVER = WORKING.replace("lambda: 1", "lambda: 1 / 0")


def course_run(folder, text, *words, cupy="raise ImportError", encoding="utf-8"):
    (folder / "site").mkdir()
    (folder / "site" / "cupy.py").write_text(cupy)
    (folder / "a.py").write_text(text, encoding, newline="\r\n")
    path = os.pathsep.join([str(folder / "site"), *sys.path])
    command = [sys.executable, "-m", "course", "run", "a.py", *words]
    variables = os.environ | {"PYTHONPATH": path, "PYTHONUTF8": "1"}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, encoding="utf-8")


def test_a_script_gets_each_note_and_finding_once(tmp_path):
    done = course_run(tmp_path, SCALE, "--", "-n", "3", encoding="utf-8-sig")
    assert (done.returncode, done.stdout) == (1, "é [0. 0.] ['-n', '3']\n")
    assert done.stderr.count("subset of CuPy") == done.stderr.count("np.float32(2)") == 1


def test_json_has_a_scripts_findings_and_its_error(tmp_path):
    report = json.loads(course_run(tmp_path, SCALE + "x + x.get()", "--json").stdout)
    places = [(each["cause"], each["file"], each["line"]) for each in report["findings"]]
    assert places == [("wrong-scalar", "a.py", 5), ("python-exception", "a.py", 10)]


@pytest.mark.parametrize(
    ("installed", "printed"),
    [(WORKING, "loaded\nreal\n"), (WITHOUT_A_DRIVER, "loaded\n<class 'cupy.ndarray'>\n")],
    ids=["working", "without a driver"],
)
def test_only_a_working_cupy_is_left_in_place(tmp_path, installed, printed):
    done = course_run(tmp_path, "import cupy\nprint(cupy.ndarray)", cupy=installed)
    assert (done.returncode, done.stdout) == (0, printed)


def test_a_scripts_own_status_and_a_refusal(tmp_path):
    (tmp_path / "one").mkdir(), (tmp_path / "two").mkdir()
    assert course_run(tmp_path / "one", "raise SystemExit(3)").returncode == 1
    refused = course_run(tmp_path / "two", "import cupy\ncupy.fuse")
    assert refused.returncode == 2 and "cupy.fuse" in refused.stderr
    assert "cupy_subset" not in refused.stderr


@pytest.mark.skipif(bool(gpu.status().name), reason="a cell gets the real CuPy")
def test_a_cell_shows_a_finding_each_time_it_runs():
    for _ in range(2):
        error, text, _ = notebooks.run_cell(SCALE)
        assert not error and text.count("np.float32(2)") == 1
