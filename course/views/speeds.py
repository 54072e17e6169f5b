"""Plots of the tuned kernels beside cuBLAS. Each title says where its times are from."""

import statistics
from collections.abc import Sequence

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from course.errors import CourseError
from course.gpu import device as gpu
from course.rendering import grids
from course.tuned import bench, cases
from course.tuned.cases import Result


def bars(axes: Axes, results: Sequence[Result]) -> None:
    places = np.arange(len(results))
    ours = [result.teraflops(result.ours_ms) for result in results]
    theirs = [result.teraflops(result.cublas_ms) for result in results]
    axes.bar_label(axes.barh(places - 0.2, ours, 0.4, color=grids.BLUE, label="ours"), fmt=" %.3g")
    axes.bar_label(
        axes.barh(places + 0.2, theirs, 0.4, color="0.7", label="cuBLAS SGEMM"), fmt=" %.3g"
    )
    axes.set_yticks(places, [result.case.name.rsplit(" ", 1)[0] for result in results])
    shape = results[0].case.name.split()[-1] if results[0].case.suite == "ladder" else "m x n x k"
    axes.set(xlabel="TFLOP/s", ylabel=shape)
    axes.margins(x=0.1)
    axes.invert_yaxis()


def shares_of_a_copy(axes: Axes, results: Sequence[Result]) -> None:
    squares = [
        result
        for result in results
        if result.case.m == result.case.n == result.case.k and not result.case.gap
    ]
    for kind, colour in (("float", grids.BLUE), ("double", grids.RED)):
        own = [result for result in squares if result.case.kind == kind]
        sizes = [result.case.n for result in own]
        ours = [100 * result.floor_ms / result.ours_ms for result in own]
        theirs = [100 * result.floor_ms / result.cublas_ms for result in own]
        axes.plot(sizes, ours, "o-", color=colour, label=f"ours, {kind}")
        axes.plot(sizes, theirs, "x:", color=colour, label=f"best cuBLAS, {kind}")
    axes.set(xlabel="size of each square matrix", ylabel="% of a copy's speed", ylim=(0, 110))
    axes.grid(alpha=0.3)


def speed_map(axes: Axes, results: Sequence[Result]) -> None:
    """Blue where ours is the faster, and red where cuBLAS is."""
    speedups = [result.speedup for result in results]
    dots = axes.scatter(
        [result.case.m * result.case.n for result in results],
        [result.case.k for result in results],
        c=speedups,
        cmap="RdBu",
        norm=LogNorm(1 / 3, 3),
        edgecolors="0.4",
        linewidths=0.5,
    )
    bar = axes.figure.colorbar(dots, ticks=[0.5, 0.7, 1, 1.5, 2, 3], format="{x:g}", extend="max")
    bar.set_label("times the speed of cuBLAS SGEMM")
    bar.minorticks_off()
    summary = f"geometric mean {cases.mean_speedup(results):.2f}x, lowest {min(speedups):.2f}x"
    axes.set(xscale="log", yscale="log", xlabel="elements of C: m x n", ylabel="k")
    function = "gemm_tensor" if results[0].case.suite.endswith("tensor") else "gemm"
    axes.set_title(f"{function} on {len(results)} shapes: {summary}")


def plot_speeds(suite: str, measure: bool = False) -> None:
    """One suite of `course bench`, as recorded. With `measure`, on your GPU if you have one."""
    if suite not in cases.SUITES:
        raise CourseError(f"There is no suite {suite}. Try {', '.join(cases.SUITES)}.")
    is_measured = measure and gpu.status().name
    origin, results = bench.measured(suite) if is_measured else cases.recorded(suite)
    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    figure.suptitle(origin)
    if results[0].case.is_drawn:
        speed_map(axes, results)
    else:
        draw = shares_of_a_copy if results[0].case.is_batch else bars
        draw(axes, results)
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
    plt.show()


def overview(origin: str, results: Sequence[Result]) -> Figure:
    """A roofline, and a map for each drawn suite. Those stay in the cache, and so have other roofs."""
    groups = [[x for x in results if x.case.suite == suite] for suite in cases.DRAWN_SUITES]
    panels = [(roofline, [x for x in results if not x.case.is_drawn])]
    panels += [(speed_map, group) for group in groups]
    panels = [(draw, own) for draw, own in panels if own]
    figure = Figure(figsize=(9, 5.5 * len(panels)), layout="constrained")
    figure.suptitle(origin)
    for place, (draw, own) in enumerate(panels, 1):
        draw(figure.add_subplot(len(panels), 1, place), own)
    return figure


def roofline(axes: Axes, results: Sequence[Result]) -> None:
    axes.set(xscale="log", yscale="log")
    intensity = {result: result.case.flops / result.case.bytes_moved for result in results}
    ours = {result: result.teraflops(result.ours_ms) for result in results}
    theirs = {result: result.teraflops(result.cublas_ms) for result in results}
    axes.plot(list(intensity.values()), list(theirs.values()), "x", color="0.6", label="cuBLAS")
    for suite, marker in zip(cases.SHAPES, "os<v^D", strict=True):
        if own := [result for result in results if result.case.suite == suite]:
            axes.plot(
                [intensity[result] for result in own],
                [ours[result] for result in own],
                marker,
                label=suite,
                alpha=0.8,
            )

    bandwidth = statistics.median(
        result.case.bytes_moved / result.floor_ms / 1e9 for result in results
    )
    peak = max(theirs.values())
    ridge = peak / bandwidth
    x = np.array([min(*intensity.values(), ridge) / 2, ridge, 2 * max(*intensity.values(), ridge)])
    label = f"a copy: {bandwidth:.2f} TB/s\ncuBLAS at best: {peak:.1f} TFLOP/s"
    axes.plot(x, np.minimum(bandwidth * x, peak), color="black", label=label, zorder=0)
    axes.set(xlabel="FLOPs for each byte that must be moved", ylabel="TFLOP/s")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", fontsize="small")
