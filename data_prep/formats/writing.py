"""Writes documents, GAP answers and GAP rows, atomically, in the format that the file's suffix names."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.formats import brat
from gapcoref.data_prep.formats.conll import format_conll, parse_conll
from gapcoref.data_prep.formats.conllu import parse_conllu
from gapcoref.data_prep.formats.conllu_writing import format_conllu, warn_of_crossed_sentences
from gapcoref.data_prep.formats.conventions import known_speakers, unescape
from gapcoref.data_prep.formats.gap_rows import format_examples, format_labels, format_probabilities
from gapcoref.data_prep.formats.json_documents import format_json, parse_json
from gapcoref.data_prep.formats.raw_text import TextClusters, as_text
from gapcoref.data_prep.utilities.atomic import atomic_folder, atomic_path, write_text
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError, warn
from gapcoref.data_prep.utilities.text_files import FilePath, read_text

OutputKind = Literal["documents", "answers", "examples"]


class _DocumentFormat(NamedTuple):
    name: str
    format: Callable[..., str]
    parse: Callable[[str, FilePath], Sequence[Any]]


_CONLL = _DocumentFormat("CoNLL", format_conll, parse_conll)
_CONLLU = _DocumentFormat("CoNLL-U", format_conllu, parse_conllu)
_JSON = _DocumentFormat("JSON lines", format_json, partial(parse_json, need_clusters=False))
BRAT_FOLDER, BRAT_FILE = ".brat", ".ann"
_LONGEST_FILE_NAME = 200
_FORMATS: dict[OutputKind, dict[str, Any]] = {
    "documents": {
        ".conll": _CONLL,
        "_conll": _CONLL,
        ".conllu": _CONLLU,
        ".jsonl": _JSON,
        ".jsonlines": _JSON,
    },
    "answers": {".tsv": format_labels, ".csv": format_probabilities},
    "examples": {
        ".tsv": partial(format_examples, delimiter="\t"),
        ".csv": partial(format_examples, delimiter=","),
    },
}
_ADVICE: dict[OutputKind, str] = {
    "documents": "documents are written to .conll, .conllu or .jsonl, or for brat to a folder NAME.brat",
    "answers": "GAP answers are written to .tsv (GAP's system format) or .csv (Kaggle's probabilities)",
    "examples": "GAP rows are written to .tsv or .csv",
}


def check_output(path: FilePath, kind: OutputKind) -> None:
    """Refuses a path that writing would refuse, so that a command can do so before its long work."""
    if kind == "documents" and _suffix(path) == BRAT_FOLDER:
        if Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir())):
            raise InputError("this exists already, and may hold corrections; name a new folder", path)
        path = Path(path, brat.CONFIGURATION_FILE)
    elif kind != "documents" or _suffix(path) != BRAT_FILE:
        _format_for(path, kind)
    elif Path(path).is_file() and Path(path).stat().st_size:
        raise InputError("this exists already, and may hold corrections; name a new file", path)
    check_writable(path)


def check_apart(out: Path, inputs: Iterable[FilePath]) -> None:
    """Refuses an output that is one of the inputs, or that lies in one of their folders."""
    folders = [folder for folder in Path(os.path.realpath(out)).parents if folder.exists()]
    for given in map(Path, inputs):
        if os.path.isfile(given) and os.path.isfile(out) and given.samefile(out):  # noqa: PTH113 (link loops)
            raise InputError("this file is both read and written; name another output", out)
        if given.is_dir() and any(map(given.samefile, folders)):
            raise InputError(f"this lies among the inputs in {given}; write outside that folder", out)


def _suffix(path: FilePath) -> str:
    return Path(path).suffix.lower()


def check_writable(path: FilePath) -> None:
    if Path(path).is_dir():
        raise InputError("this is a folder; name a file to write", path)
    if Path(path).exists() and not Path(path).is_file():
        return  # A pipe or a device is written in place.
    folder = next(parent for parent in Path(path).resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write here: {folder} is not a folder that may be written to", path)


def write_documents(path: FilePath, documents: Iterable[Document]) -> None:
    """Writes documents. One that was read from the same format keeps all but its old coreference.

    Whatever the format would change is refused.
    """
    check_output(path, "documents")
    if _suffix(path) in (BRAT_FOLDER, BRAT_FILE):
        with _blaming(path):
            _write_brat(Path(path), _checked(documents))
    else:
        data = encode_documents(path, documents)
        with atomic_path(Path(path)) as partial_file:
            partial_file.write_bytes(data)


def encode_documents(path: FilePath, documents: Iterable[Document]) -> bytes:
    """Returns the bytes that `write_documents` would put in a file of this name."""
    with _blaming(path):
        return "".join(_texts(_checked(documents), _format_for(path, "documents"), path)).encode()


def check_document(path: FilePath, document: Document) -> None:
    """Refuses a document that a file of this name could not hold, so that a batch can go on without it."""
    with _blaming(None), warnings.catch_warnings(action="ignore", category=GapcorefWarning):
        if _suffix(path) not in (BRAT_FOLDER, BRAT_FILE):
            _faithful_text(_checked([document])[0], _format_for(path, "documents"), path).encode()
            return
        [record] = _as_texts(_checked([document]))
        (record.text + brat.format_annotation(record)).encode()
        if max(len(part.encode()) for part in brat.file_stem(record.key).split("/")) > _LONGEST_FILE_NAME:
            raise InputError(f"brat names a file by its id, which may have {_LONGEST_FILE_NAME} bytes")


def _checked(given: Iterable[Document]) -> list[Document]:
    documents = list(given)
    if twice := [key for key, count in Counter(document.key for document in documents).items() if count > 1]:
        raise InputError(f"two documents are named {twice[0]!r}")
    for document in documents:
        _check_shape(document)
    return documents


def _texts(documents: Sequence[Document], format: _DocumentFormat, path: FilePath) -> Iterator[str]:
    entities = 0
    for document in documents:
        options = {"entities_before": entities} if format is _CONLLU else {}
        yield _faithful_text(document, format, path, **options)
        entities += len(document.clusters)
    if format is _CONLLU:
        warn_of_crossed_sentences(documents)


def _as_texts(documents: Sequence[Document]) -> list[TextClusters]:
    if wordless := [document.key for document in documents if document.words and not document.has_words]:
        raise InputError(f"brat needs a text, and the document {wordless[0]!r} has no words")
    records = [as_text(document) for document in documents]
    if binary := [record.key for record in records if "\0" in record.text]:
        raise InputError(f"a text file cannot hold the NUL character in document {binary[0]!r}")
    return records


def _write_brat(path: Path, documents: Sequence[Document]) -> None:
    records = _as_texts(documents)
    if _suffix(path) == BRAT_FOLDER:
        stems = brat.file_stems([record.key for record in records])
        with atomic_folder(path) as folder:
            write_text(folder / brat.CONFIGURATION_FILE, brat.CONFIGURATION)
            for record in records:
                _write_standoff(folder / f"{stems[record.key]}{BRAT_FILE}", record)
    elif len(records) == 1:
        _write_standoff(path, records[0])
    else:
        raise InputError(f"a .ann file holds one document, not {len(records):,}; name a folder NAME.brat")
    if any(document.speakers for document in documents):
        warn(f"{path}: brat has no place for speakers, so they are left out")


def _write_standoff(path: Path, record: TextClusters) -> None:
    """Writes an .ann file. The text beside it may be the user's input, so it is never replaced."""
    annotation, beside = brat.format_annotation(record), path.with_suffix(".txt")
    if not beside.exists():
        write_text(beside, record.text)
    elif read_text(beside) != record.text:
        raise InputError(f"brat needs its text in {beside}, which holds another text; choose another name")
    write_text(path, annotation)


def write_answers(path: FilePath, answers: Iterable[GapAnswer]) -> None:
    _write(path, _format_for(path, "answers")(list(answers)))


def write_examples(path: FilePath, examples: Iterable[GapExample]) -> None:
    _write(path, _format_for(path, "examples")(list(examples)))


def _format_for(path: FilePath, kind: OutputKind) -> Any:
    if Path(path).is_dir():
        raise InputError("this is a folder; name a file to write", path)
    for suffix, format in _FORMATS[kind].items():
        if Path(path).name.lower().endswith(suffix):
            return format
    raise InputError(f"the suffix chooses the format, and {_ADVICE[kind]}", path)


def _write(path: FilePath, text: str) -> None:
    with _blaming(path):
        write_text(Path(path), text)


@contextmanager
def _blaming(path: FilePath | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, path) from None
    except UnicodeEncodeError as error:
        cause = f"UTF-8 cannot hold the lone surrogate {error.object[error.start]!r}"
        raise InputError(cause, path) from None


def _faithful_text(document: Document, format: _DocumentFormat, path: FilePath, **options: int) -> str:
    """Formats a document and checks it by reading it back. A source that no longer fits is set aside."""
    for attempt in (document, replace(document, source=None)):
        text = format.format(attempt, **options)
        try:
            with warnings.catch_warnings(action="ignore", category=GapcorefWarning):
                read_back = format.parse(text, path)
        except InputError:
            read_back = []
        if (lost := _what_is_lost(document, read_back)) is None:
            return text
    texts = (document.name, *document.words, *(document.speakers or ()))
    if broken := next((text for text in texts if set(text) & set("\t\r\n")), None):
        lost = f"the tab or line break in {broken!r}"
    advice = "" if format is _JSON else "; write .jsonl instead"
    raise InputError(f"{format.name} cannot hold {lost} of document {document.key!r}{advice}")


def _check_shape(document: Document) -> None:
    length = len(document.words)
    document.check_mentions()
    for name, values in (("speakers", document.speakers), ("space_after", document.space_after)):
        if values is not None and len(values) != length:
            raise InputError(f"document {document.key!r} has {length} words, but {len(values)} {name}")


def _what_is_lost(document: Document, read_back: Sequence[Document]) -> str | None:
    speakers = known_speakers(document.speakers or ()) or ()
    if len(read_back) != 1:
        return "the words"
    (copy,) = read_back
    if copy.key != document.key:
        return "the name"
    if document.has_words:
        for word, copied in zip_longest(unescape(document.words), copy.words):
            if word != copied:
                return f"the word {word!r}"
    if list(map(len, copy.sentences)) != [len(words) for words in document.sentences if words]:
        return "the sentences"
    for speaker, copied in zip_longest(speakers, copy.speakers or (), fillvalue=""):
        if speaker != copied:
            return f"the speaker {speaker!r}"
    ours, theirs = (sorted(sorted(map(tuple, c)) for c in side.clusters if c) for side in (document, copy))
    return None if ours == theirs else "the clusters"
