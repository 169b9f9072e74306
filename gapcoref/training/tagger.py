"""The training data of the tagger and the parser: whole documents, and short texts cut from them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any
from zlib import crc32

import numpy as np

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.side_heads import SideHead
from e2e_coref.tagging.parser import Parser
from e2e_coref.tagging.parser_task import ParserTask, Tree, trees_of
from e2e_coref.tagging.settings import ParserTraining, TaggerTraining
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
            return [
                own for pair in _encoded(name, texts, encoder, tagger) for own in labelled_sentences(*pair)
            ]

        return TaggerTask(
            tagger,
            [(read(name, texts), share) for name, texts, share in train],
            [sentence for name, texts in dev for sentence in read(name, texts)],
            settings.batch_words,
        )

    return {public_name(name): _summary(texts) for name, texts in loaded.items()}, task


def parser_data(
    settings: ParserTraining, seed: int
) -> tuple[dict[str, Any], Callable[[Encoder], ParserTask]]:
    """What identifies the data, and a way to the task once there is an encoder."""
    warn_of_test_splits(settings.train, settings.dev)
    loaded = {name: load_tagged(locate(name)) for name in (settings.train, settings.dev) if name}
    random = np.random.default_rng(seed)
    texts = [text for text in loaded[settings.train] if random.random() < settings.share]
    if not any(parent is not None for text in texts for parent in text.document.parents or ()):
        raise SettingError("parser.share of parser.train has no dependency trees to learn from")
    train = texts + with_her(texts) + short_texts(texts, settings.short_texts, settings.lower_case, random)

    def task(encoder: Encoder) -> ParserTask:
        parser = Parser(settings.network, encoder.settings, encoder.architecture.width)

        def read(name: str, texts: Sequence[TaggedDocument]) -> list[Tree]:
            return [tree for pair in _encoded(name, texts, encoder, parser) for tree in trees_of(*pair)]

        dev = read(settings.dev, loaded[settings.dev]) if settings.dev else []
        return ParserTask(parser, read(settings.train, train), dev, settings.batch_words)

    return {public_name(name): _summary(texts) for name, texts in loaded.items()}, task


def _encoded(
    name: str, texts: Sequence[TaggedDocument], encoder: Encoder, head: SideHead
) -> Iterator[tuple[TaggedDocument, np.ndarray]]:
    inputs = [encoder.prepare(text.document) for text in texts]
    encoder.fill_cache(inputs, public_name(name))
    return zip(texts, (head.own_layers(encoder.encode([own])[0].vectors) for own in inputs), strict=True)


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
