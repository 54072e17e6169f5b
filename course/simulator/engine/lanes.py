"""A value for each lane of a warp, which compiled code can calculate with as if it were one number.

It is one of LLVM's vectors, so any processor works on it with its own vector instructions. A loop
over 32 lanes would not do: LLVM unrolls so short a loop, and Numba then leaves it scalar.

As in NumPy, a plain number beside lanes takes their type. Integers are signed, and wrap round.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from course.simulator.engine.native import inlined
from course.simulator.engine.state import WARP_SIZE

Lanes: TypeAlias = Any

ARITHMETIC = {  # LLVM's instruction for integers, and for floats
    operator.add: ("add", "fadd"), operator.sub: ("sub", "fsub"), operator.mul: ("mul", "fmul"),
    operator.and_: ("and_", ""), operator.or_: ("or_", ""),
    operator.lshift: ("shl", ""), operator.rshift: ("ashr", ""),
}  # fmt: skip
COMPARISONS = {operator.eq: "==", operator.ne: "!=", operator.lt: "<"}


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"lanes of {element}")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WARP_SIZE))


def constant(numbers: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(numbers)), numbers)


def common_type(*kinds: Any) -> LanesType | None:
    """None unless some are lanes, and all of those are alike."""
    found = {kind for kind in kinds if isinstance(kind, LanesType)}
    return found.pop() if len(found) == 1 else None


def as_vectors(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """Any plain number among the `values` is repeated for each lane."""
    common = common_type(*kinds)
    assert common
    empty = context.get_value_type(common)(ir.Undefined)

    def repeated(kind: Any, value: Any) -> Any:
        number = context.cast(builder, value, kind, common.element)
        in_first_lane = builder.insert_element(empty, number, ir.IntType(32)(0))
        return builder.shuffle_vector(in_first_lane, empty, constant([0] * WARP_SIZE))

    pairs = zip(kinds, values, strict=True)
    return [value if kind == common else repeated(kind, value) for kind, value in pairs]


def define(operation: Any) -> None:
    """Teach Numba one operator."""

    def result_type(a: Any, b: Any) -> Any:
        common = common_type(a, b)
        return LanesType(types.boolean) if common and operation in COMPARISONS else common

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = as_vectors(context, builder, signature.args, arguments)
        is_integer = isinstance(a.type.element, ir.IntType)
        if operation in COMPARISONS:
            compare = builder.icmp_signed if is_integer else builder.fcmp_ordered
            return compare(COMPARISONS[operation], a, b)
        for_integers, for_floats = ARITHMETIC[operation]
        return getattr(builder, for_integers if is_integer else for_floats)(a, b)

    type_callable(operation)(lambda _: result_type)
    for operands in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(operation, *operands)(generate)


for each in (*ARITHMETIC, *COMPARISONS):
    define(each)


# It takes a function of the arguments' types, which gives a signature and what generates the code.
primitive: Callable[[Callable[..., Any]], Any] = intrinsic


def vector_at(builder: Any, pointer: Any, start: Any, element: Any, length: int) -> Any:
    address = builder.gep(pointer, [start])
    return builder.bitcast(address, ir.VectorType(element, length).as_pointer())


def reader(place_of: Callable[[int], int]) -> Any:
    """A function of `(array, start)` that gives each lane `array[start + place_of(lane)]`."""
    places = [place_of(lane) for lane in range(WARP_SIZE)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.get_value_type(signature.return_type.element)
        pointer, start = arguments
        stretch = builder.load(
            vector_at(builder, pointer, start, element, max(places) + 1), align=1
        )
        return builder.shuffle_vector(stretch, stretch, constant(places))

    return primitive(lambda _, array, start: (LanesType(array.dtype)(array, types.int64), generate))


read = reader(lambda lane: lane)


@primitive
def write(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array[start + lane] = lanes[lane]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, start, value = arguments
        place = vector_at(builder, pointer, start, value.type.element, WARP_SIZE)
        builder.store(value, place, align=1)

    return types.void(array, types.int64, LanesType(array.dtype)), generate


@primitive
def where(_: Any, condition: Any, if_so: Any, if_not: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choices = as_vectors(context, builder, signature.args[1:], arguments[1:])
        return builder.select(arguments[0], *choices)

    common = common_type(if_so, if_not)
    return common and (common(condition, if_so, if_not), generate)


@primitive
def lane_numbers(_: Any) -> Any:
    return LanesType(types.int32)(), lambda *_: constant(list(range(WARP_SIZE)))


@primitive
def ballot(_: Any, condition: Any) -> Any:
    """A bit for each lane in which the condition holds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(WARP_SIZE)), ir.IntType(64))

    return types.int64(condition), generate


@primitive
def fma_doubles(_: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        kind = ir.FunctionType(vector, [vector] * 3)
        fma = builder.module.declare_intrinsic(f"llvm.fma.v{WARP_SIZE}f64", fnty=kind)
        return builder.call(fma, arguments)

    doubles = LanesType(types.float64)
    return doubles(doubles, doubles, doubles), generate


def conversion(instruction: str, source: Any, result: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to = context.get_value_type(signature.return_type)
        return getattr(builder, instruction)(arguments[0], to)

    return primitive(lambda _, lanes: (LanesType(result)(LanesType(source)), generate))


long_to_int = conversion("trunc", types.int64, types.int32)
int_to_long = conversion("sext", types.int32, types.int64)
int_to_float = conversion("sitofp", types.int32, types.float32)
int_to_double = conversion("sitofp", types.int32, types.float64)
float_to_int = conversion("fptosi", types.float32, types.int32)  # towards zero; it must fit
float_to_double = conversion("fpext", types.float32, types.float64)
as_floats = conversion("bitcast", types.int32, types.float32)
as_doubles = conversion("bitcast", types.int64, types.float64)


@inlined
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, b, a)


@inlined
def minimum(a: Lanes, b: Lanes) -> Lanes:
    return where(b < a, b, a)
