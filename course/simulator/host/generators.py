"""The numbers that cuRAND's host generators give, in the order in which they give them.

A generator is many subsequences side by side, one for each of the threads that a GPU would use.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from course.cuda import xorwow


class Distribution(NamedTuple):
    shape: str  # "bits", "uniform", "normal" or "log-normal"
    dtype: np.dtype[Any]

    @property
    def numbers(self) -> int:
        """That come from one draw. Normal ones come in pairs."""
        return 1 if self.shape in ("bits", "uniform") else 2

    @property
    def words(self) -> int:
        """That one draw takes."""
        return self.numbers * self.dtype.itemsize // 4

    def values(self, words: np.ndarray, mean: float, stddev: float) -> np.ndarray:
        """`words` has a row for each draw."""
        if self.shape == "bits":
            return words.ravel()
        real = self.dtype.type
        if real is np.float32:
            fractions = words.astype(real) * real(2**-32) + real(2**-33)
        else:
            bits = words[:, ::2] ^ (words[:, 1::2].astype(np.uint64) << 21)
            fractions = bits * 2.0**-53 + 2.0**-54
        if self.shape == "uniform":
            return np.ravel(fractions)
        radius = np.sqrt(-2 * np.log(fractions[:, :1]))  # Box and Muller's transform
        angle = real(2 * np.pi) * fractions[:, 1:]
        with np.errstate(all="ignore"):
            normal = real(mean) + real(stddev) * (
                radius * np.hstack([np.sin(angle), np.cos(angle)])
            )
            return np.ravel(normal if self.shape == "normal" else np.exp(normal))


class Generator(ABC):
    def __init__(self) -> None:
        self.seed = 0
        self.set_offset(0)

    def set_seed(self, seed: int) -> None:
        self.seed = seed
        self.restart()

    def set_offset(self, offset: int) -> None:
        self.offset = offset  # it grows with use, and a new seed does not put it back
        self.restart()

    def restart(self) -> None:
        self.states: np.ndarray | None = None  # of the threads, once they are needed

    @abstractmethod
    def generate(self, kind: Distribution, count: int, mean: float, stddev: float) -> np.ndarray:
        """The next `count` numbers."""


class Xorwow(Generator):
    """The threads take turns to make a draw, and the offset counts draws."""

    THREADS = 4096

    def first_states(self) -> np.ndarray:
        """A column for each thread: its register, then its counter. A skipped draw is one word."""
        rounds, ahead = divmod(self.offset, self.THREADS)
        register, counter = xorwow.seeded(self.seed)
        registers = np.array(xorwow.jump(register, rounds), np.uint32)[:, None]
        while (made := registers.shape[1]) < self.THREADS:
            later = xorwow.jump(list(registers), made * xorwow.SUBSEQUENCE)
            registers = np.hstack([registers, np.array(later)])
        counter = (counter + rounds * xorwow.COUNTER_STEP) & xorwow.MASK
        states = np.vstack([registers, np.full(self.THREADS, counter, np.uint32)])
        self.next_words(states[:, :ahead])
        return states

    @staticmethod
    def next_words(states: np.ndarray) -> np.ndarray:
        states[:-1] = xorwow.step(list(states[:-1]))
        states[-1] += xorwow.COUNTER_STEP
        words: np.ndarray = states[-2] + states[-1]
        return words

    def generate(self, kind: Distribution, count: int, mean: float, stddev: float) -> np.ndarray:
        if self.states is None:
            self.states = self.first_states()
        words = np.empty((math.ceil(count / kind.numbers), kind.words), np.uint32)
        done = 0
        while done < len(words):
            thread = (self.offset + done) % self.THREADS
            states = self.states[:, thread : thread + len(words) - done]
            for column in words[done : done + states.shape[1]].T:
                column[:] = self.next_words(states)
            done += states.shape[1]
        self.offset += done
        return kind.values(words, mean, stddev)[:count]


class Philox(Generator):
    """The threads take turns to make four numbers. A thread's state is its counter."""

    THREADS = 65536

    def set_offset(self, offset: int) -> None:
        super().set_offset(offset)
        self.position = offset  # of the next number

    def blocks(self, counters: np.ndarray, threads: np.ndarray) -> np.ndarray:
        """Philox4x32-10, of Salmon and others: a row of four words for each counter."""
        low = np.uint64(xorwow.MASK)
        x, y, z, w = counters & low, counters >> 32, threads, np.zeros_like(threads)
        for round_ in range(10):
            first_key = (self.seed + round_ * 0x9E3779B9) & xorwow.MASK
            second_key = ((self.seed >> 32) + round_ * 0xBB67AE85) & xorwow.MASK
            a, b = x * 0xD2511F53, z * 0xCD9E8D57
            x, y, z, w = (b >> 32) ^ y ^ first_key, b & low, (a >> 32) ^ w ^ second_key, a & low
        return np.stack([x, y, z, w], axis=-1).astype(np.uint32)

    def generate(self, kind: Distribution, count: int, mean: float, stddev: float) -> np.ndarray:
        if self.states is None:
            self.position = self.offset or self.position  # 0 leaves a first turn half taken
            rounds, ahead = divmod(self.position // 4, self.THREADS)
            self.states = np.full(self.THREADS, rounds, np.uint64)
            self.states[:ahead] += 1
        first_turn, skipped = divmod(self.position, 4)
        turns = np.arange((skipped + count + 3) // 4, dtype=np.uint64)[:, None]
        threads = (first_turn + turns) % self.THREADS
        blocks_a_turn = kind.dtype.itemsize // 4
        counters = self.states[threads] + turns // self.THREADS * blocks_a_turn
        words = self.blocks(counters + np.arange(blocks_a_turn, dtype=np.uint64), threads)

        whole_turns = (skipped + count) // 4  # one that is cut short is taken again
        np.add.at(self.states, threads[:whole_turns, 0], np.uint64(blocks_a_turn))
        self.position += count
        self.offset += whole_turns  # oddly, cuRAND adds turns to what counted numbers
        return kind.values(words.reshape(-1, kind.words), mean, stddev)[skipped : skipped + count]
