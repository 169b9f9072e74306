"""Writes that either happen whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gapcoref.data_prep.errors import InputError


def _sibling(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.{suffix}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write, which replaces `path` if the block ends well."""
    if path.is_dir():
        raise InputError("this is a folder; name a file to write", path)
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device, such as /dev/stdout, must be written and not replaced.
        return
    path = path.resolve()
    partial = _sibling(path, "partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
    except OSError as error:
        raise InputError(f"cannot write here: {error.strerror}", path) from error
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yields an empty folder to fill, which replaces the folder `path` if the block ends well."""
    if path.exists() and not path.is_dir():
        raise InputError("this is a file; name a folder to write", path)
    path = path.resolve()
    partial, replaced = _sibling(path, "partial"), _sibling(path, "replaced")
    try:
        partial.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot write here: {error.strerror}", path) from error
    try:
        yield partial
        if path.exists():
            path.rename(replaced)
        partial.rename(path)
        shutil.rmtree(replaced, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
