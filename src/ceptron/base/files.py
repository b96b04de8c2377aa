"""Writing a file so that it is either complete or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ceptron.base.errors import CeptronError
from ceptron.base.remedies import Remedy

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
            "Any earlier file of that name is unchanged.",
            Remedy("Check the folder, its permissions and its free space."),
            "cannot write",
            path=str(path),
        ) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def read_bytes(path: PathLike, most: int = -1) -> bytes:
    """Read a file, or its first `most` bytes, with a message for the user if that fails."""
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError as error:
        text = f"Cannot read {path}: {error.strerror}."
        remedy = Remedy("Check the name and the folder.")
        raise CeptronError(text, remedy, "cannot read", path=str(path)) from error
