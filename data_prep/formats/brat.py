"""Reads and writes brat's standoff files: NAME.txt holds a text, and NAME.ann its mentions and links."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.raw_text import TextClusters, as_text
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.messages import counted, listed
from gapcoref.data_prep.utilities.text_files import FilePath, split_lines

CONFIGURATION_FILE = "annotation.conf"
CONFIGURATION = """\
[entities]
Mention

[relations]
Coreference\tArg1:Mention, Arg2:Mention
<OVERLAP>\tArg1:Mention, Arg2:Mention, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""
"""Without this file, brat would not let anyone add a mention or a link."""

_MENTION = re.compile(r"(T\S+)\s+(\S+) +(\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\s(.*))?")
_RELATION = re.compile(r"R\S+\s+(\S+) +[^\s:]+:(\S+) +[^\s:]+:(\S+)(?:\s.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+) +([^\t]+)(?:\t.*)?")
_EVENT = re.compile(r"(E\S+)\s+[^\s:]+:(\S+).*")
_REMARK = re.compile(r"[AMN]\d+\s|#")
_IDENTITY = re.compile(
    r"""(?!.*(?:bridg|split|part|\bno[nt]))
        (?: .*\b(?:co\ ?ref|anaph)
          | (?:is\ |has\ )? (?:ident(?:ity|ical)?|same|equiv\w*|alias)
            (?:\ (?:as|to|of|entity|link|rel\w*|chain))*$ )""",
    re.VERBOSE,
)
"""Of a relation's name as lower-case words. "Resident" and "Same employer" are not coreference."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ON_ONE_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_ENTITY_LABEL = re.compile(r".*-\d+")
_UNSAFE_IN_A_NAME = re.compile(r'^(?:\.|~\$|__MACOSX)|[\\:*?"<>|\x00-\x1f\ud800-\udfff]')


class _BratMention(NamedTuple):
    label: str
    pieces: list[TextSpan]
    quote: str | None
    line: int

    @property
    def span(self) -> TextSpan:
        return TextSpan(min(start for start, _ in self.pieces), max(end for _, end in self.pieces))


class Standoff(NamedTuple):
    name: str
    text: str
    mentions: dict[str, _BratMention]
    links: list[tuple[str, str, str]]
    """Each link has its kind and the ids of its two mentions."""


def looks_like_brat(annotation: str) -> bool:
    return re.search(r"^T\d+\s", annotation, re.MULTILINE) is not None


def parse_standoff(name: str, text: str, annotation: str, path: FilePath) -> Standoff:
    mentions: dict[str, _BratMention] = {}
    triggers, links = {}, []
    for number, line in enumerate(split_lines(annotation), 1):
        line = line.lstrip("\ufeff \t")
        if found := _MENTION.fullmatch(line):
            if found[1] in mentions:
                raise InputError(f"two mentions have the id {found[1]}", path, number)
            pieces = [TextSpan(*map(int, piece.split())) for piece in found[3].split(";")]
            mentions[found[1]] = _BratMention(found[2], pieces, found[4], number)
        elif found := _RELATION.fullmatch(line):
            links.append((number, found[1], found[2], found[3]))
        elif found := _EQUIVALENCE.fullmatch(line):
            links += [(number, found[1], *ends) for ends in pairwise(found[2].split())]
        elif found := _EVENT.fullmatch(line):
            triggers[found[1]] = found[2]
        elif line.strip() and not _REMARK.match(line):
            cause = "expected a mention, as in 'T1<tab>Mention 0 4<tab>Nora', or a link"
            raise InputError(f"{cause}, but found {line[:60]!r}", path, number)
    joins = [(kind, triggers.get(a, a), triggers.get(b, b)) for _, kind, a, b in links]
    for (number, *_), (_, *ends) in zip(links, joins, strict=True):
        if lost := [end for end in ends if end not in mentions]:
            raise InputError(f"this links {lost[0]}, and there is no such mention", path, number)
    text = _as_annotated(text, list(mentions.values()), path)
    if pieced := sum(_has_gaps(mention, text) for mention in mentions.values()):
        warn(f"{path}: {pieced} discontinuous mention(s) are read as running from first word to last")
    return Standoff(name, text, mentions, joins)


def _as_annotated(text: str, mentions: Sequence[_BratMention], path: FilePath) -> str:
    """Restores the line ends and byte order mark that the offsets count, which editors may change."""
    lines = split_lines(text)
    bodies = dict.fromkeys((text, "\n".join(lines), "\r\n".join(lines)))
    variants = [mark + body for mark in ("", "\ufeff") for body in bodies]
    best = max(variants, key=lambda variant: sum(_fits(mention, variant) for mention in mentions))
    if not (wrong := next((mention for mention in mentions if not _fits(mention, best)), None)):
        return best
    start, end = wrong.span
    raise InputError(
        f"the mention at {start} {end} is {(wrong.quote or '')[:60]!r}, but the text there is "
        f"{best[start:end][:60]!r}; was the text changed after it was annotated?",
        path,
        wrong.line,
    )


def _fits(mention: _BratMention, text: str) -> bool:
    covered = " ".join(text[start:end] for start, end in mention.pieces)
    is_inside = all(start < end <= len(text) for start, end in mention.pieces)
    return is_inside and (not mention.quote or covered.split() == mention.quote.split())


def _has_gaps(mention: _BratMention, text: str) -> bool:
    """Tells a discontinuous mention from one that brat has only cut at a line end."""
    return any(text[a.end : b.start].strip() for a, b in pairwise(sorted(mention.pieces)))


def linked(project: Sequence[Standoff], path: FilePath) -> list[TextClusters]:
    """Clusters a project's mentions. All of its files together decide which relations mean coreference."""
    kinds = Counter(kind for standoff in project for kind, _, _ in standoff.links)
    identity = {kind for kind in kinds if _IDENTITY.match(" ".join(_WORD.findall(kind)).lower())}
    by_label = all(map(_labels_name_entities, project))
    if kinds and not identity and not by_label:
        if len(kinds) > 1:
            cause = f"which of the relations {listed(kinds)} is coreference? Rename that one Coreference"
            raise InputError(cause, path)
        identity = set(kinds)
        warn(f"{path}: the only relation, {listed(kinds)}, is read as coreference")
    if others := [kind for kind in kinds if kind not in identity]:
        how_many = counted(sum(kinds[kind] for kind in others), "link")
        warn(f"{path}: passed over {how_many} of other kinds than coreference: {listed(others)}")
    return [TextClusters(own.name, own.text, _clusters(own, identity, by_label)) for own in project]


def _labels_name_entities(standoff: Standoff) -> bool:
    """Tells whether labels name entities, as LitBank's `Roderick_Usher-5` does for all of his mentions."""
    mentions = standoff.mentions.values()
    named = {mention.span for mention in mentions if _ENTITY_LABEL.fullmatch(mention.label)}
    return 2 * len(named) >= len({mention.span for mention in mentions})


def _clusters(standoff: Standoff, identity: set[str], by_label: bool) -> tuple[tuple[TextSpan, ...], ...]:
    from scipy.cluster.hierarchy import DisjointSet

    entities, first_of = DisjointSet(standoff.mentions), dict[str, str]()
    for kind, one, other in standoff.links:
        if kind in identity:
            entities.merge(one, other)
    for id, mention in standoff.mentions.items():
        if by_label and _ENTITY_LABEL.fullmatch(mention.label):
            entities.merge(id, first_of.setdefault(mention.label, id))
    groups = {tuple(sorted({standoff.mentions[id].span for id in group})) for group in entities.subsets()}
    # A span may be listed again with another type, and is then no singleton as well.
    in_links = {span for group in groups if group[1:] for span in group}
    return tuple(sorted(group for group in groups if group[1:] or group[0] not in in_links))


def format_standoff(document: Document) -> tuple[str, str]:
    """Returns a document's text, and its annotation, in which each mention is linked to the one before it."""
    if document.words and not document.has_words:
        raise InputError(f"brat needs a text, and the document {document.key!r} has no words")
    if "\0" in (record := as_text(document)).text:
        raise InputError(f"a text file cannot hold the NUL character in document {document.key!r}")
    mentions = sorted({(span, number) for number, cluster in enumerate(record.clusters) for span in cluster})
    lines, links, latest = [], [], dict[int, int]()
    for id, ((start, end), cluster) in enumerate(mentions, 1):
        pieces = list(_ON_ONE_LINE.finditer(record.text, start, end))
        if not pieces:
            raise InputError(f"brat cannot hold the blank mention at {start} of document {record.key!r}")
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        lines.append(f"T{id}\tMention {offsets}\t{' '.join(piece[0] for piece in pieces)}\n")
        if cluster in latest:
            links.append(f"Coreference Arg1:T{id} Arg2:T{latest[cluster]}")
        latest[cluster] = id
    return record.text, "".join([*lines, *(f"R{number}\t{link}\t\n" for number, link in enumerate(links, 1))])


def file_stem(name: str) -> str:
    """Returns a document's name as a path that any system can hold, and that stays inside its folder."""
    parts = [_UNSAFE_IN_A_NAME.sub("_", part) for part in name.split("/") if part not in ("", ".", "..")]
    return "/".join(parts or ["_"]).removesuffix(".txt")


def file_stems(names: Sequence[str]) -> Mapping[str, str]:
    """Returns each document's path in the project. Documents named after files lose their common folder."""
    parts = [file_stem(name).split("/") for name in names]
    are_files = all(Path(name).suffix.lower() in (".txt", ".md") for name in names)
    levels = zip(*(path[:-1] for path in parts), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels))) if are_files else 0
    stems = {name: "/".join(path[shared:]) for name, path in zip(names, parts, strict=True)}
    owners: dict[str, str] = {}
    for name, stem in stems.items():
        if (other := owners.setdefault(stem.casefold(), name)) != name:
            raise InputError(f"the documents {other!r} and {name!r} would share the file {stem}.txt")
    return stems
