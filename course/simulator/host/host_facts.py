"""What a run remembers of the host's data, for findings that can be made or explained only later."""

from dataclasses import dataclass, field
from typing import NamedTuple

from course.device.findings import Finding
from course.simulator.memory import Allocation


class CopiedBack(NamedTuple):
    """A copy that brought back unwritten bytes. It is a finding if the host uses them."""

    finding: Finding
    launch_line: int  # that last wrote to the array
    may_be_padding: bool  # inside structs, where writing them to a file is no use of them


@dataclass
class PartlyUnset:
    """A pinned or managed array that may still hold marks."""

    element: int  # bytes
    holds_floats: bool  # in which a mark acts as zero
    searches: int = 0
    is_tagged: bool = False  # its tags say which bytes are unset


@dataclass
class HostFacts:
    copied_back: dict[int, CopiedBack] = field(default_factory=dict)  # by the number in their mark
    mark_numbers: dict[tuple[str, int, str], int] = field(
        default_factory=dict
    )  # by place and array
    row_widths: dict[Allocation, int] = field(default_factory=dict)  # of pitched arrays, in bytes
    # Why a copy left parts of an array unwritten, by the lines of the allocation and of the copy
    advice_on_uploads: dict[tuple[int, int], str] = field(default_factory=dict)
    partly_unset: dict[Allocation, PartlyUnset] = field(default_factory=dict)
