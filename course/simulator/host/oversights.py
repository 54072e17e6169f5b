"""Notes on what is legal and may be meant, but is more often a slip."""

import numpy as np

from course.device.arguments import integers_among
from course.device.launch import Launch, by
from course.simulator.host.rectangles import Side
from course.simulator.host.session import Session
from course.system.words import amount


def note(s: Session, text: str) -> None:
    s.notes[f"Line {s.site.line}: {text}"] = None


def note_flat_block(s: Session, launch: Launch) -> None:
    """For a launch that went wrong."""
    body = launch.module.ptx.entries[launch.kernel.symbol].body
    used = {operand for statement in body for operand in statement.operands}
    takes_any_shape = "%ntid.x" in used and "%ntid.y" not in used  # as in y * blockDim.x + x
    if launch.block[1] == 1 and "%tid.y" in used and not takes_any_shape:
        note(
            s,
            f"{launch.kernel.name} uses threadIdx.y, which is always 0 in a block of "
            f"{by(launch.block)} threads. A block with two axes is `dim3 block(x, y);`.",
        )


def note_rounding_down(s: Session, launch: Launch, packed: bytes) -> None:
    """For a launch that stops short of the end of an array that it updates in place."""
    for size in integers_among(launch, packed):
        for axis, blocks, threads in zip("xyz", launch.grid, launch.block, strict=True):
            if size // threads == blocks and size % threads:
                note(
                    s,
                    f"the launch is given the size {size:,}, but has only {amount(blocks * threads, 'thread')} "
                    f"along {axis}, and stops short of its array's end. To round the grid up, use "
                    f"(size + {threads - 1}) / {threads} blocks.",
                )
                return


def note_size_in_elements(s: Session, symbol: Side) -> None:
    """A __constant__ or __device__ array starts as zeros, so its unfilled rest is no finding."""
    pointer, count = symbol.pointer, s.argument(2).name.lower()
    assert pointer.allocation and pointer.element
    element = pointer.element.size
    is_the_length = element > 1 and symbol.width * element == pointer.allocation.size
    if is_the_length and not pointer.offset and "sizeof" not in count and "byte" not in count:
        note(
            s,
            f"this copies {amount(symbol.width, 'byte')}, and {pointer.variable} has that many "
            f"elements. For all of it, give the size as sizeof({pointer.name}).",
        )


def note_results_lost(s: Session, to: Side, source: Side, tags: np.ndarray | int) -> None:
    """`tags` are those of the bytes that are uploaded."""
    allocation = to.pointer.allocation
    if allocation in s.stores and to.pointer.on_device and not np.any(tags):
        note(
            s,
            f"this copies {source.pointer.title}, which nothing has set, over what line "
            f"{s.stores[allocation].launch_line} wrote. To fetch results, put the host's array "
            "first, with cudaMemcpyDeviceToHost.",
        )
