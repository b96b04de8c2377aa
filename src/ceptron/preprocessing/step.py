"""What a step is, and what it is fitted on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ceptron.base.caching import cached_property
from ceptron.base.checks import Options
from ceptron.base.errors import CeptronError, warning_of_notices
from ceptron.base.primitives import Cells, Node, Rescale, cells_node
from ceptron.base.remedies import remedy
from ceptron.data.axis import Axis
from ceptron.data.channels import LEAST_SMOOTH, stated_channels
from ceptron.data.inputs import kind_of
from ceptron.data.per_row import read_weights
from ceptron.data.profile import Moments, Profile
from ceptron.data.sources import Tabular
from ceptron.data.table import Table, conform_table, learn_table
from ceptron.preprocessing.bridging import bridged

if TYPE_CHECKING:
    from sklearn.utils import Tags

STEPS: dict[str, type["Step"]] = {}  # by the name that `preprocessing` and its flag know


@dataclass(frozen=True)
class Statistics:
    """The moments and quartiles of some columns of a profile, blanks aside."""

    profile: Profile
    columns: np.ndarray

    @property
    def moments(self) -> Moments:
        return Moments(*(values[self.columns] for values in self.profile.moments))

    @property
    def quartiles(self) -> np.ndarray:
        return self.profile.quartiles[:, self.columns]


@dataclass(frozen=True, eq=False)
class Channels:
    """Where a spectrum stands among the features."""

    axis: Axis
    places: np.ndarray  # among the features


@dataclass(frozen=True, eq=False)
class Features:
    """The numbers and dates of the training rows, as they stand after the steps so far."""

    training: Profile
    unfilled: Node  # before the first step, it still has its blanks
    provisional: bool = False  # more rows will follow, as in `partial_fit`
    channels: Channels | None = None  # of a spectrum, until a step mixes them

    @classmethod
    def of(
        cls, training: Profile, provisional: bool = False, spectrum: Axis | None = None
    ) -> "Features":
        """Start from the numbers and dates as they are."""
        columns = training.schema.positions("number", "date")
        channels = None
        if spectrum is not None:
            channels = Channels(spectrum, np.searchsorted(columns, spectrum.columns))
        return cls(training, cells_node(columns), provisional, channels)

    def then(self, step: "Step") -> "Features":
        """Fit one more step, and return the features after it."""
        return replace(self, unfilled=step._describe(self), channels=step._channels_after(self))

    @cached_property
    def x(self) -> Node:
        """Their values, with a column's mean, or a channel's neighbours, in place of a blank."""
        if not isinstance(self.unfilled.primitive, Cells):
            return self.unfilled
        means = self.training.rough_means[self.unfilled.primitive.columns]
        if self.channels is None or len(self.channels.places) < LEAST_SMOOTH:
            return Node(Rescale.filling(means), self.unfilled)
        return bridged(self.unfilled, means, self.channels.places)

    @cached_property
    def sample(self) -> np.ndarray:
        """`x` for some of the rows, whose weights are `training.sample_weights`."""
        return self.x(self.training.sample)

    @cached_property
    def statistics(self) -> Statistics:
        if isinstance(self.unfilled.primitive, Cells) or not self.unfilled.width:
            return Statistics(self.training, self.training.schema.positions("number", "date"))
        table = Table.of(self.sample)
        profile = Profile(table, np.arange(table.n_rows), self.training.sample_weights)
        return Statistics(profile, np.arange(self.x.width))


class Step(Options, ABC):
    """A dataclass of settings that describes its fitted transformation in primitives.

    Everything else follows from that description: transforming, saving and every export.
    """

    _name: ClassVar[str]
    _spectral: ClassVar[bool] = False  # it needs to know which columns are a spectrum's channels
    _cleans: ClassVar[bool] = False  # after it, the default still chooses the pre-treatment
    _by_column: ClassVar[bool] = False  # it leaves each column in its place

    def __init_subclass__(cls) -> None:
        if "_name" in vars(cls):
            STEPS[cls._name] = cls

    def _channels_after(self, features: Features) -> Channels | None:
        return features.channels if self._by_column else None

    def _reads(self, axis: Axis) -> Axis:
        """Return the channels that the step makes use of."""
        return axis

    @abstractmethod
    def _describe(self, features: Features) -> Node:
        """Fit to `features`, and return their transformed values."""

    def fit(self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the step by itself, as a scikit-learn transformer.

        Parameters
        ----------
        X : array or dataframe of shape (n_samples, n_features)
            Numbers. A blank is filled with a typical value.
        y : None
            Not used.
        sample_weight : array of shape (n_samples,), optional
            How much each row counts.

        Returns
        -------
        self
        """
        self._check()
        table = learn_table(X, [])
        if not table.schema.all_numbers:
            raise CeptronError(
                f"{type(self).__name__} takes only numbers.",
                remedy(
                    "Leave out the text and the dates, or pass it to an estimator's "
                    "{preprocessing}."
                ),
                "not numbers",
            )
        weights = read_weights(sample_weight, table.n_rows)
        rows = np.arange(table.n_rows) if weights is None else np.flatnonzero(weights)
        if not len(rows):
            raise CeptronError("Every row has weight zero. Give some row a weight above zero.")
        spectrum = stated_channels(table.schema) if self._spectral else None
        self._output = self._describe(Features.of(Profile(table, rows, weights), False, spectrum))
        self._schema = table.schema.with_channels(spectrum and self._reads(spectrum))
        self.n_features_in_ = len(table.schema.columns)
        return self

    def transform(self, X: Tabular) -> np.ndarray:
        """Apply the fitted step.

        Parameters
        ----------
        X : array or dataframe of shape (n_samples, n_features)
            The columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_samples, n_features_out)
        """
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(self)
        with warning_of_notices() as notices:
            table = conform_table(X, self._schema, notices, type(self).__name__)
            notices += kind_of(table.schema).faults(table)
        return self._output(table.cells(slice(None)))

    def fit_transform(
        self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """Fit the step, and apply it to the same rows.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_features_out)
        """
        return self.fit(X, y, sample_weight).transform(X)

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        accepts = InputTags(sparse=True, allow_nan=True, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=accepts)
