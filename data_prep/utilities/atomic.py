"""Writes files and folders so that each appears whole or not at all."""

import errno
import glob
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gapcoref.data_prep.utilities.errors import DiskFullError, GapcorefError, InputError

_NO_ROOM = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk is full: your quota is used up",
    errno.EFBIG: "the disk is full, or allows no file this large",
}
_QUOTED_ERRNO = re.compile(r"\berrno[ =]+(\d+)", re.IGNORECASE)
_LONGEST_NAME = 100


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write, which replaces `path` if the block ends well."""
    if path.is_dir():
        raise InputError("this is a folder; name a file to write", path)
    if path.exists() and not path.is_file():
        with reporting_full_disk(path):
            yield path  # A pipe or a device, such as /dev/stdout, must be written and not replaced.
        return
    path = path.resolve()
    with _partial(path, Path.touch) as partial:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yields an empty folder to fill, which replaces the folder `path` if the block ends well."""
    if path.exists() and not path.is_dir():
        raise InputError("this is a file; name a folder to write", path)
    path = path.resolve()
    replaced = _sibling(path, "replaced")
    with _partial(path, Path.mkdir) as partial:
        yield partial
        try:
            if path.exists():
                path.rename(replaced)
            partial.rename(path)
        finally:
            if replaced.exists() and not path.exists():
                replaced.rename(path)
        _remove(replaced)


def remove_partials(folder: Path, *, of: str | None = None) -> None:
    """Removes what killed writers left in `folder`: all of it, or what was to be named `of`.

    A live writer's file looks the same, so the caller must be the only one who writes there.
    """
    name = "*" if of is None else glob.escape(of[:_LONGEST_NAME])
    for partial in folder.glob(f".{name}.{'[0-9a-f]' * 8}.partial"):
        _remove(partial)


@contextmanager
def reporting_full_disk(target: Path | str) -> Iterator[None]:
    """Turns any library's report of a full disk into a DiskFullError that names `target`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, GapcorefError) or not (full := _disk_full(error, target)):
            raise
        raise full from error


def _disk_full(error: BaseException, target: Path | str) -> DiskFullError | None:
    """Finds a full disk among the errors. h5py and `copytree` give its number only in their message."""
    number = getattr(error, "errno", None)
    if number is None and (quoted := _QUOTED_ERRNO.search(str(error))):
        number = int(quoted[1])
    if number in _NO_ROOM:
        return DiskFullError(number, _NO_ROOM[number], os.fspath(target))
    return _disk_full(error.__context__, target) if error.__context__ else None


@contextmanager
def _partial(path: Path, create: Callable[[Path], None]) -> Iterator[Path]:
    partial = _sibling(path, "partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        create(partial)
    except OSError as error:
        raise _disk_full(error, path) or InputError(f"cannot write here: {error.strerror}", path) from error
    try:
        with reporting_full_disk(path):
            yield partial
    except DiskFullError as error:
        if Path(error.filename).is_relative_to(partial):  # From an atomic write inside this one.
            error.filename = str(path)
        raise
    finally:
        _remove(partial)


def _sibling(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name[:_LONGEST_NAME]}.{uuid.uuid4().hex[:8]}.{suffix}")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
