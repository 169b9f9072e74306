"""Reads a file or a folder, whose kind is detected from its content."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.formats import brat
from gapcoref.data_prep.formats.conll import BEGIN, looks_like_conll, parse_conll
from gapcoref.data_prep.formats.conllu import looks_like_conllu, parse_conllu
from gapcoref.data_prep.formats.foreign import foreign_layout
from gapcoref.data_prep.formats.gap_tables import parse_table, parse_workbook
from gapcoref.data_prep.formats.json_documents import parse_json
from gapcoref.data_prep.formats.jsonlines import JSON_START
from gapcoref.data_prep.formats.raw_text import TextClusters, as_documents
from gapcoref.data_prep.formats.tables import is_workbook
from gapcoref.data_prep.utilities.errors import InputError, blaming, warn
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.data_prep.utilities.text_files import (
    FilePath,
    NotText,
    check_size,
    decode,
    read_bytes,
    read_text,
    split_lines,
    suffix_of,
)

Contents = list[Document] | list[GapExample] | list[GapAnswer] | list[TextClusters]

KINDS = {
    Document: "documents with clusters",
    GapExample: "GAP rows",
    GapAnswer: "GAP answers",
    TextClusters: "clusters over raw text",
}

_Parsed = TypeVar("_Parsed")
REASONS_SUFFIX = ".why"
"""`predict --explain` leaves a file with this suffix beside its answers."""
_CHARACTERS_TO_JUDGE_BY = 100_000
_DATA_FILE = re.compile(r"[._](conllu?|jsonl|jsonlines|tsv|csv|xlsx|key|response)(\.gz)?$", re.IGNORECASE)


class _UnknownKind(InputError):
    """The file is text in none of the formats."""


class _ForeignKind(_UnknownKind):
    """The file is in another tool's format, which we recognise and do not read."""


def read(path: FilePath, *, need_clusters: bool = True) -> Contents:
    """Reads a file, or the files in and below a folder in the order of their names.

    With `need_clusters`, a file is refused if its words can be read and its clusters cannot.
    """
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path("") would be the working folder)
    if is_folder:
        files = dict(_read_folder(Path(path), need_clusters))
    elif _is_brat(Path(path)):
        files = {path: _read_brat([Path(path)], Path(path).parent, path)}
    else:
        files = {path: _parse(read_bytes(path), path, need_clusters)}
    items: list[Any] = [item for contents in files.values() for item in contents]
    if not items:
        cause = "this folder has no data files" if is_folder else "this file is empty: it has no rows"
        raise InputError(cause, path)
    file_of_document: dict[str, FilePath] = {}
    for file, contents in files.items():
        if (kind := type(contents[0])) is not type(items[0]):
            cause = f"this holds {KINDS[kind]}, but {next(iter(files))} holds {KINDS[type(items[0])]}"
            raise InputError(cause, file)
        for key in (item.key for item in contents if isinstance(item, Document)):
            if key in file_of_document:
                where = "twice" if file_of_document[key] == file else f"also in {file_of_document[key]}"
                raise InputError(f"the document {key!r} occurs {where}", file)
            file_of_document[key] = file
    return items


def tokenised(contents: Any) -> Any:
    """Clusters over raw text become documents, and anything else stays as it is."""
    is_raw = isinstance(contents, list) and contents and all(isinstance(i, TextClusters) for i in contents)
    return as_documents(contents) if is_raw else contents


def read_documents(path: FilePath) -> list[Document]:
    return _required(Document, tokenised(read(path)), path)


def read_examples(path: FilePath) -> list[GapExample]:
    return _required(GapExample, read(path), path)


def read_answers(path: FilePath) -> list[GapAnswer]:
    return _required(GapAnswer, read(path), path)


def _required(kind: type[_Parsed], items: list[Any], path: FilePath) -> list[_Parsed]:
    if not isinstance(items[0], kind):
        raise InputError(f"this holds {KINDS[type(items[0])]}, but {KINDS[kind]} are needed here", path)
    return items


def files_below(folder: Path) -> list[Path]:
    """Lists files, following links. Hidden files and those that archivers and Excel leave are left out."""
    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        is_new = (real := Path(parent).resolve()) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith((".", "__MACOSX")))
        files += [Path(parent, name) for name in names if is_new and not name.startswith((".", "~$"))]
    return sorted(file for file in files if file.is_file() or not file.exists())


def is_data_file(file: Path) -> bool:
    """Recognises a corpus by its name or, under a name that prose may have too, by its content."""
    if _DATA_FILE.search(file.name) or suffix_of(file.name) in (".json", ".ann"):
        return True
    if suffix_of(file.name) not in ("", ".txt", ".text"):
        return False
    with warnings.catch_warnings(action="ignore"):  # The reading that follows gives them.
        text = read_text(file)[:_CHARACTERS_TO_JUDGE_BY]
    head = split_lines(text)
    has_documents = any(map(BEGIN.match, head)) or looks_like_conllu(head) or looks_like_conll(head)
    return has_documents or bool(JSON_START.match(text))


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot read this folder: {error.strerror}", error.filename) from error


def _read_folder(folder: Path, need_clusters: bool) -> Iterator[tuple[FilePath, Contents]]:
    """Yields the files that hold data, and warns of the others."""
    files = [file for file in files_below(folder) if file.suffix != REASONS_SUFFIX]
    check_size(sum(file.stat().st_size for file in files if file.exists()), folder)
    annotations = list(filter(_is_brat, files))
    of_brat = {*annotations, *map(_text_beside, annotations)}
    size, has_data = 0, False
    passed_over: dict[Path, InputError | None] = {}
    for file in (file for file in files if file not in of_brat):
        data = read_bytes(file)
        check_size(size := size + len(data), folder)
        try:
            contents = _parse(data, file, need_clusters)
        except (_UnknownKind, NotText) as error:
            if _DATA_FILE.search(file.name):
                raise
            passed_over[file] = error if isinstance(error, _ForeignKind) else None
            continue
        if contents:
            has_data = True
            yield file, contents
        else:
            warn(f"{file} is empty")
    # A corpus may ship its brat files or another tool's beside the same documents in CoNLL.
    if has_data:
        passed_over |= dict.fromkeys(sorted(of_brat))
    elif annotations:
        yield folder, _read_brat(annotations, folder, folder)
        passed_over = {file: None for file in passed_over if file.suffix != ".conf"}
    elif foreign := next(filter(None, passed_over.values()), None):
        raise foreign
    if names := [str(file.relative_to(folder)) for file in passed_over]:
        kind = "of another kind or in no known format" if has_data and annotations else "in no known format"
        warn(f"{folder}: passed over files {kind}: {listed(names)}")


def _is_brat(file: Path) -> bool:
    return file.suffix.lower() == ".ann" and _text_beside(file).is_file()


def _text_beside(annotation: Path) -> Path:
    text = annotation.with_suffix(".txt")
    return text if text.exists() else annotation.with_suffix(".TXT")


def _read_brat(annotations: Sequence[Path], folder: Path, project: FilePath) -> list[TextClusters]:
    standoffs, size = [], 0
    for file in annotations:
        annotation, text = read_text(file), read_text(_text_beside(file))
        check_size(size := size + len(annotation) + len(text), project)
        if not brat.looks_like_brat(annotation):
            _refuse_foreign(annotation, file, need_clusters=True)
        name = file.relative_to(folder).with_suffix("").as_posix()
        standoffs.append(brat.parse_standoff(name, text, annotation, file))
    return brat.linked(standoffs, project)


def _refuse_foreign(text: str, path: FilePath, *, need_clusters: bool) -> None:
    layout = foreign_layout(text[:_CHARACTERS_TO_JUDGE_BY])
    if layout and (need_clusters or not layout.has_words):
        raise _ForeignKind(f"this is {layout.name}, which cannot be read as it is; {layout.way_out}", path)


def _parse(data: bytes, path: FilePath, need_clusters: bool) -> Contents:
    with blaming(path):
        if is_workbook(data):
            return parse_workbook(data, path)
        text = decode(data, path)
        if not text or text.isspace():
            return []
        _refuse_foreign(text, path, need_clusters=need_clusters)
        if JSON_START.match(text):
            return parse_json(text, path, need_clusters=need_clusters)
        head = split_lines(text[:_CHARACTERS_TO_JUDGE_BY])
        if any(map(BEGIN.match, head)):
            return parse_conll(text, path)
        if looks_like_conllu(head):
            return parse_conllu(text, path)
        if (table := parse_table(text)) is not None:
            return table
        if looks_like_conll(head):
            return parse_conll(text, path)
    number, line = next(((n, line) for n, line in enumerate(head, 1) if line.strip()), (1, ""))
    raise _UnknownKind(
        "this is not CoNLL, CoNLL-U, JSON lines, brat, a GAP table (ID, Text, Pronoun, A, B) or GAP answers "
        f"(ID, A-coref, B-coref); it begins {line[:60]!r}",
        path,
        number,
    )
