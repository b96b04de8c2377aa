"""Reading text and dates in a forked process, where polars would wait for ever on threads that the
fork left behind.

There, such columns go to a fresh interpreter, which runs this file.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from functools import wraps
from subprocess import PIPE, Popen
from typing import Any, TypeVar, cast

import polars as pl

Function = TypeVar("Function", bound=Callable[..., Any])


class _Deputy:
    def __init__(self) -> None:
        self.process: Any = None
        self.lock = threading.Lock()

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        with self.lock:
            if self.process is None:  # it ends when its input closes, with this process
                paths = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
                self.process = Popen(
                    [sys.executable, "-m", __name__], stdin=PIPE, stdout=PIPE, env=paths
                )
            _send((function, arguments), self.process.stdin)
            result, notices = pickle.load(self.process.stdout)
        if isinstance(result, Exception):
            raise result
        if notices:
            arguments[-1][:] = notices
        return result


_deputy: list[_Deputy] = []  # one, once this process is a fork
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _deputy.append(_Deputy()))


def fork_safe(function: Function) -> Function:
    """For a function of one column. A list as its last argument collects notices."""

    @wraps(function)
    def wrapper(*arguments: Any) -> Any:
        if _deputy and _needs_threads(arguments):
            return _deputy[-1].call(wrapper, arguments)
        return function(*arguments)

    return cast(Function, wrapper)


def _needs_threads(arguments: tuple[Any, ...]) -> bool:
    """Numbers that stay numbers are only passed along."""
    if len(arguments) == 1 or getattr(arguments[0], "kind", "number") != "number":
        return True
    return any(isinstance(one, pl.Series) and not one.dtype.is_numeric() for one in arguments)


def _send(message: Any, pipe: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = function(*arguments)
        except Exception as error:
            result = error
        _send(
            (result, arguments[-1] if isinstance(arguments[-1], list) else None), sys.stdout.buffer
        )


if __name__ == "__main__":
    _serve()
