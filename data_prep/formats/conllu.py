"""Reads CoNLL-U, with the coreference in the `Entity=` item of column 10, as in OntoGUM and CorefUD."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import unquote

from gapcoref.data_prep.core.documents import Document, Span, SpanCluster
from gapcoref.data_prep.formats.brackets import Bracket, BracketMatcher, parse_brackets
from gapcoref.data_prep.formats.conventions import genre_of, known_speakers, name_from_path, unescape
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.text_files import FilePath, split_lines

COLUMNS = 10
NEW_DOCUMENT = re.compile(r"\ufeff?#\s*newdoc\b")
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_COUNT = re.compile(r"[0-9]{1,9}")
_PIECE = re.compile(r"(.+)\[([0-9]{1,3})/([0-9]{1,3})\]")


@dataclass(frozen=True)
class ConlluSource:
    lines: list[str]
    word_lines: list[int]


def parse_conllu(text: str, path: FilePath) -> list[Document]:
    lines = split_lines(text)
    documents: list[Document] = []
    entity_fields: list[str] = []
    starts = _document_starts(lines)
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        parser = _DocumentParser(path, entity_fields)
        unnamed = name_from_path(path) + (f"-{len(documents) + 1}" if len(starts) > 1 else "")
        documents.append(parser.parse(lines[start:stop], start + 1, unnamed))
        entity_fields = parser.entity_fields
    return documents


def split_row(line: str) -> list[str]:
    if "\t" in line:
        return [cell.strip(" ") or cell for cell in line.rstrip("\t ").split("\t")]
    return re.split(" +", line.strip(" "), maxsplit=COLUMNS - 1)


def looks_like_conllu(lines: list[str]) -> bool:
    for line in lines:
        if NEW_DOCUMENT.match(line) or (line.startswith("#") and parse_comment(line)[0] == "sent_id"):
            return True
        if line.strip() and not line.startswith("#"):
            row = split_row(line)
            is_misc = row[-1] == "_" or "=" in row[-1]
            return len(row) == COLUMNS and is_misc and _ID.fullmatch(row[0]) is not None
    return False


def parse_comment(line: str) -> tuple[str, str]:
    key, _, value = line.lstrip("\ufeff#").partition("=")
    return " ".join(key.split()), value.strip(" \t")


def _document_starts(lines: list[str]) -> list[int]:
    """A document begins with the run of comments that holds its `# newdoc`."""
    starts, comments_from, has_content = [0], 0, False
    for number, line in enumerate(lines):
        if NEW_DOCUMENT.match(line):
            if has_content:
                starts.append(comments_from)
            comments_from, has_content = number + 1, True
        elif not line.startswith("#"):
            comments_from, has_content = number + 1, has_content or bool(line.strip())
    return starts


class _StatedHeads:
    """A bracket's `head` counts the mention's nodes from 1: empty ones too, and over all its pieces."""

    def __init__(self) -> None:
        self.nodes: list[int | None] = []
        """Each node is the index of its word, or None if it is an empty node."""
        self.heads: dict[Span, int] = {}
        self._open: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._pieces: dict[str, list[int | None]] = defaultdict(list)

    def open(self, label: str, head: str) -> None:
        self._open[label].append((len(self.nodes) - 1, head))

    def close(self, label: str) -> bool:
        """Records a mention's head, and returns False if the stated head is none of its nodes."""
        first, head = self._open[label].pop()
        nodes = self.nodes[first:] if head else []
        if piece := _PIECE.fullmatch(label):
            self._pieces[piece[1]] += self.nodes[first:]
            if piece[2] != piece[3]:
                return True
            nodes = self._pieces.pop(piece[1])
        if not (_COUNT.fullmatch(head) and 1 <= int(head) <= len(nodes)):
            return not head
        if (word := nodes[int(head) - 1]) is not None:
            words = [node for node in nodes if node is not None]
            self.heads.setdefault((words[0], words[-1]), word)
        return True


class _DocumentParser:
    def __init__(self, path: FilePath, entity_fields: list[str]):
        self.path, self.entity_fields = path, entity_fields
        self.matcher = BracketMatcher(path)
        self.stated, self.stray_heads = _StatedHeads(), 0
        self.governors: list[str] = []
        self.metadata: dict[str, str] = {}
        self.sentences: list[list[str]] = [[]]
        self.speakers: list[str] = []
        self.space_after: list[bool] = []
        self.records_spacing = False
        self.speaker = ""
        self.token_end, self.space_after_token = 0, True

    def parse(self, lines: list[str], first_line: int, unnamed: str) -> Document:
        word_lines = []
        for number, line in enumerate(lines):
            if not line.strip():
                if self.sentences[-1]:
                    self.sentences.append([])
                    self.speaker, self.token_end = "", 0
            elif line.startswith(("#", "\ufeff#")):
                self._add_comment(*parse_comment(line))
            elif self._add_row(line, first_line + number):
                word_lines.append(number)
        given_name = self.metadata.get("newdoc id") or self.metadata.get("newdoc_id")
        name = given_name or unnamed
        part = self.metadata.get("meta::part", "")
        is_part = part.isdecimal() and len(part) < 10 and name.endswith(f"_{part}")
        return Document(
            name=name.removesuffix(f"_{part}") if is_part else name,
            part=int(part) if is_part else 0,
            genre=self.metadata.get("meta::genre") or genre_of(name),
            sentences=tuple(unescape(words) for words in self.sentences if words),
            clusters=self._clusters(name),
            speakers=known_speakers(self.speakers),
            space_after=tuple(self.space_after) if self.records_spacing else None,
            source=ConlluSource(lines, word_lines),
            heads=self.stated.heads or None,
            parents=self._parents(),
            is_named=bool(given_name),
        )

    def _parents(self) -> tuple[int | None, ...] | None:
        """Reads the dependency trees. A sentence has none if column 7 is `_`, or 0 throughout."""
        parents: list[int | None] = []
        for words in self.sentences:
            start = len(parents)
            cells = self.governors[start : start + len(words)]
            numbers = list(map(int, cells)) if all(map(_COUNT.fullmatch, cells)) else []
            is_tree = 0 < max(numbers, default=0) <= len(words)
            parents += [start + n - 1 if n else -1 for n in numbers] if is_tree else [None] * len(words)
        return tuple(parents) if any(parent is not None for parent in parents) else None

    def _add_comment(self, key: str, value: str) -> None:
        if key == "speaker":
            self.speaker = value
        elif key == "text":
            self.records_spacing = True
        elif key == "global.Entity":
            self.entity_fields = value.split("-")
        else:
            self.metadata.setdefault(key, value)

    def _add_row(self, line: str, number: int) -> bool:
        """Reads a row, and returns False if it is a multiword token (`1-2`) or an empty node (`8.1`)."""
        row = split_row(line)
        if len(row) == COLUMNS - 1 and line.rstrip(" ").endswith("\t"):
            row.append("_")
        if len(row) != COLUMNS:
            raise InputError(
                f"a CoNLL-U line has {COLUMNS} columns, and this has {len(row)}", self.path, number
            )
        if not (position := _ID.fullmatch(row[0])):
            raise InputError(f"column 1 holds {row[0][:40]!r}, not a word's number", self.path, number)
        misc = self._parse_misc(row[-1], number)
        spaced = misc.get("SpaceAfter") != "No"
        self.records_spacing |= not spaced
        if position[2] == "-":
            if "Entity" in misc:
                raise InputError("Entity= belongs on a word, not on a multiword token", self.path, number)
            self.token_end, self.space_after_token = int(position[3]), spaced
            return False
        self.stated.nodes.append(None if position[2] == "." else len(self.speakers))
        if "Entity" in misc:
            self._add_mentions(misc["Entity"], number, on_empty_node=position[2] == ".")
        if position[2] == ".":
            return False
        if (index := int(position[1])) <= self.token_end:
            spaced = spaced and index == self.token_end and self.space_after_token
        self.sentences[-1].append(row[1])
        self.governors.append(row[6])
        self.space_after.append(spaced)
        self.speakers.append(unquote(misc["Speaker"]) if "Speaker" in misc else self.speaker)
        return True

    def _parse_misc(self, cell: str, number: int) -> dict[str, str]:
        misc: dict[str, str] = {}
        key = ""
        for item in cell.split("|"):
            if "=" not in item and parse_brackets(item):
                if key != "Entity":
                    raise InputError(
                        f"column 10 holds {item[:40]!r} with no Entity= before it", self.path, number
                    )
                misc[key] += f"|{item}"
            else:
                key, _, value = item.partition("=")
                misc[key] = f"{misc[key]}|{value}" if key == "Entity" and key in misc else value
        return misc

    def _add_mentions(self, cell: str, number: int, *, on_empty_node: bool) -> None:
        brackets = parse_brackets(cell)
        if brackets is None:
            raise InputError(f"Entity={cell[:60]} is not brackets such as (1), (1 or 1)", self.path, number)
        word = len(self.speakers)
        for bracket in brackets:
            label = self._identity(bracket.label)
            if bracket.opens:
                self.matcher.add(Bracket(label, True, False), word, number)
                attributes = dict(zip(self.entity_fields, bracket.label.split("-"), strict=False))
                self.stated.open(label, attributes.get("head", ""))
            if bracket.closes:
                self.matcher.add(Bracket(label, False, True), word - on_empty_node, number)
                self.stray_heads += not self.stated.close(label)

    def _identity(self, label: str) -> str:
        """Picks the entity's id from a bracket like `(e1-person-2`, whose fields `# global.Entity` names."""
        fields = label.split("-")
        declared = next((i for i, name in enumerate(self.entity_fields) if name in ("eid", "GRP")), None)
        if declared is not None and len(self.entity_fields) > 1:
            return fields[declared] if declared < len(fields) else fields[0]
        return fields[0] if declared is None and any(map(str.isdecimal, fields[0])) else label

    def _clusters(self, name: str) -> tuple[SpanCluster, ...]:
        labelled = self.matcher.finish()
        clusters: dict[str, list[Span]] = {}
        pieced = wordless = 0
        for label, spans in labelled.items():
            if piece := _PIECE.fullmatch(label):
                if piece[2] != "1":
                    continue
                label, last_pieces = piece[1], labelled.get(f"{piece[1]}[{piece[3]}/{piece[3]}]", ())
                if len(last_pieces) != len(spans):
                    raise InputError(f"in {name}, a mention of {label} lacks its last piece", self.path)
                spans = tuple((first[0], last[1]) for first, last in zip(spans, last_pieces, strict=True))
                pieced += len(spans)
            wordless += sum(start > end for start, end in spans)
            clusters.setdefault(label, []).extend(span for span in spans if span[0] <= span[1])
        place = f"{os.fspath(self.path)}, document {name}"
        if pieced:
            warn(f"{place}: {pieced} discontinuous mention(s) are read as running from first word to last")
        if self.stray_heads:
            warn(f"{place}: the head of {self.stray_heads} mention(s) is none of their words, and is ignored")
        if wordless:
            warn(f"{place}: {wordless} mention(s) on empty nodes have no words and are left out")
        return tuple(tuple(sorted(spans)) for spans in clusters.values() if spans)
