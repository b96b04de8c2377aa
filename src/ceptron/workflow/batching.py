"""The batches that a column names: words, numbers, or steps of the calendar."""

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, about, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.columns import describe, to_cells
from ceptron.data.dataset import Dataset
from ceptron.data.schema import Column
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
        batching = _batching(job, samples.of_each_row(name, data.table))
    rows = look_up_rows(model, data).judged
    estimates = predict.estimates(model, rows.table, rows.rows)
    return judge_batches(model, rows, estimates, batching, coverage or COVERAGE, per_class)


def _batching(job: Job, values: pl.Series) -> Batching:
    """Put rows into batches by their `values`, and say whatever was decided for that."""
    name, dtype = values.name, values.dtype
    values = values.fill_nan(None) if dtype.is_float() else values
    if not values.count():
        advice = remedy("Name another column with {by}.", by=...)
        raise CeptronError(f"{name!r} is blank in every row.", advice, "no batches", column=name)
    dated = dtype in (pl.Date, pl.Datetime)
    labels, keys, step = _by_calendar(values) if dated else _by_value(job, values)
    if step and (dtype != pl.Date or step != "day"):
        how = (
            f"in {count(labels.drop_nulls().n_unique(), 'range')}"
            if step == "range"
            else f"by {step}"
        )
        text = f"The values of {name!r} are taken {how}."
        advice = remedy("For other batches, give {by} a column that names them.")
        job.tell(Notice("batch step", text, advice, {"column": name, "step": step}))
    names, codes = factorise_text(labels)
    if len(names) > MOST_BATCHES or len(names) == len(values) > 1:
        advice = remedy("Give {by} a column whose rows share a batch, day or instrument.")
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


def _by_value(job: Job, values: pl.Series) -> tuple[pl.Series, np.ndarray | None, str]:
    """Name each row's batch by its word or number, or by a range if those are measurements."""
    column = describe(values.name, values, [])
    if column.kind == "category" or values.dtype == pl.Boolean:
        return _in_one_case(job, values.cast(pl.String)), None, ""
    try:
        numbers = np.asarray(to_cells(column, values, []), float)
    except CeptronError:  # such as a lot 13a among the numbers
        return values.cast(pl.String), None, ""
    known = numbers[~np.isnan(numbers)]
    distinct, sizes = np.unique(known, return_counts=True)
    whole = (distinct == distinct.round()).all() and not values.dtype.is_temporal()
    few = len(distinct) <= (MOST_BATCHES if whole else MOST_FRACTIONS)
    coded = values.dtype == pl.String and values.drop_nulls().n_unique() > len(
        distinct
    )  # 1.1, 1.10
    if (
        coded
        or (np.median(sizes) > 1 and (few or sizes.min() >= LEAST_ROWS))
        or len(distinct) < RANGES
    ):
        labels = values.cast(pl.String)
        labels = labels.str.strip_suffix(".0") if values.dtype.is_float() else labels
        return labels, None if coded else numbers, ""
    n_ranges = int(np.clip(len(known) // LEAST_ROWS, 2, RANGES))
    edges = np.unique(np.quantile(known, np.arange(n_ranges) / n_ranges, method="higher"))
    ranges = np.searchsorted(edges, numbers, "right") - 1
    ends = [(edge, known[ranges[~np.isnan(numbers)] == at].max()) for at, edge in enumerate(edges)]
    names = _range_names(column, ends)
    return pl.Series(names).gather(ranges).set(pl.Series(np.isnan(numbers)), None), numbers, "range"


def _range_names(column: Column, ends: list[tuple[float, float]]) -> list[str]:
    """Spell ranges briefly, or with all their digits if they would otherwise share a name."""
    names = [" to ".join(dict.fromkeys(map(column.spell, own))) for own in ends]
    return names if len(set(names)) == len(names) else [f"{a:.15g} to {b:.15g}" for a, b in ends]


def _in_one_case(job: Job, words: pl.Series) -> pl.Series:
    """Merge spellings as a table's categories are merged, which a model's reading leaves undone."""
    keep, distinct = job.options.keep_case, words.drop_nulls()
    same, other = case_variants(
        distinct.unique(maintain_order=True).to_list(), distinct.unique_counts()
    )
    merged = {} if keep else same if keep is None else same | other
    if merged:
        usual = listing(dict.fromkeys(merged.values()))
        text = f"In {words.name!r}, {listing(merged)} is read as {usual}."
        advice = remedy("{keep_case} keeps them apart.", keep_case=True)
        job.tell(Notice("case", text, advice, {"column": words.name}))
    return words.replace(merged) if merged else words
