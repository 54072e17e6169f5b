"""A whole module of LLVM IR, and its one-line parts."""

import re

from course.cuda.ir import syntax
from course.cuda.ir.functions import Function, Symbol
from course.cuda.ir.metadata import Metadata
from course.cuda.ir.syntax import NAME, STRING, split, unreadable

GLOBAL = re.compile(rf"(@{NAME}) = ((?:\S+ )*?)(?:global|constant|alias|ifunc) ")
GLOBAL_ALIGN = re.compile(r', align (\d+)(?=[^"]*$)')
C_STRING = re.compile(r'\[\d+ x i8\] c("[^"]*")')
STRING_OR_SYMBOL = re.compile(rf"(?<![\w.$])([@$])({NAME})|{STRING}")  # a $ names a comdat
ATTRIBUTE_GROUP = re.compile(r"attributes (#\d+) = \{ (.*) \}")


class Global(Symbol):
    """A global variable, or an alias."""

    def __init__(self, text: str) -> None:
        found = GLOBAL.match(text)
        if not found:
            raise unreadable(text)
        self.value = found[1]  # as an operand names it, with its @
        self.name = syntax.unquote(self.value.removeprefix("@"))
        self.qualifiers = found[2].split()
        self.is_definition = not {"external", "extern_weak"} & set(self.qualifiers)
        self._keyword, self._rest = text[found.end(2) : found.end()], text[found.end() :]

    def __str__(self) -> str:
        return " ".join([self.value, "=", *self.qualifiers, self._keyword + self._rest])

    @property
    def is_shared(self) -> bool:
        """Is it in CUDA's shared memory?"""
        return "addrspace(3)" in self.qualifiers

    @property
    def is_external(self) -> bool:
        return "external" in self.qualifiers

    @property
    def type(self) -> str:
        return syntax.take_type(split(self._rest)[0])[0]

    @property
    def align(self) -> int | None:
        found = GLOBAL_ALIGN.search(self._rest)
        return int(found[1]) if found else None

    def set_align(self, align: int) -> None:
        self._rest, count = GLOBAL_ALIGN.subn(f", align {align}", self._rest)
        if not count:
            raise unreadable(str(self))

    def pad(self, size: int) -> None:
        """Put this many zero bytes after a variable that the module defines."""
        first, *others = split(self._rest)
        padding = f"[{size} x i8]"
        padded = f"{{ {self.type}, {padding} }} {{ {first}, {padding} zeroinitializer }}"
        self._rest = ", ".join([padded, *others])

    @property
    def string(self) -> str:
        """Of a string constant."""
        found = C_STRING.match(self._rest)
        if not found:
            raise unreadable(str(self))
        return syntax.unquote(found[1]).removesuffix("\0")

    def set_string(self, text: str) -> None:
        data = text.encode() + b"\0"
        constant = f"[{len(data)} x i8] c{syntax.quote(data)}"
        self._rest = C_STRING.sub(lambda _: constant, self._rest, count=1)

    def attachment(self, kind: str) -> str | None:
        return syntax.attachment(self._rest, kind)


class AttributeGroup:
    """Attributes that several functions or calls share, under a key such as "#0"."""

    def __init__(self, text: str) -> None:
        found = ATTRIBUTE_GROUP.fullmatch(text)
        if not found:
            raise unreadable(text)
        self.key, self._attributes = found.groups()

    def __str__(self) -> str:
        return f"attributes {self.key} = {{ {self._attributes} }}"

    @property
    def attributes(self) -> list[str]:
        return split(self._attributes, " ")

    def discard(self, attribute: str) -> None:
        if attribute in self._attributes:
            self._attributes = " ".join(each for each in self.attributes if each != attribute)


class Module:
    def __init__(self, text: str) -> None:
        self.globals: list[Global] = []
        self.functions: list[Function] = []
        self.attribute_groups: list[AttributeGroup] = []
        # All of those in order, among the lines that no pass needs: types, comments and so on.
        self._parts: list[Global | Function | AttributeGroup | str] = []
        code, start, metadata = text.partition("\n!")
        self.metadata = Metadata(start + metadata)
        self.add(code)

    def __str__(self) -> str:
        return "\n".join(map(str, self._parts)) + str(self.metadata)

    def add(self, code: str) -> None:
        """Add globals, functions and attribute groups after those that are there."""
        start = 0
        while start <= len(code):
            if code.startswith("define ", start):
                end = code.find("\n}", start)
                if end < 0:
                    raise unreadable(code[start:])
                end += len("\n}")
            elif (end := code.find("\n", start)) < 0:
                end = len(code)
            self._parts.append(self._read(code[start:end]))
            start = end + 1

    def _read(self, text: str) -> Global | Function | AttributeGroup | str:
        if text.startswith(("define ", "declare ")):
            self.functions.append(Function(text))
            return self.functions[-1]
        if text.startswith("@"):
            self.globals.append(Global(text))
            return self.globals[-1]
        if text.startswith("attributes "):
            self.attribute_groups.append(AttributeGroup(text))
            return self.attribute_groups[-1]
        return text

    @property
    def symbols(self) -> list[Symbol]:
        return [*self.globals, *self.functions]

    def renamed(self, new_names: dict[str, str]) -> "Module":
        """A copy in which these functions and globals have other names."""

        def rename(found: re.Match[str]) -> str:
            name = new_names.get(syntax.unquote(found[2])) if found[1] else None
            return found[1] + syntax.quote(name.encode()) if name else found[0]

        return Module(STRING_OR_SYMBOL.sub(rename, str(self))) if new_names else self

    @property
    def definitions(self) -> list[Function]:
        return [function for function in self.functions if function.is_definition]

    @property
    def declarations(self) -> list[Function]:
        return [function for function in self.functions if not function.is_definition]

    def set_debug_level(self, emission_kind: str) -> None:
        """How much of the debug information, if there is any, goes into the generated code."""
        if "!llvm.dbg.cu" in self.metadata:
            for unit in self.metadata.members("!llvm.dbg.cu"):
                self.metadata.set_field(unit, "emissionKind", emission_kind)
