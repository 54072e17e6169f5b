import numpy as np


def arguments_for(x, factor):
    return x.astype(np.float32), np.float32(factor)
