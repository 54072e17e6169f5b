"""The launches that the timing model's few fitted constants come from.

`tests.recorders.calibration` times them on a GPU, and `benchmarks/calibration.py` fits them.
"""

import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.arguments import pack
from course.device.launch import Launch, dim3
from course.simulator.memory import Memory

FOLDER = Path(__file__).parent
KERNELS = FOLDER.parents[2] / "kernels"
TIMES = FOLDER / "times.json"
CODES = {"float": "f4", "double": "f8", "int": "i4", "unsigned": "u4", "char": "u1"}
K, M = 2**10, 2**20


@dataclass(frozen=True)
class Array:
    """Of random numbers from 0 to 1, or whole ones up to `below`."""

    code: str
    count: int
    below: int = 100

    def made(self, library: Any = np) -> Any:
        random = library.random.default_rng(0)
        if self.code[0] == "f":
            return random.random(self.count, dtype="f4").astype(self.code, copy=False)
        return random.integers(0, self.below, self.count, dtype="i4").astype(self.code, copy=False)


@dataclass(frozen=True)
class Case:
    path: Path
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: tuple[Any, ...]  # ints, floats and arrays; a tuple is a struct
    shared_bytes: int = 0

    @property
    def name(self) -> str:
        flat = self.arguments[0] if isinstance(self.arguments[0], tuple) else self.arguments
        sizes = [each for each in flat if isinstance(each, int)][:3]
        sizes += [each.below for each in flat if isinstance(each, Array) and each.below != 100]
        shape = "/".join("x".join(map(str, each)) for each in (self.grid, self.block))
        return f"{self.path.stem}.{self.kernel} {shape} {','.join(map(str, sizes))}".strip()

    @property
    def is_fitted(self) -> bool:
        """A quarter of the kernels, and all those in others.cu, play no part in the fit."""
        return self.path.stem != "others" and zlib.crc32(self.name.split()[0].encode()) % 4 != 0

    def on_simulator(self) -> tuple[Memory, Launch, bytes]:
        folder = self.path.parent
        module = compile_module(Source(self.text, self.path.name, 1, (f"-I{folder}",), folder))
        kernel = module.kernel(self.kernel.partition("<")[0])
        launch = Launch(module, kernel, dim3(self.grid), dim3(self.block), self.shared_bytes)
        memory = Memory()
        memory.load(module)

        def made(value: Any) -> Any:
            if isinstance(value, Array):  # only a few kernels branch on their floats
                is_read = value.code == "i4" or kernel.name.startswith(
                    ("compact", "bitonic", "swapping")
                )
                return value.made() if is_read else np.zeros(value.count, value.code)
            return tuple(map(made, value)) if isinstance(value, tuple) else value

        def address_of(array: np.ndarray) -> int:
            return memory.allocate(array.nbytes, array.view(np.uint8)).address

        return memory, launch, pack(launch, made(self.arguments), address_of)

    @property
    def text(self) -> str:
        return f"{self.path.read_text(encoding='utf-8')}\nvoid* chosen = (void*){self.kernel};\n"


def case(file: str, kernel: str, grid: Any, block: Any, *arguments: Any, shared: int = 0) -> Case:
    grid, block = (each if isinstance(each, tuple) else (each,) for each in (grid, block))
    return Case(FOLDER / f"{file}.cu", kernel, grid, block, arguments, shared)


def up(size: int, step: int) -> int:
    return math.ceil(size / step)


def arrays(kind: str, *counts: int) -> list[Array]:
    return [Array(CODES[kind], count) for count in counts]


def product(kernel: str, shape: Any, tile: tuple[int, int], block: Any, shared: int = 0) -> Case:
    m, n, k = shape if isinstance(shape, tuple) else (shape,) * 3
    matrices = arrays("double" if "double" in kernel else "float", m * k, k * n, m * n)
    grid = up(n, tile[1]), up(m, tile[0])
    return case("products", kernel, grid, block, m, n, k, *matrices, shared=shared)


# fmt: off
def simple_products() -> Iterator[Case]:
    skinny = [(32, 32, 16384), (8192, 16, 1024), (16, 8192, 1024), (4096, 4096, 16), (128, 128, 4096)]
    for shape in (16, 64, 256, 512, 1000, 2048, 4096, *skinny):
        yield product("naive<float,true>", shape, (16, 16), (16, 16))
        yield product("tiled<float,16>", shape, (16, 16), (16, 16))
    for size in (32, 128, 500, 1024, 3000, 4096):
        yield product("naive<float,true>", size, (32, 32), (32, 32))
        yield product("naive<float,false>", size, (32, 32), (32, 32))
        yield product("tiled<float,32>", size, (32, 32), (32, 32))
    for size in (256, 1023, 2048):
        for kernel in ("naive<float,false>", "naive<double,true>", "naive<double,false>", "in_memory<float>", "b_transposed<float>", "triangular<float>", "tiled<double,16>"):
            yield product(kernel, size, (16, 16), (16, 16))
    for x, y in ((8, 8), (256, 1), (1, 64), (32, 8), (4, 4)):
        yield product("naive<float,true>", 1024, (y, x), (x, y))
    for size in (384, 2048):
        for kernel, tile in (
            ("tiled<float,4>", 4), ("tiled<float,8>", 8), ("tiled<double,32>", 32), ("conflicted<float,32,0>", 32), ("conflicted<float,32,1>", 32),
            ("conflicted<float,16,0>", 16), ("conflicted<float,16,1>", 16), ("conflicted<double,16,0>", 16), ("any_tile<float>", 16), ("any_tile<float>", 32),
        ):
            yield product(kernel, size, (tile, tile), (tile, tile), shared=8 * tile * tile * ("any" in kernel))


def register_products() -> Iterator[Case]:
    for size in (512, 1536, 4096):
        for kind, rows, columns, step, tall, wide, spread in (
            ("float", 32, 32, 32, 4, 1, "true"), ("float", 64, 64, 8, 8, 1, "false"), ("float", 64, 64, 16, 4, 4, "false"), ("float", 64, 64, 16, 4, 4, "true"),
            ("float", 32, 32, 16, 2, 2, "true"), ("float", 128, 128, 8, 8, 8, "false"), ("float", 128, 128, 16, 8, 8, "true"), ("float", 128, 64, 16, 8, 4, "false"),
            ("double", 64, 64, 16, 4, 4, "true"), ("double", 128, 64, 8, 8, 4, "false"),
        ):
            kernel = f"registers<{kind},{rows},{columns},{step},{tall},{wide},{spread}>"
            yield product(kernel, size, (rows, columns), rows * columns // tall // wide)
        for rows, columns, step, tall, wide in ((64, 64, 16, 4, 4), (128, 128, 8, 8, 8), (128, 128, 16, 8, 8), (128, 256, 8, 8, 16), (128, 128, 16, 16, 8)):
            yield product(f"vectors<{rows},{columns},{step},{tall},{wide}>", size, (rows, columns), rows * columns // tall // wide)
        for file, kernel, tile, threads in (
            ("2_coalesced", "coalesced", 32, 1024), ("3_tiled", "tiled", 32, 1024), ("4_register_tiles", "register_tiles", 128, 256), ("5_vector_loads", "vector_loads", 128, 256),
            ("6_warp_tiles", "warp_tiles<Tiling<4,2,8,8>>", 128, 256), ("6_warp_tiles", "warp_tiles<Tiling<4,2,4,4>>", 64, 256),
        ):
            matrix = Array("f4", size * size)
            gemm = (size, size, size, 1.0, 0.0, *[matrix, np.int64(size)] * 3)
            yield Case(KERNELS / "ladder" / f"{file}.cu", kernel, ((size // tile) ** 2,), (threads,), (gemm,))
        halves = [Array("f2", size * size)] * 2
        for kernel in ("from_global<1>", "from_global<2>", "from_shared<1,8>", "from_shared<2,0>", "from_shared<2,8>", "from_shared<4,8>"):
            across = size // 32 // int(kernel.partition("<")[2][0])
            yield case("tensor", kernel, (across, across), 128, size, size, size, *halves, Array("f4", size * size))


def small_products() -> Iterator[Case]:
    for side, count in ((4, 100_000), (8, 50_000), (16, 1000), (16, 50_000), (32, 10_000)):
        for on_chip in ("true", "false"):
            yield case("products", f"batched<{side},{on_chip}>", count, (side, side), *arrays("float", *[count * side * side] * 3))
    for side, blocks in ((3, 4096), (4, 512), (8, 1024)):
        yield case("products", f"product_a_thread<{side}>", blocks, 128, *arrays("float", *[blocks * 128 * side * side] * 3))
    for parts in (16, 256):
        yield case("products", "split_k<float>", (4, 4, parts), (16, 16), 64, 64, 32768, *arrays("float", 2 * M, 2 * M, 4096))
    for kind, m, n in (("float", 1024, 1024), ("float", 8192, 8192), ("float", 262144, 64), ("float", 128, 65536), ("double", 4096, 3000)):
        data = (m, n, *arrays(kind, m * n, n, m))
        yield case("products", f"gemv_thread<{kind},true>", m // 128, 128, *data)
        yield case("products", f"gemv_thread<{kind},false>", m // 128, 128, *data)
        yield case("products", f"gemv_warp<{kind}>", m // 8, 256, *data)
        yield case("products", f"gemv_block<{kind}>", m, 256, *data)


def streams() -> Iterator[Case]:
    for n in (256, 64 * K, M, 2 * M, 3 * M, 4 * M, 6 * M, 8 * M, 32 * M):
        yield case("streams", "add<float>", n // 256, 256, n, *arrays("float", n, n, n))
    for n in (M, 2 * M, 3 * M, 4 * M, 5 * M, 6 * M, 8 * M, 32 * M):
        yield case("streams", "copy<float4>", n // 1024, 256, n // 4, 1, 1, *arrays("float", n, n))
    for block in (32, 64, 128, 256, 512, 1024):
        yield case("streams", "copy<float>", 16 * M // block, block, 16 * M, 1, 1, *arrays("float", 16 * M, 16 * M))
        yield case("streams", "fill<float>", 4 * M // block, block, 4 * M, *arrays("float", 4 * M))
    yield case("streams", "fill<double>", 128 * K, 256, 32 * M, *arrays("double", 32 * M))
    yield case("streams", "add<double>", 64 * K, 256, 16 * M, *arrays("double", *[16 * M] * 3))
    yield case("streams", "add<char>", 64 * K, 512, 32 * M, *arrays("char", *[32 * M] * 3))
    for stride in (2, 4, 8, 16, 32, 65):
        for n in (4 * M // stride // 256 * 256, 64 * M // stride // 256 * 256):
            yield case("streams", "copy<float>", n // 256, 256, n, stride, 1, *arrays("float", n * stride, n))
            yield case("streams", "copy<float>", n // 256, 256, n, 1, stride, *arrays("float", n, n * stride))
    for grid, block, n in ((1, 1, 64 * K), (1, 32, M), (1, 256, M), (1, 1024, 16 * M), (16, 256, 16 * M), (132, 256, 32 * M), (528, 256, 32 * M), (4096, 256, 32 * M), (1056, 256, 2 * M)):
        yield case("streams", "axpy<float>", grid, block, n, *arrays("float", n, n))
    for each in (4, 32, 256):
        yield case("streams", "chunks<float>", 64 * K // each, 256, each, *arrays("float", 16 * M, 16 * M))
    for n in (M, 16 * M):
        for scatter in ("true", "false"):
            yield case("streams", f"gather<{scatter}>", n // 256, 256, Array("i4", n, n), *arrays("float", n, n))
    for stride, group in ((0, 1), (1, 1), (2, 1), (4, 1), (8, 1), (9, 1), (16, 1), (32, 1), (33, 1), (40, 1), (1000, 1), (1024, 1), (1025, 1), (1024, 16), (1040, 16), (1024, 8), (1032, 8), (1028, 4)):
        yield case("streams", "cached<float>", 1056, 256, 256, stride, group, *arrays("float", 64 * K, 4))
    for stride in (0, 1, 2, 9):
        yield case("streams", "cached<float4>", 1056, 256, 256, stride, 1, *arrays("float", 64 * K, 4))


def pictures() -> Iterator[Case]:
    for n in (1024, 4000, 8192):
        data = (n, *arrays("float", n * n, n * n))
        for x, y in ((32, 32), (16, 16), (32, 8)):
            for across in ("true", "false"):
                yield case("streams", f"transpose<float,{across}>", (n // x, n // y), (x, y), *data)
        for pad, rows in ((0, 8), (1, 8), (0, 32), (1, 32)):
            yield case("streams", f"transpose_tiles<float,{pad},{rows}>", (n // 32, n // 32), (32, rows), *data)
        for kernel in ("five_points<float>", "blur<1>", "blur<3>"):
            yield case("streams", kernel, (n // 16, n // 16), (16, 16), *data)
        yield case("streams", "add_down<float>", (n // 32, n // 8), (32, 8), *data, data[-1])
        yield case("streams", "window<16>", n * n // 256, 256, n * n, *data[1:])
    data = (4096, *arrays("double", 16 * M, 16 * M))
    for kernel in ("transpose<double,true>", "five_points<double>"):
        yield case("streams", kernel, (128, 512), (32, 8), *data)
    yield case("streams", "transpose_tiles<double,1,8>", (128, 128), (32, 8), *data)


def sums() -> Iterator[Case]:
    for n, block in ((1024, 1024), (M, 256), (16 * M, 128), (16 * M, 256), (16 * M, 1024)):
        for way in range(3):
            yield case("sums", f"tree<{way}>", n // block, block, n, *arrays("float", n, n // block), shared=4 * block)
        yield case("sums", "scan<float>", n // block, block, n, *arrays("float", n, n))
    for grid, n in ((1, 4 * M), (32, 4 * M), (264, 32 * M), (1056, 4 * M), (1056, 64 * M), (16 * K, 4 * M)):
        yield case("sums", "shuffles<float>", grid, 256, n, *arrays("float", n, 1))
    for rows, n in ((4096, 1024), (32768, 1024), (256, 8192)):
        for lanes in (1, 32):
            yield case("sums", f"softmax<{lanes}>", rows * lanes // 128, 128, n, *arrays("float", rows * n, rows * n))
    for kind in ("float", "double", "int"):
        yield case("sums", f"all_atomic<{kind}>", 4 * K, 256, M, *arrays(kind, M, 1))
        yield case("sums", f"atomic_on_chip<{kind}>", 16 * K, 256, 4 * M, *arrays(kind, 4 * M, 1))
    yield case("sums", "all_atomic<float>", 16, 256, 4 * K, *arrays("float", 4 * K, 1))
    yield case("sums", "largest<int>", 16 * K, 256, 4 * M, *arrays("int", 4 * M, 1))
    yield case("sums", "compact<float>", 16 * K, 256, 4 * M, *arrays("float", 4 * M), *arrays("unsigned", 1), *arrays("float", 4 * M))
    for kind in ("float", "int"):
        for cells, stride in ((1, 1), (8, 1), (32, 1), (256, 1), (4096, 1), (M, 1), (32, 8), (32, 32), (32, 1024), (1024, 32)):
            yield case("sums", f"spread<{kind}>", 8 * K, 256, cells, stride, *arrays(kind, cells * stride))
        for bins in (2, 16, 256, 4096, M):
            yield case("sums", f"histogram<{kind}>", 1024, 256, 4 * M, Array("i4", 4 * M, bins), *arrays(kind, bins))
    for kind, weighted in (("int", "false"), ("int", "true"), ("float", "false")):
        for bins in (1, 16, 256):
            yield case("sums", f"histogram_on_chip<{kind},{weighted}>", 1024, 256, 4 * M, Array("i4", 4 * M, bins), *arrays(kind, 256))


def calculations() -> Iterator[Case]:
    for kind in ("float", "double"):
        for what in range(10):
            yield case("sums", f"iterate<{kind},{what}>", 4 * K, 256, 200, *arrays(kind, M, M))
        for what in (0, 1, 2, 5):
            yield case("sums", f"iterate<{kind},{what}>", 1, 32, 5000, *arrays(kind, 32, 32))
        yield case("sums", f"escape<{kind}>", (128, 128), (16, 16), 2048, 256, *arrays("int", 4 * M))
        for n in (4096, 65536):
            yield case("sums", f"attract<{kind}>", n // 256, 256, n, *arrays(kind, 3 * n, 3 * n))
    for kind, code in (("unsigned", "u4"), ("size_t", "u8")):
        for divides in ("true", "false"):
            yield case("sums", f"scramble<{kind},{divides}>", 4 * K, 256, 200, 77, Array(code, M))
    for bins in (16, 64):
        yield case("sums", f"private_counts<{bins}>", 1024, 128, 64, Array("i4", 8 * M, bins), *arrays("int", 128 * K))
    for n in (4 * K, M):
        yield case("sums", "chase<int>", 1, 32, 2000, Array("i4", n, n), *arrays("int", 32))


def near_the_size_of_l2() -> Iterator[Case]:
    for n in (1792, 2048, 2304, 2560):
        data = (n, *arrays("float", n * n, n * n))
        yield case("streams", "transpose<float,true>", (n // 32, n // 8), (32, 8), *data)
        yield case("streams", "transpose<float,false>", (n // 16, n // 16), (16, 16), *data)
        yield case("streams", "transpose_tiles<float,1,8>", (n // 32, n // 32), (32, 8), *data)
        yield case("streams", "five_points<float>", (n // 32, n // 8), (32, 8), *data)
        yield case("streams", "copy<float>", n * n // 256, 256, n * n, 1, 1, *data[1:])
        yield case("streams", "axpy<float>", 1024, 256, n * n, *data[1:])
        whole = arrays("float", 2 * n * n, 2 * n, 2 * n)
        yield case("products", "gemv_warp<float>", n // 8, 256, n, 2 * n, *whole)
        yield case("products", "gemv_thread<float,false>", n // 128, 128, n, 2 * n, *whole)
        yield case("sums", "shuffles<float>", 264, 256, 2 * n * n, *whole[:2])


def rarities() -> Iterator[Case]:
    for size in (1024, 4096):
        for stages in (2, 3):
            yield case("tensor", f"pipelined<{stages}>", (size // 128, size // 128), 256, size, size, size, *[Array("f2", size * size)] * 2, Array("f4", size * size))
    for blocks, cells in ((4, 1), (32, 1), (256, 256)):
        for changes in ("true", "false"):
            yield case("sums", f"swapping<{changes}>", blocks, 128, cells, Array("f4", blocks * 128), Array("u4", 32 * cells, 1))
    for kind in ("float", "int"):
        for cells in (0, 64):
            yield case("sums", f"tickets<{kind}>", 4096, 256, cells, *arrays(kind, 2048, M))
        for blocks in (1, 1056):
            yield case("sums", f"again_and_again<{kind}>", blocks, 256, 200, *arrays(kind, 256 * blocks))
    for blocks in (1, 8):  # what one multiprocessor can store
        for stride in (1, 32):
            yield case("streams", "chunks<float>", blocks, 1024, 4 * stride, *arrays("float", M, M))
        yield case("sums", "histogram<int>", blocks, 1024, M, Array("i4", M, M), *arrays("int", M))
        yield case("products", "in_memory<float>", (1, blocks), (32, 32), 32 * blocks, 32, 1024, *arrays("float", M, M, M))


def others() -> Iterator[Case]:
    for n in (640, 2560):
        data = (n, n, n, *arrays("float", *[n * n] * 3))
        for kernel, tile, block in (
            ("prefetching<64,4>", 64, 256), ("prefetching<128,8>", 128, 256), ("no_tiles<2>", 32, (16, 16)), ("no_tiles<4>", 64, (16, 16)),
            ("column_major<1>", 32, (32, 32)), ("column_major<4>", 32, (32, 8)), ("column_major<8>", 32, (32, 4)), ("tf32_product<1>", 16, 32),
        ):
            yield case("others", kernel, (n // tile, n // tile), block, *data)
    for n in (M, 32 * M):
        data, side = arrays("float", n, n), 2 ** (n.bit_length() // 2)
        for kernel, each, block in (("last_warp<256>", 512, 256), ("in_place<0>", 512, 512), ("gelu<0>", 256, 256), ("four_ways<0>", 256, 256), ("bitonic<0>", 512, 512)):
            yield case("others", kernel, n // each, block, n, *data)
        yield case("others", "four_ways<0>", n // 256, 256, 0, *data)
        for width in (512, 4096):
            yield case("others", "normalise<0>", n // width, 256, width, *data)
        for by_rows in ("true", "false"):
            yield case("others", f"totals<{by_rows}>", n // 256, 256, 1024, data[0], Array("f4", 32 * K))
        for taps in (7, 129):
            yield case("others", "filter<0>", n // 256, 256, n, taps, data[0], Array("f4", taps), data[1])
        yield case("others", "dot<0>", 512, 256, n, *data, Array("f4", 1))
        yield case("others", "drift<0>", n // 4 // 256, 256, n, Array("f4", 6 * n // 4))
        yield case("others", "grey<0>", n // 256, 256, n, *arrays("char", 3 * n, n))
        yield case("others", "sparse<0>", n // 16 // 128, 128, 16, Array("i4", n, n // 16), *arrays("float", n, n // 16, n // 16))
        yield case("others", "flat_transpose<0>", 1024, 256, side // 2, *data)
        yield case("others", "alone<0>", 1, 1, n // 32, *data)
    for n, block in ((128, (8, 8, 8)), (384, (8, 8, 8)), (384, (32, 4, 2))):
        yield case("others", "seven_points<0>", tuple(n // each for each in block), block, n, *arrays("float", n**3, n**3))
    for n, d in ((1024, 64), (4096, 16)):
        yield case("others", "distances<0>", (n // 16, n // 16), (16, 16), n, d, *arrays("float", n * d, n * n))
# fmt: on


GROUPS = (
    simple_products,
    register_products,
    small_products,
    streams,
    pictures,
    sums,
    calculations,
    near_the_size_of_l2,
    rarities,
    others,
)
CASES = {each.name: each for group in GROUPS for each in group()}


def recorded_seconds() -> dict[str, float]:
    return {name: row["seconds"] for name, row in json.loads(TIMES.read_text("utf-8")).items()}
