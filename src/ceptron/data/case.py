"""Where letter case is a matter of style, as in Yes and yes, and where it is the meaning."""

import re
from collections.abc import Collection
from unicodedata import normalize

# Elements whose two letters are elements too. In and No are more often words.
_TWOFOLD = re.compile(r"(?i)Bi|Co|Cs|Cu|Hf|Ho|Nb|Ni|Os|Pb|Po|Sb|Sc|Si|Sn|Yb")
_FORMULA = re.compile(r"(?<![^\W_])(?:[A-Z][a-z]?\d*+)++(?![^\W_])")
_WORD = re.compile(r"[^\W\d_]{3}")  # fewer letters are a code, such as the genotypes AA and Aa


def rivals(word: str) -> list[str]:
    """The other substances that it spells in another case: CO for Co, or CoCl2 for COCl2."""
    return [
        word[: at + 1] + word[at + 1].swapcase() + word[at + 2 :]
        for formula in _FORMULA.finditer(word)
        for at in range(formula.start(), formula.end() - 1)
        if word[at].isupper() and _TWOFOLD.match(word, at) and not word[at + 2 : at + 3].islower()
    ]


def are_one_word(spellings: Collection[str]) -> bool:
    """Of spellings that differ only in case and spaces: Oat and OAT are, but mPa and MPa not."""
    tidy = {" ".join(normalize("NFKC", one).split()) for one in spellings}
    return len(tidy) == 1 or all(
        _WORD.search(one)
        and all(part in (part.lower(), part.upper(), part.title()) for part in one.split())
        and tidy.isdisjoint(rivals(one))
        for one in tidy
    )
