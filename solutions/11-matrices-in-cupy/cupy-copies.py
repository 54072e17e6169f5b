import cupy as cp


def settle(a, x, steps):
    d_a = cp.asarray(a)
    for _ in range(steps):
        x = d_a @ x
        x = x / x.max()
    return x
