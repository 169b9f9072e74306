"""The unit of work that is saved, or sent to a worker.

Chunks depend on the input alone. So the model meets the same texts together whichever engine runs it and
wherever a job was stopped, and even the rounding of its sums is the same.
"""

import gzip
import hashlib
import json
import warnings
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gapcoref.batch.answers import Answer, Options, Reject, answers_to
from gapcoref.batch.records import Record
from gapcoref.data_prep.errors import GapcorefWarning
from gapcoref.data_prep.grouping import groups_of
from gapcoref.resolving.resolver import Resolver

CHUNK_BYTES, _RECORDS_A_CHUNK = 64_000, 500


class Chunk(NamedTuple):
    name: str
    """Its number and a checksum of its records, so that no result is ever taken for other records'."""
    records: list[Record]


class Resolved(NamedTuple):
    answers: list[Answer]
    rejects: list[Reject]
    precision: str | None
    """None if the model was not needed."""


def chunks_of(records: Iterable[Record]) -> Iterator[Chunk]:
    least = CHUNK_BYTES // _RECORDS_A_CHUNK
    for number, group in enumerate(groups_of(records, CHUNK_BYTES, lambda r: max(least, len(_content(r))))):
        checksum = hashlib.sha256()
        for record in group:
            checksum.update(ascii((record.source, record.line)).encode() + _content(record))
        yield Chunk(f"{number:08}-{checksum.hexdigest()[:16]}", group)


def chunks_left(paths: Sequence[Path], options: Options, done: Container[str]) -> Iterator[Chunk]:
    """Reads the input again, without repeating the first reading's warnings."""
    chunks = chunks_of(options.records(paths))
    while True:
        with warnings.catch_warnings(action="ignore", category=GapcorefWarning):
            chunk = next(chunks, None)
        if chunk is None:
            return
        if chunk.name not in done:
            yield chunk


def resolve_chunk(chunk: Chunk, options: Options, resolver: Callable[[], Resolver]) -> bytes:
    """The chunk's answers and rejects, as gzipped JSON."""
    rejects: list[Reject] = []
    answers = [
        (source, line, data.decode("utf-8", "surrogateescape"))
        for source, line, data in answers_to(chunk.records, options, resolver, rejects.append)
    ]
    fields = {"answers": answers, "rejects": rejects, "precision": resolver().precision if answers else None}
    return gzip.compress(json.dumps(fields).encode(), 6)


def unpack(packed: bytes) -> Resolved:
    fields = json.loads(gzip.decompress(packed))
    return Resolved(
        [
            Answer(name, line, data.encode("utf-8", "surrogateescape"))
            for name, line, data in fields["answers"]
        ],
        [Reject(*reject) for reject in fields["rejects"]],
        fields["precision"],
    )


def _content(record: Record) -> bytes:
    return record.raw or ascii(record.value).encode()
