"""Networks on the features of recordings."""

from collections.abc import Iterator

from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec
from ceptron.training.ensemble.recordings import choices_of, rescaled


def feature_sets(inputs: Inputs) -> Iterator[NetworkSpec]:
    """Learn from each of several sets of features, so that the stacking chooses among them.

    Soft clipping tames a feature with long tails, but blurs levels that lie in distant clusters.
    """
    sets = [
        ("all features", inputs.robust, 1.0),
        ("levels", inputs.standard, 1.0),
    ]
    if not len(inputs.profile.schema.positions("sample")):  # or the filters see these better
        sets += [
            ("levels and dynamics", inputs.standard, 3.0),
            ("levels", inputs.robust, 1.0),
            ("shapes and dynamics", inputs.robust, 0.5),
            ("dynamics", inputs.robust, 0.3),
        ]
    if len(inputs.profile.schema.raw.columns) > 1:
        sets.append(("patterns of changes", inputs.robust, 0.3))
    hidden, epochs = (48,) if inputs.n_rows < 1000 else (64, 64), inputs.epochs(20, 200)
    choices = choices_of(inputs.profile.schema)
    for name, features, prior in sets:
        encoder = Encoder(rescaled(features, choices[name]))
        spec = NetworkSpec(hidden, epochs, name=name, encoder=encoder, dropout=0.05, prior=prior)
        yield spec.obeying(inputs)
