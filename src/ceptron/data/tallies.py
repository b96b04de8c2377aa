"""Counts of the cells that were read in some special way, which add up over a file's pieces."""

from collections import Counter

Tally = dict[str, Counter[str]]  # by column, the number of cells with each spelling


def total_of(tally: Tally) -> int:
    """Count all the cells."""
    return sum(words.total() for words in tally.values())


def spellings_in(tally: Tally) -> list[str]:
    """List each spelling once."""
    return list(dict.fromkeys(word for words in tally.values() for word in words))


def added(tally: Tally, more: Tally) -> Tally:
    """Add the counts of another piece."""
    return tally | {name: tally.get(name, Counter()) + words for name, words in more.items()}
