"""The loads and stores of compiled code, for one element of each thread in a vector."""

from typing import NamedTuple

from course.simulator.fast.llvm import lane_numbers, vector_of
from course.simulator.fast.patterns import Form, Window, windows_of
from course.simulator.fast.state import LANES
from course.simulator.fast.symbols import Symbol, lifted

MAX_WINDOWS = 8  # with more, each lane is served alone


class Place(NamedTuple):
    base: str  # a pointer, to which the offsets are added
    offsets: str  # a pointer to those of this vector's threads
    form: Form


def useful_windows(form: Form, size: int) -> list[Window]:
    windows = windows_of(form.lanes, size)
    return windows if len(windows) <= MAX_WINDOWS else []


def start_of(active: Symbol, place: Place, offset: int) -> str:
    out = active.writer
    first_lane = out.moved(place.base, out.value(f"load i64, ptr {place.offsets}"))
    return out.moved(first_lane, offset)


def pointers(active: Symbol, place: Place, offset: int) -> tuple[str, str]:
    out = active.writer
    offsets = Symbol(
        out, "int", out.value(f"load {vector_of('i64')}, ptr {place.offsets}, align 8")
    )
    if place.form.spacing:
        first = Symbol(out, "int", out.splat("i64", out.value(f"mul i64 %vector, {LANES}")))
        lanes = ", ".join(f"i64 {lane}" for lane in range(LANES))
        offsets += (first + Symbol(out, "int", f"<{lanes}>")) * place.form.spacing
    base = out.moved(place.base, offset)
    return vector_of("ptr"), out.value(f"getelementptr i8, ptr {base}, {offsets}")


def load(active: Symbol, place: Place, offset: int, size: int) -> Symbol:
    out, element = active.writer, f"i{8 * size}"
    vector, windows = vector_of(element), useful_windows(place.form, size)
    result = "zeroinitializer"
    if not windows:
        arguments = [("i32", "1"), (active.type, active.name), (vector, result)]
        name = f"masked.gather.v{LANES}{element}.v{LANES}p0"
        result = out.fresh(out.intrinsic(vector, name, pointers(active, place, offset), *arguments))
    for window in windows:
        part, start = (
            vector_of(element, window.length),
            start_of(active, place, offset + window.start),
        )
        loaded = out.fresh(f"load {part}, ptr {start}, align 1")
        spread = out.value(
            f"shufflevector {part} {loaded}, {part} poison, {lane_numbers(window.places)}"
        )
        picks = [lane + (0 if at is None else LANES) for lane, at in enumerate(window.places)]
        result = out.value(
            f"shufflevector {vector} {result}, {vector} {spread}, {lane_numbers(picks)}"
        )
    wide = result if size == 8 else out.value(f"zext {vector} {result} to {vector_of('i64')}")
    return Symbol(out, "int", wide)


def store(active: Symbol, place: Place, offset: int, size: int, value: Symbol) -> None:
    out, element = active.writer, f"i{8 * size}"
    vector, windows = vector_of(element), useful_windows(place.form, size)
    narrow = value.name if size == 8 else out.value(f"trunc {value} to {vector}")
    if not windows or len(set(place.form.lanes)) < LANES:
        arguments = [pointers(active, place, offset), ("i32", "1"), (active.type, active.name)]
        name = f"masked.scatter.v{LANES}{element}.v{LANES}p0"
        out.write(out.intrinsic("void", name, (vector, narrow), *arguments))
        return
    for window in windows:
        owners = {at: lane for lane, at in enumerate(window.places)}
        picks = lane_numbers(owners.get(at, LANES) for at in range(window.length))
        values = out.value(f"shufflevector {vector} {narrow}, {vector} poison, {picks}")
        mask = out.value(f"shufflevector {active}, {lifted(out, False)}, {picks}")
        arguments = [
            (vector_of(element, window.length), values),
            ("ptr", start_of(active, place, offset + window.start)),
            ("i32", "1"),
            (vector_of("i1", window.length), mask),
        ]
        out.write(out.intrinsic("void", f"masked.store.v{window.length}{element}.p0", *arguments))
