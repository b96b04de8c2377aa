"""`solver="auto"`: a cross-fitted ensemble, whose held-out rows weigh, calibrate and score it."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, Notice
from ceptron.base.threads import run_all, thread_budget
from ceptron.features.preprocessing import blank_notices
from ceptron.features.profile import Profile
from ceptron.features.reference import Reference
from ceptron.features.rows import EncodedTable, Rows, StoredRows
from ceptron.features.target import Target
from ceptron.inference.engines import engine_for
from ceptron.inference.predict import from_scores
from ceptron.model.model import Member, Model, Record, TrainState
from ceptron.solvers.base import Problem
from ceptron.training import loop, recipe, splits
from ceptron.training.attempts import attempt, best_attempt
from ceptron.training.blending import blend
from ceptron.training.data import Data, Extras, encode
from ceptron.training.hinting import HintSource
from ceptron.training.members import Design, MemberAdam, starting_network
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings, to_plain
from ceptron.training.starts import derive_seed
from ceptron.training.validation import validated

SHARED_CELLS = 50_000_000  # up to here all encodings are held at once; beyond, one kind of member trains at a time
TRIAL_ROWS, TRIAL_SHARE = 500, 0.12
CURVE_ROWS = 400  # held-out rows behind the validation curve, unless it decides when to stop


@dataclass(frozen=True)
class Fold:
    fitted: np.ndarray
    held: np.ndarray | None  # rows of the validation table, if the user gave one
    kept: bool = True  # whether its networks join the ensemble


Trained = tuple[Member, np.ndarray | None] | None  # with its scores on the held rows; None if time ran out first


@dataclass(frozen=True)
class _Workshop:
    data: Data
    target: Target
    settings: Settings
    extras: Extras
    watch: loop.Watch

    def train_kinds(self, kinds: list[tuple[int, Design]], folds: list[tuple[int, Fold]]) -> list[list[Trained]]:
        """Kinds x folds, both numbered. Folds train in order, so that a time limit leaves a whole blend."""
        if len(kinds) > 1 and self.data.table.n_rows * sum(design.encoder.width for _, design in kinds) > SHARED_CELLS:
            return [self.train_kinds([kind], folds)[0] for kind in kinds]
        if kinds[0][0] + folds[0][0] and self.watch.expired():
            return [[None] * len(folds) for _ in kinds]
        tables = {}
        for encoder in dict.fromkeys(design.encoder for _, design in kinds):
            own, given = encode(self.data, encoder, self.target), self.extras.validation
            tables[encoder] = own, encode(given, encoder, self.target) if given else own
        jobs = [
            partial(self._train, design, *tables[design.encoder], fold, 1000 * kind + k)
            for k, fold in folds
            for kind, design in kinds
        ]
        results = run_all(jobs, self.settings.n_jobs)
        return [results[at :: len(kinds)] for at in range(len(kinds))]

    def train_all(self, kinds: list[Design], folds: list[Fold]) -> list[list[Trained]]:
        """Where the first fold holds out enough rows to judge by, kinds that add nothing there go no further."""
        numbered, (first, *rest) = list(enumerate(kinds)), enumerate(folds)
        rows = folds[0].held
        if rows is None or len(rows) < TRIAL_ROWS or len(kinds) < 3 or not rest or self.settings.n_members:
            return self.train_kinds(numbered, [first, *rest])
        trained = self.train_kinds(numbered, [first])
        if not all(row[0] for row in trained):
            return [row + [None] * len(rest) for row in trained]
        held = (self.extras.validation or self.data).take(rows)
        scores, priors = _held_scores(trained[:-1], folds[:1])[1], np.array([design.prior for design in kinds[:-1]])
        shares = blend(self.target, scores, held.used(held.values), held.used(held.weights), priors, True)[0]
        chosen = [kind for kind, share in zip(numbered, [*shares, 1], strict=True) if share >= TRIAL_SHARE]
        self.watch.observer.expect((len(chosen) - len(kinds)) * len(rest) * (self.settings.n_init or 1))
        later = dict(zip((at for at, _ in chosen), self.train_kinds(chosen, rest), strict=True))
        return [row + later[at] if at in later else [] for at, row in enumerate(trained)]

    def _train(self, design: Design, own: EncodedTable, other: EncodedTable, fold: Fold, number: int) -> Trained:
        settings, target = self.settings, self.target
        if number and self.watch.expired():
            return None
        rows, held = own.rows(fold.fitted), None if fold.held is None else other.rows(fold.held)
        stops = bool(settings.early_stopping) and held is not None
        watched: Rows | None = held if stops or held is None else StoredRows(held.sample(CURVE_ROWS))
        tol = settings.tol if settings.tol is not None else 1e-4 if stops or settings.n_iter_no_change else 0.0
        stopping = loop.Stopping(design.epochs, tol, settings.n_iter_no_change or 10, stops)
        hints = None
        if settings.hints:
            hints = HintSource(settings.hints, self.data.take(fold.fitted), self.extras.source, design.encoder, target)
        outcomes = []
        for start in range(settings.n_init or 1):
            seed = derive_seed(derive_seed(settings.seed, number + 1), start)
            network = starting_network(design, target, rows.sample(256), np.random.default_rng(seed))
            rates = {"alpha": design.alpha, "rate": design.rate or 0.0, "dropout": design.dropout}
            problem = Problem(
                network, target, rows, TrainState(seed), design.epochs, batch_size=design.batch, hints=hints, **rates
            )
            solver = MemberAdam(schedule="cosine", decay=design.decay, curve_pace=design.curve_pace)
            outcomes.append(attempt(solver, problem, stopping, watched, self.watch))
        member = replace(
            best_attempt(outcomes, by_validation=False)[0], state=None
        )  # the moments would triple the file
        if held is None:
            return member, None
        engine = engine_for(member.network)
        return member, np.concatenate([engine.outputs(block) for block in held.blocks()])


def plan_folds(data: Data, settings: Settings, given: Data | None, count: int) -> tuple[list[Fold], str]:
    if given is not None:
        return [Fold(data.rows, given.rows)] * count, "the validation rows"
    if data.times is not None:
        # Networks that validate on later rows never see the latest ones, so the ensemble is a second set that does.
        share = settings.validation_fraction
        parts = [splits.hold_out(data, share, settings.seed)] if share else splits.folds(data, 3, settings.seed)
        folds = [Fold(*part, kept=False) for part in parts] + [Fold(data.rows, None)] * count
        return folds, "forward in time" + ", by group" * (data.groups is not None)
    share = settings.validation_fraction or recipe.held_share(len(data.rows), count)
    if count == 1 or share > 0.5:
        parts = [splits.hold_out(data, share, settings.seed)]
    else:
        parts = splits.folds(data, round(1 / share), settings.seed, count)
    return [Fold(*parts[k % len(parts)]) for k in range(count)], "out of fold" + splits.manner(data)


def fit_ensemble(data: Data, plain_data: Data, settings: Settings, extras: Extras, watch: loop.Watch) -> Model:
    """`plain_data` is `data` without class weights, and is what the score describes."""
    if extras.coef_init is not None or extras.intercept_init is not None:
        raise CeptronError("coef_init and intercept_init start one plain network. Name a solver, such as 'adam'.")
    profile, target = Profile(data.table, data.rows, data.weights), make_target(data, settings)
    *kinds, linear = recipe.designs(profile, settings)
    kinds = kinds[: settings.n_members]
    count = -(-settings.n_members // len(kinds)) if settings.n_members else recipe.member_count(len(data.rows))
    folds, method = plan_folds(data, settings, extras.validation, count)
    kinds = planned = [*kinds, linear]
    if settings.time_limit and settings.max_iter is None:
        seconds = 0.8 * max(watch.deadline - time.monotonic(), 0) * thread_budget(settings.n_jobs)
        kinds = recipe.shortened(kinds, len(folds), len(data.rows), target.width, seconds)

    watch.observer.expect(len(kinds) * len(folds) * (settings.n_init or 1))
    trained = _Workshop(data, target, settings, extras, watch).train_all(kinds, folds)
    cut = kinds != planned or any(
        one is None or one[0].history.stop_reason == "time_limit" for row in trained for one in row
    )
    kinds, trained = (
        [design for design, row in zip(kinds, trained, strict=True) if any(row)],
        [r for r in trained if any(r)],
    )
    rows, scores = _held_scores(trained, folds)
    held = (extras.validation or data).take(rows)
    values, weights = held.values[rows], None if held.weights is None else held.weights[rows]
    # The linear networks join in only where the user has left the members' number and shape alone.
    has_linear = kinds[-1].name == "linear"
    voters = len(kinds) - (has_linear and any(getattr(settings, name) is not None for name in _SHAPING))
    priors = np.array([design.prior for design in kinds[:voters]])
    shares, calibration = blend(target, scores[:voters], values, weights, priors, settings.calibration is not False)
    if settings.n_members:
        shares = (shares + 1e-3) / (shares + 1e-3).sum()

    encoders = list(dict.fromkeys(design.encoder for design, share in zip(kinds, shares, strict=False) if share))
    members, recorded = [], []
    for kind, (design, row, share) in enumerate(zip(kinds, trained, shares, strict=False)):
        done = [(one[0], fold.kept) for one, fold in zip(row, folds, strict=True) if one]
        kept = [member for member, keep in done if keep] or [done[-1][0]]
        if settings.n_members:
            kept = kept[: len(range(kind, settings.n_members, voters))]
        if share:
            at = encoders.index(design.encoder)
            members += [replace(member, encoder=at, weight=float(share) / len(kept)) for member in kept]
            recorded.append(design.describe() | {"members": len(kept), "share": round(float(share), 3)})

    notices = [*data.notices, *blank_notices(profile)]
    if cut:
        notices.append(Notice("time limit", "time_limit cut training short. More time may give a better model."))
    chosen = replace(settings, output_activation=target.activation, loss=target.loss, n_members=len(members)).chosen()
    record = Record(
        settings.given, {"solver": "auto"} | chosen | {"members": to_plain(recorded)}, len(data.rows), tuple(notices)
    )
    model = Model(
        data.table.schema, target, tuple(encoders), tuple(members), Reference.of(profile), record, calibration
    )
    baseline = None
    if has_linear:
        own = blend(target, scores[-1:], values, weights, np.ones(1), True)[1]
        baseline = from_scores(target, own, scores[-1])
    estimated = from_scores(target, calibration, np.tensordot(shares, scores[:voters], 1))
    return validated(model, held if extras.validation else plain_data.take(rows), estimated, baseline, method)


_SHAPING = ("n_members", "hidden_layer_sizes", "activation", "max_iter", "learning_rate_init", "alpha")


def _held_scores(trained: list[list[Any]], folds: list[Fold]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that every kind has held out, and kinds x rows x outputs of their mean scores."""
    whole = {k: fold.held for k, fold in enumerate(folds) if fold.held is not None and all(row[k] for row in trained)}
    rows, repeats = np.unique(np.concatenate(list(whole.values())), return_counts=True)
    scores = np.zeros((len(trained), len(rows), trained[0][0][1].shape[1]))
    for k, held in whole.items():
        scores[:, np.searchsorted(rows, held)] += [row[k][1] for row in trained]
    return rows, scores / repeats[:, None]
