"""What an ensemble will train: its member specifications and its folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.integers import ceil_div
from ceptron.data.axis import Axis
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.evaluation import splits
from ceptron.model.target import Target
from ceptron.training.ensemble import recipe
from ceptron.training.ensemble.baselines import linear_specs
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.linear.member import SolvedSpec
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings
from ceptron.training.statistics import TargetStatistics

Spec = MemberSpec | SolvedSpec
MANY_CATEGORIES = 64  # a column with more enters as target statistics
GROUPED_FOLDS = 4  # the fewest that can hold out every group between them
STREAM_SHARE = 0.05  # of the sample that is held out, where the other rows wait on disk


@dataclass(frozen=True)
class Fold:
    fitted: np.ndarray
    held: np.ndarray | None  # rows of the validation table, if the user gave one
    kept: bool = True  # whether its networks join the ensemble


@dataclass(frozen=True)
class Plan:
    target: Target
    specs: list[Spec]  # the linear ones come last
    folds: list[Fold]
    method: str  # how a score describes the held-out rows
    statistics: TargetStatistics
    spectrum: Axis | None  # the channels that the members read as one
    shortened: bool = False  # to meet a time limit

    def within(self, thread_seconds: float, n_rows: int) -> "Plan":
        per_fold = thread_seconds / len(self.folds)
        trained = [spec for spec in self.specs if isinstance(spec, MemberSpec)]
        specs: list[Spec] = [*recipe.shortened(trained, n_rows, self.target.width, per_fold)]
        specs += [spec for spec in self.specs if isinstance(spec, SolvedSpec)]
        return replace(self, specs=specs, shortened=specs != self.specs)


def make_plan(
    data: Dataset, profile: Profile, validation: Dataset | None, settings: Settings
) -> Plan:
    target = make_target(data, settings)
    statistics = TargetStatistics(data, MANY_CATEGORIES, settings.seed)
    inputs = Inputs(profile, data.n_rows, settings.steps, statistics.parts)
    specs = recipe.member_specs(inputs, settings)[: settings.n_members]
    n_folds = recipe.fold_count(inputs)
    if settings.n_members:
        n_folds = ceil_div(settings.n_members, len(specs))
    elif validation is None and data.all_times is None and splits.has_few_groups(data):
        n_folds = max(n_folds, GROUPED_FOLDS)
    folds, method = plan_folds(data, settings, validation, n_folds)
    linear = linear_specs(inputs, target)
    return Plan(target, [*specs, *linear], folds, method, statistics, inputs.axis)


def linear_plan(data: Dataset, settings: Settings, parts: Sequence[splits.Split]) -> Plan:
    """The linear members alone, as the baseline of a named solver with these `settings`."""
    target = make_target(data, settings)
    statistics = TargetStatistics(data, MANY_CATEGORIES, settings.seed)
    inputs = Inputs(data.profile(), data.n_rows, statistics=statistics.parts)
    folds = [Fold(*part) for part in parts]
    specs = [spec for spec in linear_specs(inputs, target) if spec.baseline]
    return Plan(target, specs, folds, "", statistics, inputs.axis)


def plan_folds(
    data: Dataset, settings: Settings, validation: Dataset | None, n_folds: int
) -> tuple[list[Fold], str]:
    """The folds, and the method of their score."""
    share, seed = settings.validation_fraction, settings.seed
    if validation is not None:
        return [Fold(data.rows, validation.rows)] * n_folds, "the validation rows"
    if data.all_times is not None:
        # Networks that validate on later rows never see the latest, so a second set does.
        parts = [splits.hold_out(data, share, seed)] if share else splits.folds(data, 3, seed)
        folds = [Fold(*part, kept=False) for part in parts] + [Fold(data.rows, None)] * n_folds
        return folds, "forward in time" + splits.manner(replace(data, all_times=None))
    if share is None and splits.has_few_groups(data):
        share = 1 / max(n_folds, GROUPED_FOLDS)
    elif share is None:
        in_stream = data.spill and data.all_groups is None
        share = STREAM_SHARE if in_stream else recipe.held_share(data.n_units, n_folds)
    if n_folds == 1 or share > 0.5:
        parts = [splits.hold_out(data, share, seed)]
    elif settings.validation_fraction:
        parts = splits.folds_of(data, share, seed, most=n_folds)
    else:
        parts = splits.folds(data, round(1 / share), seed, most=n_folds)
    folds = [Fold(*parts[k % len(parts)]) for k in range(n_folds)]
    return folds, "out of fold" + splits.manner(data)
