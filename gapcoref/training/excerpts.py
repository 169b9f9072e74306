"""Short documents cut from long ones. People send a sentence or two, and the corpora have none so short."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from e2e_coref.features import sentences_of
from e2e_coref.training.ranker_task import SHORT_WORDS
from gapcoref.data_prep.core.documents import Document

_MOST_SENTENCES = 3


def excerpts(documents: Sequence[Document], share: float, scheme: str) -> list[Document]:
    """Runs of one to three sentences that hold about this share of the words. Each is encoded by itself."""
    random, found = np.random.default_rng(0), []  # The same for every seed, so that runs share their cache.
    for document in (document for document in documents if len(document.words) > SHORT_WORDS):
        first = 0
        while first < len(document.sentences):
            stop = first + int(random.integers(1, _MOST_SENTENCES + 1))
            if random.random() < share:
                part, _ = sentences_of(document, first, stop)
                clusters = tuple(c for c in part.clusters if len(c) > 1 or scheme == "litbank")
                found.append(replace(part.with_clusters(clusters), name=f"{document.key}@{first}", part=0))
            first = stop
    return found
