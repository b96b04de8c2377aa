"""The kinds of small network that may learn from a teacher, each as wide as a budget allows."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.filter_bank import FilterBank
from ceptron.base.limits import count_parameters
from ceptron.base.primitives import Affine, Node, Rescale
from ceptron.data.table import Table
from ceptron.export.quantised import quantised
from ceptron.model import predict
from ceptron.model.model import History, Member, Model
from ceptron.model.network import Embedding, Network
from ceptron.model.record import Plain, Record
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.whiten import PrincipalComponents
from ceptron.training.budget import Budget
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members.network import NetworkSpec
from ceptron.training.ensemble.recordings import FILTERS, leading_columns, rescaled
from ceptron.training.plain_values import to_plain
from ceptron.training.pruning import by_usefulness
from ceptron.training.synthetic import smooth_columns

WIDEST, WIDEST_IN_BYTES = 192, 64  # bound a student's layers, and so the time to train it
FILTERS_PER_UNIT, RANKING_ROWS = 4, 4000  # of its width; the rows that choose among them
NUDGE = 1e-4  # of a column's deviation: small enough for a slope, and well above rounding


class Student(NamedTuple):
    """A small network that is yet to learn from a teacher."""

    spec: NetworkSpec
    in_bytes: bool = False  # its weights have 8 bits
    filters: Node | None = None  # the most useful first; some of them are then its hidden layer

    def with_width(self, width: int) -> "Student":
        """Give it hidden layers of this width, and more of them the wider they are."""
        if self.filters and isinstance(bank := self.filters.primitive, FilterBank):
            kept = bank.take(np.arange(len(bank.places))[: width * FILTERS_PER_UNIT])
            encoder = Encoder(Node(kept, *self.filters.inputs), *self.spec.encoder.parts[1:])
            return self._replace(spec=replace(self.spec, encoder=encoder))
        depth = 1 + bisect_right([8, 32], width)
        return self._replace(spec=replace(self.spec, hidden=(width,) * depth))

    @property
    def n_weights(self) -> int:
        """Its size, but for the output layer."""
        return count_parameters(self.spec.sizes(1))

    def widest(self, teacher: Model, budget: Budget) -> "Student | None":
        """Widen it as far as the budget allows. None fits if not even one unit does."""
        widths = range(1, (WIDEST_IN_BYTES if self.in_bytes and not self.filters else WIDEST) + 1)

        def too_large(width: int) -> bool:
            return not budget.allows(self.with_width(width).untrained(teacher))

        width = bisect_left(widths, True, key=too_large)
        return self.with_width(width) if width else None

    def untrained(self, teacher: Model) -> Model:
        """Make a model of its size. The weights are random, since equal tables count once."""
        spec, target, rng = self.spec, teacher.target, np.random.default_rng(0)
        zeros = Network.zeros(spec.sizes(target.width), (*spec.activations, target.activation))
        weights, biases = (
            tuple(rng.random(one.shape, np.float32) for one in arrays)
            for arrays in (zeros.weights, zeros.biases)
        )
        network = replace(zeros, weights=weights, biases=biases)
        if counts := spec.encoder.edge_counts:
            increments = rng.random((sum(counts), spec.embedding_units))
            network = replace(network, embedding=Embedding(counts, increments))
        return self.model(teacher, Member(network, History({}, "max_iter")))

    def model(self, teacher: Model, member: Member) -> Model:
        """Put a trained network in the teacher's place."""
        spec, target = self.spec, teacher.target
        if self.in_bytes:
            member = replace(member, network=quantised(member.network))
        arguments: dict[str, Plain] = {
            "hidden_layer_sizes": list(spec.hidden),
            "activation": list(spec.activations),
        }
        if target.statistic:  # it predicts the same statistic as its teacher
            arguments |= {"loss": target.loss, target.statistic.argument: target.level}
        chosen = {
            "solver": "auto",
            "seed": teacher.record.seed,
            "members": to_plain([spec.describe()]),
        }
        record = Record(arguments | {"n_members": 1}, arguments | chosen, teacher.record.n_rows)
        student = Model(
            teacher.schema, target, (spec.encoder,), (member,), teacher.reference, record
        )
        if teacher.calibration and teacher.calibration.smoothing:  # it learns the rest
            calibration = replace(teacher.calibration, scale=1.0, shift=np.zeros(target.width))
            return replace(student, calibration=calibration)
        return student


def kinds_of_student(teacher: Model, inputs: Inputs, budget: Budget) -> list[Student]:
    """List the students that suit the teacher's inputs, each with a width of 1."""
    smooth = NetworkSpec((), 0, name="smooth", encoder=inputs.scaled, dropout=0, weight_decay=0.002)
    kinds = [smooth]
    units = 2 if len(inputs.varied) > 16 else 4
    edge_bytes = 4 * units + np.dtype(budget.real).itemsize
    room = budget.max_bytes // 4 // max(len(inputs.varied), 1)
    bins = min(192, room // edge_bytes, inputs.n_rows // 16)
    if len(inputs.varied) and bins >= 3:
        curves = replace(smooth, name="curves", encoder=inputs.binned(bins))
        kinds.append(replace(curves, embedding_units=units, embedding_pace=bins**0.4))
    if inputs.leading_components:
        kinds.append(replace(smooth, name="components", encoder=inputs.leading_components))
    if len(smooth_columns(teacher.kind)):
        for count in (0, 4):
            kinds.append(replace(smooth, name="tangent", encoder=_tangent(teacher, inputs, count)))
    if (columns := leading_columns(teacher)) is not None:
        for features in (inputs.robust, inputs.standard):
            encoder = Encoder(rescaled(features, columns))
            kinds.append(replace(smooth, name="leading features", encoder=encoder))
    return [Student(kind).with_width(1) for kind in kinds]


def pruned_student(
    teacher: Model, inputs: Inputs, rows: Table, logits: np.ndarray
) -> list[Student]:
    """Rank any filters of the teacher by what they add to a linear fit of its `logits`."""
    if teacher.filters is None or not isinstance(bank := teacher.filters.primitive, FilterBank):
        return []
    x = Encoder(teacher.filters).program(rows.cells(slice(RANKING_ROWS)))
    order = by_usefulness(x, logits[:RANKING_ROWS], min(WIDEST * FILTERS_PER_UNIT, x.shape[1]))
    ranked = Node(bank.take(order), *teacher.filters.inputs)
    means = teacher.kind.input_values(np.arange(inputs.profile.width)[None])[0]  # no filter sees
    encoder = Encoder(ranked, rescaled(inputs.standard, means))
    spec = NetworkSpec((), 0, name=FILTERS, encoder=encoder, dropout=0)
    return [Student(spec, filters=ranked)]


def _tangent(teacher: Model, inputs: Inputs, components: int) -> Encoder:
    """Encode rows by the directions in which the teacher's logits rise, and a few components.

    A spectrum's signal often lies in weak directions, and a student has room for only a few.
    """
    features, schema = inputs.standard, teacher.schema
    rescale, columns = features.x.primitive, schema.positions("number", "date")
    assert isinstance(rescale, Rescale)
    steps = np.divide(NUDGE, rescale.scale, out=np.zeros(len(columns)), where=rescale.scale > 0)
    typical = inputs.profile.sample[0].copy()
    typical[columns] = rescale.center
    slopes = []
    for block in np.array_split(np.arange(len(columns)), len(columns) // 500 + 1):
        nudged = np.tile(typical, (len(block) + 1, 1))  # the last stays as it is
        nudged[np.arange(len(block)), columns[block]] += steps[block]
        logits = predict.logits(teacher, Table.of(nudged, schema), float64=True)
        slopes.append(logits[:-1] - logits[-1])
    principal = PrincipalComponents(features).axes[:, :components]
    matrix = np.hstack([np.concatenate(slopes), principal])
    matrix /= np.maximum((features.sample @ matrix).std(axis=0), 1e-12)
    return Encoder(Node(Affine(matrix, np.zeros(matrix.shape[1])), features.x), *inputs.indicators)
