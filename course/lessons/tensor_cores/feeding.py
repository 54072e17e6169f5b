"""The tensor-core exercises that move data: ldmatrix, and copies in the background."""

import numpy as np

from course.authoring import WARP, Budget, Case, Exercise, finds, overspends, underspends
from course.authoring.diagnoses import common, products

from .cases import (
    COLS,
    DEPTH,
    KERNEL_FINDINGS,
    OFF_TENSOR_CORES,
    ORDINARY_ARITHMETIC,
    QUARTERS_SWAPPED,
    ROWS,
    UNLIMITED,
    cases_of,
    multiplies,
    stays_at,
    tensor_case,
)

HALF_PRODUCT = (
    "__global__ void matmul(const half* a, const half* bt, float* c, int m, int n, int k)"
)
PIPELINE_WARPS = 4
DRAIN = 3  # the last steps, which a pipeline of up to four stages may run with no copy under way
SPARE_FETCHES = 4  # a pipeline may fetch its last step again, to avoid an `if`


def half_case(a: np.ndarray, b: np.ndarray, *budgets: Budget, warps: int = 1) -> Case:
    a, b = a.astype(np.float16), b.astype(np.float16)
    inputs = {"a": a, "bt": b.T}
    return tensor_case(a.astype("f4"), b.astype("f4"), inputs, *budgets, warps=warps)


def ldmatrix_case(a: np.ndarray, b: np.ndarray) -> Case:
    (m, k), n = a.shape, b.shape[1]
    fragments = m // ROWS * (n // COLS) * (k // DEPTH)  # each is stored once and read once
    requests = Budget("shared_requests", 2 * fragments, required=True, least=2 * fragments)
    # A lane makes 1 load for the tile and 2 for B. Taking A from global memory makes 4 more.
    loads = Budget("global_loads", 6 * WARP * fragments, required=True)
    return half_case(a, b, requests, loads, Budget("bank_conflicts", 0))


def ldmatrix_cases(rng: np.random.Generator) -> list[Case]:
    fixed = [(16, 8, 64), (32, 8, 128), (48, 24, 192)]
    return cases_of(ldmatrix_case, fixed, rng, steps=(ROWS, COLS, 64))


def repeat_left_sides(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each 16 x 16 piece of A, the right 8 columns become a copy of the left 8."""
    columns = np.arange(len(b))
    return a[:, columns // DEPTH * DEPTH + columns % 8], b


LDMATRIX = Exercise(
    "tensor-ldmatrix",
    "Load a fragment in one instruction",
    HALF_PRODUCT,
    ldmatrix_cases,
    [
        finds(
            "row-misaligned",
            "A row does not start on a multiple of 16 bytes",
            "`ldmatrix` and the copy both move 8 halves at a time. The columns that lanes point to, and "
            "the length of a padded row, must be multiples of 8.",
            "misaligned",
        ),
        finds(
            "row-outside",
            "A lane points outside the tile",
            "There are 32 lanes, and the tile has only 16 rows. Two quarters lie side by side, so each row "
            "is given by two lanes, at different columns.",
            "out-of-bounds",
            space="shared",
        ),
        *KERNEL_FINDINGS,
        ORDINARY_ARITHMETIC,
        common.NO_BARRIER_AFTER_LOAD,
        common.NO_BARRIER_AFTER_USE,
        QUARTERS_SWAPPED,
        multiplies(
            "left-side-twice",
            "The left side of each piece of A is read twice",
            "Lanes 16 to 31 point to the same rows as lanes 0 to 15, but 8 columns further on.",
            repeat_left_sides,
        ),
        multiplies(
            "piece-stands-still",
            "Every step reads the first 16 columns of the tile",
            "The tile holds four pieces of A side by side. The column that a lane points to has to move on "
            "with `p`.",
            lambda a, b: (stays_at(a, DEPTH, 1, period=64), b),
        ),
        products.EDGES_UNWRITTEN,
        underspends(
            "tile-unused",
            "The answer is right, but A does not go through shared memory",
            "Keep the copy into the tile, and read each fragment of A from there.",
            "shared_requests",
        ),
        overspends(
            "tile-bypassed",
            "The answer is right, but it loads too much from global memory",
            "Only the copy into the tile should read `a`, 8 halves at a time. Take `x` from the tile.",
            "global_loads",
        ),
        *OFF_TENSOR_CORES,
        overspends(
            "register-at-a-time",
            "The answer is right, but it makes too many shared requests",
            "Ordinary loads take one request for each register. `load_matrices` fills all four in one.",
            "shared_requests",
        ),
        overspends(
            "rows-share-banks",
            "The answer is right, but the rows of a matrix share banks",
            "`ldmatrix` reads 8 rows of 16 bytes in a pass, and each row covers 4 banks. For them to cover "
            "all 32, the distance between rows must be an odd multiple of 16 bytes.",
            "bank_conflicts",
        ),
    ],
    [
        "Lanes 8 to 15 point to the rows of `x[1]`. Which quarter of the 16 x 16 piece is that?",
        "Write down the row and the first column for lanes 0, 7, 8, 15, 16 and 31. Which repeats every 16 "
        "lanes, and which changes only once? Remember that the piece moves on with p.",
        "The tile's rows are 128 bytes apart. Which banks do eight of them start in? Padding can move "
        "them, but each row must still start at a multiple of 16 bytes.",
    ],
    "Padding by 8 halves moves each row on by 4 banks, so eight rows cover all 32. The finished kernel "
    "spends no memory on it: it stores chunk `c` of row `r` in place `c ^ r % 8`, which is called a swizzle.",
    points=3,
)


def pipeline_case(a: np.ndarray, b: np.ndarray) -> Case:
    (m, k), n = a.shape, b.shape[1]
    warps, steps = m // ROWS * (n // COLS), k // DEPTH
    least = warps * max(steps - DRAIN, 0)
    overlap = Budget("overlapped_products", UNLIMITED, required=True, least=least)
    rows = warps // PIPELINE_WARPS * (PIPELINE_WARPS * ROWS + COLS)  # a sector each, per step
    sectors = Budget("load_sectors", rows * (steps + SPARE_FETCHES), required=True)
    return half_case(a, b, overlap, sectors, warps=PIPELINE_WARPS)


def pipeline_cases(rng: np.random.Generator) -> list[Case]:
    fixed = [(64, 8, 48), (64, 8, 16), (64, 16, 32), (64, 8, 96), (128, 24, 176)]
    return cases_of(pipeline_case, fixed, rng, steps=(PIPELINE_WARPS * ROWS, COLS, DEPTH))


def one_step_behind(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    along_k = np.r_[:DEPTH, : len(b) - DEPTH]
    return a[:, along_k], b[along_k]


PIPELINE = Exercise(
    "tensor-pipeline",
    "Copy while you multiply",
    HALF_PRODUCT,
    pipeline_cases,
    [
        common.AXES_SWAPPED,
        finds(
            "fetch-past-end",
            "A step that does not exist is fetched",
            "The last step has no next one. Skip that fetch.",
            "out-of-bounds",
            space="global",
            action="reads",
        ),
        finds(
            "no-such-stage",
            "A stage that does not exist is used",
            "The stages take turns, so a step's stage is a remainder. `%` is done before `+`, so a sum "
            "needs brackets. For more than two stages, make the array longer.",
            "out-of-bounds",
            space="shared",
        ),
        finds(
            "copy-unfinished",
            "A stage is used while it is still being copied",
            "Fetch into one stage, and multiply from another. If you do, count the groups at this step: "
            "`__pipeline_wait_prior(n)` leaves the newest n running, and the last step starts none.",
            "unfinished-copy",
        ),
        finds(
            "no-barrier-after-wait",
            "A stage is read with no barrier after the wait",
            "A thread waits only for its own copies, and it reads those of other threads. So the order is "
            "wait, then `__syncthreads()`, then read.",
            "race",
            space="shared",
            action="reads",
        ),
        finds(
            "refilled-too-soon",
            "A stage is refilled while it is still in use",
            "The next fetch goes where the previous step was. A slow warp may still be reading that, "
            "unless there is a barrier between its multiply and this fetch.",
            "race",
            space="shared",
            action="writes",
        ),
        finds(
            "stage-never-filled",
            "A stage is read that nothing has filled",
            "Step 0 has to be fetched before the loop, and each step multiplied from the stage that it "
            "was fetched into.",
            "uninitialised",
            space="shared",
        ),
        multiplies(
            "one-step-behind",
            "The first step is multiplied twice, and the last is left out",
            "Inside the loop, the fetch is for a step that is still to come. Its stage and its number both "
            "have to say so.",
            one_step_behind,
        ),
        common.DIVERGENT_BARRIER,
        *KERNEL_FINDINGS,
        ORDINARY_ARITHMETIC,
        *OFF_TENSOR_CORES,
        underspends(
            "no-overlap",
            "The answer is right, but too few products overlap a copy",
            "In some or all steps, every copy has been waited for before `multiply` runs. Start the next "
            "step's copy before this step's product, and wait for it only afterwards.",
            "overlapped_products",
        ),
        overspends(
            "fetched-twice",
            "The answer is right, but steps are fetched more than once",
            "A background copy saves time only if a later step uses it. Fetch step 0 before the loop, and "
            "inside it only steps that are still to come.",
            "load_sectors",
        ),
    ],
    [
        "While step s is multiplied from one stage, what could be arriving in the other? What must "
        "happen before the loop?",
        "Two things must be true before you go on: everyone's copies for this step have arrived, and "
        "everyone has finished with the other stage. Can one barrier ensure both?",
        "Each turn of the loop fetches a later step than it multiplies, so who fetches the first, and "
        "what does the last turn fetch? A stage may be refilled only when every warp has finished with "
        "it.",
    ],
    "One barrier can do both jobs, if it comes after the wait and before the next fetch. With three "
    "stages, as in the finished kernel, a copy has two steps in which to arrive.",
    points=3,
)
