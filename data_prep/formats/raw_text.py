"""Converts between clusters over a raw text and a document of words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Document, Span, SpanCluster, spaces_after
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.conventions import genre_of, name_and_part, unescape
from gapcoref.data_prep.text.reading import read_text
from gapcoref.data_prep.text.tokenising import TokenisedText, spell_out
from gapcoref.data_prep.utilities.errors import warn
from gapcoref.data_prep.utilities.messages import counted, listed


@dataclass(frozen=True)
class TextClusters:
    """One line of `resolve`'s JSON, or one text of a brat project."""

    id: str | None
    text: str
    clusters: tuple[tuple[TextSpan, ...], ...]
    default_name: str = field(default="", compare=False)
    """The record goes by this name if it has no id."""
    tokenised: TokenisedText | None = field(default=None, compare=False, repr=False)
    """This is set if the file gives the text's sentences or speakers."""

    @property
    def key(self) -> str:
        return self.default_name if self.id is None else self.id

    @property
    def is_named(self) -> bool:
        return self.id is not None

    def text_of(self, span: Span) -> str:
        return self.text[span[0] : span[1]]


class TextSource(NamedTuple):
    text: str
    offsets: tuple[TextSpan, ...]


def as_documents(records: Iterable[TextClusters]) -> list[Document]:
    """Tokenises texts without moving a mention. Words are split and sentences joined where one needs it."""
    documents, inside_words, blank = [], [], []
    for record in records:
        mentions = list(chain(*record.clusters))
        whole = record.tokenised or _read(record.text, mentions)
        for span in mentions:
            if any(_is_inside_a_word(at, whole) for at in span):
                inside_words.append(f"{record.text_of(span)[:40]!r} in {record.key}")
            elif whole.word_span(span) is None:
                blank.append(f"{list(span)} in {record.key}")
        documents.append(_document(record, parted_at(mentions, record.text, whole)))
    if inside_words:
        how_many = counted(len(inside_words), "mention")
        warn(f"a word was parted at the edge of {how_many}: {listed(inside_words)}")
    if blank:
        warn(f"left out {counted(len(blank), 'mention')} of nothing but white space: {listed(blank)}")
    return documents


def _read(text: str, mentions: Iterable[TextSpan]) -> TokenisedText:
    """Tokenises as `resolve` does, to train on what a model will see, unless markup hides a mention."""
    prose, layout = read_text(text)
    edges = (at for start, end in mentions for at in (start, end - 1))
    following = ((at, bisect_right(layout.markup, at, key=lambda span: span.end)) for at in edges)
    if any(index < len(layout.markup) and layout.markup[index].start <= at for at, index in following):
        return read_text(text, "plain")[0]
    return prose


def _is_inside_a_word(offset: int, tokenised: TokenisedText) -> bool:
    return tokenised.word_span(TextSpan(offset, offset)) is not None


def parted_at(mentions: Iterable[TextSpan], text: str, whole: TokenisedText) -> TokenisedText:
    """Splits each word in which a mention begins or ends."""
    cuts = sorted({at for span in mentions for at in span if _is_inside_a_word(at, whole)})
    if not cuts:
        return whole
    pieces = [
        (word, TextSpan(*ends))
        for word, (start, end) in enumerate(whole.offsets)
        for ends in pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])
    ]
    document, offsets = whole.document, tuple(span for _, span in pieces)
    sentence_of = [number for number, words in enumerate(document.sentences) for _ in words]
    sentences: list[list[str]] = [[] for _ in document.sentences]
    for word, (start, end) in pieces:
        is_whole = (start, end) == whole.offsets[word]
        sentences[sentence_of[word]].append(document.words[word] if is_whole else text[start:end])
    firsts = [bisect_left(offsets, (start,)) for start, _ in whole.offsets] + [len(offsets)]
    ends_a_word = {first - 1: space for first, space in zip(firsts[1:], spaces_after(document), strict=True)}
    parted = replace(
        document,
        sentences=tuple(map(tuple, sentences)),
        speakers=document.speakers and tuple(document.speakers[word] for word, _ in pieces),
        space_after=tuple(ends_a_word.get(piece, False) for piece in range(len(pieces))),
        paragraph_starts=document.paragraph_starts and tuple(firsts[at] for at in document.paragraph_starts),
        speaker_names=tuple((firsts[first], firsts[last + 1] - 1) for first, last in document.speaker_names),
    )
    return TokenisedText(parted, offsets)


def _document(record: TextClusters, tokenised: TokenisedText) -> Document:
    spans = (sorted(filter(None, map(tokenised.word_span, cluster))) for cluster in record.clusters)
    clusters = tuple(tuple(cluster) for cluster in spans if cluster)
    name, part = name_and_part(record.key, None)
    return replace(
        tokenised.document,
        name=name,
        part=part,
        genre=tokenised.document.genre or genre_of(name),
        sentences=tuple(map(unescape, around_mentions(tokenised.document.sentences, clusters))),
        clusters=clusters,
        is_named=record.is_named,
        source=TextSource(record.text, tokenised.offsets),
    )


def around_mentions(
    sentences: Sequence[Sequence[str]], clusters: Iterable[SpanCluster]
) -> tuple[tuple[str, ...], ...]:
    """Joins the sentences that a mention crosses, since a guessed end may be wrong, as at "Yahoo!"."""
    ends = list(accumulate(map(len, sentences)))
    crossed = {
        end
        for first, last in chain(*clusters)
        for end in ends[bisect_right(ends, first) : bisect_right(ends, last)]
    }
    words = tuple(chain(*sentences))
    return tuple(words[start:stop] for start, stop in pairwise(sorted({0, *ends} - crossed)))


def as_text(document: Document) -> TextClusters:
    """Gives the clusters character offsets in the original text, or else in the words, a sentence a line."""
    source = document.source
    if isinstance(source, TextSource) and document.words == unescape(
        source.text[start:end] for start, end in source.offsets
    ):
        text, tokenised = source.text, TokenisedText(document, source.offsets)
    else:
        text, tokenised = spell_out(document, sentence_end="\n")
    clusters = tuple(tuple(map(tokenised.text_span, cluster)) for cluster in document.clusters if cluster)
    return TextClusters(document.key, text, clusters)
