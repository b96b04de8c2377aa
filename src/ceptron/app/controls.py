"""A control for each flag, and the way back from what was chosen to a command's arguments."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import click
from werkzeug.datastructures import MultiDict

from ceptron.app.labels import HELP, LABELS, ONE_COLUMN, OPTIONS, READING, SEVERAL_COLUMNS
from ceptron.base.errors import CeptronError, shorten
from ceptron.cli.options import Flags
from ceptron.cli.predict import predict
from ceptron.cli.train import train
from ceptron.report.wording import plain_notice

Choices: TypeAlias = dict[str, list[str]]  # by the flag's name, without those that were left empty

FLAGS = {
    str(flag.name): flag
    for flag in (*predict.params, *train.params)
    if isinstance(flag, click.Option) and flag.name in LABELS
}
SPELLINGS = {word: name for name, flag in FLAGS.items() for word in flag.opts + flag.secondary_opts}
# A flag and the next word, or an estimator's argument at the start of an error.
MENTION = re.compile(rf"(?<![\w'-])(--[a-z-]+)(?: N\b)?( [a-z]+\b)?|^({'|'.join(FLAGS)})(?= must )")
SUGGESTED = {
    "missing": re.compile(r"--missing (\S+) \(|holds '([^']+)', which is no"),
    "not_missing": re.compile(r"--not-missing (\S+) \("),
}
# The list of targets says the first already, and the second is over when the notes are shown.
NEEDLESS = ("The target is the last column", "Compiling the kernels")
MOST_OPTIONS = 1000
SEED = {"random_state": ["0"]}  # so that a run can be repeated, and two can be compared


class Control(NamedTuple):
    name: str
    label: str
    help: str
    kind: Literal["select", "ticks", "text"]
    options: Mapping[str, str]  # their values and their words
    values: Sequence[str]
    open: bool  # whether a value may be typed beside its ticks


class Doubt(NamedTuple):
    text: str
    fatal: bool
    controls: list[Control]  # that settle it


@dataclass
class Form:
    """The controls of one page. Each is handed out once: under its doubt, or in its usual place."""

    choices: Choices
    columns: Sequence[str] = ()
    files: Sequence[str] = ()
    _placed: set[str] = field(default_factory=set)

    def take(self, names: Iterable[str], message: str = "") -> list[Control]:
        free = [name for name in dict.fromkeys(names) if name not in self._placed]
        self._placed.update(free)
        return [self._control(name, message) for name in free]

    def doubts(self, error: str, notes: Iterable[str], among: Mapping[str, str]) -> list[Doubt]:
        """With the controls, `among` these, that each message names."""
        messages = worth_showing([error, *notes])
        doubts = []
        for text in messages:
            named = [SPELLINGS.get(found[1], found[3]) for found in MENTION.finditer(text)]
            own = [name for name in named if name in among]
            controls = self.take(own, " ".join(messages))
            doubts.append(Doubt(text, text == error, controls))
        return doubts

    def _control(self, name: str, message: str) -> Control:
        flag, values = FLAGS[name], self.choices.get(name, [])
        options = self._options(name, message)
        kind: Literal["select", "ticks", "text"] = "text"
        if flag.multiple and name != "targets":
            kind = "ticks"
        elif options:
            kind, options = "select", {"": _unstated(name)} | options
        options |= {value: value for value in values if value not in options}
        text = HELP.get(name, re.sub(r" ?\[default: (.*)\]", r" By default, \1.", flag.help or ""))
        complete = name in SEVERAL_COLUMNS and 0 < len(self.columns) <= MOST_OPTIONS
        return Control(name, LABELS[name], spoken(text), kind, options, values, not complete)

    def _options(self, name: str, message: str) -> dict[str, str]:
        if name in (*ONE_COLUMN, *SEVERAL_COLUMNS):
            named = [one for one in self.columns if repr(one) in message]
            listed = named if name in SEVERAL_COLUMNS and named else _ends(self.columns)
            return {column: shorten(column) for column in listed}
        if name == "join":  # a file that a message names is the likeliest
            files = sorted(self.files, key=lambda file: file.rpartition("/")[2] not in message)
            return {"": "None"} | {file: file for file in files[:MOST_OPTIONS]}
        if name in SUGGESTED:
            words = [found[found.lastindex or 0] for found in SUGGESTED[name].finditer(message)]
            return {word: word for word in words}
        return _listed(name)


def _listed(name: str) -> dict[str, str]:
    flag = FLAGS[name]
    if flag.is_flag and name not in OPTIONS:
        return {"yes": "Yes", "no": "No"} if flag.secondary_opts else {"": "No", "yes": "Yes"}
    return dict(OPTIONS.get(name, {}))


def _unstated(name: str) -> str:
    if name == "targets":
        return "The last column"
    return "None" if name in ONE_COLUMN else "Automatic"


def _ends(columns: Sequence[str]) -> Sequence[str]:
    half = MOST_OPTIONS // 2
    return columns if len(columns) <= MOST_OPTIONS else [*columns[:half], *columns[-half:]]


def worth_showing(notes: Iterable[str]) -> list[str]:
    texts = dict.fromkeys(note.removeprefix("Notice: ") for note in notes if note)
    return [text for text in texts if not text.startswith(NEEDLESS)]


def spoken(message: str) -> str:
    """With the controls' labels in place of flags."""

    def label(found: re.Match[str]) -> str:
        name = SPELLINGS.get(found[1], found[3])
        if name is None:
            return found[0]
        flag, options, after = FLAGS[name], _listed(name), found[2] or ""
        if found[1] and flag.secondary_opts:
            value = options["yes" if found[1] in flag.opts else "no"]
        elif after and not flag.is_flag and after[1:] in options:
            value, after = options[after[1:]], ""
        else:
            return f"“{LABELS[name]}”{after}"
        return f"“{LABELS[name]}: {value.lower()}”{after}"

    return MENTION.sub(label, plain_notice(message))


def in_words(choices: Choices) -> str:
    """What tells a run from others of the same data."""
    return "; ".join(
        f"{LABELS[name]}: {', '.join(_listed(name).get(value, value) for value in values)}"
        for name, values in choices.items()
        if name != "targets" and SEED.get(name) != values
    )


def chosen(form: MultiDict[str, str], among: Iterable[str]) -> Choices:
    values = {name: list(dict.fromkeys(filter(None, form.getlist(name)))) for name in among}
    return {name: own for name, own in values.items() if own}


def of_reading(choices: Choices) -> Choices:
    return {name: values for name, values in choices.items() if name in READING}


def flag_words(choices: Choices) -> list[str]:
    words = []
    for name, values in choices.items():
        flag = FLAGS[name]
        for value in values:
            if flag.is_flag:
                words += (flag.opts if value == "yes" else flag.secondary_opts)[:1]
            else:
                words += [flag.opts[0], value.replace("\0", "")]
    return words


def parsed(command: click.Command, words: Sequence[str]) -> Flags:
    """The values of the controls' flags, as the command itself would get them."""
    try:
        flags = command.make_context(command.name, list(words)).params
    except click.BadParameter as error:
        name = error.param and error.param.opts[0]
        raise CeptronError(f"{name}: {error.message}") from error
    return {name: value for name, value in flags.items() if name in FLAGS}
