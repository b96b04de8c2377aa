"""What an ensemble will train: its member specifications and its folds."""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.integers import ceil_div
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.evaluation import splits
from ceptron.model.target import Target
from ceptron.training.ensemble import recipe
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings

STREAM_SHARE = 0.05  # of the sample that is held out, where the other rows wait on disk


@dataclass(frozen=True)
class Fold:
    fitted: np.ndarray
    held: np.ndarray | None  # rows of the validation table, if the user gave one
    kept: bool = True  # whether its networks join the ensemble


@dataclass(frozen=True)
class Plan:
    target: Target
    specs: list[MemberSpec]  # the last is the linear baseline
    folds: list[Fold]
    method: str  # how a score describes the held-out rows
    shortened: bool = False  # to meet a time limit

    def within(self, thread_seconds: float, n_rows: int) -> "Plan":
        per_fold = thread_seconds / len(self.folds)
        specs = recipe.shortened(self.specs, n_rows, self.target.width, per_fold)
        return replace(self, specs=specs, shortened=specs != self.specs)


def make_plan(
    data: Dataset, profile: Profile, validation: Dataset | None, settings: Settings
) -> Plan:
    target = make_target(data, settings)
    inputs = recipe.Inputs(profile, data.n_rows, settings.steps)
    specs = recipe.member_specs(inputs, settings)[: settings.n_members]
    n_folds = recipe.fold_count(data.n_rows)
    if settings.n_members:
        n_folds = ceil_div(settings.n_members, len(specs))
    folds, method = plan_folds(data, settings, validation, n_folds)
    return Plan(target, [*specs, recipe.linear_baseline(inputs)], folds, method)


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
    if share is None:
        share = STREAM_SHARE if data.spill else recipe.held_share(data.n_rows, n_folds)
    if n_folds == 1 or share > 0.5:
        parts = [splits.hold_out(data, share, seed)]
    else:
        parts = splits.folds(data, round(1 / share), seed, most=n_folds)
    folds = [Fold(*parts[k % len(parts)]) for k in range(n_folds)]
    return folds, "out of fold" + splits.manner(data)
