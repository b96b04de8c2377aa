"""What an ensemble will train: its member specifications and its folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ceptron.base.integers import ceil_div
from ceptron.data.axis import Axis
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.evaluation import splits
from ceptron.model.target import Target
from ceptron.training.ensemble import recipe
from ceptron.training.ensemble.baselines import linear_specs
from ceptron.training.ensemble.effort import FOLDS, Effort, folds_for
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.linear.member import SolvedSpec
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings
from ceptron.training.statistics import TargetStatistics
from ceptron.training.truth_tables import is_truth_table

Spec = MemberSpec | SolvedSpec
MANY_CATEGORIES = 64  # a column with more enters as target statistics
STREAM_SHARE = 0.05  # of the sample that is held out, where the other rows wait on disk
TIMED_FOLDS = 3
# A class below the first share needs more held-out rows than its table would give it. One below
# the second has too few to be worth more folds.
RARE, NEGLIGIBLE = 0.05, 0.005


class Fold(NamedTuple):
    fitted: np.ndarray
    held: np.ndarray | None  # rows of the validation table, if the user gave one


@dataclass(frozen=True)
class Plan:
    target: Target
    specs: list[Spec]  # the linear ones come last
    folds: list[Fold]
    method: str  # how a score describes the held-out rows
    statistics: TargetStatistics
    spectrum: Axis | None  # the channels that the members read as one
    trial_folds: int = 0  # after which the kinds that add little go no further; 0 keeps them all
    finals: int = 0  # as in `Effort`
    # Networks that validate on later rows never see the latest, so only finals join the model.
    least_finals: int = 0
    truth_table: bool = False  # held-out rows only score the model, and do not shape it

    def final_count(self, stacking_weight: float) -> int:
        return max(round(self.finals * stacking_weight), self.least_finals)


def make_plan(
    data: Dataset,
    profile: Profile,
    validation: Dataset | None,
    settings: Settings,
    effort: Effort,
    teams: Sequence[tuple[int, ...]],
) -> Plan:
    """Each of the `teams` of targets gets networks of its own."""
    target, truth_table = make_target(data, settings), is_truth_table(data)
    statistics = TargetStatistics(data, target, MANY_CATEGORIES, settings.seed)
    width = max(map(len, teams)) or target.width
    inputs = Inputs(profile, data.n_rows, settings.steps, statistics.parts, width)
    kinds = recipe.member_specs(inputs, settings, effort.quick, truth_table)
    specs = [replace(kind, outputs=team) for kind in kinds for team in teams]
    if settings.n_members and settings.n_members < 2 * len(specs):  # a second fold gains more
        specs = [spec for spec in specs if not spec.follows][: settings.n_members]
    timed = validation is None and data.all_times is not None
    finals = effort.final_count(data.n_rows, data.n_units)
    n_folds = effort.fold_count(data.n_units, _rarest_share(data))
    if validation is not None:
        n_folds = 1
    elif not timed and splits.has_few_groups(data):
        n_folds = FOLDS
    if settings.n_members:
        finals, n_folds = 0, ceil_div(settings.n_members, len(specs))
    elif not timed and (settings.early_stopping or settings.validation_fraction):
        finals, n_folds = 0, max(n_folds, finals)  # each network is to have its held-out rows

    folds, method = plan_folds(data, settings, validation, effort, n_folds)
    fold_rows = np.mean([len(fold.held) for fold in folds if fold.held is not None])
    return Plan(
        target,
        [*specs, *linear_specs(inputs, target)],
        folds,
        method,
        statistics,
        inputs.axis,
        0 if settings.n_members else folds_for(effort.trial_rows, float(fold_rows), len(folds)),
        finals,
        (n_folds if settings.n_members else 1) if timed or truth_table else 0,
        truth_table,
    )


def _rarest_share(data: Dataset) -> float:
    """Of a rare class or label; 1 if there is none."""
    if data.labels.task == "regression":
        return 1.0
    shares = data.labels.means(data.y, None)
    even = 1 / len(shares) if data.labels.task == "classification" else 0.5
    return shares[(shares >= NEGLIGIBLE) & (shares < min(RARE, even / 2))].min(initial=1.0)


def linear_plan(data: Dataset, settings: Settings, parts: Sequence[splits.Split]) -> Plan:
    """The linear members alone, as the baseline of a named solver with these `settings`."""
    target = make_target(data, settings)
    statistics = TargetStatistics(data, target, MANY_CATEGORIES, settings.seed)
    inputs = Inputs(data.profile(), data.n_rows, statistics=statistics.parts)
    folds = [Fold(*part) for part in parts]
    specs = [spec for spec in linear_specs(inputs, target) if spec.baseline]
    return Plan(target, specs, folds, "", statistics, inputs.axis)


def plan_folds(
    data: Dataset, settings: Settings, validation: Dataset | None, effort: Effort, n_folds: int
) -> tuple[list[Fold], str]:
    """The folds, and the method of their score."""
    share, seed = settings.validation_fraction, settings.seed
    if validation is not None:
        return [Fold(data.rows, validation.rows)] * n_folds, "the validation rows"
    if data.all_times is not None:
        parts = (
            [splits.hold_out(data, share, seed)] if share else splits.folds(data, TIMED_FOLDS, seed)
        )
        folds = [Fold(*part) for part in parts]
        return folds, "forward in time" + splits.manner(replace(data, all_times=None))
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
    folds = [Fold(*parts[k % len(parts)]) for k in range(n_folds)]
    return folds, "out of fold" + splits.manner(data)
