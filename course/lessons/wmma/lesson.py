"""Tensor cores with WMMA: from one tile to a product of any shape, and then a faster one."""

from course.authoring import Exercise, Lesson
from course.authoring.diagnoses import common, products

from . import cases
from .alignment import ALIGNMENT_MISTAKES, alignment_cases
from .mistakes import (
    B_BY_ROWS,
    B_LAYOUT,
    B_STILL_NARROW,
    BIAS_IGNORED,
    BLOCKS_MISPLACED,
    C_LAYOUT,
    EDGE_MISTAKES,
    FIRST_TILE_ONLY,
    MISALIGNED,
    OFF_TENSOR_CORES,
    OLD_C_RACE,
    OLD_C_SHUFFLED,
    PAST_OWN_PART,
    REUSE_MISTAKES,
    SAME_TILE,
    SCALING_MISTAKES,
    SQUARE_MISTAKES,
    SQUARE_NOT_COVERED,
    STEP_MISTAKES,
    TILE_OUTSIDE,
    WARP_MISTAKES,
    WRONG_LDM,
    WRONG_START,
)

MATMUL = "__global__ void matmul(const half* a, const half* b, float* c, int m, int n, int k)"
TILE_MISTAKES = [*WARP_MISTAKES, MISALIGNED, TILE_OUTSIDE]
GRID_MISTAKES = [common.AXES_SWAPPED, *TILE_MISTAKES, SAME_TILE]
WARPS_MISPLACED = [FIRST_TILE_ONLY, SQUARE_NOT_COVERED, BLOCKS_MISPLACED]
WRONG_RESULTS = [*STEP_MISTAKES, B_STILL_NARROW, products.EDGES_UNWRITTEN, products.WRONG_LD]

ONE_TILE = Exercise(
    "wmma-one-tile",
    "Mend the first try",
    "__global__ void one_tile(const half* a, const half* b, float* c, float bias)",
    cases.bias_cases,
    [*TILE_MISTAKES, BIAS_IGNORED, C_LAYOUT, *OFF_TENSOR_CORES],
    [
        "Thread 0 holds 8 of the 256 sums. Who has to store the other 248?",
        "`mma_sync` adds the product to what `sum` already holds. What does it hold at that moment, "
        "and which line decides that?",
    ],
    "All 32 lanes make the same call, and each stores only its own part, so there is no race. The bias "
    "costs nothing, since a tensor core always adds its product to something.",
    bounded=["tile"],  # there is no size to vary
)

LAYOUTS = Exercise(
    "wmma-layouts",
    "Find the tiles",
    "__global__ void two_tiles(const half* a, int lda, const half* b, int ldb, float* c, "
    "int top, int left, int p)",
    cases.layout_cases,
    [*TILE_MISTAKES, B_LAYOUT, B_BY_ROWS, C_LAYOUT, WRONG_LDM, WRONG_START, *OFF_TENSOR_CORES],
    [
        "What are the row and the column of the top left element of A's tile? And of B's?",
        "Where is element (row, col) of a column-major matrix? Lesson 2 has the formula.",
        "Each load needs three things to be right: the pointer, `ldm`, and the layout. One of the "
        "three is not in the call, but in the fragment's type.",
    ],
    "The layout describes memory only. Once loaded, a fragment is just a tile, so A, B and C can each "
    "be stored in either order. That also gives you a transposed factor with no copy.",
    points=2,
)

ALIGNMENT = Exercise(
    "wmma-alignment",
    "Is the tile aligned?",
    "def is_aligned(row, col, ldm, itemsize)",
    alignment_cases,
    ALIGNMENT_MISTAKES,
    [
        "How many elements come before (row, col) in a row-major matrix? How many bytes is that?",
        "There are two rules, and both must hold. Which operator tells you whether one number is a "
        "multiple of another?",
    ],
    "If a matrix of halves or floats has sides that are multiples of 16, then every tile that starts "
    "at a multiple of 16 both ways keeps both rules. The next three exercises rely on that.",
)

ALONG_K = Exercise(
    "wmma-along-k",
    "Walk along k",
    "__global__ void long_tile(const half* a, const half* b, float* c, int k)",
    cases.along_k_cases,
    [*TILE_MISTAKES, *STEP_MISTAKES, products.WRONG_LD, *OFF_TENSOR_CORES],
    [
        "Which of the calls must happen once, and which once in every step?",
        "In the second step, at which row and column does A's tile start? And B's?",
        "A row of A has k elements, and a row of B has 16. That decides each `ldm`, and also how far "
        "B's pointer has to move to go down 16 rows.",
    ],
    "The sums stay in the warp's registers from the first step to the last, and C is written once.",
    points=2,
)

WARPS = Exercise(
    "wmma-warps",
    "A tile for each warp",
    MATMUL,
    cases.warps_cases,
    [*GRID_MISTAKES, *WARPS_MISPLACED, *WRONG_RESULTS, *OFF_TENSOR_CORES],
    [
        "Warps 0 to 3 need the places (0, 0), (0, 1), (1, 0) and (1, 1) in their block. How did you "
        "turn one index into a row and a column in earlier lessons?",
        "If m is 48, the second row of blocks covers rows 32 to 63. Which of its warps have no tile, "
        "and what should they do?",
        "In your loop, A's tile now starts `top` rows down, and B's starts `left` columns across. B and "
        "C no longer have rows of 16.",
    ],
    "The guard is safe because it depends only on the warp: all 32 lanes leave, or none does.",
    points=3,
)

ALPHA_BETA = Exercise(
    "wmma-alpha-beta",
    "alpha and beta",
    "__global__ void gemm(const half* a, const half* b, float* c, int m, int n, int k, "
    "float alpha, float beta)",
    cases.gemm_cases,
    [
        PAST_OWN_PART,
        OLD_C_SHUFFLED,
        *GRID_MISTAKES,
        OLD_C_RACE,
        *SCALING_MISTAKES,
        *WRONG_RESULTS,
        *OFF_TENSOR_CORES,
    ],
    [
        "You do not know where `sum.x[i]` belongs in C. How can you still get the old element from that "
        "same place?",
        "Two accumulators of one type are dealt out to the lanes in the same way. Which call fills one "
        "from memory, and with which pointer and `ldm`?",
    ],
    "Nothing here depends on which lane holds which element, so it is right on every card. A library "
    "also skips the load when beta is 0, since C may then hold garbage.",
    points=2,
)

EDGES = Exercise(
    "wmma-edges",
    "Any shape",
    MATMUL,
    cases.edges_cases,
    [common.AXES_SWAPPED, *WARP_MISTAKES, *EDGE_MISTAKES, *WRONG_RESULTS, *OFF_TENSOR_CORES],
    [
        "Slot (row, col) of `as` stands for which element of A, in the step that starts at p? When does "
        "that element not exist? Ask the same of `bs`.",
        "The fragments now come from `as` and `bs`. How far apart are the rows of those?",
        "A lane reads slots that other lanes wrote, and the next step writes them again. The sums "
        "also change hands, in `cs`. Each of those three moments needs a barrier.",
    ],
    "The tensor core only ever sees whole, aligned tiles, and the zeros add nothing. The copying takes "
    "time, so fast kernels use wide loads for it, or pad the whole matrices once beforehand.",
    points=4,
)

REUSE = Exercise(
    "wmma-reuse",
    "Use each fragment twice",
    MATMUL,
    cases.reuse_cases,
    [*GRID_MISTAKES, *SQUARE_MISTAKES, *WRONG_RESULTS, *OFF_TENSOR_CORES, *REUSE_MISTAKES],
    [
        "In one step, how many different tiles of A do the four tiles of C need? How many of B?",
        "Which fragments have to last through the whole loop along k, and which only for one step?",
        "Keep arrays of fragments. In each step do all the loads first, and then pair each tile of A "
        "with each tile of B.",
    ],
    "Four loads now feed four products, where one tile a warp needed eight. A square of 4 x 4 tiles "
    "would feed 16 products from 8 loads, but its sums alone take 128 registers in each lane.",
    points=3,
)

LESSON = Lesson(
    "14-wmma",
    "Tensor cores with WMMA",
    [ONE_TILE, LAYOUTS, ALIGNMENT, ALONG_K, WARPS, ALPHA_BETA, EDGES, REUSE],
    taken_at=8.6,
)
