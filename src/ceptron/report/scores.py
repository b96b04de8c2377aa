"""The section that sets the model's score beside those of its baselines and its other rows."""

from ceptron.diagnostics.evidence import Evidence
from ceptron.model.record import Score, extent
from ceptron.report.section import Section, Table


def score_section(evidence: Evidence) -> Section:
    """Make a table for each of several numbers, since each has its own unit. Labels share one."""
    score = evidence.score
    targets = [] if score.metric == "accuracy" else list(score.targets)
    return Section("Scores", "", tables=[_table(evidence, target) for target in targets or [""]])


def _table(evidence: Evidence, target: str) -> Table:
    """Compare the scores for that target, or with none named for all the targets together."""
    record = evidence.model.record
    score, probe, fitted, validated = (
        one and one.targets.get(target) if target else one
        for one in (evidence.score, evidence.probe, evidence.training_score, record.score)
    )
    assert score is not None
    rows = [[target, score.name[0].upper() + score.name[1:], "95% interval"]]

    def add(title: str, own: Score | float) -> None:
        if isinstance(own, Score):
            rows.append([title, own.spell(own.value), own.interval])
        else:
            rows.append([title, score.spell(own), ""])

    add(f"This model, on {extent(score)} ({score.method})", score)
    if fitted and not evidence.seen:
        add(f"This model, on {extent(fitted)} that trained it, which flatter it", fitted)
    if score.linear is not None:
        add("A linear model", score.linear)
    elif probe and probe.linear is not None:
        add("A linear model, cross-validated on these rows alone", probe.linear)
    add("Guessing", score.guess)
    if validated and validated is not score:
        add(f"This model, in validation ({validated.method})", validated)
    if record.training_error is not None and not (record.training_rmses or target):  # or an RMSEC
        add("This model, on its own training rows", score.from_error(record.training_error))
    return Table(rows)
