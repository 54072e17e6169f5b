"""`course bench`: the tuned kernels beside cuBLAS, on this computer's GPU or from the recording.

With --card, it measures the table from which times are estimated.
"""

import argparse
import json
import sys
from pathlib import Path

from course.device.card import read_card
from course.errors import CourseError
from course.gpu import device
from course.rendering import render
from course.tuned import cases
from course.tuned.bench import measured

PLOT = Path("course-roofline.png")


def measure_table(options: argparse.Namespace) -> int:
    if options.suites or options.shape or options.recorded or options.plot or options.seed:
        raise CourseError(
            "--card measures this computer's GPU, and takes no suite or other option."
        )
    device.require()
    from course.gpu.card import measure_card
    from course.simulator.estimate.card import H100, UNTESTED_ERROR

    is_tested = device.status().name == (tested := read_card(H100)).name
    table = measure_card(tested.typical_error if is_tested else UNTESTED_ERROR).as_json()
    print(table, end="")
    try:
        options.card.write_text(table, encoding="utf-8")
    except OSError as error:
        raise CourseError(f"Cannot save the table as {options.card}: {error.strerror}.") from None
    print(
        f"For estimates on this GPU, set COURSE_CARD to {options.card.resolve()}", file=sys.stderr
    )
    return 0


def main(options: argparse.Namespace) -> int:
    if options.card:
        return measure_table(options)
    suites, shapes = options.suites or list(cases.SUITES), options.shape or []
    if unknown := set(suites) - set(cases.SUITES):
        raise CourseError(f"There is no suite {unknown.pop()}. Try {', '.join(cases.SUITES)}.")
    if shapes and options.recorded:
        raise CourseError("--shape needs a GPU to measure, so it cannot go with --recorded.")
    if shapes and (not options.suites or min(map(min, shapes)) < 1):
        raise CourseError("--shape takes a suite, and sizes from 1: tensor --shape 300 500 250.")
    if options.seed is not None and (options.recorded or shapes):
        raise CourseError("--seed draws other shapes, so it cannot go with --recorded or --shape.")
    seed = cases.HELD_OUT_SEED if options.seed is None else options.seed
    if not options.recorded and not (status := device.status()).name:
        raise CourseError(
            f"There is no GPU to measure. {status.reason} {status.advice}\n"
            "`course bench --recorded` shows results that were measured on one."
        )
    origin, results = "", []
    for suite in dict.fromkeys(suites):
        origin, new = cases.recorded(suite) if options.recorded else measured(suite, shapes, seed)
        results += new
        if not options.json:
            mean = cases.mean_speedup(new)
            print(
                render.text("speeds", origin=origin, results=new, mean=mean), end="\n\n", flush=True
            )
    if options.json:
        print(json.dumps([result.as_row() for result in results], indent=1))
        print(f"{origin}.", file=sys.stderr)
    if path := options.plot or (None if options.json else PLOT):
        from course.views.speeds import overview

        try:
            path = path.with_suffix(path.suffix or ".png")
            overview(origin, results).savefig(path, dpi=130)
        except (OSError, ValueError) as error:
            raise CourseError(f"Cannot save the plot as {path}: {error}") from None
        print(f"The plot is in {path}.", file=sys.stderr)
    return 0
