"""A copy of some arrays' bytes and tags, to go back to."""

from collections.abc import Iterable

import numpy as np

from course.simulator.memory import Allocation

PIECE = 2**18  # bytes


def saved(piece: np.ndarray) -> np.ndarray:
    """Fresh memory and most tags are one byte over and over, so that one byte is enough."""
    return (piece[:1] if piece.min() == piece.max() else piece).copy()


class Snapshot:
    def __init__(self, arrays: Iterable[Allocation]) -> None:
        wholes = [whole for array in arrays for whole in (array.data, array.written)]
        pieces = [whole[at : at + PIECE] for whole in wholes for at in range(0, len(whole), PIECE)]
        self.pieces = [(piece, saved(piece)) for piece in pieces]

    def restore(self) -> None:
        for piece, contents in self.pieces:
            piece[:] = contents
