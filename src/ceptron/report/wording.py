"""Putting what was written for programmers in the words of the page's reader."""

import re

from ceptron.base.losses import LOSS_ARGUMENTS
from ceptron.model.model import Model
from ceptron.model.record import Plain
from ceptron.training.settings import Settings

TERMS = {"R2": "R²", "T2": "T²"}
IN_PYTHON = re.compile(r" \((in Python(?:[^()]|\([^()]*\))*|[^()]* in Python)\)")
BESIDE_FLAG = re.compile(r"\w+=True,? or (--[\w-]+),?")
# Quoted text is the user's, and stays as it is.
ARGUMENT = re.compile(
    r"(?<![\w'-])(time_limit|max_iter|learning_rate_init|preprocessing(?==))(?:='?(\w+)'?)?"
)
UNSPOKEN = {"random_state", "n_jobs", "verbose", "warm_start"}  # they do not shape the model
# The defaults that `Settings` holds as None.
USUAL = {"n_init": 1, "keep_suspects": False} | {
    name: one.default for name, one in LOSS_ARGUMENTS.items()
}


def plain_notice(text: str) -> str:
    """A notice tells both kinds of user what to do, and a model keeps it as it was written."""

    def flag(match: re.Match[str]) -> str:
        return " ".join(filter(None, ["--" + match[1].replace("_", "-"), match[2]]))

    return ARGUMENT.sub(flag, BESIDE_FLAG.sub(r"\1", IN_PYTHON.sub("", text)))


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
