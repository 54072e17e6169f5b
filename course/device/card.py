"""The table of a GPU's sizes and speeds, from which times are estimated."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    """Bandwidths are in bytes a second."""

    name: str
    multiprocessors: int
    clock: float  # cycles a second
    memory_bandwidth: float
    l2_bytes: int
    l2_bandwidth: float
    launch_seconds: float  # of an empty kernel, among others on one stream
    # A second, by "f32", "f64" and "f16", and on tensor cores by "tensor f16", "tensor tf32",
    # "tensor f64" and "tensor s8". A multiply-add is two.
    peak_flops: dict[str, float]
    pageable_to_device: float
    pageable_to_host: float
    pinned_to_device: float
    pinned_to_host: float
    copy_seconds: float  # of the smallest copy between host and device
    typical_error: float  # of an estimate, as a fraction of the real time
