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
    underspends,
    wrong_outputs,
)

from .cases import in_blocks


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


def sums_with_step(trial: Trial, step: int) -> np.ndarray:
    """If each thread of the grid starts at its own index, and goes on in steps of `step`."""
    times_taken = np.zeros(trial["k"])
    for start in range(trial.case.grid * trial.case.block):
        times_taken[start::step] += 1
    terms = np.array([trial["x"] * trial["y"], trial["x"] * trial["x"]])
    return np.asarray(terms @ times_taken)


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
    "must not return or skip it. Let it take part with a 0, which adds nothing.",
    lambda trial: (
        trial.found("barrier", cause="wrong-mask")
        or trial.found("uninitialised", cause="absent-lane")
    ),
)
ONLY_LANE_ZERO = Misconception(
    "only-lane-zero",
    "Only lane 0 has the whole sum",
    "`__shfl_down_sync` moves the sums towards lane 0, and leaves the other lanes with parts. Here "
    "every lane needs the total. Look at the other two shuffles in the table.",
    only_first_column_is_right,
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
EVERY_LANE_STORES = finds(
    "every-lane-stores",
    "Several lanes store to one element of y",
    "They hold different sums, and any of them may be the last to store. One lane, which has the "
    "row's whole sum, should store it.",
    "race",
    space="global",
)
