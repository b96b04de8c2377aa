"""The fitted attributes, which are all views of the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.exceptions import NotFittedError

from ceptron.base.errors import CeptronError, warn
from ceptron.base.files import PathLike
from ceptron.base.outputs import MODEL, check_outputs
from ceptron.base.remedies import remedy
from ceptron.export import files_of, write_export
from ceptron.model.model import Member, Model, StopReason
from ceptron.model.record import Distillation, Plain, Score
from ceptron.storage.file import save_model
from ceptron.training.plain_values import all_from_plain


class HeldModel:
    """What every estimator has of its model."""

    _fitted: Model

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    @property
    def _model(self) -> Model:
        try:
            return self._fitted
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit first."
            ) from None

    @classmethod
    def _holding(cls, model: Model) -> Self:
        estimator = cls(**all_from_plain(model.record.given))
        estimator._fitted = model
        return estimator

    @property
    def n_features_in_(self) -> int:
        """The number of columns, or of sensors, in training."""
        return len(self._model.schema.raw.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the training columns, if they had any."""
        if not self._model.schema.raw.named:
            raise AttributeError("The training columns had no names.")
        return np.array(self._model.schema.raw.names, object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: Sequence[str] | None) -> None:
        """Rename the columns. With None, as shap sets it, they are matched by position."""
        schema = self._model.schema.raw
        given = schema.names if names is None else list(map(str, names))
        if len(given) != len(schema.columns) or len(set(given)) < len(given):
            raise CeptronError(
                f"feature_names_in_ needs {len(schema.columns):,} different names, or None."
            )
        renamed = dict(zip(schema.names, given, strict=True))
        columns = tuple(replace(one, name=renamed[one.name]) for one in schema.columns)
        exempt = tuple(renamed.get(name, name) for name in schema.missing.exempt)
        missing = replace(schema.missing, exempt=exempt)
        schema = replace(schema, columns=columns, named=names is not None, missing=missing, keys=())
        self._fitted = replace(self._model, schema=self._model.schema.with_raw(schema))

    @property
    def notices_(self) -> list[str]:
        """What training warned of."""
        return [notice.text for notice in self._model.record.notices]

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model to one file, which `ceptron.load` and the command open.

        Parameters
        ----------
        path : str or path
            Usually ends in ``.ceptron``. An earlier model is replaced whole, or not at all.
        overwrite : bool, default=False
            Whether to replace a file that is not a model.
        """
        check_outputs([(path, MODEL)], [], overwrite)
        save_model(self._model, path)

    def export(
        self, path: PathLike, *, unusual: bool | None = None, overwrite: bool = False
    ) -> None:
        """Write the whole model, from raw inputs to prediction, in a form that needs no ceptron.

        Parameters
        ----------
        path : str or path
            Ends in ``.onnx``, in ``.c``, or in ``.txt`` for a formula.
        unusual : bool, optional
            Whether to include the check of `unusual`: as a second function in C, and as a last
            output in ONNX. By default both have it.
        overwrite : bool, default=False
            Whether to replace a file that is not an export of the same format. C has two files.
        """
        check_outputs(files_of(path), [], overwrite)
        warn(write_export(self._model, path, unusual).notices)


class FittedAttributes(HeldModel):
    """The attributes of a fitted perceptron."""

    def _only_member(self, wanted: str) -> Member:
        if len(members := self._model.members) > 1:
            raise AttributeError(
                f"This model is an ensemble of {len(members)} networks, so it has no single "
                f"{wanted}. Use one of its members_, or a named solver for one plain network."
            )
        return members[0]

    @property
    def coefs_(self) -> list[np.ndarray]:
        """Each layer's weights, inputs x units. They act on the preprocessed input."""
        return list(self._only_member("coefs_").network.editable().weights)

    @property
    def intercepts_(self) -> list[np.ndarray]:
        """Each layer's biases."""
        return list(self._only_member("intercepts_").network.editable().biases)

    @property
    def history_(self) -> dict[str, list[float]]:
        """The curves by epoch: "train_loss" and, with validation rows, "validation_loss"."""
        return {
            name: curve.tolist() for name, curve in self._model.curves().items() if name != "loss"
        }

    @property
    def loss_curve_(self) -> list[float]:
        """The training loss of each epoch, with the L2 penalty."""
        return self._model.curves()["loss"].tolist()

    @property
    def loss_(self) -> float:
        """The last value of `loss_curve_`."""
        return self.loss_curve_[-1]

    @property
    def n_iter_(self) -> int:
        """The epochs trained so far."""
        return max(member.history.epochs for member in self._model.members)

    @property
    def stop_reason_(self) -> StopReason:
        """The criterion that ended training."""
        return self._model.stop_reason

    @property
    def effective_parameters_(self) -> float:
        """The number of weights that the data determine, with `solver="bayes"`."""
        if "effective_parameters" not in self._model.curves():
            raise AttributeError(
                "Only solver='bayes' estimates the effective number of parameters."
            )
        return float(self._model.curves()["effective_parameters"][-1])

    @property
    def input_decays_(self) -> np.ndarray:
        """The decay of each input's weights, with `Bayes(per_input=True)`.

        A large one marks an irrelevant input.
        """
        state = self._only_member("input_decays_").state
        if state is None or len(state.arrays.get("decays", ())) < 2:
            raise AttributeError("Only solver=Bayes(per_input=True) has one decay per input.")
        return state.arrays["decays"][:-1]

    @property
    def n_outputs_(self) -> int:
        """The number of output units."""
        return self._model.target.width

    @property
    def out_activation_(self) -> str:
        """The activation of the output units."""
        return self._model.target.activation

    @property
    def settings_(self) -> dict[str, Plain]:
        """Every setting as it was used, those chosen from the data included."""
        return all_from_plain(self._model.record.chosen)

    @property
    def validation_(self) -> Score:
        """The score on rows that were not fitted, beside a dummy baseline and a linear model."""
        if self._model.record.score is None:
            advice = remedy("Use {solver}, or {calibration}.", solver="auto", calibration=True)
            raise AttributeError(f"This model has not been validated. {advice}")
        return self._model.record.score

    @property
    def distillation_(self) -> Distillation:
        """The size of a model that `ceptron.distill` made, and what that costs in accuracy."""
        if self._model.record.distillation is None:
            raise AttributeError("This model was not made by ceptron.distill.")
        return self._model.record.distillation
