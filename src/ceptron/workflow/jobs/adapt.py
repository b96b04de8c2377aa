"""Recalibrating a model after drift."""

from typing import Any

from ceptron.base.errors import about, count
from ceptron.base.files import PathLike
from ceptron.base.outputs import MODEL
from ceptron.data.dataset import conform_dataset
from ceptron.evaluation.scoring import evaluate
from ceptron.model.record import Score
from ceptron.training.adapting import adapt_model
from ceptron.training.plain_values import from_plain
from ceptron.workflow.job import Data, Fitted, Job, with_own_keywords
from ceptron.workflow.labelled import labelled_rows
from ceptron.workflow.provenance import keep_model
from ceptron.workflow.results import ModelResult, saved_lines, validation_lines
from ceptron.workflow.settings import LABELLED, READING, WRITING


class Adapted(ModelResult):
    """The adapted model, its score on these rows `before` and `after`, and its path `out`."""

    before: Score
    after: Score
    out: PathLike | None


@with_own_keywords
def adapt(model: Fitted, data: Data, *, out: PathLike | None = None, **settings: Any) -> Adapted:
    """Recalibrate a copy of a `model` on a few newly labelled rows of `data`, saved to `out`."""
    job = Job("adapt", LABELLED | READING | WRITING, settings, model=model, data=data)
    job.will_write((out, MODEL))
    model, (raw, _) = job.model, labelled_rows(job)
    with about(job.source):
        rows = conform_dataset(raw, model.schema, model.labels)
        before = evaluate(model, rows, "before adapting")
        adapted = adapt_model(model, rows, from_plain(model.record.given.get("class_weight")))
    job.tell(*adapted.record.notices)
    adapted, chosen = keep_model(job, adapted, out), adapted.record.chosen

    after = (adapted.record.score if chosen["adapted_on_rows"] else None) or before
    correction, steps = chosen["correction"], chosen["adaptation_steps"]
    changes = [] if correction == "none" else [f"a new {correction}"]
    changes += [f"{steps} steps of fine-tuning"] if steps else []
    change = " and ".join(changes) or "best left as it was"
    lines = [f"Adapted on {count(before.rows, before.nouns[0])}: {change}."]
    lines += [*validation_lines(before, 1), *validation_lines(after), *saved_lines(out)]
    return Adapted(job.notices, lines, adapted, before, after, out)
