"""Everything frozen that the networks read of a row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from e2e_coref.encoder.cache import Encoding
from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.pieces import EncoderInput
from e2e_coref.settings import ENCODER_TABLE, EncoderSettings
from e2e_coref.static_vectors import VectorFile
from gap_head.ensemble.cues import CUES, cues
from gap_head.ensemble.mention_features import MEASURES, measures, slot_vectors, word_tags
from gap_head.ensemble.parsing import Passage, parse_groups
from gap_head.ensemble.settings import InputSettings
from gap_head.evidence import attention_between
from gapcoref.data_prep.errors import InputError, SettingError
from gapcoref.data_prep.gap import GapExample


@dataclass(frozen=True)
class Reading:
    passage: Passage
    static: np.ndarray  # [words, D]
    vectors: np.ndarray  # [words, D] the encoder's, or `static` again
    tags: np.ndarray  # [words, 3]
    slots: np.ndarray  # [3, S, D]
    measures: np.ndarray  # [3, F]
    stretch: slice
    """The words that the LSTMs read: the three mentions, what lies between them, and a margin."""

    @property
    def length(self) -> int:
        return self.stretch.stop - self.stretch.start


class Reader:
    def __init__(
        self,
        settings: InputSettings,
        encoder: EncoderSettings,
        *,
        folder: Path | None = None,
        cache: bool = False,
    ):
        """`folder` holds the encoder's files, in place of the name in its settings."""
        self.settings, self.encoder_settings, self.encoder_folder = settings, encoder, folder
        self.cache = cache
        if settings.encoder_vectors and settings.layer not in encoder.layers:
            raise SettingError(f"ensemble.inputs.layer must be among encoder.layers {list(encoder.layers)}")
        self._file = None
        if settings.static_vectors != ENCODER_TABLE:
            if not (path := Path(settings.static_vectors)).is_file():
                raise InputError("no such file of word vectors (see ensemble.inputs.static_vectors)", path)
            self._file = VectorFile(path)
        self.static_size = self._file.size if self._file else self._encoder.architecture.width
        self.vector_size = self._encoder.architecture.width if settings.encoder_vectors else self.static_size
        attention = 4 * self._encoder.heads if settings.encoder_vectors else 0
        self.measure_size = MEASURES + CUES * settings.cues + attention

    @cached_property
    def _encoder(self) -> Encoder:
        """Never loaded for a model on a file's vectors alone."""
        return Encoder(self.encoder_settings, folder=self.encoder_folder, cache=self.cache)

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        return [
            self._read(passage, encoding)
            for passage, encoding in zip(passages, self._encodings(passages), strict=True)
        ]

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None:
        if self.settings.encoder_vectors and self.cache:
            passages = (passage for group in parse_groups(examples, cached=True) for passage in group)
            self._encoder.fill_cache(list(map(self._pieces, passages)), description)

    def _pieces(self, passage: Passage) -> EncoderInput:
        return self._encoder.prepare(passage.text.document, [passage.mentions[0][0]])

    def _encodings(self, passages: Sequence[Passage]) -> Iterable[Encoding | None]:
        if not self.settings.encoder_vectors:
            return [None] * len(passages)
        return self._encoder.encode(list(map(self._pieces, passages)))

    def _read(self, passage: Passage, encoding: Encoding | None) -> Reading:
        mentions, margin = passage.mentions, self.settings.context_words
        vectors = static = self._static_vectors(passage).astype(np.float16)
        parts = [measures(passage), *([cues(passage)] if self.settings.cues else [])]
        if encoding:
            vectors = encoding.vectors[:, self.encoder_settings.layers.index(self.settings.layer)].copy()
            band = encoding.attention[np.searchsorted(self._pieces(passage).pronouns, mentions[0][0])]
            parts.append(np.array([attention_between(band, mentions[0], span) for span in mentions]))
        first, last = min(span[0] for span in mentions), max(span[1] for span in mentions)
        return Reading(
            passage,
            static,
            vectors,
            word_tags(passage),
            slot_vectors(passage, vectors).astype(np.float16),
            np.concatenate(parts, axis=1, dtype=np.float32),
            slice(max(0, first - margin), min(len(vectors), last + margin + 1)),
        )

    def _static_vectors(self, passage: Passage) -> np.ndarray:
        if self._file:
            return self._file.look_up(passage.text.document.words)
        return self._encoder.static_vectors(self._pieces(passage))
