"""Runs the small kernels from which a picture is drawn."""

from typing import Any

from course.cuda.compiler import compile_module
from course.cuda.source import read_source
from course.device.launch import Dim3, Launch
from course.device.report import Report
from course.system import material


def run_one_warp(name: str, *arguments: Any, trace: Dim3 | None = None) -> Report:
    """`name` is that of a file in kernels/, and of the kernel in it."""
    from course.simulator.device import simulate

    module = compile_module(read_source(material.KERNELS / f"{name}.cu"))
    return simulate(
        Launch(module, module.kernel(name), (1, 1, 1), (32, 1, 1)), arguments, trace=trace
    )
