"""cuBLAS handles, and the helpers that copy matrices and vectors."""

import contextlib
from dataclasses import dataclass, field

from course.blas.settings import SETTINGS
from course.cuda.constants import STATUS_TEXTS, Status
from course.device.findings import Cause
from course.simulator.host import copies, operands, scalars
from course.simulator.host.copy_checks import Direction
from course.simulator.host.rectangles import FLOATS, Side, line_of
from course.simulator.host.session import Pointer, Refused, Session, provides
from course.system.words import amount

VERSION = (13, 1, 0)
VERSION_NUMBER = VERSION[0] * 10000 + VERSION[1] * 100 + VERSION[2]
TENSOR_OP_MATH, TF32_TENSOR_OP_MATH = 1, 3  # of cublasMath_t
MATH_FLAGS_START = 4  # a mode may have flags added to it, from this value up
EMULATION_FLAGS = 4 | 8  # for floats and for doubles
TF32_NOTE = (
    "The simulator keeps full precision where cuBLAS may round to TF32 or half on tensor cores."
)
EMULATION_NOTE = (
    "The simulator computes as usual where cuBLAS may emulate floats or doubles on tensor cores, "
    "which can round otherwise."
)


@dataclass
class Handle:
    stream: int = 0
    settings: dict[str, int] = field(
        default_factory=lambda: {name: setting.default for name, setting in SETTINGS.items()}
    )

    @property
    def scalars_on_device(self) -> bool:
        return bool(self.settings["PointerMode"])

    @property
    def uses_tensor_cores(self) -> bool:
        """For floats too."""
        return self.settings["MathMode"] % MATH_FLAGS_START in (TENSOR_OP_MATH, TF32_TENSOR_OP_MATH)


def handle_at(s: Session, number: int) -> Handle:
    handle = s.handles.get(number)
    if not isinstance(handle, Handle):
        destroyed_at = s.destroyed_handles.get(number, 0)
        problem = f"was destroyed at line {destroyed_at}" if destroyed_at else "was never created"
        message = f"{s.function} is given a handle that {problem}."
        raise s.refuse(
            Status.NOT_INITIALIZED,
            Cause.BAD_HANDLE,
            message,
            f"Call cublas{'Lt' if s.function.startswith('cublasLt') else ''}Create(&handle) first.",
            destroyed_at,
        )
    return handle


@provides("cublasCreate")
def create(s: Session, handle: int) -> None:
    s.store(handle, "Q", number := next(s.numbers))
    s.handles[number] = Handle()


@provides("cublasDestroy")
def destroy(s: Session, handle: int) -> None:
    handle_at(s, handle)
    del s.handles[handle]
    s.destroyed_handles[handle] = s.site.line
    s.catch_up_with(s.ordering.everything)


@provides("cublasSetStream")
def set_stream(s: Session, handle: int, stream: int) -> None:
    handle_at(s, handle).stream = stream


@provides("cublasGetStream")
def get_stream(s: Session, handle: int, result: int) -> None:
    s.store(result, "Q", handle_at(s, handle).stream)


@provides(*(f"cublasSet{name}" for name in SETTINGS))
def change_setting(s: Session, handle: int, setting: int) -> None:
    name = s.function.removeprefix("cublasSet")
    if setting not in SETTINGS[name].legal:
        if name == "PointerMode":
            message = f"{setting} is not a pointer mode."
            raise s.refuse(Status.INVALID_VALUE, Cause.BAD_POINTER_MODE, message)
        message = f"{s.function} does not take the value {setting}."
        raise s.refuse(Status.INVALID_VALUE, Cause.ILLEGAL_PARAMETER, message, argument="value")
    handle_at(s, handle).settings[name] = setting
    if name == "MathMode" and handle_at(s, handle).uses_tensor_cores:
        s.notes[TF32_NOTE] = None
    if name == "MathMode" and setting & EMULATION_FLAGS:
        s.notes[EMULATION_NOTE] = None


@provides(*(f"cublasGet{name}" for name in SETTINGS))
def get_setting(s: Session, handle: int, result: int) -> None:
    s.store(result, "i", handle_at(s, handle).settings[s.function.removeprefix("cublasGet")])


@provides("cublasGetVersion")
def get_version(s: Session, handle: int, result: int) -> None:
    if handle:  # it alone takes a null one
        handle_at(s, handle)
    s.store(result, "i", VERSION_NUMBER)


@provides("cublasGetProperty", "cublasLtGetProperty")
def get_property(s: Session, number: int, result: int) -> None:
    if number not in range(len(VERSION)):
        message = f"{number} is not a libraryPropertyType."
        raise s.refuse(Status.INVALID_VALUE, Cause.ILLEGAL_PARAMETER, message, argument="type")
    s.store(result, "i", VERSION[number])


def check_workspace(s: Session, pointer: Pointer, size: int) -> None:
    """The simulator needs none, but a GPU may write to all of it."""
    if pointer.address and size:
        operands.require_device(s, pointer, "workspace", "Allocate it with cudaMalloc.")
        with contextlib.suppress(Refused):  # the call goes on, as it may well do on a GPU
            scalars.check_room(s, "workspace", pointer, size)


@provides("cublasSetWorkspace")
def set_workspace(s: Session, handle: int, workspace: int, size: int) -> None:
    handle_at(s, handle)
    check_workspace(s, s.pointer(workspace, 1, "the workspace"), size)


@provides("cublasGetStatusName", "cublasLtGetStatusName")
def status_name(s: Session, status: int) -> int:
    return s.string(Status(status).c_name if status in STATUS_TEXTS else "<unknown>")


@provides("cublasGetStatusString", "cublasLtGetStatusString")
def status_text(s: Session, status: int) -> int:
    return s.string(STATUS_TEXTS.get(status, "<unknown>"))


def copy_columns(
    s: Session,
    first: int,
    rows: int,
    columns: int,
    size: int,
    origin: tuple[int, int],
    target: tuple[int, int],
    stream: int | None,
) -> None:
    """`first` is the position of the source among the call's arguments."""
    (source, source_ld), (to, to_ld) = origin, target
    is_matrix = "Matrix" in s.function  # a vector of negative length is not refused here
    if min(size, source_ld, to_ld) <= 0 or (is_matrix and min(rows, columns) < 0):
        message = (
            f"{s.function} needs an element size and steps of at least 1, and no negative size."
        )
        raise s.refuse(Status.INVALID_VALUE, Cause.BAD_COPY_SHAPE, message)
    if min(source_ld, to_ld) < rows:
        message = (
            f"{s.function} copies columns of {amount(rows, 'row')}, so both leading dimensions must be at "
            f"least {rows}, not {min(source_ld, to_ld)}."
        )
        raise s.refuse(Status.MAPPING_ERROR, Cause.BAD_COPY_SHAPE, message)
    pointers = s.pointer(to, first + 2, "the destination"), s.pointer(source, first, "the source")
    for pointer in pointers:
        if pointer.tag in FLOATS and pointer.element and pointer.element.size > size:
            message = (
                f"{s.function} is told that elements take {amount(size, 'byte')}, but those of "
                f"{pointer.title} take {pointer.element.size}."
            )
            s.report(
                Cause.WRONG_ELEMENT_SIZE,
                message,
                f"Use sizeof({pointer.element.name}).",
                array=pointer.name,
            )
            break
    dense = source_ld == to_ld == rows and columns > 0
    sides = [
        line_of(pointer, rows * columns * size)
        if dense
        else Side(pointer, ld * size, rows * size, columns)
        for pointer, ld in zip(pointers, (to_ld, source_ld), strict=True)
    ]
    try:
        copies.transfer(
            s,
            sides[0],
            sides[1],
            Direction.HostToDevice if "Set" in s.function else Direction.DeviceToHost,
            stream,
        )
    except Refused:
        raise Refused(Status.MAPPING_ERROR) from None


def copies_of(what: str) -> list[str]:
    endings = ("", "Async", "_64", "Async_64")
    return [f"cublas{verb}{what}{ending}" for verb in ("Set", "Get") for ending in endings]


@provides(*copies_of("Matrix"))
def copy_matrix(
    s: Session,
    rows: int,
    columns: int,
    size: int,
    source: int,
    lda: int,
    to: int,
    ldb: int,
    stream: int | None = None,
) -> None:
    copy_columns(s, 3, rows, columns, size, (source, lda), (to, ldb), stream)


@provides(*copies_of("Vector"))
def copy_vector(
    s: Session,
    n: int,
    size: int,
    source: int,
    incx: int,
    to: int,
    incy: int,
    stream: int | None = None,
) -> None:
    copy_columns(s, 2, 1, n, size, (source, incx), (to, incy), stream)
