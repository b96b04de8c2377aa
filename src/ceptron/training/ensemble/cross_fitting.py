"""Training the default ensemble's networks: each kind of member on each fold."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ceptron.model.engines import engine_for
from ceptron.model.model import Member, TrainState
from ceptron.model.target import Target
from ceptron.parallel.cluster import spread
from ceptron.preprocessing.rows import EncodedTable, Rows, StoredRows
from ceptron.solvers.base import Problem
from ceptron.training import loop
from ceptron.training.attempts import attempt, best_attempt
from ceptron.training.data import Data, Extras, fitted_rows
from ceptron.training.ensemble.members import Design, MemberAdam, starting_network
from ceptron.training.ensemble.stacking import blend
from ceptron.training.hinting import HintSource
from ceptron.training.settings import Settings
from ceptron.training.starts import derive_seed

TRIAL_ROWS, TRIAL_SHARE = 500, 0.12
CURVE_ROWS = 400  # held-out rows behind the validation curve, unless it decides when to stop


@dataclass(frozen=True)
class Fold:
    fitted: np.ndarray
    held: np.ndarray | None  # rows of the validation table, if the user gave one
    kept: bool = True  # whether its networks join the ensemble


Trained = (
    tuple[Member, np.ndarray | None] | None
)  # with its scores on the held rows; None if time ran out first


class Workshop:
    def __init__(
        self,
        kinds: list[Design],
        folds: list[Fold],
        data: Data,
        target: Target,
        settings: Settings,
        extras: Extras,
        watch: loop.Watch,
    ) -> None:
        self.kinds, self.folds, self.data, self.target = kinds, folds, data, target
        self.settings, self.watch, self.held = settings, watch, extras.validation or data
        self.source = extras.source if settings.hints else None
        encoders = list(dict.fromkeys(design.encoder for design in kinds))

        def tables(rows: Data) -> list[EncodedTable]:
            targets = target.encode(rows.values)
            made = [
                EncodedTable(rows.table, encoder, targets, rows.weights) for encoder in encoders
            ]
            return [made[encoders.index(design.encoder)] for design in kinds]

        self.tables = tables(data)
        self.held_tables = tables(extras.validation) if extras.validation else self.tables

    def train_all(self) -> list[list[Trained]]:
        """Kinds x folds. Where the first fold holds out enough rows, kinds that add nothing there
        go no further.
        """
        every, later, rows = range(len(self.kinds)), range(1, len(self.folds)), self.folds[0].held
        if (
            rows is None
            or len(rows) < TRIAL_ROWS
            or len(every) < 3
            or not later
            or self.settings.n_members
        ):
            return self._train_grid(every, range(len(self.folds)))
        trained = self._train_grid(every, range(1))
        if not all(row[0] for row in trained):
            return [row + [None] * len(later) for row in trained]
        held, scores = self.held.take(rows), held_scores(trained[:-1], self.folds[:1])[1]
        priors = np.array([design.prior for design in self.kinds[:-1]])
        shares = blend(
            self.target, scores, held.used(held.values), held.used(held.weights), priors, True
        )[0]
        chosen = [kind for kind, share in enumerate([*shares, 1]) if share >= TRIAL_SHARE]
        self.watch.observer.expect(
            (len(chosen) - len(every)) * len(later) * (self.settings.n_init or 1)
        )
        rest = dict(zip(chosen, self._train_grid(chosen, later), strict=True))
        return [row + rest[kind] if kind in rest else [] for kind, row in enumerate(trained)]

    def _train_grid(self, kinds: Any, folds: range) -> list[list[Trained]]:
        """Folds train in order, so that a time limit leaves a whole blend."""
        jobs = [partial(self._train, kind, k) for k in folds for kind in kinds]
        results = spread(
            jobs,
            self.settings.n_jobs,
            partial(self.watch.observer.finished, self.settings.n_init or 1),
        )
        return [results[at :: len(kinds)] for at in range(len(kinds))]

    def _train(self, kind: int, k: int) -> Trained:
        settings, target, design, fold = self.settings, self.target, self.kinds[kind], self.folds[k]
        if kind + k and self.watch.expired():
            return None
        data = self.data.take(fold.fitted)
        rows = fitted_rows(data, self.tables[kind], target)
        held = None if fold.held is None else self.held_tables[kind].rows(fold.held)
        stops = bool(settings.early_stopping) and held is not None
        watched: Rows | None = (
            held if stops or held is None else StoredRows(held.sample(CURVE_ROWS))
        )
        tol = (
            settings.tol
            if settings.tol is not None
            else 1e-4
            if stops or settings.n_iter_no_change
            else 0.0
        )
        stopping = loop.Stopping(design.epochs, tol, settings.n_iter_no_change or 10, stops)
        hints = (
            HintSource(settings.hints, data, self.source, design.encoder, target)
            if settings.hints
            else None
        )
        outcomes = []
        for start in range(settings.n_init or 1):
            seed = derive_seed(derive_seed(settings.seed, 1000 * kind + k + 1), start)
            network = starting_network(
                design, target, rows.sample(256), np.random.default_rng(seed)
            )
            rates = {"alpha": design.alpha, "rate": design.rate or 0.0, "dropout": design.dropout}
            problem = Problem(
                network,
                target,
                rows,
                TrainState(seed),
                design.epochs,
                batch_size=design.batch,
                hints=hints,
                **rates,
            )
            solver = MemberAdam(schedule="cosine", decay=design.decay, curve_pace=design.curve_pace)
            outcomes.append(attempt(solver, problem, stopping, watched, self.watch))
        best = best_attempt(outcomes, by_validation=False)[0]
        member = replace(best, state=None)  # the moments would triple the file
        if held is None:
            return member, None
        engine = engine_for(member.network)
        return member, np.concatenate([engine.outputs(block) for block in held.blocks()])


def held_scores(trained: list[list[Any]], folds: list[Fold]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that every kind has held out, and kinds x rows x outputs of their mean scores."""
    whole = {
        k: fold.held
        for k, fold in enumerate(folds)
        if fold.held is not None and all(row[k] for row in trained)
    }
    rows, repeats = np.unique(np.concatenate(list(whole.values())), return_counts=True)
    scores = np.zeros((len(trained), len(rows), trained[0][0][1].shape[1]))
    for k, held in whole.items():
        scores[:, np.searchsorted(rows, held)] += [row[k][1] for row in trained]
    return rows, scores / repeats[:, None]
