"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def python(*words: object, **options: Any) -> float:
    """The seconds that a new Python takes."""
    command = [sys.executable, *map(str, words)]
    return seconds(lambda: subprocess.run(command, capture_output=True, check=True, **options))


def printed(module: str, *words: object, **options: Any) -> str:
    command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, words)]
    return str(subprocess.check_output(command, text=True, **options)).strip()


def run_cell(text: str) -> str:
    """Run a cell as a notebook would, and return what it shows."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output

    os.environ["MPLBACKEND"] = "agg"
    with capture_output() as captured:
        InteractiveShell.instance().run_cell(text).raise_error()
    return "".join(output.data.get("text/plain", "") for output in captured.outputs)


def summary(title: str, times: Mapping[str, float]) -> None:
    slowest = max(times, key=times.__getitem__)
    median = statistics.median(times.values())
    print(
        f"{title} ({len(times)}): median {median:.2f} s, slowest {times[slowest]:.2f} s ({slowest})"
    )
