"""Short hashes of data: to notice that it changed under a run, or that a model trained on it."""

import hashlib
from collections.abc import Mapping, Sequence

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.utilities.errors import warn

Records = Sequence[Document] | Sequence[GapExample]


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:length]


def checksum_of(value: object, length: int = 16) -> str:
    """Of any value that prints in the same way in every process."""
    return _digest(ascii(value), length)


def text_marks(records: Records) -> list[str]:
    """One for each record, of its text alone and whatever its spacing."""
    texts = ("".join(r.words) if isinstance(r, Document) else r.text for r in records)
    return [_digest("".join(text.split()), 10) for text in texts]


def summary(records: Records) -> str:
    """Changes with anything that training reads: words, speakers, spacing and labels."""
    contents = [
        (r.key, r.sentences, r.clusters, r.genre, r.speakers, r.space_after)
        if isinstance(r, Document)
        else (r.id, r.text, tuple(r.pronoun), tuple(r.a), tuple(r.b), r.labels)
        for r in records
    ]
    return f"{len(records)} {_unit(records)}, checksum {_digest(repr(contents), 12)}"


def warn_if_trained_on(trained_on: Mapping[str, Sequence[str]], records: Records, consequence: str) -> None:
    marks = text_marks(records)
    for dataset, known in trained_on.items():
        if seen := sum(map(set(known).__contains__, marks)):
            count = f"{seen} of these {len(marks)} {_unit(records)}"
            warn(f"the model trained on {count} ({dataset}); {consequence}")


def _unit(records: Records) -> str:
    return "documents" if records and isinstance(records[0], Document) else "rows"
