"""What the page calls each flag and its values. The flags' own help is shown below them."""

from ceptron.base.activations import OUTPUT_ACTIVATIONS
from ceptron.base.losses import LOSSES
from ceptron.io.formats import FORMATS
from ceptron.training.plain_values import SOLVERS

READING = {
    "join": "Second file",
    "on": "Key column",
    "recording": "Recording column",
    "transpose": "Samples are",
    "missing": "Values that mean blank",
    "not_missing": "Words that are no blanks",
    "categorical": "Read as categories",
    "numeric": "Read as numbers",
    "format": "Format",
    "encoding": "Encoding",
    "sheet": "Sheet",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "dates": "Dates",
    "skip": "Rows above the header",
    "header": "Header",
    "header_rows": "Rows of the header",
    "units": "Row of units",
    "footer": "Rows at the end",
    "skip_bad_lines": "Leave out bad lines",
    "keep_case": "Letter case",
}
MAIN = {
    "targets": "Target",
    "group": "Group",
    "time": "Time",
    "ignore": "Ignored columns",
    "effort": "Effort",
}
SETTINGS = {
    "task": "Kind of target",
    "weight": "Weight",
    "keep": "Columns to keep",
    "class_weight": "Class weights",
    "bounds": "Bounds",
    "window": "Window",
    "step": "Step",
    "keep_suspects": "Keep suspect rows",
    "time_limit": "Time limit",
    "random_state": "Seed",
    "preprocessing": "Preprocessing",
    "solver": "Solver",
    "solver_option": "Solver options",
    "hidden_layer_sizes": "Hidden layers",
    "activation": "Activation",
    "output_activation": "Output activation",
    "loss": "Loss",
    "quantile": "Quantile",
    "alpha": "Penalty",
    "dropout": "Dropout",
    "batch_size": "Batch size",
    "learning_rate_init": "Learning rate",
    "max_iter": "Epochs",
    "tol": "Tolerance",
    "early_stopping": "Early stopping",
    "validation_fraction": "Share held out",
    "n_iter_no_change": "Patience",
    "n_members": "Networks",
    "n_init": "Random starts",
    "calibration": "Calibration",
    "n_jobs": "Threads",
}
ANSWERS = {"coverage": "Coverage", "per_class": "Vouch for each class"}
LABELS = READING | MAIN | SETTINGS | ANSWERS

# Where the flag's help speaks of typing.
HELP = {
    "targets": "The column to predict.",
    "ignore": "Such as those that are not known when you predict.",
    "effort": "Fast has a little more error, and takes a third of the time.",
    "join": "More columns for the same samples, such as the target.",
    "on": "The column of the second file that names the samples.",
    "quantile": "The level of a quantile loss.",
    "coverage": "The share of true values that the sets or intervals should hold.",
    **dict.fromkeys(("format", "solver", "loss", "output_activation", "decimal", "dates"), ""),
}

# The empty value leaves the flag out. "yes" and "no" are the two forms of a switch.
OPTIONS: dict[str, dict[str, str]] = {
    "format": {name: name for name in FORMATS},
    "decimal": {".": "Point", ",": "Comma"},
    "dates": {"dmy": "Day first", "mdy": "Month first"},
    "transpose": {"no": "In rows", "yes": "In columns"},
    "keep_case": {"yes": "Matters", "no": "Does not matter"},
    "effort": {"": "Balanced", "fast": "Fast"},
    "task": {"classification": "Classes", "regression": "Amounts"},
    "solver": {name: name for name in SOLVERS},
    "loss": {name: name.replace("_", " ") for name in LOSSES},
    "output_activation": {name: name for name in OUTPUT_ACTIVATIONS},
    "coverage": {"": "None", "0.8": "80%", "0.9": "90%", "0.95": "95%", "0.99": "99%"},
}
ONE_COLUMN = ("targets", "group", "time", "weight", "recording")
SEVERAL_COLUMNS = ("ignore", "keep", "categorical", "numeric")
