"""From the user's columns to a schema's columns and their cells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.remedies import Remedy
from ceptron.data.dates import ELAPSED
from ceptron.data.inference import Inference, Typed, Untyped, na_is_code
from ceptron.data.schema import UNSEEN, Column, Dialect
from ceptron.data.sources import Numbers, Values, from_series
from ceptron.data.spelling import locate
from ceptron.data.text import Text

DATE_TYPES = (pl.Date, pl.Datetime, pl.Time)
CHANGES = ("case", "thousands", "limits")  # decisions that alter a value, and so are told here too


def learn_columns(
    names: Sequence[str], given: Sequence[Values], notices: list[Notice]
) -> tuple[list[Column], list[Numbers], Dialect]:
    """Infer what each column is. Return those, their cells, and how their text was spelled."""
    texts = {
        at: Text.of(one, ["NA"])
        for at, one in enumerate(given)
        if isinstance(one, pl.Series) and one.dtype == pl.String
    }
    blanks = () if na_is_code(texts.values()) else ["NA"]
    values = [
        texts[at].without(blanks) if at in texts else from_series(one)
        for at, one in enumerate(given)
    ]
    untyped = {
        at: Untyped(names[at], one) for at, one in enumerate(values) if isinstance(one, Text)
    }
    typed = _checked_types(untyped, inference := Inference(learns=True), notices)
    columns, cells = [], []
    for at, (name, own) in enumerate(zip(names, values, strict=True)):
        columns.append(_of_text(name, typed[at]) if at in typed else describe(name, own, notices))
        cells.append(_cells(columns[-1], typed[at].values if at in typed else own, notices))
    return columns, cells, inference.found


def conform_columns(
    columns: Sequence[Column], given: Sequence[Values], notices: list[Notice], trained: Dialect
) -> list[Numbers]:
    """Turn the values of known columns into cells. `trained` settles any doubt in their text."""
    return cells_by(Inference(trained), columns, given, notices)


def cells_by(
    inference: Inference, columns: Sequence[Column], given: Sequence[Values], notices: list[Notice]
) -> list[Numbers]:
    """Turn the values of known columns into cells, by an inference that keeps what it finds."""
    values = list(map(from_series, given))
    untyped = {
        at: Untyped(column.name, own, column)
        for at, (column, own) in enumerate(zip(columns, values, strict=True))
        if isinstance(own, Text) and column.kind != "category"
    }
    if untyped:
        for at, typed in _checked_types(untyped, inference, notices).items():
            values[at] = typed.values
    return [_cells(column, own, notices) for column, own in zip(columns, values, strict=True)]


def to_cells(
    column: Column, values: Values, notices: list[Notice], trained: Dialect | None = None
) -> Numbers:
    """Turn the values of one known column into cells."""
    inference = Inference(trained) if trained else Inference(learns=True)
    return cells_by(inference, [column], [values], notices)[0]


def describe(name: str, values: Values, notices: list[Notice]) -> Column:
    """Infer whether one column holds numbers, dates or categories, whatever faults it has."""
    values = from_series(values)
    if isinstance(values, Text):
        [typed] = Inference().types([Untyped(name, values)])
        notices += filter(None, [typed.notice])
        return _of_text(name, typed)
    if isinstance(values, np.ndarray):
        return Column(name)
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
        raise CeptronError(
            f"Column {name!r} holds {values.dtype} values. "
            "Give each number or word a column of its own."
        )
    if values.dtype == pl.Duration:
        return Column(name, date_order="duration")
    if values.dtype == pl.Time:
        return Column(name, "date", date_order="time")
    return Column(name, "date" if values.dtype in DATE_TYPES else "number")


def _checked_types(
    untyped: dict[int, Untyped], inference: Inference, notices: list[Notice]
) -> dict[int, Typed]:
    """Type columns that are about to be used, so raise the first fault and keep the notices."""
    typed = inference.types(list(untyped.values()))
    for one in typed:
        if one.fault:
            raise one.fault
        notices += filter(None, [one.notice])
    for notice in inference.log.notices:
        if notice.code in CHANGES and notice.remedy:  # an estimator has no read options
            advice = f"In reading the table, {notice.remedy.advice}"
            notices.append(replace(notice, remedy=Remedy(advice, notice.remedy.values)))
    return dict(zip(untyped, typed, strict=True))


def _of_text(name: str, typed: Typed) -> Column:
    if not isinstance(typed.values, Text):
        return Column(name, typed.kind, date_order=typed.date_order)
    words, what = typed.values.words, f"categories in column {name!r}"
    limits.enforce(len(words), limits.CATEGORIES, what, "Leave the column out.")
    return Column(name, "category", tuple(sorted(words)))


def _cells(column: Column, values: Values, notices: list[Notice]) -> Numbers:
    if isinstance(values, Text):
        return _category_codes(column, values, notices)
    if column.kind == "category":
        return _category_codes(column, Text.of(pl.Series(values)), notices)
    dtype = values.dtype if isinstance(values, pl.Series) else pl.Float64
    cells = values if isinstance(values, np.ndarray) else _to_numbers(values)
    if dtype == pl.Time and column.midnight:
        return cells + column.midnight
    # A stopwatch reads like a time of day until it passes 24 hours.
    if column.date_order in ELAPSED and dtype in (pl.Time, pl.Duration):
        return cells
    if (dtype in DATE_TYPES) != (column.kind == "date") and not np.isnan(np.asarray(cells)).all():
        raise CeptronError(
            f"Column {column.name!r} held {column.kind}s in training, but not here. Convert it."
        )
    return cells


def _to_numbers(values: pl.Series) -> Numbers:
    """Turn dates, times and durations into seconds, and truth values into 1 and 0."""
    if values.dtype == pl.Time:
        return values.cast(pl.Int64).to_numpy() * 1e-9
    if values.dtype.is_temporal():
        microseconds = pl.Duration("us") if values.dtype == pl.Duration else pl.Datetime("us")
        return values.cast(microseconds).cast(pl.Int64).to_numpy() * 1e-6
    if values.dtype.is_float() or values.dtype.is_integer():
        return values
    return values.cast(pl.Float64)


def _category_codes(column: Column, text: Text, notices: list[Notice]) -> np.ndarray:
    codes = locate(text.words, column.categories)
    unseen = [word for word, code in zip(text.words, codes, strict=True) if code == UNSEEN]
    if unseen and column.categories:
        examples = f": {listing(unseen)}"
        message = (
            f"Column {column.name!r} has values that training never saw, or too seldom to keep"
            f"{examples}. Those rows are predicted from their other columns."
        )
        notices.append(Notice("new category", message, unsaved=examples))
    return text.by_row(codes)
