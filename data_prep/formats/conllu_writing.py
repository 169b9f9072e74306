"""Writes CoNLL-U as CorefUD has it, keeping the other columns of a document that was read from CoNLL-U."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, chain
from urllib.parse import quote

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.english.heads import head_of
from gapcoref.data_prep.formats.brackets import bracket_cells, parse_brackets
from gapcoref.data_prep.formats.conllu import COLUMNS, NEW_DOCUMENT, ConlluSource, parse_comment, split_row
from gapcoref.data_prep.formats.conventions import genre_of
from gapcoref.data_prep.utilities.errors import warn

_ENTITY_FIELDS = "# global.Entity = eid-etype-head-other"
_OLD_COREFERENCE = ("Entity=", "Bridge=", "SplitAnte=", "Split=")
"""Bridging and split antecedents name entities by numbers that new clusters do not keep."""
_UNPARSED = ("_", "_", "_", "_", "0", "_", "_")
"""Udapi writes these in columns 3 to 9 of a word with no tree."""
_ZONED_ID = re.compile(r"[^/]+/[a-z-]+(?:_[A-Za-z0-9-]+)?")
"""Udapi takes what follows a slash in `sent_id` for a language, and fails if it is not spelled as one."""


def format_conllu(document: Document, *, entities_before: int = 0) -> str:
    """Formats one document. Entity ids run on through a file, so `entities_before` counts earlier ones."""
    cells = bracket_cells(
        document,
        separator="",
        may_touch=True,
        label=lambda number: f"e{entities_before + number}",
        attributes=lambda span: f"--{head_of(span, document) - span[0] + 1}",
    )
    source = document.source if isinstance(document.source, ConlluSource) else _new_source(document)
    word_at = {number: index for index, number in enumerate(source.word_lines)}
    lines = []
    for number, line in enumerate(source.lines):
        line = line.lstrip("\ufeff")
        if not line.startswith("#"):
            lines.append(_with_entity(line, cells.get(word_at.get(number, -1))) if line.strip() else "")
        elif (comment := parse_comment(line))[0] == "sent_id" and not _ZONED_ID.fullmatch(comment[1]):
            lines.append(line.replace("/", "_"))
        elif comment[0] != "global.Entity":
            lines.append(line)
    named = next((number for number, line in enumerate(lines) if NEW_DOCUMENT.match(line)), None)
    if named is None:
        lines.insert(named := 0, "")
    if "=" not in lines[named]:
        lines[named] = f"# newdoc id = {document.key}"
    lines.insert(named + 1, _ENTITY_FIELDS)
    return "\n".join(lines).strip("\n") + "\n\n"


def warn_of_crossed_sentences(documents: Iterable[Document]) -> None:
    crossing = 0
    for document in documents:
        ends = list(accumulate(map(len, document.sentences)))
        crossing += sum(bisect_right(ends, a) != bisect_right(ends, b) for a, b in chain(*document.clusters))
    if crossing:
        warn(f"{crossing} mention(s) run over a sentence's end, which Udapi and the CorefUD scorer refuse")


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
        lines.append(f"# sent_id = {'_'.join(document.key.replace('/', '_').split())}-{count}")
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
            form = re.sub("[\t\r\n]", " ", word) if word or document.has_words else "_"
            lines.append("\t".join([str(number), form, *_UNPARSED, "|".join(misc) or "_"]))
        lines.append("")
    return ConlluSource(lines, word_lines, [])
