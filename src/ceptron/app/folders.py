"""Numbered folders, each with a record of what it holds."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from ceptron.base.errors import CeptronError
from ceptron.base.files import atomic_write

Record = TypeVar("Record")
LAST = ".last"  # ends the name of a file beside the parent
_COUNTING = threading.Lock()


def numbers_in(parent: Path) -> list[int]:
    """The newest first."""
    return sorted((int(one.name) for one in parent.glob("*") if one.name.isdecimal()), reverse=True)


@contextmanager
def new_folder(parent: Path) -> Iterator[Path]:
    """With a number that none has had before. It is removed again if the block fails."""
    for number in count(_last_number(parent) + 1):
        with suppress(FileExistsError):  # another request was quicker
            (folder := parent / str(number)).mkdir(parents=True)
            break
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder)
        raise
    _remember_last_number(parent)  # since its user may remove it by hand


def remove_folder(folder: Path) -> None:
    """Its number stays taken, or a page that is still open would act on its successor."""
    with suppress(CeptronError):  # a full disk is no reason to refuse
        _remember_last_number(folder.parent)
    shutil.rmtree(folder)


def _last_number(parent: Path) -> int:
    return max([read_record(parent.with_suffix(LAST), int) or 0, *numbers_in(parent)])


def _remember_last_number(parent: Path) -> None:
    with _COUNTING:
        write_record(parent.with_suffix(LAST), _last_number(parent))


def write_record(path: Path, record: object) -> None:
    with atomic_write(path) as file:
        file.write(msgspec.json.encode(record))


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """None if it is absent or damaged, so that one such folder does not hide the others."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None


@contextmanager
def keeping(name: str) -> Iterator[None]:
    """Explain a failure to write that file."""
    try:
        yield
    except FileExistsError:
        raise CeptronError(f"Two files are called {name!r}. Rename one.") from None
    except (OSError, ValueError) as error:
        raise CeptronError(
            f"Cannot keep {name!r}: {getattr(error, 'strerror', error)}. Check its name, and the "
            "free space in the work folder."
        ) from error
