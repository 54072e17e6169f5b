"""The way to the simulator, and a count of what the device has been asked to do."""

import collections
from collections.abc import Callable
from typing import Any


class Link:
    # Calls the method of that name of a `simulated.Simulator`, which may be in another process.
    ask: Callable[..., Any]


LINK = Link()
COUNTS: collections.Counter[str] = collections.Counter()  # by the fields of `Counts`
