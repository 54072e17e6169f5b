"""Makes each small slip that a learner could make in a CUDA solution, one at a time."""

import re
from collections.abc import Iterator
from itertools import combinations

Edit = tuple[int, int, str]  # the span to replace, and its new text

OPERAND = r"\w+(?: [-+*/%] \w+)*"
COMPARISON = rf"{OPERAND} (?:[<>]=?|[=!]=) {OPERAND}"
REWRITES = [
    (r"\b(__syncthreads|__syncwarp|__pipeline_wait_prior|cuda\w+Synchronize)\(\w*\);", ";"),
    (r" < ", " <= "),
    (r" >= ", " > "),
    (r" <= ", " - 1 <= "),
    (rf"{COMPARISON} (&&|\|\|) ", ""),
    (rf" (&&|\|\|) {COMPARISON}", ""),
    (r"if \(.*\) return\b.*;", ";"),
    (r"if \([^()]*\)(?! return)", "if (true)"),
    (r"\[([^][]+)\]\[([^][]+)\]", r"[\2][\1]"),
    (r"(threadIdx|blockIdx)\.x", r"\1.y"),
    (r"(threadIdx|blockIdx)\.y", r"\1.x"),
    (r"\* ([A-Z]+) \+", r"* (\1 + 1) +"),  # the width of a tile
    (r"\], (\d+)\);", r"], \1 + 1);"),
]
AXES = [("threadIdx.x", "threadIdx.y"), ("blockIdx.x", "blockIdx.y")]
PAIRS = [("row", "col"), ("rows", "cols"), ("tx", "ty"), ("top", "left"), *combinations("mnk", 2)]
SIZE = r"\b(?:[mnk]|ld[abc]?|rows|cols|columns|height|width|count|batch|inputs|outputs)\b"
FUNCTION = r"(?ms)^\w[^\n;]*\(.*?^\}"


def code_of(text: str) -> str:
    """The text with its comments and strings blanked, so that positions still agree."""
    return re.sub(r'//.*|".*?"', lambda match: " " * len(match[0]), text)


def rewrites(code: str) -> Iterator[list[Edit]]:
    for pattern, new in REWRITES:
        for match in re.finditer(pattern, code):
            yield [(*match.span(), match.expand(new))]


def swap(code: str, span: tuple[int, int], one: str, other: str) -> list[Edit]:
    found = list(re.compile(rf"\b({one}|{other})\b").finditer(code, *span))
    edits = [(*match.span(), other if match[0] == one else one) for match in found]
    return edits if len({match[0] for match in found}) == 2 else []


def swaps(code: str) -> Iterator[list[Edit]]:
    """Two axes change places everywhere, or two names in one statement, index or argument list."""
    for axes in AXES:
        yield swap(code, (0, len(code)), *axes)
    for part in (r"[^;{}]+;", r"\[[^][]*\]", r"\([^()]*\)(?! \{)", r"\b[mnk], [mnk], [mnk]\b(?=,)"):
        for match in re.finditer(part, code):
            for pair in PAIRS:
                yield swap(code, match.span(), *pair)


def wrong_sizes(code: str) -> Iterator[list[Edit]]:
    """A size that scales an index, or that a call is given, becomes another size or one more."""
    places = rf"(?<=[*%/] ){SIZE}|{SIZE}(?= \*)|(?:(?<=[,(] )|(?<=  )|(?<=\()){SIZE}(?=[,)])"
    for function in re.finditer(FUNCTION, code):
        sizes = sorted(set(re.findall(SIZE, function[0])))
        for match in re.compile(places).finditer(code, *function.span()):
            for new in (*sizes, f"({match[0]} + 1)"):
                yield [(*match.span(), new)]


def in_order(line: str) -> str:
    """With the factors of each product sorted, since `k * m` for `m * k` is no slip."""
    product = r"(?<![%/] )\b\w+(?: \* \w+)+"
    return re.sub(product, lambda match: " * ".join(sorted(match[0].split(" * "))), line)


def mutants(text: str) -> dict[str, str]:
    """Each mutant's text, by a name that is the lines it changes, with their numbers."""
    code, found = code_of(text), {}
    for edits in (*rewrites(code), *swaps(code), *wrong_sizes(code)):
        mutant = text
        for start, end, new in reversed(edits):
            mutant = mutant[:start] + new + mutant[end:]
        lines = enumerate(zip(code.split("\n"), code_of(mutant).split("\n"), strict=True), 1)
        changed = [
            f"{n}: {new.strip()}" for n, (old, new) in lines if in_order(new) != in_order(old)
        ]
        if changed:
            found[" ".join(changed)] = mutant
    return found
