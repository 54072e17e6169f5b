"""Kernels whose threads cooperate. `python -m tests.recorders.cooperation` records their results."""

import random
import re
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).with_name("kernels.cu")
KERNELS = re.findall(r"(?m)^KERNEL\((\w+)", SOURCE.read_text(encoding="utf-8"))
GRID, BLOCK, THREADS = (3, 1, 1), (64, 2, 1), 384


def arguments():
    rng = random.Random(0)  # whose stream is the same in every version
    x = np.array([rng.random() * 8 - 4 for _ in range(2 * THREADS)], "f4")
    return [x, np.zeros((32, THREADS), "u4")]
