"""Judging and choosing models on rows that they did not fit."""

from ceptron.selection.choosing import select_model
from ceptron.selection.crossing import cross_validate
from ceptron.selection.curves import bias_variance, learning_curve
from ceptron.selection.growing import grow
from ceptron.selection.inputs import select_inputs

__all__ = [
    "bias_variance",
    "cross_validate",
    "grow",
    "learning_curve",
    "select_inputs",
    "select_model",
]
