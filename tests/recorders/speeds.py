"""Records the times that lessons plot where there is no GPU.

python -m tests.recorders.speeds [SUITE ...]      needs CuPy
"""

import json
import sys

from course.gpu import device
from course.tuned import bench, cases


def save(recording):
    """With a line for each row."""
    text = json.dumps(recording).replace('{"suite"', '\n{"suite"').replace(", \n", ",\n")
    cases.RECORDING.write_text(text + "\n", encoding="utf-8")


def main(suites):
    recording = json.loads(cases.RECORDING.read_text(encoding="utf-8"))
    for suite in suites or cases.SUITES:
        rows = [result.as_row() for result in bench.measured(suite)[1]]
        recording[suite] = {"gpu": device.status().name, "rows": rows}
        save(recording)


if __name__ == "__main__":
    main(sys.argv[1:])
