"""The tagger's training data: whole documents, and short texts cut from them."""

from collections.abc import Callable, Sequence
from typing import Any
from zlib import crc32

import numpy as np

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.tagging.settings import TaggerTraining
from e2e_coref.tagging.tagger import Tagger
from e2e_coref.tagging.task import Sentence, TaggerTask, labelled_sentences
from gapcoref.data_prep.core.tags import UPOS, XPOS
from gapcoref.data_prep.corpora.tagged_corpora import TaggedDocument, load_tagged, short_texts, with_her
from gapcoref.data_prep.utilities.errors import SettingError
from gapcoref.store.fingerprints import summary
from gapcoref.training.data import locate, public_name, warn_of_test_splits


def tagger_data(
    settings: TaggerTraining, seed: int
) -> tuple[dict[str, Any], Callable[[Encoder], TaggerTask]]:
    """What identifies the data, and a way to the task once there is an encoder."""
    random, train, dev = np.random.default_rng(seed), [], []
    loaded: dict[str, list[TaggedDocument]] = {}
    for corpus in settings.corpora:
        warn_of_test_splits(corpus.train, corpus.dev)
        loaded |= {name: load_tagged(locate(name)) for name in (corpus.train, corpus.dev) if name}
        short = short_texts(loaded[corpus.train], corpus.short_texts, settings.lower_case, random)
        short += with_her(loaded[corpus.train]) if settings.more_her else []
        train.append((corpus.train, loaded[corpus.train] + short, corpus.share))
        dev += [(corpus.dev, loaded[corpus.dev])] if corpus.dev else []
    _require_every_label([text for _, texts, share in train if share for text in texts])

    def task(encoder: Encoder) -> TaggerTask:
        tagger = Tagger(settings.network, encoder.settings, encoder.architecture.width)

        def read(name: str, texts: Sequence[TaggedDocument]) -> list[Sentence]:
            inputs = [encoder.prepare(text.document) for text in texts]
            encoder.fill_cache(inputs, public_name(name))
            vectors = (tagger.own_layers(encoder.encode([own])[0].vectors) for own in inputs)
            return [own for pair in zip(texts, vectors, strict=True) for own in labelled_sentences(*pair)]

        return TaggerTask(
            tagger,
            [(read(name, texts), share) for name, texts, share in train],
            [sentence for name, texts in dev for sentence in read(name, texts)],
            settings.batch_words,
        )

    return {public_name(name): _summary(texts) for name, texts in loaded.items()}, task


def _summary(texts: Sequence[TaggedDocument]) -> str:
    labels = crc32(ascii([(tags, document.parents) for document, tags in texts]).encode())
    return f"{summary([text.document for text in texts])}, labels {labels:08x}"


def _require_every_label(texts: Sequence[TaggedDocument]) -> None:
    """A tagger gives every kind of label, and one that it never saw would be noise."""
    found = {
        "UPOS tags": any(set(tags.upos) & set(UPOS) for _, tags in texts),
        "Penn XPOS tags": any(set(tags.xpos) & set(XPOS) for _, tags in texts),
        "Number features": any(any(tags.number) for _, tags in texts),
        "heads of mentions": any(tags.heads for _, tags in texts),
        "entity types": any(tags.types for _, tags in texts),
    }
    if missing := [name for name, is_there in found.items() if not is_there]:
        raise SettingError(f"tagger.corpora has no {', no '.join(missing)} to learn from")
