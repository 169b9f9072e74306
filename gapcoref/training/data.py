"""Reads and checks the corpora that an experiment names, before any long work begins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from e2e_coref.settings import Corpus
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora import datasets
from gapcoref.data_prep.corpora.datasets import public_name, require_words, scheme_of
from gapcoref.data_prep.formats.prose_files import is_prose, read_prose
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.progress import log
from gapcoref.store.own_data import SAMPLE_PREFIX
from gapcoref.training.snippets import pronoun_snippets

SAMPLES = Path(__file__).parents[1] / "samples"


def locate(source: str) -> str:
    """`sample:FILE` is one of the package's own samples."""
    return str(SAMPLES / source.removeprefix(SAMPLE_PREFIX)) if source.startswith(SAMPLE_PREFIX) else source


@dataclass(frozen=True)
class LoadedCorpus:
    source: Corpus
    name: str
    scheme: str
    train: list[Document]
    dev: list[Document]
    extra_mentions: dict[str, Document]


def load_corpora(sources: Sequence[Corpus]) -> list[LoadedCorpus]:
    loaded: list[LoadedCorpus] = []
    for source in sources:
        corpus = _load_corpus(source)
        taken = any(corpus.name == other.name for other in loaded)
        loaded.append(replace(corpus, name=f"{corpus.name}-{len(loaded) + 1}") if taken else corpus)
    return loaded


def _load_corpus(source: Corpus) -> LoadedCorpus:
    train = _training_documents(source)
    if source.snippets and not (train := pronoun_snippets(train)):
        raise InputError("no snippet has two names before a he or a she; set snippets = false", source.train)
    train = _within(source.words, train)
    dev, extra = (
        datasets.load_documents(locate(own)) if own else [] for own in (source.dev, source.extra_mentions)
    )
    if not source.teacher and not any(document.clusters for document in train):
        raise InputError("there is nothing to learn from: no mention is marked", source.train)
    require_words(train, source.train)
    require_words(dev, source.dev)
    warn_of_test_splits(source.train, source.dev)
    scheme = scheme_of(train) if source.scheme == "auto" else source.scheme
    if source.scheme == "auto":
        reason = "marks singletons" if scheme == "litbank" else "marks few or no singletons"
        log.info("%s %s, so its scheme is %s.", source.train, reason, scheme)
    words = {document.key: document.words for document in train}
    extra_mentions = {
        document.key: document for document in extra if document.words == words.get(document.key)
    }
    if extra and not extra_mentions:
        raise InputError(
            f"none of its documents has the name and words of one in {source.train}", source.extra_mentions
        )
    name = source.train.partition(":")[0] if ":" in public_name(source.train) else Path(source.train).stem
    return LoadedCorpus(source, name or "data", scheme, train, dev, extra_mentions)


def _training_documents(source: Corpus) -> list[Document]:
    place = locate(source.train)
    if source.teacher and place and not datasets.is_dataset_name(place) and is_prose(Path(place)):
        return read_prose(Path(place))
    return datasets.load_documents(place) if place else []


def _within(words: int, documents: list[Document]) -> list[Document]:
    """An even spread of them that holds about this many words; all for 0."""
    share = words / max(1, sum(len(document.words) for document in documents)) if words else 1
    return [own for at, own in enumerate(documents) if math.ceil(share * (at + 1)) > math.ceil(share * at)]


def warn_of_test_splits(*sources: str) -> None:
    for source in sources:
        if ":test" in source:
            warn(f"{source} is a test split; do not report on it")
