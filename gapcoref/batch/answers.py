"""From records to what is written for them. Every engine goes through here, so all follow the same rules."""

import json
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from gapcoref.batch.options import Options
from gapcoref.batch.records import STANDARD_INPUT_NAME, Record, encoding_of
from gapcoref.batch.rejects import Reject
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.wording import without_controls
from gapcoref.resolving import display
from gapcoref.resolving.passages import Passage, passage_of
from gapcoref.resolving.resolver import Resolver
from gapcoref.resolving.results import Resolution

ARGUMENT = "TEXT"
_SURROGATE = re.compile("[\ud800-\udfff]")


class Answer(NamedTuple):
    source: str
    line: int | None
    data: bytes


AnswerSource = Callable[[Callable[[Reject], None]], Iterator[Answer]]
"""Yields a job's answers in order, and hands each bad record to its argument."""


def answers_to(
    records: Iterable[Record],
    options: Options,
    resolver: Callable[[], Resolver],
    reject: Callable[[Reject], None],
) -> Iterator[Answer]:
    """One for each good record, in order."""
    accepted, waiting = _accepted(records, options, reject), deque[Record]()
    # The model is loaded only once there is work for it, so that bad input is refused at once.
    if (first := next(accepted, None)) is None:
        return

    def passages() -> Iterator[Any]:
        for record, passage in chain([first], accepted):
            waiting.append(record)
            yield passage

    for result in resolver().resolve_many(passages()):
        record = waiting.popleft()
        yield Answer(record.source, record.line, _rendered(record, result, options))


def reject_of(record: Record, error: InputError, options: Options) -> Reject:
    """Raises if the fault spoils the whole input, and not just one of its records."""
    if not (options.several or (record.line and error.path is None)):
        raise InputError(error.cause, record.source, record.line) from None
    given = record.raw.decode("utf-8", "backslashreplace") if record.line and record.raw else None
    return Reject(record.source, record.line, error.cause, given)


def _accepted(
    records: Iterable[Record], options: Options, reject: Callable[[Reject], None]
) -> Iterator[tuple[Record, Passage]]:
    for record in records:
        try:
            passage = _passage(record, options)
        except InputError as error:
            reject(reject_of(record, error, options))
        else:
            yield record, passage


def _passage(record: Record, options: Options) -> Passage:
    value, text_field = record.value, options.text_field
    if isinstance(value, InputError):
        raise value
    if not isinstance(value, dict):
        is_a_file = options.several or record.source not in (ARGUMENT, STANDARD_INPUT_NAME)
        value, text_field = {"id": record.source, "text": value} if is_a_file else value, None
    if options.output_format == "parquet" and _SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        raise InputError("a string holds half of a surrogate pair, which Parquet cannot store")
    return passage_of(value, options.max_characters, text_field=text_field)


def _rendered(record: Record, result: Resolution, options: Options) -> bytes:
    if options.output_format == "json":
        return json_line(result.to_json(rewrite=options.rewrite, threshold=options.threshold)).encode()
    if options.output_format == "parquet":
        return f"{json.dumps(_for_parquet(result, options))}\n".encode()  # Parquet can hold NaN.
    terminal, is_batch = options.output_format == "terminal", options.is_batch(record)
    if options.rewrite and not terminal and not is_batch and record.source != ARGUMENT:
        mark, codec = encoding_of(record)
        return mark + result.rewrite(threshold=options.threshold).encode(codec, "replace")
    if options.rewrite:
        text = result.rewrite(threshold=options.threshold)
        text = without_controls(text).removesuffix("\n") if terminal else text
    else:
        colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        text = display.for_terminal(result.text, result.clusters, colour=colour)
    if is_batch:
        name = result.fields.get("id", f"{record.source}, line {record.line}")
        text = f"==> {without_controls(str(name))} <==\n{text}\n"
    return f"{text}\n".encode(sys.stdout.encoding if terminal else "utf-8", "backslashreplace")


def _for_parquet(result: Resolution, options: Options) -> dict[str, Any]:
    """What JSON adds to each turn has a column of its own, so that the user's `turns` keeps its type."""
    data = result.to_json(rewrite=options.rewrite, threshold=options.threshold)
    is_dialogue = data.get("turns") is not result.fields.get("turns")
    added = ("text_start", *["rewritten"] * options.rewrite)
    turns = [{key: turn[key] for key in added} for turn in data["turns"]] if is_dialogue else None
    return data | {"turn_results": turns} | ({"turns": result.fields["turns"]} if is_dialogue else {})
