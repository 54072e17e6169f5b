def step_count(m, n, k, tile):
    return (k + tile - 1) // tile
