"""Counts the bytes of copies that a GPU would be free to move while it computes.

A copy may overlap a launch or a cuBLAS call if neither has to wait for the other. That follows from
the streams' clocks alone, so the count depends on no time.
"""

from collections import defaultdict

from course.simulator.host.ordering import Clock


class Overlaps:
    """Each method takes a stream and its clock, just after the work was submitted there.

    It gives the bytes that are now known to overlap, and so each copy counts once.
    """

    def __init__(self) -> None:
        self.latest_computations: Clock = {}
        # For each stream, in order: the number and the size of each copy that overlaps nothing yet.
        self.lone_copies: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add_copy(self, stream: int, clock: Clock, size: int) -> int:
        if any(number > clock.get(other, 0) for other, number in self.latest_computations.items()):
            return size
        self.lone_copies[stream].append((clock[stream], size))
        return 0

    def add_computation(self, stream: int, clock: Clock) -> int:
        self.latest_computations[stream] = clock[stream]
        total = 0
        for other, copies in self.lone_copies.items():
            while copies and copies[-1][0] > clock.get(other, 0):
                total += copies.pop()[1]
        return total
