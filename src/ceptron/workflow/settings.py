"""The one table of settings. Each is a keyword in Python, a flag, and a control in the app.

It loads no heavy library, since the command's help is made from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from keyword import iskeyword
from typing import Any

from ceptron.base.errors import CeptronError, suggestion
from ceptron.base.losses import LOSS_ARGUMENTS, LOSSES
from ceptron.base.remedies import Remedy, as_keyword, escaped
from ceptron.workflow import values
from ceptron.workflow.values import COLUMN, COLUMNS, LITERAL, NAME, REAL, SWITCH, WHOLE, WORDS, Kind


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    kind: Kind
    help: str
    choices: Mapping[str, str] = field(default_factory=dict)  # a label for each value's text
    off: str = ""  # of a switch that can be turned off, the name that does so

    def read(self, given: Any) -> Any:
        """Turn text into the setting's value. Its range is checked where it is used."""
        try:
            return self.kind.read(given)
        except (ValueError, KeyError, TypeError):
            shown = repr(given) if isinstance(given, str) else f"this {type(given).__name__}"
            rule = f"{{{self.name}}}" + escaped(f" takes {self.kind.expected}, not {shown}.")
            raise CeptronError(Remedy(rule), code="bad setting") from None


Group = dict[str, Setting]
SETTINGS: Group = {}


def _group(*settings: Setting) -> Group:
    SETTINGS.update(group := {one.name: one for one in settings})
    return group


def _one_of(name: str, label: str, names: str, default: str = "") -> Setting:
    choices = {one: one.replace("_", " ") for one in names.split()}
    return Setting(name, label, LITERAL, f"One of {', '.join(choices)}. {default}".strip(), choices)


ROLES = _group(
    Setting("target", "Target", COLUMNS, "The column to predict. By default, the last."),
    Setting(
        "task",
        "Kind of target",
        LITERAL,
        "Either classification or regression. By default, the target's values decide.",
        {"classification": "Classes", "regression": "Amounts"},
    ),
    Setting("ignore", "Ignored columns", COLUMNS, "Such as those not known when you predict."),
    Setting(
        "group", "Group", COLUMN, "Rows that share this value, as repeats do, are never split."
    ),
    Setting("time", "Time", COLUMN, "Validate on later rows. In recordings, it is the clock."),
    Setting("keep", "Columns to keep", COLUMNS, "Use a column that seems only to number the rows."),
    Setting("weight", "Weight", COLUMN, "How much each row counts."),
)
# For rows whose true values are known, in which the two mean a little else.
LABELLED = {
    "target": Setting("target", "Target", COLUMNS, "The true values, if not named as in training."),
    "group": Setting("group", "Group", COLUMN, "Rows that share this value count once."),
}
READING = _group(
    Setting("join", "Second file", values.FILE, "A table with more columns, such as the target."),
    Setting("on", "Key column", NAME, "The column of the second file that names the samples."),
    Setting("recording", "Recording column", COLUMN, "Rows are readings, of the recordings here."),
    Setting(
        "transpose",
        "Samples are",
        SWITCH,
        "Whether samples are columns.",
        {"no": "In rows", "yes": "In columns"},
        off="no_transpose",
    ),
    Setting("missing", "Values that mean blank", WORDS, "A value that is a blank, such as -200."),
    Setting("not_missing", "Words that are no blanks", WORDS, "A category such as NA, no blank."),
    Setting("categorical", "Read as categories", COLUMNS, "Read a column as categories."),
    Setting("numeric", "Read as numbers", COLUMNS, "Read a column as numbers."),
    _one_of("format", "Format", "text excel parquet json mat arff libsvm jcamp spc opus"),
    Setting("encoding", "Encoding", NAME, "Of text that is not UTF-8, UTF-16 or Windows-1252."),
    Setting("sheet", "Sheet", NAME, "Of a workbook, by name or number from 1."),
    Setting("separator", "Separator", Kind("CHAR"), "A character, tab or spaces."),
    Setting(
        "decimal", "Decimal mark", Kind("MARK"), "A point or a comma.", {".": "Point", ",": "Comma"}
    ),
    Setting(
        "dates",
        "Dates",
        Kind("dmy|mdy"),
        "Whether the day or the month comes first.",
        {"dmy": "Day first", "mdy": "Month first"},
    ),
    Setting("skip", "Rows above the header", WHOLE, "Rows above the header to pass over."),
    Setting("header", "Header", SWITCH, "Whether the first row has the names.", off="no_header"),
    Setting("header_rows", "Rows of the header", WHOLE, "The rows that the names take."),
    Setting("units", "Row of units", SWITCH, "Whether units follow the header.", off="no_units"),
    Setting("footer", "Rows at the end", WHOLE, "Rows at the end to leave out."),
    Setting("skip_bad_lines", "Leave out bad lines", SWITCH, "Pass over lines that do not fit."),
    Setting(
        "keep_case",
        "Letter case",
        SWITCH,
        "Whether Yes and yes are different values.",
        {"yes": "Matters", "no": "Does not matter"},
        off="merge_case",
    ),
)
# These are the estimators' arguments.
TRAINING = _group(
    Setting(
        "effort",
        "Effort",
        LITERAL,
        "By default balanced; fast has a little more error, in a third of the time.",
        {"": "Balanced", "fast": "Fast"},
    ),
    Setting("class_weight", "Class weights", values.WEIGHTS, "balanced, or LABEL=WEIGHT,..."),
    Setting("bounds", "Bounds", LITERAL, "LOW,HIGH of a predicted number. An empty end is open."),
    Setting("window", "Window", WHOLE, "Answer from the last N readings of a recording."),
    Setting("step", "Step", WHOLE, "Readings between answers. By default, half a window."),
    Setting("keep_suspects", "Keep suspect rows", SWITCH, "Train on slipped decimal points too."),
    Setting("time_limit", "Time limit", REAL, "Stop training after this many seconds."),
    Setting("seed", "Seed", WHOLE, "Fixes the result."),
    Setting(
        "preprocessing",
        "Preprocessing",
        LITERAL._replace(metavar="STEPS"),
        "auto, none, or steps in order: standard, robust, range, whiten:N, snv, msc, "
        "savgol:WINDOW:ORDER:DERIVATIVE, detrend:ORDER, crop:LOW:HIGH.",
    ),
    _one_of("solver", "Solver", "adam sgd backprop hybrid lbfgs lm bayes", "By default, auto."),
    Setting("solver_option", "Solver options", values.PAIRS, "Its own, such as momentum=0.5."),
    Setting("hidden", "Hidden layers", values.LAYERS, "Such as 4 or 64,32; 0 for a linear model."),
    Setting(
        "activation",
        "Activation",
        LITERAL,
        "relu, tanh, logistic, identity, squareplus or silu; or one per layer.",
    ),
    _one_of("output_activation", "Output activation", "softmax logistic tanh exp identity"),
    _one_of("loss", "Loss", " ".join(LOSSES)),
    *(Setting(name, name.capitalize(), REAL, one.help) for name, one in LOSS_ARGUMENTS.items()),
    Setting("alpha", "Penalty", REAL, "The L2 penalty."),
    Setting("dropout", "Dropout", REAL, "The share of hidden units left out at each step."),
    Setting("batch_size", "Batch size", LITERAL, "Rows per step, or full."),
    Setting("learning_rate_init", "Learning rate", REAL, "The size of a step."),
    Setting("max_iter", "Epochs", WHOLE, "The most epochs."),
    Setting("tol", "Tolerance", REAL, "The least improvement that counts; 0 runs every epoch."),
    Setting(
        "early_stopping",
        "Early stopping",
        SWITCH,
        "Stop when held-out rows stop improving.",
        off="no_early_stopping",
    ),
    Setting("validation_fraction", "Share held out", REAL, "Of the rows, for early stopping."),
    Setting("n_iter_no_change", "Patience", WHOLE, "Epochs to wait for an improvement."),
    Setting("n_members", "Networks", WHOLE, "The size of the ensemble."),
    Setting("n_init", "Random starts", WHOLE, "Random starts, of which the best is kept."),
    Setting(
        "calibration", "Calibration", SWITCH, "Use held-out rows for it.", off="no_calibration"
    ),
    Setting("n_jobs", "Threads", WHOLE, "The threads to use. By default, one for each core."),
)
STREAMING = _group(
    Setting("stream", "Stream", SWITCH, "Read in pieces, as a large file is.", off="no_stream")
)
SELECTING = _group(
    Setting("sizes", "Sizes", values.CANDIDATES, "Hidden layers to try. By default, 0 to 128."),
    Setting("try", "Try", values.PAIRS, "Values of another setting to try, as alpha=0.01,1."),
    Setting("folds", "Folds", WHOLE, "Of the cross-validation. By default, 5."),
    _one_of("rule", "Rule", "least-error parsimony", "The second prefers fewer weights."),
)
COVERING = _group(
    Setting(
        "coverage",
        "Coverage",
        REAL,
        "The share of true values that sets or intervals should hold, such as 0.9.",
        {"": "None", "0.8": "80%", "0.9": "90%", "0.95": "95%", "0.99": "99%"},
    ),
    Setting("per_class", "Vouch for each class", SWITCH, "Put too rare a class in every set."),
)
PREDICTING = COVERING | _group(
    Setting("distances", "Distances", SWITCH, "Add each check's distance, and its limit.")
)
EXPORTING = _group(
    Setting("max_bytes", "Size", values.BYTES, "First distill into this much flash, as 64kB."),
    Setting(
        "unusual",
        "Check for unusual rows",
        SWITCH,
        "Include the check for unusual rows. By default, C and ONNX have it.",
        off="no_unusual",
    ),
)
EXPLAINING = _group(
    Setting("all_classes", "All classes", SWITCH, "A line for every class, not only the predicted.")
)
WATCHING = _group(
    Setting("baud", "Speed", WHOLE, "A serial port's speed. By default, 9600."), READING["encoding"]
)
SEEDING = {"seed": TRAINING["seed"]}
WRITING = _group(
    Setting("overwrite", "Overwrite", SWITCH, "Let an output replace a file of another kind.")
)
FITTING = ROLES | READING | TRAINING | WRITING
FITTING |= _group(Setting("scheduler", "Cluster", Kind("ADDRESS"), "Dask's, as tcp://host:8786."))

# The estimators' names for two settings, which may be used too.
ESTIMATOR_NAMES = {"hidden": "hidden_layer_sizes", "seed": "random_state"}
_SECOND_NAMES = {theirs: ours for ours, theirs in ESTIMATOR_NAMES.items()}
# With the arguments that advice from the layers below names, and that a workflow lacks.
_OWN_NAMES = _SECOND_NAMES | {"groups": "group", "times": "time", "sample_weight": "weight"}
_OWN_NAMES |= {"cv": "folds", "targets": "target"}


def own_name(name: str) -> str:
    """Return the workflow's name for a setting that a remedy names."""
    return _OWN_NAMES.get(name, name)


def as_own_keyword(name: str, advised: tuple[Any, ...] | None) -> str:
    """Word a setting as a keyword of the workflow, such as `seed=0`."""
    return as_keyword(own_name(name) + "_" * iskeyword(name), advised)


def read_settings(job: str, accepted: Group, given: Mapping[str, Any]) -> dict[str, Any]:
    """Read the keywords of a call, and return those that state something, in the table's order."""
    stated = {}
    for keyword, value in given.items():
        name = _SECOND_NAMES.get(keyword, keyword.removesuffix("_"))
        if name not in accepted:
            meant = suggestion(own_name(name), [*accepted, "out"])
            message = f"{job} has no setting {keyword!r}.{meant}"
            raise CeptronError(message, None, "unknown setting", name=keyword)
        if value is not None or name == "preprocessing":  # for which None means no steps
            stated[name] = accepted[name].read(value)
    return {name: stated[name] for name in accepted if name in stated}


def flag(name: str) -> str:
    """Spell a setting's name as a flag of the command."""
    return "--" + name.replace("_", "-")


def flag_words(name: str, value: Any) -> list[str]:
    """Spell a setting and its value as words of the command."""
    setting = SETTINGS.get(name, Setting(name, name, NAME, ""))
    if isinstance(value := setting.read(value), bool):
        return [flag(name)] if value else [flag(setting.off)] if setting.off else []
    return [word for text in setting.kind.spell(value) for word in (flag(name), text)]
