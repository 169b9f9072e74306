"""Keeps a converted encoder on disk, with a checksum at its end."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gapcoref.data_prep.atomic import atomic_path
from gapcoref.data_prep.errors import InputError, warn

_CHECKSUM_BYTES = 4


def kept_or_made(path: Path, make: Callable[[], bytes]) -> bytes:
    """A missing or damaged file is made again. Two processes may both make it, and either copy will do."""
    with suppress(OSError), path.open("rb") as file:
        size = file.seek(0, 2) - _CHECKSUM_BYTES
        file.seek(0)
        if size > 0 and _checksum(graph := file.read(size)) == file.read():
            return graph
    graph = make()
    try:
        with atomic_path(path) as partial, partial.open("wb") as written:
            written.writelines([graph, _checksum(graph)])
    except (InputError, OSError) as error:
        warn(
            f"the int8 encoder cannot be kept, so every start converts it again ({error}). "
            "Set GAPCOREF_HOME to a folder that can be written."
        )
    return graph


def _checksum(graph: bytes) -> bytes:
    return zlib.crc32(graph).to_bytes(_CHECKSUM_BYTES, "little")
