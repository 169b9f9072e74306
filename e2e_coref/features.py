"""Everything frozen that the model reads of a document: static vectors and the encoder's output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from e2e_coref.encoder.cache import Encoding
from e2e_coref.encoder.encoder import BAND, Encoder
from e2e_coref.encoder.pieces import EncoderInput
from e2e_coref.settings import ENCODER_TABLE, RankerSettings
from e2e_coref.static_vectors import VectorFile
from gapcoref.data_prep.documents import Document


class FeatureSizes(NamedTuple):
    static: int
    layers: int
    width: int
    heads: int


class Prepared(NamedTuple):
    """A document split into pieces. It is small, so a whole corpus of them stays in memory."""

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
        document = self.document
        start, stop = (sum(map(len, document.sentences[:end])) for end in (first_sentence, stop_sentence))
        clusters = (
            tuple((first - start, last - start) for first, last in cluster if start <= first and last < stop)
            for cluster in document.clusters
        )
        cropped = replace(
            document,
            sentences=document.sentences[first_sentence:stop_sentence],
            clusters=tuple(filter(None, clusters)),
            speakers=document.speakers and document.speakers[start:stop],
            space_after=document.space_after and document.space_after[start:stop],
            source=None,
        )
        words, inside = slice(start, stop), slice(*np.searchsorted(self.pronouns, (start, stop)))
        pronouns = self.pronouns[inside] - start
        return Features(cropped, self.static[words], self.vectors[words], pronouns, self.attention[inside])


class FeatureReader:
    def __init__(self, encoder: Encoder, settings: RankerSettings):
        self.encoder = encoder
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
            self.encoder.fill_cache([text.encoder_input for text in texts], description)

    def read(self, texts: Sequence[Prepared]) -> list[Features]:
        inputs = [text.encoder_input for text in texts]
        encodings = self.encoder.encode(inputs) if self._language_model else map(self._no_encoding, inputs)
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
            np.zeros((len(text.pieces.first), 0, self.sizes.width), np.float16),
            np.zeros((len(text.pronouns), BAND, 0), np.float16),
        )

    def _static_vectors(self, text: Prepared) -> np.ndarray:
        words = text.document.words
        parts = [
            file.look_up(words) if file else self.encoder.static_vectors(text.encoder_input)
            for file in self._static
        ]
        return np.concatenate([np.zeros((len(words), 0), np.float32), *parts], axis=1)
