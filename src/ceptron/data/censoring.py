"""Values that are only known to lie below or above a limit, such as <0.26 and <LOD."""

import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.schema import BelowLimit
from ceptron.data.tallies import Tally, spellings_in, total_of

BELOW, ABOVE = "<", ">"
SHARES: dict[BelowLimit, float] = {
    "half": 0.5,
    "sqrt2": 0.5**0.5,
    "zero": 0.0,
    "limit": 1.0,
    "blank": np.nan,
}
LIMIT_DIGITS = 2  # as laboratories quote a limit; more would put a row's own value in the model
MOST_SPELLINGS = 20  # past which each sample has a limit of its own, and no remedy can list them
_SIGNS = "<>=≤≦⩽＜≥≧⩾＞("  # of which any cell that gives its limit has one
_LESS, _MORE = "(?:<=?|=<|[≤≦⩽＜])", "(?:>=?|=>|[≥≧⩾＞])"
_NUMBER = r"[-+−]?[.,]?\d[\d.,]*(?: \d{3})*(?:e[-+]?\d+)?(?: ?%)?"
_UNDETECTED = "|".join(
    (
        r"n\.? ?[dn]\.?|b\.?d\.?(?:l\.?)?|b?l?lo[dq]|blq|bql|[bu]ld",
        r"no[nt][- ]?detect(?:ed|able)?|undetect(?:ed|able)|below (?:[lm]\w\w|det\w+(?: limit)?)",
        "nicht nachweisbar|non détecté|no detectado|未检出|不検出",
        rf"{_LESS} ?[^\W\d_](?:[^\W\d]|[. ]){{0,20}}",  # any name of a limit, such as <LOQ or <BG
    )
)
# The ways to write such a value, with its side. The group is the limit, if the cell gives it.
_SPELLINGS = (
    (BELOW, rf"{_LESS}\s*({_NUMBER})(?: ?\*| U)?"),  # with a laboratory's flag
    (ABOVE, rf"{_MORE}\s*({_NUMBER})"),
    (BELOW, rf"(?:{_UNDETECTED}) ?(?:\(|=|{_LESS}|\({_LESS}) ?({_NUMBER})\)?"),
    (BELOW, rf"(?:{_UNDETECTED})()"),
    (ABOVE, rf"(?:{_MORE} ?(?:u?lo?q|ul|max|range)|alq|tntc)()"),
)
_CENSORED = re.compile("|".join(pattern for _, pattern in _SPELLINGS), re.IGNORECASE)


class Censored(NamedTuple):
    """What a cell says of its value."""

    side: str  # BELOW or ABOVE
    limit: str  # as it is spelled, or empty


def censored(word: str) -> Censored | None:
    """Read a word as a value beyond a limit, if it is one."""
    found = _CENSORED.fullmatch(word)
    at = found and found.lastindex
    return Censored(_SPELLINGS[at - 1][0], found[at]) if found and at else None


def censored_among(words: list[str]) -> dict[str, Censored]:
    """Read those words that are such values. Most of a million names are ruled out at a glance."""
    joined = "".join(words)
    if not any(sign in joined for sign in _SIGNS):
        words = [word for word in words if not word[-1].isdigit()]
    return {word: one for word in filter(_CENSORED.fullmatch, words) if (one := censored(word))}


def own_limit(side: str, stated: np.ndarray, measured: np.ndarray) -> float:
    """Estimate a column's limit: the outermost that is stated, or else its outermost value."""
    values = stated if len(stated) else measured[np.isfinite(measured)]
    if not len(values):
        return unknown_limit(side)
    if side == BELOW and np.median(values) > 0:  # a blank's correction may leave a few below zero
        values = values[values > 0]
    end = float(values.min() if side == BELOW else values.max())
    rounded = Context(LIMIT_DIGITS, ROUND_FLOOR if side == BELOW else ROUND_CEILING)
    return end if len(stated) else float(rounded.create_decimal(repr(end)))


def may_be_undetermined(words: list[str], measured: np.ndarray) -> bool:
    """Tell n.d. in a column far from zero, such as pH, where it may mean "not determined"."""
    values = measured[np.isfinite(measured)]
    far = len(values) > 1 and values.min() > np.ptp(values)
    return bool(far) and all(re.fullmatch(r"(?i)n\.? ?d\.?", word) for word in words)


def unknown_limit(side: str) -> float:
    """Return the limit of a column of which nothing is known but that amounts start at zero."""
    return 0.0 if side == BELOW else np.nan


def substitute(side: str, limit: float, rule: BelowLimit) -> float:
    """Return the value that stands for one beyond a limit. Half of -40 would not be below it."""
    return limit * SHARES[rule] if side == BELOW and (limit > 0 or rule == "blank") else limit


def censoring_notice(tally: Tally, rule: BelowLimit, learned: bool) -> Notice:
    """Tell of a table's values beyond a limit. Unless `learned`, a model had the limits."""
    words = spellings_in(tally)
    cells = list(filter(None, map(censored, words)))
    sides = [side for side in (BELOW, ABOVE) if any(one.side == side for one in cells)]
    where = " or ".join("below" if side == BELOW else "above" for side in sides)
    shares = {"half": "half the limit", "sqrt2": "the limit over √2", "limit": "the limit"}
    lower = shares.get(rule, rule)
    read = lower if ABOVE not in sides else "the limit"
    read = f"{lower} if below, and the limit if above" if len(sides) > 1 else read
    text = (
        f"Read {count(total_of(tally), 'value')} {where} a limit in {listing(tally, 4)} as {read}: "
        f"{listing(words, 4)}."
    )
    if not all(one.limit for one in cells):
        own = "the one that its column states, or else the column's outermost value"
        source = own if learned else "that of training, or else zero"
        text += f" Where a cell gives no number, its limit is {source}."
    advice = "{below_limit} chooses another value, and " * (BELOW in sides)
    choices = {"below_limit": ...} if BELOW in sides else {}
    blanks = words if len(words) <= MOST_SPELLINGS else ...
    mended = remedy(advice + "{missing} makes them blanks.", missing=blanks, **choices)
    return Notice("limits", text, mended, {"matter": "limits", "cells": tally})
