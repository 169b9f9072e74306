"""One document's mentions and their links, as its segments are read and scored."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from e2e_coref.features import Features
from e2e_coref.mentions.aliases import Aliases
from e2e_coref.mentions.genders import gender_of
from e2e_coref.mentions.lexicon import Lexicon
from e2e_coref.mentions.mention import Links, MentionKind, TaggedMention, links_among
from e2e_coref.mentions.names import name_in, name_of
from e2e_coref.scores import SpanScores
from e2e_coref.speakers.speech import NARRATOR, Speech
from e2e_coref.tagging.tagged_words import TaggedWords
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.core.tags import EntityType, Number
from gapcoref.data_prep.english.phrases import trimmed
from gapcoref.data_prep.english.pronoun_forms import neopronouns
from gapcoref.data_prep.english.words import (
    DETERMINERS,
    FIRST_PERSON,
    FIRST_PERSON_SINGULAR,
    PLURAL,
    SECOND_PERSON,
    THIRD_PERSON,
    word_set,
)

_STAND_ALONE = DETERMINERS | word_set("who whom whose which what there here 's 'em ye y'all")
"""Pronouns that the Penn tags do not mark as such."""
_NEGLIGIBLE_ODDS = -15.0


class MentionTable:
    def __init__(
        self,
        text: TaggedWords,
        speech: Speech,
        lexicon: Lexicon,
        aliases: Aliases,
        originals: Mapping[Span, Span],
    ):
        """`originals` are the user's own spans, by those that stand in for them before the ranker."""
        self.text, self._speech, self._lexicon, self._originals = text, speech, lexicon, originals
        self.links: Links = {}
        self.by_span: dict[Span, TaggedMention] = {}
        """By the span that the ranker scored."""
        self.head_weights: dict[TaggedMention, np.ndarray] = {}
        self.neopronouns = frozenset(neopronouns(text.document))
        self._speaker_names = frozenset(text.document.speaker_names)
        self._aliases, self._titles = aliases, aliases.titles_in(text)
        self._stated: dict[Span, tuple[str | None, int | None]] = {}
        """The speaker and the alias of each span of the latest segment whose entity the input states."""
        self.labels: dict[str, TaggedMention] = {}
        """The implicit mention of each labelled speaker."""
        first_labels: dict[int, str] = {}
        for label in sorted(set(text.document.speakers or ()) - {NARRATOR}):
            group = aliases.group_of(label)
            self.labels[label] = TaggedMention(
                (0, 0),
                kind="implicit",
                name=name_of(label.split()),
                number="singular",
                person=1,
                voice=label,
                speaker=label if group is None else first_labels.setdefault(group, label),
                alias=group,
            )
            self.links[self.labels[label]] = {}

    def read(self, features: Features) -> list[Span]:
        """Tags the document's next sentences. Gives the spans in them whose entity the input states."""
        start, document = len(self.text.upos), self.text.document
        self.text.read(features)
        words = range(start, len(self.text.upos))
        self._stated = {
            span: (None, group) for span, group in self._aliases.uses(self.text, words, self._titles)
        }
        for span in document.speaker_names if document.speakers else ():
            if span[0] in words and span[1] in words and (own := self._label_at(span[0])):
                self._stated[span] = own.speaker, own.alias
        return list(self._stated)

    def add(self, scores: SpanScores, positions: np.ndarray, first_new: int) -> list[Span]:
        """Makes a mention of each span from the document's word `first_new` on, and gives those spans.

        `positions` are the document's indices of the words that were scored.
        """
        spans = [(first, last) for first, last in positions[scores.bounds.T.astype(int)].tolist()]
        rows = [row for row, span in enumerate(spans) if span[0] >= first_new]
        new = {spans[row]: float(scores.mention_scores[row]) for row in rows}
        self.by_span |= zip(new, self.describe(new), strict=True)
        known = {
            own: self.by_span[span]
            for own, span in zip(scores.spans, spans, strict=True)
            if span in self.by_span and not self._repeats_a_label(span)
        }
        links = links_among(scores, known)
        for row in rows:
            odds = links.get(mention := self.by_span[spans[row]], {})
            if mention.kind == "phrase":  # Most spans are, and no constraint speaks for their links.
                odds = {other: value for other, value in odds.items() if value > _NEGLIGIBLE_ODDS}
            self.links[mention], self.head_weights[mention] = odds, scores.head_weights[row]
        return list(new)

    def describe(self, scored: Mapping[Span, float]) -> list[TaggedMention]:
        """The mention at each span, with its score. The words must have been tagged."""
        originals = [self._originals.get(span, span) for span in scored]
        # A given mention may run on into a segment that is not tagged yet.
        spans = [(first, min(last, len(self.text.upos) - 1)) for first, last in originals]
        stated = self._stated_among(dict(zip(spans, scored.values(), strict=True)))
        described: dict[Span, TaggedMention] = {}
        rows = zip(originals, spans, scored.values(), self.text.heads_and_types(spans), strict=True)
        for original, span, score, (head, type_) in rows:
            mention = self._mention(span, score, head, type_, *stated.get(span, (None, None)))
            first = described.get((span[0], span[0]))
            is_owned = first and (first.is_i or first.person == 2) and self.text.xpos[span[0]] == "PRP$"
            if is_owned or original != span:
                mention = replace(mention, span=original, owner=first if is_owned else None)
            described[original] = mention
        return list(described.values())

    def _stated_among(self, scores: Mapping[Span, float]) -> dict[Span, tuple[str | None, int | None]]:
        """What is stated of "Emma" goes to the likeliest of "Emma", "poor Emma" and "Emma's"."""
        if not self._stated:
            return {}
        likeliest = {self._core(span): span for span in sorted(scores, key=scores.__getitem__)}
        cores = {self._core(span): own for span, own in self._stated.items()}
        return {likeliest[core]: own for core, own in cores.items() if core in likeliest}

    def _core(self, span: Span) -> Span:
        return name_in(span, self.text) or trimmed(self.text.words, span)

    def _repeats_a_label(self, span: Span) -> bool:
        """Whether it is a turn's label with or without its emoji, and another span stands for that label."""
        names = self._speaker_names
        return bool(names) and self.by_span[span].speaker is None and trimmed(self.text.words, span) in names

    def _label_at(self, word: int) -> TaggedMention | None:
        speakers = self.text.document.speakers
        return self.labels.get(speakers[word]) if speakers else None

    def _mention(
        self, span: Span, score: float, head: int, type_: EntityType, speaker: str | None, alias: int | None
    ) -> TaggedMention:
        text, word, voice = self.text, self.text.lower[head], self._speech.voice(span[0])
        is_pronoun = span[0] == span[1] and self._is_pronoun(head)
        named = None if is_pronoun else name_in(span, text)
        kind: MentionKind = "pronoun" if is_pronoun else "name" if named else "phrase"
        person: Literal[1, 2, 3] = 3
        if is_pronoun:
            person = 1 if word in FIRST_PERSON else 2 if word in SECOND_PERSON else 3
        if person == 1 and word in FIRST_PERSON_SINGULAR and voice in self.labels:
            speaker = self.labels[str(voice)].speaker
        number = self._number(span, head, person, is_pronoun)
        has_a_gender = is_pronoun or (type_ in ("person", "animal") and number != "plural")
        return TaggedMention(
            span=span,
            score=score,
            kind=kind,
            head=head,
            word=word,
            name=name_of(text.words[named[0] : named[1] + 1]) if named else None,
            number=number,
            person=person,
            gender=gender_of(span, head, text, self._lexicon) if has_a_gender else "",
            type=type_,
            paragraph=int(self._speech.paragraph[span[0]]),
            voice=voice,
            speaker=speaker,
            alias=alias,
        )

    def _is_pronoun(self, at: int) -> bool:
        text = self.text
        if at in self.neopronouns or (text.lower[at] in THIRD_PERSON and not text.words[at].isupper()):
            return True
        return text.xpos[at].startswith("PRP") or (
            text.lower[at] in _STAND_ALONE and text.upos[at] not in ("NOUN", "PROPN")
        )

    def _number(self, span: Span, head: int, person: int, is_pronoun: bool) -> Number:
        text = self.text
        if person == 1:
            return "singular" if text.lower[head] in FIRST_PERSON_SINGULAR else "plural"
        if is_pronoun and text.lower[head] in PLURAL:
            return "plural"
        # A list is plural, though its head is its first item.
        for at in range(head + 1, span[1]):
            if text.lower[at] == "and":
                return "plural"
            if text.upos[at] not in ("NOUN", "PROPN", "PUNCT"):
                break
        return text.number[head]
