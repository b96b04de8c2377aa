"""The sections on the rows themselves: drift, outliers and wrong values."""

from ceptron.base.errors import count, figure
from ceptron.diagnostics.evidence import Evidence
from ceptron.diagnostics.shift import Drift
from ceptron.outliers.hotelling import InfluencePlot
from ceptron.plots import charts
from ceptron.plots.canvas import svg
from ceptron.report.section import MOST_LISTED, Picture, Section, Table


def drift_section(drift: Drift) -> Section:
    text = (
        f"{drift!r} A distance of 1 means no overlap with training; the dashed line is the limit."
    )
    return Section("Drift", text, [Picture(svg(drift.plot))])


def influence_section(evidence: Evidence, distances: InfluencePlot) -> Section:
    limits, beyond = distances.limits, distances.outliers
    noun = evidence.model.kind.row_noun
    text = (
        f"How each {noun}'s inputs compare with those of training, on "
        f"{count(limits.components, 'principal component')}. About 1 in 100 ordinary {noun}s "
        f"passes each dashed limit. Of these {len(distances.rows):,}, {len(beyond) or 'none'} "
        f"{'does' if len(beyond) < 2 else 'do'}."
    )
    rows = [["Beyond a limit", "T²", "Q"]]
    for number, at in enumerate(beyond[:MOST_LISTED], 1):
        name = f"{number}. {evidence.data.spell_row(int(distances.rows[at]))}"
        rows.append([name, figure(distances.t2[at]), figure(distances.q[at])])
    rows.append(["The limits", figure(limits.t2), figure(limits.q)])
    t2, q = distances.t2, distances.q
    picture = Picture(svg(lambda ax: charts.influence(ax, t2, q, (limits.t2, limits.q), beyond)))
    # Of classes, it tells little unless there is a spectrum or something stands far out.
    wanted = evidence.model.labels.task == "regression" or bool(evidence.model.kind.curve)
    folded = not wanted and distances.excess.max() < 10
    tables = [Table(rows)] if len(beyond) else []
    return Section("Outliers: T² against Q", text, [picture], tables, ["T2", "Q"], folded)


def suspects_section(evidence: Evidence) -> Section:
    noun, counting = evidence.model.kind.sample_noun, evidence.model.kind.counting
    if counting and evidence.seen and evidence.model.record.suspects:
        counting += " in the training file"
    rows = [[noun.title(), "Why"]]
    for one in evidence.suspects[:MOST_LISTED]:
        place = f"{one.sample} (row {one.row + 1:,})" if one.sample else f"{one.row + 1:,}"
        rows.append([one.name or place, one.reason + ("; left out" if one.left_out else "")])
    text = (
        f"The {'training ' if evidence.seen else ''}{noun}s whose target or inputs look most "
        f"wrong{counting}. A hard {noun} looks like a wrong one, so check before you change it."
    )
    return Section(f"{noun.title()}s worth a second look", text, tables=[Table(rows, False)])
