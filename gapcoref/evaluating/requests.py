"""Reads what `predict` and `evaluate` are given, and checks their flags against it, before a model loads."""

from typing import Literal, NamedTuple, cast

from gap_head.ensemble.settings import RULES
from gapcoref.data_prep import corpora
from gapcoref.data_prep.corpora import require_words
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.gap import GapExample
from gapcoref.store.fingerprints import Records
from gapcoref.store.manifest import system_of


class Request(NamedTuple):
    records: Records
    is_gap: bool
    spans: Literal["given", "detected"]
    scheme: str | None
    """None where neither a flag nor a dataset's name says."""
    cache_as: str | None
    """Only named datasets are cached: they are read again and again, and a user's files may be huge."""


def read_request(source: str, spans: str | None, scheme: str | None) -> Request:
    records = corpora.load(source)
    first = records[0]
    if not isinstance(first, Document | GapExample):
        raise InputError("this is a system's output; a corpus or GAP rows are needed here", source)
    is_gap = isinstance(first, GapExample)
    if is_gap and scheme == "litbank":
        raise InputError("--scheme is for documents with clusters, and these are GAP rows", source)
    if not is_gap and spans == "given":
        raise InputError("--spans given is for GAP rows; in documents the model finds the mentions", source)
    if not is_gap:
        require_words(cast(list[Document], records), source)
    named = corpora.is_dataset_name(source)
    by_name = ("litbank" if source.startswith("litbank:") else "ontonotes") if named else None
    return Request(
        cast(Records, records),
        is_gap,
        "detected" if spans == "detected" else "given",
        scheme or by_name,
        source if named else None,
    )


def require_answerable(model: str, *, is_gap: bool, spans: str) -> None:
    system = system_of(model)
    if not is_gap and system != "ranker":
        raise InputError(
            f"the {system} model only answers GAP rows; documents need a span-ranking model, such as base",
            model,
        )
    if spans == "detected" and system not in ("ranker", *RULES):
        raise InputError(
            f"the {system} model reads A and B, so it cannot answer with --spans detected", model
        )


def require_labels(records: Records, source: str) -> None:
    if not any(record.clusters if isinstance(record, Document) else record.labels for record in records):
        raise InputError("there are no labels to score against; `gapcoref predict` needs none", source)
