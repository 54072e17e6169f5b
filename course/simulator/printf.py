"""A kernel's printf."""

import re
import struct
from collections.abc import Callable

CONVERSION = re.compile(
    r"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|L)?([diuoxXcsfFeEgGaAp%])"
)
MAX_STRING = 4096

Reader = Callable[[int, int], bytes]  # (address, size) to bytes


def string(read: Reader, address: int) -> str:
    return read(address, MAX_STRING).partition(b"\0")[0].decode(errors="replace")


def format_call(read: Reader, template: int, arguments: int) -> tuple[str, int]:
    """The text, and how many arguments it used. They lie in memory, each at its own alignment."""
    used = 0

    def take(code: str) -> int | float:
        nonlocal arguments, used
        size = struct.calcsize(code)
        arguments += -arguments % size  # the padding up to a multiple of its size
        value: int | float = struct.unpack(code, read(arguments, size).ljust(size, b"\0"))[0]
        arguments += size
        used += 1
        return value

    def convert(found: re.Match[str]) -> str:
        flags, width, precision, length, kind = found.groups()
        if kind == "%":
            return "%"
        width, precision = (str(take("i")) if n == "*" else n for n in (width, precision))
        if any(abs(int(n or 0)) > MAX_STRING for n in (width, precision)):
            width = precision = ""
        spec = f"%{flags}{width}"
        if precision is not None and not precision.startswith("-"):
            spec += f".{precision}"
        if kind == "s":
            address = int(take("Q"))
            return f"{spec}s" % (string(read, address) if address else "(null)")
        if kind == "p":
            return f"%{flags}{width}s" % hex(int(take("Q")))
        if kind in "aA":
            text = re.sub(r"\.?0*p", "p", float(take("d")).hex())
            return f"%{flags}{width}s" % (text.upper() if kind == "A" else text)
        if kind in "fFeEgG":
            return f"{spec}{kind}" % take("d")
        if kind == "c":
            return f"{spec}c" % (int(take("I")) % 256)
        bits = {"hh": 8, "h": 16, None: 32}.get(length, 64)
        value = int(take("Q" if bits == 64 else "I")) % 2**bits
        if kind in "di" and value >= 2 ** (bits - 1):
            value -= 2**bits
        return str(f"{spec}{kind}" % value).replace("0o", "0")

    return CONVERSION.sub(convert, string(read, template)), used
