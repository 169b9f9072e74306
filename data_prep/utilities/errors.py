"""The errors and the warning that every package shares."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class GapcorefError(Exception):
    """A failure that the user can act on. The command line prints its message and exits with 2."""


class InputError(GapcorefError, ValueError):
    """A file, text or argument that cannot be used."""

    def __init__(self, cause: str, path: str | os.PathLike[str] | None = None, line: int | None = None):
        self.cause, self.path, self.line = cause, path, line
        place = [os.fspath(path)] if path is not None else []
        if line is not None:
            place.append(f"line {line}")
        super().__init__(f"{', '.join(place)}: {cause}" if place else cause)


@contextmanager
def blaming(path: str | os.PathLike[str] | None = None, line: int | None = None) -> Iterator[None]:
    """Gives a file and a line to an InputError that lacks them, so that a parser need not know its file."""
    try:
        yield
    except InputError as error:
        if error.path is not None:
            raise
        raise type(error)(error.cause, path, error.line or line) from None


class SettingError(GapcorefError, ValueError):
    """An unknown experiment, or a setting with a wrong name or value."""


class ModelError(GapcorefError):
    """A model folder or checkpoint that is missing, damaged or too new."""


class DownloadError(GapcorefError):
    """A corpus or an encoder that could not be fetched."""


class DiskFullError(GapcorefError, OSError):
    """A write for which there was no room. It is built as an OSError is: number, cause, file."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


class GapcorefWarning(UserWarning):
    """Input that was used, but perhaps not as its author expects."""


def warn(message: str) -> None:
    warnings.warn(message, GapcorefWarning, stacklevel=3)


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise GapcorefError(f"{purpose} needs {module}; install it with: pip install 'gapcoref[{extra}]'")
