"""Choosing the size and the settings of one plain network."""

from typing import Any

from ceptron.base.errors import CeptronError, Notice, about, suggestion
from ceptron.base.files import PathLike
from ceptron.base.outputs import MODEL
from ceptron.base.remedies import escaped, remedy
from ceptron.estimators import MLPClassifier, MLPRegressor
from ceptron.io.options import conflict
from ceptron.parallel.cluster import connected
from ceptron.selection.choosing import SIZES, Selection, select_model
from ceptron.selection.running import observed_by
from ceptron.training.arguments import make_settings
from ceptron.workflow.arguments import estimator_arguments
from ceptron.workflow.job import Data, Job, with_own_keywords
from ceptron.workflow.loading import training_rows
from ceptron.workflow.progress import Progress, observer_of
from ceptron.workflow.provenance import keep_model
from ceptron.workflow.results import ModelResult, model_lines, saved_lines
from ceptron.workflow.roles import Roles
from ceptron.workflow.settings import ESTIMATOR_NAMES, FITTING, SELECTING
from ceptron.workflow.values import listed

LBFGS_ROWS = 2000  # with more, each step of a full-batch solver takes too long


class Selected(ModelResult):
    """The winner, with the `selection` among the candidates, the `roles` and its path `out`."""

    selection: Selection
    roles: Roles
    out: PathLike | None


@with_own_keywords
def select(
    data: Data, *, out: PathLike | None = None, progress: Progress = None, **settings: Any
) -> Selected:
    """Choose one plain network by cross-validation, and train it on every row.

    Parameters
    ----------
    data, out, progress
        As for `train`.
    **settings
        Any other flag of `ceptron select`, such as `sizes=[0, 4, (8, 8)]`. Since `try` is a word of
        Python, that one is `try_={"alpha": [0.01, 1]}`.
    """
    job, observer = Job("select", SELECTING | FITTING, settings, data=data), observer_of(progress)
    job.will_write((out, MODEL))
    # Any fault of the settings comes before the file is read.
    seed = make_settings(estimator_arguments({"solver": "adam"} | job.settings)).seed
    candidates, folds = _grid(job.settings), job.settings.get("folds", 5)
    rule: Any = str(job.settings.get("rule", "least_error")).replace("-", "_")

    rows, samples = training_rows(job)
    raw, roles = rows.raw, rows.roles
    solver = "lbfgs" if len(raw.y) < LBFGS_ROWS else "adam"
    if "solver" not in job.settings:
        text = f"The solver is {solver}, which suits this many rows."
        job.tell(Notice("default solver", text, remedy("{solver} chooses another.", solver=...)))
    kind = MLPClassifier if roles.task == "classification" else MLPRegressor
    model = kind(**estimator_arguments({"solver": solver} | job.settings))
    with about(job.source), connected(job.settings.get("scheduler")), observed_by(observer):
        own = {"rule": rule, "cv": folds, "n_jobs": model.n_jobs, "random_state": seed}
        selection = select_model(model, **raw._asdict(), candidates=candidates, **own)
    best = selection.model._model
    best = best.with_record(notices=(*rows.notices, *best.record.notices))
    job.tell(*best.record.notices)
    best = samples.remembered_by(best)
    selection.model._fitted = best = keep_model(job, best, out, seed)
    lines = [repr(selection).removesuffix(f"\n{selection.score}"), *model_lines(best)]
    return Selected(job.notices, lines + saved_lines(out), best, selection, roles, out)


def _grid(settings: dict[str, Any]) -> dict[str, Any]:
    if "hidden" in settings and "sizes" in settings:
        raise conflict("{hidden} fixes the size and {sizes} varies it. Give only one of them.")
    sizes = [settings["hidden"]] if "hidden" in settings else settings.get("sizes") or SIZES
    grid, known = {"hidden_layer_sizes": sizes}, MLPClassifier().get_params()
    for given, values in settings.get("try", {}).items():
        if (name := ESTIMATOR_NAMES.get(given, given.replace("-", "_"))) not in known:
            cause = f" takes a setting of the estimator, not {given!r}.{suggestion(name, known)}"
            raise CeptronError(remedy("{try}" + escaped(cause)), code="bad setting", value=given)
        grid[name] = listed(values)
    return grid
