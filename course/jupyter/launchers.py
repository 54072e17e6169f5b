"""Kernels that Python can launch: `kernel[grid, block](a, b, c, m, n, k)`."""

import contextlib
import copy
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from course.cuda.compiler import Module, compile_module
from course.cuda.debuginfo import Kernel
from course.cuda.program import has_main
from course.cuda.source import Source, read_source
from course.cuda.units import whole
from course.device.launch import Dim3, Launch, dim3
from course.device.report import Report
from course.errors import CourseError, OldCardError, UnsupportedError
from course.gpu import device as gpu
from course.jupyter.launch_profiles import Inputs
from course.jupyter.lessons import lessons_folder
from course.rendering import render
from course.system import material, waiting
from course.views.profiles.page import Page

FEW_LINES, FEW_CHARACTERS = 40, 4000  # of output, which can be printed as it is


class Program:
    """Compiled source. Its kernels, and its __device__ and __constant__ arrays, are attributes."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.variables: dict[str, np.ndarray] = {}
        for symbol, data in module.ptx.data.items():
            variable = module.variable(symbol)
            kind, settable = variable.type, variable.name and data.space in ("global", "const")
            if settable and not (kind.const or kind.target or data.pointers):
                values = np.frombuffer(
                    bytearray(data.initial.ljust(data.size, b"\0")), kind.dtype or "u1"
                )
                self.variables[symbol] = values.reshape(
                    kind.shape if kind.dtype and kind.shape else -1
                )
        self.names: dict[str, Any] = {module.variable(s).name: a for s, a in self.variables.items()}
        families = [kernel.name.partition("<")[0] for kernel in module.kernels]
        self.names |= {name: self[name] for name in families if families.count(name) == 1}

    def __getitem__(self, name: str) -> "Launcher":
        return Launcher(self, self.module.kernel(name))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.names:
            raise AttributeError(f"This code has no kernel or variable named {name}.")
        return self.names[name]

    def __repr__(self) -> str:
        return self.module.source.text

    def _repr_html_(self) -> str:
        return render.html("source", source=self.module.source)


@dataclass(frozen=True, repr=False)
class Time:
    milliseconds: float
    is_estimate: bool

    def __repr__(self) -> str:
        if not self.is_estimate:
            return f"{self.milliseconds:.3g} ms (measured)"
        from course.simulator.estimate.card import card

        return f"{self.milliseconds:.3g} ms (estimated, ±{card().typical_error:.0%})"


@dataclass(frozen=True, repr=False)
class Launcher:
    program: Program
    kernel: Kernel
    settings: tuple[Any, ...] = ()  # grid, block and bytes of dynamic shared memory

    def __repr__(self) -> str:
        return f"__global__ void {self.kernel.declaration}"

    def __getitem__(self, settings: Any) -> "Launcher":
        return replace(self, settings=settings if isinstance(settings, tuple) else (settings,))

    def launch(self) -> Launch:
        if len(self.settings) not in (2, 3):
            raise CourseError(f"Launch it as {self.kernel.name}[grid, block](...).")
        grid, block, shared, *_ = map(dim3, (*self.settings, 0))
        return Launch(self.program.module, self.kernel, grid, block, shared[0])

    def simulate(self, *arguments: Any, trace: Dim3 | None = None) -> Report:
        """Run on the simulator alone, and show nothing."""
        from course.simulator.device import simulate

        return simulate(self.launch(), arguments, self.program.variables, trace=trace)

    def profile(self, *arguments: Any) -> Page:
        """Estimate its time from a sample of blocks, however large it is. No array is changed."""
        page = Inputs(self.launch(), arguments, self.program.variables).estimate(was_sampled=True)
        show_run(Report(page.findings), self.program.module.source)
        return page

    def time(self, *arguments: Any) -> "Time":
        """Measured on a GPU if there is one, and otherwise estimated. No array is changed."""
        if gpu.status().name:
            with contextlib.suppress(OldCardError):
                copies, variables = copy.deepcopy((arguments, self.program.variables))
                report = gpu.run_on_gpu(self.launch(), copies, variables)
                show_run(report, self.program.module.source)
                return Time(report.milliseconds or math.nan, is_estimate=False)
        return Time(self.profile(*arguments).estimated_ms, is_estimate=True)

    def on_gpu(self, *arguments: Any) -> Report:
        return gpu.run_on_gpu(self.launch(), arguments, self.program.variables)

    def everywhere(self, *arguments: Any) -> Report:
        """Check it on the simulator and, if it is clean, time it on the GPU from the same inputs."""
        if not gpu.status().name:
            return self.simulate(*arguments)
        copies, variables = copy.deepcopy((arguments, self.program.variables))
        try:
            report = self.simulate(*arguments)
        except UnsupportedError as reason:
            render.show("note", text=f"{reason} Running it on the GPU instead, without checks.")
            return self.on_gpu(*arguments)
        if report.findings:
            return report
        try:
            timed = gpu.run_on_gpu(self.launch(), copies, variables)
        except OldCardError as reason:
            render.show("note", text=f"{reason} It ran on the simulator alone.")
            return report
        return replace(
            report, findings=timed.findings, gpu=timed.gpu, milliseconds=timed.milliseconds
        )

    def __call__(self, *arguments: Any, device: str = "auto") -> "Result":
        devices = {"auto": self.everywhere, "simulator": self.simulate, "gpu": self.on_gpu}
        if device not in devices:
            raise CourseError(f"device is one of {', '.join(devices)}, not {device!r}.")
        inputs = Inputs(self.launch(), arguments, self.program.variables).kept()
        report, source = devices[device](*arguments), self.program.module.source
        show_run(report, source)
        if report.teamwork:  # it was simulated
            from course.simulator.axes import advice_on_axes

            if advice := advice_on_axes(self.launch(), arguments, self.program.variables):
                render.show("note", text=advice)
        return Result(**vars(report), source=source, inputs=inputs)


def show_run(report: Report, source: Source) -> None:
    """Even where the result is thrown away. A notebook is read from the top, a terminal from the end."""
    printed = report.stdout
    if not waiting.notebook_shell():
        print(printed, end="")
        printed = ""
    if report.findings:
        render.show("findings", findings=report.findings, source=source)
    if printed.count("\n") > FEW_LINES or len(printed) > FEW_CHARACTERS:
        render.show("printed", printed=printed)
    else:
        print(printed, end="")


@dataclass(repr=False, kw_only=True)
class Result(Report):
    source: Source
    inputs: Inputs | None = None

    def profile(self) -> Page:
        """How long it would take on a GPU, and why. This is worked out when it is first wanted."""
        if not self.inputs:
            raise CourseError("This result does not come from a launch.")
        return self.inputs.page

    @property
    def estimated_ms(self) -> float:
        return self.profile().estimated_ms

    def shown_profile(self) -> Page | None:
        """A kernel is to be made right first, and a real time is better than an estimate."""
        with contextlib.suppress(CourseError):  # the counts are still worth showing
            return None if self.findings or self.gpu else self.profile()
        return None

    def __repr__(self) -> str:
        return render.text("report", report=self, source=self.source, page=self.shown_profile())

    def _repr_html_(self) -> str:
        return render.html("report", report=self, source=self.source, page=self.shown_profile())


def compile(text: str) -> Program:
    """Compile CUDA C++ that is held in a string."""
    return Program(compile_module(Source(text)))


def find_source(name: str | Path) -> Source:
    """A .cu file: your own, or else the lessons' of that name."""
    path = Path(name)
    if not path.exists():
        places = [folder / name for folder in (lessons_folder() / "kernels", material.KERNELS)]
        path = next((each for each in places if each.exists()), path)
    return replace(read_source(path), name=path.name)


def load(name: str | Path) -> Program:
    """Compile a file's kernels. As a cell's result, it shows the source."""
    source = find_source(name)
    return Program(compile_module(whole(source) if has_main(source.text) else source))
