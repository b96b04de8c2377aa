"""Training on the few inputs that predict best together."""

from dataclasses import replace

from ceptron.base.errors import about
from ceptron.data.dataset import Dataset
from ceptron.data.inputs import only_inputs
from ceptron.estimators import MLPClassifier, MLPRegressor
from ceptron.io.options import conflict
from ceptron.model.model import Model
from ceptron.selection.inputs import select_inputs
from ceptron.selection.running import observed_by
from ceptron.training.callbacks import Observer
from ceptron.workflow.arguments import estimator_arguments
from ceptron.workflow.job import Job
from ceptron.workflow.loading import training_rows
from ceptron.workflow.roles import Roles
from ceptron.workflow.samples.rows import Samples


def train_on_few(job: Job, seed: int, observer: Observer) -> tuple[Model, Dataset, Roles, Samples]:
    """Choose the inputs, and give the model with the rows and the roles that it then has."""
    for name in job.settings.keys() & {"stream", "scheduler"}:
        raise conflict(f"{{max_inputs}} works on the table in memory, so leave out {{{name}}}.")
    rows, samples = training_rows(job)
    kind = MLPClassifier if rows.roles.task == "classification" else MLPRegressor
    estimator = kind(**estimator_arguments(job.settings | {"seed": seed}))
    with about(job.source), observed_by(observer):
        own = {"n_inputs": job.settings["max_inputs"], "random_state": seed}
        found = select_inputs(estimator, **rows.raw._asdict(), **own)
        schema = rows.dataset.table.schema.raw
        chosen = [schema.names.index(one) if isinstance(one, str) else one for one in found.columns]
        rows = replace(rows, raw=rows.raw._replace(X=only_inputs(rows.raw.X, schema, chosen)))
        model, dropped = found.model._model, set(schema.names) - set(found.columns)
        model = model.with_record(notices=(*rows.notices, *model.record.notices))
        roles = replace(rows.roles, inputs=[one for one in rows.roles.inputs if one not in dropped])
        return model, rows.dataset, roles, samples
