"""Calibration transfer: moving a model to another instrument, by standards measured on both.

The candidates are an offset; direct standardisation, from the whole spectrum; and piecewise direct
standardisation, from each channel's neighbours. See Wang, Veltkamp and Kowalski (1991),
"Multivariate Instrument Standardization". Each is judged on standards that it did not fit, by how
far the model's answers differ between the instruments, and the good ones are averaged.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ceptron.base.errors import CeptronError, Notice, count, figure, listing
from ceptron.data.profile import Profile
from ceptron.data.sources import Tabular
from ceptron.data.table import Table, conform_table, flat_notices
from ceptron.data.transfer import Transfer, windows
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.preprocessing.channels import recognised_channels
from ceptron.preprocessing.whiten import eigenpairs
from ceptron.training.plain_values import to_plain

LEAST_STANDARDS, FOLDS = 3, 10
WINDOW, MOST_RANK = 11, 16
TEMPER = 0.25  # as in `linear.averaging`
OFFSET_PRIOR = 1 / 3  # a few standards easily mislead anything richer
POOR = 0.4  # of the spread of the answers, or of the standards


def transfer_model(model: Model, X_new: Tabular, X_old: Tabular) -> tuple[Model, list[Notice]]:
    """The moved model, and what there is to say about the move."""
    notices: list[Notice] = []
    new, old = _standards(model, X_new, X_old, notices)
    columns, spectral = _measured_columns(model, old)
    x_new, x_old = new[:, columns], old[:, columns]
    if np.isnan([x_new, x_old]).any():
        row, at = np.argwhere(np.isnan(x_new + x_old))[0]
        raise CeptronError(
            f"Standard {row + 1} is blank in the column {model.schema.names[columns[at]]!r}. Leave "
            "it out on both instruments, or measure it again."
        )
    _check_pairs(x_new, x_old, spectral)

    def logits(x: np.ndarray) -> np.ndarray:
        cells = old.copy()
        cells[:, columns] = x
        return predict.logits(model, Table.of(cells, model.schema), float64=True)

    # Candidates x standards x columns, each standard by a map that was fitted on the others.
    candidates = list(_candidates(columns, x_new, x_old, spectral))
    mapped = np.zeros((len(candidates), *x_new.shape))
    folds = np.arange(len(new)) % FOLDS
    for held in folds == np.unique(folds)[:, None]:
        others = _candidates(columns, x_new[~held], x_old[~held], spectral)
        mapped[:, held] = [one(x_new[held]) for one in others]

    wanted = logits(x_old)
    errors = np.array([np.square(logits(own) - wanted).mean() for own in mapped]) + 1e-30
    weights = (errors.min() / errors) ** (TEMPER * len(new))
    weights[0] *= OFFSET_PRIOR / (1 - OFFSET_PRIOR) * (len(weights) - 1)
    weights /= weights.sum()

    moved = replace(model, schema=replace(model.schema, transfer=_averaged(candidates, weights)))
    reference, before, after = (
        predict.from_logits(model.target, model.calibration, own)
        for own in (wanted, logits(x_new), logits(np.tensordot(weights, mapped, 1)))
    )
    return _with_disagreement(moved, reference, before, after, notices), notices


def _standards(
    model: Model, X_new: Tabular, X_old: Tabular, notices: list[Notice]
) -> tuple[np.ndarray, np.ndarray]:
    """The new instrument's cells as they are, and the old one's as the networks know them."""
    as_they_are = replace(model.schema, transfer=None)
    tables = [conform_table(X, as_they_are, notices) for X in (X_new, X_old)]
    new, old = (np.array(table.cells(slice(None)), float) for table in tables)
    if len(new) != len(old):
        raise CeptronError(
            f"The standards do not pair up: the new instrument has {count(len(new), 'row')} and "
            f"the old one {len(old):,}. Give the same samples on both, in the same order."
        )
    if len(new) < LEAST_STANDARDS:
        raise CeptronError(
            f"A transfer needs at least {LEAST_STANDARDS} standards, and has {len(new)}. Measure "
            "about ten varied samples on both instruments."
        )
    for flat in flat_notices(tables[0]) + flat_notices(tables[1]):
        raise CeptronError(f"Among the standards: {flat.text}")
    if model.schema.transfer is not None:
        # "Old" may mean the first instrument, or the one that the model was last moved to.
        moved = conform_table(X_old, model.schema, []).cells(slice(None)).astype(float)
        old = min(moved, old, key=lambda cells: _distance(model, cells))
    elif _distance(model, old) > 3 * _distance(model, new):
        text = (
            "The new instrument's standards are more like the training rows than the old one's. "
            "Check that the two were not swapped."
        )
        notices.append(Notice("transfer", text))
    return new, old


def _distance(model: Model, cells: np.ndarray) -> float:
    """From the training rows."""
    gaussian = model.reference and model.reference.mahalanobis
    return float(np.median(gaussian.distance(cells))) if gaussian else 0.0


def _measured_columns(model: Model, old: np.ndarray) -> tuple[np.ndarray, bool]:
    """The spectrum's channels and True, or else all the numbers and False."""
    if len(model.schema.channels) >= WINDOW:
        return np.array(model.schema.channels), True
    axis = recognised_channels(Profile(Table.of(old, model.schema), np.arange(len(old))))
    if axis and len(axis) >= WINDOW:
        return axis.columns, True
    numbers = model.schema.positions("number")
    if not len(numbers):
        raise CeptronError("This model reads no numbers, so there is nothing to transfer.")
    return numbers, False


def _check_pairs(new: np.ndarray, old: np.ndarray, spectral: bool) -> None:
    """Refuse standards that would match far better in another order."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    def pattern(x: np.ndarray) -> np.ndarray:
        x = x - x.mean(axis=0)
        if spectral:  # the steps too, in case each filling of the cell has a baseline of its own
            lag = max(1, x.shape[1] // 100)
            parts = [x, x[:, lag:] - x[:, :-lag]]
        else:
            parts = list(x.T[:, :, None])
        scaled = [part / (np.linalg.norm(part) + 1e-300) for part in parts]
        return np.hstack(scaled) / np.sqrt(len(parts))

    # Along the diagonal they sum to 0 for a perfect match, and to about 2 for unrelated samples.
    costs = cdist(pattern(new), pattern(old), "sqeuclidean")
    rows, best = linear_sum_assignment(costs)
    if len(new) > 3 and costs.trace() > 2 * costs[rows, best].sum() + 0.1:
        astray = np.flatnonzero(best != rows)
        raise CeptronError(
            f"The standards do not pair up: rows {listing((astray + 1).tolist())} on the new "
            f"instrument look like rows {listing((best[astray] + 1).tolist())} on the old one. "
            "Give the same samples on both, in the same order."
        )


def _candidates(
    columns: np.ndarray, new: np.ndarray, old: np.ndarray, spectral: bool
) -> Iterator[Transfer]:
    """The offset alone comes first. The others regress what is left of the difference on x."""
    center, offset = new.mean(axis=0), (old - new).mean(axis=0)
    x, difference = new - center, old - new - offset
    width, no_rank = len(columns), np.zeros((len(columns), 0))
    plain = Transfer(columns, center, offset, np.zeros((width, 1)), no_rank, no_rank.T)
    yield plain

    # Columns in different units are scaled; channels are not.
    scale = np.ones(width) if spectral else 1 / (x.std(axis=0) + 1e-300)
    variances, axes = eigenpairs(x * scale)
    left = scale[:, None] * axes[:, :MOST_RANK]
    for penalty in (1e-2, 1e-4):
        gains = 1 / (variances[:MOST_RANK] + penalty * variances.sum())
        yield replace(plain, left=left, right=gains[:, None] * ((x @ left).T @ difference))

    yield replace(plain, band=_piecewise(x, difference, 1, 0, [1e-9])[0])
    if spectral:
        # Slopes along the axis are blind to each sample's baseline, and see a shift more clearly.
        slopes = np.gradient(x, axis=1), np.gradient(difference, axis=1)
        bands = [
            *_piecewise(x, difference, WINDOW, 0, [1e-2, 1e-4]),
            *_piecewise(x, difference, WINDOW, 0.03, [1e-2, 1e-6]),
            *_piecewise(*slopes, WINDOW, 0.03, [1e-2]),
            *_piecewise(*slopes, WINDOW, 0.15, [1e-2, 1e-4]),
        ]
        yield from (replace(plain, band=band) for band in bands)


def _piecewise(
    x: np.ndarray, y: np.ndarray, window: int, pooling: float, penalties: list[float]
) -> list[np.ndarray]:
    """A ridge regression of each column of `y` on its neighbours in `x`, for each penalty.

    An instrument's faults change slowly along its axis, so the columns within the share `pooling`
    of it lend one another their rows.
    """
    from scipy.ndimage import uniform_filter1d

    neighbours = x[:, windows(x.shape[1], window)].transpose(1, 0, 2)
    sums = neighbours.mT @ np.concatenate([neighbours, y.T[:, :, None]], axis=2)
    ends = window // 2  # there a column is not in the middle of its window
    for _ in range(2 if pooling else 0):  # twice, so that the weights fall off with distance
        span = 2 * int(1.2 * pooling * len(sums)) + 1
        sums[ends:-ends] = uniform_filter1d(sums[ends:-ends], span, axis=0)
    xx, xy = sums[..., :window], sums[..., window:]
    sizes = np.trace(xx, axis1=1, axis2=2)[:, None, None]
    unit = np.eye(window) * np.where(sizes > 0, sizes, 1)
    return [np.linalg.solve(xx + penalty * unit, xy)[..., 0] for penalty in penalties]


def _averaged(candidates: list[Transfer], weights: np.ndarray) -> Transfer:
    """They share their centre, their offset and any `left`."""
    count, window = max(one.band.shape for one in candidates)
    widest = max(candidates, key=lambda one: len(one.right))
    band, right = np.zeros((count, window)), np.zeros_like(widest.right)
    own_place = windows(count, window) == np.arange(count)[:, None]
    for one, weight in zip(candidates, weights, strict=True):
        band += weight * (one.band if one.band.shape[1] == window else one.band * own_place)
        right[: len(one.right)] += weight * one.right
    return replace(widest, band=band, right=right)


def _with_disagreement(
    model: Model, old: np.ndarray, before: np.ndarray, after: np.ndarray, notices: list[Notice]
) -> Model:
    """From the estimates for the standards: on the old instrument, and twice on the new one."""
    labels, record = model.labels, model.record
    if labels.task == "regression":
        metric, spread = "RMSE", float(np.sqrt(old.var(axis=0).mean()))
        was, now = (float(np.sqrt(np.square(own - old).mean())) for own in (before, after))
        poor = now > POOR * max(spread, record.score.guess if record.score else 0)
        model = _with_wider_intervals(model, np.square(after - old).mean(axis=0))
    else:
        metric = "share"
        was, now = (
            float(np.mean(labels.decide(own) != labels.decide(old))) for own in (before, after)
        )
        poor = now > POOR / 2
    if poor:
        amount = f"by an RMSE of {figure(now)}" if metric == "RMSE" else f"in {now:.0%} of them"
        text = (
            f"Even after the transfer, the answers for the standards differ {amount} between the "
            "instruments. Check that they are the same samples, add more, or train again."
        )
        notices.append(Notice("transfer", text))
    earlier = [one for one in record.notices if one.kind not in ("transfer", "another axis")]
    summary = {"standards": len(old), "metric": metric, "before": was, "after": now}
    score = record.score
    if score is not None:
        method = score.method.removesuffix(", before the transfer") + ", before the transfer"
        score = replace(score, method=method)
    return model.with_record(
        chosen=record.chosen | {"transfer": to_plain(summary)},
        notices=tuple(dict.fromkeys([*earlier, *notices])),
        score=score,
    )


def _with_wider_intervals(model: Model, squares: np.ndarray) -> Model:
    """The disagreement between the instruments is taken as independent of the model's misses."""
    records = []
    for record, square in zip(model.conformal, squares, strict=False):
        usual = np.mean(np.square(record.nonconformity)) if len(record.nonconformity) else 0
        typical = np.sqrt(np.square(record.typical_misses) + square / (usual or np.inf))
        records.append(replace(record, typical_misses=typical))
    return replace(model, conformal=tuple(records))
