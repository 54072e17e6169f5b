"""The card that estimates are for: an H100, unless COURSE_CARD names the table of another."""

import functools
import os
from pathlib import Path

from course.device.card import Card, read_card

H100 = Path(__file__).with_name("h100.json")  # as `course bench --card` wrote it
UNTESTED_ERROR = 0.3  # a guess, for the cards that the model has not been compared with

cached_card = functools.lru_cache(maxsize=4)(read_card)


def card() -> Card:
    return cached_card(Path(os.environ.get("COURSE_CARD") or H100).expanduser())
