"""Text files, folders, standard input, JSON lines and Parquet are all read as records."""

import codecs
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from gapcoref.batch.options import JobOptions
from gapcoref.data_prep.formats.jsonlines import JSON_START, json_object, json_objects
from gapcoref.data_prep.formats.reading import files_below
from gapcoref.data_prep.formats.turns import is_dialogue
from gapcoref.data_prep.text.mail import LARGEST_MAIL, decode_file, is_saved_mail
from gapcoref.data_prep.utilities.errors import InputError, require_extra, warn
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.data_prep.utilities.text_files import (
    SIZE_LIMIT,
    TEXT_FORMATS,
    TextEncoding,
    decode,
    format_of,
    read_rest,
    suffix_of,
    unpacked,
)

STANDARD_INPUT, STANDARD_INPUT_NAME, ARGUMENT = Path("-"), "standard input", "TEXT"
_JSON = (".jsonl", ".ndjson", ".jsonlines", ".json")
_TABLES = (".csv", ".tsv", ".conll", ".conllu")
_BYTES_A_CHARACTER, _BYTES_AN_ESCAPE, _BYTES_OF_OTHER_FIELDS = 4, 12, 10_000_000
_MOST_BLANK_LINES, _LINES_PASSED_OVER = 100_000, 4
_PARQUET_START = b"PAR1\x15"
_UTF8 = TextEncoding(b"", "utf-8")
_DEEPEST = 100
"""Python can parse a far deeper record, and then fails to write it or to send it to a worker."""


@dataclass(frozen=True)
class InputRecord:
    source: str
    line: int | None
    """A whole file of text has no line."""
    value: Any = None
    """This is the text or the JSON object, or else the InputError that says why there is none."""
    raw: bytes = b""
    encoding: TextEncoding = _UTF8

    @property
    def is_from_file(self) -> bool:
        return self.source not in (ARGUMENT, STANDARD_INPUT_NAME)

    @property
    def name(self) -> str:
        """A record is named by its id, or else by its file and line."""
        if isinstance(self.value, dict) and self.value.get("id") is not None:
            return str(self.value["id"])
        source = self.source if self.is_from_file else "text"
        return source if self.line is None else f"{source}, line {self.line}"

    def is_in_batch(self, options: JobOptions) -> bool:
        return options.several or self.line is not None


def list_files(names: Sequence[Path], rejects: Path | None = None) -> list[Path]:
    """A folder stands for the files below it, without the rejects that an earlier run may have left."""
    left_out, files = rejects and os.path.realpath(rejects), []
    for name in names:
        if name != STANDARD_INPUT and not name.exists():
            raise InputError("no such file or folder", name)
        if not name.is_dir():
            files.append(name)
            continue
        found = [file for file in files_below(name) if os.path.realpath(file) != left_out]
        if tables := [file for file in found if suffix_of(file.name) == ".parquet"]:
            # Spark leaves markers, such as an empty _SUCCESS, beside its Parquet files.
            found = [file for file in found if file.suffix or not file.name.startswith("_")]
            if part := next((part for file in tables for part in file.parent.parts if "=" in part), None):
                warn(f"{name}: a folder's name, such as {part}, does not become a column")
        files += (
            known := [file for file in found if suffix_of(file.name) in (*_JSON, *TEXT_FORMATS, ".parquet")]
        )
        if not known:
            raise InputError("there is no text, JSON lines or Parquet file in this folder", name)
        if others := sorted(set(found) - set(known)):
            names_of_others = listed(file.name for file in others)
            warn(f"{name}: passed over {names_of_others}; name a file to have it read as text")
    return files


def is_parquet(path: Path, kind: str | None) -> bool:
    if kind or suffix_of(path.name) == ".parquet":
        return kind in (None, "parquet")
    with suppress(OSError):
        if path != STANDARD_INPUT and path.is_file():
            with path.open("rb") as file:
                return file.read(len(_PARQUET_START)) == _PARQUET_START
    return False


def read_records(paths: Iterable[Path], options: JobOptions) -> Iterator[InputRecord]:
    """A fault is not raised but becomes a record's value, so that a batch can go on."""
    return chain.from_iterable(_read_file(path, options) for path in paths)


def records_in_json(text: str, source: str, options: JobOptions) -> list[InputRecord]:
    """JSON that is already in memory gives the records that a file of it would."""
    records = map(_if_shallow, _records_in_memory(text, source))
    return list(records if options.text_field else _with_chats_whole(records))


def _read_file(path: Path, options: JobOptions) -> Iterator[InputRecord]:
    kind, text_field = options.input_format, options.text_field
    source = STANDARD_INPUT_NAME if path == STANDARD_INPUT else str(path)
    try:
        if (is_table := is_parquet(path, kind)) and path.is_file():
            require_extra("parquet", f"reading {path}", "pyarrow")
            from gapcoref.batch.parquet_reading import read_rows

            # A Parquet output copies the other columns from the input itself.
            all_columns = options.output_format != "parquet" or options.mentions == "given"
            for number, row in enumerate(read_rows(path, text_field, all_columns=all_columns), 1):
                raw = b"" if isinstance(row, InputError) else json.dumps(row, ensure_ascii=False).encode()
                yield InputRecord(source, number, row, raw)
            return
        # Python could not exit while a thread that waits for input held the lock of its own buffer.
        opened = (
            nullcontext(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))
            if path == STANDARD_INPUT
            else path.open("rb")
        )
        with opened as file, unpacked(file, source) as stream:
            if is_table or (kind is None and stream.peek(5).startswith(_PARQUET_START)):
                raise InputError("Parquet cannot be read from a pipe or through gzip; name the file with -i")
            records = map(_if_shallow, _records(stream, source, options))
            yield from records if text_field else _with_chats_whole(records)
    except InputError as error:
        yield InputRecord(source, error.line, error)
    except OSError as error:
        yield InputRecord(source, None, InputError(f"cannot read this: {error.strerror or error}"))


def _with_chats_whole(records: Iterable[InputRecord]) -> Iterator[InputRecord]:
    """A JSON list is a list of records, unless it is a list of turns or messages."""

    def list_line(record: InputRecord) -> int | None:
        return record.line if not record.raw and isinstance(record.value, dict) else None

    for line, group in groupby(records, list_line):
        if line is None:
            yield from group
            continue
        in_list = list(group)
        if is_dialogue(items := [record.value for record in in_list]):
            yield InputRecord(
                in_list[0].source, line, {"turns" if "speaker" in items[0] else "messages": items}
            )
        else:
            yield from in_list


def _if_shallow(record: InputRecord) -> InputRecord:
    level = [record.value]
    for _ in range(_DEEPEST):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return record
        level = [
            item for value in containers for item in (value.values() if isinstance(value, dict) else value)
        ]
    return InputRecord(record.source, record.line, InputError("the JSON is nested too deeply"), record.raw)


def _records(stream: io.BufferedIOBase, source: str, options: JobOptions) -> Iterator[InputRecord]:
    kind, longest_line = (
        options.input_format,
        _BYTES_AN_ESCAPE * options.max_characters + _BYTES_OF_OTHER_FIELDS,
    )
    head, start = bytearray(), ""
    for line in islice(iter(lambda: stream.readline(longest_line), b""), _MOST_BLANK_LINES):
        head += line
        start += line[:200].decode("utf-8", "ignore").replace("\0", "").strip("\ufeff \t\r\n")
        # A lone bracket does not tell JSON from prose yet.
        if start not in ("", "[", "{", "[{") or len(head) >= longest_line:
            break
    is_json = suffix_of(source) in _JSON or JSON_START.match(start)
    if kind == "text" or (kind is None and not is_json):
        yield _text_record(bytes(head), stream, source, options)
    elif start.startswith("[") or suffix_of(source) == ".json" or not _can_stream(bytes(head)):
        data = bytes(head) + read_rest(stream, source)
        yield from _records_in_memory(decode(data, source), source)
    else:
        rest = iter(lambda: stream.readline(longest_line), b"")
        yield from _json_lines(chain(io.BytesIO(head), rest), source, longest_line)


def _text_record(head: bytes, stream: io.BufferedIOBase, source: str, options: JobOptions) -> InputRecord:
    limit, text_format = options.max_characters, format_of(source, options.text_format)
    most = min(SIZE_LIMIT, _BYTES_A_CHARACTER * (limit + 1))
    data = head + stream.read(max(0, most + 1 - len(head)))
    if len(data) > most and is_saved_mail(data.decode("latin-1"), is_sure=text_format == "email"):
        data += stream.read(max(0, LARGEST_MAIL + 1 - len(data)))  # Attachments are no part of its text.
    elif len(data) > most:
        raise InputError(f"the text has over {limit:,} characters; split it, or raise --max-characters")
    if suffix_of(source) in _TABLES:
        warn(f"{source} is read as plain text; for a corpus or GAP rows, use `gapcoref predict`")
    with unpacked(io.BytesIO(data), source) as plain:  # A download may be gzipped twice.
        text, encoding = decode_file(read_rest(plain, source), source, text_format)
    return InputRecord(source, None, text, data, encoding)


def _can_stream(head: bytes) -> bool:
    """UTF-16, lines that end in a bare CR and objects spread over lines cannot be read line by line."""
    head = head.removeprefix(codecs.BOM_UTF8).strip()
    return (
        b"\0" not in head[:8]
        and b"}\r" not in head
        and not head.removeprefix(b"{").startswith((b"\n", b"\r"))
    )


def _records_in_memory(text: str, source: str) -> Iterator[InputRecord]:
    lines = text.encode("utf-8", "surrogatepass").splitlines(keepends=True)
    first = next((line.strip() for line in lines if line.strip()), b"")
    if first.startswith(b"{") and first.endswith(b"}"):
        yield from _json_lines(lines, source, SIZE_LIMIT)
        return
    for line, fields in json_objects(text, source):
        yield InputRecord(source, line, fields)


def _json_lines(lines: Iterable[bytes], source: str, longest: int) -> Iterator[InputRecord]:
    """A line that is too long is passed over. A small gzip file can hold one with no end, so not for ever."""
    number, is_cut, idle_lines, idle_bytes = 0, False, 0, 0
    for line in lines:
        idle_lines, idle_bytes = idle_lines + 1, idle_bytes + len(line)
        if idle_lines > _MOST_BLANK_LINES or idle_bytes > _LINES_PASSED_OVER * longest:
            cause = f"no record in {idle_bytes:,} bytes, so this is not JSON lines; it is read no further"
            raise InputError(cause, source, max(1, number))
        continues, is_cut = is_cut, len(line) >= longest and not line.endswith(b"\n")
        if continues:
            continue
        number += 1
        if is_cut:
            cause = f"the line is too long, at over {longest:,} bytes; split it, or raise --max-characters"
            yield InputRecord(source, number, InputError(cause))
        elif line := line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\x1a"):
            idle_lines = idle_bytes = 0
            yield InputRecord(source, number, _parsed(line), line)


def _parsed(line: bytes) -> dict[str, Any] | InputError:
    try:
        return json_object(line)
    except InputError as error:
        return error
