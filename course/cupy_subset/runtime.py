"""The one device, its properties and its pool of memory."""

from dataclasses import dataclass
from typing import Any, Self

from course.cupy_subset import errors
from course.cupy_subset.link import LINK
from course.cupy_subset.memory import Memory, MemoryPointer
from course.cupy_subset.names import offer_all, offered
from course.cupy_subset.streams import CLOCK
from course.device.slots import MAX_TOTAL

RUNTIME = ("cupy.cuda.runtime", "cupy_backends.cuda.api.runtime")
HANDLE = 1  # of cuBLAS


@offered(*RUNTIME)
def getDeviceCount() -> int:
    return 1


@offered(*RUNTIME)
def getDevice() -> int:
    return 0


@offered(*RUNTIME)
def setDevice(device: int) -> None:
    if device != 0:
        error = errors.CUDARuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
        raise errors.noted(error, "The simulator has one device, which is number 0.")


@offered(*RUNTIME)
def deviceSynchronize() -> None:
    CLOCK.wait_for_all()


@offered(*RUNTIME)
def memGetInfo() -> tuple[int, int]:
    return MAX_TOTAL - Memory.used_bytes, MAX_TOTAL


@offered(*RUNTIME)
def getDeviceProperties(device: int) -> dict[str, Any]:
    setDevice(device)
    return {"name": b"Course simulator", "totalGlobalMem": MAX_TOTAL, **LINK.ask("properties")}


@offered("cupy", "cupy.cuda")
def is_available() -> bool:
    return True


@offered("cupy.cuda", "cupy.cuda.device")
def get_cublas_handle() -> int:
    return HANDLE


@offered("cupy.cuda", "cupy.cuda.device")
@dataclass(frozen=True, repr=False)
class Device:
    id: int = 0
    cublas_handle = HANDLE

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"

    def __int__(self) -> int:
        return self.id

    def use(self) -> Self:
        setDevice(self.id)
        return self

    __enter__ = use

    def __exit__(self, *_: object) -> None:
        pass

    def synchronize(self) -> None:
        deviceSynchronize()

    @property
    def attributes(self) -> dict[str, int]:
        return dict(LINK.ask("attributes"))

    @property
    def compute_capability(self) -> str:
        return "{major}{minor}".format(**getDeviceProperties(self.id))

    @property
    def mem_info(self) -> tuple[int, int]:
        return memGetInfo()


class PinnedMemoryPool:
    """A pool here keeps nothing that has been freed."""

    def free_all_blocks(self) -> None:
        pass


class MemoryPool(PinnedMemoryPool):
    def used_bytes(self) -> int:
        return Memory.used_bytes

    total_bytes = used_bytes


@offered("cupy")
def get_default_memory_pool() -> MemoryPool:
    return MemoryPool()


offer_all("cupy", get_default_pinned_memory_pool=PinnedMemoryPool)
offer_all("cupy.cuda.nvtx", RangePush=lambda message, id_color=-1: None, RangePop=lambda: None)
offer_all("cupy.cuda", MemoryPointer=MemoryPointer)
offer_all("cupy.cuda.memory", MemoryPointer=MemoryPointer, OutOfMemoryError=errors.OutOfMemoryError)
offer_all("cupy.cuda.compiler", CompileException=errors.CompileException)
offer_all("cupy.cuda.driver", CUDADriverError=errors.CUDADriverError)
for module in RUNTIME:
    offer_all(module, CUDARuntimeError=errors.CUDARuntimeError)
