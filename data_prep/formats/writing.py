"""Writes documents, GAP answers and GAP rows, atomically, in the format that the file's suffix names."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.formats import brat
from gapcoref.data_prep.formats.conll import format_conll, parse_conll
from gapcoref.data_prep.formats.conllu import parse_conllu
from gapcoref.data_prep.formats.conllu_writing import format_conllu, warn_of_crossed_sentences
from gapcoref.data_prep.formats.conventions import known_speakers, unescape
from gapcoref.data_prep.formats.gap_rows import format_examples, format_labels, format_probabilities
from gapcoref.data_prep.formats.json_documents import parse_json
from gapcoref.data_prep.formats.json_writing import format_json
from gapcoref.data_prep.utilities.atomic import atomic_folder, atomic_path
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError, blaming, warn
from gapcoref.data_prep.utilities.text_files import FilePath, read_text

OutputKind = Literal["documents", "answers", "examples"]

BRAT_FOLDER, BRAT_FILE = ".brat", ".ann"
_LONGEST_FILE_NAME = 200
_CONLL = "CoNLL", format_conll, parse_conll
_JSON = "JSON lines", format_json, partial(parse_json, need_clusters=False)
_FORMATS: dict[str, Any] = {
    ".conll": _CONLL,
    "_conll": _CONLL,
    ".conllu": ("CoNLL-U", format_conllu, parse_conllu),
    ".jsonl": _JSON,
    ".jsonlines": _JSON,
}
"""By suffix, each format of documents has a name, a writer, and the reader that checks the writer."""
_ADVICE: dict[OutputKind, str] = {
    "documents": "documents are written to .conll, .conllu or .jsonl, or for brat to a folder NAME.brat",
    "answers": "GAP answers are written to .tsv (GAP's system format) or .csv (Kaggle's probabilities)",
    "examples": "GAP rows are written to .tsv or .csv",
}


def _suffix(path: FilePath, kind: OutputKind = "documents") -> str:
    for suffix in (*_FORMATS, BRAT_FOLDER, BRAT_FILE) if kind == "documents" else (".tsv", ".csv"):
        if Path(path).name.lower().endswith(suffix):
            return suffix
    check_writable(path)
    raise InputError(f"the suffix chooses the format, and {_ADVICE[kind]}", path)


def check_output(path: FilePath, kind: OutputKind) -> None:
    """Refuses a path that writing would refuse, so that a command can do so before its long work."""
    suffix, out = _suffix(path, kind), Path(path)
    if suffix == BRAT_FOLDER and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("this exists already, and may hold corrections; name a new folder", path)
    if suffix == BRAT_FILE and out.is_file() and out.stat().st_size:
        raise InputError("this exists already, and may hold corrections; name a new file", path)
    check_writable(out / brat.CONFIGURATION_FILE if suffix == BRAT_FOLDER else path)


def check_apart(out: Path, inputs: Iterable[FilePath]) -> None:
    """Refuses an output that is one of the inputs, or that lies in one of their folders."""
    folders = [folder for folder in Path(os.path.realpath(out)).parents if folder.exists()]
    for given in map(Path, inputs):
        if os.path.isfile(given) and os.path.isfile(out) and given.samefile(out):  # noqa: PTH113 (link loops)
            raise InputError("this file is both read and written; name another output", out)
        if given.is_dir() and any(map(given.samefile, folders)):
            raise InputError(f"this lies among the inputs in {given}; write outside that folder", out)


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
    with blaming(path):
        if _suffix(path) in _FORMATS:
            _write(path, encode_documents(path, documents))
        else:
            _write_brat(Path(path), _checked(documents))


def encode_documents(path: FilePath, documents: Iterable[Document]) -> bytes:
    """Returns the bytes that `write_documents` would put in a file of this name."""
    with blaming(path):
        return _utf8("".join(_texts(_checked(documents), path)))


def check_document(path: FilePath, document: Document) -> None:
    """Refuses a document that a file of this name could not hold, so that a batch can go on without it."""
    documents, is_brat = _checked([document]), _suffix(path) not in _FORMATS
    with warnings.catch_warnings(action="ignore", category=GapcorefWarning):
        _utf8("".join(brat.format_standoff(document) if is_brat else _texts(documents, path)))
    if is_brat and max(map(len, _utf8(brat.file_stem(document.key)).split(b"/"))) > _LONGEST_FILE_NAME:
        raise InputError(f"brat names a file by its id, which may have {_LONGEST_FILE_NAME} bytes")


def write_answers(path: FilePath, answers: Iterable[GapAnswer]) -> None:
    format = format_labels if _suffix(path, "answers") == ".tsv" else format_probabilities
    _write(path, format(list(answers)))


def write_examples(path: FilePath, examples: Iterable[GapExample]) -> None:
    _write(path, format_examples(list(examples), "\t" if _suffix(path, "examples") == ".tsv" else ","))


def _write(path: FilePath, content: str | bytes) -> None:
    with blaming(path), atomic_path(Path(path)) as file:
        file.write_bytes(_utf8(content) if isinstance(content, str) else content)


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"UTF-8 cannot hold the lone surrogate {text[error.start]!r}") from None


def _checked(given: Iterable[Document]) -> list[Document]:
    documents = list(given)
    if twice := [key for key, count in Counter(document.key for document in documents).items() if count > 1]:
        raise InputError(f"two documents are named {twice[0]!r}")
    for document in documents:
        document.check_mentions()
        for name, values in (("speakers", document.speakers), ("space_after", document.space_after)):
            if values is not None and len(values) != (length := len(document.words)):
                raise InputError(f"document {document.key!r} has {length} words, but {len(values)} {name}")
    return documents


def _write_brat(path: Path, documents: Sequence[Document]) -> None:
    standoffs = {own.key: tuple(map(_utf8, brat.format_standoff(own))) for own in documents}
    if _suffix(path) == BRAT_FOLDER:
        with atomic_folder(path) as folder:
            _write(folder / brat.CONFIGURATION_FILE, brat.CONFIGURATION)
            for key, stem in brat.file_stems(list(standoffs)).items():
                _write_standoff(folder / f"{stem}{BRAT_FILE}", *standoffs[key])
    elif len(documents) == 1:
        _write_standoff(path, *standoffs[documents[0].key])
    else:
        raise InputError(f"a .ann file holds one document, not {len(documents):,}; name a folder NAME.brat")
    if any(document.speakers for document in documents):
        warn(f"{path}: brat has no place for speakers, so they are left out")


def _write_standoff(path: Path, text: bytes, annotation: bytes) -> None:
    """Writes an .ann file. The text beside it may be the user's input, so it is never replaced."""
    beside = path.with_suffix(".txt")
    if not beside.exists():
        _write(beside, text)
    elif read_text(beside) != text.decode():
        raise InputError(f"brat needs its text in {beside}, which holds another text; choose another name")
    _write(path, annotation)


def _texts(documents: Sequence[Document], path: FilePath) -> Iterator[str]:
    """Formats each document and checks it by reading it back. A source that no longer fits is set aside."""
    (name, format, parse), entities = _FORMATS[_suffix(path)], 0
    for document in documents:
        options = {"entities_before": entities} if format is format_conllu else {}
        for attempt in (document, replace(document, source=None)):
            text, copies = format(attempt, **options), []
            with suppress(InputError), warnings.catch_warnings(action="ignore", category=GapcorefWarning):
                copies = parse(text, path)
            if not (lost := _what_is_lost(document, copies[0]) if len(copies) == 1 else "the words"):
                break
        else:
            texts = (document.name, *document.words, *(document.speakers or ()))
            if broken := next((text for text in texts if set(text) & set("\t\r\n")), None):
                lost = f"the tab or line break in {broken!r}"
            advice = "" if format is format_json else "; write .jsonl instead"
            raise InputError(f"{name} cannot hold {lost} of document {document.key!r}{advice}")
        yield text
        entities += len(document.clusters)
    if format is format_conllu:
        warn_of_crossed_sentences(documents)


def _what_is_lost(document: Document, copy: Document) -> str | None:
    if copy.key != document.key:
        return "the name"
    for word, copied in zip_longest(unescape(document.words), copy.words) if document.has_words else ():
        if word != copied:
            return f"the word {word!r}"
    if list(map(len, copy.sentences)) != [len(words) for words in document.sentences if words]:
        return "the sentences"
    speakers = known_speakers(document.speakers or ()) or ()
    for speaker, copied in zip_longest(speakers, copy.speakers or (), fillvalue=""):
        if speaker != copied:
            return f"the speaker {speaker!r}"
    ours, theirs = (sorted(sorted(map(tuple, c)) for c in side.clusters if c) for side in (document, copy))
    return None if ours == theirs else "the clusters"
