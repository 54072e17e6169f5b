def strides_of(rows, cols, itemsize, order):
    if order == "C":
        return cols * itemsize, itemsize
    return itemsize, rows * itemsize
