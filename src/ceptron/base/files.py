"""Writing a file so that it is either complete or untouched."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ceptron.base.errors import CeptronError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` only when the block ends without an error."""
    final = Path(os.path.realpath(path))  # write through a link instead of replacing it
    temporary = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        if final.exists() and not final.is_file():
            raise OSError(0, "it is a folder or a device")
        with open(temporary, "xb") as file:
            if final.exists():  # first, or a private file's content could be read meanwhile
                shutil.copymode(final, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, final)
    except OSError as error:
        raise CeptronError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Any earlier file of that name is unchanged. "
            "Check the folder, its permissions and its free space."
        ) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def check_outputs(outputs: Sequence[PathLike | None], inputs: Sequence[PathLike]) -> None:
    """Before any work: each output can be written, and replaces no input and no other output."""
    others = list(inputs)
    for path in filter(None, outputs):
        for other in others:
            linked = (
                os.path.exists(path) and os.path.exists(other) and os.path.samefile(path, other)
            )
            if linked or os.path.realpath(path) == os.path.realpath(other) or _among(path, other):
                raise CeptronError(
                    f"The output {path} would replace {other}, which this command uses. "
                    "Name another."
                )
        others.append(path)
        try:
            if os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK)):
                raise OSError(0, "it is a folder, a device or read-only")
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
        except OSError as error:
            raise CeptronError(
                f"Cannot write {path}: {error.strerror}. Name a file in a writable folder."
            ) from error


def _among(path: PathLike, folder: PathLike) -> bool:
    """Whether `path` is one of the files of measurements in `folder`."""
    file = Path(path).resolve()
    inside = os.path.isdir(folder) and file.is_relative_to(Path(folder).resolve())
    return inside and file.is_file() and file.suffix not in (".ceptron", ".html")


def read_bytes(path: PathLike, most: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError as error:
        raise CeptronError(
            f"Cannot read {path}: {error.strerror}. Check the name and the folder."
        ) from error
