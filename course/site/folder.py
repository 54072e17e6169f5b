"""Puts a finished site in its place. Until then the folder is as it was."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from course.authoring.pack import Pack
from course.errors import CourseError

LIST = ".course-site"  # it marks a folder as a site, and names the files that the build wrote
PACKS_FOLDERS = ("lessons", "notebooks", "kernels", "solutions")


def written_to(out: Path) -> set[Path]:
    """By the last build. It refuses a folder that has anything in it and is no site."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return set()
    try:
        return {out / name for name in [LIST, *json.loads((out / LIST).read_bytes())]}
    except (OSError, ValueError, TypeError):
        raise CourseError(
            f"{out} already has something in it, and is not an earlier site. Choose a new or empty folder."
        ) from None


def refuse_place(out: Path, pack: Pack) -> None:
    written_to(out)
    if Path.cwd().resolve().is_relative_to(out):
        raise CourseError(f"{out} is replaced as a whole, so run this from outside it.")
    for name in PACKS_FOLDERS:
        if out.is_relative_to((pack.folder / name).resolve()):
            raise CourseError(f"{out} is among the pack's {name}. Choose a folder outside them.")


def carry_over(old: Path, new: Path, ours: set[Path]) -> None:
    """What the user added to an earlier site, such as .git or CNAME."""
    for path in old.iterdir():
        copy = new / path.name
        if path.is_dir() and not path.is_symlink():
            if not any(each.is_relative_to(path) for each in ours):
                copy.mkdir(parents=True, exist_ok=True)
            carry_over(path, copy, ours)
        elif path not in ours and not copy.exists():
            new.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)


def swap(new: Path, out: Path) -> None:
    files = [path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()]
    (new / LIST).write_text(json.dumps(sorted(files), indent=0), encoding="utf-8")
    old = new.with_name("old")
    try:
        if out.exists():
            carry_over(out, new, written_to(out))
            out.rename(old)
        new.rename(out)
    finally:
        if old.exists() and not out.exists():
            old.rename(out)


@contextlib.contextmanager
def draft_of(out: Path, pack: Pack) -> Iterator[Path]:
    """A folder to fill, which then becomes `out`. It lies beside it, so a renaming does that."""
    out = out.resolve()
    try:
        refuse_place(out, pack)
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".site-draft-", dir=out.parent) as name:
            (new := Path(name, "new")).mkdir()
            yield new
            swap(new, out)
    except OSError as error:
        raise CourseError(f"Cannot write the site to {out}: {error}") from None
