"""The sets of a recording's features among which the default's members choose."""

import numpy as np

from ceptron.base.primitives import Node, Rescale, cells_node
from ceptron.data.recordings.features import FEATURES
from ceptron.model.model import Model
from ceptron.preprocessing.step import Features
from ceptron.training.ensemble.votes import Choice, Vote, ranked

CHOICES = {
    "all features": tuple(FEATURES.families),
    "levels and dynamics": ("baseline", "level", "dynamics"),
    "shapes and dynamics": ("shape", "dynamics"),
    "patterns of changes": ("pattern of changes", "pattern of relative changes"),
    "levels": ("baseline", "level"),
    "responses": ("response",),
    "shapes": ("shape",),
    "dynamics": ("dynamics",),
    "pattern of levels": ("pattern of levels",),
    "pattern of changes": ("pattern of changes",),
    "pattern of relative changes": ("pattern of relative changes",),
}
LEADING_SHARE = 0.6  # of the vote: a clear majority


def chosen_columns(features: Features, choice: str) -> np.ndarray:
    """Give the positions of the features in one of the `CHOICES`."""
    return FEATURES.columns(CHOICES[choice], len(features.training.schema.raw.columns))


def rescaled(features: Features, columns: np.ndarray) -> Node:
    """Take some of the `features`, which are all the columns, each rescaled by itself."""
    whole = features.x.primitive
    assert isinstance(whole, Rescale)
    own = Rescale(whole.fill[columns], whole.center[columns], whole.scale[columns], whole.softness)
    return Node(own, cells_node(columns))


def describe_features(votes: list[Vote]) -> dict[str, object]:
    """Give `settings_["features"]`: each set's share of the vote, greatest first."""
    shares = dict.fromkeys(CHOICES, 0.0)
    for vote in votes:
        for (name, _), share in (vote.choices or {Choice(vote.name): 1.0}).items():
            shares[name if name in CHOICES else "all features"] += vote.weight * share
    return {"features": {name: share for name, share in ranked(shares).items() if share}}


def leading_columns(model: Model) -> np.ndarray | None:
    """Give the features of the few choices that have most of the vote, if the model made any."""
    if "features" not in model.record.chosen:
        return None
    names, shares = zip(*model.record.chosen["features"]["pairs"], strict=True)
    leading = names[: 1 + np.searchsorted(np.cumsum(shares), LEADING_SHARE)]
    families = (family for name in leading for family in CHOICES[name])
    return FEATURES.columns(families, len(model.schema.raw.columns))
