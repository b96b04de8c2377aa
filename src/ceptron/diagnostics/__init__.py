"""What a network has learned, and how far to trust it."""

from ceptron.diagnostics.decisions import regions
from ceptron.diagnostics.explanation import explain
from ceptron.diagnostics.importance import sensitivity
from ceptron.diagnostics.posteriors import posterior_check
from ceptron.diagnostics.scatter import discriminant
from ceptron.diagnostics.shift import drift
from ceptron.diagnostics.suspicion import suspects
from ceptron.diagnostics.tracing import trace
from ceptron.diagnostics.vc import capacity

__all__ = [
    "capacity",
    "discriminant",
    "drift",
    "explain",
    "posterior_check",
    "regions",
    "sensitivity",
    "suspects",
    "trace",
]
