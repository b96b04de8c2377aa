"""A fitted model in a notebook."""

from html import escape

from ceptron.evaluation.suspects import naming
from ceptron.model.model import Model
from ceptron.model.wording import decision_lines, training_lines
from ceptron.plots.display import html_paragraph


def model_card(model: Model) -> str:
    """Describe the model, its score, its notices and its suspect rows in HTML."""
    record = model.record
    parts = [html_paragraph(" ".join([*training_lines(model), *decision_lines(model)]))]
    if record.score:
        parts.append(record.score._repr_html_())
    else:
        parts.append(html_paragraph("It has not been tested on rows that it did not fit."))
    parts += [html_paragraph(f"Notice: {notice.text}") for notice in record.notices]
    if record.suspects:
        items = "".join(f"<li>{escape(line)}</li>" for line in naming(record.suspects))
        summary = "<summary>Worth a second look, counting from 1</summary>"
        parts.append(f"<details>{summary}<ul>{items}</ul></details>")
    return f'<div style="max-width: 50rem">{"".join(parts)}</div>'
