"""Moving a model to another instrument."""

from typing import Any

from ceptron.base.errors import count, figure
from ceptron.base.files import PathLike
from ceptron.base.outputs import MODEL
from ceptron.training.plain_values import from_plain
from ceptron.training.transfer.fit import transfer_model
from ceptron.workflow.job import Data, Fitted, Job, with_own_keywords
from ceptron.workflow.provenance import keep_model
from ceptron.workflow.results import ModelResult
from ceptron.workflow.samples import read_samples
from ceptron.workflow.settings import READING, WRITING


class Transferred(ModelResult):
    """The moved model, the `figures` of how far the instruments differ, and its path `out`."""

    figures: dict[str, Any]
    out: PathLike | None


@with_own_keywords
def transfer(
    model: Fitted, new: Data, old: Data, *, out: PathLike | None = None, **settings: Any
) -> Transferred:
    """Move a `model` by samples measured on a `new` and the `old` instrument; save it to `out`."""
    job = Job("transfer", READING | WRITING, settings, model=model, new=new, old=old)
    job.will_write((out, MODEL))
    standards = read_samples(job, "new").standards(job.model, read_samples(job, "old"))
    moved, notices = transfer_model(job.model, *standards)
    job.tell(*notices)
    moved, figures = keep_model(job, moved, out), from_plain(moved.record.chosen["transfer"])
    before, after = (
        f"by an RMSE of {figure(one)}" if figures["metric"] == "RMSE" else f"in {one:.0%}"
        for one in (figures["before"], figures["after"])
    )
    lines = [
        f"Transferred on {count(figures['standards'], 'standard')}.",
        f"The instruments' answers differed {before}, and now {after}, on standards that were not "
        "fitted.",
        *([f"Saved to {out}, which reads the new instrument."] if out else []),
    ]
    return Transferred(job.notices, lines, moved, figures, out)
