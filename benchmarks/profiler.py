"""The wait for an estimate, through each interface."""

import functools
from pathlib import Path

import numpy as np

from benchmarks.timing import python, run_cell, seconds

PROGRAM = Path(__file__).with_name("profiled.cu")
COMMANDS = [
    "run -DN=256 -DREPEATS=1",
    "run -DN=256 -DREPEATS=1 -DEVENTS",
    "run -DN=256 -DREPEATS=300",
    "run -DN=256 -DREPEATS=300 -DEVENTS",
    "profile -DN=256 -DREPEATS=1",
    "profile -DN=256 -DREPEATS=300",
    "profile -DN=2048 -DREPEATS=1",
    "profile -DN=8192 -DREPEATS=1",
    "profile -DN=8192 -DREPEATS=300",
    "profile -DN=8192 -DREPEATS=1 -DCUBLAS",
]
RUNS = 3


def show(title: str, times: list[float]) -> None:
    print(f"{title}: {min(times):.3f} s, slowest of {len(times)} {max(times):.3f} s", flush=True)


def in_cells() -> None:
    run_cell("%load_ext course")
    for n in (256, 8192):
        line = f"%%cuda --profile -DN={n} -DREPEATS=1"
        cell = functools.partial(run_cell, f"{line}\n{PROGRAM.read_text()}")
        show(line, [seconds(cell) for _ in range(RUNS)])


def from_python() -> None:
    import course

    kernel = course.compile(PROGRAM.read_text().partition("#ifdef N")[0]).tiled
    for n in (64, 256, 8192):
        launch, a = kernel[(n // 16, n // 16), (16, 16)], np.ones((n, n), np.float32)
        arguments = a, a, np.zeros_like(a), n
        sample = functools.partial(launch.profile, *arguments)
        show(f"kernel[...].profile, {n}", [seconds(sample) for _ in range(RUNS)])
        if n <= 256:
            run = functools.partial(launch, *arguments, device="simulator")
            show(f"a launch, {n}", [seconds(run) for _ in range(RUNS)])
            show(f"showing its result, {n}", [seconds(run()._repr_html_) for _ in range(RUNS)])


def main() -> None:
    for command in COMMANDS:
        words = "-m", "course", *command.split(), PROGRAM
        show(f"course {command}", [python(*words) for _ in range(RUNS)])
    in_cells()
    from_python()
