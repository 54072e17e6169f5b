"""Works out how to call a learner's matrix product: which parameter is which, and in what storage order."""

import itertools
import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course.cuda.debuginfo import Variable
from course.device.arrays import unwritten
from course.device.launch import MAX_SHARED_BYTES, Launch
from course.errors import CourseError
from course.simulator.device import simulate

MAX_ELEMENTS = 2**20  # in one matrix


@dataclass(frozen=True)
class ProductCall:
    launch: Launch
    roles: tuple[str, ...]  # for each parameter: a, b, c, m, n or k
    arguments: list[Any]
    is_column_major: bool
    is_right: bool = False  # every element of C came out as A·B

    def name_of(self, role: str) -> str:
        return self.launch.kernel.parameters[self.roles.index(role)].name

    def __str__(self) -> str:
        parts = []
        for role, value in zip(self.roles, self.arguments, strict=True):
            name, meaning = self.name_of(role), " by ".join(map(str, np.shape(value) or [value]))
            which = (
                ""
                if role_by_name(name) == role
                else f" ({role.upper() if np.ndim(value) else role})"
            )
            parts.append(f"`{name}`{which} is {meaning}")
        return f"{'; '.join(parts)}; {'column' if self.is_column_major else 'row'}-major"


def role_by_name(name: str) -> str:
    """`d_A`, `matB` and `M` each end in, or start with, their letter. Gives "" for other names."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]", name)
    letters = [word.lower() for word in words if word.lower() in set("abcmnk")]
    return letters[0] if len(letters) == 1 else ""


def role_orders(parameters: Sequence[Variable], roles: str) -> list[tuple[str, ...]]:
    """The ways to hand out the roles. Those that agree best with names and `const` come first."""
    named = tuple(role_by_name(each.name) for each in parameters)
    if roles == "abc" and sorted(named) == list(
        roles
    ):  # some books have C as m by k, but never as A
        return [named]

    def doubts(order: tuple[str, ...]) -> tuple[bool, int]:
        output = parameters[order.index("c")].type.target if "c" in order else None
        agreed = sum(
            role_by_name(p.name) == role for p, role in zip(parameters, order, strict=True)
        )
        return bool(output and output.const), -agreed

    return sorted(itertools.permutations(roles), key=doubts)


def possible_calls(launch: Launch, sizes: dict[str, int]) -> Iterator[ProductCall]:
    parameters = launch.kernel.parameters
    pointers = [each for each in parameters if each.type.target and each.type.target.dtype]
    integers = [
        each for each in parameters if not each.type.target and str(each.type.dtype)[0] in "iu"
    ]
    if (len(pointers), len(integers), len(parameters)) != (3, 3, 6):
        raise CourseError(
            "This picture needs a kernel that takes three matrices and three sizes, and this one is "
            f"{launch.kernel.declaration}. course.debug can step through any kernel."
        )
    shapes = {"a": ("m", "k"), "b": ("k", "n"), "c": ("m", "n")}

    def value_for(parameter: Variable, role: str, order: str) -> Any:
        if not parameter.type.target:
            return sizes[role]
        shape, dtype = tuple(sizes[side] for side in shapes[role]), parameter.type.target.dtype
        if role == "c":
            return unwritten(math.prod(shape), dtype).reshape(
                shape, order="F" if order == "F" else "C"
            )
        # Never zero, which the picture keeps for padding, and small enough to be exact in any type.
        numbers = np.random.default_rng(ord(role)).choice([-2, -1, 1, 2], shape).astype(dtype)
        return np.asfortranarray(numbers) if order == "F" else numbers

    orders = itertools.product("CF", role_orders(pointers, "abc"), role_orders(integers, "mnk"))
    for order, matrices, numbers in orders:
        remaining = {True: iter(matrices), False: iter(numbers)}
        roles = tuple(next(remaining[each.type.target is not None]) for each in parameters)
        values = [
            value_for(each, role, order) for each, role in zip(parameters, roles, strict=True)
        ]
        yield ProductCall(launch, roles, values, is_column_major=order == "F")


def share_right(call: ProductCall) -> float:
    """Of the elements of C."""
    arguments = [value.copy("K") if np.ndim(value) else value for value in call.arguments]
    simulate(call.launch, arguments)
    a, b, c = (np.asarray(arguments[call.roles.index(role)]) for role in "abc")
    return float(np.mean(c == (a.astype(complex) @ b).real.astype(c.dtype)))


def with_shared_memory(launch: Launch) -> Launch:
    """An `extern __shared__` array that was given no size gets all that there is."""
    data = [
        launch.module.ptx.data[name]
        for name in launch.module.ptx.entries[launch.kernel.symbol].symbols
    ]
    if launch.shared_bytes or not any(each.dynamic for each in data):
        return launch
    static = sum(each.size for each in data if each.space == "shared")
    return replace(launch, shared_bytes=max(MAX_SHARED_BYTES - static, 0) // 16 * 16)


def find_call(launch: Launch, m: int, n: int, k: int) -> ProductCall:
    """The call that gives A·B. For a wrong kernel, the one that its parameters' names suggest."""
    try:
        sizes = {"m": operator.index(m), "n": operator.index(n), "k": operator.index(k)}
    except TypeError:
        raise CourseError(f"m, n and k are whole numbers, not {m!r}, {n!r} and {k!r}.") from None
    if min(m, n, k) < 1 or max(m * k, k * n, m * n) > MAX_ELEMENTS:
        raise CourseError(
            f"Each matrix needs from 1 to {MAX_ELEMENTS:,} elements for this picture."
        )
    launch = with_shared_memory(launch)
    if refusal := launch.refusal():
        raise CourseError(refusal.sentence())
    scored = []
    for call in possible_calls(launch, sizes):
        if (share := share_right(call)) == 1:
            return replace(call, is_right=True)
        scored.append((share, call))
    # A few elements match by chance, so it takes a good part of C to overrule the names.
    share, best = max(scored, key=lambda each: each[0])
    return best if share > 0.5 else scored[0][1]
