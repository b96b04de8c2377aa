"""One small network that learns to answer as a larger model does."""

from bisect import bisect_right
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError, Notice, figure
from ceptron.data.profile import Profile
from ceptron.data.table import Table
from ceptron.evaluation import scoring
from ceptron.export.c import Program
from ceptron.export.precision import needs_double
from ceptron.model import predict
from ceptron.model.model import History, Member, Model, Record, TrainState
from ceptron.model.network import FUNCTIONS, Curves, Network
from ceptron.parallel.threads import run_all
from ceptron.preprocessing.columns import assemble, binned, markers, one_hots, scaled
from ceptron.preprocessing.rows import EncodedTable
from ceptron.solvers.base import Problem
from ceptron.training import loop
from ceptron.training.attempts import attempt, best_attempt
from ceptron.training.data import Data
from ceptron.training.ensemble import recipe
from ceptron.training.ensemble.members import Design, MemberAdam, starting_network
from ceptron.training.synthetic import blended_rows
from ceptron.training.validation import validated

WIDEST = 192
MOST_CELLS = 16_000_000  # of made-up rows
TEST_ROWS = 5000
TRIAL_SHARE = 8  # a trial gets this many times less work than the final fit
# Ratios of errors, with the floor added to both. An estimate can be a fifth too high, so it must be
# worse to count.
MEASURED_WORSE, ESTIMATED_WORSE, FLOOR = 1.1, 1.25, 0.01


@dataclass(frozen=True)
class Distillation:
    """What a smaller model cost. Sizes are the flash that the C export needs."""

    bytes: int
    original_bytes: int
    metric: str  # "error rate" or "RMSE"
    # The same metric, between the two models' predictions on made-up rows that neither fitted.
    difference: float
    error: float | None
    original_error: float | None
    method: str  # how the two errors were found

    def __repr__(self) -> str:
        spell = figure if self.metric == "RMSE" else "{:.2%}".format
        text = (
            f"{self.bytes:,} bytes instead of {self.original_bytes:,}. "
            "Near the given rows, its predictions differ "
        )
        text += (
            f"by an RMSE of {spell(self.difference)}."
            if self.metric == "RMSE"
            else f"in {spell(self.difference)}."
        )
        if self.error is None or self.original_error is None:
            return text
        return (
            f"{text} Its {self.metric} is {spell(self.error)} instead of "
            f"{spell(self.original_error)}, {self.method}."
        )


def distill_model(
    teacher: Model, table: Table, max_bytes: int, held: Data | None, seed: int, watch: loop.Watch
) -> Model:
    check_whole("max_bytes", max_bytes)
    if table.n_rows < 10:
        raise CeptronError(
            f"{table.n_rows} rows are too few to distill from. "
            "Give the rows that trained the model."
        )
    profile, rng = Profile(table, np.arange(table.n_rows), None), np.random.default_rng(seed)
    double = needs_double(teacher)
    if np.isnan(teacher.target.guess).any():
        guess = predict.estimates(teacher, table, profile.sample_rows).mean(axis=0)
        teacher = replace(teacher, target=replace(teacher.target, guess=guess))
    count = int(np.clip(40 * table.n_rows, 30_000, 400_000))
    count = max(
        min(count, MOST_CELLS // max(len(table.schema.columns), teacher.target.width)),
        2 * TEST_ROWS,
    )
    cells = np.concatenate([profile.sample, blended_rows(profile, count, rng)])
    lessons, test = (
        Table(table.schema, len(cells), cells),
        np.arange(len(cells) - TEST_ROWS, len(cells)),
    )

    student = teacher
    if len(teacher.members) > 1 or Program(teacher, double=double).flash_bytes > max_bytes:
        student = _teach(
            teacher, lessons, _designs(teacher, profile, max_bytes, double), seed, watch
        )
        if (
            Program(student).flash_bytes > max_bytes
        ):  # it needs double inputs, though its teacher did not
            student = _teach(
                teacher, lessons, _designs(teacher, profile, max_bytes, True), seed, watch
            )
    if held is not None:
        estimated = predict.estimates(student, held.table, held.rows)
        student = validated(student, held, estimated, None, "the validation rows")
    cost = _cost(teacher, student, lessons, test, held)
    notices = student.record.notices
    if cost.error and cost.error - (cost.original_error or 0) > _negligible(
        teacher, cost.original_error or 0, held is not None
    ):
        text = (
            "The small network is clearly less accurate than the original. Allow more bytes. "
            f"It has {cost}"
        )
        notices += (Notice("distillation", text),)
    chosen = student.record.chosen | {"distillation": asdict(cost)}
    return replace(student, record=replace(student.record, chosen=chosen, notices=notices))


def _negligible(teacher: Model, error: float, measured: bool) -> float:
    unit = (
        teacher.record.score.guess
        if teacher.record.score and teacher.target.labels.task == "numbers"
        else 1
    )
    return ((MEASURED_WORSE if measured else ESTIMATED_WORSE) - 1) * (error + FLOOR * unit)


def _alone(teacher: Model, design: Design, member: Member) -> Model:
    target = teacher.target
    if target.loss in ("huber", "absolute_error"):  # a teacher's answers have no outliers
        target = replace(target, loss="squared_error")
    shape = {"hidden_layer_sizes": list(design.hidden), "activation": list(design.activations)}
    chosen = {
        "solver": "auto",
        "seed": teacher.record.chosen.get("seed", 0),
        "members": [design.describe()],
    }
    record = Record(shape | {"n_members": 1}, shape | chosen, teacher.record.rows)
    return Model(teacher.schema, target, (design.encoder,), (member,), teacher.reference, record)


def _designs(teacher: Model, profile: Profile, max_bytes: int, double: bool) -> list[Design]:
    """The widest network of each kind that fits."""
    numbers, rest = scaled(profile, "robust"), [*markers(profile), *one_hots(profile)]
    kinds = [Design("smooth", assemble(numbers, *rest), (), (), 0, 0, 0, 0.002)]
    varied = recipe.varied_columns(profile, numbers)
    units = 2 if len(varied) > 16 else 4
    bins = min(
        192,
        max_bytes // 3 // max(len(varied), 1) // (4 * units + 4 + 4 * double),
        len(profile.rows) // 16,
    )
    if len(varied) and bins >= 3:
        encoder = assemble(binned(profile, varied, bins), numbers, *rest)
        kinds.append(
            replace(
                kinds[0], name="curves", encoder=encoder, curve_units=units, curve_pace=bins**0.4
            )
        )
    if leading := recipe.leading_components(profile, len(varied), rest):
        kinds.append(replace(kinds[0], name="components", encoder=leading))

    def shaped(kind: Design, width: int) -> Design:
        hidden = (width,) * (1 if width < 8 else 2 if width < 32 else 3)
        return replace(kind, hidden=hidden, activations=("silu",) * len(hidden))

    def size(kind: Design, width: int) -> int:
        design = shaped(kind, width)
        network = Network.zeros(
            design.sizes(teacher.target.width), (*design.activations, teacher.target.activation)
        )
        if design.knots:
            network = replace(
                network, curves=Curves(design.knots, np.zeros((sum(design.knots), units)))
            )
        return Program(
            _alone(teacher, design, Member(network, History({}, ""))), double=double
        ).flash_bytes

    widths = [
        bisect_right(range(1, WIDEST + 1), max_bytes, key=partial(size, kind)) for kind in kinds
    ]
    if not any(widths):
        least = min(size(kind, 1) for kind in kinds)
        raise CeptronError(
            f"A network for these columns needs at least {least:,} bytes. "
            f"Allow more than {max_bytes:,}."
        )
    return [shaped(kind, width) for kind, width in zip(kinds, widths, strict=True) if width]


def _teach(
    teacher: Model, lessons: Table, designs: list[Design], seed: int, watch: loop.Watch
) -> Model:
    """Each design gets a short trial, and the one that follows the teacher best is trained
    in full.
    """
    wanted = FUNCTIONS[teacher.target.activation](
        predict.calibrated(teacher.calibration, predict.scores(teacher, lessons))
    )
    fitted, test = np.split(np.arange(lessons.n_rows), [-TEST_ROWS])
    epochs = max(TRIAL_SHARE, min(40, 8_000_000 // len(fitted)))

    def train(design: Design, epochs: int) -> Model:
        encoded = EncodedTable(lessons, design.encoder, wanted, None)
        sample = encoded.rows(fitted).sample(256)
        network = starting_network(design, teacher.target, sample, np.random.default_rng(seed))
        design = replace(design, epochs=epochs, batch=128)
        target = _alone(teacher, design, Member(network, History({}, ""))).target
        problem = Problem(
            network, target, encoded.rows(fitted), TrainState(seed), epochs, batch_size=design.batch
        )
        solver = MemberAdam(schedule="cosine", decay=design.decay, curve_pace=design.curve_pace)
        outcome = attempt(solver, problem, loop.Stopping(epochs), encoded.rows(test), watch)
        return _alone(teacher, design, replace(best_attempt([outcome])[0], state=None))

    watch.observer.expect(len(designs) + 1 if len(designs) > 1 else 1)
    if len(designs) > 1:
        trials = run_all(
            [partial(train, design, epochs // TRIAL_SHARE) for design in designs], None
        )
        designs = [designs[np.argmin([trial.curves()["validation_loss"][-1] for trial in trials])]]
    return train(designs[0], epochs)


def _cost(
    teacher: Model, student: Model, lessons: Table, test: np.ndarray, held: Data | None
) -> Distillation:
    task, known = teacher.target.labels.task, teacher.record.score
    theirs, ours = (predict.estimates(model, lessons, test) for model in (teacher, student))
    answers = (
        theirs.argmax(axis=1)
        if task == "classes"
        else (theirs > 0.5) * 1.0
        if task == "tags"
        else theirs
    )
    difference = scoring.mean_error(task, ours, answers)
    error = original = None
    method = "as estimated from the original's own score; labelled new rows would measure it"
    if held is not None:
        method, values = f"on {len(held.rows):,} validation rows", held.used(held.values)
        error, original = (
            scoring.mean_error(task, predict.estimates(model, held.table, held.rows), values)
            for model in (student, teacher)
        )
    elif known and task == "numbers":  # the two kinds of miss are taken as independent
        error, original = float(np.hypot(known.error, difference)), known.error
    # made-up rows are harder than real ones, so only the ratio of the expected errors carries over.
    elif known:
        if task == "classes":
            expected = [
                1 - theirs[np.arange(len(test)), own.argmax(axis=1)].mean()
                for own in (ours, theirs)
            ]
        else:
            expected = [np.abs((own > 0.5) - theirs).mean() for own in (ours, theirs)]
        ratio = (expected[0] + FLOOR) / (expected[1] + FLOOR)
        error, original = min(float((known.error + FLOOR) * ratio - FLOOR), 1.0), known.error
    size, before = Program(student).flash_bytes, Program(teacher).flash_bytes
    return Distillation(
        size,
        before,
        "RMSE" if task == "numbers" else "error rate",
        difference,
        error,
        original,
        method,
    )
