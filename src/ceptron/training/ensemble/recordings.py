"""The sets of a recording's features among which the default's members choose."""

from collections import defaultdict

import numpy as np

from ceptron.base.primitives import Node, Rescale, cells_node
from ceptron.data.inputs import kind_of
from ceptron.data.recordings.features import DEPTHS, FEATURES
from ceptron.data.schema import Schema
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
HISTORIES = {
    "latest row": ("latest",),
    "recent rows": ("latest", "recent"),
    "a third of the window": ("latest", "recent", "earlier"),
    "whole window": tuple(DEPTHS),
    "all features": (*DEPTHS, "dynamics"),
}
FILTERS, LIKE_FILTERS = "filters", "levels and dynamics"  # which stand for them in the checks
LEADING_SHARE = 0.6  # of the vote: a clear majority


def choices_of(schema: Schema) -> dict[str, np.ndarray]:
    """Give the positions of the features in each set. A short window has fewer different ones."""
    kind, found = kind_of(schema), dict[str, np.ndarray]()
    families = kind.families
    for name, own in (HISTORIES if kind.memory else CHOICES).items():
        columns = np.sort(np.concatenate([families[one] for one in own if one in families]))
        if not any(np.array_equal(columns, other) for other in found.values()):
            found[name] = columns
    return found


def rescaled(features: Features, columns: np.ndarray) -> Node:
    """Take some of the `features`, which are all the columns, each rescaled by itself."""
    whole = features.x.primitive
    assert isinstance(whole, Rescale)
    own = Rescale(whole.fill[columns], whole.center[columns], whole.scale[columns], whole.softness)
    return Node(own, cells_node(columns))


def describe_features(votes: list[Vote]) -> dict[str, object]:
    """Give `settings_["features"]`: each set's share of the vote, greatest first."""
    shares = dict.fromkeys([*CHOICES, *HISTORIES, FILTERS], 0.0)
    for vote in votes:
        for (name, _), share in (vote.choices or {Choice(vote.name): 1.0}).items():
            shares[name if name in shares else "all features"] += vote.weight * share
    return {"features": {name: share for name, share in ranked(shares).items() if share}}


def leading_columns(model: Model) -> np.ndarray | None:
    """Give the features of the few sets that have most of the vote, if the model chose any."""
    if "features" not in model.record.chosen:
        return None
    choices, shares = choices_of(model.schema), defaultdict[str, float](float)
    for name, share in model.record.chosen["features"]["pairs"]:
        shares[LIKE_FILTERS if name == FILTERS else name] += share
    names, sizes = zip(*ranked(shares).items(), strict=True)
    leading = names[: 1 + np.searchsorted(np.cumsum(sizes), LEADING_SHARE)]
    return np.unique(np.concatenate([choices[name] for name in leading]))
