"""The roofline: the most FLOP/s that a kernel of each arithmetic intensity can reach."""

from collections.abc import Mapping

import numpy as np
from matplotlib import pyplot as plt

from course.rendering import grids


def plot_roofline(
    intensities: Mapping[str, float], bandwidth: float, peak: float, level: str = "global memory"
) -> None:
    """Mark each named intensity on the roof of one `level` of memory.

    `bandwidth` is that level's, in TB/s, and `peak` is in TFLOP/s.
    """
    ridge = peak / bandwidth
    marks = np.array(list(intensities.values()))
    x = np.array([min(marks.min(), ridge) / 2, ridge, max(marks.max(), ridge) * 4])
    roof, limits = (np.minimum(peak, bandwidth * values) for values in (x, marks))

    _, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    axes.plot(x[:2], roof[:2], color=grids.BLUE, label=f"memory-bound: {bandwidth} TB/s")
    axes.plot(x[1:], roof[1:], color=grids.RED, label=f"compute-bound: {peak} TFLOP/s")
    axes.plot(marks, limits, "o", color="black")
    for name, mark, limit in zip(intensities, marks, limits, strict=True):
        axes.annotate(f"{name}: {limit:.3g}", (mark, limit), (6, -13), textcoords="offset points")
    axes.set(
        title=f"The speed limit, if every load came from {level}",
        xlabel="arithmetic intensity (FLOPs per byte)",
        ylabel="TFLOP/s at most",
    )
    axes.set_xscale("log", base=2)
    axes.set_yscale("log", base=2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    plt.show()
