"""Whether float32 can carry a model's raw inputs and predictions. It cannot carry 1.7e9 ± 10."""

import numpy as np

from ceptron.model.model import Model
from ceptron.model.predict import calibrated
from ceptron.preprocessing.encoder import Binned, Projected, Scaled

ROUNDING = 2.0**-24
TOLERANCE = 4e-5  # in scores; the exports promise 1e-4
PROBES = 500
SOFT_LIMIT = 1e15  # where a soft clip is flat, and its square still fits float32


def needs_double(model: Model) -> bool:
    target, parts = model.target, [part for encoder in model.encoders for part in encoder.parts]
    if len(model.schema.positions("date")):
        return True
    if (ROUNDING * np.abs(target.offset) > TOLERANCE / 4 * np.abs(target.scale)).any():
        return True
    constants = [target.scale, np.array(target.bounds)]
    for part in parts:
        if isinstance(part, Binned) and not all(
            (np.diff(_rounded(knots)) > 0).all() for knots in part.knots
        ):
            return True
        if isinstance(part, Projected):  # whitening magnifies the rounding of collinear columns
            sizes = 1 + np.abs(part.source.center * part.source.scale)
            if (
                ROUNDING * np.linalg.norm(sizes[:, None] * part.matrix, axis=0).max()
                > TOLERANCE / 2
            ):
                return True
        if isinstance(scaled := getattr(part, "source", part), Scaled):
            constants += [scaled.fill, scaled.center, scaled.scale]
    sizes = np.abs(np.concatenate(constants))
    if ((sizes > 1e30) & (sizes < np.inf)).any() or ((sizes < 1e-30) & (sizes > 0)).any():
        return True
    cells = _probes(model)
    exact, rounded = _scores(model, cells), _scores(model, _rounded(cells))
    unit = (
        np.maximum(exact.std(axis=0), 1) if target.labels.task == "numbers" else 2
    )  # a probability's slope is ≤ ½
    return not (np.abs(rounded - exact) <= TOLERANCE * unit).all()


def _rounded(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


def _probes(model: Model) -> np.ndarray:
    """Rows that lie among each column's training values."""
    rng, cells = np.random.default_rng(0), np.zeros((PROBES, len(model.schema.columns)))
    for part in (part for encoder in model.encoders for part in encoder.parts):
        if isinstance(scaled := getattr(part, "source", part), Scaled):
            spread = np.divide(1, scaled.scale, out=np.zeros(scaled.width), where=scaled.scale != 0)
            cells[:, scaled.columns] = scaled.fill + spread * rng.standard_normal(
                (PROBES, scaled.width)
            )
    if model.reference:
        for column in model.schema.positions("number"):
            levels = model.reference.quantiles[:, column]
            cells[:, column] = np.interp(
                rng.random(PROBES) * (len(levels) - 1), np.arange(len(levels)), levels
            )
    return cells


def _scores(model: Model, cells: np.ndarray) -> np.ndarray:
    inputs = [encoder(cells) for encoder in model.encoders]
    return calibrated(
        model.calibration,
        np.sum([m.weight * m.network.forward(inputs[m.encoder]) for m in model.members], axis=0),
    )
