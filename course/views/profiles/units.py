"""Amounts as people read them. An estimate deserves two or three digits at most."""


def rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.10g}"


def duration(seconds: float) -> str:
    unit, size = next(
        (each for each in (("s", 1), ("ms", 1e-3)) if seconds >= each[1]), ("µs", 1e-6)
    )
    return f"{rounded(seconds / size)} {unit}"


def flop_rate(rate: float) -> str:
    return f"{rounded(rate / 1e12)} TFLOP/s" if rate >= 1e11 else f"{rounded(rate / 1e9)} GFLOP/s"


def byte_rate(rate: float) -> str:
    return f"{rounded(rate / 1e9)} GB/s"


def large(number: float, units: tuple[str, ...] = ("", " thousand", " million", " billion")) -> str:
    power = max(power for power in range(len(units)) if not power or number >= 1000**power)
    return rounded(number / 1000**power) + units[power]


def size(count: float) -> str:
    return large(count, (" bytes", " kB", " MB", " GB"))


def percent(fraction: float) -> str:
    return "under 1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def counted(number: int, noun: str, ending: str = "s") -> str:
    return f"{number:,} {noun}{ending if number != 1 else ''}"
