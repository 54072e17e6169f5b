import cupy as cp


def apply_to_all(b, a):
    (count, k, n), m = a.shape, len(b)
    tall = a.transpose(0, 2, 1).reshape(count * n, k)
    return cp.matmul(tall, b.T).reshape(count, n, m).transpose(0, 2, 1)
