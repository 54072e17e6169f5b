"""Profiles launches that are made from Python."""

import copy
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.device.arguments import distinct_arrays, integers_among, pack, type_findings
from course.device.arrays import Unwritten
from course.device.findings import Finding
from course.device.launch import Launch
from course.device.memory import place_arguments, upload_arguments
from course.device.profile import Profile, Timed
from course.errors import CourseError
from course.views.profiles.page import Page

MAX_KEPT = 2**24  # bytes of inputs that a result keeps a copy of


@dataclass
class Inputs:
    launch: Launch
    arguments: Sequence[Any]
    variables: Mapping[str, np.ndarray]

    def kept(self) -> "Inputs":
        """With the arrays as they are now, unless they are too large to hold twice."""
        arrays = distinct_arrays(self.arguments, self.launch.kernel)
        if sum(array.nbytes for array in (*arrays.values(), *self.variables.values())) > MAX_KEPT:
            return self
        copies = {start: array.copy(order="K") for start, array in arrays.items()}

        def keep(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(keep, value))
            return copies.get(value.ctypes.data, value) if isinstance(value, np.ndarray) else value

        return Inputs(self.launch, keep(tuple(self.arguments)), copy.deepcopy(self.variables))

    def estimate(self, was_sampled: bool) -> Page:
        from course.simulator.estimate.card import card
        from course.simulator.estimate.guarded import estimate_or_refuse
        from course.simulator.estimate.steering import is_steered_by_data
        from course.simulator.host.quoting import add_texts
        from course.simulator.memory import Memory

        launch, memory = self.launch, Memory()
        memory.load(launch.module)
        if self.variables or is_steered_by_data(launch.module, launch.kernel.symbol):
            packed, _ = upload_arguments(memory, launch, self.arguments, self.variables)
        else:  # only the sizes matter, so large arrays need no copying
            arrays = distinct_arrays(self.arguments, launch.kernel)
            places = {start: memory.allocate(array.nbytes) for start, array in arrays.items()}
            packed = pack(launch, self.arguments, lambda array: places[array.ctypes.data].address)
        if refusal := launch.refusal(integers_among(launch, packed)):
            raise CourseError(refusal.sentence())
        estimate = estimate_or_refuse(memory, launch, packed)
        timed = Timed(estimate, 1, estimate.seconds, was_sampled)
        timed.end_findings = self.end_findings() if was_sampled else None
        profile = Profile(card(), [timed])
        add_texts(profile, [launch.module.source])
        return Page([profile])

    def end_findings(self) -> list[Finding] | None:
        """Of its first and last block, if they can be checked alone."""
        from course.simulator.device import MIN_LENT
        from course.simulator.memory import Allocation, Memory
        from course.simulator.spot_checks import MAX_COPIED, check_end_blocks

        launch, memory, made_up = self.launch, Memory(), []
        memory.load(launch.module)
        packed, mirrors = place_arguments(memory, launch, self.arguments, self.variables)
        for mirror in mirrors:
            assert isinstance(mirror.buffer, Allocation)
            if mirror.array.nbytes >= MIN_LENT and not isinstance(mirror.array, Unwritten):
                memory.lend(mirror.buffer, mirror.array)
            elif mirror.array.nbytes <= MAX_COPIED:
                mirror.upload()
            else:
                made_up.append(mirror.buffer)
        findings = check_end_blocks(memory, launch, packed, made_up)
        mistyped = type_findings(launch, self.arguments)
        return mistyped + (findings or []) if mistyped else findings

    @functools.cached_property
    def page(self) -> Page:
        """For a launch that has run in full."""
        return self.estimate(was_sampled=False)


def profile(*launches: Any) -> Page:
    """Show launches side by side. Each is a launch's result, or what its `.profile()` gave."""
    pages = [each.profile() if hasattr(each, "inputs") else each for each in launches]
    if not pages or not all(isinstance(each, Page) for each in pages):
        raise CourseError(
            "course.profile takes the results of launches, as in `course.profile(before, after)` "
            "where `before = kernel[grid, block](...)`. For a whole program, use "
            '`course.run("file.cu", "--profile")`.'
        )
    return Page([each for page in pages for each in page.profiles])
