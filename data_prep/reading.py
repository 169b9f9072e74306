"""Reads a file or a folder, whose kind is detected from its content."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.errors import InputError, warn
from gapcoref.data_prep.formats.conll import BEGIN, looks_like_conll, parse_conll
from gapcoref.data_prep.formats.conllu import looks_like_conllu, parse_conllu
from gapcoref.data_prep.formats.gap_tables import parse_table, parse_workbook
from gapcoref.data_prep.formats.jsonlines import JSON_START, parse_json
from gapcoref.data_prep.formats.tables import is_workbook
from gapcoref.data_prep.gap import GapAnswer, GapExample, TextClusters
from gapcoref.data_prep.text_files import FilePath, NotText, check_size, decode, read_bytes, split_lines

Contents = list[Document] | list[GapExample] | list[GapAnswer] | list[TextClusters]

KINDS = {
    Document: "documents with clusters",
    GapExample: "GAP rows",
    GapAnswer: "GAP answers",
    TextClusters: "clusters over raw text",
}

_Item = TypeVar("_Item")
REASONS_SUFFIX = ".why"
"""Of what `predict --explain` leaves beside its answers."""
_CHARACTERS_TO_JUDGE_BY = 100_000
_DATA_FILE = re.compile(r"[._](conllu?|jsonl|jsonlines|tsv|csv|xlsx|key|response)(\.gz)?$", re.IGNORECASE)


class _UnknownKind(InputError):
    """Text in none of the formats."""


def read(path: FilePath, *, allow_empty: bool = False) -> Contents:
    """What a file holds, or the files in and below a folder in the order of their names."""
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path("") would be the working folder)
    files = _read_folder(Path(path), allow_empty) if is_folder else [(path, _parse(read_bytes(path), path))]
    items: list[Any] = []
    first_file = path
    file_of_document: dict[str, FilePath] = {}
    for file, contents in files:
        if contents and not items:
            first_file = file
        elif contents and type(contents[0]) is not type(items[0]):
            cause = f"this holds {KINDS[type(contents[0])]}, but {first_file} holds {KINDS[type(items[0])]}"
            raise InputError(cause, file)
        for key in (item.key for item in contents if isinstance(item, Document)):
            if key in file_of_document:
                where = "twice" if file_of_document[key] == file else f"also in {file_of_document[key]}"
                raise InputError(f"the document {key!r} occurs {where}", file)
            file_of_document[key] = file
        items += contents
    if not items and not allow_empty:
        raise InputError(
            "this folder has no data files" if is_folder else "this file is empty: it has no rows", path
        )
    return items


def read_documents(path: FilePath, *, allow_empty: bool = False) -> list[Document]:
    return _read_as(Document, path, allow_empty)


def read_examples(path: FilePath, *, allow_empty: bool = False) -> list[GapExample]:
    return _read_as(GapExample, path, allow_empty)


def read_answers(path: FilePath, *, allow_empty: bool = False) -> list[GapAnswer]:
    return _read_as(GapAnswer, path, allow_empty)


def _read_as(kind: type[_Item], path: FilePath, allow_empty: bool) -> list[_Item]:
    items: list[Any] = read(path, allow_empty=allow_empty)
    if items and not isinstance(items[0], kind):
        raise InputError(f"this holds {KINDS[type(items[0])]}, but {KINDS[kind]} are needed here", path)
    return items


def files_below(folder: Path) -> list[Path]:
    """Follows links, and leaves out hidden files and those that archivers and Excel leave behind."""
    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        is_new = (real := Path(parent).resolve()) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith((".", "__MACOSX")))
        files += [Path(parent, name) for name in names if is_new and not name.startswith((".", "~$"))]
    return sorted(file for file in files if file.is_file() or not file.exists())


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot read this folder: {error.strerror}", error.filename) from error


def _read_folder(folder: Path, allow_empty: bool) -> Iterator[tuple[FilePath, Contents]]:
    files = [file for file in files_below(folder) if file.suffix != REASONS_SUFFIX]
    check_size(sum(file.stat().st_size for file in files if file.exists()), folder)
    size, passed_over = 0, []
    for file in files:
        data = read_bytes(file)
        check_size(size := size + len(data), folder)
        try:
            contents = _parse(data, file)
        except (_UnknownKind, NotText):
            if _DATA_FILE.search(file.name):
                raise
            passed_over.append(str(file.relative_to(folder)))
            continue
        if not contents and not allow_empty:
            warn(f"{file} is empty")
        yield file, contents
    if passed_over:
        more = f" and {len(passed_over) - 5} more" if passed_over[5:] else ""
        warn(f"{folder}: passed over files in no known format: {', '.join(passed_over[:5])}{more}")


def _parse(data: bytes, path: FilePath) -> Contents:
    if is_workbook(data):
        return parse_workbook(data, path)
    text = decode(data, path)
    if not text or text.isspace():
        return []
    if JSON_START.match(text):
        return parse_json(text, path)
    head = split_lines(text[:_CHARACTERS_TO_JUDGE_BY])
    if any(map(BEGIN.match, head)):
        return parse_conll(text, path)
    if looks_like_conllu(head):
        return parse_conllu(text, path)
    if (table := parse_table(text, path)) is not None:
        return table
    if looks_like_conll(head):
        return parse_conll(text, path)
    number, line = next(((n, line) for n, line in enumerate(head, 1) if line.strip()), (1, ""))
    raise _UnknownKind(
        "this is not CoNLL, CoNLL-U, JSON lines, a GAP table (ID, Text, Pronoun, A, B) or GAP answers "
        f"(ID, A-coref, B-coref); it begins {line[:60]!r}",
        path,
        number,
    )
