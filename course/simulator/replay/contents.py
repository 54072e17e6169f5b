"""The bytes of an array at any point of a trace. A time here is the index of an entry."""

import numpy as np

NEVER = -1


class Contents:
    def __init__(
        self,
        data: np.ndarray,
        is_written: np.ndarray,
        times: np.ndarray,
        offsets: np.ndarray,
        sizes: np.ndarray,
        values: np.ndarray,
    ) -> None:
        """The first two are of each byte at the start, and the others of each store, in order."""
        self.data, self.is_written = data, is_written
        # Each store is cut into cells as large as the smallest, so that cells never partly overlap.
        self.cell_size = cell_size = int(sizes.min(initial=8))
        if len(data) % cell_size or np.any(offsets % cell_size):
            self.cell_size = cell_size = 1
        is_in_store = np.arange(0, 8, cell_size) < sizes[:, None]
        store, part = np.nonzero(is_in_store)
        self.times = times[store]
        self.values = np.ascontiguousarray(values).view(f"u{cell_size}")[is_in_store.ravel()]
        # Only the cells that are stored to ever change, and there may be few of them.
        cells = offsets[store] // cell_size + part
        is_used = np.zeros(len(data) // cell_size, bool)
        is_used[cells] = True
        self.cells = np.flatnonzero(is_used)
        self.cell_of_store = np.searchsorted(self.cells, cells)
        self.first_values = self.by_cell(data)[self.cells]
        self.first_flags = self.by_cell(is_written)[self.cells]

    def by_cell(self, of_each_byte: np.ndarray) -> np.ndarray:
        whole_cells = len(of_each_byte) // self.cell_size
        return of_each_byte[: whole_cells * self.cell_size].view(f"u{self.cell_size}")

    def before(
        self, time: int, forget_before: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bytes, and which have been written. The next call reuses both arrays.

        Where each thread has an equal share of the bytes, `forget_before` may have a time for each.
        """
        count = int(np.searchsorted(self.times, time))
        latest = np.full(len(self.cells), NEVER)
        latest[self.cell_of_store[:count]] = np.arange(count)  # of repeats, NumPy keeps the last
        is_stored = latest != NEVER
        if forget_before is not None:
            threads = self.cells * self.cell_size // (len(self.data) // len(forget_before))
            is_stored &= self.times[latest] >= forget_before[threads]
        all_set = np.ones(self.cell_size, bool).view(f"u{self.cell_size}")
        values = np.where(is_stored, self.values[latest], self.first_values)
        self.by_cell(self.data)[self.cells] = values
        self.by_cell(self.is_written)[self.cells] = np.where(is_stored, all_set, self.first_flags)
        return self.data, self.is_written
