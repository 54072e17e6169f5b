"""Fits the constants by which `course.tuned` chooses a tiling to the times recorded on a GPU.

python -m benchmarks.tilings
"""

import gzip
import json
import math

import numpy as np
from scipy.optimize import least_squares

from course.tuned.choices import COSTS, Problem, plain_time
from course.tuned.tilings import PACES, Pace, Tiling
from tests import RECORDED

PROCESSORS = 132
USUAL_ERROR = 0.08  # larger errors weigh less than their squares
ROWS = json.loads(gzip.decompress((RECORDED / "tilings.json.gz").read_bytes()))["rows"]


def errors() -> np.ndarray:
    """The logarithm of each predicted time over the recorded one."""
    logarithms = [
        math.log(plain_time(Problem(*row["problem"]), Tiling(*tiling), slices, PROCESSORS) / time)
        for row in ROWS
        for tiling, slices, time in row["times"]
    ]
    return np.array(logarithms)


def adopt(values: np.ndarray) -> None:
    names = list(vars(COSTS))
    vars(COSTS).update(zip(names, values.tolist(), strict=False))
    pairs = values[len(names) :].reshape(-1, 2).tolist()
    PACES.update(zip(list(PACES), map(Pace._make, pairs), strict=True))


def main() -> None:
    start = np.array([*vars(COSTS).values(), *np.ravel(list(PACES.values()))])

    def errors_with(factors: np.ndarray) -> np.ndarray:
        adopt(start * factors)
        return errors()

    options = {"loss": "soft_l1", "f_scale": USUAL_ERROR, "max_nfev": 8}
    factors = least_squares(errors_with, np.ones(len(start)), bounds=(0.1, 10), **options).x
    adopt(np.array([float(f"{value:.3g}") for value in start * factors]))
    print(f"The median error is {np.median(abs(errors())):.1%}, with {COSTS}")
    for tiling, pace in PACES.items():
        print(f"    Tiling{tuple(tiling)}: Pace{tuple(pace)},")


if __name__ == "__main__":
    main()
