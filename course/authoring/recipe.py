"""Makes a simple exercise's cases from its signature, its rules for sizes and its reference."""

import inspect
import keyword
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course.authoring import rounding
from course.authoring.inputs import READABLE, matrix
from course.authoring.sizes import sizes_for_cases
from course.checking.exercise import RESULT, Budget, Case, Expected
from course.device.arrays import unwritten
from course.device.launch import dim3
from course.errors import CourseError
from course.system.words import amount

MAX_ELEMENTS = 2**24
Function = Callable[..., Any]


def call_by_name(function: Function, what: str, known: Mapping[str, Any]) -> Any:
    """An author's function names what it wants, in any order."""
    if isinstance(function, np.ufunc):
        raise CourseError(f"{what} must name what it wants, as in `lambda x: np.exp(x)`.")
    wanted = inspect.signature(function).parameters.values()
    if any(each.kind == each.VAR_KEYWORD for each in wanted):
        return function(**known)
    known = {
        f"{name}_" if keyword.iskeyword(name) else name: value for name, value in known.items()
    }
    for each in wanted:
        if each.name not in known and each.default is each.empty:
            raise CourseError(f"{what} asks for `{each.name}`, and can have {', '.join(known)}.")
    return function(**{each.name: known[each.name] for each in wanted if each.name in known})


def random_array(rng: np.random.Generator, shape: Any, dtype: np.dtype[Any]) -> np.ndarray:
    sides = [int(side) for side in np.atleast_1d(shape)]
    if math.prod(sides) > MAX_ELEMENTS:
        raise CourseError(
            f"the shape {tuple(sides)} is over the limit of {MAX_ELEMENTS:,} elements."
        )
    if dtype.kind == "c":
        return np.asarray(matrix(rng, *sides) + 1j * matrix(rng, *sides), dtype)
    if dtype.kind == "f":
        return matrix(rng, *sides, dtype=dtype)
    if dtype.kind == "b":
        return rng.random(sides) < 0.5
    has_signs = dtype.kind == "i" and math.prod(sides) > READABLE
    return np.asarray(
        rng.integers(1, 10, sides) * rng.choice([-1, 1] if has_signs else [1], sides), dtype
    )


def is_shape(value: Any) -> bool:
    sides = value if isinstance(value, tuple) else (value,)
    return all(isinstance(side, int | np.integer) for side in sides)


def fitted(name: str, chosen: Any, usual: Any) -> Any:
    """An input that a case writes out, in the shape that its sizes give it."""
    if usual is None or not isinstance(chosen, list | np.ndarray) or isinstance(usual, list):
        return chosen
    shape = tuple(np.atleast_1d(usual).tolist()) if is_shape(usual) else np.shape(usual)
    if np.size(chosen) != math.prod(shape):
        raise CourseError(
            f"a case gives `{name}` {amount(np.size(chosen), 'element')}, and sizes for the shape {shape}."
        )
    return np.reshape(chosen, shape)


@dataclass(frozen=True)
class Recipe:
    is_python: bool
    dtypes: Mapping[str, np.dtype[Any] | None]  # of each parameter, in order; None in Python
    pointers: Sequence[str]
    writable: Sequence[str]  # the pointers that are not const
    returns: np.dtype[Any] | None
    allowed: Mapping[str, Sequence[int]]  # the values of each size
    derived: Mapping[str, Function]  # the sizes that follow from those
    inputs: Function
    reference: Function
    launch: Function | None
    on_device: Sequence[str]
    budgets: Function
    usual_budgets: Sequence[Budget]
    tolerance: float | None

    def type_of(self, name: str) -> np.dtype[Any]:
        dtype = self.dtypes.get(name, self.returns)
        return np.dtype(float) if dtype is None else dtype

    def cases(self, more: Sequence[Mapping[str, Any]], rng: np.random.Generator) -> list[Case]:
        plans = sizes_for_cases(self.allowed, rng)
        cases = [self.case(sizes, rng) for sizes in plans]
        if self.pointers:  # a maximum that starts from 0 is right on any other input
            cases.insert(1, self.case(plans[0], rng, is_negative=True))
        return cases + self.written_cases(more, rng)

    def written_cases(
        self, given: Sequence[Mapping[str, Any]], rng: np.random.Generator
    ) -> list[Case]:
        return [self.case(each, rng) for each in given]

    def case(
        self, given: Mapping[str, Any], rng: np.random.Generator, is_negative: bool = False
    ) -> Case:
        """`given` has each size, and may have inputs."""
        sizes = {name: given[name] for name in self.allowed}
        for name, rule in self.derived.items():
            sizes[name] = given.get(name) or call_by_name(rule, f"the rule for `{name}`", sizes)
        values = sizes | self.make_inputs(sizes, given, rng, is_negative)
        expected = self.expect(values)
        for name in (each for each in self.pointers if each not in values):
            values[name] = unwritten(expected[name].value.shape, self.dtypes[name])

        words = [f"{name} = {size}" for name, size in sizes.items()]
        words += [f"a chosen {name}" for name in given if name not in sizes]
        words += ["with negative numbers"] if is_negative else []
        launch = self.launch_for(values)
        if launch:
            words.append(f"launched as <<<{', '.join(map(str, launch))}>>>")
        budgets = call_by_name(self.budgets, "`budgets`", values)
        if not isinstance(budgets, list | tuple):
            raise CourseError("`budgets` must give a list of Budget.")
        has_work = all(np.size(values[name]) for name in self.pointers) and all(sizes.values())
        return Case(
            ", ".join(words) or "random inputs",
            {name: values[name] for name in self.dtypes},
            expected,
            **dict(zip(("grid", "block", "shared_bytes"), launch, strict=False)),
            on_device=self.on_device,
            budgets=[
                *budgets,
                *(each for each in self.usual_budgets if has_work or not each.least),
            ],
            facts=sizes,
        )

    def launch_for(self, values: Mapping[str, Any]) -> tuple[Any, ...]:
        if not self.launch:
            return ()
        launch = call_by_name(self.launch, "`launch`", values)
        if not isinstance(launch, tuple | list) or len(launch) not in (2, 3):
            raise CourseError(
                "`launch` must give (grid, block), or (grid, block, bytes of shared memory)."
            )
        for each in launch:
            dim3(each)
        if min(dim3(launch[0]) + dim3(launch[1])) < 1:
            raise CourseError(
                f"`launch` gives {tuple(launch)}, which a GPU refuses. For a size of 0, use max(1, ...)."
            )
        return tuple(launch)

    def make_inputs(
        self,
        sizes: Mapping[str, int],
        given: Mapping[str, Any],
        rng: np.random.Generator,
        is_negative: bool,
    ) -> dict[str, Any]:
        described = call_by_name(self.inputs, "`inputs`", {**sizes, "rng": rng})
        if not isinstance(described, dict):
            raise CourseError('`inputs` must give a dict, such as {"a": (m, n), "x": n}.')
        for name in [each for each in given if each not in sizes]:
            described[name] = fitted(name, given[name], described.get(name))
        if unknown := [name for name in described if name not in self.dtypes]:
            raise CourseError(f"`{unknown[0]}` is an input, but is not in the signature.")
        inputs: dict[str, Any] = {}
        for name, dtype in self.dtypes.items():
            is_array = name in self.pointers or self.is_python
            if name in described and is_array and is_shape(described[name]):
                inputs[name] = random_array(rng, described[name], self.type_of(name))
                if is_negative and inputs[name].dtype.kind in "fi":
                    inputs[name] = -abs(inputs[name])
            elif name in described and name in self.pointers:
                inputs[name] = np.array(described[name], dtype, ndmin=1)
            elif name in described:
                value = described[name]
                inputs[name] = value if dtype is None else np.array(value, dtype).item()
            elif name in sizes or name in self.writable:
                continue
            elif not is_array and dtype is not None and dtype.kind == "f":
                inputs[name] = float(rng.choice([-2.5, -0.75, 1.5, 3.25]))
            else:
                raise CourseError(f"`{name}` is in the signature, but not in `sizes` or `inputs`.")
        return inputs

    def outputs(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """What the reference gives, by name."""
        result = call_by_name(self.reference, "the reference", values)
        fresh = [name for name in self.pointers if name not in values]
        names = fresh + ([RESULT] if self.returns is not None else []) or list(self.writable)
        if not isinstance(result, dict):
            if len(names) != 1 or result is None:
                raise CourseError(
                    f"the reference must return the output, or a dict of the outputs {names}."
                )
            result = {names[0]: result}
        possible = [*self.dtypes, *([RESULT] if self.returns is not None else [])]
        if not set(fresh) <= result.keys() <= set(possible):
            raise CourseError(f"the reference gives {list(result)}, and the outputs are {names}.")
        return {name: self.shaped(name, value, values) for name, value in result.items()}

    def shaped(self, name: str, value: Any, values: Mapping[str, Any]) -> Any:
        if name not in self.pointers:
            return value
        array = np.atleast_1d(value)
        is_in_place = name in values and array.size == values[name].size
        return array.reshape(values[name].shape) if is_in_place else array

    def expect(self, values: Mapping[str, Any]) -> dict[str, Expected]:
        def flat_outputs(arguments: Mapping[str, Any]) -> dict[tuple[str, int], Any]:
            """A Python function may return a tuple, whose parts need not be alike."""
            return {
                (name, index): np.asarray(part)
                for name, value in self.outputs(arguments).items()
                for index, part in enumerate(value if isinstance(value, tuple | list) else [value])
            }

        def wide() -> dict[str, Any]:
            return {name: rounding.widened(value) for name, value in values.items()}

        with np.errstate(all="ignore"):
            outputs, parts = self.outputs(wide()), flat_outputs(wide())
            moves = rounding.sensitivities(flat_outputs, values, parts)
        if any(np.isnan(parts[key]).any() for key in moves):
            raise CourseError("the reference gives NaN. Give `inputs` arrays that it can take.")

        expected = {}
        for name, value in outputs.items():
            dtype = self.type_of(name)
            limits = [
                rounding.tolerance(parts[key], moves[key], dtype, list(values.values()))
                for key in moves
                if key[0] == name and dtype.kind in "fc"
            ]
            if self.tolerance is not None:
                limit = self.tolerance
            elif isinstance(value, np.ndarray) and limits:
                limit = limits[0]
            else:  # one for all the parts of a tuple
                limit = max((float(np.max(each, initial=0)) for each in limits), default=0)
            expected[name] = Expected(self.as_returned(value, dtype), limit)
        return expected

    def as_returned(self, value: Any, dtype: np.dtype[Any]) -> Any:
        """A lone number comes back from an answer as one of Python's own."""
        if isinstance(value, tuple | list):
            return tuple(self.as_returned(part, dtype) for part in value)
        if np.ndim(value):
            return value
        if self.is_python:
            return np.asarray(value).item()
        return float(value) if dtype.kind == "f" else np.asarray(value, dtype).item()
