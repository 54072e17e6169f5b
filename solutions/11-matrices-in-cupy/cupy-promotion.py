import cupy as cp


def covariance(x):
    m = len(x)
    mean = cp.ones(m, cp.float32) @ x / m
    scaled = (x - mean) / m**0.5
    return scaled.T @ scaled
