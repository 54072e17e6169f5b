"""The steps that most kernels need. Each takes Numba a moment, so a warm-up builds them ahead of need."""

from course.simulator import program
from course.simulator.steps import Step, calculate, compare, convert

# By the type of their operands
CALCULATIONS = {
    "s32": ("add", "sub", "mul.lo", "mad.lo", "div"),
    "s64": ("add", "mad.lo"),
    "u32": ("add", "shr", "bfe"),
    "b32": ("and", "or"),
    "b64": ("mov", "and", "or"),
    "pred": ("and", "or"),
    "f32": ("add", "sub", "mul", "fma"),
    "f64": ("add", "mul", "fma"),
}
COMPARISONS = {
    "s32": ("lt", "le", "gt", "ge", "eq"),
    "u32": ("lt", "gt", "ge", "eq"),
    "b32": ("eq", "ne"),
    "f32": ("neu",),
}
CONVERSIONS = [("s64", "s32"), ("u64", "u32"), ("u32", "u64"), ("u32", "u16"), ("f16", "f32")]
OF_MIXED_TYPES = [
    ("mul.wide", ("s64", "s32", "s32")),
    ("mul.wide", ("u64", "u32", "u32")),
    ("shl", ("b32", "b32", "u32")),
    ("shl", ("b64", "b64", "u32")),
    ("shr", ("s32", "s32", "u32")),
    ("shr", ("u64", "u64", "u32")),
    ("selp", ("b64", "b64", "b64", "b64")),
    ("tf32", ("b32", "b32")),
]


def usual_steps() -> list[Step]:
    def arithmetic(name: str, kind: str) -> Step:
        operands = {"mov": 1, "mad.lo": 3, "fma": 3, "bfe": 3}.get(name, 2)
        return calculate(name, kind, "", *[""] * operands)

    return [
        *(arithmetic(name, kind) for kind, names in CALCULATIONS.items() for name in names),
        *(compare(test, kind, "", "", "") for kind, tests in COMPARISONS.items() for test in tests),
        *(convert(result, source, "", "") for result, source in CONVERSIONS),
        *(Step(name, types=types) for name, types in OF_MIXED_TYPES),
        *(Step(name) for name in program.FUNCTIONS),
    ]


def build_usual_steps() -> None:
    for step in usual_steps():
        program.compiled(step.name, step.types, step.atomic)
