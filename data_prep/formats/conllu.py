"""Reads CoNLL-U, with the coreference in the `Entity=` item of column 10, as in OntoGUM and CorefUD."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.formats.brackets import Bracket, Bracketed, clusters_of, pair_brackets, parse_brackets
from gapcoref.data_prep.formats.conventions import genre_of, known_speakers, name_from_path, unescape
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.text_files import FilePath, split_lines

COLUMNS = 10
NEW_DOCUMENT = re.compile(r"\ufeff?#\s*newdoc\b")
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_COUNT = re.compile(r"[0-9]{1,9}")
_PIECE = re.compile(r"(.+)\[([0-9]{1,3})/([0-9]{1,3})\]")
_COMMENT = ("#", "\ufeff#")
_PIECED = "{} discontinuous mention(s) are read as running from first word to last"
_WORDLESS = "{} mention(s) on empty nodes have no words and are left out"
_STRAY_HEAD = "the head of {} mention(s) is none of their words, and is ignored"


@dataclass(frozen=True)
class ConlluSource:
    lines: list[str]
    word_lines: list[int]
    mentions: list[Bracketed]


class _Node(NamedTuple):
    """A word, or an empty node such as `8.1`."""

    line: int
    is_word: bool
    form: str
    parent: str
    speaker: str
    space_after: bool
    brackets: tuple[Bracket, ...]


def parse_conllu(text: str, path: FilePath) -> list[Document]:
    lines = split_lines(text)
    starts, documents, fields = _document_starts(lines), [], list[str]()
    for number, (start, stop) in enumerate(pairwise([*starts, len(lines)]), 1):
        own = lines[start:stop]
        comments = dict(parse_comment(line) for line in reversed(own) if line.startswith(_COMMENT))
        fields = comments["global.Entity"].split("-") if "global.Entity" in comments else fields
        given_name = comments.get("newdoc id") or comments.get("newdoc_id")
        name = given_name or name_from_path(path) + (f"-{number}" if len(starts) > 1 else "")
        part = comments.get("meta::part", "")
        is_part = _COUNT.fullmatch(part) and name.endswith(f"_{part}")
        nodes = _nodes(own, start + 1)
        mentions, heads = _mentions(list(chain(*nodes)), fields, f"{path}, document {name}")
        sentences = [words for run in nodes if (words := [node for node in run if node.is_word])]
        words = list(chain(*sentences))
        has_spacing = "text" in comments or any("SpaceAfter=No" in line for line in own)
        document = Document(
            name=name.removesuffix(f"_{part}") if is_part else name,
            part=int(part) if is_part else 0,
            genre=comments.get("meta::genre") or genre_of(name),
            sentences=tuple(unescape(word.form for word in sentence) for sentence in sentences),
            clusters=clusters_of(mentions),
            speakers=known_speakers(word.speaker for word in words),
            space_after=tuple(word.space_after for word in words) if has_spacing else None,
            source=ConlluSource(own, [word.line - start - 1 for word in words], mentions),
            heads=heads or None,
            parents=_parents(sentences),
            is_named=bool(given_name),
        )
        documents.append(document)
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


def _nodes(lines: list[str], first_line: int) -> list[list[_Node]]:
    """Reads the rows of each sentence. A multiword token (`1-2`) only says how its words are spaced."""
    sentences: list[list[_Node]] = [[]]
    speaker, token_end, space_after_token = "", 0, True
    for number, line in enumerate(lines, first_line):
        if line.startswith(_COMMENT):
            key, value = parse_comment(line)
            speaker = value if key == "speaker" else speaker
        elif line.strip():
            position, row, misc = _parse_row(line, number)
            spaced, is_word = misc.get("SpaceAfter") != "No", not position[2]
            if position[2] == "-":
                token_end, space_after_token = int(position[3]), spaced
                continue
            if (index := int(position[1])) <= token_end:
                spaced = spaced and index == token_end and space_after_token
            if (brackets := parse_brackets(misc["Entity"]) if "Entity" in misc else ()) is None:
                cause = f"Entity={misc['Entity'][:60]} is not brackets such as (1), (1 or 1)"
                raise InputError(cause, line=number)
            own = unquote(misc["Speaker"]) if "Speaker" in misc else speaker
            sentences[-1].append(_Node(number, is_word, row[1], row[6], own, spaced, brackets))
        elif sentences[-1]:
            sentences.append([])
            speaker, token_end = "", 0
    return sentences


def _parse_row(line: str, number: int) -> tuple[re.Match[str], list[str], dict[str, str]]:
    """Returns a row's id, its cells, and the items of its last cell."""
    row = split_row(line)
    if len(row) == COLUMNS - 1 and line.rstrip(" ").endswith("\t"):
        row.append("_")
    if len(row) != COLUMNS:
        raise InputError(f"a CoNLL-U line has {COLUMNS} columns, and this has {len(row)}", line=number)
    if not (position := _ID.fullmatch(row[0])):
        raise InputError(f"column 1 holds {row[0][:40]!r}, not a word's number", line=number)
    misc, key = dict[str, str](), ""
    for item in row[-1].split("|"):
        if "=" in item or not parse_brackets(item):
            key, _, item = item.partition("=")
        elif key != "Entity":
            raise InputError(f"column 10 holds {item[:40]!r} with no Entity= before it", line=number)
        misc[key] = f"{misc[key]}|{item}" if key == "Entity" and key in misc else item
    if position[2] == "-" and "Entity" in misc:
        raise InputError("Entity= belongs on a word, not on a multiword token", line=number)
    return position, row, misc


def _parents(sentences: list[list[_Node]]) -> tuple[int | None, ...] | None:
    """Reads the dependency trees. A sentence has none if column 7 is `_`, or 0 throughout."""
    parents: list[int | None] = []
    for words in sentences:
        start, cells = len(parents), [word.parent for word in words]
        numbers = list(map(int, cells)) if all(map(_COUNT.fullmatch, cells)) else []
        is_tree = 0 < max(numbers, default=0) <= len(words)
        parents += [start + n - 1 if n else -1 for n in numbers] if is_tree else [None] * len(words)
    return tuple(parents) if any(parent is not None for parent in parents) else None


def _entity_of(fields: list[str], label: str) -> str:
    """Picks the entity's id from a label like `e1-person-2`, whose fields `# global.Entity` names."""
    values = label.split("-")
    declared = next((i for i, name in enumerate(fields) if name in ("eid", "GRP")), None)
    if declared is not None and len(fields) > 1:
        return values[declared] if declared < len(values) else values[0]
    return values[0] if declared is None and any(map(str.isdecimal, values[0])) else label


def _mentions(nodes: list[_Node], fields: list[str], where: str) -> tuple[list[Bracketed], dict[Span, int]]:
    """Returns the mentions over words, and the heads that their brackets state.

    A head counts the mention's nodes from 1: empty ones too, and over all its pieces.
    """
    cells = ((node.line, at, node.brackets) for at, node in enumerate(nodes) if node.brackets)
    word_at = list(accumulate((node.is_word for node in nodes), initial=0))
    mentions, heads, remarks = [], dict[Span, int](), Counter[str]()
    unfinished: dict[str, list[tuple[int, list[int]]]] = defaultdict(list)
    for order, entity, (first, last), label in pair_brackets(cells, partial(_entity_of, fields)):
        inside: Sequence[int] = range(first, last + 1)
        if piece := _PIECE.fullmatch(entity):
            entity, begun = piece[1], unfinished[piece[1]]
            if piece[2] == "1":
                begun.append((order, list(inside)))
            elif begun:
                begun[0][1].extend(inside)
            else:
                raise InputError(f"a mention of {entity} lacks its first piece", line=nodes[first].line)
            if piece[2] != piece[3]:
                continue
            order, inside = begun.pop(0)
            remarks[_PIECED] += 1
        span = word_at[inside[0]], word_at[last + 1] - 1
        if span[0] > span[1]:
            remarks[_WORDLESS] += 1
            continue
        mentions.append(Bracketed(order, entity, span, label))
        head = dict(zip(fields, label.split("-"), strict=False)).get("head", "")
        if not (_COUNT.fullmatch(head) and 1 <= int(head) <= len(inside)):
            remarks[_STRAY_HEAD] += bool(head)
        elif nodes[at := inside[int(head) - 1]].is_word:
            heads.setdefault(span, word_at[at])
    for entity, begun in unfinished.items():
        if begun:
            raise InputError(f"a mention of {entity} lacks its last piece", line=nodes[begun[0][1][0]].line)
    for remark in filter(remarks.get, (_PIECED, _STRAY_HEAD, _WORDLESS)):
        warn(f"{where}: {remark.format(remarks[remark])}")
    return mentions, heads
