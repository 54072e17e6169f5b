"""Memory that is allocated and freed in a stream's order, and the pools that it comes from."""

from course.cuda.constants import Error
from course.device.findings import Cause
from course.errors import UnsupportedError
from course.simulator.host import allocations, captures
from course.simulator.host.ordering import Touch
from course.simulator.host.queries import check_device
from course.simulator.host.session import DEFAULT_POOL, Pool, Session, provides

# Of cudaMemPoolAttr. Those before the threshold are ints that allow some kind of reuse.
THRESHOLD, RESERVED, MOST_RESERVED, USED, MOST_USED = range(4, 9)


def pool_at(s: Session, handle: int) -> Pool:
    if handle not in s.pools:
        message = f"{s.function} is given a pool that was never made, or has been destroyed."
        raise s.refuse(Error.InvalidValue, Cause.BAD_SETTING, message)
    return s.pools[handle]


def current_pool(s: Session) -> int:
    chosen = s.preferences.get(("pool", 0), DEFAULT_POOL)
    return chosen if chosen in s.pools else DEFAULT_POOL


def bytes_used(pool: Pool) -> int:
    pool.allocations = [each for each in pool.allocations if each.freed_at is None]
    return sum(each.size for each in pool.allocations)


def uncaptured(s: Session, stream: int) -> int:
    if captures.capture_in(s, queue := s.stream(stream)):
        raise UnsupportedError(
            f"The simulator does not support {s.function} in a graph. Call it outside the capture."
        )
    return queue


@provides("cudaMallocFromPoolAsync")
def malloc_from_pool(s: Session, pointer: int, size: int, handle: int, stream: int) -> None:
    pool, queue = pool_at(s, handle), uncaptured(s, stream)
    if allocation := allocations.allocate(s, pointer, size):
        pool.allocations.append(allocation)
        pool.most_used = max(pool.most_used, bytes_used(pool))
        s.submit(queue, [Touch(allocation, 0, size, write=True)])  # no other stream may use it yet


@provides("cudaMallocAsync")
def malloc_async(s: Session, pointer: int, size: int, stream: int) -> None:
    malloc_from_pool(s, pointer, size, current_pool(s), stream)


@provides("cudaFreeAsync")
def free_async(s: Session, address: int, stream: int) -> None:
    queue, allocation = uncaptured(s, stream), s.pointer(address, 0, "").allocation
    if allocation and allocation.freed_at is None:
        s.submit(queue, [Touch(allocation, 0, allocation.size, write=True)])
    allocations.free(s, address)


@provides("cudaDeviceGetDefaultMemPool", "cudaDeviceGetMemPool")
def get_pool(s: Session, result: int, device: int) -> None:
    check_device(s, device)
    s.store(result, "Q", current_pool(s) if s.function == "cudaDeviceGetMemPool" else DEFAULT_POOL)


@provides("cudaDeviceSetMemPool")
def set_pool(s: Session, device: int, handle: int) -> None:
    check_device(s, device)
    pool_at(s, handle)
    s.preferences["pool", 0] = handle


@provides("cudaMemPoolCreate")
def create(s: Session, result: int, properties: int) -> None:
    s.store(result, "Q", handle := next(s.numbers))
    s.pools[handle] = Pool()


@provides("cudaMemPoolDestroy")
def destroy(s: Session, handle: int) -> None:
    pool_at(s, handle)
    if handle == DEFAULT_POOL:
        message = "The default pool cannot be destroyed."
        raise s.refuse(Error.InvalidValue, Cause.BAD_SETTING, message)
    del s.pools[handle]


@provides("cudaMemPoolTrimTo")
def trim(s: Session, handle: int) -> None:
    pool_at(s, handle)  # which keeps no memory in reserve


@provides("cudaMemPoolSetAttribute")
def set_attribute(s: Session, handle: int, attribute: int, address: int) -> None:
    pool = pool_at(s, handle)
    if attribute in (MOST_RESERVED, MOST_USED):
        pool.most_used = bytes_used(pool)
    elif 0 < attribute <= THRESHOLD:
        (value,) = s.load(address, "Q" if attribute == THRESHOLD else "i")
        s.preferences[f"attribute {attribute}", handle] = value
    else:
        message = f"A pool has no attribute {attribute} that can be set."
        raise s.refuse(Error.InvalidValue, Cause.BAD_SETTING, message)


@provides("cudaMemPoolGetAttribute")
def get_attribute(s: Session, handle: int, attribute: int, result: int) -> None:
    pool, key = pool_at(s, handle), (f"attribute {attribute}", handle)
    if attribute < THRESHOLD:
        s.store(result, "i", s.preferences.get(key, 1))
    elif attribute == THRESHOLD:
        s.store(result, "Q", s.preferences.get(key, 0))
    else:
        s.store(result, "Q", bytes_used(pool) if attribute in (RESERVED, USED) else pool.most_used)
