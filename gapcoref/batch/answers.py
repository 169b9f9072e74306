"""From records to what is written for them. Every engine goes through here, so all follow the same rules."""

import json
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from e2e_coref.mentions.aliases import Groups
from e2e_coref.precision import Precision
from gapcoref.batch.records import STANDARD_INPUT_NAME, Record, read_records
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.layout.blocks import TextFormat
from gapcoref.data_prep.text_files import PAGES, suffix_of
from gapcoref.data_prep.wording import without_controls
from gapcoref.resolving import display
from gapcoref.resolving.passages import Passage, passage_of, with_given_mentions
from gapcoref.resolving.resolver import Mentions, Resolver
from gapcoref.resolving.results import Resolution

ARGUMENT = "TEXT"
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Options:
    """Everything besides the input and the model's weights that decides what is written."""

    model: str
    scheme: Any
    max_characters: int
    input_format: str | None
    text_field: str | None
    rewrite: bool
    threshold: float
    precision: Precision | None = None
    several: bool = False
    """Several files were named, or a folder."""
    output_format: Literal["json", "ascii_json", "parquet", "text", "terminal"] = "json"
    mentions: Mentions = "detected"
    text_format: TextFormat = "auto"
    second_reading: bool = True
    phrases: bool = False
    speakers: bool = False
    chunks: int | None = None
    aliases: Groups = ()

    @property
    def replaced_fields(self) -> set[str]:
        """A record's own fields of these names give way to the results."""
        return {
            "clusters",
            "quotes",
            *["rewritten", "edits"] * self.rewrite,
            *["chunks"] * bool(self.chunks),
            *["text"] * (self.text_field not in (None, "text")),
            *["turn_results"] * (self.output_format == "parquet"),
        }

    @property
    def for_load(self) -> dict[str, Any]:
        return {
            "scheme": self.scheme,
            "max_characters": self.max_characters,
            "precision": self.precision,
            "second_reading": self.second_reading,
        }

    @property
    def for_rewrite(self) -> dict[str, Any]:
        return {"threshold": self.threshold, "phrases": self.phrases, "speakers": self.speakers}

    @property
    def for_json(self) -> dict[str, Any]:
        return self.for_rewrite | {"rewrite": self.rewrite, "chunks": self.chunks}

    def format_of(self, source: str) -> TextFormat:
        return "html" if self.text_format == "auto" and suffix_of(source) in PAGES else self.text_format

    def is_batch(self, record: Record) -> bool:
        return self.several or record.line is not None

    def records(self, paths: Iterable[Path]) -> Iterator[Record]:
        for path in paths:
            yield from read_records(
                path,
                kind=self.input_format,
                max_characters=self.max_characters,
                text_field=self.text_field,
                all_columns=self.output_format != "parquet" or self.mentions == "given",
            )


class Reject(NamedTuple):
    file: str
    line: int | None
    cause: str
    record: str | None


class Answer(NamedTuple):
    source: str
    line: int | None
    data: bytes


def answers_to(
    records: Iterable[Record],
    options: Options,
    resolver: Callable[[], Resolver],
    reject: Callable[[Reject], None],
) -> Iterator[Answer]:
    """One for each good record, in order."""
    waiting = deque[Record]()

    def accepted() -> Iterator[Any]:
        for record in records:
            try:
                passage = _passage(record, options)
            except InputError as error:
                reject(reject_of(record, error, options))
            else:
                waiting.append(record)
                yield passage

    passages = accepted()
    # The model is loaded only once there is work for it, so that bad input is refused at once.
    if first := next(passages, None):
        for result in resolver().resolve_many(
            chain([first], passages), mentions=options.mentions, aliases=options.aliases
        ):
            record = waiting.popleft()
            yield Answer(record.source, record.line, _rendered(record, result, options))


def reject_of(record: Record, error: InputError, options: Options) -> Reject:
    """Raises if the fault spoils the whole input, and not just one of its records."""
    if not (options.several or (record.line and error.path is None)):
        raise InputError(error.cause, record.source, record.line) from None
    given = record.raw.decode("utf-8", "backslashreplace") if record.line and record.raw else None
    return Reject(record.source, record.line, error.cause, given)


def _passage(record: Record, options: Options) -> Passage:
    value, text_field = record.value, options.text_field
    if isinstance(value, InputError):
        raise value
    if not isinstance(value, dict):
        is_a_file = options.several or record.source not in (ARGUMENT, STANDARD_INPUT_NAME)
        value, text_field = {"id": record.source, "text": value} if is_a_file else value, None
    if options.output_format == "parquet" and _SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        raise InputError("a string holds half of a surrogate pair, which Parquet cannot store")
    passage = passage_of(
        value, options.max_characters, text_field=text_field, text_format=options.format_of(record.source)
    )
    return with_given_mentions(passage) if options.mentions == "given" else passage


def _json_of(data: dict[str, Any], options: Options) -> bytes:
    if options.output_format == "parquet":
        return f"{json.dumps(data)}\n".encode()  # Parquet can hold NaN.
    return json_line(data, ensure_ascii=options.output_format == "ascii_json").encode()


def _rendered(record: Record, result: Resolution, options: Options) -> bytes:
    if options.output_format in ("json", "ascii_json"):
        return _json_of(result.to_json(**options.for_json), options)
    if options.output_format == "parquet":
        return _json_of(_for_parquet(result, options), options)
    terminal, is_batch = options.output_format == "terminal", options.is_batch(record)
    if options.rewrite and not options.chunks and not terminal and not is_batch and record.source != ARGUMENT:
        mark, codec = record.encoding
        return mark + result.rewrite(**options.for_rewrite).encode(codec, "replace")
    if options.chunks:
        chunks = result.chunks(options.chunks, threshold=options.threshold, speakers=options.speakers)
        text = "\n\n".join(f"[{c.start}:{c.end}] {'; '.join(c.entities)}".rstrip() + f"\n{c}" for c in chunks)
        text = without_controls(text) if terminal else text
    elif options.rewrite:
        text = result.rewrite(**options.for_rewrite)
        text = without_controls(text).removesuffix("\n") if terminal else text
    else:
        colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        text = display.for_terminal(result._passage, result.clusters, colour=colour)
    if is_batch:
        name = result.fields.get("id", f"{record.source}, line {record.line}")
        text = f"==> {without_controls(str(name))} <==\n{text}\n"
    return f"{text}\n".encode(sys.stdout.encoding if terminal else "utf-8", "backslashreplace")


def _for_parquet(result: Resolution, options: Options) -> dict[str, Any]:
    """What JSON adds to each turn has a column of its own, so that the user's `turns` keeps its type."""
    data = result.to_json(**options.for_json)
    name = result._passage.turns_field
    is_dialogue = data.get(name) is not result.fields.get(name)
    added = ("text_start", *["rewritten"] * options.rewrite)
    turns = [{key: turn[key] for key in added} for turn in data[name]] if is_dialogue else None
    return data | {"turn_results": turns} | ({name: result.fields[name]} if is_dialogue else {})
