"""Kernels as a textbook or its reader would write them."""

from tests.recorded.launches import Integers, Uniform, Zeros, job, up

# fmt: off


def operands(m, n, k, given="float32", result="float32"):
    return Uniform(m * k, given), Uniform(k * n, given), Zeros(m * n, result), m, n, k


def product(m, n, k, *chosen):
    return job(f"product {m}x{n}x{k}", "products.cu", operands(m, n, k), {
        "naive": ("matMulNaive<float>", (up(n, 16), up(m, 16)), (16, 16)),
        "uncoalesced": ("matMulRowsOnX", (up(m, 32), up(n, 32)), (32, 32)),
        "tiled 16": ("matMulTiled<float, 16>", (up(n, 16), up(m, 16)), (16, 16)),
        "tiled 32": ("matMulTiled<float, 32>", (up(n, 32), up(m, 32)), (32, 32)),
        "conflicted": ("matMulConflicts", (n // 32, m // 32), (32, 32)),
        "registers 1D": ("matMulColumns", (n // 64, m // 64), 512),
        "registers 2D": ("matMulSquares<float, 8>", (n // 128, m // 128), 256),
        "float4": ("matMulFloat4", (n // 128, m // 128), 256),
    }, chosen)


def double_product(m, n, k):
    return job(f"double product {m}x{n}x{k}", "products.cu", operands(m, n, k, "float64", "float64"), {
        "naive": ("matMulNaive<double>", (up(n, 32), up(m, 8)), (32, 8)),
        "tiled": ("matMulTiled<double, 16>", (up(n, 16), up(m, 16)), (16, 16)),
        "registers 2D": ("matMulSquares<double, 4>", (n // 64, m // 64), 256),
    })


def half_product(m, n, k):
    return job(f"half product {m}x{n}x{k}", "products.cu", operands(m, n, k, "float16"), {
        "WMMA": ("wmmaDirect", (n // 64, m // 64), (128, 4)),
        "WMMA from shared": ("wmmaShared", (n // 64, m // 64), 128),
    })


def batch(n, count):
    size = n * n * count
    return job(f"batch {count} of {n}x{n}", "products.cu", (Uniform(size), Uniform(size), Zeros(size), n, count), {
        "block each": ("batchedByBlock", count, (n, n)),
        "thread each": ("batchedByThread", up(count, 128), 128),
    })


def transpose(rows, cols):
    tiles = up(cols, 32), up(rows, 32)
    return job(f"transpose {rows}x{cols}", "matrices.cu", (Uniform(rows * cols), Zeros(rows * cols), rows, cols), {
        "naive": ("transposeNaive", (up(cols, 32), up(rows, 8)), (32, 8)),
        "tiled": ("transposeTiled<0>", tiles, (32, 8)),
        "padded": ("transposeTiled<1>", tiles, (32, 8)),
    })


def gemv(rows, cols, *chosen):
    return job(f"gemv {rows}x{cols}", "matrices.cu", (Uniform(rows * cols), Uniform(cols), Zeros(rows), rows, cols), {
        "thread a row": ("gemvByThread", up(rows, 256), 256),
        "warp a row": ("gemvByWarp", up(rows, 4), 128),
        "block a row": ("gemvByBlock", rows, 256),
    }, chosen)


def total(n, *chosen):
    blocks = up(n, 256)
    return job(f"sum {n}", "sums.cu", (Uniform(n), Zeros(blocks), n), {
        "interleaved": ("sumInterleaved", blocks, 256, 1024),
        "sequential": ("sumSequential", blocks, 256, 1024),
        "shuffle": ("sumShuffle", blocks, 256),
        "grid-stride": ("sumGridStride", min(blocks, 1024), 256),
        "one address": ("sumAtomic", blocks, 256),
        "one thread": ("sumSerial", 1, 1),
    }, chosen)


def count(n):
    return job(f"count {n}", "sums.cu", (Uniform(n), Zeros(1, "int32"), n), {
        "one address": ("countAtomic", up(n, 256), 256),
        "shared first": ("countByBlock", up(n, 256), 256),
    })


def histogram(n):
    return job(f"histogram {n}", "sums.cu", (Integers(n, 256, "uint8"), Zeros(256, "int32"), n), {
        "global": ("histogramGlobal", up(n, 256), 256),
        "shared": ("histogramShared", min(up(n, 256), 528), 256),
    })


def add(n, *chosen):
    return job(f"add {n}", "others.cu", (Uniform(n), Uniform(n), Zeros(n), n), {
        "plain": ("vecAdd", up(n, 256), 256),
        "float4": ("vecAddFloat4", up(n, 1024), 256),
        "one block": ("vecAddStride", 1, 256),
        "chunks": ("vecAddChunks", 64, 128),
    }, chosen)


def convolution(rows, cols):
    shape = (up(cols, 16), up(rows, 16)), (16, 16)
    arguments = Uniform(rows * cols), Uniform(49), Zeros(rows * cols), rows, cols
    return job(f"convolution {rows}x{cols}", "others.cu", arguments, {
        "naive": ("convolveNaive", *shape),
        "tiled": ("convolveTiled", *shape),
    })


def alone(name, kernel, grid, block, *arguments, file="others.cu"):
    return job(name, file, arguments, {"plain": (kernel, grid, block)})


def gelu(n):
    return alone(f"gelu {n}", "gelu", up(n, 512), 512, Uniform(n), Zeros(n), n)


def strided(n, stride):
    return alone(f"copy {n} by {stride}", "copyStrided", up(n, 256), 256, Uniform(n * stride), Zeros(n), n, stride)


def gather(n, size):
    return alone(f"gather {n} of {size}", "gather", up(n, 256), 256, Uniform(size), Integers(n, size), Zeros(n), n)


def scan(n):
    return alone(f"scan {n}", "scanBlocks", up(n, 512), 512, Uniform(n), Zeros(n), n, file="sums.cu")


def jacobi(rows, cols):
    arrays = Uniform(rows * cols), Zeros(rows * cols)
    return alone(f"jacobi {rows}x{cols}", "jacobi", (up(cols, 16), up(rows, 16)), (16, 16), *arrays, rows, cols)


def bodies(n):
    return alone(f"bodies {n}", "bodyForces", up(n, 128), 128, Uniform(4 * n), Zeros(3 * n), n)


def softmax(rows, cols):
    arrays = Uniform(rows * cols), Zeros(rows * cols)
    return alone(f"softmax {rows}x{cols}", "softmax", up(rows, 4), (32, 4), *arrays, rows, cols)


def mandelbrot(rows, cols):
    grid, picture = (up(cols, 16), up(rows, 16)), Zeros(rows * cols, "int32")
    return alone(f"mandelbrot {rows}x{cols}", "mandelbrot", grid, (16, 16), picture, rows, cols, 256)


LAUNCHES = [
    *product(1536, 1280, 1024),
    *product(4096, 3072, 2560, "naive", "tiled 32", "registers 2D", "float4"),
    *product(256, 384, 200, "naive", "uncoalesced", "tiled 16", "registers 1D", "registers 2D"),
    *product(12, 3000, 1500, "naive", "tiled 16"),
    *product(48, 40, 20_000, "naive", "tiled 16"),
    *product(40, 50, 30, "naive"),
    *double_product(1088, 1152, 904),
    *half_product(2048, 1536, 1056),
    *batch(8, 20_000),
    *transpose(4600, 3800),
    *transpose(1200, 900),
    *gemv(5500, 4500),
    *gemv(1000, 1500, "thread a row", "warp a row"),
    *gemv(40, 60_000, "warp a row", "block a row"),
    *total(20_000_000, "interleaved", "sequential", "shuffle", "grid-stride", "one address"),
    *total(300_000, "interleaved", "sequential", "grid-stride", "one address", "one thread"),
    *count(3_000_000),
    *histogram(6_000_000),
    *add(15_000_000, "plain", "float4"),
    *add(1_000_000, "plain", "one block", "chunks"),
    *add(1000, "plain"),
    *convolution(1080, 1920),
    *gelu(2_500_000),
    *strided(2_000_000, 12),
    *gather(2_000_000, 25_000_000),
    *scan(2_000_000),
    *jacobi(3500, 3500),
    *bodies(10_000),
    *softmax(4096, 500),
    *mandelbrot(1000, 1500),
]
