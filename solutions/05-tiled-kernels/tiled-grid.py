def grid_for(m, n, k, tile):
    across = (n + tile - 1) // tile
    down = (m + tile - 1) // tile
    return across, down
