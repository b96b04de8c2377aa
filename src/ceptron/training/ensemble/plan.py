"""What an ensemble will train: its member specifications and its folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.errors import Notice
from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.schema import Schema
from ceptron.evaluation import splits
from ceptron.evaluation.splits import Split
from ceptron.model.target import Target
from ceptron.preprocessing.columns import blank_notices
from ceptron.training.ensemble.effort import FOLDS, Effort, folds_for
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.protocol import MemberSpec
from ceptron.training.ensemble.recipe import linear_recipe, recipe_for
from ceptron.training.ensemble.votes import Vote
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings
from ceptron.training.statistics import TargetStatistics

MANY_CATEGORIES = 64  # bounds the inputs of one column; with more it enters as target statistics
STREAM_SHARE = 0.05  # of the sample that is held out, where the other rows wait on disk
# A class below the first share needs more held-out rows than its table would give it. One below
# the second has too few to be worth more folds.
RARE, NEGLIGIBLE = 0.05, 0.005

Team = tuple[int, ...]  # targets that share their networks; none are listed if that is all


@dataclass(frozen=True)
class Plan:
    """The members to cross-fit, their folds, and what follows from the table for the model."""

    schema: Schema  # with the channels that the members read as one spectrum
    target: Target
    statistics: TargetStatistics
    specs: list[MemberSpec]  # those that compete come first
    folds: list[Split]  # they hold out rows of the validation table, if the user gave one
    describe: Callable[[list[Vote]], dict[str, object]]  # as in `Recipe`
    linear_leads: bool = False  # as in `Recipe`
    method: str = ""  # how a score describes the held-out rows
    notices: Sequence[Notice] = ()
    screening_folds: int = 0  # after which members that add little go no further; 0 keeps them all
    refits: int = 0  # as in `Effort`
    # Where the folds' members miss rows that matter, such as the latest, only refits are kept.
    least_refits: int = 0
    truth_table: bool = False  # held-out rows only score the model, and do not shape it
    calibrated: bool = True

    def refit_count(self, stacking_weight: float) -> int:
        """Count the refits of a member with this weight."""
        return max(round(self.refits * stacking_weight), self.least_refits)


def make_plan(
    data: Dataset,
    validation: Dataset | None,
    settings: Settings,
    effort: Effort,
    teams: Sequence[Team],
    truth_table: bool,
) -> Plan:
    """Choose the members, with their own for each team of targets, and the folds."""
    inputs, statistics = _inputs(data, settings, max(map(len, teams)))
    recipe = recipe_for(inputs, effort.quick, truth_table)
    suited = [one for one in recipe.specs(inputs) if one.baseline or one.honours(settings)]
    specs = [replace(one, outputs=team) for one in suited if one.competes for team in teams]
    if settings.n_members and settings.n_members < 2 * len(specs):  # a second fold gains more
        specs = [spec for spec in specs if not spec.follows][: settings.n_members]
    timed = validation is None and data.all_times is not None
    refits = effort.refit_count(data.n_rows, data.n_units)
    n_folds = effort.fold_count(data.n_units, _rarest_share(data))
    if validation is not None:
        n_folds = 1
    elif not timed and splits.has_few_groups(data):
        n_folds = FOLDS
    if settings.n_members:
        refits, n_folds = 0, ceil_div(settings.n_members, len(specs))
    elif not timed and (settings.early_stopping or settings.validation_fraction):
        refits, n_folds = 0, max(n_folds, refits)  # each network is to have its held-out rows

    folds, method = plan_folds(data, settings, validation, effort, n_folds)
    unseen = timed or truth_table or bool(data.spill and data.grouped_by)
    fold_rows = float(np.mean([len(fold.held) for fold in folds]))
    screening_folds = folds_for(effort.screening_rows, fold_rows, len(folds))
    return Plan(
        inputs.profile.schema.with_channels(inputs.axis),
        inputs.target,
        statistics,
        specs + [one for one in suited if not one.competes],
        folds,
        recipe.describe,
        recipe.linear_leads,
        method,
        blank_notices(inputs.profile, data.n_rows, inputs.axis),
        0 if settings.n_members else screening_folds,
        refits,
        (n_folds if settings.n_members else 1) if unseen else 0,
        truth_table,
        not recipe.self_calibrated if settings.calibration is None else settings.calibration,
    )


def linear_plan(data: Dataset, settings: Settings, folds: list[Split]) -> Plan:
    """Plan the baselines alone, to stand beside a named solver's score on these folds."""
    inputs, statistics = _inputs(data, settings)
    recipe = linear_recipe(inputs)
    specs = [spec for spec in recipe.specs(inputs) if spec.baseline]
    return Plan(data.table.schema, inputs.target, statistics, specs, folds, recipe.describe)


def _inputs(data: Dataset, settings: Settings, team: int = 0) -> tuple[Inputs, TargetStatistics]:
    target = make_target(data, settings)
    statistics = TargetStatistics(data, target, MANY_CATEGORIES, settings.seed)
    outputs = team or target.width
    inputs = Inputs(data.profile(), data.n_rows, target, settings, statistics.parts, outputs)
    return inputs, statistics


def _rarest_share(data: Dataset) -> float:
    """Give the share of the rarest rare class or label, or 1 if there is none."""
    if data.labels.task == "regression":
        return 1.0
    shares = data.labels.means(data.y, None)
    even = 1 / len(shares) if data.labels.task == "classification" else 0.5
    return shares[(shares >= NEGLIGIBLE) & (shares < min(RARE, even / 2))].min(initial=1.0)


def plan_folds(
    data: Dataset, settings: Settings, validation: Dataset | None, effort: Effort, n_folds: int
) -> tuple[list[Split], str]:
    """Give the folds, and the method of their score."""
    share, seed = settings.validation_fraction, settings.seed
    if validation is not None:
        return [Split(data.rows, validation.rows)] * n_folds, "the validation rows"
    if data.all_times is not None:
        parts = [splits.hold_out(data, share, seed)] if share else splits.forecasts(data)
        return parts, splits.manner(data, "forward in time")
    if share is None and splits.has_few_groups(data):
        share = 1 / max(n_folds, FOLDS)
    elif share is None:
        in_stream = data.spill and data.all_groups is None
        share = STREAM_SHARE if in_stream else min(effort.held_share(data.n_units), 1 / n_folds)
    if n_folds == 1 or share > 0.5:
        parts = [splits.hold_out(data, share, seed)]
    elif settings.validation_fraction:
        parts = splits.folds_of(data, share, seed, most=n_folds)
    else:
        parts = splits.folds(data, round(1 / share), seed, most=n_folds)
    return [parts[k % len(parts)] for k in range(n_folds)], "cross-validation" + splits.manner(data)
