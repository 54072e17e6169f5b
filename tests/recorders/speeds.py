"""Records the times that lessons plot where there is no GPU.

python -m tests.recorders.speeds [FILE]      needs CuPy
"""

import json
import sys
from pathlib import Path

from course.gpu import device
from course.tuned import bench, cases

if __name__ == "__main__":
    rows = [json.dumps(r.as_row()) for suite in cases.SHAPES for r in bench.measured(suite)[1]]
    text = f'{{"gpu": {json.dumps(device.status().name)}, "rows": [\n' + ",\n".join(rows) + "\n]}\n"
    Path(sys.argv[1] if sys.argv[1:] else cases.RECORDING).write_text(text, encoding="utf-8")
