"""Filling the page's template."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ceptron.base.errors import listing
from ceptron.base.files import PathLike, atomic_write
from ceptron.data.dataset import Dataset
from ceptron.diagnostics import capacity
from ceptron.diagnostics.evidence import Evidence, gather
from ceptron.diagnostics.verdict import Finding, findings
from ceptron.model.model import Model
from ceptron.model.record import Score
from ceptron.report.sections import sections


def _score_rows(found: Evidence) -> list[tuple[str, str, str]]:
    score, earlier, fitted = (
        found.score,
        found.model.record.score,
        found.model.record.training_error,
    )

    def row(title: str, one: Score) -> tuple[str, str, str]:
        return title, one.spell(one.value), f"{one.spell(one.low)} to {one.spell(one.high)}"

    rows = [row(f"This model, on {score.rows:,} rows ({score.method})", score)]
    linear = found.probe.linear if score.linear is None and found.probe else score.linear
    if linear is not None:
        rows.append(
            (
                "A linear model" + ", cross-fitted on these rows" * (score.linear is None),
                score.spell(linear),
                "",
            )
        )
    rows.append(("Guessing", score.spell(score.guess), ""))
    if earlier is not None and earlier is not score:
        rows.append(row(f"This model, in validation ({earlier.method})", earlier))
    if fitted is not None:
        rows.append(
            ("This model, on its own training rows", score.spell(score.from_error(fitted)), "")
        )
    return rows


def write_report(model: Model, data: Dataset, path: PathLike) -> tuple[list[Finding], Score]:
    found = gather(model, data)
    verdict = findings(found)
    templates = Environment(
        loader=PackageLoader("ceptron.report", "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("page.html").render(
        target=listing(model.labels.names),
        model=model,
        findings=verdict,
        score=found.score,
        score_rows=_score_rows(found),
        sections=list(sections(found)),
        capacity=repr(capacity(model, None if found.seen else data, max_points=0)).splitlines(),
        notices=dict.fromkeys(notice.text for notice in (*model.record.notices, *data.notices)),
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return verdict, found.score
