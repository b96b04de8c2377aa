"""Cross-fitting: a network of each member specification on each fold."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.evaluation.stacking import stack
from ceptron.model.engines import engine_for
from ceptron.model.model import Member
from ceptron.parallel.cluster import spread
from ceptron.preprocessing.rows import Rows, StoredRows
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import EncodedDataset, encode
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.ensemble.plan import Plan, Spec
from ceptron.training.linear.member import Solution, SolvedSpec
from ceptron.training.loop import Stopping
from ceptron.training.network import best_restart, train_network
from ceptron.training.settings import Settings
from ceptron.training.starts import derive_seed

TRIAL_ROWS, TRIAL_WEIGHT = 500, 0.12
CURVE_ROWS = 400  # held-out rows behind the validation curve, unless it decides when to stop


@dataclass(frozen=True)
class FoldFit:
    member: Member
    held_logits: np.ndarray


@dataclass(frozen=True)
class Candidate:
    """A specification with its networks so far. Time may run out before every fold has one."""

    number: int
    spec: Spec
    fits: dict[int, FoldFit] = field(default_factory=dict)  # by the fold's position


class CrossFitting:
    def __init__(
        self,
        plan: Plan,
        data: Dataset,
        validation: Dataset | None,
        settings: Settings,
        callbacks: Callbacks,
    ) -> None:
        self.specs, self.folds, self.target = plan.specs, plan.folds, plan.target
        self.settings, self.callbacks = settings, callbacks
        self.held_source = validation or data
        encoders = [spec.encoder for spec in plan.specs]
        self._training = encode(data, encoders, plan.target)
        self._validation = encode(validation, encoders, plan.target) if validation else None
        self._statistics = plan.statistics

    def run(self) -> list[Candidate]:
        """If the first fold holds out enough rows, those that add nothing there go no further."""
        candidates = [Candidate(number, spec) for number, spec in enumerate(self.specs)]
        folds, first_held = range(len(self.folds)), self.folds[0].held
        self._expect(len(candidates) * len(folds))
        enough = first_held is not None and len(first_held) >= TRIAL_ROWS
        rivals = [
            one for one in candidates if isinstance(one.spec, MemberSpec) and not one.spec.baseline
        ]
        if not enough or len(rivals) < 2 or len(folds) == 1 or self.settings.n_members:
            return self._extend(candidates, folds)

        candidates = self._extend(candidates, folds[:1])
        if not all(one.fits for one in candidates):
            return candidates
        held, logits = self.out_of_fold(rivals)
        weights = stack(self.target, held, logits, [one.spec.prior for one in rivals]).weights
        dropped = [
            one.number for one, weight in zip(rivals, weights, strict=True) if weight < TRIAL_WEIGHT
        ]
        self._expect(-len(dropped) * len(folds[1:]))
        return self._extend([one for one in candidates if one.number not in dropped], folds[1:])

    def out_of_fold(self, candidates: list[Candidate]) -> tuple[Dataset, np.ndarray]:
        """The rows that all have held out, and candidates x rows x outputs of their mean logits."""
        held = {
            k: fold.held
            for k, fold in enumerate(self.folds)
            if fold.held is not None and all(k in one.fits for one in candidates)
        }
        rows, repeats = np.unique(np.concatenate(list(held.values())), return_counts=True)
        logits = np.zeros((len(candidates), len(rows), self.target.width))
        for k, own_rows in held.items():
            logits[:, np.searchsorted(rows, own_rows)] += [
                one.fits[k].held_logits for one in candidates
            ]
        return self.held_source.take(rows), logits / repeats[:, None]

    def solve_on_all(self, spec: SolvedSpec) -> Solution:
        """It has no need of an average over folds, and one network is a tenth of the size."""
        whole = self._training[spec.encoder]
        training = whole.with_statistics(self._statistics.cross_fitted(whole.data.rows))
        return spec.solve(training, None, self.settings.seed)

    def _expect(self, fits: int) -> None:
        self.callbacks.observer.expect(fits * self.settings.n_restarts)

    def _extend(self, candidates: list[Candidate], folds: range) -> list[Candidate]:
        """Folds train in order, so that a time limit leaves a whole stack."""
        grid = [(one, k) for k in folds for one in candidates]
        jobs = [partial(self._fit, one.number, k) for one, k in grid]
        finished = partial(self.callbacks.observer.finished, self.settings.n_restarts)
        for (one, k), fit in zip(grid, spread(jobs, self.settings.n_jobs, finished), strict=True):
            if fit is not None:
                one.fits[k] = fit
        return candidates

    def _fit(self, number: int, k: int) -> FoldFit | None:
        if (number or k) and self.callbacks.expired():
            return None
        spec, fold, settings = self.specs[number], self.folds[k], self.settings
        whole = self._training[spec.encoder]
        whole = whole.with_statistics(self._statistics.cross_fitted(fold.fitted))
        source = self._validation[spec.encoder] if self._validation else whole
        training = whole.take(fold.fitted)
        held = None if fold.held is None else source.take(fold.held).rows()
        stops = bool(settings.early_stopping) and held is not None
        watched = held if stops or held is None else StoredRows(held.sample(CURVE_ROWS))

        if isinstance(spec, SolvedSpec):
            member = spec.solve(training, watched, derive_seed(settings.seed, k)).member
            self.callbacks.observer.finished(settings.n_restarts)
        else:
            seed = derive_seed(settings.seed, 1000 * number + k + 1)
            member = self._train(spec, training, watched, stops, seed)
        if held is None:
            return FoldFit(member, np.zeros((0, self.target.width)))
        engine = engine_for(member.network)
        return FoldFit(member, np.concatenate([engine.outputs(block) for block in held.blocks()]))

    def _train(
        self,
        spec: MemberSpec,
        training: EncodedDataset,
        watched: Rows | None,
        stops: bool,
        seed: int,
    ) -> Member:
        settings, tol = self.settings, self.settings.tol
        if tol is None:
            tol = 1e-4 if stops or settings.n_iter_no_change else 0.0
        how = spec.training(
            Stopping(spec.epochs, tol, settings.n_iter_no_change or 10, stops), settings.hints
        )
        restarts = []
        for restart in range(settings.n_restarts):
            start = spec.start(training, derive_seed(seed, restart))
            restarts.append(train_network(how, training, start, watched, self.callbacks))
        # Choosing by the held-out rows would flatter their score. Adam's moments would triple the
        # file.
        return replace(best_restart(restarts, by_validation=False).member, state=None)
