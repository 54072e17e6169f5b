"""Installs the course into .venv, beside this file, and starts it.

python start.py [OPTIONS]         open the lessons; options go to `course lab`
python start.py test [OPTIONS]    run the tests; options go to pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    """Skipped once it has succeeded for these files, so later starts work offline."""
    patterns = ("extension/*", "server.json", "startup.py")  # pip copies these out of the package
    copied = sorted(path for each in patterns for path in ROOT.glob(f"course/jupyter/{each}"))
    contents = b"".join(path.read_bytes() for path in [ROOT / "pyproject.toml", *copied])
    wanted = hashlib.sha256(contents).hexdigest()[:12]
    done = ENVIRONMENT / f"installed-{wanted}{extra}"
    if not done.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        if subprocess.call([PYTHON, "-m", "pip", "install", "-e", f".{extra}"], cwd=ROOT):
            sys.exit("The installation failed; pip's message is above.")
        done.touch()


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    install("[test]" if testing else "")
    # So that `course` also works in JupyterLab's terminals.
    os.environ["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    if testing:
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-n", "auto", "--dist", "worksteal", *arguments[1:]],
            cwd=ROOT,
        )
    with subprocess.Popen([PYTHON, "-m", "course", "lab", *arguments]) as lab:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab handles it
        signal.signal(signal.SIGTERM, lambda *_: lab.terminate())
    return lab.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
