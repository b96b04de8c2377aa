"""Filling the page's template."""

from collections.abc import Iterator
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ceptron.base.errors import listing
from ceptron.base.files import PathLike, atomic_write
from ceptron.data.dataset import Dataset
from ceptron.diagnostics.evidence import Evidence, gather
from ceptron.diagnostics.vc import capacity
from ceptron.diagnostics.verdict import Finding, findings
from ceptron.model.model import Model
from ceptron.model.record import Score, extent
from ceptron.model.wording import decision_lines
from ceptron.report.sections import sections


class Verdict(NamedTuple):
    findings: list[Finding]
    score: Score


class ScoreRow(NamedTuple):
    title: str
    value: float
    interval: Score | None = None  # the score whose interval is shown beside it


def write_report(model: Model, data: Dataset, path: PathLike) -> Verdict:
    evidence = gather(model, data)
    verdict = Verdict(findings(evidence), evidence.score)
    templates = Environment(
        loader=PackageLoader("ceptron.report", "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("page.html").render(
        target=listing(model.labels.names),
        model=model,
        decisions=decision_lines(model),
        findings=verdict.findings,
        score=verdict.score,
        score_rows=_score_rows(evidence),
        sections=sections(evidence),
        capacity=repr(capacity(model, None if evidence.seen else data, max_points=0)).splitlines(),
        notices=dict.fromkeys(notice.text for notice in (*model.record.notices, *data.notices)),
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return verdict


def _score_rows(evidence: Evidence) -> Iterator[ScoreRow]:
    score, probe, record = evidence.score, evidence.probe, evidence.model.record
    yield ScoreRow(f"This model, on {extent(score)} ({score.method})", score.value, score)
    if "on_blocks" in score.details:
        yield ScoreRow("This model, on blocks of neighbouring rows", score.details["on_blocks"])
    if score.linear is not None:
        yield ScoreRow("A linear model", score.linear)
    elif probe and probe.linear is not None:
        yield ScoreRow("A linear model, cross-fitted on these rows", probe.linear)
    yield ScoreRow("Guessing", score.guess)
    validated = record.score
    if validated and validated is not score:
        yield ScoreRow(
            f"This model, in validation ({validated.method})", validated.value, validated
        )
    if record.training_error is not None:
        yield ScoreRow(
            "This model, on its own training rows", score.from_error(record.training_error)
        )
