"""What a network has learned, and how far to trust it."""

from ceptron.diagnostics.tracing import trace

__all__ = ["trace"]
