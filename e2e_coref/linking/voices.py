"""Gives "I" to its speaker and "you" to the one addressed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from e2e_coref.linking.entities import Entities, Entity, Links
from e2e_coref.linking.rules import Rules
from e2e_coref.speakers.attribution import Beliefs, Parties
from e2e_coref.speakers.speech import NARRATOR, UNQUOTED, Speech, Voice
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.quotations import Quotation

THIRD = "he or she"
_LEAST_AS_SPEAKER, _LEAST_AS_ADDRESSEE = 0.3, 0.5
_LEAST_AS_CALLED = 0.1
"""Low, as a name shares the belief with the other candidates that are the same addressee."""
_VOTE_OF_A_TURN = 0.2
_NEGLIGIBLE = 1e-4
_SPEAKS_AGAIN = 0.1
"""What is left of the belief that one speaker has two turns in a row."""
_WORDS_BETWEEN_TURNS = 15
_KEEPS_THE_PARAGRAPH = 0.9
"""That a quotation with no tag of its own goes on from the one before it in its paragraph."""
_SURE = 0.9
_INSTRUCTING, _TOOLS = {"system", "developer"}, {"tool", "function"}
"""The roles of a chat that take no part in the talk."""


class _Choice(NamedTuple):
    mention: Span | None = None
    confidence: float = 0.0


class Voices:
    def __init__(self, speech: Speech, entities: Entities, rules: Rules):
        self._speech, self._entities, self._rules = speech, entities, rules
        self.waiting: dict[Span, Links] = {}
        """Each "I" and "you". The ranker cannot tell who speaks, so its links are the last resort."""
        self._said: dict[tuple[Voice, str], list[Span]] = defaultdict(list)
        labels = sorted(set(speech.document.speakers or ()) - {NARRATOR}) if rules.turns else []
        self.labelled = {label: Entity(persons={label: "I"}, given={"speaker": label}) for label in labels}
        """The speaker of each label's turns."""
        self._speakers: list[_Choice] = []

    def takes(self, span: Span, person: str | None, links: Links) -> bool:
        """Whether it is an "I" or a "you", which must wait for `settle`."""
        voice, rules = self._speech.voice(span[0]), self._rules
        follows_rule = (
            rules.quotations if isinstance(voice, int) else rules.turns if voice else rules.narrator
        )
        if person not in ("I", "you") or not follows_rule:
            return False
        self.waiting[span] = links
        self._said[voice, person].append(span)
        return True

    def settle(self, parties: Sequence[Parties], named_in_narration: Iterable[Span]) -> tuple[Quotation, ...]:
        """Once all other mentions have their entities."""
        entities = self._entities
        for label, speaker in self.labelled.items():
            self._gather(label, "I", speaker)
        self._gather(NARRATOR, "I")
        parties = [own._replace(speaker=self._by_paragraph(n, own.speaker)) for n, own in enumerate(parties)]
        for own in parties:  # A first guess, so that each turn can be weighed against the next.
            self._speakers.append(self._choose(own.speaker, Entity(), 0))
        quotations = tuple(self._settle_speaker(number, parties) for number in range(len(parties)))
        if self._rules.addressees:
            self._name_the_narrator(parties, named_in_narration)
            for number, own in enumerate(parties):
                if (number, "you") in self._said:
                    you = self._gather(number, "you")
                    self._give(number, "you", self._choose(own.addressee, you, _LEAST_AS_ADDRESSEE))
            self._address_the_other()
        for span, links in self.waiting.items():
            entities.link(span, links)
        return quotations

    def _address_the_other(self) -> None:
        """Between two labelled speakers, "you" is the other. A system prompt speaks to the assistant."""
        roles = {label.lower(): speaker for label, speaker in self.labelled.items()}
        parties = {speaker.whole for speaker in self.labelled.values()}
        if len(parties) > 2:
            parties -= {roles[role].whole for role in roles.keys() & (_INSTRUCTING | _TOOLS)}
        for label, speaker in self.labelled.items():
            if label.lower() in _INSTRUCTING and "assistant" in roles:
                self._gather(label, "you", roles["assistant"])
            elif len(parties) == 2 and speaker.whole in (wholes := {party.whole for party in parties}):
                self._gather(label, "you", *wholes - {speaker.whole})

    def _by_paragraph(self, number: int, beliefs: Beliefs) -> Beliefs:
        """LitBank marks no paragraphs, so the network trusts them less than they deserve."""
        speech, before = self._speech, self._speech.neighbour(number, -1)
        first, last = speech.spans[number]
        if (
            before is None
            or not (speech.has_paragraphs and speech.is_tagged(before))
            or speech.paragraph[speech.spans[before][1]] != speech.paragraph[first]
            or speech.sentence[first] != speech.sentence[speech.spans[before][1] + 1] + 1
            or speech.sentence[first] == speech.sentence[first - 1]
            or (speech.is_tagged(number) and speech.paragraph[last] == speech.paragraph[first])
        ):
            return beliefs
        weighed = {candidate: (1 - _KEEPS_THE_PARAGRAPH) * own for candidate, own in beliefs.items()}
        return weighed | {before: weighed.get(before, 0) + _KEEPS_THE_PARAGRAPH}

    def _name_the_narrator(self, parties: Sequence[Parties], named_in_narration: Iterable[Span]) -> None:
        """A narrator is named only by others: next to the narrator's turns, or before untagged ones."""
        speech, entities = self._speech, self._entities
        if not (spans := self._said.get((NARRATOR, "I"))) or (narrator := entities[spans[0]]).names:
            return
        votes = defaultdict[Entity, float](float)
        for number, (mention, confidence) in enumerate(self._speakers):
            if mention and entities[mention] is narrator:
                for turn in self._turns_beside(number):
                    for called, belief in parties[turn].addressee.items():
                        if not isinstance(called, int) and speech.quoted[called[0]] == turn:
                            votes[entities[called]] += confidence * (belief > _LEAST_AS_CALLED)
            elif mention and speech.outer[number] == UNQUOTED:
                is_told = speech.quoted[mention[0]] == UNQUOTED
                votes[entities[mention]] += _VOTE_OF_A_TURN * confidence * (-2 if is_told else 1)
        told = {name for entity in {entities[span] for span in named_in_narration} for name in entity.names}
        named = {own: vote for own, vote in votes.items() if own.names and told.isdisjoint(own.names)}
        best = max(named, key=named.__getitem__, default=None)
        if best and named[best] > 0.5:
            narrator.join(best)

    def _settle_speaker(self, number: int, parties: Sequence[Parties]) -> Quotation:
        speech, own = self._speech, self._gather(number, "I")
        choice = self._choose(parties[number].speaker, own, _LEAST_AS_SPEAKER, self._rivals(number, parties))
        self._give(number, "I", choice)
        if (who := choice.mention) and speech.quoted[who[0]] == speech.outer[number]:
            # Whoever tells that somebody spoke is not that somebody, unless they say "I".
            self._entities[who].persons.setdefault(speech.voice(who[0]), THIRD)
        elif not who and speech.words[speech.spans[number][1] - 1].isalnum():
            # It ends unlike speech, and the "I" of a title is not whoever cites it.
            own.persons.setdefault(speech.quoter(number), THIRD)
        self._speakers[number] = (
            choice if who else _Choice(next(iter(self._said.get((number, "I"), ())), None))
        )
        return Quotation(speech.spans[number], *choice)

    def _gather(self, voice: Voice, person: str, entity: Entity | None = None) -> Entity:
        """Makes one entity of a voice's "I" or "you". Unless that is `entity`, the first keeps its links."""
        spans = self._said.get((voice, person), [])
        if entity is None:
            entity, spans = self._entities[spans[0]] if spans else Entity(persons={voice: person}), spans[1:]
        for span in spans:
            self._entities.join_by_rule(span, entity, self.waiting[span])
            self.waiting[span] = Links(1, {})
        return entity.whole

    def _give(self, number: int, person: str, choice: _Choice) -> None:
        if choice.mention:
            entity = self._entities[choice.mention]
            for span in self._said.get((number, person), ()):
                self._entities.join(span, entity, choice.confidence)
                self.waiting[span] = Links(1, {})
            entity.whole.persons.setdefault(number, person)

    def _rivals(self, number: int, parties: Sequence[Parties]) -> Iterator[_Choice]:
        """The speakers of the turns just before and after, as far as they are known without this one."""
        for turn in self._turns_beside(number):
            choice = self._speakers[turn]
            if turn < number or (choice.confidence > _SURE and parties[turn].speaker.get(number, 0) < 0.5):
                yield choice

    def _turns_beside(self, number: int) -> Iterator[int]:
        """The quotations of the paragraphs just before and after, if little lies between."""
        speech = self._speech
        for other in speech.neighbour(number, -1), speech.neighbour(number, 1):
            if other is not None:
                end, start = speech.spans[min(number, other)][1], speech.spans[max(number, other)][0]
                if (
                    speech.paragraph[start] - speech.paragraph[end] == 1
                    and start - end < _WORDS_BETWEEN_TURNS
                ):
                    yield other

    def _choose(self, beliefs: Beliefs, own: Entity, least: float, rivals: Iterable[_Choice] = ()) -> _Choice:
        """The entity whose candidates together hold most of the belief, by its likeliest mention."""
        pooled, mentions = defaultdict[Entity, float](float), dict[Entity, Span]()
        for candidate in sorted(beliefs, key=beliefs.__getitem__, reverse=True):
            if beliefs[candidate] < _NEGLIGIBLE:
                break
            if mention := self._speakers[candidate].mention if isinstance(candidate, int) else candidate:
                pooled[self._entities[mention]] += beliefs[candidate]
                mentions.setdefault(self._entities[mention], mention)
        nobody = max(_NEGLIGIBLE, 1 - sum(pooled.values()))
        fitted = {entity: belief * self._entities.fit(own, entity) for entity, belief in pooled.items()}
        for mention, confidence in rivals:
            if mention and self._entities[mention] in fitted:
                fitted[self._entities[mention]] *= 1 - confidence * (1 - _SPEAKS_AGAIN)
        best, total = max(fitted, key=fitted.__getitem__, default=None), nobody + sum(fitted.values())
        if best and fitted[best] > max(nobody, least * total):
            return _Choice(mentions[best], fitted[best] / total)
        return _Choice()
