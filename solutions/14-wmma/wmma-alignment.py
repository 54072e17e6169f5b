def is_aligned(row, col, ldm, itemsize):
    start = (row * ldm + col) * itemsize
    return start % 32 == 0 and ldm * itemsize % 16 == 0
