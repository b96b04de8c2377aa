"""Networks on the history of a log."""

from collections.abc import Iterator

from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec
from ceptron.training.ensemble.recordings import choices_of, rescaled


def histories(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Learn from each of several lengths of history, so that the stacking chooses among them."""
    for name, columns in choices_of(inputs.profile.schema).items():
        encoder = Encoder(rescaled(inputs.robust, columns))
        hidden, epochs = inputs.layers(48, 32), inputs.epochs(15, 300)
        yield NetworkSpec(hidden, epochs, name=name, encoder=encoder).obeying(inputs)
