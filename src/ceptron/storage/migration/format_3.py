"""From format 3, whose score told its split only in words, to format 4."""

from ceptron.storage.container import Container

LATER_ROWS = ("forward in time", "on later rows")


def from_format_3(old: Container) -> Container:
    record = old.tree["model"]["record"]
    record.pop("repeat_share", None)  # a verdict looks for near copies itself
    if score := record.get("score"):
        timed = any(words in score["method"] for words in LATER_ROWS)
        for own in (score, *score.get("targets", {}).values()):
            own["split"] = "time" if timed else "groups" if score.get("n_groups") else "random"
    return Container(4, old.tree, old.arrays)
