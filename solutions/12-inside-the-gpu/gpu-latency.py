def warps_to_hide(work, wait):
    others = (wait + work - 1) // work
    return 4 * (1 + others)
