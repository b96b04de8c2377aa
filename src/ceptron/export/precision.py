"""Whether float32 can carry a model's raw inputs and predictions. It cannot carry 1.7e9 ± 10."""

import numpy as np

from ceptron.base.primitives import (
    Affine,
    Cells,
    Concat,
    Filter,
    Lookup,
    Node,
    Rescale,
    walk,
)
from ceptron.data.table import Table
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.target import Target
from ceptron.outliers.summary import LEVELS

ROUNDING = 2.0**-24  # of float32, relative to the value
TOLERANCE = 4e-5  # in logits; the exports promise 1e-4
PROBES = 500  # made-up rows on which the rounding is tried
MOST_JOINT = 16  # of more columns that vary together, the signal is a difference between long sums
REACH = 4  # deviations of a logarithm, within which predictions lie


def blurs_targets(target: Target, tolerance: float = TOLERANCE) -> bool:
    """Tell whether float32 lacks the digits or the range for the predictions."""
    usual = target.offset + np.array([[-REACH], [REACH]]) * target.scale
    powers = target.untransformed(usual)[:, np.flatnonzero(target.logarithmic)]
    blurred = ROUNDING * np.abs(target.offset) > tolerance / 4 * np.abs(target.scale)
    return blurred.any() or _out_of_range(target.scale, np.array(target.bounds), powers.ravel())


def blurs_cells(model: Model) -> bool:
    """Tell whether cells in float32 would change the model's answers."""
    nodes = walk([encoder.output for encoder in model.encoders])
    return bool(
        len(model.schema.positions("date"))
        or len(model.kind.joint_columns) > MOST_JOINT
        or model.schema.transfer
        or any(map(_needs_double, nodes))
        or _rounding_shows(model, _probes(model, nodes))
    )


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
    """Estimate the rounding that affine maps carry into each column, in units of ROUNDING."""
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
    """Make up rows that lie among each column's training values."""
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
