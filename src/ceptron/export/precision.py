"""Whether float32 can carry a model's raw inputs and predictions. It cannot carry 1.7e9 ± 10."""

import numpy as np

from ceptron.data.table import Table
from ceptron.export.graph import Float
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.target import Target
from ceptron.outliers.summary import LEVELS
from ceptron.preprocessing.primitives import (
    Affine,
    Cells,
    Concat,
    Filter,
    Lookup,
    Node,
    Rescale,
    walk,
)

ROUNDING = 2.0**-24
TOLERANCE = 4e-5  # in logits; the exports promise 1e-4
FEATURE_TOLERANCE = 1e-3  # for recordings, whose running sums round more than one row does
PROBES = 500
REACH = 4  # deviations of a logarithm, within which predictions lie
MOST_CHANNELS = 16  # in a longer spectrum, the signal is a small difference between long sums


def needed_float(model: Model) -> Float:
    target = model.target
    nodes = walk([encoder.output for encoder in model.encoders])
    if model.schema.recordings:  # whose readings were rounded in training, if float32 suits them
        narrow = model.schema.recordings.precise or _targets_out_of_range(target)
        return np.float64 if narrow or _blurs_targets(target, FEATURE_TOLERANCE) else np.float32
    too_narrow = (
        len(model.schema.positions("date"))
        or len(model.schema.channels) > MOST_CHANNELS
        or model.schema.transfer
        or _blurs_targets(target, TOLERANCE)
        or _targets_out_of_range(target)
        or any(map(_needs_double, nodes))
        or _rounding_shows(model, _probes(model, nodes))
    )
    return np.float64 if too_narrow else np.float32


def _blurs_targets(target: Target, tolerance: float) -> bool:
    return bool((ROUNDING * np.abs(target.offset) > tolerance / 4 * np.abs(target.scale)).any())


def _targets_out_of_range(target: Target) -> bool:
    usual = target.offset + np.array([[-REACH], [REACH]]) * target.scale
    powers = target.untransformed(usual)[:, np.flatnonzero(target.logarithmic)]
    return _out_of_range(target.scale, np.array(target.bounds), powers.ravel())


def _out_of_range(*constants: np.ndarray) -> bool:
    sizes = np.abs(np.concatenate(constants))
    return bool(((sizes > 1e30) & (sizes < np.inf)).any() or ((sizes < 1e-30) & (sizes > 0)).any())


def _needs_double(node: Node) -> bool:
    match node.primitive:
        case Lookup(_, edges):
            return not all((np.diff(_rounded(own)) > 0).all() for own in edges)
        case Rescale(fill, center, scale) if _out_of_range(fill, center, scale):
            return True
    # Whitening magnifies the rounding of collinear columns.
    return isinstance(node.primitive, Affine) and ROUNDING * _error(node).max() > TOLERANCE / 2


def _error(node: Node) -> np.ndarray:
    """The rounding that affine maps carry into each column, in units of ROUNDING."""
    match node.primitive:
        case Rescale(_, center, scale):
            return 1 + np.abs(center * scale) + np.abs(scale) * _error(node.inputs[0])
        case Affine(matrix):
            return np.linalg.norm(_error(node.inputs[0])[:, None] * matrix, axis=0)
        case Concat():
            return np.concatenate([_error(part) for part in node.inputs])
        case Filter(_, weights) as band:
            return np.linalg.norm(_error(node.inputs[0])[band.windows] * weights, axis=1)
    return np.zeros(node.width)


def _rounded(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


def _probes(model: Model, nodes: list[Node]) -> np.ndarray:
    """Rows that lie among each column's training values."""
    rng, cells = np.random.default_rng(0), np.zeros((PROBES, len(model.schema.columns)))
    for node in nodes:
        match node.primitive, *(source.primitive for source in node.inputs):
            case Rescale(fill, _, scale), Cells(columns):
                spread = np.divide(1, scale, out=np.zeros(node.width), where=scale != 0)
                cells[:, columns] = fill + spread * rng.standard_normal((PROBES, node.width))
    if model.reference:
        for column in model.schema.positions("number"):
            levels = model.reference.quantiles[:, column]
            cells[:, column] = np.interp(rng.random(PROBES), LEVELS, levels)
    return cells


def _rounding_shows(model: Model, cells: np.ndarray) -> bool:
    exact, rounded = (
        predict.calibrated(
            model.calibration, predict.logits(model, Table.of(rows, model.schema), float64=True)
        )
        for rows in (cells, _rounded(cells))
    )
    # A probability's slope is at most ½.
    unit = np.maximum(exact.std(axis=0), 1) if model.labels.task == "regression" else 2
    return not (np.abs(rounded - exact) <= TOLERANCE * unit).all()
