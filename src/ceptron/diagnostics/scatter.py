"""The last hidden layer as a discriminant analysis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile, evenly
from ceptron.diagnostics.subjects import leading_member, model_of, rows_of
from ceptron.model import predict
from ceptron.model.model import Member, Model
from ceptron.model.network import Network
from ceptron.preprocessing.columns import fit_encoder
from ceptron.preprocessing.scalers import StandardScaler
from ceptron.training.arguments import make_settings
from ceptron.training.callbacks import Callbacks, Observer
from ceptron.training.fit import fit_model
from ceptron.training.plain_values import from_plain

SHOWN = 1500


@dataclass(frozen=True, eq=False)
class Discriminant:
    """With Y the centred hidden outputs and T̃ the centred targets: S_T = YᵀY and S_B = Yᵀ T̃ T̃ᵀ
    Y.
    """

    criterion: float  # Tr(S_B · pinv(S_T)), which least-squares training maximises
    # Tr(T̃ᵀT̃); the least error of a linear output layer is (ceiling − criterion) / 2.
    ceiling: float
    total_scatter: np.ndarray
    between_scatter: np.ndarray
    class_shares: dict[Any, float]  # of the criterion, by class or target
    # The same with N_k in place of N_k², as in linear discriminant analysis. For classes only.
    conventional_criterion: float | None
    conventional_between_scatter: np.ndarray | None
    conventional_class_shares: dict[Any, float] | None
    points: np.ndarray  # some rows along the layer's two leading discriminants
    linear_points: np.ndarray  # the same rows along those of the inputs: the LDA projection
    values: np.ndarray  # their class numbers, or their first target
    per_epoch: np.ndarray | None
    note: str

    def __repr__(self) -> str:
        lines = [f"Tr(S_B · pinv(S_T)) = {self.criterion:.6g}, of at most {self.ceiling:.6g}"]
        if self.conventional_criterion is not None:
            lines.append(
                f"With the conventional S_B: {self.conventional_criterion:.6g}, of at most "
                f"{len(self.class_shares) - 1}"
            )
        lines.append(
            "Shares: "
            + listing(
                (f"{name} {share:.1%}" for name, share in self.class_shares.items()), 12
            ).replace("'", "")
        )
        return "\n".join(filter(None, [*lines, self.note]))

    def plot(self, ax: Any = None, what: str = "hidden") -> Any:
        """`what` is "hidden", "lda", or "epochs" for the criterion during training."""
        from ceptron.plots import charts

        if what == "epochs" and self.per_epoch is not None:
            return charts.lines(
                ax, np.arange(len(self.per_epoch)) + 1, {"": self.per_epoch}, "epoch", "criterion"
            )
        if what not in ("hidden", "lda"):
            raise CeptronError("what must be 'hidden' or 'lda', or 'epochs' after per_epoch=True.")
        classes = list(self.conventional_class_shares or ())
        linear = "LDA of the inputs" if classes else "Linear projection of the inputs"
        points, title = (
            (self.points, "Last hidden layer") if what == "hidden" else (self.linear_points, linear)
        )
        return charts.scatter(ax, points, self.values, classes, title)


def _basis(centred: np.ndarray) -> np.ndarray:
    """Orthonormal columns U that span Y, so that Tr(S_B · pinv(S_T)) = ‖UᵀT̃‖² without forming an
    inverse.
    """
    left, singular, _ = np.linalg.svd(centred, full_matrices=False)
    return left[:, singular > 1e-7 * singular[0]]


def _plane(x: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The rows along the two leading discriminants of `x`.

    If there is only one, the other axis is the widest left.
    """
    x = x - x.mean(axis=0)
    basis = _basis(x)[
        :, : max(2, len(x) // 5)
    ]  # with as many directions as rows, any classes would separate
    if not basis.size:
        return np.zeros((len(x), 2))
    directions, strengths, _ = np.linalg.svd(
        basis.T @ (targets - targets.mean(axis=0)), full_matrices=False
    )
    points = basis @ directions[:, :2][:, strengths[:2] > 1e-6 * strengths[0]]
    widest = np.linalg.svd(x - points @ (points.T @ x), full_matrices=False)[0]
    return np.hstack([points, widest, np.zeros((len(x), 1))])[:, :2] * np.sqrt(len(x))


class _Snapshots(Observer):
    def __init__(self) -> None:
        self.networks: list[Network] = []

    def weights(self, current: Callable[[], Network]) -> None:
        self.networks.append(current())


def _replay(model: Model, member: Member, data: Dataset) -> list[Model]:
    """The model after each epoch, from training it again with its own settings and seed."""
    if len(model.members) > 1 or member.state is None:
        raise CeptronError(
            "per_epoch follows one plain network, and an ensemble has many. "
            "Train with a named solver."
        )
    arguments = {name: from_plain(value) for name, value in model.record.given.items()}
    own = {
        "random_state": member.state.seed,
        "n_init": 1,
        "hidden_layer_sizes": member.network.sizes[1:-1],
        "calibration": False,
    }
    again = fit_model(
        data, make_settings(arguments | own), callbacks=Callbacks(snapshots := _Snapshots())
    )
    return [
        replace(again, members=(replace(again.members[0], network=network),))
        for network in snapshots.networks
    ]


def discriminant(model: Any, X: Any, y: Any = None, *, per_epoch: bool = False) -> Discriminant:
    """How well the last hidden layer separates the targets of these rows.

    The targets are 1-of-C, or 1/√N_k for a model trained on those, or the numbers themselves. With
    `per_epoch` the network is trained again on these rows, with its own seed, to follow the
    criterion.
    """
    fitted = model_of(model)
    (member, note), data, labels = (
        leading_member(fitted),
        rows_of(fitted, X, y),
        fitted.labels,
    )
    if len(member.network.weights) < 2:
        raise CeptronError(
            "A linear model has no hidden layer to analyse. Train it with hidden_layer_sizes."
        )
    values = data.y
    data = data.take(data.rows[values >= 0 if values.ndim == 1 else ~np.isnan(values).any(axis=1)])
    if len(data.rows) < 2:
        raise CeptronError(
            "The discriminant needs y, with at least two rows whose targets are all known."
        )
    values, classes = data.y, labels.task == "classification"
    names = labels.classes if classes else labels.names
    targets = np.eye(len(names))[values.astype(np.int64)] if classes else values
    balanced = (
        targets / np.sqrt(np.maximum(targets.sum(axis=0), 1))
        if classes
        else targets / (targets.std(axis=0) + 1e-300)
    )
    if classes and np.ptp(fitted.target.scale):
        targets = balanced
    targets, balanced = targets - targets.mean(axis=0), balanced - balanced.mean(axis=0)

    def centred_layer(of: Model, one: Member) -> np.ndarray:
        hidden = predict.logits(of.alone(one), data.table, data.rows, layer=-2)
        return hidden - hidden.mean(axis=0)

    def analyse(coded: np.ndarray) -> tuple[float, np.ndarray, dict[Any, float]]:
        parts, cross = np.square(basis.T @ coded).sum(axis=0), hidden.T @ coded
        return (
            float(parts.sum()),
            cross @ cross.T,
            dict(zip(names, (parts / (parts.sum() or 1)).tolist(), strict=True)),
        )

    hidden = centred_layer(fitted, member)
    basis, curve = _basis(hidden), None
    if per_epoch:
        stages = _replay(fitted, member, data)
        curve = np.array(
            [np.square(_basis(centred_layer(m, m.members[0])).T @ targets).sum() for m in stages]
        )
    shown = evenly(np.arange(len(values)), SHOWN)
    profile = Profile(data.table, data.rows[shown], None)
    inputs = fit_encoder(profile, [StandardScaler()])(data.table.cells(profile.rows))
    criterion, between, shares = analyse(targets)
    conventional: tuple[Any, Any, Any] = analyse(balanced) if classes else (None, None, None)
    points, linear_points = (
        _plane(hidden[shown], balanced[shown]),
        _plane(inputs.astype(float), balanced[shown]),
    )
    colours = values[shown] if classes else values[shown, 0]
    ceiling = float(np.square(targets).sum())
    return Discriminant(
        criterion,
        ceiling,
        hidden.T @ hidden,
        between,
        shares,
        *conventional,
        points,
        linear_points,
        colours,
        curve,
        note,
    )
