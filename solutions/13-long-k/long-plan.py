def plan_slices(m, n, k, blocks):
    def divide_up(a, b):
        return (a + b - 1) // b

    tiles = divide_up(m, 16) * divide_up(n, 16)
    wanted = divide_up(blocks, tiles)
    length = 16 * divide_up(divide_up(k, wanted), 16)
    return length, divide_up(k, length)
