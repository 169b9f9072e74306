"""Notices that an adapted model finds other types of entity than its start, and says how to get those."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from e2e_coref.long_text.segments import BLOCK_WORDS, fits
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.datasets import DATASETS
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.model import Model
from gapcoref.training.data import LoadedCorpus

_FEWEST_ENTITIES = 3
"""A type with fewer may halve by chance."""


class Found(NamedTuple):
    """What `resolve` finds by default."""

    scheme: str
    types: Counter[str]
    """Of the entities that are mentioned twice or more."""


def sample_of(corpora: Sequence[LoadedCorpus]) -> list[Document]:
    """A few thousand words of the user's own files, from their dev sets if they have any."""
    own = (corpus.dev or corpus.train for corpus in corpora if corpus.source.train not in DATASETS)
    short = (document for documents in own for document in documents if fits(document, BLOCK_WORDS))
    return list(next(groups_of(short, BLOCK_WORDS, lambda document: len(document.words)), ()))


def found_by(model: Model, documents: Sequence[Document]) -> Found:
    scheme = model.ranker.default_scheme
    entities = (entity for own in model.cluster(documents, scheme) for entity in own.entities())
    # A pronoun says least of its entity's type.
    typed = (min(entity, key=lambda mention: mention.kind == "pronoun").type for entity in entities)
    return Found(scheme, Counter(kind for kind in typed if kind))


def changes(before: Found, after: Found) -> list[str]:
    """The sentences for the closing table; none if the model finds what it found."""
    lost = ", ".join(
        f"{kind} {count} to {after.types[kind]}"
        for kind, count in before.types.most_common()
        if count >= _FEWEST_ENTITIES and after.types[kind] < count / 2
    )
    notes = [f"In your texts, `resolve` now finds fewer entities of some types: {lost}."] if lost else []
    if before.scheme != after.scheme:
        found = "only the kinds of entity that you mark" if after.scheme == "litbank" else "no singletons"
        return [
            f"The default scheme is now {after.scheme}, in which `resolve` and `predict` find {found}.",
            *notes,
            f"For the entities that they found before, pass --scheme {before.scheme}.",
        ]
    if lost and after.scheme == "ontonotes":
        notes.append(
            "The model has learned to leave out what your files do not mark. To keep those types, "
            "mark them; or train with --scheme litbank, and then resolve with --scheme ontonotes."
        )
    return notes
