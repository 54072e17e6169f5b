"""Builds and runs a whole program, for `course run` and for a cell with a main()."""

import tempfile
from dataclasses import replace
from pathlib import Path

from course.child import Outcome, Settings
from course.cuda.compiler import MAX_SOURCE_BYTES, Source
from course.errors import CourseError


def read_source(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            source = decode_source(file.read(MAX_SOURCE_BYTES + 1), str(path))
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None
    return replace(source, flags=(f"-iquote{path.parent}",), folder=path.parent)


def decode_source(data: bytes, name: str) -> Source:
    if len(data) > MAX_SOURCE_BYTES:
        raise CourseError(f"{name} is over the limit of {MAX_SOURCE_BYTES:,} bytes.")
    if b"\0" in data:
        raise CourseError(f"{name} is not UTF-8 text. If it is UTF-16, save it again as UTF-8.")
    return Source(
        "\n".join(line.decode("utf-8-sig", "replace") for line in data.splitlines()), name
    )


def run(source: Source, settings: Settings, device: str = "simulator") -> tuple[Outcome, str]:
    """What happened, and the compiler's warnings."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if device == "gpu":
            from course.gpu.program import run_program_on_gpu

            return run_program_on_gpu(source, Path(folder), settings), ""
        from concurrent.futures import ThreadPoolExecutor

        from course.cuda.program import build

        with ThreadPoolExecutor(1) as pool:  # load the simulator while the compiler works
            building = pool.submit(build, source, Path(folder))
            from course.simulator.host.run import run_program

            if "__global__" in source.text:
                import course.simulator.device  # noqa: F401
        executable = building.result()
        return run_program(executable, settings), executable.warnings
