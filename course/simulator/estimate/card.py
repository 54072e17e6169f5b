"""The card that estimates are for."""

from course.device.card import Card


def card() -> Card:
    peaks = {"f32": 6.6e13, "f64": 3.3e13, "f16": 1.3e14, "tensor f16": 6.5e14}
    peaks |= {"tensor tf32": 3.2e14, "tensor f64": 3.3e13, "tensor s8": 1.3e15}
    return Card(
        "NVIDIA H100 80GB HBM3", 132, 1.98e9, 2.9e12, 50 * 2**20, 5.5e12, 2e-6, peaks,
        1e10, 1e10, 5e10, 5e10, 8e-6, 0.1,
    )  # fmt: skip
