"""Settings in the app's words: as the labels of its controls."""

from typing import Any

from ceptron.workflow.settings import SETTINGS, Setting, own_name
from ceptron.workflow.values import as_text, listed


def as_control(name: str, advised: tuple[Any, ...] | None) -> str:
    """Word a setting as its control, such as “Dates: day first” or “Dates: month first”."""
    if (setting := SETTINGS.get(own_name(name))) is None:
        return f"“{name.replace('_', ' ')}”"
    options = {text: label.lower() for text, label in setting.kind.choices.items()}
    values = (", ".join(options.get(one, one) for one in texts(setting, v)) for v in advised or ())
    return " or ".join(f"“{setting.label}: {value}”" for value in values) or f"“{setting.label}”"


def texts(setting: Setting, value: Any) -> list[str]:
    """Spell a value as the setting's control would send it."""
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    return list(map(as_text, listed(value) if setting.kind.several else [value]))
