"""Points a cell's links and pictures at the site's own files."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag

from course.authoring.pack import Pack
from course.errors import CourseError
from course.system import material

MEDIA = ["img", "video", "audio", "source", "iframe"]
PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif"}
PRIVATE = ("solutions", "lessons")
WEB = ("http", "https")


def page_of(name: str) -> str:
    """Lessons have a folder of their own, since one may be called `index` or `search`."""
    return "index" if name == material.FIRST_PAGE else f"lessons/{name}"


def anchor(words: str) -> str:
    """The same for a heading as for the link to it that Jupyter gives."""
    return re.sub(r"\W+", "-", words.lower()).strip("-")


def mend_anchors(text: BeautifulSoup) -> None:
    """An author's own, so that links find them as they find headings."""
    for tag in text.select(":is([id], a[name]):not(svg *)"):
        tag["id"] = anchor(str(tag.get("id") or tag.get("name", "")))


@dataclass(frozen=True)
class Links:
    """Of one page."""

    name: str
    pack: Pack
    pages: Collection[str]  # the notebooks in the site
    site: Path

    @property
    def root(self) -> str:
        return "../" * page_of(self.name).count("/")

    def stored(self, data: bytes, name: str) -> str:
        """The address of a new file in the site."""
        plain = re.sub(r"[^A-Za-z0-9.]+", "-", name)
        place = f"files/{hashlib.sha256(data).hexdigest()[:12]}-{plain}"
        (self.site / "files").mkdir(exist_ok=True)
        (self.site / place).write_bytes(data)
        return self.root + place

    def public_file(self, relative: str) -> Path | None:
        """A picture in the pack, or any file of its notebooks/ or kernels/ but a notebook."""
        home = Path(str(self.pack.notebooks[self.name])).parent
        path, top = (home / relative).resolve(), home.parent.resolve()
        if not path.is_file() or not path.is_relative_to(top) or path.suffix == ".ipynb":
            return None
        parts = path.relative_to(top).parts
        is_public = parts[0] in ("notebooks", "kernels") or path.suffix.lower() in PICTURES
        is_private = parts[0] in PRIVATE or any(part.startswith(".") for part in parts)
        return path if is_public and not is_private else None

    def attached(self, name: str, attachments: Mapping[str, Mapping[str, str]]) -> str:
        for kind, text in attachments.get(name, {}).items():
            is_plain = text.lstrip().startswith("<")  # as an SVG may be
            data = text.encode() if is_plain else base64.b64decode(text)
            return self.stored(data, Path(name).stem + (mimetypes.guess_extension(kind) or ""))
        raise CourseError(f"It has no attachment named {name}.")

    def mend_picture(
        self, tag: Tag, attachments: Mapping[str, Mapping[str, str]], warn: Callable[[str], None]
    ) -> None:
        address = str(tag["src"])
        parts = urlsplit(address)
        if parts.scheme == "attachment":
            tag["src"] = self.attached(unquote(parts.path), attachments)
        elif parts.scheme in WEB or (parts.netloc and not parts.scheme):
            warn(f"{address} is shown as a link, since the site works offline.")
            tag.string = str(tag.get("alt") or address)
            tag.name, tag.attrs = (
                "a",
                {"href": parts._replace(scheme=parts.scheme or "https").geturl()},
            )
        elif parts.scheme != "data":
            if not (path := self.public_file(unquote(parts.path))):
                raise CourseError(
                    f"There is no picture {address} to publish. It must be in the pack, "
                    "outside its solutions and lessons."
                )
            tag["src"] = self.stored(path.read_bytes(), path.name)

    def mend_link(self, tag: Tag, warn: Callable[[str], None]) -> None:
        parts = urlsplit(str(tag["href"]))
        if parts.scheme in (*WEB, "mailto"):
            return
        relative = unquote(parts.path).removeprefix("./")
        name = relative.removesuffix(".ipynb") or self.name
        if not parts.scheme and name in self.pages:
            fragment = f"#{anchor(unquote(parts.fragment))}" if parts.fragment else ""
            tag["href"] = f"{self.root}{page_of(name)}.html{fragment}"
        elif not parts.scheme and (path := self.public_file(relative)):
            tag["href"], tag["download"] = self.stored(path.read_bytes(), path.name), path.name
        else:
            if name not in self.pack.notebooks:  # a lesson that was left out is no surprise
                warn(f"The link to {tag['href']} leads to nothing that may be published.")
            tag.unwrap()

    def mend(
        self,
        soup: BeautifulSoup,
        attachments: Mapping[str, Mapping[str, str]],
        warn: Callable[[str], None],
    ) -> None:
        try:
            for tag in soup.find_all("a", href=True):
                self.mend_link(tag, warn)
            for tag in soup.find_all(MEDIA, src=True):
                self.mend_picture(tag, attachments, warn)
        except ValueError as error:
            raise CourseError(f"It has a damaged address or attachment: {error}.") from None
