"""`course site`: with every notebook to run, and again with nothing changed.

Its arguments go to that command, as in `python -m benchmarks.site --lessons 1 5`.
"""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.timing import python
from course.system.cache import CACHE


def main(options: Sequence[str] = ()) -> None:
    shutil.rmtree(CACHE / "site", ignore_errors=True)  # the simulator's own builds stay
    with tempfile.TemporaryDirectory() as name:
        out = Path(name, "site")
        for title in ("first build", "rebuild"):
            print(f"{title}: {python('-m', 'course', 'site', out, *options):.1f} s", flush=True)
        size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
        print(f"lessons: {len(list(out.glob('lessons/*.html')))}, size: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1:])
