from ceptron.datasets.nose import ODORS, Nose

__all__ = ["ODORS", "Nose"]
