"""Refuses macros that multiply each other, before the compiler spends minutes and gigabytes on them."""

import re

from course.cuda import scanning
from course.cuda.source import Source
from course.errors import CompileError

MAX_TOKENS = 3_000_000  # more than a source of the largest size can hold as it stands
DEFINITION = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\n|.)*)")
TOKEN = re.compile(r"\w+|\S")


def check_macros(source: Source) -> None:
    """This counts what each macro would become, without making it. The memory cap stops the rest."""
    bodies = {name: TOKEN.findall(body) for name, body in DEFINITION.findall(source.text)}
    sizes: dict[str, int] = {}
    for name in [*bodies, *reversed(bodies)]:  # a macro may use earlier ones, or later ones
        size = sum(1 if word == name else sizes.get(word, 1) for word in bodies[name])
        sizes[name] = min(size, MAX_TOKENS + 1)
    if max(sizes.values(), default=0) < 1000:
        return
    total = 0
    for token in scanning.tokens(source):
        total += sizes.get(token.text, 1)
        if total > MAX_TOKENS:
            reason = (
                f"With `{token.text}`, the macros expand to over the limit of {MAX_TOKENS:,} "
                "words and signs. Use a loop or a function."
            )
            raise CompileError(reason, file=source.name, line=token.line)
