import cupy as cp
import cupy.cublas


def update(w, x, e, rate):
    cp.cublas.gemm("T", "N", x, e, out=w, alpha=-rate, beta=1)
