"""When k is long: sums that many threads share, from a dot product to split-k."""

from course.authoring import Exercise, Lesson
from course.authoring.diagnoses import common, general

from . import cases, mistakes, split_mistakes

SLIPS = [common.ENDLESS_LOOP, general.OUTSIDE_ARRAY, common.UNSET_VARIABLE]

ATOMIC = Exercise(
    "long-atomic",
    "Lose no update",
    "__global__ void dot(const float* x, const float* y, float* result, int k)",
    cases.atomic_cases,
    [mistakes.STORE_BESIDE_ATOMIC, mistakes.NOT_ATOMIC, *SLIPS, mistakes.Y_LEFT_OUT],
    [
        "Which three steps hide in `+=`? Which function makes them one?",
        "That function takes an address, and a value to add there. Which of the parameters is "
        "already an address?",
    ],
    "No thread can come between an atomic's load and its store, so every term arrives. The price is "
    "that the threads take turns.",
)

STRIDE = Exercise(
    "long-stride",
    "Add in private first",
    "__global__ void two_dots(const float* x, const float* y, float* sums, int k)",
    cases.stride_cases,
    [
        mistakes.STORE_BESIDE_ATOMIC,
        mistakes.NOT_ATOMIC,
        *SLIPS,
        mistakes.ONE_TERM_EACH,
        mistakes.STEP_IS_BLOCK,
        mistakes.STEP_IS_GRID,
        mistakes.BLOCK_ASSUMED,
        mistakes.LAST_TERM_ONLY,
        mistakes.SUM_SENT_EACH_TURN,
        mistakes.ONE_ADDRESS,
        mistakes.WRONG_SQUARES,
        mistakes.ATOMICS_IN_LOOP,
        mistakes.BLOCKS_IDLE,
        mistakes.RUNS_OF_TERMS,
    ],
    [
        "With 2 blocks of 2 threads and k = 10, which terms should the last thread take?",
        "How many running sums does a thread need? Where can it keep them, so that no other thread "
        "sees them?",
        "One loop can feed both sums. The two totals are neighbours in `sums`, and an atomic needs "
        "the address of the one that it changes.",
    ],
    "The number of atomics now depends on the grid, and not on k. One loop feeds both sums, so x "
    "need come from memory only once.",
    points=2,
)

TREE = Exercise(
    "long-tree",
    "A tree for any block",
    "__global__ void block_dots(const float* x, const float* y, float* partial, int k)",
    cases.tree_cases,
    [
        common.DIVERGENT_BARRIER,
        mistakes.COUNTED_TWICE,
        general.NO_BARRIER_AFTER_LOAD,
        mistakes.NO_SUCH_PARTNER,
        *SLIPS,
        common.OUTPUT_READ,
        common.OUTPUTS_COLLIDE,
        mistakes.ODD_ONE_DROPPED,
        mistakes.LAST_ROUND_MISSING,
        mistakes.TREE_TOO_SMALL,
        mistakes.USES_ATOMICS,
        mistakes.ONE_ADDS_ALL,
        mistakes.NO_TREE,
    ],
    [
        "Do the worked tree on paper with 6 slots. In which round does a number get lost?",
        "With 5 sums in play, how many are left after one round? Which slots take a partner, and "
        "which slot just waits?",
        "Keep count of the sums in play, and round up when you halve it. A thread adds only if its "
        "partner is among them. Every thread goes to the barrier.",
    ],
    "Even 1,024 terms take only 10 rounds. The pairs are the same in every run, so the result is "
    "too, down to the last bit.",
    points=3,
)

SHUFFLE = Exercise(
    "long-shuffle",
    "A total for every lane",
    "__global__ void row_shares(const float* a, float* out, int m, int n)",
    cases.shuffle_cases,
    [
        mistakes.LANES_MISSING,
        mistakes.ROWS_OF_32,
        *SLIPS,
        mistakes.ONLY_LANE_ZERO,
        mistakes.ELEMENT_LOST,
        mistakes.ELEMENT_SHUFFLED,
        mistakes.GAP_FROM_N,
        mistakes.USES_SHARED,
        mistakes.USES_ATOMICS,
        mistakes.ROW_NOT_SHARED,
    ],
    [
        "After the worked example's five rounds, which lanes hold the whole sum? Which need it here?",
        "A row may have only 5 elements, but all 32 lanes must make each call. What can the other "
        "27 bring that changes nothing?",
        "Either let lanes exchange sums in pairs, so that both get the result, or finish with one "
        "more shuffle in which all read the same lane. Guard the load and the store, not the shuffles.",
    ],
    "A warp can add 32 numbers with no memory and no barrier. With xor, both lanes of each "
    "pair get their sum, so all 32 end with the total.",
    points=2,
    bounded=["n"],
)

GEMV = Exercise(
    "long-gemv",
    "A warp for each row",
    "__global__ void gemv(const float* a, const float* x, float* y, int m, int k)",
    cases.gemv_cases,
    [
        mistakes.LANES_MISSING,
        mistakes.ROWS_OF_M,
        *SLIPS,
        mistakes.EVERY_LANE_STORES,
        mistakes.NOT_COMBINED,
        mistakes.HALF_A_WARP,
        mistakes.STEP_IS_NOT_WARP,
        mistakes.STEP_IS_ONE,
        mistakes.X_STANDS_STILL,
        mistakes.THREAD_FOR_LANE,
        mistakes.USES_ATOMICS,
        mistakes.ROW_NOT_SHARED,
        mistakes.RUNS_OF_TERMS,
    ],
    [
        "Which row belongs to thread 70 of block 2? Which terms of that row does it take?",
        "There are three stages: a private sum, a sum over the warp, and a store. Which lanes take "
        "part in each?",
        "The private sum is exercise 2's loop, with the warp in place of the grid. The last block "
        "may have whole warps with no row.",
    ],
    "There are 32 times as many threads as before, and each request reads neighbouring floats. For "
    "a few very long rows, you would give each row a whole block, or several.",
    points=3,
)

PLAN = Exercise(
    "long-plan",
    "Choose the slices",
    "def plan_slices(m, n, k, blocks)",
    cases.plan_cases,
    [common.NOT_WHOLE_NUMBERS, *split_mistakes.PLAN],
    [
        "Follow the four rows of the worked example. Which of them divide, and which way does each round?",
        "To round up to a multiple of 16, ask how many steps of 16 are needed. How many terms do "
        "those steps hold?",
    ],
    "A large C gets one slice, which is the ordinary kernel. Libraries choose in a similar way, "
    "from the shape and from the number of multiprocessors.",
    points=2,
)

PARTIALS = Exercise(
    "long-partials",
    "The first pass",
    "__global__ void first_pass(const float* a, const float* b, float* partial, "
    "int m, int n, int k, int length)",
    cases.partial_cases,
    [
        common.AXES_SWAPPED,
        split_mistakes.SLICES_COLLIDE,
        split_mistakes.SLICE_PAST_K,
        *SLIPS,
        common.OUTPUT_READ,
        common.OUTPUTS_COLLIDE,
        split_mistakes.WHOLE_OF_K,
        *split_mistakes.SLICE_BOUNDS,
        split_mistakes.NOT_TRANSPOSED,
        mistakes.USES_ATOMICS,
    ],
    [
        "With k = 5 and slices of 2, where does each slice start and stop? What is special about the last?",
        "Term p of element (row, col) takes one number from row p of `a`, and one from row p of `b`. "
        "How long is a row of each?",
        "`partial` is laid out like a strided batch. How many floats come before this block's matrix?",
    ],
    "Every element of `partial` has one owner, so the blocks can run in any order and leave the same "
    "bits. `partial` need not even be cleared first.",
    points=3,
    bounded=["m", "n"],
)

FINISH = Exercise(
    "long-finish",
    "The second pass",
    "__global__ void second_pass(const float* partial, float* c, int size, int slices, "
    "float alpha, float beta)",
    cases.finish_cases,
    [*SLIPS, *split_mistakes.FINISH, mistakes.USES_ATOMICS],
    [
        "Which elements of `partial` belong to element i of C? How far apart are they?",
        "How many times should the old C be scaled? Does that belong inside the loop, or after it?",
        "What might C hold when beta is 0, and what is 0 times that?",
    ],
    "One thread adds each element's slices in one order, so every run gives the same bits. The second "
    "pass also has the whole sum in hand, which makes it the place for alpha and beta.",
    points=2,
)

LESSON = Lesson(
    "13-long-k",
    "When k is long",
    [ATOMIC, STRIDE, TREE, SHUFFLE, GEMV, PLAN, PARTIALS, FINISH],
    taken_at=8.3,
)
