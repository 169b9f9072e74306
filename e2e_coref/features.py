"""Everything frozen that the model reads of a document: static vectors and the encoder's output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from e2e_coref.encoder.cache import Encoding
from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.joining import BAND
from e2e_coref.encoder.subwords import EncoderInput
from e2e_coref.jobs import Pending
from e2e_coref.settings import ENCODER_TABLE, RankerSettings
from e2e_coref.static_vectors import VectorFile
from gapcoref.data_prep.core.documents import Document


class FeatureSizes(NamedTuple):
    static: int
    layers: int
    width: int
    heads: int


class Prepared(NamedTuple):
    """A document split into subwords. It is small, so a whole corpus of them stays in memory."""

    document: Document
    encoder_input: EncoderInput


@dataclass(frozen=True)
class Features:
    document: Document
    static: np.ndarray  # [N, D]
    vectors: np.ndarray  # [N, L, D]
    pronouns: np.ndarray  # [P] word indices, in order
    attention: np.ndarray  # [P, B, 2H]

    def crop(self, first_sentence: int, stop_sentence: int) -> "Features":
        """These sentences alone, with the mentions that lie in them."""
        document, words = sentences_of(self.document, first_sentence, stop_sentence)
        inside = slice(*np.searchsorted(self.pronouns, (words.start, words.stop)))
        pronouns = self.pronouns[inside] - words.start
        return Features(document, self.static[words], self.vectors[words], pronouns, self.attention[inside])


def part_of(document: Document, sentences: Sequence[tuple[str, ...]], words: Sequence[int]) -> Document:
    """Only these sentences, which are made of the words at these indices, and the mentions in them."""
    place = {word: index for index, word in enumerate(words)}
    clusters = (
        tuple((place[first], place[last]) for first, last in cluster if first in place and last in place)
        for cluster in document.clusters
    )
    return replace(
        document,
        sentences=tuple(sentences),
        clusters=tuple(filter(None, clusters)),
        speakers=document.speakers and tuple(document.speakers[index] for index in words),
        space_after=document.space_after and tuple(document.space_after[index] for index in words),
        source=None,
    )


def sentences_of(document: Document, first: int, stop: int) -> tuple[Document, slice]:
    """A run of sentences, and where its words lie."""
    start, end = (sum(map(len, document.sentences[:count])) for count in (first, stop))
    return part_of(document, document.sentences[first:stop], range(start, end)), slice(start, end)


class Source(Protocol):
    def encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]: ...

    def fill_cache(self, inputs: Sequence[EncoderInput], description: str) -> None: ...


class Remembering:
    """A source that keeps its encodings in memory, for texts that are read again and again."""

    def __init__(self, source: Source):
        self._source, self._known = source, dict[bytes, Encoding]()

    def encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]:
        keys = [
            b"".join(own.tobytes() for own in (t.subwords.ids, t.subwords.first, t.pronouns)) for t in inputs
        ]
        new = {key: text for key, text in zip(keys, inputs, strict=True) if key not in self._known}
        self._known |= zip(new, self._source.encode(list(new.values())), strict=True)
        return [self._known[key] for key in keys]

    def fill_cache(self, inputs: Sequence[EncoderInput], description: str) -> None:
        self._source.fill_cache(inputs, description)


class FeatureReader:
    def __init__(self, encoder: Encoder, settings: RankerSettings):
        self.encoder = encoder
        self.source: Source = encoder
        """Another while the encoder's adapters learn."""
        self._language_model = settings.language_model
        self._static = [
            None if name == ENCODER_TABLE else VectorFile(Path(name)) for name in settings.static_vectors
        ]
        width = encoder.architecture.width
        self.sizes = FeatureSizes(
            static=sum(file.size if file else width for file in self._static),
            layers=len(encoder.settings.layers) if settings.language_model else 0,
            width=width,
            heads=encoder.heads if settings.language_model else 0,
        )

    def prepare(self, document: Document, also_pronouns: Iterable[int] = ()) -> Prepared:
        return Prepared(document, self.encoder.prepare(document, also_pronouns))

    def fill_cache(self, texts: Sequence[Prepared], description: str) -> None:
        if self._language_model:
            self.source.fill_cache([text.encoder_input for text in texts], description)

    def read(self, texts: Sequence[Prepared], source: Source | None = None) -> list[Features]:
        return self.start(texts, source).result()

    def start(self, texts: Sequence[Prepared], source: Source | None = None) -> Pending[list[Features]]:
        """The encoder itself begins at once, on the other cores. Another source waits to be asked."""
        inputs, chosen = [text.encoder_input for text in texts], source or self.source
        if not self._language_model:
            encodings = Pending((), lambda _: list(map(self._no_encoding, inputs)))
        elif chosen is self.encoder:
            encodings = self.encoder.start(inputs)
        else:
            encodings = Pending((), lambda _: chosen.encode(inputs))
        return encodings.then(partial(self._features, texts))

    def _features(self, texts: Sequence[Prepared], encodings: Sequence[Encoding]) -> list[Features]:
        return [
            Features(
                text.document,
                self._static_vectors(text),
                encoding.vectors,
                text.encoder_input.pronouns,
                encoding.attention,
            )
            for text, encoding in zip(texts, encodings, strict=True)
        ]

    def _no_encoding(self, text: EncoderInput) -> Encoding:
        return Encoding(
            np.zeros((len(text.subwords.first), 0, self.sizes.width), np.float16),
            np.zeros((len(text.pronouns), BAND, 0), np.float16),
        )

    def _static_vectors(self, text: Prepared) -> np.ndarray:
        words = text.document.words
        parts = [
            file.look_up(words) if file else self.encoder.static_vectors(text.encoder_input)
            for file in self._static
        ]
        return np.concatenate([np.zeros((len(words), 0), np.float32), *parts], axis=1)
