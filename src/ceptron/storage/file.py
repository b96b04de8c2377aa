"""Saving and loading a model."""

import os

import msgspec
import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write, read_bytes
from ceptron.data.table import Table, transferred
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.storage.container import Container, is_container
from ceptron.storage.entries import from_entries, to_entries
from ceptron.storage.migration import migrated
from ceptron.storage.schema import FORMAT, FileEntry


def save_model(model: Model, path: PathLike) -> None:
    data = Container.of(to_entries(model), FORMAT).to_bytes()
    with atomic_write(path) as file:
        file.write(data)


def load_model(path: PathLike) -> Model:
    if not is_container(read_bytes(path, 100)):  # a large file of another kind is never read
        raise CeptronError(
            f"{path} is not a ceptron model file, or its start is damaged. Name a saved model.",
            code="not a model",
            path=path,
        )
    data = read_bytes(path)
    try:
        container = Container.from_bytes(data)
        if container.format <= FORMAT:
            return _rehearsed(from_entries(migrated(container).content(FileEntry)))
        unknown = f"format {container.format}"
    except msgspec.ValidationError as error:  # the checksum holds, so it was written that way
        unknown = str(error)
    except Exception as error:  # another program may have written it, so anything may be wrong
        text = f"{path} is damaged: {error}. Restore it from a copy, or train the model again."
        raise CeptronError(text, code="damaged model", path=path) from error
    text = f"{path} was saved by a newer ceptron ({unknown}). Upgrade ceptron to open it."
    raise CeptronError(text, code="newer model", path=path)


def names_model(path: PathLike) -> bool:
    """Tell whether `path` is meant as a model file, whole or not."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    return os.fspath(path).endswith(".ceptron") or is_container(read_bytes(path, 100))


def _rehearsed(model: Model) -> Model:
    """Predict a row of zeros and a blank one, to find now any parts that do not fit."""
    width, reference = len(model.schema.columns), model.reference
    table = Table.of(np.outer([0, np.nan], np.ones(width)), model.schema)
    with np.errstate(all="ignore"):
        table = transferred(table)
        model.kind.faults(table)
        logits = predict.logits(model, table, float64=True)
        estimates = predict.from_logits(model.target, model.calibration, logits)
        model.labels.decide(estimates)
    if model.kind.input_values(np.zeros((1, width))).shape != (1, len(model.schema.raw.columns)):
        raise ValueError("the columns do not fit the inputs")
    if estimates.shape[1] != len(model.labels.outputs):
        raise ValueError("the outputs do not fit the labels")
    if not all(np.isfinite(member.network.flat()).all() for member in model.members):
        raise ValueError("some weights are not finite")
    if reference and {reference.quantiles.shape[1:], reference.blank_share.shape} != {(width,)}:
        raise ValueError("the summary does not fit the columns")
    embedded = ((one.network.embedding, model.encoders[one.encoder]) for one in model.members)
    if any(own and own.edge_counts != encoder.edge_counts for own, encoder in embedded):
        raise ValueError("an embedding does not fit its bins")
    if model.detector:
        with np.errstate(all="ignore"):
            model.detector.scores(table.cells(slice(None)))
    return model
