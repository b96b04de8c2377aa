"""One small network that learns to answer as a larger model does.

See Buciluă, Caruana and Niculescu-Mizil (2006), "Model Compression".
"""

from bisect import bisect_right
from dataclasses import replace
from functools import partial

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError
from ceptron.base.losses import LOSSES
from ceptron.data.dataset import Dataset
from ceptron.data.profile import Profile
from ceptron.data.table import Table
from ceptron.evaluation.distillation import with_cost
from ceptron.export import check_bytes, flash_bytes
from ceptron.export.graph import Float
from ceptron.export.precision import needed_float
from ceptron.model import predict
from ceptron.model.model import History, Member, Model
from ceptron.model.network import Embedding, Network
from ceptron.model.record import Plain, Record
from ceptron.parallel.threads import run_all
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.primitives import Affine, Cells, Lookup, Node, Rescale
from ceptron.preprocessing.rows import EncodedTable
from ceptron.preprocessing.whiten import PrincipalComponents
from ceptron.training.callbacks import Callbacks
from ceptron.training.encoded import EncodedDataset
from ceptron.training.ensemble.inputs import Inputs
from ceptron.training.ensemble.members import MemberSpec
from ceptron.training.loop import Stopping
from ceptron.training.network import best_restart, train_network
from ceptron.training.plain_values import to_plain
from ceptron.training.small_checks import with_checks_within
from ceptron.training.synthetic import blended_rows

WIDEST = 192
MOST_CELLS = 16_000_000  # of made-up rows
TEST_ROWS = 5000
CHECK_SHARE = 0.25  # of the bytes, at most, go to the check for unusual rows
NUDGE = 1e-4  # of a column's deviation
TRIAL_SHARE = 8  # a trial gets this many times less work than the final fit


def distill_model(
    teacher: Model,
    table: Table,
    max_bytes: int,
    held: Dataset | None,
    seed: int,
    callbacks: Callbacks,
) -> Model:
    check_whole("max_bytes", max_bytes)
    if table.n_rows < 10:
        raise CeptronError(
            f"{table.n_rows} rows are too few to distill from. Give the rows that trained the "
            "model."
        )
    profile = Profile(table, np.arange(table.n_rows))
    if np.isnan(teacher.target.baseline).any():
        baseline = predict.estimates(teacher, table, profile.sample_rows).mean(axis=0)
        teacher = replace(teacher, target=replace(teacher.target, baseline=baseline))
    inputs = Inputs(profile, table.n_rows, statistics=_statistics(teacher, max_bytes))
    transfer_set = _transfer_set(teacher, inputs, seed)

    student, real = teacher, needed_float(teacher)
    size = flash_bytes(teacher, real)
    original_bytes = size + check_bytes(teacher, real)
    if len(teacher.members) == 1 and size <= max_bytes:
        student, _ = with_checks_within(teacher, table, max_bytes - size, real, seed)
    else:
        # The student may turn out to need double inputs, though its teacher did not.
        for assumed in dict.fromkeys([real, np.float64]):
            room = int(CHECK_SHARE * max_bytes)
            checked, taken = with_checks_within(teacher, table, room, assumed, seed)
            try:
                specs = _widest_specs(checked, inputs, max_bytes - taken, assumed)
            except CeptronError:  # the network comes first
                specs = _widest_specs(checked, inputs, max_bytes, assumed)
            student = _teach(checked, transfer_set, specs, seed, callbacks)
            real = needed_float(student)
            size = flash_bytes(student, real)
            if size <= max_bytes:
                break
    if size + check_bytes(student, real) <= max_bytes:
        size += check_bytes(student, real)
    test = Table.of(transfer_set.cells(slice(-TEST_ROWS, None)), table.schema)
    return with_cost(student, size, teacher, original_bytes, test, held)


def _statistics(teacher: Model, max_bytes: int) -> list[Node]:
    """The teacher's target statistics, unless they would take up most of the room."""
    categories = teacher.schema.positions("category")
    parts, size = [], 0
    for part in teacher.encoders[0].parts:
        match part.primitive, *(source.primitive for source in part.inputs):
            case Lookup(_, (edges,)), Cells(columns) if columns[0] in categories:
                parts.append(part)
                size += 4 * len(edges) * (part.width + 2)
    return parts if size < max_bytes / 2 else []


def _tangent(teacher: Model, inputs: Inputs, components: int) -> Encoder:
    """The directions in which the teacher's logits rise, beside a few principal components.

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


def _transfer_set(teacher: Model, inputs: Inputs, seed: int) -> Table:
    """A sample of the real rows, and then many made-up ones."""
    schema = inputs.profile.schema
    most = MOST_CELLS // max(len(schema.columns), teacher.target.width)
    n_rows = max(min(int(np.clip(40 * inputs.n_rows, 30_000, 400_000)), most), 2 * TEST_ROWS)
    made_up = blended_rows(inputs.robust, n_rows, np.random.default_rng(seed))
    return Table.of(np.concatenate([inputs.profile.sample, made_up]), schema)


def _student(teacher: Model, spec: MemberSpec, member: Member) -> Model:
    target = teacher.target
    arguments: dict[str, Plain] = {
        "hidden_layer_sizes": list(spec.hidden),
        "activation": list(spec.activations),
    }
    if target.statistic:  # it predicts the same statistic as its teacher
        arguments |= {"loss": target.loss, target.statistic.argument: target.level}
    chosen = {"solver": "auto", "seed": teacher.record.seed, "members": to_plain([spec.describe()])}
    record = Record(arguments | {"n_members": 1}, arguments | chosen, teacher.record.n_rows)
    student = Model(teacher.schema, target, (spec.encoder,), (member,), teacher.reference, record)
    if teacher.calibration and teacher.calibration.doubt:  # it learns the rest of the calibration
        calibration = replace(teacher.calibration, scale=1.0, shift=np.zeros(target.width))
        return replace(student, calibration=calibration)
    return student


def _widest_specs(teacher: Model, inputs: Inputs, max_bytes: int, real: Float) -> list[MemberSpec]:
    """The widest network of each kind that fits."""
    smooth = MemberSpec(
        "smooth", inputs.scaled, (), "silu", epochs=0, dropout=0, weight_decay=0.002
    )
    kinds = [smooth]
    units = 2 if len(inputs.varied) > 16 else 4
    edge_bytes = 4 * units + np.dtype(real).itemsize
    bins = min(192, max_bytes // 3 // max(len(inputs.varied), 1) // edge_bytes, inputs.n_rows // 16)
    if len(inputs.varied) and bins >= 3:
        kinds.append(
            replace(
                smooth,
                name="curves",
                encoder=inputs.binned(bins),
                embedding_units=units,
                embedding_pace=bins**0.4,
            )
        )
    if inputs.leading_components:
        kinds.append(replace(smooth, name="components", encoder=inputs.leading_components))

    if teacher.schema.channels:
        for count in (0, 4):
            kinds.append(replace(smooth, name="tangent", encoder=_tangent(teacher, inputs, count)))

    def shaped(kind: MemberSpec, width: int) -> MemberSpec:
        depth = 1 + bisect_right([8, 32], width)
        return replace(kind, hidden=(width,) * depth)

    def size(kind: MemberSpec, width: int) -> int:
        spec, target = shaped(kind, width), teacher.target
        network = Network.zeros(spec.sizes(target.width), (*spec.activations, target.activation))
        if counts := spec.encoder.edge_counts:
            network = replace(network, embedding=Embedding(counts, np.zeros((sum(counts), units))))
        return flash_bytes(_student(teacher, spec, Member(network, History({}, "max_iter"))), real)

    widths = [
        bisect_right(range(1, WIDEST + 1), max_bytes, key=partial(size, kind)) for kind in kinds
    ]
    if not any(widths):
        least = min(size(kind, 1) for kind in kinds)
        raise CeptronError(
            f"A network for these columns needs at least {least:,} bytes. Allow more than "
            f"{max_bytes:,}."
        )
    return [shaped(kind, width) for kind, width in zip(kinds, widths, strict=True) if width]


def _teach(
    teacher: Model, transfer_set: Table, specs: list[MemberSpec], seed: int, callbacks: Callbacks
) -> Model:
    """Each gets a short trial, and the one that follows the teacher best is trained in full."""
    target = teacher.target
    if LOSSES[target.loss].robust:  # a teacher's answers have no outliers
        target = replace(target, loss="squared_error", level=None)
    logits = predict.calibrated(teacher.calibration, predict.logits(teacher, transfer_set))
    outputs = ACTIVATIONS[target.activation](logits)
    fitted, test = np.split(np.arange(transfer_set.n_rows), [-TEST_ROWS])
    data = Dataset(transfer_set, target.labels, outputs, fitted)

    def train(spec: MemberSpec, epochs: int) -> Model:
        training = EncodedDataset(
            data, target, EncodedTable(transfer_set, spec.encoder, outputs, None)
        )
        start, watched = spec.start(training, seed), training.take(test).rows()
        trained = train_network(
            spec.training(Stopping(epochs)), training, start, watched, callbacks
        )
        member = replace(best_restart([trained]).member, state=None)
        return _student(teacher, replace(spec, epochs=epochs), member)

    epochs, best = max(TRIAL_SHARE, min(40, 8_000_000 // len(fitted))), 0
    callbacks.observer.expect(1)
    if len(specs) > 1:
        callbacks.observer.expect(len(specs))
        trials = run_all([partial(train, spec, epochs // TRIAL_SHARE) for spec in specs], None)
        best = int(np.argmin([trial.curves()["validation_loss"][-1] for trial in trials]))
    return train(specs[best], epochs)
