"""Everything frozen that the networks read of a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.encoder.cache import Encoding
from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.subwords import EncoderInput
from e2e_coref.settings import ENCODER_TABLE, EncoderSettings
from e2e_coref.static_vectors import VectorFile
from gap_head.ensemble.cues import CUES, cues
from gap_head.ensemble.mention_features import MEASURES, measures, slot_vectors, word_tags
from gap_head.ensemble.parsing import ParsedExample, parse_groups
from gap_head.ensemble.settings import InputSettings
from gap_head.evidence import attention_between
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.utilities.errors import SettingError


@dataclass(frozen=True)
class Reading:
    passage: ParsedExample
    static: np.ndarray  # [words, D]
    vectors: np.ndarray  # [words, D] the encoder's, or `static` again
    tags: np.ndarray  # [words, 3]
    slots: np.ndarray  # [3, S, D]
    measures: np.ndarray  # [3, F]
    window: slice
    """The words that the LSTMs read: the three mentions, what lies between them, and a margin."""

    @property
    def length(self) -> int:
        return self.window.stop - self.window.start


class Reader:
    def __init__(self, settings: InputSettings, encoder: EncoderSettings, **options: Any):
        """`options` are `Encoder`'s. A model on a file's vectors alone never loads one."""
        if settings.encoder_vectors and settings.layer not in encoder.layers:
            raise SettingError(f"ensemble.inputs.layer must be among encoder.layers {list(encoder.layers)}")
        self.settings, self.cache = settings, options.get("cache", False)
        vectors = settings.static_vectors
        self._file = None if vectors == ENCODER_TABLE else VectorFile(Path(vectors))
        self.encoder: Any = Encoder(encoder, **options) if settings.reads_encoder else None
        self.encoder_settings = self.encoder.settings if self.encoder else encoder
        width, heads = (self.encoder.architecture.width, self.encoder.heads) if self.encoder else (0, 0)
        self.static_size = self._file.size if self._file else width
        self.vector_size = width if settings.encoder_vectors else self.static_size
        attention = 4 * heads if settings.encoder_vectors else 0
        self.measure_size = MEASURES + CUES * settings.cues + attention

    def read(self, passages: Sequence[ParsedExample]) -> list[Reading]:
        if not self.settings.encoder_vectors:
            return [self._read(passage, None) for passage in passages]
        return list(map(self._read, passages, self.encoder.encode(list(map(self._subwords, passages)))))

    def fill_cache(self, examples: Sequence[GapExample], description: str) -> None:
        if self.settings.encoder_vectors and self.cache:
            passages = (passage for group in parse_groups(examples, cached=True) for passage in group)
            self.encoder.fill_cache(list(map(self._subwords, passages)), description)

    def _subwords(self, passage: ParsedExample) -> EncoderInput:
        return self.encoder.prepare(passage.text.document, [passage.mentions[0][0]])

    def _read(self, passage: ParsedExample, encoding: Encoding | None) -> Reading:
        mentions, margin = passage.mentions, self.settings.context_words
        vectors = static = self._static_vectors(passage).astype(np.float16)
        parts = [measures(passage), *([cues(passage)] if self.settings.cues else [])]
        if encoding:
            vectors = encoding.vectors[:, self.encoder_settings.layers.index(self.settings.layer)].copy()
            band = encoding.attention[np.searchsorted(self._subwords(passage).pronouns, mentions[0][0])]
            parts.append(attention_between(band, mentions[0], mentions))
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

    def _static_vectors(self, passage: ParsedExample) -> np.ndarray:
        if self._file:
            return self._file.look_up(passage.text.document.words)
        return self.encoder.static_vectors(self._subwords(passage))
