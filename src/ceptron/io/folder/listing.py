"""The files of data in a folder, and any list of their classes that came with them."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ceptron.base.errors import Notice, about, listing
from ceptron.io.options import Log
from ceptron.io.source import parsing

_LITTER = re.compile(r"(?i)\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini")
_NO_DATA = re.compile(r"(?i)(read.?me|licen[cs]e)(\..*)?|.*\.(ceptron|md|pdf|docx?|html|png|jpe?g)")
_ABOUT = (("meta", "device.csv"), ("meta", "time.csv"))  # what phyphox saves beside the readings
MANIFEST = ".labels"  # the ending of Edge Impulse's list of files


def files_in(path: Path, log: Log) -> list[Path]:
    """List a folder's files of data, in the order that a person would: s2 before s10."""
    if not path.is_dir():
        return [path]
    join = log.options.join
    joined = Path(join).resolve() if isinstance(join, str | os.PathLike) else None
    found, passed = [], []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _LITTER.fullmatch(name)]
        for file in (Path(folder, name) for name in names if not _LITTER.fullmatch(name)):
            if _NO_DATA.fullmatch(file.name) or file.parts[-2:] in _ABOUT:
                passed.append(file.name)
            elif not joined or Path(os.path.realpath(file)) != joined:
                found.append(file)
    if passed:
        text = f"Passed over {listing(sorted(set(passed)))} in {path}."
        log.tell(Notice("other files", text, facts={"files": sorted(passed)}))
    return sorted(found, key=lambda file: [_natural(part) for part in file.parts])


def _natural(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name


def listed_classes(manifests: Sequence[Path], files: Sequence[Path]) -> list[str | None]:
    """Give each file the class that a list beside it or above it states, if any does."""
    classes = {}
    for manifest in manifests:
        with about(manifest.name), parsing("a list of files and their labels"):
            for entry in json.loads(manifest.read_bytes())["files"]:
                label = entry.get("label") or {}
                if label.get("type", "label") == "label" and "label" in label:
                    classes[os.path.abspath(manifest.parent / entry["path"])] = str(label["label"])
    return [classes.get(os.path.abspath(file)) if classes else None for file in files]
