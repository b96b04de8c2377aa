"""The solvers as objects, for settings that belong to just one of them: `solver=SGD(momentum=0.5)`."""

from ceptron.solvers.stochastic import SGD, Adam

__all__ = ["SGD", "Adam"]
