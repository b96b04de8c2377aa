"""The batches that a column names: words, numbers, or steps of the calendar."""

from contextlib import suppress

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, about, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.columns import describe, to_cells
from ceptron.data.dataset import Dataset
from ceptron.data.dates import looks_like_date
from ceptron.data.schema import Column, Dialect
from ceptron.data.spelling import case_variants
from ceptron.data.text import factorise_text
from ceptron.diagnostics.batches import Batches
from ceptron.diagnostics.by_batch import Batching, judge_batches
from ceptron.leakage.training_rows import look_up_rows
from ceptron.model import predict
from ceptron.workflow.answers import COVERAGE, asked_coverage
from ceptron.workflow.job import Job
from ceptron.workflow.roles import columns_for
from ceptron.workflow.samples import Samples

BLANK = "(blank)"
MOST_BATCHES = 5000  # bounds the time, and no chart could show more
MOST_STEPS = 400  # of the calendar, so that the days of a year stay days
LEAST_ROWS = 3  # of a typical step or number; fewer hardly show a batch's own scatter
MOST_FRACTIONS = 30  # different numbers that are not whole; more are measurements, and no names
RANGES = 10  # of a measurement, each with as many rows
# By name: how polars cuts the calendar, and how it spells each piece.
STEPS = {
    "hour": ("1h", "%Y-%m-%d %H:00"),
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%G-W%V"),
    "month": ("1mo", "%Y-%m"),
    "quarter": ("1q", "%Y-Q%q"),
    "year": ("1y", "%Y"),
}


def batches_of(job: Job, samples: Samples, data: Dataset) -> Batches:
    """Judge the job's model on each batch of its new rows."""
    model, (coverage, per_class) = job.model, asked_coverage(job)
    with about(job.source):
        [name] = columns_for(job, "by", samples.frame.columns)
        batching = _batching(
            job, samples.of_each_row(name, data.table), samples.reading.log.dialect
        )
    rows = look_up_rows(model, data).judged
    estimates = predict.estimates(model, rows.table, rows.rows)
    return judge_batches(model, rows, estimates, batching, coverage or COVERAGE, per_class)


def _batching(job: Job, values: pl.Series, dialect: Dialect) -> Batching:
    """Put rows into batches by their `values`, and say whatever was decided for that."""
    name, dtype = values.name, values.dtype
    values = values.fill_nan(None) if dtype.is_float() else values
    if not values.count():
        advice = remedy("Name another column with {by}.", by=...)
        raise CeptronError(f"{name!r} is blank in every row.", advice, "no batches", column=name)
    dated = dtype in (pl.Date, pl.Datetime)
    labels, keys, step = _by_calendar(values) if dated else _by_value(job, values, dialect)
    midnights = dated and labels.n_unique() == values.n_unique()
    if step and not (step == "day" and midnights):
        how = "in ranges of equally many rows" if step == "range" else f"by {step}"
        text = f"The values of {name!r} are taken {how}."
        advice = remedy("For other batches, give {by} a column that names them.")
        job.tell(Notice("batch step", text, advice, {"column": name, "step": step}))
    names, codes = factorise_text(labels)
    if len(names) > MOST_BATCHES or len(names) == len(values) > 1:
        advice = remedy("Give {by} a column whose rows share a batch, day or instrument.")
        if looks_like_date(names[0]):
            advice = remedy(
                "If they are dates, give their order with {dates}.", dates=("dmy", "mdy")
            )
        cause = f"{name!r} has {len(names):,} different values in {count(len(values), 'row')}."
        raise CeptronError(cause, advice, "no batches", column=name)
    firsts = np.unique(codes, return_index=True)[1][-len(names) :]
    order = np.argsort(firsts if keys is None else keys[firsts], kind="stable")
    names, codes = [names[at] for at in order], np.append(order.argsort(), len(names))[codes]
    if n_blank := labels.null_count():
        text = f"{name!r} is blank in {count(n_blank, 'row')}, which are the batch {BLANK!r}."
        job.tell(Notice("blank batch", text, facts={"column": name, "count": n_blank}))
    return Batching(name, [*names, BLANK], codes, step)


def _by_calendar(values: pl.Series) -> tuple[pl.Series, np.ndarray, str]:
    """Take days, or hours within a single day, or the first step that gives a readable chart."""
    moments = values.cast(pl.Datetime("us")) if values.dtype == pl.Date else values
    days = moments.dt.date().drop_nulls().n_unique()
    steps = list(STEPS)[:1] if days == 1 and values.drop_nulls().n_unique() > 1 else list(STEPS)[1:]
    chosen = steps[0]
    for step in steps:
        sizes = moments.dt.truncate(STEPS[step][0]).drop_nulls().unique_counts().to_numpy()
        chosen = step if len(sizes) > 1 else chosen
        if len(sizes) <= MOST_STEPS and np.median(sizes) >= LEAST_ROWS:
            break
    return moments.dt.strftime(STEPS[chosen][1]), moments.dt.epoch().to_numpy(), chosen


def _by_value(
    job: Job, values: pl.Series, dialect: Dialect
) -> tuple[pl.Series, np.ndarray | None, str]:
    """Name each row's batch by its word or number, or by a range if those are measurements."""
    column = Column(values.name) if values.dtype == pl.String else describe(values.name, values, [])
    numbers = np.full(len(values), np.nan)
    if column.kind != "category" and values.dtype != pl.Boolean:
        with suppress(CeptronError):  # they are words, such as a lot 13a among numbers
            numbers = np.asarray(to_cells(column, values, [], dialect), float)
    if np.count_nonzero(~np.isnan(numbers)) < values.count():
        return _in_one_case(job, values.cast(pl.String)), None, ""
    distinct, sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    whole = (distinct == distinct.round()).all() and not values.dtype.is_temporal()
    few = len(distinct) <= (MOST_BATCHES if whole else MOST_FRACTIONS)
    repeated = sizes.min() >= LEAST_ROWS or (few and np.median(sizes) > 1)
    if not repeated and len(distinct) >= RANGES:
        return _ranges(column, numbers), numbers, "range"
    if values.dtype == pl.Duration:
        spelled = [None if np.isnan(one) else column.spell(one) for one in numbers]
        return pl.Series(spelled), numbers, ""
    labels = values.cast(pl.String)
    if labels.drop_nulls().n_unique() > len(distinct) and not whole:  # codes, as 1.1 and 1.10 are
        return labels, None, ""
    return labels.str.strip_suffix(".0") if whole else labels, numbers, ""


def _ranges(column: Column, numbers: np.ndarray) -> pl.Series:
    """Name each number's range briefly, or with all its digits if two would share a name."""
    blank = np.isnan(numbers)
    n_ranges = int(np.clip(np.count_nonzero(~blank) // LEAST_ROWS, 2, RANGES))
    lows = np.unique(np.nanquantile(numbers, np.arange(n_ranges) / n_ranges, method="higher"))
    ranges = np.searchsorted(lows, numbers, "right") - 1
    ends = [(low, np.nanmax(numbers[ranges == at])) for at, low in enumerate(lows)]
    names = [" to ".join(dict.fromkeys(map(column.spell, own))) for own in ends]
    if len(set(names)) < len(names):
        names = [f"{low:.15g} to {high:.15g}" for low, high in ends]
    return pl.Series(names).gather(ranges).set(pl.Series(blank), None)


def _in_one_case(job: Job, words: pl.Series) -> pl.Series:
    """Merge spellings as a table's categories are merged, which a model's reading leaves undone."""
    keep, known = job.options.keep_case, words.drop_nulls()
    spellings = known.unique(maintain_order=True).to_list()
    same, other = case_variants(spellings, known.unique_counts())
    merged = {} if keep else same if keep is None else same | other
    if merged:
        usual = listing(dict.fromkeys(merged.values()))
        text = f"In {words.name!r}, {listing(merged)} is read as {usual}."
        advice = remedy("{keep_case} keeps them apart.", keep_case=True)
        job.tell(Notice("case", text, advice, {"column": words.name}))
    return words.replace(merged) if merged else words
