def split(x):
    high = x.astype(np.float16)
    low = ((x - high) * 2048).astype(np.float16)
    return high, low
