"""Builds one document's entities: first those that it speaks of, then who speaks, then what hangs on that."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from e2e_coref.decoding import Decoded, SpanScores
from e2e_coref.features import Features
from e2e_coref.linking.aliases import Aliases
from e2e_coref.linking.entities import Entities, Entity, Links
from e2e_coref.linking.names import Namesakes
from e2e_coref.linking.rules import Rules
from e2e_coref.linking.short_names import short_and_full, titled_and_plain
from e2e_coref.linking.voices import THIRD, Voices
from e2e_coref.ops import sigmoid
from e2e_coref.speakers.attribution import Attribution
from e2e_coref.speakers.speech import UNQUOTED
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import (
    FEMININE,
    FIRST_PERSON,
    FUNCTION_WORDS,
    MASCULINE,
    PERSONAL,
    SECOND_PERSON,
    Name,
    NameFinder,
    trimmed,
    word_set,
)

_PERSONS = {
    **dict.fromkeys(FIRST_PERSON, "we"),
    **dict.fromkeys(("i", "me", "my", "mine", "myself"), "I"),
    **dict.fromkeys(SECOND_PERSON, "you"),
    **dict.fromkeys(MASCULINE | FEMININE, THIRD),
}
_NEVER_SPEAK = FUNCTION_WORDS - PERSONAL - word_set("someone everyone another may")
_LEAST_REFERRING = 0.2
_WORTH_REMEMBERING = 0.1
_OTHER_OWNER = 0.001
"""What is left of a link between two people's "my car". Two sisters' "my father" is one."""


class Linker:
    def __init__(self, attribution: Attribution, rules: Rules, aliases: Aliases):
        self.attribution, self._speech, self._rules = attribution, attribution.speech, rules
        self.document = document = self._speech.document
        self.names = NameFinder(document)
        self._namesakes = Namesakes(self.names)
        self.entities = Entities(rules, self._namesakes)
        self._voices = Voices(self._speech, self.entities, rules)
        self._likelihood: dict[Span, float] = {}
        self._owners: dict[Name, Entity] = {}
        self._sentences: dict[Name, set[int]] = defaultdict(set)
        self._narrated: list[Span] = []
        """The names that stand outside quotations."""
        self._late: dict[Span, Links] = {}
        self._labels = {label.lower(): entity for label, entity in self._voices.labelled.items()}
        # Words whose entity the input gives, by their last word.
        self._known: dict[int, tuple[Span, Entity]] = {}
        for span in document.speaker_names:
            if document.speakers and (speaker := self._voices.labelled.get(document.speakers[span[0]])):
                self._known[span[1]] = span, speaker
        groups: dict[Hashable, Entity] = {}
        for span, group in aliases.uses(self.names):
            entity = groups.setdefault(group, Entity(given={"alias": group}))
            self._known.setdefault(span[1], (span, entity))[1].join(entity)
        for label, speaker in self._voices.labelled.items():
            if (own := aliases.group_of(label)) is not None:
                speaker.join(groups.setdefault(own, Entity(given={"alias": own})))
        self._unmet = {span for span, _ in self._known.values()}

    def add_whole(self, features: Features, scores: SpanScores) -> None:
        self.attribution.read(features)
        self.add_ranked(scores, scores.spans)

    def add_ranked(self, scores: SpanScores, places: Sequence[Span | None]) -> None:
        """`places` are where the spans lie in the document, or None for one to pass over.

        A span that has been added before serves only as an antecedent.
        """
        rows = (scores.antecedents, scores.probabilities, sigmoid(scores.mention_scores))
        for span, others, (new, *beliefs), likelihood in zip(
            places, *(own.tolist() for own in rows), strict=True
        ):
            if span and span not in self.entities:
                pairs = zip(others, beliefs, strict=True) if new < 0.5 else ()
                antecedents = {
                    place: belief for other, belief in pairs if belief and (place := places[other])
                }
                self.add(span, Links(new, antecedents), likelihood)

    def add(self, span: Span, links: Links, likelihood: float) -> None:
        """Spans come in the order of the text, each with the likelihood that it is a mention."""
        self._likelihood[span] = likelihood
        is_mention = likelihood > 0.5 or links.new < 0.5
        entity, name = self.entities.add(span, links.new), self._namesakes.name(span)
        if person := self._person(span, is_mention):
            entity.persons[self._speech.voice(span[0])] = person
        if person == THIRD:
            entity.pronoun_genders["masculine" if self._word(span[0]) in MASCULINE else "feminine"] = 1
        if name:
            entity.names[name] = 1
            self._sentences[name].add(int(self._speech.sentence[span[0]]))
            is_mention |= (
                name in self._namesakes.explained and span[0] == span[1] and self._word(span[0] - 1) != "("
            )
        if self._voices.takes(span, person, links):
            return
        known = self._entity_named(span, name) if is_mention else None
        if known is None or not known.mentions:
            if known:
                entity.join(known)
            self._link(span, links)
        else:
            self.entities.join_by_rule(span, known, links)
        if name and is_mention:
            self._owners.setdefault(name, entity)
            if self._speech.quoted[span[0]] == UNQUOTED:
                self._narrated.append(span)

    def is_worth_remembering(self, span: Span) -> bool:
        """Whether a much later mention might be linked to it."""
        is_linked = len(self.entities[span].mentions) > 1
        return span not in self._voices.waiting and (is_linked or self._likelihood[span] > _WORTH_REMEMBERING)

    def decoded(self, singleton_threshold: float | None, *, may_add_spans: bool = True) -> Decoded:
        """An entity of one mention is kept only if its likelihood as a mention passes a threshold."""
        entities = self.entities
        for span in sorted(self._unmet) if may_add_spans else ():
            if span not in entities:
                self.add(span, Links(1, {}), 1.0)
            entities.join(span, self._known[span[1]][1])
        if self._rules.names:
            for find in titled_and_plain, partial(short_and_full, sentences=self._sentences):
                for one, other in list(find({name: entity.whole for name, entity in self._owners.items()})):
                    if not entities.are_two(one.whole, other.whole):
                        one.join(other)
        quotations = self._voices.settle(self.attribution.parties(self._may_speak()), self._narrated)
        for span, links in self._late.items():
            entities.link(span, self._by_owners(span, links))
        members: dict[Entity, list[Span]] = defaultdict(list)
        for span in sorted(entities):
            members[entities[span]].append(span)
        least = 1 if singleton_threshold is None else singleton_threshold
        clusters = tuple(
            tuple(own) for own in members.values() if own[1:] or self._likelihood[own[0]] > least
        )
        confidence = {span: entities.confidence[span] for cluster in clusters for span in cluster}
        return Decoded(clusters, confidence, quotations=quotations)

    def _word(self, at: int) -> str:
        return self.names.words[at].lower()

    def _person(self, span: Span, is_mention: bool) -> str | None:
        at, word = span[0], self.names.words[span[0]]
        if span[1] > at or word == "US":
            return None
        # As in "a coal mine", "Chapter I" and "you know".
        if not is_mention and (
            word == "mine" or (word == "I" and at and self.names.words[at - 1][0].isupper())
        ):
            return None
        if not is_mention and word.lower() == "you" and self._likelihood[span] < _LEAST_REFERRING:
            return None
        return _PERSONS.get(word.lower())

    def _entity_named(self, span: Span, name: Name | None) -> Entity | None:
        """The one that the input gives for these words, or else that has this name already."""
        core = trimmed(self.names.words, span)
        if known := self._known.get(self.names.without_possessive(span)[1]):
            words, entity = known
            if core == trimmed(self.names.words, words) or (name and name == self._namesakes.name(words)):
                self._unmet.discard(words)
                return entity.whole
        if name is None:
            return None
        owner = self._owners.get(name) if self._rules.names else None
        found = self._labels.get(" ".join((name.title, *name.words)).strip()) or owner
        return found.whole if found else None

    def _link(self, span: Span, links: Links) -> None:
        """What depends on an "I" or a "you" is left until those are settled."""
        waiting, voice = self._voices.waiting, self._speech.voice
        if links.new >= 0.5:
            return
        if (span[0], span[0]) in waiting:
            self._late[span] = links
            return
        others = {other: belief for other, belief in links.antecedents.items() if other not in waiting}
        if not self.entities.link(span, Links(links.new, others)):
            # Only its own voice says that a name is "I" or "you", as in "You are late, Tom."
            own = (
                other for other in links.antecedents if other in waiting and voice(other[0]) == voice(span[0])
            )
            self._late[span] = Links(links.new, {other: links.antecedents[other] for other in own})

    def _by_owners(self, span: Span, links: Links) -> Links:
        def owner(phrase: Span) -> Entity | None:
            word = phrase[0], phrase[0]
            return self.entities[word] if phrase != word and word in self._voices.waiting else None

        own = owner(span)
        weights = {
            other: belief * (_OTHER_OWNER if own and owner(other) not in (None, own) else 1)
            for other, belief in links.antecedents.items()
        }
        return Links(links.new, weights)

    def _may_speak(self) -> list[Span]:
        """Those that are surely mentions come first."""
        entities = self.entities if self._speech.spans else {}
        spans = (span for span in entities if span[0] < span[1] or self._word(span[0]) not in _NEVER_SPEAK)
        return sorted(spans, key=lambda span: (len(entities[span].mentions) < 2, -self._likelihood[span]))
