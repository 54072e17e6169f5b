"""Kernels as the author of a blog would write them."""

import numpy as np

from tests.recorded.launches import Integers, Uniform, Zeros, job, up

# fmt: off


def operands(m, n, k, given="float32", result="float32"):
    return Uniform(m * k, given), Uniform(k * n, given), Zeros(m * n, result), m, n, k


def product(m, n, k, *chosen):
    def tiles(side):
        return up(n, side), up(m, side)

    return job(f"product {m}x{n}x{k}", "products.cu", operands(m, n, k), {
        "naive": ("gemm_flat<float>", up(m * n, 256), 256),
        "uncoalesced": ("gemm_down_columns", (up(m, 16), up(n, 16)), (16, 16)),
        "summed in memory": ("gemm_in_place", (up(n, 32), up(m, 4)), (32, 4)),
        "dynamic tile 8": ("gemm_dynamic_tile", tiles(8), (8, 8), 512),
        "dynamic tile 20": ("gemm_dynamic_tile", tiles(20), (20, 20), 3200),
        "tiled": ("gemm_smem<float, 0, 0>", tiles(32), 1024),
        "conflicted": ("gemm_smem<float, 1, 0>", tiles(32), 1024),
        "padded": ("gemm_smem<float, 1, 1>", tiles(32), 1024),
        "registers 1D": ("gemm_coarsened", tiles(32), (32, 8)),
        "registers 4x4": ("gemm_registers<float, 4>", tiles(64), (16, 16)),
        "registers 6x6": ("gemm_registers<float, 6>", tiles(96), (16, 16)),
        "float4": ("gemm_prefetch", (n // 128, m // 64), 256),
        "split k": ("gemm_split_k", (*tiles(16), 40), (16, 16)),
    }, chosen)


def double_product(m, n, k):
    return job(f"double product {m}x{n}x{k}", "products.cu", operands(m, n, k, "float64", "float64"), {
        "naive": ("gemm_flat<double>", up(m * n, 128), 128),
        "tiled": ("gemm_smem<double, 0, 0>", (up(n, 32), up(m, 32)), 1024),
        "registers 3x3": ("gemm_registers<double, 3>", (up(n, 48), up(m, 48)), (16, 16)),
    })


def half_product(m, n, k):
    return job(f"half product {m}x{n}x{k}", "products.cu", operands(m, n, k, "float16"), {
        "WMMA": ("hgemm_wmma<1, 1>", (n // 16, m // 16), 32),
        "WMMA 3x3": ("hgemm_wmma<2, 3>", (n // 96, m // 96), 128),
    })


def batch(n, count):
    size = n * n * count
    return job(f"batch {count} of {n}x{n}", "products.cu", (Uniform(size), Uniform(size), Zeros(size), n), {
        "naive": ("bmm_layers", (up(n, 16), up(n, 16), count), (16, 16)),
        "shared": ("bmm_staged", count, 192, 8 * n * n),
    })


def transpose(h, w, *chosen):
    tiles = up(w, 32), up(h, 32)
    return job(f"transpose {h}x{w}", "matrices.cu", (Uniform(h * w), Zeros(h * w), h, w), {
        "strided loads": ("transpose_by_output", up(h * w, 256), 256),
        "strided stores": ("transpose_by_input", (up(w, 128), h), 128),
        "tiled": ("transpose_smem<32, 32>", tiles, (32, 32)),
        "padded": ("transpose_smem<32, 33>", tiles, (32, 32)),
    }, chosen)


def gemv(h, w, *chosen):
    return job(f"gemv {h}x{w}", "matrices.cu", (Uniform(h * w), Uniform(w), Zeros(h), h, w), {
        "thread a row": ("matvec_thread", up(h, 128), 128),
        "warp a row": ("matvec_warp", h, 32),
        "float4": ("matvec_warp4", up(h, 8), (32, 8)),
    }, chosen)


def column_sums(h, w):
    return job(f"column sums {h}x{w}", "matrices.cu", (Uniform(h * w), Zeros(w), h, w), {
        "thread a column": ("column_sums", up(w, 64), 64),
        "atomic": ("column_sums_atomic", (up(w, 128), h), 128),
    })


def dot(n, *chosen):
    blocks = up(n, 512)
    return job(f"dot {n}", "sums.cu", (Uniform(n), Uniform(n), Zeros(blocks), n), {
        "interleaved": ("dot_interleaved", blocks, 512),
        "sequential": ("dot_sequential", up(n, 1024), 512),
        "shuffle": ("dot_shuffle", blocks, 512),
        "grid-stride": ("dot_grid_stride", min(blocks, 264), 512),
        "one block": ("dot_grid_stride", 1, 512),
        "one address": ("dot_atomic", 100, 128),
    }, chosen)


def histogram(n, bins):
    return job(f"histogram {n} in {bins}", "sums.cu", (Uniform(n), Zeros(bins, "uint32"), n, bins), {
        "global": ("bin_global", min(up(n, 256), 1000), 256),
        "shared": ("bin_private", up(n, 16 * 256), 256, 4 * bins),
    })


def axpy(n, *chosen):
    return job(f"axpy {n}", "others.cu", (Uniform(n), Uniform(n), np.float32(0.5), n), {
        "blocks of 32": ("axpy<float>", up(n, 32), 32),
        "blocks of 512": ("axpy<float>", up(n, 512), 512),
    }, chosen)


def drift(n):
    return job(f"drift {n}", "others.cu", (Uniform(8 * n), np.float32(0.01), n), {
        "structs": ("drift_structs", up(n, 256), 256),
        "arrays": ("drift_arrays", up(n, 256), 256),
    })


def alone(name, kernel, grid, block, *arguments, file="others.cu"):
    return job(name, file, arguments, {"plain": (kernel, grid, block)})


def double_axpy(n):
    arrays = Uniform(n, "float64"), Uniform(n, "float64")
    return alone(f"double axpy {n}", "axpy<double>", up(n, 256), 256, *arrays, np.float64(0.5), n)


def largest(n):
    arrays = Integers(n, 10**9), Zeros(1, "int32")
    return alone(f"largest {n}", "largest_atomic", up(n, 256), 256, *arrays, n, file="sums.cu")


def scatter(n, size):
    arrays = Uniform(n), Integers(n, size), Zeros(size)
    return alone(f"scatter {n} to {size}", "scatter_add", up(n, 256), 256, *arrays, n, file="sums.cu")


def norm(h, w):
    arrays = Uniform(h * w), Uniform(w), Zeros(h * w)
    return alone(f"norm {h}x{w}", "rms_norm", h, 256, *arrays, h, w, file="matrices.cu")


def sparse(h, w):
    arrays = Uniform(h * w), Integers(h * w, h), Uniform(h), Zeros(h)
    return alone(f"sparse {h}x{w}", "spmv_ell", up(h, 128), 128, *arrays, h, w, file="matrices.cu")


def bias(h, w):
    return alone(f"bias {h}x{w}", "bias_relu", 120, 256, Uniform(h * w), Uniform(w), Zeros(h * w), h, w)


def grey(h, w):
    arrays = Integers(3 * h * w, 256, "uint8"), Zeros(h * w, "uint8")
    return alone(f"grey {h}x{w}", "to_grey", (up(w, 32), up(h, 8)), (32, 8), *arrays, h, w)


def heat(n):
    return alone(f"heat {n}", "heat_3d", (up(n, 32), up(n, 4)), (32, 4), Uniform(n**3), Zeros(n**3), n)


def prices(n):
    return alone(f"prices {n}", "call_prices", up(n, 128), 128, Uniform(n), Zeros(n), np.float32(1.5), n)


def darts(blocks, throws):
    return alone(f"darts {blocks}x{throws}", "darts", blocks, 256, Zeros(256 * blocks, "int32"), throws)


def nearest(n, k, dims):
    arrays = Uniform(n * dims), Uniform(k * dims), Zeros(n, "int32")
    return alone(f"nearest {n}x{k}x{dims}", "nearest_centre", up(n, 256), 256, *arrays, n, k, dims)


LAUNCHES = [
    *product(1984, 1664, 1200, "naive", "uncoalesced", "dynamic tile 20", "tiled", "conflicted", "registers 1D", "registers 4x4", "float4"),
    *product(3520, 4480, 3008, "naive", "padded", "registers 6x6", "float4"),
    *product(500, 700, 333, "uncoalesced", "summed in memory", "dynamic tile 8", "conflicted", "registers 6x6"),
    *product(20_000, 10, 300, "naive", "tiled"),
    *product(30, 70, 9000, "naive", "split k"),
    *product(60, 60, 60, "tiled"),
    *double_product(1500, 1400, 1300),
    *half_product(2880, 1920, 1600),
    *batch(24, 3000),
    *transpose(3072, 5120),
    *transpose(777, 1333, "strided stores", "tiled", "padded"),
    *gemv(11_008, 2048),
    *gemv(30_000, 72, "thread a row", "warp a row"),
    *gemv(200, 7000, "thread a row", "float4"),
    *column_sums(5000, 600),
    *dot(12_345_678, "interleaved", "sequential", "shuffle", "grid-stride"),
    *dot(750_000, "interleaved", "sequential", "grid-stride", "one block", "one address"),
    *histogram(2_000_000, 20),
    *histogram(5_000_000, 2000),
    *largest(1_500_000),
    *scatter(2_000_000, 100_000),
    *axpy(2_200_000),
    *axpy(5000, "blocks of 512"),
    *double_axpy(9_000_000),
    *drift(3_000_000),
    *norm(3000, 4096),
    *sparse(150_000, 14),
    *bias(1024, 1000),
    *grey(2160, 3840),
    *heat(230),
    *prices(2_000_000),
    *darts(400, 3000),
    *nearest(100_000, 32, 12),
]
