"""The part of the simulator that Numba compiles.

One block runs at a time. A register is a row with one value per thread, and an instruction is a
small function that updates the rows of the active threads.
"""

from course.system import waiting

with waiting.uninterrupted():
    import numba  # noqa: F401
