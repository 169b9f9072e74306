"""Loads a model, and resolves raw text with it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, tee
from typing import Any, Literal

from e2e_coref.mentions.aliases import Aliases
from e2e_coref.precision import Precision, pick_precision
from gap_head.answering import Analysis
from gap_head.questions import ask
from gapcoref.data_prep.core.documents import SCHEMES
from gapcoref.data_prep.text.blocks import TextFormat
from gapcoref.data_prep.text.language import foreign_language
from gapcoref.data_prep.text.tokenising import sentence_splitter
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.draft import Request
from gapcoref.model import Model
from gapcoref.resolving.aliases import checked_aliases
from gapcoref.resolving.annotating import annotations_of
from gapcoref.resolving.characters import characters_of
from gapcoref.resolving.choices import (
    Candidate,
    Choice,
    SpanArgument,
    locate_candidate,
    locate_pronoun,
)
from gapcoref.resolving.limits import MAX_CHARACTERS
from gapcoref.resolving.mentions import clusters_of
from gapcoref.resolving.passages import Passage, Text, passage_of, with_given_mentions
from gapcoref.resolving.quotes import quotes_of
from gapcoref.resolving.results import Resolution
from gapcoref.store.manifest import find_model, read_manifest, shipped_models
from gapcoref.store.models import load_model

Mentions = Literal["detected", "given"]


def load(
    model: str | os.PathLike[str] = "base",
    *,
    scheme: Literal["ontonotes", "litbank"] | None = None,
    max_characters: int = MAX_CHARACTERS,
    precision: Precision | None = None,
    second_reading: bool | None = None,
) -> "Resolver":
    """Loads a model for resolving. The first use downloads its encoder.

    Args:
        model: The name of a shipped model, or the path of a model folder.
        scheme: `ontonotes` finds entities of every kind that are mentioned twice. `litbank` finds people and
            places, even those mentioned once. The default is `ontonotes` if the model knows it.
        max_characters: A longer text is refused at once.
        precision: The encoder's arithmetic. `int8`, which is quantized, is faster and smaller; `float32` is
            the reference. The default is GAPCOREF_PRECISION if that is set, `float32` on a GPU, and otherwise
            `int8`.
        second_reading: Counterfactual test-time augmentation: where the text gives nobody's gender, a pronoun
            is read both as "he" and as "she". For research, False switches that off, as
            GAPCOREF_SECOND_READING=off does.

    Returns:
        A `Resolver` that holds the model.

    Example:
        >>> resolver = gapcoref.load()
        >>> resolver.resolve("Mary lost her keys.").clusters
        (Cluster('Mary': ['Mary', 'her']),)
    """
    if scheme not in (None, *SCHEMES):
        raise InputError(f"scheme must be {' or '.join(SCHEMES)}, not {scheme!r}")
    if not isinstance(max_characters, int | float) or not max_characters >= 1:
        raise InputError(f"max_characters must be a number of at least 1, not {max_characters!r}")
    loaded = load_model(
        model, precision=pick_precision(precision, for_speed=True), second_reading=second_reading
    )
    sentence_splitter()  # NLTK is imported now, so that the first text does not wait for it.
    resolver = Resolver(loaded, scheme=scheme or loaded.ranker.default_scheme, max_characters=max_characters)
    resolver._source = str(model if model in shipped_models() else find_model(model).resolve())
    return resolver


@lru_cache(maxsize=2)
def _reload(source: str, weights_mark: str, precision: Precision, second_reading: bool) -> Model:
    """Loads a model once in each process, since a pool sends the pickled resolver with every task.

    `weights_mark` is part of the cache's key, so that new weights are loaded afresh.
    """
    return load_model(source, precision=precision, second_reading=second_reading)


def _are_given(mentions: str) -> bool:
    if mentions not in ("detected", "given"):
        raise InputError(
            f'mentions must be "detected" or "given", not {mentions!r:.40}; spans go in the record'
        )
    return mentions == "given"


def _why_unresolved(passage: Passage) -> str | None:
    """Also warns of a text that is not English, naming its record but quoting none of it."""
    if not (language := foreign_language(passage.tokenised.document)):
        return None
    name = "the text" if passage.fields.get("id") is None else f"{passage.fields['id']!s:.200}"
    warn(f"{name} is not English, and is left unresolved; it looks like {language}")
    return f"not English; it looks like {language}"


def _request(passage: Passage, *, given: bool, is_foreign: bool) -> Request:
    """A foreign text is given no mentions to cluster."""
    document = passage.tokenised.document
    if is_foreign:
        document = replace(document, clusters=(), speaker_names=())
    return Request(document, mentions_given=given or is_foreign)


class Resolver:
    """A loaded model, made by `gapcoref.load`. Threads and forked processes may share it."""

    _source: str

    def __init__(self, model: Model, *, scheme: str, max_characters: int):
        self._model, self.scheme, self.max_characters = model, scheme, max_characters

    def __getstate__(self) -> dict[str, Any]:
        """A pickle names the model, and does not hold it."""
        return vars(self) | {"_model": self.precision, "_swaps_genders": self._model.swaps_genders}

    def __setstate__(self, state: dict[str, Any]) -> None:
        source, precision = state["_source"], state["_model"]
        model = _reload(source, read_manifest(source).weights_mark, precision, state.pop("_swaps_genders"))
        vars(self).update(state, _model=model)

    def __repr__(self) -> str:
        return f"Resolver(scheme={self.scheme!r}, max_characters={self.max_characters})"

    @property
    def precision(self) -> Precision:
        """The arithmetic that the encoder runs in, "int8" or "float32"."""
        return self._model.ranker.reader.encoder.precision

    def resolve(
        self,
        text: Text,
        *,
        mentions: Mentions = "detected",
        text_format: TextFormat = "auto",
        aliases: Iterable[Iterable[str]] = (),
    ) -> Resolution:
        """Finds the clusters and the quotations of one text.

        Args:
            text: A string, sentences of words, dialogue turns, chat messages, or a record that holds one of
                these.
            mentions: With "given", exactly the spans in a record's "mentions" are clustered, and one that is
                linked to no other stays alone. Each is `[start, end]` in characters, or a dict with these
                keys.
            text_format: "plain", "markdown", "html", "email", "subtitles" or "transcript", if the format is
                not to be detected.
            aliases: Lists of names that each belong to one entity, as in `[["Emma", "Miss Woodhouse"]]`.

        Returns:
            A `Resolution`.

        Raises:
            InputError: The text is too long, or an argument has no accepted form.

        Example:
            >>> gapcoref.load().resolve("Mary lost her keys.").clusters
            (Cluster('Mary': ['Mary', 'her']),)
        """
        given, known = _are_given(mentions), Aliases(checked_aliases(aliases))
        [result] = self._resolve([self._passage(text, text_format, given=given)], known, given=given)
        return result

    def resolve_many(
        self,
        texts: Iterable[Text],
        *,
        mentions: Mentions = "detected",
        text_format: TextFormat = "auto",
        aliases: Iterable[Iterable[str]] = (),
    ) -> Iterator[Resolution]:
        """Resolves several texts in batches, which is faster than one at a time.

        Args:
            texts: Texts of any form that `resolve` takes. Only a small batch is read ahead, so they may be
                endless.
            mentions: "detected" or "given", as for `resolve`.
            text_format: The format of every text, as for `resolve`.
            aliases: The aliases for every text, as for `resolve`.

        Returns:
            An iterator with one `Resolution` for each text, in order. A bad text raises `InputError` after
                the results before it.

        Example:
            >>> results = gapcoref.load().resolve_many(["Mary lost her keys.", "Tom fed his cat."])
            >>> [result.rewrite(every=True) for result in results]
            ["Mary lost Mary's keys.", "Tom fed Tom's cat."]
        """
        if isinstance(texts, str | bytes | Mapping):
            raise InputError("resolve_many takes several texts; for one, call resolve")
        known = Aliases(checked_aliases(aliases))
        return self._resolve_until_failure(texts, text_format, known, given=_are_given(mentions))

    def choose(
        self,
        text: Text,
        pronoun: SpanArgument,
        candidates: Iterable[SpanArgument],
        *,
        text_format: TextFormat = "auto",
    ) -> Choice:
        """Weighs which of some candidates a pronoun refers to.

        Args:
            text: A text of any form that `resolve` takes.
            pronoun: Words that occur once in the text, their (start, end) offsets, or a `Mention`.
            candidates: Each is given in the same way. Of words that occur several times, the last occurrence
                before the pronoun is taken, or else the first after it.
            text_format: The format of the text, as for `resolve`.

        Returns:
            A `Choice`, with the probability of each candidate and that of none.

        Example:
            >>> gapcoref.load().choose("Tom met Mary after she won.", "she", ["Tom", "Mary"]).best.text
            'Mary'
        """
        if isinstance(candidates, str):
            raise InputError(f"candidates must be a list, such as [{candidates!r}]")
        passage = self._passage(text, text_format)
        asked = locate_pronoun(passage, pronoun)
        spans = [locate_candidate(passage, candidate, asked) for candidate in candidates]
        if len(set(spans)) < len(spans):
            raise InputError("two candidates are the same span; tell them apart by their offsets")
        unresolved = _why_unresolved(passage)
        if unresolved or not spans:
            return Choice(tuple(Candidate(a, b, passage.text[a:b], 0.0) for a, b in spans), 1.0, unresolved)
        question = ask(self._model.ranker, passage.tokenised, asked, spans)
        *shares, none = self._model.choose(question, self.scheme).tolist()
        weighed = zip(spans, shares, strict=True)
        return Choice(tuple(Candidate(a, b, passage.text[a:b], share) for (a, b), share in weighed), none)

    def _passage(self, text: Text | Passage, text_format: TextFormat, *, given: bool = False) -> Passage:
        if isinstance(text, Passage):
            return text
        passage = passage_of(text, self.max_characters, text_format=text_format)
        return with_given_mentions(passage) if given else passage

    def _resolve_until_failure(
        self, texts: Iterable[Text], text_format: TextFormat, aliases: Aliases, *, given: bool
    ) -> Iterator[Resolution]:
        """Resolves texts, holding an error back until the texts before it in its batch have their results."""
        failures: list[Exception] = []

        def passages() -> Iterator[Passage]:
            try:
                for index, text in enumerate(texts):
                    try:
                        yield self._passage(text, text_format, given=given)
                    except InputError as error:
                        raise InputError(f"texts[{index}]: {error}") from None
            except Exception as error:
                failures.append(error)

        yield from self._resolve(passages(), aliases, given=given)
        if failures:
            raise failures[0]

    def _resolve(self, passages: Iterable[Passage], aliases: Aliases, *, given: bool) -> Iterator[Resolution]:
        for_model, for_results = tee((passage, _why_unresolved(passage)) for passage in passages)
        requests = (
            _request(passage, given=given, is_foreign=bool(unresolved)) for passage, unresolved in for_model
        )
        threshold = 0 if given else self._model.ranker.threshold_in(self.scheme)
        for analysis, (passage, unresolved) in zip(
            self._model.analyse(requests, self.scheme, aliases), for_results, strict=True
        ):
            if unresolved:  # Tagged as foreign words, none is a pronoun for rewriting to replace.
                analysis = replace(
                    analysis, tags=replace(analysis.tags, xpos=("FW",) * len(analysis.tags.xpos))
                )
            yield replace(self._result(passage, analysis, threshold), unresolved=unresolved)

    def _result(self, passage: Passage, analysis: Analysis, singleton_threshold: float | None) -> Resolution:
        clustering = analysis.clustering
        is_a_text = len(passage.tokenised.offsets) > 1 or passage.tokenised.document.clusters
        entities = clustering.entities(singleton_threshold) if is_a_text else []
        confidence = {own: clustering.decisions[own].confidence for own in chain(*entities)}
        clusters = clusters_of(passage, analysis.tags, entities, confidence)
        quotes = quotes_of(passage, analysis, clusters)
        annotations = annotations_of(passage.tokenised, analysis, clusters, quotes, self._model)
        characters = characters_of(passage, analysis, clusters, quotes)
        return Resolution(passage.text, clusters, passage, annotations, quotes, characters=characters)
