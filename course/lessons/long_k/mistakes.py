"""What goes wrong when threads share a sum."""

from collections.abc import Callable

import numpy as np

from course.authoring import (
    WARP,
    Cell,
    Expected,
    Misconception,
    Trial,
    ceil_div,
    finds,
    gives,
    matches,
    output_cells,
    overspends,
    places,
    underspends,
    wrong_outputs,
)

from .cases import BLOCK, ROWS_A_BLOCK, in_blocks, sums


def gives_somewhere(
    name: str, title: str, explanation: str, model: Callable[[Trial], np.ndarray]
) -> Misconception:
    """Like `gives`, for a mistake whose result is garbage in some cases."""

    def shows_in(trial: Trial) -> bool:
        predicted = Expected(model(trial), trial.expected.tolerance)
        return bool(wrong_outputs(trial)) and matches(trial.output, predicted)

    return Misconception(name, title, explanation, shows_in)


# Atomics

STORE_BESIDE_ATOMIC = Misconception(
    "store-beside-atomic",
    "The total is also used without an atomic",
    "An atomic is safe only against other atomics. A plain store can wipe out what another thread has "
    "just added, and a plain load can miss it. The total is already 0 when the kernel starts, and "
    "`atomicAdd` does the reading and the storing itself.",
    lambda trial: trial.counts.atomics and trial.found("race", space="global"),
)
NOT_ATOMIC = finds(
    "not-atomic",
    "Threads overwrite each other's additions",
    "`+=` is a load, an addition and a store. Two threads can load the same old total, and then one "
    "store replaces the other. A barrier does not help, since all the threads pass it together.",
    "race",
    space="global",
)
Y_LEFT_OUT = gives(
    "y-left-out",
    "The result is the sum of x",
    "That was the worked example's task. A term of a dot product has a factor from each array.",
    lambda trial: np.array([trial["x"].sum(dtype=float)]),
)
ATOMICS_IN_LOOP = overspends(
    "atomics-in-loop",
    "The sums are right, but there is an atomic for each term",
    "Atomics on one address take turns. Add a thread's terms in local variables, which no other thread "
    "touches, and go to global memory only after the loop.",
    "atomics",
)
BLOCKS_IDLE = underspends(
    "blocks-idle",
    "The sums are right, but some blocks add nothing",
    "One block runs on one multiprocessor, and leaves the others idle. Deal the terms out to all the "
    "threads of the grid.",
    "atomics",
)
RUNS_OF_TERMS = overspends(
    "runs-of-terms",
    "The result is right, but neighbouring threads read far apart",
    "Each thread walks along its own stretch of the array, so one request touches many sectors. Deal "
    "the terms out like cards: in each turn of the loop, neighbouring threads take neighbouring terms.",
    "load_sectors",
)


def weighted_sums(trial: Trial, times_taken: np.ndarray) -> Expected:
    """Both dot products, if each term is added that many times."""
    return sums(np.array([trial["x"] * trial["y"], trial["x"] * trial["x"]]) * times_taken)


def sums_with_step(trial: Trial, step: int) -> Expected:
    """If each thread of the grid starts at its own index, and goes on in steps of `step`."""
    times_taken = np.zeros(trial["k"])
    for start in range(trial.case.grid * trial.case.block):
        times_taken[start::step] += 1
    return weighted_sums(trial, times_taken)


def turns_left(trial: Trial) -> np.ndarray:
    """For each term, the turns of a grid-stride loop from its own to its thread's last."""
    return np.asarray(np.arange(trial["k"])[::-1] // (trial.case.grid * trial.case.block) + 1)


def takes_blocks_for_256(trial: Trial) -> bool:
    """Has the worked tree's 256 taken the place of blockDim.x?"""
    return matches(
        trial.output, weighted_sums(trial, np.arange(trial["k"]) % 256 < trial.case.block)
    )


ONE_TERM_EACH = gives(
    "one-term-each",
    "Each thread takes only its first term",
    "The grid has fewer threads than there are terms, so the rest are left out. Each thread needs a loop.",
    lambda trial: sums_with_step(trial, trial["k"]),
)
STEP_IS_BLOCK = gives(
    "step-is-block",
    "The loop steps by one block, so terms are added several times",
    "After one such step, a thread lands on the term that a thread of the next block began with. It "
    "has to step over all the threads of the grid.",
    lambda trial: sums_with_step(trial, trial.case.block),
)
STEP_IS_GRID = gives(
    "step-is-grid",
    "The loop steps by the number of blocks, so terms are added several times",
    "`gridDim.x` counts blocks, and not threads. How many threads does the whole grid have?",
    lambda trial: sums_with_step(trial, trial.case.grid),
)
BLOCK_ASSUMED = Misconception(
    "block-assumed",
    "A block is taken to have 256 threads",
    "The worked example was launched with 256, but here a block may have any size. Ask `blockDim.x`.",
    takes_blocks_for_256,
    everywhere=True,
)
LAST_TERM_ONLY = gives(
    "last-term-only",
    "Each thread keeps only its last term",
    "Every turn of the loop replaces the thread's sum. It should add to it.",
    lambda trial: weighted_sums(trial, turns_left(trial) == 1),
)
SUM_SENT_EACH_TURN = gives(
    "sum-sent-each-turn",
    "A thread's running sum goes to the total in every turn",
    "Then its early terms are counted again and again. The atomics belong after the loop.",
    lambda trial: weighted_sums(trial, turns_left(trial)),
)
ONE_ADDRESS = gives(
    "one-address",
    "Both sums go to `sums[0]`",
    "`sums` by itself is the address of its first element. The second atomic needs that of the second.",
    lambda trial: Expected(
        np.array([trial.expected.value.sum(), 0]), trial.expected.tolerance.sum()
    ),
)
WRONG_SQUARES = gives(
    "wrong-squares",
    "The second sum is `y @ y`",
    "The slope needs `x @ x`.",
    lambda trial: sums(np.array([trial["x"] * trial["y"], trial["y"] * trial["y"]])),
)


# Trees


def halved(trial: Trial, half_of: Callable[[int], int]) -> np.ndarray:
    """Each block's result, if in each round all the slots below `half` take a partner."""
    count = trial.case.block
    slots = np.pad(in_blocks(trial["x"] * trial["y"], count), ((0, 0), (0, 1)))
    while count > 1:
        count = half_of(count)
        slots[:, :count] += slots[:, count : 2 * count]
    return slots[:, 0]


ODD_ONE_DROPPED = gives(
    "odd-one-dropped",
    "A round with an odd number of sums loses the last one",
    "Half of 3 rounds down to 1, so slot 0 takes slot 1, and nobody ever takes slot 2. A sum with no "
    "partner has to stay in play for the next round.",
    lambda trial: halved(trial, lambda count: count // 2),
)
COUNTED_TWICE = gives_somewhere(
    "counted-twice",
    "A slot is added again after it has been used up",
    "With 3 sums in play, slot 0 takes slot 2, and slot 1 has no partner. Slot 3 still holds a number, "
    "but an earlier round has already counted it. Add a partner only if it is still in play.",
    lambda trial: halved(trial, lambda count: ceil_div(count, 2)),
)


def sums_of_slots(trial: Trial, slots: slice) -> Expected:
    return sums(in_blocks(trial["x"] * trial["y"], trial.case.block)[:, slots])


def stops_a_round_early(trial: Trial) -> bool:
    """Slot 0 then has the even slots if the gaps were powers of two, or else what is left of two."""
    count = trial.case.block
    slots = in_blocks(trial["x"] * trial["y"], count).astype(float)
    while count > 2:
        kept = ceil_div(count, 2)
        slots[:, : count - kept] += slots[:, kept:count]
        count = kept
    by_halving = Expected(slots[:, 0], trial.expected.tolerance)
    by_powers = sums_of_slots(trial, slice(0, None, 2))
    return matches(trial.output, by_halving) or matches(trial.output, by_powers)


LAST_ROUND_MISSING = Misconception(
    "last-round-missing",
    "The tree stops one round early",
    "Two sums are still in play when the loop ends, so slot 0 has only about half of the terms. In the "
    "last round, slot 0 takes slot 1.",
    stops_a_round_early,
    everywhere=True,
)
TREE_TOO_SMALL = gives(
    "tree-too-small",
    "Only the first 256 slots are added",
    "The worked tree was for blocks of 256 threads. Here a block may have up to 1,024, and the first "
    "round has to reach its last slot.",
    lambda trial: sums_of_slots(trial, slice(256)),
)
NO_SUCH_PARTNER = finds(
    "no-such-partner",
    "A slot is read that no thread has filled",
    "Only the first `blockDim.x` slots hold terms, and the others hold garbage. Before a thread adds "
    "its partner's slot, it must test that the partner exists.",
    "uninitialised",
    space="shared",
)
ONE_ADDS_ALL = overspends(
    "one-adds-all",
    "The sums are right, but they are not made by a tree",
    "When one thread reads every slot, 1,024 terms take 1,023 additions, one after another. In a tree, "
    "many threads add at once, and each round halves the number of sums.",
    "shared_requests",
)
NO_TREE = underspends(
    "no-tree",
    "The sums are right, but shared memory is not used",
    "Each thread should compute one term, and the block should then add the terms in shared memory.",
    "shared_requests",
)
USES_ATOMICS = overspends(
    "uses-atomics",
    "The result is right, but it uses atomics",
    "Atomics on one address take turns, in an order that can change from run to run. This exercise "
    "needs none: give each result one thread that stores it.",
    "atomics",
)


# Shuffles


def only_first_column_is_right(trial: Trial) -> bool:
    is_right = output_cells(trial) == Cell.RIGHT
    was_written = output_cells(trial) != Cell.UNWRITTEN
    return bool(is_right[:, 0].all() and was_written.all() and not is_right.all())


LANES_MISSING = Misconception(
    "lanes-missing",
    "Some lanes of the warp do not take part in a shuffle",
    "The mask `0xffffffff` promises that all 32 lanes make the call. A lane with no term of its own "
    "must not return or skip it. Let it take part with a 0, which adds nothing. A mask with fewer "
    "than eight f's leaves lanes out too.",
    lambda trial: (
        trial.found("barrier", cause="wrong-mask")
        or trial.found("uninitialised", cause="absent-lane")
    ),
)
ONLY_LANE_ZERO = Misconception(
    "only-lane-zero",
    "Only lane 0 has the whole sum",
    "`__shfl_down_sync` moves the sums towards lane 0, and leaves the other lanes with parts. Here "
    "every lane needs the total. Look at the other two shuffles in the table. All lanes must make the "
    "call, and keep what it returns: a shuffle does not change its argument.",
    only_first_column_is_right,
)


def divides_by_shuffled(trial: Trial, gaps: list[int], passes_sum: bool = True) -> bool:
    """Is column 0 divided by what lane 0 gathers at these gaps, by shuffles down or by xor?"""
    own = np.pad(trial["a"].astype(float), ((0, 0), (0, WARP - trial["n"])))

    def shares(partner: np.ufunc) -> np.ndarray:
        total = own
        for gap in gaps:
            lanes = partner(np.arange(WARP), gap) % WARP  # lane 0 needs none of those that wrap
            total = total + (total if passes_sum else own)[:, lanes]
        return np.asarray(own[:, 0] / total[:, 0])

    ways: list[np.ufunc] = [np.add, np.bitwise_xor]
    return any(np.allclose(trial.output[:, 0], shares(way), rtol=1e-5, atol=0) for way in ways)


def halvings(first: int) -> list[int]:
    return [first >> turn for turn in range(first.bit_length())]


ELEMENT_SHUFFLED = Misconception(
    "element-shuffled",
    "Lanes pass on their own elements, and not their sums",
    "Five shuffles then bring a lane only five elements. A tree works because each round passes on "
    "all that a lane has gathered so far.",
    lambda trial: divides_by_shuffled(trial, halvings(16), passes_sum=False),
    everywhere=True,
)
GAP_FROM_N = Misconception(
    "gap-from-n",
    "The first gap is half of n, so elements get lost",
    "Halving works only for a power of two. Add up all 32 lanes, whatever n is. Those with no element "
    "bring a 0.",
    lambda trial: divides_by_shuffled(trial, halvings(trial["n"] // 2)),
    everywhere=True,
)
ELEMENT_LOST = gives(
    "element-lost",
    "The sum is divided by itself",
    "The shuffles have overwritten the lane's own element. Keep it in one variable, and the sum in another.",
    lambda trial: np.ones(trial["a"].shape),
)
ROWS_OF_32 = Misconception(
    "rows-of-32",
    "Rows are taken to be 32 elements apart",
    "A warp has 32 lanes, but a row of the matrix has only n elements, and the next row follows at once.",
    lambda trial: (
        trial["m"] > 1
        and trial["m"] * trial["n"] <= WARP
        and np.all(output_cells(trial)[0] == Cell.RIGHT)
        and np.all(output_cells(trial)[1:] != Cell.RIGHT)
        and trial.found("out-of-bounds")
    ),
)
USES_SHARED = overspends(
    "uses-shared",
    "The result is right, but it goes through shared memory",
    "A row belongs to one warp, and the lanes of a warp can pass values straight to each other.",
    "shared_requests",
)
ROW_NOT_SHARED = overspends(
    "row-not-shared",
    "The result is right, but the lanes do not share the row",
    "Some thread walks along a whole row by itself. The 32 lanes should each load different elements "
    "of it at the same time, and then combine their sums.",
    "load_requests",
)


def first_lanes(trial: Trial, lanes: int) -> np.ndarray:
    """Each row's sum over the terms that its first few lanes take."""
    return np.asarray(trial["a"] @ (trial["x"] * (np.arange(trial["k"]) % WARP < lanes)))


NOT_COMBINED = gives(
    "not-combined",
    "The result is lane 0's own sum",
    "It holds only every 32nd term. After the loop, the 32 lanes' sums still have to be added together.",
    lambda trial: first_lanes(trial, 1),
)
HALF_A_WARP = gives(
    "half-a-warp",
    "Only the first 16 lanes are added",
    "32 sums need five rounds, and in the first of them a lane's partner is 16 lanes away.",
    lambda trial: first_lanes(trial, 16),
)
STEP_IS_NOT_WARP = gives(
    "step-is-not-warp",
    "The loop steps by a whole block, so terms are left out",
    "Only the 32 lanes of one warp share a row. The block's other warps have rows of their own.",
    lambda trial: trial["a"] @ (trial["x"] * (np.arange(trial["k"]) % BLOCK < WARP)),
)
STEP_IS_ONE = gives(
    "step-is-one",
    "The loop steps by 1, so several lanes add the same term",
    "While a lane takes one term, the other 31 lanes take the next 31. It has to step over those.",
    lambda trial: sums(trial["a"] * trial["x"] * np.minimum(np.arange(trial["k"]) + 1, WARP)),
)
X_STANDS_STILL = gives(
    "x-stands-still",
    "A lane uses the same element of x in every turn",
    "Column i of `a` is multiplied by `x[i]`, so both indices move on together.",
    lambda trial: trial["a"] @ trial["x"][np.arange(trial["k"]) % WARP],
)
ROWS_OF_M = gives_somewhere(
    "rows-of-m",
    "Rows of `a` are taken to be m elements apart",
    "`a` has m rows, and each of them has k elements.",
    lambda trial: (
        trial["a"].take(places(trial["m"], trial["k"], trial["m"], "C"), mode="clip") @ trial["x"]
    ),
)


def only_first_warps_are_right(trial: Trial) -> bool | None:
    if trial["m"] == 1:
        return None
    is_first = np.arange(trial["m"]) % ROWS_A_BLOCK == 0
    is_right = output_cells(trial) == Cell.RIGHT
    return bool(is_right[is_first].all() and is_right[~is_first].mean() < 0.5)


THREAD_FOR_LANE = Misconception(
    "thread-for-lane",
    "Only the first warp of each block gets its row right",
    "`threadIdx.x` equals the lane only in that warp. In the next one it runs from 32 to 63. Check "
    "where the loop starts, and which thread stores.",
    only_first_warps_are_right,
    everywhere=True,
)
EVERY_LANE_STORES = finds(
    "every-lane-stores",
    "Several lanes store to one element of y",
    "They hold different sums, and any of them may be the last to store. One lane, which has the "
    "row's whole sum, should store it.",
    "race",
    space="global",
)
