"""The sections on batches: their control charts, and their figures."""

from functools import partial

from ceptron.diagnostics.batches import (
    Batches,
    draw,
    input_panels,
    panels_of,
    summary_of,
    table_of,
    title_of,
)
from ceptron.plots.canvas import svg
from ceptron.report.section import MOST_TARGETS, Picture, Section, Table

MOST_OPEN, MOST_FOLDED = (
    20,
    2000,
)  # batches in the table that is shown, and in the one behind a fold
PANEL_HEIGHT, AXIS_HEIGHT = 1.7, 0.9  # in inches


def batch_sections(batches: Batches) -> list[Section]:
    """Chart the batches and tabulate them. If they are many, the whole table is folded away."""
    charted = sorted(batches._charted, key=lambda one: not (one.answers.bias.excess > 1).any())
    answers, inputs = (
        [panels_of(batches, one) for one in charted[:MOST_TARGETS]],
        input_panels(batches),
    )
    charts = ([*(own[at] for own in answers), *inputs[at : at + 1]] for at in (0, 1))
    pictures = [
        Picture(svg(partial(draw, batches, panels), AXIS_HEIGHT + PANEL_HEIGHT * len(panels)))
        for panels in charts
        if panels
    ]
    text = (
        f"{summary_of(batches)} The grey line is what the validation leads one to expect. The "
        "dashed limits follow each batch's size and mix, and without drift under 1 file in 20 has "
        "a batch beyond them. A diamond is such a batch, and a ring has drifted in another way."
    )
    rows, left_out = table_of(batches, MOST_OPEN)
    sections = [
        Section(f"Control chart {title_of(batches).replace('By', 'by', 1)}", text, pictures),
        Section("Each batch", " ".join([left_out, *batches.remarks]), tables=[_table(rows)]),
    ]
    if left_out:
        rows, left_out = table_of(batches, MOST_FOLDED)
        sections.append(Section("All the batches", left_out, tables=[_table(rows)], folded=True))
    return sections


def _table(rows: list[list[str]]) -> Table:
    """Put the drift beside the name, where a phone shows it too."""
    return Table([[name, drift, *figures] for name, *figures, drift in rows])
