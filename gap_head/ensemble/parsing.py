"""GAP rows with spaCy's parse of them. spaCy is given our own words and sentences, so that indices agree."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.corpora.download import features_folder
from gapcoref.data_prep.english.words import plain_form
from gapcoref.data_prep.text.tokenising import TokenisedText, tokenise
from gapcoref.data_prep.utilities.atomic import atomic_path
from gapcoref.data_prep.utilities.errors import GapcorefError, InputError
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.data_prep.utilities.progress import progress_bar

PIPELINE = "en_core_web_sm"
_CHARACTERS_A_GROUP = 50_000


class ParsedExample(NamedTuple):
    example: GapExample
    text: TokenisedText
    parse: Any
    """A spaCy `Doc`, with one token for each word of `text`."""
    mentions: tuple[Span, ...]
    """The pronoun, A and B."""


@cache
def _pipeline() -> Any:
    download = f"python -m spacy download {PIPELINE}"
    try:
        import spacy
    except ImportError as error:
        raise GapcorefError(
            f"this model parses with spaCy. Install it: pip install 'spacy>=3.8' && {download}"
        ) from error
    try:
        return spacy.load(PIPELINE, exclude=["lemmatizer"])
    except OSError as error:
        raise GapcorefError(f"this model parses with spaCy's {PIPELINE}. Install it: {download}") from error


def parser_name() -> str:
    """With its version. Raises the error that says how to install it."""
    return f"{PIPELINE} {_pipeline().meta['version']}"


def parse_groups(examples: Sequence[GapExample], *, cached: bool) -> Iterator[list[ParsedExample]]:
    """A few rows at a time, in order. With `cached`, each group's parses are kept in the feature cache."""
    with progress_bar("Reading", len(examples), unit="row") as bar:
        for group in groups_of(examples, _CHARACTERS_A_GROUP, lambda example: len(example.text)):
            texts = [tokenise(example.text, name=example.id) for example in group]
            mentions = [
                tuple(_words_at(span, text) for span in (example.pronoun, example.a, example.b))
                for example, text in zip(group, texts, strict=True)
            ]
            parses = (_cached_parses if cached else _parses)([text.document for text in texts])
            yield list(map(ParsedExample, group, texts, parses, mentions))
            bar.update(len(group))


def parse(examples: Sequence[GapExample], *, cached: bool = False) -> list[ParsedExample]:
    return [passage for group in parse_groups(examples, cached=cached) for passage in group]


def _words_at(span: TextSpan, text: TokenisedText) -> Span:
    if (words := text.word_span(span)) is None:
        raise InputError(f"{text.document.name} has no word at {span.start} to {span.end}")
    return words


def _parses(documents: Sequence[Document]) -> list[Any]:
    pipeline = _pipeline()
    from spacy.tokens import Doc

    unparsed = (
        Doc(
            pipeline.vocab,
            words=[plain_form(word) for word in document.words],
            spaces=document.space_after,
            sent_starts=[not place for sentence in document.sentences for place in range(len(sentence))],
        )
        for document in documents
    )
    return list(pipeline.pipe(unparsed))


def _cached_parses(documents: Sequence[Document]) -> list[Any]:
    """An entry that was deleted or damaged is made again."""
    path = _cache_path(documents)
    from spacy.tokens import DocBin

    try:
        return list(DocBin().from_disk(path).get_docs(_pipeline().vocab))
    except (OSError, ValueError, zlib.error):
        parses = _parses(documents)
        with atomic_path(path) as partial:
            DocBin(docs=parses).to_disk(partial)
        return parses


def _cache_path(documents: Sequence[Document]) -> Path:
    contents = ascii([(document.sentences, document.space_after) for document in documents])
    version, entry = (hashlib.sha256(text.encode()).hexdigest() for text in (parser_name(), contents))
    return features_folder() / f"{PIPELINE}-{version[:12]}" / f"{entry[:32]}.spacy"
