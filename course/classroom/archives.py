"""Lists the files in a folder or a zip, without the litter that systems and editors leave."""

import contextlib
import functools
import lzma
import re
import zipfile
import zlib
from pathlib import Path

from course.checking.notebook import BACKUPS
from course.errors import CourseError

LITTER = re.compile(
    r"(^|/)(\.[^/.][^/]*|~\$[^/]*|__MACOSX|__pycache__|site-packages|Thumbs\.db|desktop\.ini"
    rf"|{BACKUPS})(/|$)"
)
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OSError,
)


def member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & 0x800:  # macOS writes UTF-8 and does not say so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return re.sub(r"^(\.?/)+", "", name)


def members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    named = {member_name(member): member for member in archive.infolist()}
    files = {name: member for name, member in named.items() if name and not name.endswith("/")}
    return {name: member for name, member in files.items() if not LITTER.search(name)}


@functools.lru_cache(maxsize=1)
def opened(path: Path, version: int) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """Reading a large zip's index once for each student would take quadratic time."""
    archive = zipfile.ZipFile(path)
    return archive, members(archive)


def list_files(submissions: Path) -> list[str]:
    """An empty folder is listed too, with a slash at its end."""
    if submissions.is_dir():
        names = []
        for path in submissions.rglob("*"):
            if path.is_file() or path.is_symlink():
                names.append(path.relative_to(submissions).as_posix())
            elif path.is_dir() and not any(path.iterdir()):
                names.append(path.relative_to(submissions).as_posix() + "/")
        return sorted(name for name in names if not LITTER.search(name))
    try:
        with zipfile.ZipFile(submissions) as archive:
            return sorted(members(archive))
    except ZIP_ERRORS as error:
        raise CourseError(
            f"{submissions} is neither a folder nor a zip that can be read: {error}"
        ) from None
