def wave_count(m, n, tile, multiprocessors, blocks_each):
    blocks = ((m + tile - 1) // tile) * ((n + tile - 1) // tile)
    wave = multiprocessors * blocks_each
    return (blocks + wave - 1) // wave
