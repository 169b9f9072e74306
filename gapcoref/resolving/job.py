"""The work of `gapcoref resolve`: records in, results out."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from data_prep.atomic import atomic_path
from data_prep.errors import InputError, warn
from data_prep.progress import progress_bar
from gapcoref.manifest import read_manifest
from gapcoref.resolving import display
from gapcoref.resolving.passages import Passage, passage_of
from gapcoref.resolving.records import STANDARD_INPUT_NAME, Record, encoding_of, list_files, read_records
from gapcoref.resolving.rejects import Rejects, default_rejects_path, json_line
from gapcoref.resolving.resolver import load
from gapcoref.resolving.results import Resolution

_ARGUMENT = "TEXT"


@dataclass(frozen=True)
class ResolveJob:
    model: str
    scheme: Any
    max_characters: int
    input_format: str | None
    text_field: str | None
    out: Path | None
    rejects: Path | None
    as_json: bool | None
    """None leaves it to where the output goes."""
    rewrite: bool
    threshold: float

    def run(self, given: str | Sequence[Path]) -> None:
        read_manifest(self.model)
        rejects_path = self.rejects or default_rejects_path(self.out)
        if self.out and self.out.resolve() == rejects_path.resolve():
            raise InputError("--rejects and --out must be two files", self.out)
        records: Iterable[Record]
        if isinstance(given, str):
            records, several = [Record(_ARGUMENT, None, given)], False
        else:
            paths = list_files(given, filter(None, (self.out, rejects_path)))
            several = len(given) > 1 or given[0].is_dir()
            records = chain.from_iterable(
                read_records(path, kind=self.input_format, max_characters=self.max_characters)
                for path in paths
            )
        with ExitStack() as files:
            rejects, output = Rejects(rejects_path, files), sys.stdout.buffer
            if self.out and str(self.out) != "-":
                output = files.enter_context(files.enter_context(atomic_path(self.out)).open("wb"))
            written = self._write_all(self._accepted(records, rejects, several), output, several)
        if rejects.count:
            raise InputError(rejects.summary(written))
        if (self.rejects or self.out) and rejects_path.is_file() and _holds_rejects(rejects_path):
            rejects_path.unlink()

    def _accepted(
        self, records: Iterable[Record], rejects: Rejects, several: bool
    ) -> Iterator[tuple[Record, Passage]]:
        replaced = {"clusters", *["rewritten", "edits"] * self.rewrite}
        if self.text_field not in (None, "text"):
            replaced.add("text")
        for record in records:
            value = record.value
            try:
                if isinstance(value, InputError):
                    raise value
                if isinstance(value, dict):
                    passage = passage_of(value, self.max_characters, text_field=self.text_field)
                else:
                    is_a_file = several or record.source not in (_ARGUMENT, STANDARD_INPUT_NAME)
                    value = {"id": record.source, "text": value} if is_a_file else value
                    passage = passage_of(value, self.max_characters)
            except InputError as error:
                is_a_line = bool(record.line) and (error.path is None)
                if not (several or is_a_line):
                    raise InputError(error.cause, record.source, record.line) from None
                rejects.add(record, error.cause)
                continue
            for name in sorted(replaced & passage.fields.keys()) if record.line else ():
                warn(f'{record.source}, line {record.line}: the output replaces the field "{name}"')
                replaced.remove(name)
            yield record, passage

    def _write_all(self, accepted: Iterator[tuple[Record, Passage]], output: BinaryIO, several: bool) -> int:
        # The model is loaded only once there is work for it, so that bad input is refused at once.
        if (first := next(accepted, None)) is None:
            return 0
        resolver = load(self.model, scheme=self.scheme, max_characters=self.max_characters)
        terminal = self.out is None and sys.stdout.isatty()
        is_batch, waiting, count = several or first[0].line is not None, deque[Record](), 0

        def passages() -> Iterator[Any]:
            for record, passage in chain([first], accepted):
                waiting.append(record)
                yield passage

        with progress_bar("Resolving", None, unit="text") as bar:
            for result in resolver.resolve_many(passages()):
                output.write(self._rendered(waiting.popleft(), result, is_batch=is_batch, terminal=terminal))
                output.flush()
                count += 1
                if is_batch and not terminal:
                    bar.update()
        return count

    def _rendered(self, record: Record, result: Resolution, *, is_batch: bool, terminal: bool) -> bytes:
        named_json = self.out is not None and self.out.suffix.lower() in (".json", ".jsonl", ".ndjson")
        default_json = named_json or (not terminal and (is_batch or not self.rewrite))
        if default_json if self.as_json is None else self.as_json:
            return json_line(result.to_json(rewrite=self.rewrite, threshold=self.threshold))
        if self.rewrite and not terminal and not is_batch and record.source != _ARGUMENT:
            mark, codec = encoding_of(record)
            return mark + result.rewrite(threshold=self.threshold).encode(codec, "replace")
        if self.rewrite:
            text = result.rewrite(threshold=self.threshold)
            text = display.without_controls(text).removesuffix("\n") if terminal else text
        else:
            colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
            text = display.for_terminal(result.text, result.clusters, colour=colour)
        if is_batch:
            name = result.fields.get("id", f"{record.source}, line {record.line}")
            text = f"==> {display.without_controls(str(name))} <==\n{text}\n"
        return f"{text}\n".encode(sys.stdout.encoding if terminal else "utf-8", "backslashreplace")


def _holds_rejects(path: Path) -> bool:
    """An earlier run's rejects would mislead after a clean one; any other file is the user's own."""
    with path.open("rb") as file:
        line = file.readline(10_000)
    return line.startswith(b'{"file": ') and b', "cause": ' in line
