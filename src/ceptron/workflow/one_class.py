"""Models of one class: which samples are genuine, and how well a model tells them from fakes."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, about, count, listing
from ceptron.base.files import PathLike
from ceptron.base.remedies import escaped, remedy
from ceptron.data.axis import find_axis
from ceptron.data.spelling import locate
from ceptron.data.table import Table
from ceptron.evaluation.scoring import wilson_interval
from ceptron.io.options import conflict
from ceptron.model.model import Model
from ceptron.plots.display import aligned
from ceptron.workflow.answers import table_of
from ceptron.workflow.job import Job
from ceptron.workflow.results import Result
from ceptron.workflow.roles import Roles, columns_for, leave_out, stated_roles
from ceptron.workflow.samples import read_samples
from ceptron.workflow.samples.rows import Samples
from ceptron.workflow.settings import BATCHING, COVERING, ONE_CLASS, STREAMING, TRAINING

if TYPE_CHECKING:
    from ceptron.outliers.distances import Distances

HONOURED = ("window", "step", "split", "n_jobs", "seed")  # it draws nothing, so any seed will do
MOST_LABELS = 20  # different words in a last column, which then names the classes


class Authenticated(Result):
    """How a model of one class did on some samples.

    Attributes
    ----------
    accepted : float
        The share of them all.
    sensitivity, specificity : float or None
        The share of the genuine ones that it accepted, and of the others that it rejected.
    by_class : dict of str to float
        The share of each class that it accepted.
    out : path or None
        Where the report is.
    """

    accepted: float
    sensitivity: float | None
    specificity: float | None
    by_class: dict[str, float]
    out: PathLike | None


def check_one_class(job: Job) -> bool:
    """Tell whether a job trains one class, and refuse settings that do not go with that."""
    if wanted := job.settings.get("one_class", False):
        others = {*TRAINING, *STREAMING, "task", "scheduler", "max_inputs"} - {*HONOURED}
        for name in sorted(job.settings.keys() & others):
            raise conflict(f"{{one_class}} trains no network, so leave out {{{name}}}.")
    elif stated := job.stated(ONE_CLASS).keys() - {"one_class"}:
        raise conflict(f"{{{min(stated)}}} describes a model of one class, so add {{one_class}}.")
    return wanted


def is_one_class(job: Job) -> bool:
    """Tell whether the job's model is of one class. No other has a genuine one."""
    if "genuine" in job.settings and not job.model.record.one_class:
        raise conflict("{genuine} is only for a model of one class. Leave it out.")
    return bool(job.model.record.one_class)


def train_one_class(job: Job) -> tuple[Model, Roles]:
    """Learn the genuine samples of the job's data, or all if they have no classes."""
    from ceptron.training.one_class import NOVELTY, fit_one_class

    samples = read_samples(job)
    with about(job.source):
        frame, column = samples.frame, _label_column(job, samples.frame)
        classes = _classes(frame[column]) if column else []
        genuine = _genuine(job.settings.get("genuine"), classes, column)
        known = frame[column].cast(pl.String) == genuine if column else True
        name = NOVELTY + "_" * (NOVELTY in frame.columns)
        samples, own = samples.with_target(name, pl.when(known).then(0.0), column), copy.copy(job)
        frame = samples.frame
        own.settings = job.settings | {"target": (name,), "task": "regression"}
        own.settings |= {
            "ignore": (*_beside_a_spectrum(own, frame), *columns_for(job, "ignore", frame.columns))
        }
        rows = samples.for_training(own)
        given = {"false_alarms": 0.05} | {
            one: job.settings[one]
            for one in ("false_alarms", "window", "step")
            if one in job.settings
        }
        model = fit_one_class(rows.dataset, given, job.settings.get("split") == "random")
    assert model.record.one_class is not None
    model = model.with_record(
        one_class=replace(model.record.one_class, column=column, genuine=genuine)
    )
    return samples.remembered_by(model), replace(
        rows.roles, targets=[column] * bool(column), task="one class"
    )


def _label_column(job: Job, frame: pl.DataFrame) -> str:
    """Find the column of the classes: the target; or else the last, if it has a few words."""
    [*_, last] = targets = stated_roles(job, frame.columns).targets
    if len(targets) > 1:
        raise conflict("With {one_class}, {target} names the one column of the classes.")
    worded = frame[last].dtype == pl.String and frame[last].n_unique() <= min(
        MOST_LABELS, frame.height / 2
    )
    stated = job.settings.keys() & {"target", "genuine"}
    naming = last in ("file", job.options.recording, *columns_for(job, "keep", frame.columns))
    return last if stated or (worded and not naming) else ""


def _classes(column: pl.Series) -> list[str]:
    return column.cast(pl.String).drop_nulls().unique().sort().to_list()


def _genuine(stated: str | None, classes: list[str], column: str) -> str:
    """Find the genuine class among those of a column, as the file spells it."""
    if stated is None and len(classes) < 2:
        return "".join(classes)
    if stated is not None and (at := locate([stated], classes)[0]) >= 0:
        return classes[at]
    cause = f"{column!r} holds {listing(classes)}" + (
        "." if stated is None else f", not {stated!r}."
    )
    advice = "Name the class to learn with {genuine}. If that column has no classes, use {ignore}."
    raise CeptronError(cause, remedy(advice, genuine=..., ignore=[column]), "which genuine")


def _beside_a_spectrum(job: Job, frame: pl.DataFrame) -> list[str]:
    """Leave out the columns beside a spectrum, since nothing shows that a new sample has them."""
    axis, inputs = find_axis(frame.columns), stated_roles(job, frame.columns).inputs
    if axis is None or not axis.measured:
        return []
    wanted = {*np.array(frame.columns)[axis.columns], *columns_for(job, "keep", frame.columns)}
    others = [name for name in inputs if name not in wanted and frame[name].dtype.is_float()]
    leave_out(job, inputs, others, "analytes")
    return others


def authenticate(job: Job, report: PathLike | None) -> Authenticated:
    """Judge a model of one class on the job's data, by its classes if it has any."""
    for name in job.settings.keys() & (BATCHING | COVERING).keys():
        raise conflict(f"A model of one class has no figures for {{{name}}}. Leave it out.")
    model, samples = job.model, read_samples(job)
    table, own = table_of(job, samples), model.record.one_class
    assert own is not None and model.detector is not None
    distances, columns = model.detector.distances_of(table), samples.frame.columns
    column = next(
        iter(columns_for(job, "target", columns)), own.column if own.column in columns else ""
    )
    with about(job.source):
        labels, genuine = _labels(job, samples, column, table)
    units = np.arange(table.n_rows) if table.origins is None else table.origins.samples
    for name in columns_for(job, "group", columns) or {model.record.group_column} & {*columns}:
        units = samples.of_each_row(name, table).rank("dense").fill_null(0).to_numpy()
    accepted, noun = ~distances.unusual, model.kind.row_noun

    def share(right: np.ndarray, among: np.ndarray) -> tuple[float | None, str]:
        if not among.any():
            return None, "none to judge by"
        low, high = wilson_interval(
            value := float(right[among].mean()), len(np.unique(units[among]))
        )
        rows = count(int(among.sum()), noun)
        return value, f"{value:.1%} of {rows} (95% interval {low:.1%} to {high:.1%})"

    everything = share(accepted, np.ones(table.n_rows, bool))
    sensitivity = share(accepted, (labels == genuine) & (labels != ""))
    specificity = share(~accepted, (labels != genuine) & (labels != ""))
    by_class = {
        name: share(accepted, labels == name) for name in np.unique(labels).tolist() if name
    }
    rows = [("accepted", everything[1])]
    if column:
        rows = [
            (f"sensitivity: {genuine} accepted", sensitivity[1]),
            ("specificity: others rejected", specificity[1]),
        ]
        rows += [
            (f"  {name} accepted", text)
            for name, (_, text) in by_class.items()
            if len(by_class) > 2
        ]
    lines = [
        f"On {job.source}:",
        *aligned(rows),
        *write_acceptance(job, model, report, rows, distances, labels),
    ]
    shares = {name: value or 0.0 for name, (value, _) in by_class.items()}
    return Authenticated(
        job.notices, lines, float(accepted.mean()), sensitivity[0], specificity[0], shares, report
    )


def _labels(job: Job, samples: Samples, column: str, table: Table) -> tuple[np.ndarray, str]:
    """Give each row's class, or "" if it has none, and the genuine class as they spell it."""
    assert job.model.record.one_class is not None
    stated = job.settings.get("genuine") or job.model.record.one_class.genuine
    if not column:
        advice = remedy(
            "For the sensitivity and the specificity, name it with {target}.", target=...
        )
        job.tell(Notice("no classes", "No column tells which samples are genuine.", advice))
        return np.full(table.n_rows, ""), ""
    labels = samples.of_each_row(column, table).cast(pl.String)
    classes = _classes(labels)
    if not stated:
        asking = f"Name the genuine one of {escaped(listing(classes))} with {{genuine}}."
        raise CeptronError(remedy(asking, genuine=...), code="which genuine")
    at = locate([stated], classes)[0]
    known = at >= 0 or "genuine" in job.settings  # the file may hold only fakes
    genuine = _genuine(stated, classes, column) if known else stated
    return labels.fill_null("").to_numpy().astype(str), genuine


def write_acceptance(
    job: Job,
    model: Model,
    out: PathLike | None,
    figures: "list[tuple[str, str]] | None" = None,
    distances: "Distances | None" = None,
    labels: np.ndarray | None = None,
) -> list[str]:
    """Write any report on a model of one class, and give the line that says so."""
    if not out:
        return []
    from ceptron.report.acceptance import write_acceptance_report

    notices = [one.text for one in (*model.record.notices, *job.notices)]
    write_acceptance_report(model, out, notices, figures or [], distances, labels)
    return [f"Wrote the report to {out}"]
