"""Loads and launches compiled kernels with CuPy."""

import functools
import re
import tempfile
import time
from pathlib import Path
from typing import Any

import cupy
import numpy as np

from course.blas.datatypes import BY_CODE
from course.cuda.compiler import SIMULATED_ARCHITECTURE, ptx_for_gpu
from course.cuda.constants import Error
from course.cuda.source import Source
from course.device.launch import MAX_SHARED_BYTES, Launch
from course.gpu.device import require_instructions

END_OF_HEADER = ".address_size 64"
LIBRARY_CALL = re.compile(
    r"\.extern \.func\s+\(\.param \.b(\d+) \w+\) __library_(\w+)\s*\(([^)]*)\)\s*;"
)


def architecture() -> int:
    """The driver compiles PTX onwards for any newer card."""
    return min(int(cupy.cuda.Device().compute_capability), SIMULATED_ARCHITECTURE)


def with_maths_library(ptx: str) -> str:
    """Define the `__library_` functions with NVIDIA's own, which NVRTC has built in."""
    definitions = []
    for bits, name, parameters in LIBRARY_CALL.findall(ptx):
        kind = BY_CODE[f"f{int(bits) // 8}"].c_name
        names = [f"x{index}" for index in range(parameters.count(".param"))]
        declared = ", ".join(f"{kind} {each}" for each in names)
        definitions.append(
            f'extern "C" __device__ {kind} __library_{name}({declared}) '
            f"{{ return {name}({', '.join(names)}); }}"
        )
    if not definitions:
        return ptx
    nvrtc = cupy.cuda.nvrtc
    program = nvrtc.createProgram("\n".join(definitions), "library.cu", (), ())
    nvrtc.compileProgram(program, (f"-arch=compute_{architecture()}", "-rdc=true"))
    library: str = nvrtc.getPTX(program).decode().rstrip("\0")
    nvrtc.destroyProgram(program)
    # NVRTC labels its PTX with its own version, which an older driver refuses unread. The
    # instructions are only those of our architecture, so our own header covers them.
    header, _, body = ptx.partition(END_OF_HEADER)
    _, _, functions = library.partition(END_OF_HEADER)
    return header + END_OF_HEADER + functions + LIBRARY_CALL.sub("", body)


def ptx_of(source: Source) -> str:
    ptx = ptx_for_gpu(source, architecture())
    require_instructions(ptx, architecture())
    return with_maths_library(ptx)


@functools.lru_cache(maxsize=64)
def load(source: Source) -> Any:
    return module_of(ptx_of(source))


def module_of(ptx: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.ptx")
        path.write_text(ptx, encoding="utf-8")
        module = cupy.RawModule(path=str(path))
        module.compile()
    return module


def only_function(ptx: str) -> Any:
    """The kernel of a module that has just one, and calls no maths library."""
    require_instructions(ptx, architecture())
    (symbol,) = re.findall(r"\.entry (\w+)", ptx)
    return module_of(ptx).get_function(symbol)


def prepare(launch: Launch, packed: bytes) -> Any:
    """A function that starts the launch on the current stream."""
    function = load(launch.module.source).get_function(launch.kernel.symbol)
    if launch.shared_limit > MAX_SHARED_BYTES:
        function.max_dynamic_shared_size_bytes = launch.shared_bytes
    places = launch.module.ptx.entries[launch.kernel.symbol].parameters.values()
    # CuPy passes a NumPy array of one record by value.
    arguments = tuple(
        np.frombuffer(packed[place], [("bytes", "u1", place.stop - place.start)])
        for place in places
    )
    return functools.partial(
        function, launch.grid, launch.block, arguments, shared_mem=launch.shared_bytes
    )


def wait(seconds: float) -> None:
    """Like a synchronize, but one that gives up."""
    stream, deadline = cupy.cuda.get_current_stream(), time.monotonic() + seconds
    while cupy.cuda.runtime.streamQuery(stream.ptr) == Error.NotReady:
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(1e-4)
    stream.synchronize()


def milliseconds(start_kernel: Any, seconds: float) -> float:
    before, after = cupy.cuda.Event(), cupy.cuda.Event()
    before.record()
    start_kernel()
    after.record()
    wait(seconds)
    return float(cupy.cuda.get_elapsed_time(before, after))
