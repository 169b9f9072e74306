"""Documents with their annotators' word classes, trees and entity types, for the tagger and parser."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.core.tags import ENTITY_TYPES, RELATIONS, EntityType, Number, Tags
from gapcoref.data_prep.corpora.datasets import is_dataset_name, load_documents, require_words
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.english.heads import known_head
from gapcoref.data_prep.formats.conllu import ConlluSource, split_row
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import read_text

_NUMBERS: dict[str, Number] = {"Sing": "singular", "Plur": "plural", "Ptan": "plural"}
_LIKE_HER = {("him", "PRP"), ("me", "PRP"), ("his", "PRP$"), ("my", "PRP$")}
_TYPES: dict[str, EntityType] = {
    **{name: name for name in ENTITY_TYPES},
    # GUM's other types, and then LitBank's.
    "organization": "organisation",
    "plant": "object",
    "substance": "object",
    "PER": "person",
    "FAC": "place",
    "GPE": "place",
    "LOC": "place",
    "ORG": "organisation",
    "VEH": "object",
}


class TaggedDocument(NamedTuple):
    document: Document
    tags: Tags
    """Without what the corpus does not say: LitBank has only types."""


def load_tagged(name: str) -> list[TaggedDocument]:
    """A split of OntoGUM or LitBank, or CoNLL-U files whose `Entity=` brackets name types as CorefUD's do."""
    documents = [document for document in load_documents(name) if document.words]
    require_words(documents, name)
    corpus, _, split = name.partition(":") if is_dataset_name(name) else ("", "", "")
    if corpus == "litbank":
        folder = fetch("entity_types") / "coref/tsv"
        return [TaggedDocument(own, Tags((), (), (), types=_litbank_types(own, folder))) for own in documents]
    if not all(isinstance(document.source, ConlluSource) for document in documents):
        raise InputError("a tagger learns from CoNLL-U, or from the datasets ontogum and litbank", name)
    if not corpus:
        return [_from_conllu(own, _types_in(own)) for own in documents]
    folder = fetch("gum" if split == "train" else "entity_types") / "coref/gum/conll"
    return [_from_conllu(own, _types_in(*load_documents(folder / f"{own.name}.conll"))) for own in documents]


def _column(document: Document, column: int) -> tuple[str, ...]:
    return tuple(split_row(document.source.lines[at])[column] for at in document.source.word_lines)


def _from_conllu(document: Document, types: dict[Span, EntityType]) -> TaggedDocument:
    heads = {span: known_head(span, document) for span in chain(types, *document.clusters)}
    features = _column(document, 5)
    numbers = (f"|{cell}".partition("|Number=")[2].partition("|")[0] for cell in features)
    tags = Tags(
        upos=_column(document, 3),
        xpos=_column(document, 4),
        number=tuple(_NUMBERS.get(own, "") for own in numbers) if set(features) != {"_"} else (),
        heads={span: head for span, head in heads.items() if head is not None},
        types=types,
        relations=tuple(map(_relation, _column(document, 7))),
    )
    return TaggedDocument(document, tags)


def _relation(name: str) -> str:
    """A subtype that the parser lacks gives way to its main type."""
    return next(own for own in (name, name.partition(":")[0], "dep") if own in RELATIONS)


def _types_in(document: Document) -> dict[Span, EntityType]:
    """GUM's own files open a mention with `(person-3`, and CorefUD with `(e3-person`."""
    fields = ((own.span, field) for own in document.source.mentions for field in own.label.split("-")[:2])
    return {span: _TYPES[field] for span, field in fields if field in _TYPES}


def _litbank_types(document: Document, folder: Path) -> dict[Span, EntityType]:
    starts = list(accumulate(map(len, document.sentences), initial=0))
    types = {}
    for line in read_text(folder / f"{document.name}.ann").split("\n"):
        if line.startswith("MENTION\t"):
            _, _, first_sentence, first, last_sentence, last, _, kind, _ = line.split("\t")
            span = starts[int(first_sentence)] + int(first), starts[int(last_sentence)] + int(last)
            types[span] = _TYPES[kind]
    return types


def short_texts(
    texts: Iterable[TaggedDocument], share: float, lower_case: float, random: np.random.Generator
) -> list[TaggedDocument]:
    """About `share` of the sentences, alone or in pairs, and `lower_case` of these without capitals."""
    found = []
    for text in texts:
        first = 0
        while first < len(text.document.sentences):
            stop = first + int(random.integers(1, 3))
            if random.random() < share:
                found.append(_short_text(text, first, stop, lower_case=random.random() < lower_case))
            first = stop
    return found


def with_her(texts: Iterable[TaggedDocument]) -> list[TaggedDocument]:
    """Each sentence that has "him", "his", "me" or "my", alone, with "her" in their place.

    A corpus has few examples of the one word that is both an object and a possessive. These keep their tags.
    """
    found = []
    for text in texts:
        start = 0
        for number, sentence in enumerate(text.document.sentences if text.tags.xpos else ()):
            tags, start = text.tags.xpos[start : start + len(sentence)], start + len(sentence)
            changed = tuple(
                ("Her" if word[0].isupper() else "her") if (word.lower(), tag) in _LIKE_HER else word
                for word, tag in zip(sentence, tags, strict=True)
            )
            if changed != sentence:
                alone = _short_text(text, number, number + 1, lower_case=False)
                found.append(alone._replace(document=replace(alone.document, sentences=(changed,))))
    return found


def _short_text(text: TaggedDocument, first: int, stop: int, *, lower_case: bool) -> TaggedDocument:
    """These sentences as a text of their own."""
    document, tags = text
    start, end = (sum(map(len, document.sentences[:count])) for count in (first, stop))
    words = slice(start, end)
    sentences = document.sentences[first:stop]
    inside = {
        span: (span[0] - start, span[1] - start)
        for span in chain(tags.heads, tags.types)
        if start <= span[0] and span[1] < end
    }
    part = Document(
        document.name,
        tuple(tuple(map(str.lower, sentence)) for sentence in sentences) if lower_case else sentences,
        space_after=document.space_after and document.space_after[words],
        parents=document.parents
        and tuple(at if at is None or at < 0 else at - start for at in document.parents[words]),
    )
    own = Tags(
        tags.upos[words],
        tags.xpos[words],
        tags.number[words],
        {moved: tags.heads[span] - start for span, moved in inside.items() if span in tags.heads},
        {moved: tags.types[span] for span, moved in inside.items() if span in tags.types},
        relations=tags.relations[words],
    )
    return TaggedDocument(part, own)
