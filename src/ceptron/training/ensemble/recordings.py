"""The sets of a recording's features among which the default's members choose."""

from collections.abc import Iterable

import numpy as np

from ceptron.data.recordings.features import FAMILIES, family_columns
from ceptron.model.model import Model
from ceptron.preprocessing.primitives import Node, Rescale, cells_node
from ceptron.preprocessing.step import Features

CHOICES = {
    "all features": tuple(FAMILIES),
    "levels and dynamics": ("baseline", "level", "dynamics"),
    "shapes and dynamics": ("shape", "dynamics"),
    "patterns of changes": ("pattern of changes", "pattern of relative changes"),
    "levels": ("baseline", "level"),
    "responses": ("response",),
    "shapes": ("shape",),
    "dynamics": ("dynamics",),
    **{name: (name,) for name in FAMILIES if name.startswith("pattern")},
}
LEADING_SHARE = 0.6  # of the vote


def chosen_columns(features: Features, choice: str) -> np.ndarray:
    return family_columns(CHOICES[choice], len(features.training.schema.raw.columns))


def rescaled(features: Features, columns: np.ndarray) -> Node:
    """Some of the `features`, which are all the columns, each rescaled by itself."""
    whole = features.x.primitive
    assert isinstance(whole, Rescale)
    own = Rescale(whole.fill[columns], whole.center[columns], whole.scale[columns], whole.softness)
    return Node(own, cells_node(columns))


def describe_shares(votes: Iterable[tuple[str, float]]) -> dict[str, float]:
    """As `settings_["features"]` shows them: each one's share of the vote, greatest first."""
    shares = dict.fromkeys(CHOICES, 0.0)
    for name, vote in votes:
        shares[name if name in CHOICES else "all features"] += vote
    ranked = sorted(shares.items(), key=lambda pair: -pair[1])
    return {name: round(share, 3) for name, share in ranked if share >= 0.0005}


def leading_columns(model: Model) -> np.ndarray | None:
    """The features of the few choices that have most of the vote, if the model made any."""
    if "features" not in model.record.chosen:
        return None
    names, shares = zip(*model.record.chosen["features"]["pairs"], strict=True)
    leading = names[: 1 + np.searchsorted(np.cumsum(shares), LEADING_SHARE)]
    families = (family for name in leading for family in CHOICES[name])
    return family_columns(families, len(model.schema.raw.columns))
