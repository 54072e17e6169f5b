"""Explains a mistake in a pack at its author's line, in place of a traceback."""

import contextlib
import inspect
import itertools
import linecache
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FrameType

from course.errors import CourseError, PackError

BUILT_IN_PACKAGE, PACK_PREFIX = "course.lessons", "course_pack_"  # how packs' modules are named
SHARED = "course.authoring.diagnoses"


@dataclass(frozen=True)
class Place:
    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file

    def quote(self, problem: str) -> str:
        linecache.checkcache(self.file)
        code = linecache.getline(self.file, self.line).strip()
        return f"{self}: {problem}\n    {code}" if code else f"{self}: {problem}"


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def first_in_a_pack(frames: Iterable[tuple[FrameType, int]]) -> Place | None:
    for frame, line in frames:
        if module_of(frame).startswith((BUILT_IN_PACKAGE, PACK_PREFIX)):
            return Place(frame.f_code.co_filename, line)
    return None


def authors_line() -> Place | None:
    """The line of a pack that is running now. None in the shared diagnoses, which are nobody's."""
    frames = traceback.walk_stack(inspect.currentframe())
    return first_in_a_pack(
        itertools.takewhile(lambda each: not module_of(each[0]).startswith(SHARED), frames)
    )


@contextlib.contextmanager
def authors_code(what: str, declared_at: Place | None = None) -> Iterator[None]:
    """`what` is running. Where no line of the pack is to blame, its declaration is."""
    try:
        yield
    except (PackError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        place = first_in_a_pack(reversed(list(traceback.walk_tb(error.__traceback__))))
        cause = str(error) if isinstance(error, CourseError) else f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError) and error.filename:
            place, cause = Place(error.filename, error.lineno or 0), f"SyntaxError: {error.msg}"
        problem, place = f"{what}: {cause}", place or declared_at
        raise PackError(place.quote(problem) if place else problem) from error
