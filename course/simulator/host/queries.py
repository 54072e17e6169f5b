"""What a program can ask about the device, and the settings that it can read back."""

from course.cuda.constants import ERROR_TEXTS, Error
from course.cuda.properties import ATTRIBUTES
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host.session import Session, provides

VERSION = 13000
ATTRIBUTE_VALUES = {row.number: row.value for row in ATTRIBUTES}
UNKNOWN_ERROR = "unrecognized error code"
MULTIPROCESSOR_COUNT = 16  # of cudaDeviceAttr
MAP_HOST = 8  # cudaDeviceMapHost, which is always on
FOUR_BYTE_BANKS = 1  # cudaSharedMemBankSizeFourByte
# By cudaLimit, as a program finds them: the stack, printf's buffer, the heap, and so on.
LIMITS = {0: 1024, 1: 2**20, 2: 8 * 2**20, 4: 2048, 5: 64, 6: 0}
SYNC_DEPTH = 3  # the limit for kernels that wait for kernels of their own, which CUDA 12 removed


@provides("cudaGetLastError", "cudaPeekAtLastError")
def last_error(s: Session) -> int:
    error = s.last_error
    s.last_error = Error.Success if s.function == "cudaGetLastError" else error
    return error


@provides("cudaGetErrorName")
def error_name(s: Session, error: int) -> int:
    return s.string(Error(error).c_name if error in list(Error) else UNKNOWN_ERROR)


@provides("cudaGetErrorString")
def error_text(s: Session, error: int) -> int:
    return s.string(ERROR_TEXTS[error]) if error in ERROR_TEXTS else error_name(s, error)


@provides("cudaGetDeviceCount", "cudaGetDevice", "cudaDriverGetVersion", "cudaRuntimeGetVersion")
def query(s: Session, result: int) -> None:
    s.store(result, "i", {"cudaGetDeviceCount": 1, "cudaGetDevice": 0}.get(s.function, VERSION))


@provides("cudaSetDevice", "cudaInitDevice")
def check_device(s: Session, device: int) -> None:
    if device:
        raise s.refuse(
            Error.InvalidDevice,
            Cause.BAD_DEVICE,
            f"There is no device {device}: the simulator is the only one, number 0.",
            "The course does not support several GPUs. Ask cudaGetDeviceCount how many there are.",
        )


@provides("cudaDeviceCanAccessPeer")
def can_access_peer(s: Session, result: int, device: int, peer: int) -> None:
    check_device(s, device or peer)
    s.store(result, "i", 0)  # a device is not its own peer


@provides("cudaDeviceGetAttribute")
def attribute(s: Session, result: int, number: int, device: int) -> None:
    check_device(s, device)
    if number not in ATTRIBUTE_VALUES:
        raise UnsupportedError(f"The simulator does not support device attribute {number}.")
    s.knows_the_device |= number == MULTIPROCESSOR_COUNT
    s.store(result, "i", ATTRIBUTE_VALUES[number])


@provides("cudaGetDeviceProperties")
def properties(s: Session, result: int, device: int) -> None:
    check_device(s, device)
    s.store(result, "288sQ", b"CUDA simulator (not a GPU)", s.memory.capacity)


def check_limit(s: Session, limit: int) -> None:
    if limit not in LIMITS:
        error = Error.UnsupportedLimit if limit == SYNC_DEPTH else Error.InvalidValue
        raise s.refuse(error, Cause.BAD_SETTING, f"This device has no limit number {limit}.")


@provides("cudaDeviceSetLimit")
def set_limit(s: Session, number: int, value: int) -> None:
    check_limit(s, number)
    s.preferences["limit", number] = value


@provides("cudaDeviceGetLimit")
def get_limit(s: Session, result: int, number: int) -> None:
    check_limit(s, number)
    s.store(result, "q", s.preferences.get(("limit", number), LIMITS[number]))


@provides("cudaSetDeviceFlags")
def set_flags(s: Session, flags: int) -> None:
    s.preferences["flags", 0] = flags


@provides("cudaGetDeviceFlags")
def get_flags(s: Session, result: int) -> None:
    s.store(result, "i", s.preferences.get(("flags", 0), 0) | MAP_HOST)


@provides("cudaDeviceSetCacheConfig")
def set_cache(s: Session, mode: int) -> None:
    s.preferences["cache", 0] = mode


@provides("cudaDeviceGetCacheConfig")
def get_cache(s: Session, result: int) -> None:
    s.store(result, "i", s.preferences.get(("cache", 0), 0))


@provides("cudaDeviceGetSharedMemConfig")
def get_bank_size(s: Session, result: int) -> None:
    s.store(result, "i", FOUR_BYTE_BANKS)  # no GPU since Kepler has any other


@provides(
    "cudaDeviceSetSharedMemConfig",
    "cudaCtxResetPersistingL2Cache",
    "cudaProfilerStart",
    "cudaProfilerStop",
)
def hint(s: Session) -> None:
    """These change no result."""
