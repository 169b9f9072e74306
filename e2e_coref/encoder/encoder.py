"""Documents to the language model's word vectors and the attention around their pronouns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.encoder.adapters import Adapters
from e2e_coref.encoder.cache import Encoding, FeatureCache
from e2e_coref.encoder.files import checked_checksums, encoder_folder, is_local
from e2e_coref.encoder.runner import Runner, WindowInput
from e2e_coref.encoder.subwords import EncoderInput, Subwords, SubwordTokeniser, Window, windows
from e2e_coref.encoder.weights import EncoderWeights
from e2e_coref.precision import Precision
from e2e_coref.runtime import once_a_process
from e2e_coref.settings import EncoderSettings
from e2e_coref.weights import Arrays, frozen_weights, set_weights
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.english.pronoun_forms import with_they_for_neopronouns
from gapcoref.data_prep.english.words import THIRD_PERSON
from gapcoref.data_prep.utilities.errors import SettingError
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.data_prep.utilities.progress import log, progress_bar

WORDS_BEFORE, WORDS_AFTER = 128, 63
BAND = WORDS_BEFORE + 1 + WORDS_AFTER
"""Attention is kept for this band of words around each pronoun; whole maps would not fit on a disk."""
_WORDS_A_GROUP = 3000


class Encoder:
    def __init__(
        self,
        settings: EncoderSettings,
        *,
        folder: Path | None = None,
        checksums: Mapping[str, str] | None = None,
        adapters: Arrays | None = None,
        precision: Precision = "float32",
        cache: bool = False,
        keep_states: bool = False,
    ):
        """`folder` holds the encoder's files, in place of the settings' name, with these `checksums`.

        With `cache`, encodings are kept on disk, apart for each precision. With `keep_states` they hold the
        last of `settings.layers` subword by subword, as the input of adapted layers.
        """
        self.folder = encoder_folder(str(folder.resolve()) if folder else settings.name, settings.revision)
        published = "" if is_local(settings.name) else settings.revision if folder else self.folder.name
        # A branch may move, so a model keeps the commit that it named.
        self.settings = replace(settings, revision=published or settings.revision)
        self.bundled, self.precision = folder is not None, precision
        self.weights = EncoderWeights(self.folder)
        self.architecture = self.weights.architecture
        for name, limit in (("depth", self.architecture.layers), ("window", self.architecture.max_subwords)):
            if getattr(settings, name) > limit:
                raise SettingError(
                    f"encoder.{name} is at most {limit} for {settings.name}, not {getattr(settings, name)}"
                )
        self.checksums = checked_checksums(self.folder, published, checksums)
        self.adapters, key, self._keep_states = None, self.checksums, keep_states
        if settings.adapter_rank:
            with frozen_weights():
                self.adapters = Adapters(settings, self.weights)
            if adapters:
                set_weights(self.adapters, adapters)
            key = key | {"adapters": self.adapters.checksum()}
        self.cache = FeatureCache(settings, key, precision, keep_states) if cache else None
        self._tokeniser = SubwordTokeniser(self.folder)
        # Loaded on first use, as training from the feature cache never needs it.
        self.runner = once_a_process(
            partial(Runner, self.weights, self._tokeniser, self.settings, self.adapters, precision, key)
        )

    @property
    def heads(self) -> int:
        return self.settings.depth * self.architecture.heads

    def prepare(self, document: Document, also_pronouns: Iterable[int] = ()) -> EncoderInput:
        document = with_they_for_neopronouns(document)
        found = {index for index, word in enumerate(document.words) if word.lower() in THIRD_PERSON}
        pronouns = np.array(sorted(found.union(also_pronouns)), np.int32)
        return EncoderInput(self._tokeniser.split(document), pronouns)

    def static_vectors(self, text: EncoderInput) -> np.ndarray:
        """[N, D] the mean of each word's rows of the input table."""
        return text.subwords.mean(self.weights.table[text.subwords.ids])

    def encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]:
        if not self.cache:
            return self._encode(inputs)
        cache = self.cache
        return [cache.read(text) or cache.write(text, *self._encode([text])) for text in inputs]

    def fill_cache(self, inputs: Sequence[EncoderInput], description: str) -> None:
        """Encodes ahead of time, with progress, the texts that the cache lacks."""
        if not self.cache or not (missing := self.cache.missing(inputs)):
            return
        words, pronouns = sum(map(_words, missing)), sum(len(text.pronouns) for text in missing)
        values = (
            words * (len(self.settings.layers) + self._keep_states) * self.architecture.width
            + pronouns * BAND * 2 * self.heads
        )
        self.cache.require_room(2 * values)
        log.info("Encoding %s: %s words, kept for later runs.", description, f"{words:,}")
        with progress_bar(f"Encoding {description}", words, unit="word") as bar:
            for group in groups_of(missing, _WORDS_A_GROUP, _words):
                for text, encoding in zip(group, self._encode(group), strict=True):
                    self.cache.write(text, encoding)
                    bar.update(_words(text))

    def _encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]:
        """Reads each text in overlapping windows."""
        settings = self.settings
        shape = (len(settings.layers), self.architecture.width)
        hidden = [np.empty((len(text.subwords.ids), *shape), np.float32) for text in inputs]
        attention = [np.zeros((len(text.pronouns), BAND, 2 * self.heads), np.float16) for text in inputs]
        states: list[dict[Window, np.ndarray]] = [{} for _ in inputs]
        places = [
            (index, window)
            for index, text in enumerate(inputs)
            for window in windows(len(text.subwords.ids), settings.window - 2, settings.overlap)
        ]
        places.sort(key=lambda place: place[1].start - place[1].stop)
        requests = [self._request(inputs[index], window) for index, window in places]
        for (index, window), reading in zip(places, self.runner()(requests), strict=True):
            inner = slice(1, 1 + window.stop - window.start)
            kept = slice(window.keep_start - window.start, window.keep_stop - window.start)
            hidden[index][window.keep_start : window.keep_stop] = reading.hidden[inner][kept]
            if self._keep_states:
                states[index][window] = reading.hidden[:, -1].astype(np.float16)
            for slot, pronoun in enumerate(pronouns_kept(inputs[index], window)):
                _fill_band(
                    attention[index][pronoun], inputs[index], pronoun, window, partial(reading.around, slot)
                )
        return [
            Encoding(text.subwords.mean(layers).astype(np.float16), bands, *_end_to_end(own))
            for text, layers, bands, own in zip(inputs, hidden, attention, states, strict=True)
        ]

    def _request(self, text: EncoderInput, window: Window) -> WindowInput:
        inner, pronouns = (
            text.subwords.ids[window.start : window.stop],
            text.pronouns[pronouns_kept(text, window)],
        )
        ids = np.concatenate([[self._tokeniser.opening], inner, [self._tokeniser.closing]])
        return WindowInput(ids, text.subwords.first[pronouns] - window.start + 1)


def lower_layers(settings: EncoderSettings, layers: Sequence[int], depth: int, **options: Any) -> Encoder:
    """The first `depth` layers without adapters, cached, for what learns above them."""
    below = replace(settings, depth=max(1, depth), layers=(*layers, depth), adapter_layers=(), adapter_rank=0)
    return Encoder(below, cache=True, keep_states=True, **options)


def _end_to_end(states: dict[Window, np.ndarray]) -> list[np.ndarray]:
    return [np.concatenate([states[window] for window in sorted(states)])] if states else []


def _words(text: EncoderInput) -> int:
    return len(text.subwords.first)


def pronouns_kept(text: EncoderInput, window: Window) -> np.ndarray:
    first_subwords = text.subwords.first[text.pronouns]
    return np.arange(*np.searchsorted(first_subwords, (window.keep_start, window.keep_stop)))


def _fill_band(
    band: np.ndarray,
    text: EncoderInput,
    pronoun: int,
    window: Window,
    around: Callable[[slice], tuple[np.ndarray, np.ndarray]],
) -> None:
    """Pools one pronoun's attention from subwords to words. Words outside its window keep zero."""
    word, subwords = text.pronouns[pronoun], text.subwords
    words = band_words(word, subwords, window)
    if words.start >= words.stop:
        return
    start, stop = subwords.first[words.start], subwords.stop[words].max()
    paid, received = map(
        np.ascontiguousarray, around(slice(1 + start - window.start, 1 + stop - window.start))
    )
    local = Subwords(subwords.ids, subwords.first[words] - start, subwords.stop[words] - start)
    pooled = np.concatenate([local.pool(np.add, paid), local.pool(np.maximum, received)], axis=1)
    band[words.start - word + WORDS_BEFORE :][: len(pooled)] = _on_float16_steps(pooled)


def band_words(pronoun: int, subwords: Subwords, window: Window) -> slice:
    """The words of a pronoun's band that lie wholly in its window."""
    first = max(pronoun - WORDS_BEFORE, int(np.searchsorted(subwords.first, window.start)))
    return slice(
        first, min(pronoun + WORDS_AFTER + 1, int(np.searchsorted(subwords.stop, window.stop, "right")))
    )


def _on_float16_steps(shares: np.ndarray) -> np.ndarray:
    """Rounds the tiny shares as float16 would. NumPy's cast is over ten times slower where it underflows."""
    half = np.float32(0.5)  # Around it, float32's steps are float16's smallest.
    return np.where(shares < np.finfo(np.float16).smallest_normal, (shares + half) - half, shares)
