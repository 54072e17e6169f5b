"""The table of a GPU's sizes and speeds, from which times are estimated."""

import json
import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from course.errors import CourseError

UNITS = ("f32", "f64", "f16", "special", "tensor f16", "tensor tf32", "tensor s8", "tensor f64")


@dataclass(frozen=True)
class Card:
    """Bandwidths are in bytes a second, and latencies in cycles."""

    name: str
    multiprocessors: int
    clock: float  # cycles a second
    # What one multiprocessor holds
    most_threads: int
    most_blocks: int
    registers: int
    shared_bytes: int
    l2_bytes: int
    memory_bandwidth: float
    l2_bandwidth: float
    l2_write_bandwidth: float
    l2_line_writes: float  # a second, where each is to another 128-byte line
    shared_latency: float
    l1_latency: float
    l2_latency: float
    memory_latency: float
    launch_seconds: float  # of an empty kernel, among others on one stream
    block_seconds: float  # to hand out one block
    # Of one atomic addition, among many to the same address
    integer_atomic_seconds: float
    float_atomic_seconds: float
    peak_flops: dict[str, float]  # a second, for each of UNITS; a multiply-add is two
    pageable_to_device: float
    pageable_to_host: float
    pinned_to_device: float
    pinned_to_host: float
    copy_seconds: float  # of the smallest copy between host and device
    typical_error: float  # of an estimate, as a fraction of the real time

    def as_json(self) -> str:
        """Four digits are more than a measurement has."""
        exact = json.dumps(asdict(self))
        rounded = json.loads(exact, parse_float=lambda text: float(f"{float(text):.4g}"))
        return json.dumps(rounded, indent=1) + "\n"


WHOLE_OR_TEXT = {field.name: field.type for field in fields(Card) if field.type in (int, str)}


def read_card(path: Path) -> Card:
    try:
        card = Card(**json.loads(path.read_text(encoding="utf-8")))
        numbers = [each for name, each in vars(card).items() if name not in ("name", "peak_flops")]
        numbers += [card.peak_flops[unit] for unit in UNITS]
        are_typed = all(isinstance(vars(card)[name], kind) for name, kind in WHOLE_OR_TEXT.items())
        if are_typed and all(0 < number < math.inf for number in numbers):
            return card
        problem = "its numbers must be above 0, and its sizes whole"
    except OSError as error:
        problem = str(error.strerror).lower()
    except (ValueError, TypeError, KeyError):
        problem = "it is not one that this version of the course wrote"
    raise CourseError(
        f"Cannot use {path} as a card's table: {problem}. `course bench --card FILE` measures one."
    )
