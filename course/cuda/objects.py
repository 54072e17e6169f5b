"""Object files and static libraries, for builds that compile each source by itself.

An object file of ours is a line that says so, and then a `Unit` as JSON. `ar` takes any file as
a member, so Makefiles can put these in libraries. Those of other compilers go to the linker.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from course.cuda import ir
from course.cuda.source import Source
from course.cuda.units import Unit
from course.errors import CourseError
from course.system import cache

OBJECT = b"An object file for `course nvcc`\n"
ARCHIVE = b"!<arch>\n"
MEMBER_HEADER = 60  # bytes
MEMBER_SIZE = slice(48, 58)  # within that header, in decimal


@dataclass
class Compiled:
    units: list[Unit] = field(default_factory=list)
    spare: list[Unit] = field(default_factory=list)  # in libraries, and linked only if needed
    native: list[Path] = field(default_factory=list)


def object_file(units: Sequence[Unit]) -> bytes:
    facts = {"version": cache.course_version().hex(), "units": [asdict(unit) for unit in units]}
    return OBJECT + json.dumps(facts, default=str).encode()


def archive(members: Sequence[bytes]) -> bytes:
    data = ARCHIVE
    for number, member in enumerate(members):
        name, time, user, group, mode = f"{number}.o/", 0, 0, 0, 644
        header = f"{name:16}{time:<12}{user:<6}{group:<6}{mode:<8}{len(member):<10}`\n"
        data += header.encode() + member + b"\n" * (len(member) % 2)
    return data


def members(data: bytes) -> Iterator[bytes]:
    start = len(ARCHIVE)
    while header := data[start : start + MEMBER_HEADER]:
        size = int(header[MEMBER_SIZE])
        name_size = int(header[3:16]) if header.startswith(b"#1/") else 0  # as macOS has it
        start += MEMBER_HEADER
        is_table = header.startswith((b"/ ", b"// ", b"/SYM")) or b"__.SYMDEF" in data[start:][:12]
        if not is_table:
            yield data[start + name_size : start + size]
        start += size + size % 2


def units_in(data: bytes, path: Path) -> list[Unit]:
    facts = json.loads(data.removeprefix(OBJECT))
    if facts["version"] != cache.course_version().hex():
        raise CourseError(
            f"{path} was made by another version of the course. Delete it and build again."
        )
    return [Unit(**unit | {"source": source_from(**unit["source"])}) for unit in facts["units"]]


def source_from(flags: list[str], folder: str, host_flags: list[str], **others: Any) -> Source:
    return Source(flags=tuple(flags), folder=Path(folder), host_flags=tuple(host_flags), **others)


def contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CourseError(f"Cannot read {path}: {error.strerror}.") from None


def read(paths: Sequence[Path], folder: Path) -> Compiled:
    """`folder` takes the native members of a library that has both kinds."""
    found = Compiled()
    for path in paths:
        data = contents(path)
        try:
            parts = list(members(data)) if data.startswith(ARCHIVE) else []
            if data.startswith(OBJECT):
                found.units += units_in(data, path)
            elif any(part.startswith(OBJECT) for part in parts):
                ours = [part for part in parts if part.startswith(OBJECT)]
                found.spare += [unit for part in ours for unit in units_in(part, path)]
                for part in set(parts) - set(ours):
                    found.native.append(folder / f"member{len(found.native)}.o")
                    found.native[-1].write_bytes(part)
            else:
                found.native.append(path.resolve())
        except ValueError:
            raise CourseError(f"{path} is damaged. Delete it and build again.") from None
    return found


def names(unit: Unit) -> tuple[set[str], set[str]]:
    """Those that it gives to other units, and those that it needs from them."""
    symbols = [each for code in (unit.host, unit.device) for each in ir.Module(code).symbols]
    given = {each.name for each in symbols if each.is_definition and not each.is_local}
    return given, {each.name for each in symbols if not each.is_definition}


def with_needed(units: Sequence[Unit], spare: Sequence[Unit], native: Sequence[Path]) -> list[Unit]:
    """As a linker does, this takes from libraries only what defines something that is missing."""
    chosen, left = list(units), {unit: names(unit)[0] for unit in spare}
    defined, used = set[str](), {"main"}
    for path in (
        native if left else []
    ):  # which spells out, among its bytes, each name that it needs
        data = contents(path)
        used |= {name for given in left.values() for name in given if name.encode() in data}
        defined |= {"main"} if b"main\0" in data else set()
    newest = chosen.copy()
    while left:
        for given, needed in map(names, newest):
            defined, used = defined | given, used | needed
        newest = [unit for unit, given in left.items() if given & (used - defined)][:1]
        if not newest:
            break
        chosen += newest
        del left[newest[0]]
    return chosen
