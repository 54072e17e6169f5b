"""Compares estimated times with those recorded on an H100, and fits the model's constants to them.

python -m benchmarks.calibration [--fit]
"""

import sys

import numpy as np
from scipy.optimize import least_squares

from course.device.card import read_card
from course.simulator.estimate.card import H100
from course.simulator.estimate.fitted import FITTED
from course.simulator.estimate.timing import time_of
from course.simulator.estimate.work import Work, work_of
from tests.recorded.calibration.launches import CASES, recorded_seconds

CARD, SECONDS = read_card(H100), recorded_seconds()
STIFFNESS = 0.08  # keeps a constant where it is, if the launches say little about it
USUAL_ERROR = 0.12  # larger errors weigh less than their squares


def ratios(works: dict[str, Work]) -> np.ndarray:
    return np.array([time_of(work, CARD).seconds / SECONDS[name] for name, work in works.items()])


def fit(works: dict[str, Work]) -> None:
    start = dict(vars(FITTED))

    def errors(factors: np.ndarray) -> np.ndarray:
        for (name, value), factor in zip(start.items(), factors, strict=True):
            setattr(FITTED, name, float(f"{value * factor:.3g}"))
        return np.concatenate([np.log(ratios(works)), STIFFNESS * np.log(factors)])

    options = {"loss": "soft_l1", "f_scale": USUAL_ERROR, "diff_step": 0.03, "max_nfev": 6}
    errors(least_squares(errors, np.ones(len(start)), bounds=(0.3, 3), **options).x)
    print("For course/simulator/estimate/fitted.py:", FITTED)


def main() -> None:
    groups: dict[bool, dict[str, Work]] = {True: {}, False: {}}
    for name, case in CASES.items():
        memory, launch, packed = case.on_simulator()
        groups[case.is_fitted][name] = work_of(memory, launch, packed, CARD)
    if "--fit" in sys.argv:
        fit(groups[True])
    for is_fitted, works in groups.items():
        errors = abs(ratios(works) - 1)
        print(
            f"{len(works)} launches {'in' if is_fitted else 'outside'} the fit: median error "
            f"{np.median(errors):.1%}, and {np.mean(errors <= 0.35):.1%} within 35%"
        )


if __name__ == "__main__":
    main()
