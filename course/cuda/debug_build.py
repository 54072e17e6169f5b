"""Compiles a source for the debugger."""

import functools

from course.cuda import compiler, instrument
from course.cuda.compiler import SIMULATED_ARCHITECTURE, Module
from course.cuda.debuginfo import DebugInfo
from course.cuda.marks import Mark, add_marks
from course.cuda.ptx import parse
from course.cuda.source import Source


@functools.lru_cache(maxsize=16)
def compile_with_marks(source: Source) -> tuple[Module, list[Mark]]:
    code, warnings = compiler.front_end(source, SIMULATED_ARCHITECTURE)
    debug = DebugInfo(code)
    kernels, variables = debug.kernels(), debug.variables()
    marks = add_marks(code, debug, source)
    instrument.inline_everything(code)
    instrument.add_checks(code, debug)
    optimised = compiler.optimise(code, SIMULATED_ARCHITECTURE)
    instrument.separate_local_arrays(optimised)
    ptx = compiler.generate(optimised, SIMULATED_ARCHITECTURE)
    return Module(
        source, parse(ptx, [k.symbol for k in kernels]), kernels, variables, warnings
    ), marks
