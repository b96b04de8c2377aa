"""The last hidden layer as a discriminant analysis, through its scatter matrices."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ceptron.base.checks import check_choice
from ceptron.base.errors import CeptronError, shorten
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile, evenly
from ceptron.data.sources import Tabular
from ceptron.diagnostics.subjects import Subject, dataset_of, first_target, model_of, representative
from ceptron.model import predict
from ceptron.model.model import Member, Model
from ceptron.model.network import Network
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed
from ceptron.preprocessing.columns import fit_encoder
from ceptron.preprocessing.scalers import StandardScaler
from ceptron.training.arguments import make_settings
from ceptron.training.callbacks import Callbacks, Observer
from ceptron.training.fit import fit_model
from ceptron.training.plain_values import all_from_plain

SHOWN_ROWS = 1500  # it bounds the time that the two projections take


@dataclass(frozen=True, eq=False)
class Discriminant(Displayed):
    """What `discriminant` returns. Y are the centred hidden outputs, and T̃ the centred targets.

    Attributes
    ----------
    criterion : float
        Tr(S_B · pinv(S_T)), which least-squares training maximises.
    ceiling : float
        Tr(T̃ᵀT̃). The least error of a linear output layer is (ceiling − criterion) / 2.
    total_scatter : ndarray of shape (n_units, n_units)
        S_T = YᵀY.
    between_scatter : ndarray of shape (n_units, n_units)
        S_B = Yᵀ T̃ T̃ᵀ Y, in which a class of N_k rows has the weight N_k².
    class_shares : dict
        Each class's or target's share of the criterion.
    conventional_criterion, conventional_between_scatter, conventional_class_shares : optional
        The same with the weight N_k, as in linear discriminant analysis (LDA). For classes only.
    points : ndarray of shape (n_shown, 2)
        Up to 1,500 rows along the layer's two leading discriminants.
    linear_points : ndarray of shape (n_shown, 2)
        The same rows along those of the inputs, which is the LDA projection.
    values : ndarray of shape (n_shown,)
        Their class numbers, or their first target.
    per_epoch : ndarray of shape (n_epochs,), or None
        The criterion after each epoch, if it was asked for.
    note : str
        Which member of an ensemble this describes.
    """

    criterion: float
    ceiling: float
    total_scatter: np.ndarray
    between_scatter: np.ndarray
    class_shares: dict[object, float]
    conventional_criterion: float | None
    conventional_between_scatter: np.ndarray | None
    conventional_class_shares: dict[object, float] | None
    points: np.ndarray
    linear_points: np.ndarray
    values: np.ndarray
    per_epoch: np.ndarray | None
    note: str

    def __repr__(self) -> str:
        text = f"Tr(S_B · pinv(S_T)) = {self.criterion:.6g}, of at most {self.ceiling:.6g}"
        if self.conventional_criterion is not None:
            text += (
                f"\nWith the conventional S_B: {self.conventional_criterion:.6g}, "
                f"of at most {len(self.class_shares) - 1}"
            )
        shares = [f"{shorten(str(name))} {share:.1%}" for name, share in self.class_shares.items()]
        more = f" and {len(shares) - 12:,} more" if shares[12:] else ""
        return f"{text}\nShares: {', '.join(shares[:12])}{more}\n{self.note}".strip()

    def plot(
        self, ax: Axes | None = None, what: Literal["hidden", "lda", "epochs"] = "hidden"
    ) -> Axes:
        """Draw the rows along two discriminants, or the criterion during training.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. The default is a new figure.
        what : {"hidden", "lda", "epochs"}, default="hidden"
            `points`, `linear_points` or `per_epoch`.

        Returns
        -------
        matplotlib Axes
        """
        check_choice("what", what, ("hidden", "lda", "epochs"))
        classes = list(self.conventional_class_shares or ())
        if what == "hidden":
            return charts.scatter(ax, self.points, self.values, classes, "Last hidden layer")
        if what == "lda":
            title = "LDA of the inputs" if classes else "Linear projection of the inputs"
            return charts.scatter(ax, self.linear_points, self.values, classes, title)
        if self.per_epoch is None:
            advice = remedy("Call discriminant with {per_epoch}.", per_epoch=True)
            raise CeptronError("The criterion was not followed in training.", advice, "no curve")
        epochs = np.arange(len(self.per_epoch)) + 1
        return charts.lines(ax, epochs, {"": self.per_epoch}, "epoch", "criterion")


def discriminant(
    model: Subject, X: Tabular, y: Tabular = None, *, per_epoch: bool = False
) -> Discriminant:
    """Measure how well the last hidden layer separates the targets.

    The targets are coded 1-of-C, or 1/√N_k for a model that was trained on those, or are the
    numbers themselves.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        A fitted estimator with a hidden layer. Of an ensemble, the weightiest member is analysed.
    X : table of shape (n_rows, n_columns)
        The rows to analyse.
    y : array-like
        Their targets. Rows with a blank target or an unknown class are left out.
    per_epoch : bool, default=False
        Train the network again on these rows, with its own seed, to follow the criterion. It needs
        a named solver.

    Returns
    -------
    Discriminant

    References
    ----------
    Webb and Lowe (1990), "The optimised internal representation of multilayer classifier networks
    performs nonlinear discriminant analysis".
    """
    model = model_of(model)
    data = dataset_of(model, X, y)
    member, note = representative(model)
    if len(member.network.weights) < 2:
        advice = remedy("Train it with {hidden_layer_sizes}.", hidden_layer_sizes=...)
        raise CeptronError("A linear model has no hidden layer to analyse.", advice, "linear model")
    known = data.y >= 0 if data.y.ndim == 1 else ~np.isnan(data.y).any(axis=1)
    data = data.take(data.rows[known])
    if len(data.rows) < 2:
        rule = "The discriminant needs {y}, with at least two rows whose targets are all known."
        raise CeptronError(remedy(rule), code="no targets")

    outputs = model.labels.outputs
    has_classes = model.labels.task == "classification"
    if has_classes:
        one_hot = np.eye(len(outputs))[data.y.astype(int)]
        balanced = one_hot / np.sqrt(np.maximum(one_hot.sum(axis=0), 1))
        targets = balanced if np.ptp(model.target.scale) else one_hot
    else:
        balanced = data.y / (data.y.std(axis=0) + 1e-300)
        targets = data.y

    hidden = _last_hidden_layer(model.alone(member), data)
    criterion, between, shares = _separation(hidden, targets, outputs)
    conventional = _separation(hidden, balanced, outputs) if has_classes else None
    curve = None
    if per_epoch:
        layers = (_last_hidden_layer(stage, data) for stage in _replay(model, member, data))
        curve = np.array([_separation(layer, targets, outputs).criterion for layer in layers])

    shown = evenly(np.arange(len(data.rows)), SHOWN_ROWS)
    profile = Profile(data.table, data.rows[shown])
    inputs = fit_encoder(profile, [StandardScaler()])(data.table.cells(profile.rows))
    return Discriminant(
        criterion,
        float(np.square(_centred(targets)).sum()),
        hidden.T @ hidden,
        between,
        shares,
        conventional.criterion if conventional else None,
        conventional.between_scatter if conventional else None,
        conventional.shares if conventional else None,
        _plane(hidden[shown], balanced[shown]),
        _plane(inputs.astype(float), balanced[shown]),
        first_target(data.y[shown]),
        curve,
        note,
    )


class _Separation(NamedTuple):
    criterion: float
    between_scatter: np.ndarray
    shares: dict[object, float]


def _separation(hidden: np.ndarray, targets: np.ndarray, outputs: Iterable[object]) -> _Separation:
    """Compute the criterion, S_B and each output's share of the criterion.

    With orthonormal U that span Y, Tr(S_B · pinv(S_T)) = ‖UᵀT̃‖², which needs no inverse.
    """
    targets = _centred(targets)
    parts = np.square(_basis(hidden).T @ targets).sum(axis=0)
    shares = (parts / (parts.sum() or 1)).tolist()
    cross = hidden.T @ targets
    return _Separation(float(parts.sum()), cross @ cross.T, dict(zip(outputs, shares, strict=True)))


def _centred(x: np.ndarray) -> np.ndarray:
    return x - x.mean(axis=0)


def _last_hidden_layer(model: Model, data: Dataset) -> np.ndarray:
    return _centred(predict.logits(model, data.table, data.rows, layer=-2))


def _basis(x: np.ndarray) -> np.ndarray:
    left, singular, _ = np.linalg.svd(x, full_matrices=False)
    return left[:, singular > 1e-7 * singular[0]]


def _plane(x: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Project the rows on two discriminants; or on the only one, and the widest axis left."""
    x = _centred(x)
    # With as many directions as rows, any classes would separate.
    basis = _basis(x)[:, : max(2, len(x) // 5)]
    if not basis.size:
        return np.zeros((len(x), 2))
    directions, strengths, _ = np.linalg.svd(basis.T @ _centred(targets), full_matrices=False)
    points = basis @ directions[:, :2][:, strengths[:2] > 1e-6 * strengths[0]]
    widest = np.linalg.svd(x - points @ (points.T @ x), full_matrices=False).U
    return np.hstack([points, widest, np.zeros((len(x), 1))])[:, :2] * np.sqrt(len(x))


class _Snapshots(Observer):
    def __init__(self) -> None:
        self.networks: list[Network] = []

    def weights(self, current: Callable[[], Network]) -> None:
        self.networks.append(current())


def _replay(model: Model, member: Member, data: Dataset) -> list[Model]:
    """Train the network again with its own settings and seed, and return it after each epoch."""
    if len(model.members) > 1 or member.state is None:
        rule = "{per_epoch} follows one plain network, and an ensemble has many."
        raise CeptronError(remedy(f"{rule} Train with a named {{solver}}."), code="ensemble")
    arguments = all_from_plain(model.record.given) | {
        "random_state": member.state.seed,
        "n_init": 1,
        "hidden_layer_sizes": member.network.sizes[1:-1],
        "calibration": False,
    }
    snapshots = _Snapshots()
    again = fit_model(data, make_settings(arguments), callbacks=Callbacks(snapshots))
    return [again.alone(replace(member, network=network)) for network in snapshots.networks]
