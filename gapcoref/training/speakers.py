"""The speaker head's training data."""

from collections.abc import Callable
from typing import Any

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.settings import SpeakerTraining
from e2e_coref.speakers.task import Lesson, SpeakerTask
from gapcoref.data_prep.corpora.quoted_corpora import load_quoted
from gapcoref.store.fingerprints import summary
from gapcoref.training.data import warn_of_test_splits


def speaker_data(
    settings: SpeakerTraining, seed: int
) -> tuple[dict[str, Any], Callable[[Encoder], SpeakerTask]]:
    """What identifies the data, and a way to the task once there is an encoder."""
    warn_of_test_splits(settings.train, settings.dev)
    loaded = {settings.train: load_quoted(settings.train)}
    loaded |= {settings.dev: load_quoted(settings.dev)} if settings.dev else {}

    def task(encoder: Encoder) -> SpeakerTask:
        network = SpeakerHead(settings.network, encoder.settings, encoder.architecture.width)

        def read(name: str) -> list[Lesson]:
            texts = loaded.get(name, [])
            inputs = [encoder.prepare(text.document) for text in texts]
            encoder.fill_cache(inputs, name)
            vectors = (network.own_layers(encoder.encode([own])[0].vectors) for own in inputs)
            return list(map(Lesson, texts, vectors))

        return SpeakerTask(network, read(settings.train), read(settings.dev), settings.batch_quotations)

    return {name: summary([text.document for text in texts]) for name, texts in loaded.items()}, task
