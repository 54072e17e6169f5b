"""The metadata nodes at the end of a module. Each is known by a key such as "!7"."""

import functools
import re

from course.cuda.ir.syntax import STRING, split, unquote, unreadable

DEFINITION = re.compile(r"\n(![\w.]+) = (.*)")
FIELD = re.compile(rf"(\w+): ({STRING}|!\w+\([^)]*\)|[^,)]*)")


class Metadata:
    """A node is a record, `!DIFile(filename: "a.cu")`, or a tuple, `!{!1, i64 0}`."""

    def __init__(self, text: str) -> None:
        self._text = text  # each line follows a line break
        self._fields: dict[str, dict[str, str]] = {}

    def __str__(self) -> str:
        return self._text

    def __contains__(self, key: str) -> bool:
        return key in self._nodes

    @functools.cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(DEFINITION.findall(self._text))

    def _node(self, key: str) -> str:
        if key not in self._nodes:
            raise unreadable(f"{key}, which is not defined")
        return self._nodes[key]

    def fields(self, key: str) -> dict[str, str]:
        """Of a record. Strings are without their quotes."""
        if key not in self._fields:
            found = FIELD.findall(self._node(key))
            self._fields[key] = {name: unquote(value) for name, value in found}
        return self._fields[key]

    def members(self, key: str) -> list[str]:
        """Of a tuple, as they are written."""
        node = self._node(key).removeprefix("distinct ")
        if not node.startswith("!{"):
            raise unreadable(node)
        return split(node.removeprefix("!{"))

    def label(self, key: str) -> str:
        """The string that a tuple starts with, if it does."""
        members = self.members(key)
        return unquote(members[0][1:]) if members and members[0].startswith('!"') else ""

    def find_tuple(self, *members: str) -> str | None:
        """The key of the first tuple that starts with these members."""
        found = re.search(rf" = !\{{{re.escape(', '.join(members))}(?:, .*)?\}}\n", self._text)
        return self._text[: found.start()].rpartition("\n")[2] if found else None

    def set_field(self, key: str, name: str, value: str) -> None:
        old = self._node(key)
        field = next((each for each in FIELD.finditer(old) if each[1] == name), None)
        if not field:
            raise unreadable(old)
        new = self._nodes[key] = old[: field.start(2)] + value + old[field.end(2) :]
        self._text = self._text.replace(f"\n{key} = {old}", f"\n{key} = {new}", 1)
        self._fields.pop(key, None)
