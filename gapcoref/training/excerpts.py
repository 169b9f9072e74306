"""Documents cut from longer ones: short excerpts, as people send them, and parts that fit in memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from e2e_coref.features import sentences_of
from e2e_coref.long_text.segments import fits, token_cost
from e2e_coref.training.ranker_task import SHORT_WORDS
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.text.tokenising import cut_sentences
from gapcoref.data_prep.utilities.errors import warn
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.training.data import LoadedCorpus

_MOST_SENTENCES = 3
_LONGEST_TRAINED_WHOLE = 5000
"""Words. No document of OntoNotes, GUM or LitBank is longer."""
_PART_WORDS = 2500


def excerpts(documents: Sequence[Document], share: float, scheme: str) -> list[Document]:
    """Runs of one to three sentences that hold about this share of the words. Each is encoded by itself."""
    random, found = np.random.default_rng(0), []  # The same for every seed, so that runs share their cache.
    for document in (document for document in documents if len(document.words) > SHORT_WORDS):
        first = 0
        while first < len(document.sentences):
            stop = first + int(random.integers(1, _MOST_SENTENCES + 1))
            if random.random() < share:
                found.append(_part(document, first, stop, singletons=scheme == "litbank"))
            first = stop
    return found


def with_long_documents_cropped(corpus: LoadedCorpus) -> LoadedCorpus:
    """Each training document that is too long for one step becomes several, which together hold all of it."""
    train, extra = [], dict(corpus.extra_mentions)
    for document in corpus.train:
        if fits(document, _LONGEST_TRAINED_WHOLE):
            train.append(document)
            continue
        train += (parts := _parts(document, singletons=corpus.scheme == "litbank"))
        if fuller := extra.pop(document.key, None):
            fuller = document.with_clusters(fuller.clusters)
            extra |= {part.key: part for part in _parts(fuller, singletons=True)}
        warn(
            f"{corpus.source.train}: {document.key} has {len(document.words):,} words, too many to train on "
            f"at once, so it is cropped into {len(parts):,} parts; no link between two parts is learned"
        )
    return replace(corpus, train=train, extra_mentions=extra)


def _parts(document: Document, *, singletons: bool) -> list[Document]:
    sentences = cut_sentences(document.sentences)
    document = replace(document, sentences=sentences, source=None)
    runs = groups_of(range(len(sentences)), _PART_WORDS, lambda index: token_cost(sentences[index]))
    return [_part(document, run[0], run[-1] + 1, singletons=singletons) for run in runs]


def _part(document: Document, first: int, stop: int, *, singletons: bool) -> Document:
    part, _ = sentences_of(document, first, stop)
    clusters = tuple(cluster for cluster in part.clusters if len(cluster) > 1 or singletons)
    part = replace(part, name=f"{document.key}@{first}", part=0, paragraph_starts=None, speaker_names=())
    return part.with_clusters(clusters)
