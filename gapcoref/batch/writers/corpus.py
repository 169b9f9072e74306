"""A corpus in CoNLL, CoNLL-U or brat has a document for each text, in the words that the model read."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.writers import OutputPart, is_gzip, output_stream
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.brat import file_stem
from gapcoref.data_prep.formats.conventions import name_and_part, name_from_path
from gapcoref.data_prep.formats.json_documents import text_clusters
from gapcoref.data_prep.formats.raw_text import TextClusters, as_documents
from gapcoref.data_prep.formats.writing import (
    BRAT_FILE,
    BRAT_FOLDER,
    check_document,
    check_output,
    encode_documents,
    write_documents,
)
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.data_prep.utilities.errors import GapcorefWarning, warn
from gapcoref.data_prep.utilities.messages import counted, listed, one_line
from gapcoref.data_prep.utilities.text_files import suffix_of
from gapcoref.resolving.results import Resolution

_DOCUMENT_FIELDS = ("sentences", "speakers", "space_after", "genre")


def write(parts: Iterable[OutputPart], job: Job) -> None:
    assert job.out
    if suffix_of(job.out.name) in (BRAT_FOLDER, BRAT_FILE):
        check_output(job.out, "documents")
        write_documents(job.out, as_documents(_named_apart(parts, lambda name: file_stem(name).casefold())))
        return
    with output_stream(job.out) as stream:
        documents = as_documents(_named_apart(parts, str))
        stream.write(encode_documents(job.out.with_suffix("") if is_gzip(job.out) else job.out, documents))


def render(record: InputRecord, result: Resolution, options: JobOptions) -> bytes:
    fields, tokenised = result.fields, result._passage.tokenised
    if "sentences" in fields:  # A record's own sentences stay whole, though the model cuts long ones.
        tokenised = (
            text_clusters({**fields, "text": result.text, "clusters": [], "id": ""}, "").tokenised
            or tokenised
        )
    given = next((fields[key] for key in ("id", "ID", "doc_key") if fields.get(key) is not None), "")
    stem = name_from_path(record.source) if record.is_from_file else "text"
    saved = {
        "name": one_line(str(given)).strip() or one_line(f"{stem}-{record.line}" if record.line else stem),
        "text": result.text,
        "clusters": [[(mention.start, mention.end) for mention in cluster] for cluster in result.clusters],
        "offsets": tokenised.offsets,
        "document": {key: getattr(tokenised.document, key) for key in _DOCUMENT_FIELDS},
    }
    data = json.dumps(saved).encode()
    with warnings.catch_warnings(action="ignore", category=GapcorefWarning):  # Writing gives them.
        [document] = as_documents([_text_clusters(json.loads(data), str(saved["name"]))])
    check_document(options.output_name.lower().removesuffix(".gz"), document)
    return data


def _named_apart(parts: Iterable[OutputPart], as_written: Callable[[str], str]) -> Iterator[TextClusters]:
    """A name that is taken gets a number, because refusing it now would waste the whole batch."""
    taken: set[tuple[str, int]] = set()
    renamed = []
    for number, part in enumerate(parts, 1):
        saved = json.loads(part.data)
        name = saved["name"]
        while (key := name_and_part(as_written(name), None)) in taken:
            name = f"{name}-{number}"
        if name != saved["name"]:
            renamed.append(name)
        taken.add(key)
        yield _text_clusters(saved, name)
    if renamed:
        warn(f"numbered {counted(len(renamed), 'document')} whose name was taken: {listed(renamed)}")


def _text_clusters(saved: dict[str, Any], name: str) -> TextClusters:
    document = Document("", **{key: _as_tuples(value) for key, value in saved["document"].items()})
    tokenised = TokenisedText(document, _spans(saved["offsets"]))
    return TextClusters(name, saved["text"], tuple(map(_spans, saved["clusters"])), name, tokenised)


def _spans(pairs: list[list[int]]) -> tuple[TextSpan, ...]:
    return tuple(TextSpan(*pair) for pair in pairs)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
