"""Documents joined end to end into the arrays that the network reads."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.features import Features
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings
from gapcoref.data_prep.core.documents import SCHEMES, Document, Span
from gapcoref.data_prep.english.words import plain_form

WORD_BYTES = 24
"""The CharCNN reads this many Utf-8 bytes of a word, so it needs no vocabulary."""


class Instance(NamedTuple):
    features: Features
    scheme: str
    forced: Sequence[Span] = ()
    """Spans that pruning must keep."""
    only_forced: bool = False
    """They are given as the mentions, and no other span is a candidate."""
    context_words: int = 0
    """So many first words were scored before, and only the links to them are wanted."""


class PackedSentences(NamedTuple):
    """Sentences packed end to end into rows, so that the LSTM wastes few steps on padding."""

    words: Tensor  # [steps, 2 directions, rows] the word that is read
    continues: Tensor  # [steps, 2, rows] 0 where a sentence begins
    places: Tensor  # [N, 2] where each word stands in the flattened `words`


class Batch(NamedTuple):
    static: Tensor  # [N, D]
    vectors: Tensor  # [N, L, D]
    spellings: Tensor  # [distinct words, WORD_BYTES]
    spelling: Tensor  # [N] row of `spellings`
    word_hash: Tensor  # [N] equal for words that differ only in case
    document: Tensor  # [N]
    sentence: Tensor  # [N]
    speaker: Tensor  # [N] 0 if unknown
    genre: Tensor  # [N] 0 if unknown
    scheme: Tensor  # [N]
    packed: PackedSentences
    attention: Tensor  # [P, B, 2H]
    pronoun: Tensor  # [N] row of `attention`, or -1
    starts: Tensor  # [spans] every candidate span, by start and then by end
    ends: Tensor  # [spans]
    forced: Tensor  # [spans]


def make_batch(items: Sequence[Instance], settings: RankerSettings, *, with_attention: bool = False) -> Batch:
    """Every document must have a word. Attention is left out unless the ranker or the caller wants it."""
    features = [item.features for item in items]
    documents = [feature.document for feature in features]
    sizes = [len(document.words) for document in documents]
    offsets = np.cumsum([0, *sizes])
    lengths = np.array([len(sentence) for doc in documents for sentence in doc.sentences if sentence])

    def each_word(values: Sequence[int]) -> np.ndarray:
        return np.repeat(np.array(values, np.int32), sizes)

    rows: dict[str, int] = {}
    spelling = np.array([rows.setdefault(w, len(rows)) for doc in documents for w in doc.words], np.int32)
    forms = [plain_form(word) for word in rows]
    spellings = b"".join(form.encode()[:WORD_BYTES].ljust(WORD_BYTES, b"\0") for form in forms)

    pronoun, attention = np.full(offsets[-1], -1, np.int32), np.zeros((0, 0, 0), np.float16)
    if settings.reads_attention or with_attention:
        pronouns = np.concatenate([f.pronouns + offset for f, offset in zip(features, offsets, strict=False)])
        pronoun[pronouns] = np.arange(len(pronouns))
        # Of a long text it is large, and not worth a copy.
        attention = np.concatenate([f.attention for f in features]) if features[1:] else features[0].attention

    starts, ends = _candidate_spans(lengths, settings.max_span_width)
    genres = {genre: index for index, genre in enumerate(settings.genres, 1)}
    batch = Batch(
        static=np.concatenate([feature.static for feature in features]),
        vectors=np.concatenate([feature.vectors for feature in features]),
        spellings=np.frombuffer(spellings, np.uint8).reshape(-1, WORD_BYTES).astype(np.int32),
        spelling=spelling,
        word_hash=np.array([zlib.crc32(form.lower().encode()) for form in forms], np.int64)[spelling],
        document=each_word(range(len(items))),
        sentence=np.repeat(np.arange(len(lengths), dtype=np.int32), lengths),
        speaker=np.concatenate([_speaker_ids(document) for document in documents]),
        genre=each_word([genres.get(document.genre, 0) for document in documents]),
        scheme=each_word([SCHEMES.index(item.scheme) for item in items]),
        packed=_packed(lengths),
        attention=attention,
        pronoun=pronoun,
        starts=starts,
        ends=ends,
        forced=np.zeros(len(starts), bool),
    )
    for item, offset in zip(items, offsets, strict=False):
        found = span_indices(batch, item.forced, offset)
        batch.forced[found[found >= 0]] = True
    if any(item.only_forced for item in items):
        kept = batch.forced | ~each_word([item.only_forced for item in items]).astype(bool)[starts]
        return batch._replace(starts=starts[kept], ends=ends[kept], forced=batch.forced[kept])
    return batch


def span_indices(batch: Batch, spans: Sequence[Span], offset: int) -> np.ndarray:
    """Where a document's spans are among the candidates; -1 if too wide or across two sentences."""
    starts, ends = (np.array(spans, int).reshape(-1, 2) + offset).T
    indices = np.minimum(np.searchsorted(batch.starts, starts) + ends - starts, len(batch.starts) - 1)
    return np.where((batch.starts[indices] == starts) & (batch.ends[indices] == ends), indices, -1)


def _candidate_spans(lengths: np.ndarray, max_width: int) -> tuple[np.ndarray, np.ndarray]:
    room = np.repeat(np.cumsum(lengths), lengths) - np.arange(lengths.sum())
    starts, extra = np.nonzero(np.arange(max_width) < room[:, None])
    return starts.astype(np.int32), (starts + extra).astype(np.int32)


def _speaker_ids(document: Document) -> np.ndarray:
    ids = {"": 0}
    speakers = document.speakers or [""] * len(document.words)
    return np.array([ids.setdefault(speaker, len(ids)) for speaker in speakers], np.int32)


def _packed(lengths: np.ndarray) -> PackedSentences:
    steps, firsts = lengths.max(), np.cumsum(lengths) - lengths
    used = np.zeros(len(lengths), int)
    step, row = np.empty((lengths.sum(), 2), int), np.empty((lengths.sum(), 1), int)
    begins = np.zeros((lengths.sum(), 2), bool)
    for index in np.argsort(-lengths, kind="stable"):
        first, length = firsts[index], lengths[index]
        chosen = np.argmax(used + length <= steps)
        taken = used[chosen] + np.arange(length)
        step[first : first + length] = np.stack([taken, taken[::-1]], axis=1)
        row[first : first + length] = chosen
        begins[first, 0] = begins[first + length - 1, 1] = True
        used[chosen] += length
    shape = (steps, 2, np.count_nonzero(used))
    places = np.ravel_multi_index((step, np.arange(2), row), shape)
    words, continues = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    np.put(words, places, np.repeat(np.arange(lengths.sum()), 2))
    np.put(continues, places, ~begins)
    return PackedSentences(words, continues, places.astype(np.int32))
