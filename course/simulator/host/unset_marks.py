"""Follows values that nothing has set, between the host and the device.

On the device each byte has a tag. On the host each unset word holds a mark instead: a number that
no program is likely to compute, and that as a float is too small to matter. One byte of the mark says
where it came from. The program tests its loads for marks (cuda/runtime/checker.c).
"""

from dataclasses import replace

import numpy as np

from course.cuda.debuginfo import Type
from course.cuda.sites import holds_data, least_marked_size
from course.simulator.host.host_facts import CopiedBack, HostFacts, PartlyUnset
from course.simulator.host.session import Session
from course.simulator.memory import UNTYPED, UNWRITTEN, Allocation

MASK, PATTERN, NUMBER_SHIFT = 0xFF00FFFF, 0x8000F3A7, 16
WORD = 4  # bytes
FRESH, FRESH_MAPPED = 0x5A, 0x5B  # the numbers for new memory; those below are for copies
UNKNOWN_ELEMENT = 64  # bytes; a shorter stretch of marks may be padding in a struct
MAX_MARKED = 2**26  # bytes of a pinned or managed array
PIECE = 2**16  # words that are searched at a time, since they fit in the cache
MAX_SEARCHES = 32  # of one pinned or managed array, so that a loop of launches stays quick


def mark(number: int) -> int:
    return PATTERN | number << NUMBER_SHIFT


def number_in(word: int) -> int:
    return word >> NUMBER_SHIFT & 0xFF


def whole_words(data: np.ndarray, address: int) -> slice:
    """The part of some bytes, which lie at `address`, that is made of aligned words."""
    start = min(-address % WORD, len(data))
    return slice(start, start + (len(data) - start) // WORD * WORD)


def marked_bytes(
    data: np.ndarray, address: int, facts: HostFacts, holds_floats: bool
) -> np.ndarray | None:
    """For each byte, is it in a mark? None if none is.

    Among millions of random integers one may equal a mark. So there a mark counts only beside
    another, or at an end.
    """
    part = whole_words(data, address)
    words = data[part].view(np.uint32)
    pieces = (words[start : start + PIECE] for start in range(0, len(words), PIECE))
    if not any((piece & MASK == PATTERN).any() for piece in pieces):
        return None
    is_mark = np.isin(words, [mark(each) for each in (FRESH, FRESH_MAPPED, *facts.copied_back)])
    if not holds_floats:
        is_mark[1:-1] &= is_mark[:-2] | is_mark[2:]
    if not is_mark.any():
        return None
    marked = np.zeros(len(data), bool)
    marked[part] = np.repeat(is_mark, WORD)
    return marked


def element_size(element: Type | None) -> int:
    is_known = element and element.name not in ("void", "char")
    return element.size if element and is_known else UNKNOWN_ELEMENT


def in_whole_elements(marked: np.ndarray, element: int) -> np.ndarray:
    """Only elements that are marked throughout, since a kernel may copy a struct with its padding."""
    if element <= WORD:
        return marked
    size = len(marked) // element * element
    whole = np.zeros(len(marked), bool)
    whole[:size] = np.repeat(marked[:size].reshape(-1, element).all(axis=1), element)
    return whole


def put_marks(data: np.ndarray, address: int, missing: np.ndarray, number: int) -> bool:
    """Mark each word whose bytes are all missing. False if there is none."""
    part = whole_words(data, address)
    is_missing = missing[part].reshape(-1, WORD).all(axis=1)
    data[part].view(np.uint32)[is_missing] = mark(number)
    return bool(is_missing.any())


def number_for(s: Session, array: str) -> int | None:
    """For the marks of the current copy. None if the numbers have run out."""
    numbers = s.host.mark_numbers
    number = numbers.setdefault((s.file, s.site.line, array), len(numbers))
    return number if number < FRESH else None


def report_copied_back(s: Session, copied: CopiedBack, use: str, line: int = 0) -> None:
    finding = copied.finding
    related = [*finding.related_lines, *([line] if line not in (0, finding.line) else [])]
    s.advice_on_axes.pop(copied.launch_line, None)  # the finding gives it
    if not any(
        (each.cause, each.line, each.array) == (finding.cause, finding.line, finding.array)
        for each in s.findings.values()
    ):
        message = f"{finding.message} {use}"
        s.record(replace(finding, message=message, related_lines=tuple(dict.fromkeys(related))))


def hand_back(s: Session, data: np.ndarray, address: int) -> None:
    """For an array that an exercise's function returns. Its unwritten elements become zeros."""
    words = data[whole_words(data, address)].view(np.uint32)
    for word in np.unique(words[words & MASK == PATTERN]).tolist():
        if copied := s.host.copied_back.get(number_in(word)):
            report_copied_back(s, copied, "They are in the result.")
            words[words == word] = 0


def mark_as_fresh(s: Session, allocation: Allocation, element: Type | None) -> None:
    """New pinned or managed memory. As on the heap, only arrays of data are marked."""
    if s.sampling.spares(allocation):
        return
    if holds_data(element) and least_marked_size(element) <= allocation.size <= MAX_MARKED:
        allocation.data[whole_words(allocation.data, 0)].view(np.uint32)[:] = mark(FRESH_MAPPED)
        holds_floats = bool(element and element.dtype in ("f4", "f8", "c8", "c16"))
        s.host.partly_unset[allocation] = PartlyUnset(element_size(element), holds_floats)


def forget_marks(s: Session, allocation: Allocation) -> None:
    """For a pinned or managed array that is to count as written."""
    if s.host.partly_unset.pop(allocation, None):
        words = allocation.data[whole_words(allocation.data, 0)].view(np.uint32)
        words[words == mark(FRESH_MAPPED)] = 0


def is_untouched(allocation: Allocation) -> bool:
    """Drivers hand out pinned and managed memory cleared, and many programs count on it. So such an
    array is taken for zeros until something sets a part of it.
    """
    words = allocation.data[whole_words(allocation.data, 0)].view(np.uint32)
    return bool(len(words) and words[0] == mark(FRESH_MAPPED) and (words == words[0]).all())


def tag_mapped_arrays(s: Session) -> None:
    """Before the device works. The host's stores to such memory leave no tags, but they remove marks."""
    for allocation, unset in list(s.host.partly_unset.items()):
        unset.searches += 1
        if allocation.freed_at is not None:
            del s.host.partly_unset[allocation]
        elif not is_untouched(allocation):
            tag_by_marks(s, allocation, unset)
        elif not unset.holds_floats or unset.searches > MAX_SEARCHES:  # the marks would show
            allocation.data[:] = 0
            del s.host.partly_unset[allocation]


def tag_by_marks(s: Session, allocation: Allocation, unset: PartlyUnset) -> None:
    marked = marked_bytes(allocation.data, 0, s.host, unset.holds_floats)
    if marked is None or unset.searches > MAX_SEARCHES:
        s.memory.fill(allocation)
        del s.host.partly_unset[allocation]
        return
    marked = in_whole_elements(marked, unset.element)
    if unset.is_tagged:  # what the device has written stays so
        marked &= allocation.written == UNWRITTEN
    allocation.written[:] = np.where(marked, np.uint8(UNWRITTEN), np.uint8(UNTYPED))
    s.memory.regions["complete"][allocation.slot], unset.is_tagged = False, True
