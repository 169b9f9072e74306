"""The entities that may take part in an exchange, from a clustering that knows no speakers yet."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from e2e_coref.clustering.decoder import cluster
from e2e_coref.clustering.entities import Constraint
from e2e_coref.mentions.mention import Links, Odds, TaggedMention
from e2e_coref.speakers.candidates import ADDRESSEE, SPEAKER, SpeakerCandidates
from e2e_coref.speakers.exchanges import STRANGERS, Field, Shares, exchange_of
from gapcoref.data_prep.english.words import FIRST_PERSON_SINGULAR

_NEGLIGIBLE = 1e-3


def may_speak(mention: TaggedMention) -> bool:
    """An animal may in a tale, and a name of any type may stand for its people, as "Paris" does."""
    is_someone = mention.kind == "name" or mention.is_he_or_she or mention.word in FIRST_PERSON_SINGULAR
    return is_someone or mention.type in ("person", "organisation", "animal")


class People:
    def __init__(self, by_word: Mapping[int, TaggedMention], links: Links, constraints: Sequence[Constraint]):
        """`by_word` are the mentions by their head words."""
        self._by_word = by_word
        # Who a quotation's "I" and "you" are is not known yet.
        kept = {own for own in links if may_speak(own) and not (own.is_quoted and own.person < 3)}
        among = {
            own: {m: v for m, v in odds.items() if m in kept} for own, odds in links.items() if own in kept
        }
        self._clustering = cluster(among, constraints)
        self._mention_of: dict[Hashable, TaggedMention] = {}
        """The latest that was weighed, for a turn that has none of the entity's nearby."""

    def in_turns(
        self, turns: Mapping[int, int], candidates: Sequence[SpeakerCandidates], scores: np.ndarray
    ) -> Iterator[tuple[int, int, Odds]]:
        """For each quotation and role, a mention of each entity, with its log odds against a stranger."""
        heads = dict.fromkeys(at for row in turns for at in candidates[row].heads)
        shares = {at: self._shares(self._by_word[at]) for at in heads if may_speak(self._by_word[at])}
        exchange, columns = exchange_of(turns, candidates, shares)
        entities, posterior = list(columns), Field(scores, exchange).posterior()
        for (row, number), roles in zip(turns.items(), posterior.roles, strict=True):
            mentions = [self._by_word[at] for at in candidates[row].heads]
            for role in (SPEAKER, ADDRESSEE):
                likeliest_last = np.argsort(scores[row, 1 : 1 + len(mentions), role]).tolist()
                nearby = {self._entity(mentions[at]): mentions[at] for at in likeliest_last}
                none, own = max(roles[:STRANGERS, role].max(), _NEGLIGIBLE**2), roles[STRANGERS:, role]
                likely = {entities[at]: math.log(own[at] / none) for at in np.flatnonzero(own > _NEGLIGIBLE)}
                yield number, role, {nearby.get(e) or self._mention_of[e]: v for e, v in likely.items()}

    def _entity(self, mention: TaggedMention) -> Hashable:
        """One voice has one "I"."""
        is_quoted_i = mention.is_i and mention.is_quoted
        entity = mention.voice if is_quoted_i else self._clustering.entity_of.get(mention, mention)
        self._mention_of[entity] = mention
        return entity

    def _shares(self, mention: TaggedMention) -> Shares:
        """The other turns can overrule a doubtful "he said"."""
        if not (decision := self._clustering.decisions.get(mention)):
            return {self._entity(mention): 1.0}
        weighed = {self._entity(own): p for own, p in decision.probabilities.items() if p > _NEGLIGIBLE}
        return weighed | {self._entity(mention): decision.confidence}
