"""Documents to the language model's word vectors and the attention around their pronouns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.encoder.adapters import Adapters
from e2e_coref.encoder.cache import Encoding, FeatureCache
from e2e_coref.encoder.files import checked_checksums, encoder_folder, is_local
from e2e_coref.encoder.joining import BAND, WindowJoiner, pronouns_kept
from e2e_coref.encoder.runner import Runner, WindowInput
from e2e_coref.encoder.subwords import EncoderInput, SubwordTokeniser, Window, windows
from e2e_coref.encoder.weights import EncoderWeights
from e2e_coref.jobs import Pending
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
        return self.start(inputs).result()

    def start(self, inputs: Sequence[EncoderInput]) -> Pending[list[Encoding]]:
        """Begins to encode the texts on the other cores."""
        if not (cache := self.cache):
            return self._start(inputs)
        known = list(map(cache.read, inputs))
        missing = [text for text, encoding in zip(inputs, known, strict=True) if not encoding]

        def with_known(encodings: list[Encoding]) -> list[Encoding]:
            written = map(cache.write, missing, encodings)
            return [encoding or next(written) for encoding in known]

        return self._start(missing).then(with_known)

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
                for text, encoding in zip(group, self._start(group).result(), strict=True):
                    self.cache.write(text, encoding)
                    bar.update(_words(text))

    def _start(self, inputs: Sequence[EncoderInput]) -> Pending[list[Encoding]]:
        """Reads each text in overlapping windows, the longest first."""
        joiners = list(map(self._joiner, inputs))
        places = [(joiner, window) for joiner in joiners for window in joiner.windows]
        if not places:
            return Pending((), list)
        places.sort(key=lambda place: place[1].start - place[1].stop)
        read = self.runner().reader([window.stop - window.start for _, window in places])

        def add(joiner: WindowJoiner, window: Window) -> None:
            joiner.add(window, read(self._request(joiner.text, window)))

        return Pending(
            (partial(add, *place) for place in places), lambda _: [own.encoding for own in joiners]
        )

    def _joiner(self, text: EncoderInput) -> WindowJoiner:
        settings = self.settings
        own = list(windows(len(text.subwords.ids), settings.window - 2, settings.overlap))
        shape = (len(settings.layers), self.architecture.width)
        return WindowJoiner(text, own, shape, self.heads, self._keep_states)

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


def _words(text: EncoderInput) -> int:
    return len(text.subwords.first)
