"""What a failed run or reading leaves in a file: an infinity, or a word for no number at all."""

import math
from collections import Counter
from collections.abc import Container

import polars as pl

from ceptron.base.errors import Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.tallies import Tally, added, spellings_in, total_of
from ceptron.data.text import Text, failures_among


def without_failed_words(name: str, text: Text, tally: Tally, kept: Container[str]) -> Text:
    """Put a blank in place of words such as #REF! and -1.#IND, unless `kept`, and count them."""
    if not (words := [word for word in failures_among(text.words) if word not in kept]):
        return text
    counts = dict(zip(text.words, text.counts.tolist(), strict=True))
    tally[name] = Counter({word: counts[word] for word in words})
    return text.without(words)


def without_infinities(name: str, column: pl.Series, tally: Tally) -> pl.Series:
    """Put a blank in place of each infinity, and count them."""
    if not column.dtype.is_float() or math.isfinite(column.sum()):
        return column
    values = column.to_numpy()
    found = +Counter({str(end): int((values == end).sum()) for end in (math.inf, -math.inf)})
    tally |= added(tally, {name: found} if found else {})
    return column.set(pl.Series(abs(values) == math.inf), None)


def failure_notice(tally: Tally, training: bool) -> Notice:
    """Tell of a table's failed cells, and what they mean for a model that is trained on it."""
    words = spellings_in(tally)
    text = (
        f"Read {count(total_of(tally), 'cell')} of failed runs or readings in {listing(tally, 4)} "
        f"as blank: {listing(words)}."
    )
    if training:
        text += (
            " A row whose target failed is left out, so the model knows nothing of where runs "
            "fail, and will answer there too."
        )
    advice = remedy("If that is right, state {missing}.", missing=words)
    return Notice("failed runs", text, advice, {"matter": "failed runs", "cells": tally})
