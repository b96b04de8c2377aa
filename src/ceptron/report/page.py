"""Filling the page's template."""

from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ceptron.base.errors import count, listing
from ceptron.base.files import PathLike, atomic_write
from ceptron.base.release import RELEASE
from ceptron.data.dataset import Dataset
from ceptron.diagnostics.evidence import Evidence, gather
from ceptron.diagnostics.verdict import Finding, findings
from ceptron.evaluation.dossier import compile_dossier
from ceptron.evaluation.merit import DEFINITIONS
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
        score_rows=_score_rows(evidence),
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
    rows = count(n_rows, schema.row_noun) if n_rows else "an unknown number of rows"
    inputs = count(len(schema.raw.columns), "sensor" if schema.recordings else "column")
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


def _score_rows(evidence: Evidence) -> Iterator[ScoreRow]:
    score, probe, record = evidence.score, evidence.probe, evidence.model.record
    yield ScoreRow(
        f"This model, on {extent(score)} ({plain_method(score.method)})", score.value, score
    )
    if (fitted := evidence.training_score) and not evidence.seen:
        title = f"This model, on {extent(fitted)} that trained it, which flatter it"
        yield ScoreRow(title, fitted.value, fitted)
    if "on_blocks" in score.details:
        yield ScoreRow("This model, on blocks of neighbouring rows", score.details["on_blocks"])
    if score.linear is not None:
        yield ScoreRow("A linear model", score.linear)
    elif probe and probe.linear is not None:
        yield ScoreRow("A linear model, cross-validated on these rows alone", probe.linear)
    yield ScoreRow("Guessing", score.guess)
    validated = record.score
    if validated and validated is not score:
        title = f"This model, in validation ({plain_method(validated.method)})"
        yield ScoreRow(title, validated.value, validated)
    if record.training_error is not None and not record.training_rmses:  # or the RMSEC follows
        yield ScoreRow(
            "This model, on its own training rows", score.from_error(record.training_error)
        )
