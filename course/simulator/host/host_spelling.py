"""Reads from the source how the host's code spells an access or the size of an allocation."""

import re

from course.cuda.sites import Site
from course.cuda.source import split_arguments
from course.simulator.host.session import COMMENT, Session

NAME = r"[A-Za-z_]\w*"
SUBSCRIPT = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
# `m.rows[i][j]` is `m.rows[i]` and its last subscript.
INDEXED = re.compile(rf"({NAME}(?:(?:\.|->){NAME}|{SUBSCRIPT})*)\s*{SUBSCRIPT}")
LONGEST = 60
MAX_NAMES = 30  # to follow back from one size


def spelt_access(s: Session, site: Site) -> tuple[str, str]:
    """The expression and what it indexes, such as `a[i + 1]` and `a`. Empty if it has no subscript."""
    found = INDEXED.match(" ".join(s.text_at(site).split())) if site.bounds else None
    return (found[0], found[1]) if found and len(found[0]) <= LONGEST else ("", "")


def spelt_arguments(s: Session, site: Site) -> list[str]:
    """Of a call of a C function."""
    found = re.match(rf"(?:std)?(?:::)?{re.escape(site.callee)}\s*\((.*)", s.text_at(site), re.S)
    return [each.strip() for each in split_arguments(found[1])] if found else []


def may_count_elements(s: Session, site: Site, element_size: int) -> bool:
    """Is there no sign of bytes in the size that this call asks for, nor in the names that it uses?"""
    arguments = spelt_arguments(s, site)
    factors = arguments if site.callee == "calloc" else arguments[-1:]
    code = COMMENT.sub(" ", "\n".join(source.text for source in s.executable.sources))
    texts, seen = list(factors), set[str]()
    for text in texts:  # which grows
        if re.search(rf"(?i)sizeof|byte|[*,] *{element_size}\b|\b{element_size} *\*", text):
            return False
        for name in sorted(set(re.findall(NAME, text)) - seen):
            if len(seen) == MAX_NAMES:
                return False
            seen.add(name)
            texts += re.findall(rf"(?:\b{name}\s*\*?=(?!=)|#\s*define\s+{name}\b)([^;,\n]*)", code)
    return bool(factors) and factors[-1] != str(element_size)
