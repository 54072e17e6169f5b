"""The simulator's global addresses. Each array has a wide slot of them to itself."""

GLOBAL_START, GLOBAL_BITS, GLOBAL_SLOTS = 1 << 44, 30, 1 << 16
GLOBAL_SLOT_BYTES = 1 << GLOBAL_BITS
SPREAD = 257  # slots between one allocation and the next, so that a wild index finds no neighbour
MAX_ALLOCATION, MAX_TOTAL = 2**30, 4 * 2**30


def global_address(index: int, size: int) -> int:
    """Well inside its slot, if it leaves room, so that there is empty space on both sides."""
    margin = min(GLOBAL_SLOT_BYTES // 4, (GLOBAL_SLOT_BYTES - size) // 256 * 256)
    return GLOBAL_START + index * GLOBAL_SLOT_BYTES + margin


def too_much(size: int, capacity: int) -> str:
    return (
        f"An array of {size:,} bytes is too much for the simulator, which holds "
        f"{MAX_ALLOCATION >> 30} GiB in one array and {capacity >> 30} GiB in all. "
        "Use smaller matrices, or a GPU."
    )
