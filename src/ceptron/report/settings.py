"""The settings of a fit, in the words of the page's reader."""

from ceptron.base.losses import LOSS_ARGUMENTS
from ceptron.model.model import Model
from ceptron.model.record import Plain
from ceptron.training.settings import Settings

UNSPOKEN = {"random_state", "n_jobs", "verbose", "warm_start"}  # they do not shape the model
# The defaults that `Settings` holds as None.
USUAL = {"n_init": 1, "keep_suspects": False} | {
    name: one.default for name, one in LOSS_ARGUMENTS.items()
}


def plain_settings(model: Model) -> str:
    """List the settings that are not the defaults, in plain words."""
    changed = [
        f"{name.replace('_', ' ')}: {_plain(value)}"
        for name, value in model.record.given.items()
        if name not in UNSPOKEN
        and value not in ("auto", USUAL.get(name, getattr(Settings, name, None)))
    ]
    return "; ".join(changed) + ". The rest are the defaults." if changed else "The defaults."


def _plain(setting: Plain) -> str:
    match setting:
        case {"object": name, "settings": own}:
            values = [f"{key.replace('_', ' ')} {_plain(value)}" for key, value in own.items()]
            return f"{name} ({', '.join(values)})" if values else name
        case {"pairs": pairs}:
            return ", ".join(f"{key} {_plain(value)}" for key, value in pairs)
        case [*items]:
            return ", ".join(map(_plain, items)) or "none"
        case bool():
            return "yes" if setting else "no"
    return "none" if setting is None else str(setting).replace("_", " ")
