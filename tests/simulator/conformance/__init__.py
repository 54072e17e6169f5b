"""Launches whose results were recorded on a GPU. `python -m tests.recorders.kernels` records them again."""

import hashlib
import random
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from course.checking.notebook import read_answers
from course.cuda.compiler import compile_module
from course.cuda.source import Source
from course.device.launch import Launch, dim3
from course.system import material
from tests.built_in import COURSE
from tests.simulator.conformance import random_kernels

HERE = Path(__file__).parent
N = 240
RANDOM_KERNELS = 300


@dataclass
class Sample:
    source: Source
    kernel: str
    grid: object
    block: object
    make_arguments: object
    shared_bytes: int = 0

    def launch(self):
        module = compile_module(self.source)
        sizes = dim3(self.grid), dim3(self.block)
        return Launch(module, module.kernel(self.kernel), *sizes, self.shared_bytes)

    def arguments(self):
        return self.make_arguments(self.launch().kernel)


def source(path):
    return Source(path.read_text(encoding="utf-8"), path.name, flags=(f"-I{HERE}",))


def inputs(dtype, count, edges=True):
    """From Python's generator, whose stream is the same in every version."""
    rng, dtype = random.Random(count), np.dtype(dtype)
    if dtype.kind == "f":
        values = np.array(
            [(rng.random() - 0.5) * 2.0 ** int(rng.random() * 12 - 4) for _ in range(count)], dtype
        )
        info = np.finfo(dtype)
        special = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, info.max, info.tiny, 0.5, -2.5, 1.5]
        special += [info.smallest_subnormal, -info.tiny / 3, 1 + info.eps]
    else:
        values = np.array(
            [int(rng.random() * 256) for _ in range(count * dtype.itemsize)], "u1"
        ).view(dtype)
        top = 1 << 8 * dtype.itemsize - 1
        special = [0, 1, -1, 2, -2, 7, -7, 31, 32, 64, top, top - 1, top + 1, top >> 1, 100]
        special = np.array([n % (2 * top) for n in special], f"u{dtype.itemsize}").view(dtype)
    if edges:
        values[:15] = special
    return values


def harness_arguments(kernel):
    x, out = (parameter.type.target.dtype for parameter in kernel.parameters)
    return [inputs(x, 10 * N), np.zeros(16 * N, out)]


def floats(*counts):
    return [inputs("f4", count, edges=False) for count in counts]


def lesson_samples():
    def solution(name):
        return source(next(material.SOLUTIONS.glob(f"*/{name}.cu")))

    def product(_):
        return [*floats(5000, 15000), np.zeros(7500, "f4"), 50, 150, 100]

    notebook = COURSE.notebooks["05-tiled-kernels"]
    starter = next(
        answer.source for answer in read_answers(notebook) if answer.exercise == "tiled-edges"
    )
    tile = (16, 16)
    return {
        "square": Sample(source(material.KERNELS / "tiled_square.cu"), "tiled_square", (4, 4), tile, lambda _: [*floats(4096, 4097, 4096), 64]),
        "first-try": Sample(starter, "matmul", (9, 6), tile, product),
        "tiled-guards": Sample(solution("tiled-guards"), "fetch_tiles", 1, tile, lambda _: [*floats(5000, 15000, 256, 256), 50, 150, 100, 9, 3, 6]),
        "tiled-padding": Sample(solution("tiled-padding"), "dot", 1, 16, lambda _: [*floats(100, 101, 1), 100]),
        "tiled-barriers": Sample(solution("tiled-barriers"), "matvec", 3, 64, lambda _: [*floats(15000, 100, 150), 150, 100]),
        "tiled-edges": Sample(solution("tiled-edges"), "matmul", (10, 4), tile, product),
        "tiled-loads": Sample(solution("tiled-loads"), "matmul", (5, 2), tile, product),
    }  # fmt: skip


def pattern_samples():
    patterns = [(1, 1), (2, 1), (3, 1), (8, 1), (32, 1), (1, 2), (4, 2), (8, 4), (16, 8), (1, 32)]
    return {
        f"{name}-{stride}-{group}": Sample(
            source(HERE / "counters.cu"), name, 1, 64,
            lambda _, t=dtype, s=stride, g=group: [np.ones(8192, t), np.zeros(8192, t), s, g],
        )
        for name, dtype in {"floats": "f4", "doubles": "f8", "quads": "f4", "shorts": "i2"}.items()
        for stride, group in patterns
    }  # fmt: skip


def mma_inputs(dtype, count, seed):
    """Bits for 96 warps. Each has its own range of exponents, and some have zeros or infinities."""
    rng, info = random.Random(seed), np.finfo(dtype)
    low, high = info.minexp - info.nmant, info.maxexp
    ranges = [
        (0, 1),
        (-3, 3),
        (-12, 12),
        (low, low + 14),
        (low // 2 - 4, low // 2 + 8),
        (low, high),
    ]
    values = []
    for warp in range(96):
        least, most = ranges[int(rng.random() * 6) if warp >= 48 else warp % 6]
        for _ in range(32 * count):
            value = (1 + rng.random()) * 2.0 ** (least + int(rng.random() * (most - least)))
            value *= 1 if warp % 5 == 0 or rng.random() < 0.5 else -1
            odd = rng.random()
            value *= 0 if odd < [0, 0, 0.5, 1][warp // 6 % 4] and (seed != 1 or odd < 0.9) else 1
            values.append(value * (np.inf if warp % 7 == 0 and odd > 0.98 else 1))
    with np.errstate(all="ignore"):
        return np.array(values, dtype).view("u4")


def warp_samples():
    text = source(HERE / "tensor.cu")

    def operands(kernel):
        kind, packed = ("f2", 2) if "f16" in kernel.name else ("f4", 1)
        a, b = mma_inputs(kind, 4 * packed, 1), mma_inputs(kind, 2 * packed, 2)
        return [a, b, mma_inputs("f4", 4, 3).view("f4"), np.zeros(96 * 128, "f4")]

    def rows(stride, group):
        return lambda _: [inputs("u4", 2048), np.zeros(256, "u4"), stride, group]

    return {
        **{name: Sample(text, name, 48, 64, operands) for name in re.findall(r"(?m)^MMA\((\w+)", text.text)},
        **{
            f"{name}-{stride}-{group}": Sample(text, name, 1, 64, rows(stride, group))
            for name in re.findall(r"(?m)^LDMATRIX\((\w+)", text.text)
            for stride, group in ([(3, 1)] if "trans" in name else [(1, 1), (2, 1), (8, 1), (4, 2), (8, 8)])
        },
        "to_tf32": Sample(text, "to_tf32", 4, 64, lambda _: [inputs("f4", 256), np.zeros(512, "u4")]),
        "copies": Sample(text, "copies", 1, 64, lambda _: [inputs("u4", 768), np.zeros(1600, "u4")]),
    }  # fmt: skip


BITS = (
    lesson_samples()
    | warp_samples()
    | {
        name: Sample(source(path), name, 3, (40, 2), harness_arguments, 640)
        for path in sorted(HERE.glob("*.cu"))
        for name in re.findall(r"(?m)^KERNEL\((\w+)", source(path).text)
    }
)
COUNTS = lesson_samples() | pattern_samples()
COUNTS |= {name: sample for name, sample in BITS.items() if name.startswith("ldmatrix")}


def outputs(sample, arguments):
    """The arrays that the kernel may write, joined."""
    parameters = sample.launch().kernel.parameters
    writable = [
        a
        for p, a in zip(parameters, arguments, strict=True)
        if p.type.target and not p.type.target.const
    ]
    return np.concatenate(writable)


def random_sample(seed):
    def arguments(_):
        return [inputs("u4", 512), np.zeros(9 * 128, "u4")]

    return Sample(Source(random_kernels.text(seed)), "random_kernel", 2, 64, arguments)


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()[:12]
