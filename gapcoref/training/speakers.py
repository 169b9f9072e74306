"""The speaker head's training data."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.settings import NovelSettings, SpeakerTraining
from e2e_coref.speakers.task import Lesson, SpeakerTask
from gapcoref.data_prep.core.documents import Span, SpanCluster
from gapcoref.data_prep.corpora.pdnc import Novel, load_novels, name_key
from gapcoref.data_prep.corpora.quoted_corpora import QuotedDocument, load_quoted, quoted_passages
from gapcoref.data_prep.english.words import FIRST_PERSON_SINGULAR
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.store.fingerprints import summary
from gapcoref.training.data import warn_of_test_splits
from gapcoref.training.teaching import labelled_by

_VOTE_OF_I = 0.2
"""Against a name's 1. The teacher only guesses who says a quotation's "I"."""


def speaker_data(
    settings: SpeakerTraining, seed: int
) -> tuple[dict[str, Any], Callable[[Encoder], SpeakerTask]]:
    """What identifies the data, and a way to the task once there is an encoder."""
    warn_of_test_splits(settings.train, settings.dev)
    loaded = {name: load_quoted(name) for name in (settings.train, settings.dev) if name}
    extra = settings.novels
    novels = load_novels(extra.train) if extra.train else []
    passages = [(own, text) for own in novels for text in richest_passages(own, extra.words // len(novels))]

    def task(encoder: Encoder) -> SpeakerTask:
        network = SpeakerHead(settings.network, encoder.settings, encoder.architecture.width)

        def read(texts: Sequence[QuotedDocument], name: str) -> list[Lesson]:
            inputs = [encoder.prepare(text.document) for text in texts]
            encoder.fill_cache(inputs, name)
            vectors = (network.own_layers(encoder.encode([own])[0].vectors) for own in inputs)
            return list(map(Lesson, texts, vectors))

        train, dev = (read(loaded.get(name, []), name) for name in (settings.train, settings.dev))
        if passages:
            train = extra.repeats * train + read(_taught(passages, extra), extra.train)
        return SpeakerTask(network, train, dev, settings.batch_quotations)

    named = loaded | ({extra.train: [text for _, text in passages]} if passages else {})
    return {name: summary([text.document for text in texts]) for name, texts in named.items()}, task


def richest_passages(novel: Novel, words: int) -> list[QuotedDocument]:
    """Those with the most quotations, up to this many words. Reading whole novels would take far longer."""
    ranked = sorted(quoted_passages(novel), key=lambda text: -len(text.speakers))
    return list(next(groups_of(ranked, words, lambda text: len(text.document.words))))


def _taught(
    passages: Sequence[tuple[Novel, QuotedDocument]], settings: NovelSettings
) -> list[QuotedDocument]:
    documents = labelled_by(
        settings.teacher, [text.document for _, text in passages], "litbank", settings.train
    )
    return [
        with_entities(
            text, document.clusters, {name_key(a): c.name for c in novel.characters for a in c.aliases}
        )
        for (novel, text), document in zip(passages, documents, strict=True)
    ]


def with_entities(
    text: QuotedDocument, clusters: Sequence[SpanCluster], characters: Mapping[str, str]
) -> QuotedDocument:
    """PDNC has no clusters, so each of these is the character whom most of its mentions name.

    `characters` gives the main name for the `name_key` of each alias.
    """
    document, entities = text.document, dict[Span, str]()
    speaker_of = {
        (at, at): who
        for span, who in text.speakers.items()
        for at in range(*span)
        if document.words[at].lower() in FIRST_PERSON_SINGULAR
    }
    for number, cluster in enumerate(clusters):
        votes = defaultdict[str, float](float)
        named = {}
        for span in cluster:
            if who := text.entities.get(span) or characters.get(name_key(document.text_of(span))):
                named[span] = who
                votes[who] += 1
            elif span in speaker_of:
                votes[speaker_of[span]] += _VOTE_OF_I
        entities |= dict.fromkeys(cluster, max(votes, key=votes.__getitem__, default=str(number))) | named
    return text._replace(entities=entities)
