"""The front door for raw text."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import tee
from typing import Any, Literal

from e2e_coref.decoding import Decoded
from e2e_coref.linking.aliases import Aliases
from e2e_coref.precision import Precision, pick_precision
from gap_head.questions import ask
from gapcoref.data_prep.documents import SCHEMES, Document
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.layout.blocks import TextFormat
from gapcoref.model import Model
from gapcoref.resolving.aliases import checked_aliases
from gapcoref.resolving.choices import (
    Candidate,
    Choice,
    Place,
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
    """Loads a shipped model by name, or a model folder. The first use downloads the encoder.

    Args:
        scheme: `ontonotes` finds entities of every kind that are mentioned twice. `litbank` finds people
            and places, even those mentioned once. The default is `ontonotes` if the model knows it.
        max_characters: A longer text is refused at once.
        precision: The encoder's arithmetic. `int8` is faster and smaller; `float32` is the reference. The
            default is GAPCOREF_PRECISION if that is set, `float32` on a GPU, and otherwise `int8`.
        second_reading: Where the text gives nobody's gender, a pronoun is read both as "he" and as "she".
            For research, False switches that off, as GAPCOREF_SECOND_READING=off does.
    """
    if scheme not in (None, *SCHEMES):
        raise InputError(f"scheme must be {' or '.join(SCHEMES)}, not {scheme!r}")
    if not isinstance(max_characters, int | float) or not max_characters >= 1:
        raise InputError(f"max_characters must be a number of at least 1, not {max_characters!r}")
    loaded = load_model(
        model, precision=pick_precision(precision, for_speed=True), second_reading=second_reading
    )
    resolver = Resolver(loaded, scheme=scheme or loaded.ranker.default_scheme, max_characters=max_characters)
    resolver._source = str(model if model in shipped_models() else find_model(model).resolve())
    return resolver


@lru_cache(maxsize=2)
def _reload(source: str, weights_mark: str, precision: Precision, second_reading: bool) -> Model:
    """A pool sends the resolver with every task, so a process keeps the model. New weights are a new key."""
    return load_model(source, precision=precision, second_reading=second_reading)


def _are_given(mentions: str) -> bool:
    if mentions not in ("detected", "given"):
        raise InputError(
            f'mentions must be "detected" or "given", not {mentions!r:.40}; spans go in the record'
        )
    return mentions == "given"


class Resolver:
    """A loaded model, made by `gapcoref.load`. Threads and forked processes may share it."""

    _source: str

    def __init__(self, model: Model, *, scheme: str, max_characters: int):
        self._model, self.scheme, self.max_characters = model, scheme, max_characters

    def __getstate__(self) -> dict[str, Any]:
        """A pickle names the model, and does not hold it."""
        return vars(self) | {"_model": self.precision, "_reads_twice": bool(self._model.second_reading)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        source, precision = state["_source"], state["_model"]
        model = _reload(source, read_manifest(source).weights_mark, precision, state.pop("_reads_twice"))
        vars(self).update(state, _model=model)

    def __repr__(self) -> str:
        return f"Resolver(scheme={self.scheme!r}, max_characters={self.max_characters})"

    @property
    def precision(self) -> Precision:
        return self._model.ranker.reader.encoder.precision

    def resolve(
        self,
        text: Text,
        *,
        mentions: Mentions = "detected",
        text_format: TextFormat = "auto",
        aliases: Iterable[Iterable[str]] = (),
    ) -> Resolution:
        """Finds the clusters of a string, of sentences of words, of dialogue turns, or of a record.

        With `mentions="given"`, exactly the spans in a record's "mentions" are clustered: each is
        `[start, end]` in characters, or a dict with these keys. One that is linked to none stays alone.
        `text_format` is "plain", "markdown", "html" or "transcript", if it is not to be detected.
        Each of `aliases` lists the names of one entity, as in `[["Emma", "Miss Woodhouse"]]`.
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
        """One result a text, in order. It reads only a small batch ahead, so `texts` may be endless."""
        if isinstance(texts, str | bytes | Mapping):
            raise InputError("resolve_many takes several texts; for one, call resolve")
        known = Aliases(checked_aliases(aliases))
        return self._resolve_until_failure(texts, text_format, known, given=_are_given(mentions))

    def choose(
        self, text: Text, pronoun: Place, candidates: Iterable[Place], *, text_format: TextFormat = "auto"
    ) -> Choice:
        """The probability that the pronoun refers to each candidate, and to none of them.

        The pronoun and each candidate are words of the text or their (start, end) offsets.
        """
        if isinstance(candidates, str):
            raise InputError(f"candidates must be a list, such as [{candidates!r}]")
        passage = self._passage(text, text_format)
        asked = locate_pronoun(passage, pronoun)
        places = [locate_candidate(passage, candidate, asked) for candidate in candidates]
        if len(set(places)) < len(places):
            raise InputError("two candidates are the same span; tell them apart by their offsets")
        if not places:
            return Choice((), 1.0)
        *shares, none = self._model.choose(ask(self._model.ranker, passage.tokenised, asked, places)).tolist()
        weighed = zip(places, shares, strict=True)
        return Choice(tuple(Candidate(a, b, passage.text[a:b], share) for (a, b), share in weighed), none)

    def _passage(self, text: Text | Passage, text_format: TextFormat, *, given: bool = False) -> Passage:
        if isinstance(text, Passage):
            return text
        passage = passage_of(text, self.max_characters, text_format=text_format)
        return with_given_mentions(passage) if given else passage

    def _resolve_until_failure(
        self, texts: Iterable[Text], text_format: TextFormat, aliases: Aliases, *, given: bool
    ) -> Iterator[Resolution]:
        """An error is held back until the texts before it, which may share its batch, have their results."""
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
        for_model, for_results = tee(passages)
        analyse = self._model.analyse_given if given else self._model.analyse
        analyses = analyse((passage.tokenised.document for passage in for_model), self.scheme, aliases)
        for analysis, passage in zip(analyses, for_results, strict=True):
            yield self._result(passage, analysis.decoded)

    def _result(self, passage: Passage, decoded: Decoded) -> Resolution:
        passage = replace(passage, tags=decoded.tags)
        clusters = clusters_of(passage, decoded)
        first_words = {passage.words[mention.word_start] for cluster in clusters for mention in cluster}
        common = frozenset(word for word in first_words if word.istitle() and self._is_common(word))
        return Resolution(passage.text, clusters, passage, common, quotes_of(passage, decoded, clusters))

    def _is_common(self, word: str) -> bool:
        """The encoder's vocabulary is in order of frequency, so it knows "engineers" from "Google"."""

        def rarity(spelling: str) -> tuple[int, int]:
            ids = self._model.ranker.reader.encoder.prepare(Document("", (("a", spelling),))).pieces.ids[1:]
            return len(ids), int(ids.max(initial=0))

        lower = rarity(word.lower())
        return lower[0] == 1 and lower < rarity(word)
