"""How long copies, fills and waits would take. The constants are fitted to an H100."""

from course.simulator.estimate.card import card

TYPICAL_ERROR = 0.1
PAGEABLE_ERROR = 0.25  # the host's own memory sets their speed, and hosts differ
EMPTY_EVENT_SECONDS = 1.2e-6  # between two events with nothing else
EVENT_SECONDS = 4e-6  # that two events add to the work between them
RESTART_SECONDS = 7e-6  # from the end of work that the host waits for, to the start of its next
GRAPH_SAVING = 0.5  # of the fixed cost of a launch
START_SECONDS = 6.5e-7  # by which the smallest kernel that uses memory is slower than an empty one
CACHED = 0.55  # of L2. Data up to this size stays there from one call to the next.
L2_EFFICIENCY = 0.7
MIXED_EFFICIENCY = 0.9  # of memory, when it is both read and written


def is_cached(size: float) -> bool:
    return size <= CACHED * card().l2_bytes


def moving_seconds(read: float, written: float, distinct: float) -> float:
    """`distinct` counts only once the bytes that are both read and written."""
    gpu = card()
    if is_cached(distinct):
        return (read + written) / (L2_EFFICIENCY * gpu.l2_bandwidth)
    is_mixed = min(read, written) > 0.1 * (read + written)
    return (read + written) / (gpu.memory_bandwidth * (MIXED_EFFICIENCY if is_mixed else 1))


def pass_seconds(read: float, written: float) -> float:
    """Of a fill, or a copy within the device."""
    return card().launch_seconds + START_SECONDS + moving_seconds(read, written, read + written)


def host_copy_seconds(size: int, to_device: bool, is_pinned: bool) -> float:
    gpu = card()
    if is_pinned:
        bandwidth = gpu.pinned_to_device if to_device else gpu.pinned_to_host
        return gpu.launch_seconds + START_SECONDS + size / bandwidth
    return RESTART_SECONDS + size / (gpu.pageable_to_device if to_device else gpu.pageable_to_host)
