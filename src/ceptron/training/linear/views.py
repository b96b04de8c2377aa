"""Views: the sets of inputs on which linear models compete, such as one band of a derivative."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ceptron.preprocessing.whiten import eigenpairs

if TYPE_CHECKING:
    from scipy.sparse import sparray

MOST_PLS_SIZE = 25  # bounds the time of the PLS path


@dataclass(frozen=True, eq=False)
class View:
    """Some linear functions of an encoder's outputs: x[:, inputs] · loadings."""

    name: str
    inputs: np.ndarray
    loadings: "np.ndarray | sparray | None" = None  # or it has those outputs themselves
    band: tuple[int, int] | None = None  # of a spectrum's channels, if it has only some

    @classmethod
    def of(cls, name: str, x: np.ndarray, inputs: np.ndarray, most: int) -> "View":
        """View those columns of `x`, or their leading principal components if they are too many."""
        if len(inputs) <= min(most, len(x)):
            return cls(name, inputs)
        return cls(name, inputs, principal_axes(x[:, inputs], most))

    @property
    def width(self) -> int:
        return len(self.inputs) if self.loadings is None else self.loadings.shape[1]

    def values(self, x: np.ndarray) -> np.ndarray:
        return x[:, self.inputs] if self.loadings is None else x[:, self.inputs] @ self.loadings

    def on_inputs(self, coefficients: np.ndarray) -> np.ndarray:
        """Turn coefficients of its functions into those of its inputs."""
        return coefficients if self.loadings is None else self.loadings @ coefficients

    def beside(self, other: "View") -> "View":
        """Join another view's functions to these."""
        loadings = np.zeros((len(self.inputs) + len(other.inputs), self.width + other.width))
        loadings[: len(self.inputs), : self.width] = self.on_inputs(np.eye(self.width))
        loadings[len(self.inputs) :, self.width :] = other.on_inputs(np.eye(other.width))
        return View(self.name, np.append(self.inputs, other.inputs), loadings, self.band)


def principal_axes(x: np.ndarray, most: int) -> np.ndarray:
    """Give the leading axes. All would lose nothing: ridge and PLS stay in the rows' span."""
    return eigenpairs(x - x.mean(axis=0))[1][:, :most]


@dataclass(frozen=True, eq=False)
class ViewStack:
    """Views of about the same width, which are solved together."""

    views: Sequence[View]
    pls: bool = True

    @property
    def width(self) -> int:
        return max(1, *(view.width for view in self.views))

    @property
    def pls_sizes(self) -> int:
        return min(MOST_PLS_SIZE, self.width) if self.pls else 0

    def values(self, x: np.ndarray) -> np.ndarray:
        """Give views x rows x width of their values, with zeros where a view is narrower."""
        values = np.zeros((len(self.views), len(x), self.width))
        for own, view in zip(values, self.views, strict=True):
            own[:, : view.width] = view.values(x)
        return values
