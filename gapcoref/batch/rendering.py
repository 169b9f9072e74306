"""Each record is resolved, and its result is at once rendered as its part of the output."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.rejects import Reject, reject_of
from gapcoref.batch.writers import OutputPart, writer_of
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.progress import progress_bar
from gapcoref.data_prep.utilities.text_files import format_of
from gapcoref.resolving.passages import Passage, passage_of, with_given_mentions
from gapcoref.resolving.resolver import Resolver
from gapcoref.resolving.results import Resolution

_SURROGATE = re.compile("[\ud800-\udfff]")


def resolve_records(
    records: Iterable[InputRecord],
    options: JobOptions,
    resolver: Callable[[], Resolver],
    reject: Callable[[Reject], None],
) -> Iterator[OutputPart]:
    """Each good record yields one part, in order, and each bad one goes to `reject`."""
    waiting, writer = deque[InputRecord](), writer_of(options.output_format)

    def accepted() -> Iterator[Any]:
        for record in records:
            try:
                passage = passage_in(record, options)
                if options.output_format == "corpus":  # It refuses what its format cannot hold.
                    writer.render(record, Resolution(passage.text, (), passage), options)
            except InputError as error:
                reject(reject_of(record, error, options))
            else:
                waiting.append(record)
                yield passage

    passages = accepted()
    # The model is loaded only once there is work for it, so that bad input is refused at once.
    if first := next(passages, None):
        passages = chain([first], passages)
        for result in resolver().resolve_many(passages, mentions=options.mentions, aliases=options.aliases):
            record = waiting.popleft()
            try:
                data = writer.render(record, result, options)
            except InputError as error:
                reject(reject_of(record, error, options))
            else:
                yield OutputPart(record.source, record.line, data)


def passage_in(record: InputRecord, options: JobOptions) -> Passage:
    """A record's text is tokenised for the model, and a bad record raises an InputError."""
    value, text_field = record.value, options.text_field
    text_format = format_of(record.source, options.text_format)
    if isinstance(value, InputError):
        raise value
    if isinstance(value, str):
        text_field = None
        if options.several or record.is_from_file:
            value = {"id": record.source, "text": value}
    if options.output_format == "parquet" and _SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        raise InputError("a string holds half of a surrogate pair, which Parquet cannot store")
    passage = passage_of(value, options.max_characters, text_field=text_field, text_format=text_format)
    return with_given_mentions(passage) if options.mentions == "given" else passage


def with_progress(parts: Iterable[OutputPart], description: str) -> Iterator[OutputPart]:
    with progress_bar(description, None, unit="text") as bar:
        for part in parts:
            yield part
            bar.update()
