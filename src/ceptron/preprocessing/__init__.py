"""Preprocessing steps, which chain: `MLPClassifier(preprocessing=["robust", Whiten(8)])`."""

# Importing a step here registers it.
from ceptron.preprocessing.whiten import Whiten

__all__ = ["Whiten"]
