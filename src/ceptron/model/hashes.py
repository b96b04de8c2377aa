"""Short hashes that tell training rows from new ones, and are too short to give a row away.

A hash has far fewer bits than it takes to name a plausible row, so whoever tries such rows finds
mostly false ones. Whoever has the training table finds the few false ones by a digest of it all.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ceptron.model.keys import Keys, mixed

DIGEST_WORDS = 4  # of 64 bits; the digest can pick out about one false match for each bit
SPARE_BITS = 6  # of the digest, so that it seldom confirms by luck
SURPRISE = 7.0  # new rows match that often in fewer than one table in e⁷, about a thousand
STRIDE = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, as in SplitMix64


class Matches(NamedTuple):
    """What a memory says of some rows."""

    old: np.ndarray  # which trained the model
    unknown: np.ndarray  # which it cannot tell
    n_false: float = 0.0  # of the old ones, those that may be new rows that match by chance


class RowMemory(Protocol):
    """What a model remembers of the rows of one fit."""

    def look_up(self, keys: Keys) -> Matches:
        """Tell which of these rows it has seen."""

    def is_table(self, keys: Keys) -> bool:
        """Tell whether these are its rows, each where it stood, so that their numbers hold."""


@dataclass(frozen=True, eq=False)
class RowHashes:
    """The short hashes of the rows of one fit."""

    n_slots: int
    slots: np.ndarray  # that the rows fall in, rising
    digest: np.ndarray
    order: int  # a check of where in their table they stood
    repeats: float  # the share of the rows that equal another by nature, as new rows will
    share: float = 1.0  # of all keys that are `covered`, which is less for a huge table
    labelled: bool = True  # whether the keys are of the targets too

    def __post_init__(self) -> None:
        if not 0 < self.n_slots <= 2**32 or self.digest.shape != (DIGEST_WORDS,):
            raise ValueError("the hashes of the training rows are malformed")

    @classmethod
    def of(
        cls,
        keys: np.ndarray,
        n_slots: int,
        order: int,
        repeats: float,
        share: float,
        labelled: bool,
    ) -> "RowHashes":
        return cls(n_slots, *_summary(keys, n_slots), order, repeats, share, labelled)

    @property
    def chance(self) -> float:
        """The chance that a new row matches."""
        taken = 1 + np.count_nonzero(np.diff(self.slots))
        return 1 - (1 - taken / self.n_slots) * (1 - self.repeats)

    def look_up(self, keys: Keys) -> Matches:
        own = keys(self.labelled)
        known, (old, unknown) = covered(own, self.share), np.zeros((2, len(own)), bool)
        found, n_false = self._find(own[known])
        old[known] = found
        if found.any():
            (old if found.all() else unknown)[~known] = True
        return Matches(old, unknown, n_false)

    def is_table(self, keys: Keys) -> bool:
        return self.order == order_of(keys(self.labelled), keys.data.rows)

    def _find(self, keys: np.ndarray) -> tuple[np.ndarray, float]:
        """Tell which are training rows, and how many of those may match only by chance."""
        found, n_false = self._whole(keys), 0.0
        if found is None:
            found, chance = np.isin(_slots(_numbered(keys), self.n_slots), self.slots), self.chance
            if not _surprising(int(found.sum()), len(keys), chance):
                return np.zeros(len(keys), bool), 0.0
            n_false = np.count_nonzero(~found) * chance / (1 - chance)
        return found if self.repeats else np.isin(keys, keys[found]), n_false

    def _whole(self, keys: np.ndarray) -> np.ndarray | None:
        """Find exactly the training rows, if all are there and the digest confirms it."""
        at, n_rows = np.arange(len(keys)), len(self.slots)
        if len(keys) < n_rows:
            return None
        for rows in (at < n_rows, at >= len(keys) - n_rows, self._solved(_numbered(keys))):
            slots, digest = _summary(keys[rows], self.n_slots)
            if np.array_equal(slots, self.slots) and np.array_equal(digest, self.digest):
                return rows
        return None

    def _solved(self, numbered: np.ndarray) -> np.ndarray:
        """Find the matches, less the false ones if they are few enough for the digest to tell.

        A false one shares its slot with a true one. Each bit of the digest, and the count of each
        such slot, is a linear equation modulo 2 in which of those rows are true.
        """
        slots = _slots(numbered, self.n_slots)
        stored = np.searchsorted(self.slots, slots, "right") - np.searchsorted(self.slots, slots)
        _, at, counts = np.unique(slots, return_inverse=True, return_counts=True)
        found = stored > 0
        rivals = np.flatnonzero(found & (counts[at] > stored))
        _, firsts, contests = np.unique(slots[rivals], return_index=True, return_inverse=True)
        if len(rivals) - len(firsts) > _digest_bits(len(self.slots)) - SPARE_BITS:
            return found
        found[rivals] = False
        words = _words(numbered, len(self.slots))

        def packed(digest: np.ndarray, odd_contests: np.ndarray) -> int:
            marks = sum(1 << contest for contest in odd_contests.tolist())
            return marks << 64 * DIGEST_WORDS | int.from_bytes(digest.tobytes())

        missing = np.bitwise_xor.reduce(words[:, found], axis=1) ^ self.digest.view(np.uint64)
        terms = [packed(words[:, row], contests[[n]]) for n, row in enumerate(rivals)]
        chosen = _subset(terms, packed(missing, np.flatnonzero(stored[rivals[firsts]] % 2)))
        found[rivals] = [bool(chosen >> n & 1) for n in range(len(rivals))]
        return found


def covered(keys: np.ndarray, share: float) -> np.ndarray:
    """Pick a random share of all keys, and the same ones in any table."""
    return keys >> np.uint64(11) < share * 2**53


def order_of(keys: np.ndarray, rows: np.ndarray) -> int:
    """Make a checksum of these keys at these row numbers, with at most half a bit for each row."""
    total = np.bitwise_xor.reduce(mixed(keys + STRIDE * rows.astype(np.uint64)))
    return int(total) % 2 ** min(len(keys) // 2, 32)


def _summary(keys: np.ndarray, n_slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Compute the slots and the digest of some keys, which no order of them changes."""
    numbered = _numbered(keys)
    digest = np.bitwise_xor.reduce(_words(numbered, len(keys)), axis=1).view(np.int64)
    return np.sort(_slots(numbered, n_slots)), digest


def _numbered(keys: np.ndarray) -> np.ndarray:
    """Give a key of its own to the second of equal rows, to the third, and so on."""
    ordered = np.sort(keys)
    if np.diff(ordered).all():
        return keys
    earlier = np.empty(len(keys), np.uint64)
    earlier[np.argsort(keys, kind="stable")] = np.arange(len(keys)) - ordered.searchsorted(ordered)
    return keys + mixed(earlier)


def _slots(numbered: np.ndarray, n_slots: int) -> np.ndarray:
    return (numbered % np.uint64(n_slots)).astype(np.uint32)


def _digest_bits(n_rows: int) -> int:
    """Allow about one bit for each row, or the digest of a tiny table would give it away."""
    return min(n_rows + SPARE_BITS, 64 * DIGEST_WORDS)


def _words(numbered: np.ndarray, n_rows: int) -> np.ndarray:
    """Compute words x keys: the part of each key in the digest of `n_rows`."""
    mask = np.frombuffer((2 ** _digest_bits(n_rows) - 1).to_bytes(8 * DIGEST_WORDS), ">u8")
    steps = STRIDE * np.arange(1, DIGEST_WORDS + 1, dtype=np.uint64)
    return mixed(numbered + steps[:, None]) & mask.astype(np.uint64)[:, None]


def _subset(terms: list[int], total: int) -> int:
    """Set a bit for each of the terms whose exclusive or is `total`, by Gaussian elimination."""
    pivots: dict[int, tuple[int, int]] = {}

    def reduced(value: int, used: int) -> tuple[int, int]:
        while pivot := pivots.get(value.bit_length()):
            value, used = value ^ pivot[0], used ^ pivot[1]
        return value, used

    for n, term in enumerate(terms):
        value, used = reduced(term, 1 << n)
        if value:
            pivots[value.bit_length()] = value, used
    return reduced(total, 0)[1]


def _surprising(n_matches: int, n_rows: int, chance: float) -> bool:
    """Tell whether so many matches are more than chance explains, by Chernoff's bound."""
    if n_matches <= n_rows * chance:
        return False
    pairs = ((n_matches, chance), (n_rows - n_matches, 1 - chance))
    return sum(n * math.log(n / (n_rows * p)) for n, p in pairs if n) > SURPRISE
