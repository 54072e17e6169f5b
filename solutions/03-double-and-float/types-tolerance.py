import numpy as np


def is_right(c, a, b):
    a, b = a.astype(np.float64), b.astype(np.float64)
    limit = a.shape[1] * np.finfo(c.dtype).eps * (abs(a) @ abs(b))
    return np.all(abs(c - a @ b) <= limit)
