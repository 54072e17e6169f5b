"""cuBLASLt's handles and descriptors.

A descriptor is kept in the program's own memory, as the real ones are, since a program may put one on
its stack or copy it. It starts with a mark that says which kind it is, or which line destroyed it.
"""

import struct

from course.blas.descriptors import ALGORITHM, KINDS, LAYOUT, OPERATION, PREFERENCE, Attribute, Kind
from course.cuda.constants import Status
from course.device.findings import Cause
from course.simulator.host import handles, scalars
from course.simulator.host.session import Refused, Session, provides
from course.system.words import amount

Values = dict[str, int]  # by the attributes' names
FIRST_MARK, DESTROYED = 0x4C740000, 0x4C74FFFF


def format_of(kind: Kind) -> str:
    return "<i" + "".join(attribute.format for attribute in kind.attributes.values())


def packed(kind: Kind, values: Values) -> bytes:
    return struct.pack(
        format_of(kind), FIRST_MARK + KINDS.index(kind), *(kind.defaults | values).values()
    )


def save(s: Session, kind: Kind, address: int, values: Values) -> None:
    data = packed(kind, values)
    s.store(address, f"{len(data)}s", data)


def load(
    s: Session, kind: Kind, address: int, role: str = "", status: int = Status.INVALID_VALUE
) -> Values:
    raw = s.read(address, struct.calcsize(format_of(kind))) if address else None
    mark, line = (0, 0) if raw is None else struct.unpack_from("<ii", raw.tobytes())
    if raw is not None and mark == FIRST_MARK + KINDS.index(kind):
        _, *values = struct.unpack(format_of(kind), raw.tobytes())
        return dict(zip(kind.defaults, values, strict=True))
    destroyed_at = line if mark == DESTROYED else 0
    problem = f"was destroyed at line {line}" if destroyed_at else "was never created"
    maker = "cublasLtMatmulAlgoGetHeuristic" if kind is ALGORITHM else f"cublasLt{kind.stem}Create"
    message = f"The {kind.noun}{role} that {s.function} is given {problem}."
    advice = "Destroy it after its last use." if destroyed_at else f"Make it with {maker}."
    raise s.refuse(status, Cause.BAD_HANDLE, message, advice, destroyed_at)


def kind_of(s: Session) -> Kind:
    return next(kind for kind in KINDS if s.function.startswith(f"cublasLt{kind.stem}"))


def create(s: Session, kind: Kind, result: int, values: Values) -> None:
    s.store(result, "Q", s.process.allocate(packed(kind, values)))


provides("cublasLtCreate")(handles.create)  # a cuBLAS handle is one of these too
provides("cublasLtDestroy")(handles.destroy)


@provides("cublasLtGetVersion")
def version(s: Session) -> int:
    return handles.VERSION_NUMBER


@provides("cublasLtMatrixLayoutCreate")
def create_layout(
    s: Session, layout: int, data_type: int, rows: int, columns: int, ld: int
) -> None:
    create(s, LAYOUT, layout, {"TYPE": data_type, "ROWS": rows, "COLS": columns, "LD": ld})


@provides("cublasLtMatrixLayoutInit_internal")
def fill_layout(
    s: Session, layout: int, size: int, data_type: int, rows: int, columns: int, ld: int
) -> None:
    save(s, LAYOUT, layout, {"TYPE": data_type, "ROWS": rows, "COLS": columns, "LD": ld})


@provides("cublasLtMatmulDescCreate")
def create_operation(s: Session, descriptor: int, compute_type: int, scale_type: int) -> None:
    create(s, OPERATION, descriptor, {"COMPUTE_TYPE": compute_type, "SCALE_TYPE": scale_type})


@provides("cublasLtMatmulDescInit_internal")
def fill_operation(
    s: Session, descriptor: int, size: int, compute_type: int, scale_type: int
) -> None:
    save(s, OPERATION, descriptor, {"COMPUTE_TYPE": compute_type, "SCALE_TYPE": scale_type})


@provides("cublasLtMatmulPreferenceCreate")
def create_preference(s: Session, preference: int) -> None:
    create(s, PREFERENCE, preference, {})


@provides("cublasLtMatmulPreferenceInit_internal")
def fill_preference(s: Session, preference: int, size: int) -> None:
    save(s, PREFERENCE, preference, {})


@provides("cublasLtMatmulAlgoInit")
def fill_algorithm(
    s: Session,
    handle: int,
    compute_type: int,
    scale_type: int,
    a: int,
    b: int,
    c: int,
    d: int,
    number: int,
    algorithm: int,
) -> None:
    handles.handle_at(s, handle)
    save(s, ALGORITHM, algorithm, {"ID": number})


@provides(*(f"cublasLt{kind.stem}Destroy" for kind in (LAYOUT, OPERATION, PREFERENCE)))
def destroy(s: Session, descriptor: int) -> None:
    if descriptor:
        load(s, kind_of(s), descriptor)
        s.store(descriptor, "<ii", DESTROYED, s.site.line)


def illegal(s: Session, argument: str, message: str, advice: str = "") -> Refused:
    return s.refuse(
        Status.INVALID_VALUE, Cause.ILLEGAL_PARAMETER, message, advice, argument=argument
    )


def attribute_of(s: Session, kind: Kind, number: int) -> Attribute:
    if number not in kind.attributes:
        raise illegal(s, "attr", f"{number} is not an attribute of a {kind.noun}.")
    return kind.attributes[number]


def check_size(s: Session, kind: Kind, attribute: Attribute, size: int) -> None:
    if size != attribute.size:
        wanted = amount(attribute.size, "byte")
        message = f"{kind.prefix}{attribute.name} takes {wanted}, and {s.function} is given {size}."
        advice = (
            "Pass the address of the pointer, and the size of a pointer."
            if attribute.name.endswith("POINTER")
            else f"Keep the value in an int{8 * attribute.size}_t, and pass its sizeof."
        )
        raise illegal(s, "sizeInBytes", message, advice)


@provides(*(f"cublasLt{kind.stem}SetAttribute" for kind in KINDS))
def set_attribute(s: Session, descriptor: int, attribute: int, buffer: int, size: int) -> None:
    kind = kind_of(s)
    values, chosen = load(s, kind, descriptor), attribute_of(s, kind, attribute)
    check_size(s, kind, chosen, size)
    pointer = s.pointer(buffer, 2, "the value")
    scalars.check_room(s, "the value", pointer, size)
    if (raw := s.read(buffer, size) if buffer else None) is None:
        where = "in device memory" if pointer.allocation else "not an address"
        message = f"{s.function} reads {kind.prefix}{chosen.name} from the host, and {pointer.title} is {where}."
        raise illegal(
            s,
            "buf",
            message,
            "Pass the address of the value with &, even if the value is a pointer.",
        )
    (values[chosen.name],) = struct.unpack(chosen.format, raw.tobytes())
    save(s, kind, descriptor, values)


@provides(*(f"cublasLt{kind.stem}GetAttribute" for kind in KINDS))
def get_attribute(
    s: Session, descriptor: int, attribute: int, buffer: int, size: int, written: int
) -> None:
    """With a size of 0, it only says how many bytes it would write."""
    kind = kind_of(s)
    values, chosen = load(s, kind, descriptor), attribute_of(s, kind, attribute)
    if size:
        check_size(s, kind, chosen, size)
        s.store(buffer, chosen.format, values[chosen.name])
    if written or not size:
        s.store(written, "Q", chosen.size)
