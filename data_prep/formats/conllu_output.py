"""Writes CoNLL-U, keeping the other columns and the comments of a document that was read from CoNLL-U."""

import re
from urllib.parse import quote

from data_prep.documents import Document
from data_prep.formats.brackets import bracket_cells, parse_brackets
from data_prep.formats.conllu import COLUMNS, NEW_DOCUMENT, ConlluSource, parse_comment, split_row
from data_prep.formats.conventions import genre_of

_ENTITY_FIELDS = "# global.Entity = GRP"
_OLD_COREFERENCE = ("Entity=", "Bridge=", "SplitAnte=", "Split=")
"""Bridging and split antecedents name entities by numbers that new clusters do not keep."""


def format_conllu(document: Document) -> str:
    cells = bracket_cells(document, separator="", may_touch=True)
    source = document.source if isinstance(document.source, ConlluSource) else _new_source(document)
    word_at = {number: index for index, number in enumerate(source.word_lines)}
    lines = []
    for number, line in enumerate(source.lines):
        line = line.lstrip("\ufeff")
        if not line.startswith("#"):
            lines.append(_with_entity(line, cells.get(word_at.get(number, -1))) if line.strip() else "")
        elif parse_comment(line)[0] != "global.Entity":
            lines.append(line)
    named = next((number for number, line in enumerate(lines) if NEW_DOCUMENT.match(line)), None)
    if named is None:
        lines.insert(named := 0, "")
    if "=" not in lines[named]:
        lines[named] = f"# newdoc id = {document.key}"
    lines.insert(named + 1, _ENTITY_FIELDS)
    return "\n".join(lines).strip("\n") + "\n\n"


def _with_entity(line: str, brackets: str | None) -> str:
    *others, misc = [*split_row(line), "_"][:COLUMNS]
    items = [
        item
        for item in misc.split("|")
        if item != "_" and not item.startswith(_OLD_COREFERENCE) and ("=" in item or not parse_brackets(item))
    ]
    if brackets:
        alphabetical = next((i for i, item in enumerate(items) if item.lower() > "entity"), len(items))
        items.insert(alphabetical, f"Entity={brackets}")
    return "\t".join([*others, "|".join(items) or "_"])


def _new_source(document: Document) -> ConlluSource:
    lines = [f"# newdoc id = {document.key}"]
    if document.part:
        lines.append(f"# meta::part = {document.part}")
    if document.genre != genre_of(document.name):
        lines.append(f"# meta::genre = {' '.join(document.genre.split())}")
    word_lines: list[int] = []
    for count, words in enumerate(filter(None, document.sentences), 1):
        here = slice(len(word_lines), len(word_lines) + len(words))
        speakers = document.speakers[here] if document.speakers else ("",) * len(words)
        spaces = document.space_after[here] if document.space_after else (True,) * len(words)
        lines.append(f"# sent_id = {'_'.join(document.key.split())}-{count}")
        if speakers[0]:
            lines.append(f"# speaker = {speakers[0]}")
        if document.space_after is not None:
            text = "".join(word + " " * space for word, space in zip(words, spaces, strict=True))
            lines.append(f"# text = {text.rstrip()}")
        for number, (word, speaker, space) in enumerate(zip(words, speakers, spaces, strict=True), 1):
            misc = [] if space else ["SpaceAfter=No"]
            if speaker != speakers[0]:
                misc.append("Speaker=" + re.sub(r"[%|\s]", lambda found: quote(found[0]), speaker))
            word_lines.append(len(lines))
            form = re.sub("[\t\r\n]", " ", word) if document.has_words or word else "_"
            lines.append("\t".join([str(number), form, *"_" * (COLUMNS - 3), "|".join(misc) or "_"]))
        lines.append("")
    return ConlluSource(lines, word_lines)
