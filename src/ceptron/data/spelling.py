"""Which spellings are one word, as Yes and yes are, and which are two, as Co and CO."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from unicodedata import normalize

UNSEEN = -1  # the position of a word that is not among the known ones, as of a new category

# Elements whose two letters are elements too. In and No are more often words.
_TWOFOLD = re.compile(r"(?i)Bi|Co|Cs|Cu|Hf|Ho|Nb|Ni|Os|Pb|Po|Sb|Sc|Si|Sn|Yb")
_FORMULA = re.compile(r"(?<![^\W_])(?:[A-Z][a-z]?\d*+)++(?![^\W_])")
_WORD = re.compile(r"[^\W\d_]{3}")  # fewer letters are a code, such as the genotypes AA and Aa
# Too short for `_WORD`, but plainly words where a column has both of a pair.
SHORT_ANSWERS = (("yes", "no"), ("y", "n"), ("on", "off"), ("in", "out"), ("up", "down"))


def rivals(word: str) -> list[str]:
    """List the other substances that a word spells in another case, such as CO for Co."""
    return [
        word[: at + 1] + word[at + 1].swapcase() + word[at + 2 :]
        for formula in _FORMULA.finditer(word)
        for at in range(formula.start(), formula.end() - 1)
        if word[at].isupper() and _TWOFOLD.match(word, at) and not word[at + 2 : at + 3].islower()
    ]


def are_one_word(spellings: Collection[str]) -> bool:
    """Tell whether spellings in different case mean the same: Oat and OAT do, mPa and MPa not."""
    tidy = set(map(_tidy, spellings))
    return len(tidy) == 1 or all(
        _WORD.search(one)
        and all(part in (part.lower(), part.upper(), part.title()) for part in one.split())
        and tidy.isdisjoint(rivals(one))
        for one in tidy
    )


def case_variants(words: list[str], counts: Iterable[int]) -> tuple[dict[str, str], dict[str, str]]:
    """Map words to a commoner one that differs only in case or spaces.

    The first map has those that mean the same, and the second those that may not.
    """
    same, other = dict[str, str](), dict[str, str]()
    if len(folds := {_tidy(word).lower() for word in words}) == len(words):
        return same, other
    alike = defaultdict(list)
    for _, word in sorted((-times, word) for word, times in zip(words, counts, strict=True)):
        alike[_tidy(word).lower()].append(word)
    for fold, (usual, *rarer) in alike.items():
        answers = any(fold in pair and folds.issuperset(pair) for pair in SHORT_ANSWERS)
        alike_in_meaning = rarer and (answers or are_one_word([usual, *rarer]))
        (same if alike_in_meaning else other).update(dict.fromkeys(rarer, usual))
    return same, other


def folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


def loosely(word: str) -> str | float:
    """Reduce a word to what all its spellings share: a number, or text without case."""
    with suppress(ValueError):
        if math.isfinite(number := float(word)):  # Nan is a name
            return number
    return " ".join(folded(word).split())


def are_numerals(words: Iterable[str]) -> bool:
    """Tell whether numbers count by their spelling among these, as 1.1 beside 1.10 shows."""
    values = [key for key in map(loosely, set(words)) if isinstance(key, float)]
    return len(set(values)) < len(values)


def locate(words: Iterable[str], known: Sequence[str]) -> list[int]:
    """Find each word's position among the known ones, or UNSEEN.

    A word that differs only in letter case, spaces or the spelling of a number matches, if just one
    does. But CO is not Co.
    """
    exact = {word: at for at, word in enumerate(known)}
    words = list(words)
    if all(word in exact for word in words):
        return [exact[word] for word in words]
    loose: dict[str | float, int] = {}
    for at, key in enumerate(map(loosely, known)):
        loose[key] = UNSEEN if key in loose else at
    if are_numerals(known):
        loose = {key: at for key, at in loose.items() if isinstance(key, str)}
    found = [exact[word] if word in exact else loose.get(loosely(word), UNSEEN) for word in words]
    return [
        UNSEEN if at != UNSEEN and word != known[at] and word.strip() in rivals(known[at]) else at
        for word, at in zip(words, found, strict=True)
    ]


def _tidy(word: str) -> str:
    return " ".join(normalize("NFKC", word).split())
