"""cuBLAS handles, and the helpers that copy matrices and vectors."""

from dataclasses import dataclass

from course.cuda.constants import STATUS_TEXTS, Status
from course.device.findings import Cause
from course.simulator.host import copies
from course.simulator.host.copy_checks import Direction
from course.simulator.host.rectangles import FLOATS, Side, line_of
from course.simulator.host.session import Refused, Session, provides

TENSOR_OP_MATH, TF32_TENSOR_OP_MATH = 1, 3  # of cublasMath_t
MATH_FLAGS_START = 16  # a mode may have flags added to it, from this value up
TF32_NOTE = (
    "The simulator keeps full precision where cuBLAS may round to TF32 or half on tensor cores."
)


@dataclass
class Handle:
    stream: int = 0
    pointer_mode: int = 0  # 1 where scalars are on the device
    math_mode: int = 0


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
            "Call cublasCreate(&handle) first.",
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
    s.ordering.host_waits(s.ordering.everything)


@provides("cublasSetStream")
def set_stream(s: Session, handle: int, stream: int) -> None:
    handle_at(s, handle).stream = stream


@provides("cublasSetPointerMode")
def set_pointer_mode(s: Session, handle: int, mode: int) -> None:
    if mode not in (0, 1):
        raise s.refuse(
            Status.INVALID_VALUE, Cause.BAD_POINTER_MODE, f"{mode} is not a pointer mode."
        )
    handle_at(s, handle).pointer_mode = mode


@provides("cublasSetMathMode")
def set_math_mode(s: Session, handle: int, mode: int) -> None:
    handle_at(s, handle).math_mode = mode
    if mode % MATH_FLAGS_START in (TENSOR_OP_MATH, TF32_TENSOR_OP_MATH):
        s.notes[TF32_NOTE] = None


@provides("cublasGetStream", "cublasGetPointerMode", "cublasGetMathMode", "cublasGetVersion")
def get(s: Session, handle: int, result: int) -> None:
    found = handle_at(s, handle)
    answers = {
        "Stream": found.stream,
        "PointerMode": found.pointer_mode,
        "MathMode": found.math_mode,
        "Version": 130100,
    }
    s.store(
        result,
        "Q" if s.function.endswith("Stream") else "i",
        answers[s.function.removeprefix("cublasGet")],
    )


@provides("cublasGetStatusName")
def status_name(s: Session, status: int) -> int:
    return s.string(Status(status).c_name if status in STATUS_TEXTS else "<unknown>")


@provides("cublasGetStatusString")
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
            f"{s.function} copies columns of {rows} rows, so both leading dimensions must be at "
            f"least {rows}, not {min(source_ld, to_ld)}."
        )
        raise s.refuse(Status.MAPPING_ERROR, Cause.BAD_COPY_SHAPE, message)
    pointers = s.pointer(to, first + 2, "the destination"), s.pointer(source, first, "the source")
    for pointer in pointers:
        if pointer.tag in FLOATS and pointer.element and pointer.element.size > size:
            message = (
                f"{s.function} is told that elements take {size} bytes, but those of "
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


@provides("cublasSetMatrix", "cublasGetMatrix", "cublasSetMatrixAsync", "cublasGetMatrixAsync")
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


@provides("cublasSetVector", "cublasGetVector", "cublasSetVectorAsync", "cublasGetVectorAsync")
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
