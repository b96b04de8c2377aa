"""Filling the page's template."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ceptron.base.errors import count, listing
from ceptron.base.files import PathLike, atomic_write
from ceptron.base.release import RELEASE
from ceptron.data.dataset import Dataset
from ceptron.diagnostics.evidence import Evidence, gather
from ceptron.diagnostics.verdict import Finding, findings
from ceptron.evaluation.figures_of_merit import DEFINITIONS
from ceptron.evaluation.validation_report import compile_dossier
from ceptron.model.model import Model
from ceptron.model.record import Score, extent
from ceptron.model.wording import decision_lines
from ceptron.report.figures import figure_sections
from ceptron.report.networks import network_sections
from ceptron.report.reasons import reason_sections
from ceptron.report.samples import drift_section, influence_section, suspects_section
from ceptron.report.section import Section
from ceptron.report.wording import TERMS, plain_method, plain_notice, plain_settings


class Verdict(NamedTuple):
    findings: list[Finding]
    evidence: Evidence


MOST_NAMED = 4  # targets, in the verdict's sentence


class ScoreRow(NamedTuple):
    title: str
    value: float
    interval: Score | None = None  # the score whose interval is shown beside it


def write_report(model: Model, data: Dataset, path: PathLike, checksums: dict[str, str]) -> Verdict:
    """The `checksums` are those of the files that `data` was read from."""
    evidence = gather(model, data)
    verdict = Verdict(findings(evidence), evidence)
    templates = Environment(
        loader=PackageLoader("ceptron.report", "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["plain"] = plain_notice
    page = templates.get_template("page.html").render(
        target=listing(model.labels.names),
        summary=summary_of(model),
        findings=verdict.findings,
        score=evidence.score,
        recognised=[one.text for one in evidence.recognition],
        score_tables=_score_tables(evidence),
        leading=list(islice((evidence.score.targets or {"": evidence.score}).items(), MOST_NAMED)),
        sections=list(_sections(evidence)),
        definitions={key: (TERMS.get(key, key), text) for key, text in DEFINITIONS.items()},
        notices=dict.fromkeys(notice.text for notice in (*model.record.notices, *data.notices)),
        record=model.record,
        settings=plain_settings(model),
        release=RELEASE,
        checksums=checksums,
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return verdict


def summary_of(model: Model) -> str:
    schema, n_rows = model.schema, model.record.n_rows
    rows = count(n_rows, model.kind.row_noun) if n_rows else "an unknown number of rows"
    inputs = count(len(schema.raw.columns), model.kind.input_noun)
    return " ".join([f"Trained on {rows} of {inputs}.", *decision_lines(model)])


def _sections(evidence: Evidence) -> Iterator[Section]:
    dossier = compile_dossier(
        evidence.model, evidence.data, evidence.given_estimates, evidence.seen
    )
    if evidence.drift:
        yield drift_section(evidence.drift)
    yield from figure_sections(evidence, dossier)
    if dossier.distances:
        yield influence_section(evidence, dossier.distances)
    if evidence.suspects:
        yield suspects_section(evidence)
    yield from reason_sections(evidence)
    yield from network_sections(evidence)


def _score_tables(evidence: Evidence) -> Iterator[tuple[str, Score, Iterator[ScoreRow]]]:
    """One for each of several numbers, since each has its own unit. Labels share one."""
    score = evidence.score
    for name, own in score.targets.items() if score.metric != "accuracy" else ():
        yield name, own, _score_rows(evidence, name)
    if not score.targets or score.metric == "accuracy" or "on_blocks" in score.details:
        yield "", score, _score_rows(evidence, "")


def _score_rows(evidence: Evidence, target: str) -> Iterator[ScoreRow]:
    """Of that target, or with none named of all."""
    record = evidence.model.record
    score, probe, fitted, validated = (
        one and one.targets.get(target) if target else one
        for one in (evidence.score, evidence.probe, evidence.training_score, record.score)
    )
    assert score is not None
    yield ScoreRow(
        f"This model, on {extent(score)} ({plain_method(score.method)})", score.value, score
    )
    if fitted and not evidence.seen:
        title = f"This model, on {extent(fitted)} that trained it, which flatter it"
        yield ScoreRow(title, fitted.value, fitted)
    if "on_blocks" in score.details:
        yield ScoreRow("This model, on blocks of neighbouring rows", score.details["on_blocks"])
    if score.linear is not None:
        yield ScoreRow("A linear model", score.linear)
    elif probe and probe.linear is not None:
        yield ScoreRow("A linear model, cross-validated on these rows alone", probe.linear)
    yield ScoreRow("Guessing", score.guess)
    if validated and validated is not score:
        title = f"This model, in validation ({plain_method(validated.method)})"
        yield ScoreRow(title, validated.value, validated)
    if record.training_error is not None and not (record.training_rmses or target):  # or an RMSEC
        yield ScoreRow(
            "This model, on its own training rows", score.from_error(record.training_error)
        )
