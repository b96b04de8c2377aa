"""A network on a spectrum's principal components."""

from collections.abc import Iterator

from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec


def pretreated(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Learn from a spectrum under several pre-treatments at once."""
    parts = [*inputs.spectrum.components, *inputs.spectrum.others]
    if not any(part.width for part in parts):  # the spectra are all the same
        parts = [inputs.plain.output]
    epochs = inputs.epochs(30, 1000)
    yield NetworkSpec((64, 64), epochs, name="pre-treated", encoder=Encoder(*parts)).obeying(inputs)
