"""Misconceptions of any kernel that works through a matrix in tiles."""

from dataclasses import replace

from course.authoring.diagnoses import common, products
from course.authoring.mistakes import finds
from course.checking.exercise import Misconception

LOAD_PAST_EDGE = (
    "load-past-edge",
    "A load runs past the edge of its matrix",
    "Each load needs two tests, one for its row and one for its column. Past the last row it leaves "
    "the array. Past the last column it quietly lands in the next row. Use `<`, join the two with `&&`, "
    "and test the very row and column that the index is made from.",
)


NOT_SHARED = Misconception(
    "not-shared",
    "The tiles are not shared",
    "Without `__shared__`, each thread has its own copy of an array, and fills in only one element of it.",
    lambda trial: not trial.counts.shared_requests and trial.found("uninitialised", space="local"),
)


TILE_FINDINGS = [
    common.ENDLESS_LOOP,
    common.AXES_SWAPPED,
    common.EARLY_RETURN,
    common.DIVERGENT_BARRIER,
    finds(
        "tile-overrun",
        "An index runs past the end of a tile",
        "Compare the tile's shape with the block's. Where a tile has fewer elements than the block has "
        "threads, some threads must load nothing.",
        "out-of-bounds",
        space="shared",
    ),
    common.SHARED_COLLIDES,
    NOT_SHARED,
    common.OUTPUT_READ,
    common.NO_BARRIER_AFTER_LOAD,
    common.TILE_NOT_PADDED,
    common.NO_BARRIER_AFTER_USE,
    common.UNSET_VARIABLE,
    finds(*LOAD_PAST_EDGE, "out-of-bounds", space="global", action="reads"),
    products.TRANSPOSED,
    replace(  # a wrong index into a tile looks the same as a wrong row length
        products.WRONG_LD,
        title="An index picks the wrong element",
        explanation="Only the first row is right, or right numbers are in wrong places. Does each "
        "global index step by its own matrix's row length? Is each tile read the way it was stored?",
    ),
    common.UNGUARDED_STORE,
    common.OUTPUTS_COLLIDE,
]


NOT_TILED = (
    "not-tiled",
    "The answer is right, but it does not share its loads",
    "Every thread fetches its own values from global memory. The point of a tile is that each element "
    "is loaded once by the block and then read from shared memory by every thread that needs it.",
    "global_loads",
)
