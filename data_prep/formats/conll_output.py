"""Writes CoNLL-2012, keeping the other columns of a document that was read from CoNLL."""

import re

from data_prep.documents import Document
from data_prep.formats.brackets import bracket_cells
from data_prep.formats.conll import ConllSource
from data_prep.formats.conll_columns import NO_MENTION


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
    place = re.sub(r"^#|\s", "_", document.name) + f"\t{document.part}"
    lines, index = [], 0
    for words in document.sentences:
        for number, word in enumerate(words):
            speaker = (document.speakers and document.speakers[index]) or "-"
            lines.append(f"{place}\t{number}\t{word}\t-\t-\t-\t-\t-\t{speaker}\t*\t{cells.get(index, '-')}")
            index += 1
        lines.append("")
    return lines


def _edited_lines(source: ConllSource, cells: dict[int, str]) -> list[str]:
    lines = list(source.lines)
    places = list(zip(source.word_lines, source.coreference_columns, strict=True))
    old_cells = (cell for n, column in places for cell in source.layout.split(lines[n])[column : column + 1])
    no_mention = next((cell for cell in old_cells if cell in NO_MENTION), "-")
    for index, (number, column) in enumerate(places):
        line, cell = lines[number], cells.get(index, no_mention)
        if source.layout.tabs and "\t" in line:
            lines[number] = "\t".join([*line.split("\t")[:column], cell])
        elif column < len(row := source.layout.split(line)):
            lines[number] = line.rstrip(" \t").removesuffix(row[-1]) + (cell or "-")
        else:
            lines[number] = line.rstrip(" \t") + ("\t" if source.layout.tabs else " ") + (cell or "-")
    return lines
