"""The file that takes a batch's bad records, so that the rest go on."""

from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from gapcoref.data_prep.atomic import atomic_path
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.data_prep.formats.jsonlines import json_line

_WARNINGS_SHOWN = 10


class Reject(NamedTuple):
    file: str
    line: int | None
    cause: str
    record: str | None


def default_rejects_path(out: Path | None) -> Path:
    if out is None or (out.exists() and not out.is_file()):
        return Path("gapcoref.rejects.jsonl")
    return out.with_name(f"{Path(out.name.removesuffix('.gz')).stem}.rejects.jsonl")


def holds_rejects(path: Path) -> bool:
    """An earlier run's rejects would mislead after a clean one; any other file is the user's own."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        line = file.readline(10_000)
    return line.startswith(b'{"file": ') and b', "cause": ' in line


class Rejects:
    """The file is made at the first bad record, and is whole once `files` closes."""

    def __init__(self, path: Path, files: ExitStack):
        self.path, self.count = path, 0
        self._files = files
        self._file: BinaryIO | None = None

    def add(self, reject: Reject) -> None:
        if not self.count:
            try:
                self._file = self._files.enter_context(
                    self._files.enter_context(atomic_path(self.path)).open("wb")
                )
            except InputError as error:
                warn(f"{error}; bad records are listed only here. --rejects names another file")
        self.count += 1
        if self.count <= _WARNINGS_SHOWN or not self._file:
            warn(str(InputError(reject.cause, reject.file, reject.line)))
        if self._file:
            self._file.write(json_line(reject._asdict()).encode())

    def summary(self, accepted: int) -> str:
        where = f"; see {self.path}" if self._file else ""
        return f"rejected {self.count:,} of {self.count + accepted:,} records{where}"
