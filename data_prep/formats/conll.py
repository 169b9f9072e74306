"""Reads and writes CoNLL-2012 and its slimmer relatives: a word a line, with the coreference last."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.brackets import BracketMatcher, bracket_cells, parse_brackets
from gapcoref.data_prep.formats.conll_columns import (
    NO_MENTION,
    Cells,
    ColumnLayout,
    coreference_columns,
    find_layout,
    is_coreference,
    speaker_columns,
)
from gapcoref.data_prep.formats.conventions import genre_of, known_speakers, name_from_path, unescape
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.messages import counted
from gapcoref.data_prep.utilities.text_files import FilePath, split_lines

BEGIN = re.compile(r"[ \t\ufeff]*#[ \t]*begin[ \t_-]*doc(?:ument)?\b(.*)", re.IGNORECASE)
END = re.compile(r"[ \t]*#[ \t]*end[ \t_-]*doc(?:ument)?\b", re.IGNORECASE)
_PART = re.compile(r"(?<=[ \t;,)])part[ \t:=]*(\d{1,9})$", re.IGNORECASE)
_SPEAKER_COLUMN = re.compile(r"#[ \t]*speaker column[ \t]*=[ \t]*([1-9]\d{0,2}|none)\b", re.IGNORECASE)
_WORD_NUMBER = re.compile(r"[ \t]*\d+([-.]\d+)?[ \t]")
_NUMBERED_CLUSTER = re.compile(r"\d+[a-z]?")


@dataclass(frozen=True)
class ConllSource:
    header: str | None
    lines: list[str]
    """These are all the lines between the header and `#end document`."""
    layout: ColumnLayout
    word_lines: list[int]
    coreference_columns: list[int]


class _DocumentLines(NamedTuple):
    header: str | None
    first_line: int
    lines: list[str]


def looks_like_conll(lines: list[str]) -> bool:
    """Recognises CoNLL that has no `#begin document`."""
    sample = [line for line in lines[:200] if _is_row(line)]
    layout = find_layout(sample, "")
    ends_well = sum(len(row) > 1 and is_coreference(row[-1]) for row in map(layout.split, sample))
    return layout.is_2012 or 2 * ends_well > len(sample)


def parse_conll(text: str, path: FilePath) -> list[Document]:
    documents = [_parse_document(block, path) for block in _blocks(split_lines(text), path)]
    if named := _SPEAKER_COLUMN.search(text):
        column = int(named[1]) - 1 if named[1].isdecimal() else None
    elif any(document.speakers for document in documents):
        return documents
    else:
        likely = speaker_columns([_rows_of(document) for document in documents])
        if not likely:
            return documents
        column, numbers = likely[0] if len(likely) == 1 else None, " or ".join(str(n + 1) for n in likely)
        warn(
            f"{path}: column {numbers} seems to hold speakers, and {'none is' if likely[1:] else 'is'} "
            f"read so; to choose, add the line '# speaker column = {likely[0] + 1}', or '= none'"
        )
    return [_with_speakers(document, column) for document in documents]


def _rows_of(document: Document) -> list[tuple[ColumnLayout, list[str]]]:
    source = document.source
    lines = (source.lines[number] for number in source.word_lines)
    return [(source.layout, list(islice(lines, len(words)))) for words in document.sentences]


def _with_speakers(document: Document, column: int | None) -> Document:
    source = document.source
    rows = zip(source.word_lines, source.coreference_columns, strict=True)
    cells = (source.layout.split(source.lines[number])[:last] for number, last in rows)
    speakers = (row[column] if column is not None and column < len(row) else "" for row in cells)
    return replace(document, speakers=known_speakers(speakers))


def _blocks(lines: list[str], path: FilePath) -> Iterator[_DocumentLines]:
    boundaries = [i for i, line in enumerate(lines) if "#" in line and (BEGIN.match(line) or END.match(line))]
    has_headers = any(BEGIN.match(lines[boundary]) for boundary in boundaries)
    strays: list[int] = []
    for boundary, stop in zip([-1, *boundaries], [*boundaries, len(lines)], strict=True):
        body = lines[boundary + 1 : stop]
        if boundary >= 0 and BEGIN.match(lines[boundary]):
            yield _DocumentLines(lines[boundary].lstrip(" \t\ufeff"), boundary + 2, body)
        elif has_headers:
            strays += [boundary + 1 + i for i, line in enumerate(body) if _is_row(line)]
        elif any(map(_is_row, body)):
            yield from _unheaded_blocks(body, boundary + 2)
    if strays:
        warn(
            f"{path}, line {strays[0] + 1}: passed over {counted(len(strays), 'line')} outside any "
            f"'#begin document', beginning {lines[strays[0]][:60]!r}"
        )


def _unheaded_blocks(lines: list[str], first_line: int) -> Iterator[_DocumentLines]:
    """Splits a file with no headers into documents, which only CoNLL-2012's first two columns can do."""
    rows = [i for i, line in enumerate(lines) if _is_row(line)]
    layout = find_layout([lines[i] for i in rows], "")
    groups = groupby(rows, lambda i: layout.split(lines[i])[:2] if layout.is_2012 else None)
    starts = [0, *[next(group) for _, group in groups][1:]]
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield _DocumentLines(None, first_line + start, lines[start:stop])


def _is_row(line: str) -> bool:
    return line.lstrip(" \t")[:1] not in ("", "#")


def _parse_header(header: str) -> tuple[str, int]:
    title = BEGIN.sub(r"\1", header, count=1).strip(" \t;:")
    part = _PART.search(title)
    name = (title[: part.start()] if part else title).strip(" \t;,")
    return name[1:-1].strip() if name.startswith("(") and name.endswith(")") else name, int(
        part[1]
    ) if part else 0


def _parse_document(block: _DocumentLines, path: FilePath) -> Document:
    name, part = _parse_header(block.header) if block.header else ("", 0)
    lines = _with_words_only(block, path)
    layout = find_layout([line for line in lines[:1000] if _is_row(line)], name)
    word_lines, sentences = _sentences(lines, layout)
    rows = list(chain.from_iterable(sentences))
    if block.header is None and layout.is_2012:
        name, part = rows[0][0], int(rows[0][1][:9]) if rows[0][1].isdecimal() else 0
    is_named, name = bool(name), name or name_from_path(path)
    columns = coreference_columns(sentences, layout)
    word, speaker = layout.word, layout.speaker
    matcher = BracketMatcher(path)
    for index, (row, column) in enumerate(zip(rows, columns, strict=True)):
        if column < len(row):
            if row[column] not in NO_MENTION:
                _add_mentions(matcher, row[column], index, block.first_line + word_lines[index], path)
        elif word is not None and (len(row) <= word or _has_lost_its_word(row, layout)):
            cause = f"too few columns: the word should be in column {word + 1}"
            raise InputError(cause, path, block.first_line + word_lines[index])
    if all(map(_NUMBERED_CLUSTER.fullmatch, matcher.spans)):
        for label, spans in matcher.spans.items():
            if spans and not label.isdecimal():
                cause = (
                    f"'({label}' is a piece of a discontinuous mention, as in CRAFT, which cannot be "
                    "read; mark the mention from its first word to its last, or leave it out"
                )
                raise InputError(cause, path, block.first_line + word_lines[spans[0][0]])
    return Document(
        name=name,
        part=part,
        genre=genre_of(name),
        sentences=tuple(unescape(["" if word is None else row[word] for row in s]) for s in sentences),
        clusters=tuple(matcher.finish().values()),
        speakers=None
        if speaker is None
        else known_speakers(
            [row[speaker] if c > speaker else "" for row, c in zip(rows, columns, strict=True)]
        ),
        source=ConllSource(block.header, block.lines, layout, word_lines, columns),
        is_named=is_named,
    )


def _with_words_only(block: _DocumentLines, path: FilePath) -> list[str]:
    """Where rows begin with a word's number, "2-3" and "8.1" are no words, as in CoNLL-U."""
    numbers = (_WORD_NUMBER.match(line) for line in block.lines if _is_row(line))
    if not all(numbers):
        return block.lines
    lines = list(block.lines)
    for index, line in enumerate(lines):
        if (number := _WORD_NUMBER.match(line)) and number[1]:
            lines[index] = "#"
            if parse_brackets(line.split()[-1]):
                warn(f"{path}, line {block.first_line + index}: left out a mention of no word")
    return lines if any(map(_is_row, lines)) else block.lines


def _has_lost_its_word(row: Cells, layout: ColumnLayout) -> bool:
    """Tells whether the coreference cell has slipped into the word's column."""
    return layout.trimmed_width is None and len(row) - 1 == layout.word and is_coreference(row[-1])


def _add_mentions(matcher: BracketMatcher, cell: str, word: int, line: int, path: FilePath) -> None:
    brackets = parse_brackets(cell) if "*" not in cell else None
    if brackets is None:
        cause = f"the last column holds {cell[:60]!r}, not coreference such as (1), (1, 1) or -"
        raise InputError(cause, path, line)
    for bracket in brackets:
        matcher.add(bracket, word, line)


def _sentences(lines: list[str], layout: ColumnLayout) -> tuple[list[int], list[list[Cells]]]:
    word_lines: list[int] = []
    sentences: list[list[Cells]] = [[]]
    for number, line in enumerate(lines):
        first = line.lstrip(" \t")[:1]
        if not first:
            if sentences[-1]:
                sentences.append([])
        elif first != "#" or _is_hash_word(line, layout):
            sentences[-1].append(layout.split(line))
            word_lines.append(number)
    return word_lines, [rows for rows in sentences if rows]


def _is_hash_word(line: str, layout: ColumnLayout) -> bool:
    """Tells a word that begins with # from a comment, where words are in the first column."""
    row = layout.split(line)
    if layout.word != 0 or "=" in row or (layout.tabs and len(row) > 1 and "\t" not in line):
        return False
    return is_coreference(row[-1]) or len(row) == layout.trimmed_width


def format_conll(document: Document) -> str:
    # The reference scorer takes a word's opening brackets before its closing ones, so mentions may not touch.
    cells = bracket_cells(document, separator="|", may_touch=False)
    source = document.source if isinstance(document.source, ConllSource) else None
    header = (source and source.header) or f"#begin document ({document.name}); part {document.part:03}"
    lines = _edited_lines(source, cells) if source else _new_lines(document, cells)
    while lines and not lines[-1].strip():
        lines.pop()
    return "\n".join([header, *lines, "", "#end document", ""])


def _new_lines(document: Document, cells: dict[int, str]) -> list[str]:
    prefix = re.sub(r"^#|\s", "_", document.name) + f"\t{document.part}"
    lines, index = [], 0
    for words in document.sentences:
        for number, word in enumerate(words):
            speaker = (document.speakers and document.speakers[index]) or "-"
            lines.append(f"{prefix}\t{number}\t{word}\t-\t-\t-\t-\t-\t{speaker}\t*\t{cells.get(index, '-')}")
            index += 1
        lines.append("")
    return lines


def _edited_lines(source: ConllSource, cells: dict[int, str]) -> list[str]:
    lines = list(source.lines)
    positions = list(zip(source.word_lines, source.coreference_columns, strict=True))
    old_cells = (
        cell for n, column in positions for cell in source.layout.split(lines[n])[column : column + 1]
    )
    no_mention = next((cell for cell in old_cells if cell in NO_MENTION), "-")
    for index, (number, column) in enumerate(positions):
        line, cell = lines[number], cells.get(index, no_mention)
        if source.layout.tabs and "\t" in line:
            lines[number] = "\t".join([*line.split("\t")[:column], cell])
        elif column < len(row := source.layout.split(line)):
            lines[number] = line.rstrip(" \t").removesuffix(row[-1]) + (cell or "-")
        else:
            lines[number] = line.rstrip(" \t") + ("\t" if source.layout.tabs else " ") + (cell or "-")
    return lines
