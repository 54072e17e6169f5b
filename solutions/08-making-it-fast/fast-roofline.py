def speed_limit(rows, cols, itemsize, bandwidth, peak):
    flops = 2 * rows * cols
    loaded = (rows + cols) * itemsize
    return min(peak, bandwidth * flops / loaded)
