"""Reads and writes CoNLL-2012 and its slimmer relatives: a word a line, with the coreference last."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.brackets import (
    Bracket,
    Bracketed,
    bracket_cells,
    clusters_of,
    pair_brackets,
    parse_brackets,
)
from gapcoref.data_prep.formats.conll_columns import (
    NO_MENTION,
    Cells,
    ColumnLayout,
    coreference_columns,
    find_layout,
    is_coreference,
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
    mentions: list[Bracketed]


def looks_like_conll(lines: list[str]) -> bool:
    """Recognises CoNLL that has no `#begin document`."""
    sample = [line for line in lines[:200] if _is_row(line)]
    layout = find_layout(sample, "")
    ends_well = sum(len(row) > 1 and is_coreference(row[-1]) for row in map(layout.split, sample))
    return layout.is_2012 or 2 * ends_well > len(sample)


def parse_conll(text: str, path: FilePath) -> list[Document]:
    documents = [_parse_document(*block, path) for block in _blocks(split_lines(text), path)]
    if named := _SPEAKER_COLUMN.search(text):
        column = int(named[1]) - 1 if named[1].isdecimal() else None
    elif any(document.speakers for document in documents) or not (likely := _speaker_columns(documents)):
        return documents
    else:
        column, numbers = likely[0] if len(likely) == 1 else None, " or ".join(str(n + 1) for n in likely)
        warn(
            f"{path}: column {numbers} seems to hold speakers, and {'none is' if likely[1:] else 'is'} "
            f"read so; to choose, add the line '# speaker column = {likely[0] + 1}', or '= none'"
        )
    return [
        replace(own, speakers=None if column is None else known_speakers(_column(own.source, column)))
        for own in documents
    ]


def _column(source: ConllSource, column: int) -> Iterator[str]:
    """Yields each word's cell, or "" where the coreference comes first."""
    for number, last in zip(source.word_lines, source.coreference_columns, strict=True):
        yield "".join(source.layout.split(source.lines[number])[:last][column : column + 1])


def _speaker_columns(documents: list[Document]) -> list[int]:
    """Returns the columns that hold a name for each whole sentence, but not the same name for all."""

    def holds_speakers(column: int) -> bool:
        has_names = False
        for document in documents:
            cells, names = _column(document.source, column), []
            for words in document.sentences:
                name, *others = set(islice(cells, len(words)))
                if others:
                    return False
                names.append(name)
            are_ids = len(set(names)) == len(names) > 2 and all(name[-1:].isdigit() for name in names)
            has_names |= len(set(names)) > 1 and any(name[:1].isalpha() for name in names) and not are_ids
        return has_names

    first = next((own.source for own in documents if len(own.words) > len(own.sentences)), None)
    if first is None or first.layout.word is None:
        return []
    return list(filter(holds_speakers, range(first.layout.word + 1, min(first.coreference_columns))))


def _blocks(lines: list[str], path: FilePath) -> Iterator[tuple[str | None, list[str], int]]:
    """Yields each document's header, its other lines, and the number of the first of these."""
    boundaries = [i for i, line in enumerate(lines) if "#" in line and (BEGIN.match(line) or END.match(line))]
    has_headers = any(BEGIN.match(lines[boundary]) for boundary in boundaries)
    strays: list[int] = []
    for boundary, stop in pairwise([-1, *boundaries, len(lines)]):
        body = range(boundary + 1, stop)
        if boundary >= 0 and BEGIN.match(lines[boundary]):
            yield lines[boundary].lstrip(" \t\ufeff"), lines[body.start : stop], body.start + 1
        elif has_headers:
            strays += [i for i in body if _is_row(lines[i])]
        elif rows := [i for i in body if _is_row(lines[i])]:
            # With no headers, only CoNLL-2012's first two columns can tell documents apart.
            layout = find_layout([lines[i] for i in rows], "")
            names = [layout.split(lines[i])[:2] if layout.is_2012 else None for i in rows]
            starts = [i for i, (a, b) in zip(rows[1:], pairwise(names), strict=True) if a != b]
            yield from ((None, lines[a:b], a + 1) for a, b in pairwise([body.start, *starts, stop]))
    if strays:
        warn(
            f"{path}, line {strays[0] + 1}: passed over {counted(len(strays), 'line')} outside any "
            f"'#begin document', beginning {lines[strays[0]][:60]!r}"
        )


def _is_row(line: str) -> bool:
    return line.lstrip(" \t")[:1] not in ("", "#")


def _parse_header(header: str) -> tuple[str, int]:
    title = BEGIN.sub(r"\1", header, count=1).strip(" \t;:")
    part = _PART.search(title)
    name = (title[: part.start()] if part else title).strip(" \t;,")
    name = name[1:-1].strip() if name.startswith("(") and name.endswith(")") else name
    return name, int(part[1]) if part else 0


def _parse_document(header: str | None, given: list[str], first_line: int, path: FilePath) -> Document:
    name, part = _parse_header(header) if header else ("", 0)
    lines = _with_words_only(given, first_line, path)
    layout = find_layout([line for line in lines[:1000] if _is_row(line)], name)
    word_lines, sentences = _sentences(lines, layout)
    rows = list(chain.from_iterable(sentences))
    if header is None and layout.is_2012:
        name, part = rows[0][0], int(rows[0][1][:9]) if rows[0][1].isdecimal() else 0
    is_named, name = bool(name), name or name_from_path(path)
    columns = coreference_columns(sentences, layout)
    mentions = pair_brackets(_brackets(rows, columns, [first_line + at for at in word_lines], layout))
    pieces = [mention for mention in mentions if not mention.entity.isdecimal()]
    if pieces and all(_NUMBERED_CLUSTER.fullmatch(mention.entity) for mention in mentions):
        raise InputError(
            f"'({pieces[0].entity}' is a piece of a discontinuous mention, as in CRAFT, which cannot be "
            "read; mark the mention from its first word to its last, or leave it out",
            line=first_line + word_lines[pieces[0].span[0]],
        )
    word, speaker = layout.word, layout.speaker
    speakers = (row[speaker] if speaker and c > speaker else "" for row, c in zip(rows, columns, strict=True))
    return Document(
        name=name,
        part=part,
        genre=genre_of(name),
        sentences=tuple(unescape(["" if word is None else row[word] for row in s]) for s in sentences),
        clusters=clusters_of(mentions),
        speakers=known_speakers(speakers) if speaker else None,
        source=ConllSource(header, given, layout, word_lines, columns, mentions),
        is_named=is_named,
    )


def _with_words_only(given: list[str], first_line: int, path: FilePath) -> list[str]:
    """Where rows begin with a word's number, "2-3" and "8.1" are no words, as in CoNLL-U."""
    if not all(_WORD_NUMBER.match(line) for line in given if _is_row(line)):
        return given
    lines = list(given)
    for index, line in enumerate(lines):
        if (number := _WORD_NUMBER.match(line)) and number[1]:
            lines[index] = "#"
            if parse_brackets(line.split()[-1]):
                warn(f"{path}, line {first_line + index}: left out a mention of no word")
    return lines if any(map(_is_row, lines)) else given


def _brackets(
    rows: list[Cells], columns: list[int], lines: list[int], layout: ColumnLayout
) -> Iterator[tuple[int, int, tuple[Bracket, ...]]]:
    """Yields the line, the position and the brackets of each word that has any."""
    for index, (row, column, line) in enumerate(zip(rows, columns, lines, strict=True)):
        if column >= len(row):
            # Where no cell is trimmed, a last cell in the word's column has slipped there.
            width = len(row) - (layout.trimmed_width is None and is_coreference(row[-1]))
            if layout.word is not None and width <= layout.word:
                raise InputError(
                    f"too few columns: the word should be in column {layout.word + 1}", line=line
                )
        elif (cell := row[column]) not in NO_MENTION:
            if not is_coreference(cell):
                cause = f"the last column holds {cell[:60]!r}, not coreference such as (1), (1, 1) or -"
                raise InputError(cause, line=line)
            yield line, index, parse_brackets(cell) or ()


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
