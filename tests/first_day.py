"""Tries an installed course as a class would on its first day. It imports nothing of the course.

python tests/first_day.py [LEARNERS]      with the Python that the course is installed for
"""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

COURSE = [sys.executable, "-m", "course"]
LESSON = "00-first-kernel.ipynb"
PROGRAM = """#include <vector>
#include "größe.h"
int main() {
    std::vector<double> x(SIZE);
    double* d;
    cudaMalloc(&d, SIZE * sizeof(float));
    cudaMemcpy(d, x.data(), SIZE * sizeof(double), cudaMemcpyHostToDevice);
}
"""


def course(folder, *words, status=0):
    done = subprocess.run([*COURSE, *words], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def opens(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--no-browser", "--allow-root", f"--port={port}", "--IdentityProvider.token=t"]
    lab = psutil.Popen([*COURSE, "lab", *options], cwd=folder, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)  # fmt: skip
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(240):
            try:
                page = direct.open(f"http://127.0.0.1:{port}/api/contents/{LESSON}?token=t")
                assert "%%exercise" in page.read().decode()
                return
            except OSError:
                time.sleep(0.5)
        raise TimeoutError("JupyterLab did not start")
    finally:
        for process in [*lab.children(recursive=True), lab]:
            process.kill()
        lab.wait()


def a_lesson_passes(folder):
    verdicts = json.loads(course(folder, "check", "--json", f"key/{LESSON}"))
    assert len(verdicts) == 7 and {verdict["status"] for verdict in verdicts} == {"passed"}


def a_program_is_diagnosed(folder):
    (folder / "größe.h").write_text("#define SIZE 100\n")
    (folder / "Übung 1.cu").write_text(PROGRAM, encoding="utf-8-sig", newline="\r\n")
    report = json.loads(course(folder, "run", "--json", str(folder / "Übung 1.cu"), status=1))
    found = [(Path(f["file"]).name, f["line"]) for f in report["findings"]]
    assert found == [("Übung 1.cu", 7)], report


def a_class_is_graded(folder):
    for name, notebooks in {"Zoë": "key", "José María": "my-course"}.items():
        (folder / "class" / name).mkdir(parents=True)
        shutil.copy(folder / notebooks / LESSON, folder / "class" / name)
    course(folder, "grade", "class", "--out", "graded")
    rows = list(csv.DictReader((folder / "graded/grades.csv").read_text("utf-8").splitlines()))
    totals = {row["student"]: float(row["total"]) for row in rows}
    assert totals["José María"] == 0 and totals["Zoë"] >= 7, rows


def learners_start_at_once(folder, count):
    """They share one empty cache, which is harder on it than a home folder each."""

    def learn(number):
        own = folder / f"learner {number}"
        shutil.copytree(folder / "key", own / "key")
        a_lesson_passes(own)
        a_program_is_diagnosed(own)

    os.environ["COURSE_CACHE"] = os.environ["NUMBA_CACHE_DIR"] = str(folder / "shared cache")
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(learn, range(count)))
    learn(count)  # from what they left in the cache


def main(learners):
    with tempfile.TemporaryDirectory(" première journée", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        course(folder, "release", "key", "--lessons", "0", "--solved")
        steps = [opens, a_lesson_passes, a_program_is_diagnosed]
        for step in steps + [a_class_is_graded] * (sys.platform == "linux"):
            step(folder)
            print(step.__name__.replace("_", " "), flush=True)
        if learners:
            learners_start_at_once(folder, learners)
            print(f"{learners} learners start at once")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
