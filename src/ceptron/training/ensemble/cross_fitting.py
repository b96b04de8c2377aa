"""Cross-fitting: a network of each member specification on each fold."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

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
from ceptron.training.ensemble.pacing import Pace
from ceptron.training.ensemble.plan import Fold, Plan, Spec
from ceptron.training.linear.member import Solution, SolvedSpec
from ceptron.training.loop import Stopping
from ceptron.training.network import best_restart, train_network
from ceptron.training.settings import Settings
from ceptron.training.starts import derive_seed

TRIAL_WEIGHT, CALLING_WEIGHT = 0.12, 0.33
CURVE_ROWS = 400  # held-out rows behind the validation curve, unless it decides when to stop


@dataclass(frozen=True)
class FoldFit:
    member: Member
    held_logits: np.ndarray


@dataclass(frozen=True, eq=False)
class Candidate:
    """A specification with its networks so far. Time may run out before every fold has one."""

    number: int
    spec: Spec
    fits: dict[int, FoldFit] = field(default_factory=dict)  # by fold; finals come after the last

    @property
    def competes(self) -> bool:
        """The linear members are always wanted, as the baseline."""
        return isinstance(self.spec, MemberSpec) and not self.spec.baseline

    @property
    def name(self) -> str:
        return str(self.spec.describe()["inputs"])

    @property
    def follows(self) -> str:
        return self.spec.follows if isinstance(self.spec, MemberSpec) else ""


def priors_of(candidates: list[Candidate], width: int) -> np.ndarray:
    """Candidates x outputs, with 0 where one does not learn a target."""
    priors = np.zeros((len(candidates), width))
    for row, one in zip(priors, candidates, strict=True):
        row[list(one.spec.outputs or range(width))] = one.spec.prior
    return priors


class CrossFitting:
    def __init__(
        self,
        plan: Plan,
        data: Dataset,
        validation: Dataset | None,
        settings: Settings,
        callbacks: Callbacks,
    ) -> None:
        self.plan, self.folds, self.target = plan, plan.folds, plan.target
        self._all_rows = Fold(data.rows, None)
        self.pace = Pace(callbacks, data.n_rows * settings.n_restarts, plan.target.width)
        self.settings, self.callbacks = settings, callbacks
        self.held_source = validation or data
        encoders = [spec.encoder for spec in plan.specs]
        self._training = encode(data, encoders, plan.target)
        self._validation = encode(validation, encoders, plan.target) if validation else None
        self._statistics = plan.statistics
        self._n_teams = len({spec.outputs for spec in plan.specs} - {()}) or 1
        self._announced = 0  # networks that the observer expects, and that have not begun

    def run(self) -> list[Candidate]:
        """A trial on the first folds shows which kinds are worth the others."""
        plan = self.plan
        candidates = [Candidate(number, spec) for number, spec in enumerate(plan.specs)]
        n_tried = plan.trial_folds or len(self.folds)
        waiting = [one for one in candidates if plan.trial_folds and one.follows]
        tried = self._opening([one for one in candidates if one not in waiting], n_tried)
        finals = max(plan.finals, plan.least_finals * len(tried))
        later = len(tried) * (len(self.folds) - n_tried) + finals
        self._extend([(one, k) for k in range(n_tried) for one in tried], later)
        if not plan.trial_folds or not all(len(one.fits) == n_tried for one in tried):
            return tried

        going_on = self._after_trial(tried, waiting)
        n_folds = n_tried
        while n_folds < len(self.folds) and self._affords(going_on, n_folds + 2):
            n_folds += 1
        grid = [(one, k) for k in range(n_folds) for one in going_on if k not in one.fits]
        self._extend(grid, finals)
        # One that the time cut short would leave fewer rows to judge by.
        return [one for one in going_on if len(one.fits) >= n_tried]

    def add_finals(self, candidates: list[Candidate], weights: list[float]) -> None:
        """Networks on all the rows, for the kinds that earned their weight on held-out ones."""
        wanted = [
            (turn, -weight, one)
            for one, weight in zip(candidates, weights, strict=True)
            if weight and isinstance(one.spec, MemberSpec)
            for turn in range(self.plan.final_count(weight))
        ]
        grid, work = [], 0.0
        for turn, _, one in sorted(wanted, key=lambda job: job[:2]):
            if turn < self.plan.least_finals or self.pace.affords(work + self._work(one)):
                grid.append((one, len(self.folds) + turn))
                work += self._work(one)
        self._extend(grid, 0)

    def _opening(self, candidates: list[Candidate], n_folds: int) -> list[Candidate]:
        """With a time limit, those that leave time for a final network each."""
        rivals = [one for one in candidates if one.competes]
        if not self.settings.time_limit or self.settings.max_iter or not rivals:
            return candidates
        specs = [cast(MemberSpec, one.spec) for one in rivals]
        self.pace.probe(specs[0], self._training[specs[0].encoder].take(self.folds[0].fitted))
        specs = self.pace.opening(specs, n_folds + (self.plan.final_count(1) > 0))
        affordable = [replace(one, spec=spec) for one, spec in zip(rivals, specs, strict=False)]
        return affordable + [one for one in candidates if not one.competes]

    def _after_trial(self, tried: list[Candidate], waiting: list[Candidate]) -> list[Candidate]:
        """Without the kinds that add little, and with those that follow a kind that does well."""
        rivals = [one for one in tried if one.competes]
        last = len(rivals[0].fits) == len(self.folds) if rivals else True
        if len(rivals) < 2 or (last and not waiting):
            return tried
        held, logits = self.out_of_fold(rivals)
        weights = stack(self.target, held, logits, priors_of(rivals, self.target.width)).weights
        shares = dict(zip(rivals, weights, strict=True))
        least = 0 if last else np.minimum(TRIAL_WEIGHT, weights.max(axis=0))
        going_on = [one for one in tried if np.any(shares.get(one, 1) >= least)]
        for one in waiting:
            team = [own for own in rivals if own.spec.outputs == one.spec.outputs]
            earned = np.max(sum(shares[own] for own in team if own.name.endswith(one.follows)))
            if earned >= CALLING_WEIGHT and self._affords([*going_on, one], len(tried[0].fits) + 1):
                going_on.append(one)
        return going_on

    def _affords(self, candidates: list[Candidate], networks: int) -> bool:
        """Whether there is time until each has that many."""
        missing = (self._work(one) * (networks - len(one.fits)) for one in candidates)
        return self.pace.affords(sum(missing))

    def _work(self, candidate: Candidate) -> float:
        return self.pace.work(candidate.spec) if isinstance(candidate.spec, MemberSpec) else 0.0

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

    def in_fold(self, candidates: list[Candidate]) -> np.ndarray | None:
        """As `out_of_fold`, but each row by the next fold's networks, which have fitted it.

        None unless the folds hold out different rows and fit all the others.
        """
        folds = [k for k in range(len(self.folds)) if all(k in one.fits for one in candidates)]
        held = [rows for k in folds if (rows := self.folds[k].held) is not None]
        rows = np.concatenate(held)
        if len(held) < 2 or self.plan.least_finals or len(np.unique(rows)) < len(rows):
            return None
        pairs = list(zip(np.roll(folds, -1).tolist(), held, strict=True))
        logits = [
            [
                _logits(one.fits[k].member, self._training[one.spec.encoder].take(own).rows())
                for k, own in pairs
            ]
            for one in candidates
        ]
        return np.array(list(map(np.concatenate, logits)))[:, np.argsort(rows)]

    def solve_on_all(self, spec: SolvedSpec) -> Solution:
        """It has no need of an average over folds, and one network is a tenth of the size."""
        whole = self._training[spec.encoder]
        training = whole.with_statistics(self._statistics.cross_fitted(whole.data.rows))
        return spec.solve(training, None, self.settings.seed)

    def _extend(self, grid: list[tuple[Candidate, int]], later: int) -> None:
        """About `later` networks will follow these.

        Folds train in order, so that a time limit leaves a whole stack.
        """
        observer, restarts = self.callbacks.observer, self.settings.n_restarts
        observer.expect((len(grid) + later - self._announced) * restarts)
        self._announced = later
        jobs = [partial(self._fit, one.number, one.spec, k) for one, k in grid]
        with self.pace.measuring(sum(self._work(one) for one, _ in grid)):
            fits = spread(jobs, self.settings.n_jobs, partial(observer.finished, restarts))
        for (one, k), fit in zip(grid, fits, strict=True):
            if fit is not None:
                one.fits[k] = fit
            self.pace.saved |= fit is None or fit.member.history.stop_reason == "time_limit"

    def _fit(self, number: int, spec: Spec, k: int) -> FoldFit | None:
        if (number >= self._n_teams or k) and self.callbacks.expired():
            return None
        fold, settings = self.folds[k] if k < len(self.folds) else self._all_rows, self.settings
        whole = self._training[spec.encoder]
        whole = whole.with_statistics(self._statistics.cross_fitted(fold.fitted))
        whole = whole.learning(spec.outputs)
        source = (
            self._validation[spec.encoder].learning(spec.outputs) if self._validation else whole
        )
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
        return FoldFit(member, _logits(member, held))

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


def _logits(member: Member, rows: Rows) -> np.ndarray:
    engine = engine_for(member.network)
    return np.concatenate([engine.outputs(block) for block in rows.blocks()])
