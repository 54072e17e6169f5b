import numpy as np


def received(x):
    return x.view(np.float32)[: len(x)]
