"""Writes the wheel that comes with a release: this very tool, without any lesson."""

import importlib.metadata
from pathlib import Path

from wheel.wheelfile import WheelFile

from course.system import material

# Those that `course.tuned` and `course.views` run
TOOLS_KERNELS = ("*/*", "*.cuh", "*_probe.cu")
JUPYTER, NAME = material.PACKAGE / "jupyter", material.DISTRIBUTION
STARTUP = JUPYTER / "startup.py"
# Where pip puts files outside the package, as in pyproject.toml
SHARED_DATA = {
    STARTUP: f"etc/ipython/startup/{NAME}.py",
    JUPYTER / "server.json": f"etc/jupyter/jupyter_server_config.d/{NAME}.json",
    **{
        file: f"share/jupyter/labextensions/{NAME}/{file.name}"
        for file in material.files_in(JUPYTER / "extension")
    },
}


def write_wheel(folder: Path, is_exam: bool) -> Path:
    installed = importlib.metadata.distribution(material.DISTRIBUTION)
    stem = f"{material.DISTRIBUTION.replace('-', '_')}-{installed.version}"
    path = folder / f"{stem}-py3-none-any.whl"
    with WheelFile(path, "w") as wheel:
        for file in material.tool_files():
            name = file.relative_to(material.PACKAGE)
            if not (is_exam and file.is_relative_to(material.DIAGNOSES)):
                wheel.writestr(f"course/{name.as_posix()}", file.read_bytes())
        for file in sorted(
            each for pattern in TOOLS_KERNELS for each in material.KERNELS.glob(pattern)
        ):
            name = file.relative_to(material.ROOT)
            wheel.writestr(f"course/bundled/{name.as_posix()}", file.read_bytes())
        for file, place in SHARED_DATA.items():
            wheel.writestr(f"{stem}.data/data/{place}", file.read_bytes())
        for part in ("METADATA", "entry_points.txt"):
            wheel.writestr(f"{stem}.dist-info/{part}", installed.read_text(part))
        wheel.writestr(
            f"{stem}.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
    return path
