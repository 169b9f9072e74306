"""The decoder. Each mention in turn joins the entity with the best log odds, or begins a new one."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from e2e_coref.clustering.entities import Constraint, Entities, Entity
from e2e_coref.mentions.mention import Links, Odds, TaggedMention, links_among
from e2e_coref.scores import SpanScores
from gapcoref.data_prep.core.documents import SpanCluster

_UNLIKELY_ODDS = -10.0


class Decision(NamedTuple):
    antecedent: TaggedMention | None
    """The link that was taken."""
    confidence: float
    """The probability of joining that mention's entity, or of beginning a new one."""
    constraint: str | None
    """The one that decided, if the network alone would have chosen otherwise."""
    probabilities: dict[TaggedMention, float]
    """Of joining each entity that was weighed, by its likeliest mention."""


@dataclass(frozen=True)
class Clustering:
    decisions: dict[TaggedMention, Decision]
    entity_of: dict[TaggedMention, Entity]

    def entities(self, singleton_threshold: float | None = None) -> list[list[TaggedMention]]:
        """In the order of the text, without implicit mentions.

        An entity of one mention is kept only if its probability as a mention reaches the threshold.
        """
        members: dict[Entity, list[TaggedMention]] = defaultdict(list)
        for mention in sorted(self.decisions, key=lambda mention: mention.span):
            if mention.kind != "implicit":
                members[self.entity_of[mention]].append(mention)
        least = math.inf if singleton_threshold is None else singleton_threshold
        return [own for own in members.values() if own[1:] or own[0].probability >= least]

    def clusters(self, singleton_threshold: float | None = None) -> tuple[SpanCluster, ...]:
        """The spans of those entities."""
        return tuple(tuple(mention.span for mention in own) for own in self.entities(singleton_threshold))

    def spelled_out(self, implicit: TaggedMention) -> tuple[TaggedMention | None, float]:
        """The mention in words that an implicit one is linked to, if any, and the confidence of its link."""
        mention = self.decisions[implicit].antecedent
        while mention and mention.kind == "implicit":
            mention = self.decisions[mention].antecedent
        return mention, self.decisions[implicit].confidence if mention else 0.0

    def probability_of_joining(self, mention: TaggedMention, entity: Entity) -> float:
        probabilities = self.decisions[mention].probabilities
        return sum(value for other, value in probabilities.items() if self.entity_of[other] is entity)


def unconstrained(scores: SpanScores) -> Clustering:
    """What the ranker's scores give by themselves."""
    mentions = map(TaggedMention, scores.spans, scores.mention_scores.tolist())
    return cluster(links_among(scores, dict(zip(scores.spans, mentions, strict=True))), ())


def cluster(links: Links, constraints: Sequence[Constraint]) -> Clustering:
    """Decides each mention's link, in the order of `links` unless a constraint postpones it."""
    ordered = _in_decoding_order(links, constraints)
    entities, decisions = Entities(ordered, constraints), {}
    for mention, odds in ordered.items():
        decision = decisions[mention] = _decide(mention, odds, entities)
        if decision.antecedent:
            entities.join(mention, decision.antecedent)
        entities.settle(mention, _certainty(mention, decision))
    return Clustering(decisions, entities.of)


def _in_decoding_order(links: Links, constraints: Sequence[Constraint]) -> Links:
    """Postponed mentions come last. A postponed pronoun takes over the links that later words have to it."""
    tests = [constraint.postpones for constraint in constraints if constraint.postpones]
    postponed = {own: dict(odds) for own, odds in links.items() if any(test(own) for test in tests)}
    pronouns = {own for own in postponed if own.kind == "pronoun"}
    ordered = {own: odds for own, odds in links.items() if own not in postponed}
    for mention, odds in ordered.items():
        if mention.kind != "implicit" and (waiting := pronouns.intersection(odds)):
            ordered[mention] = {other: value for other, value in odds.items() if other not in waiting}
            for pronoun in waiting:
                postponed[pronoun][mention] = odds[pronoun]
    return ordered | postponed


def _decide(mention: TaggedMention, links: Odds, entities: Entities) -> Decision:
    own = entities.of[mention]
    odds, likeliest = _by_entity(links, entities)
    networks_choice = _best(odds)
    if mention in entities.bound_to:
        earlier, name = entities.bound_to[mention]
        return Decision(
            likeliest.get(own, earlier), 1.0, None if networks_choice is own else name, {earlier: 1.0}
        )

    changes: dict[Entity | None, dict[str, float]] = defaultdict(dict)
    for name, other, bonus in entities.attractions(mention):
        entity = entities.of[other]
        likeliest.setdefault(entity, other)
        # Of a link beyond its reach, the network knows only whether this span is a mention.
        odds[entity] = odds.get(entity, min(mention.score, 0)) + bonus
        changes[entity][name] = bonus
    odds = {entity: value for entity, value in odds.items() if value > _UNLIKELY_ODDS and entity is not own}
    for entity in odds:
        for name, penalty in entities.penalties(own, entity):
            odds[entity] -= penalty
            changes[entity][name] = changes[entity].get(name, 0) - penalty

    chosen = _best(odds)
    top = odds[chosen] if chosen else 0
    total = math.exp(-top) + sum(math.exp(value - top) for value in odds.values())
    return Decision(
        antecedent=likeliest[chosen] if chosen else None,
        confidence=1 / total,
        constraint=None if chosen is networks_choice else _decider(changes[chosen], changes[networks_choice]),
        probabilities={likeliest[entity]: math.exp(value - top) / total for entity, value in odds.items()},
    )


def _by_entity(links: Odds, entities: Entities) -> tuple[dict[Entity, float], dict[Entity, TaggedMention]]:
    """Each entity's log odds, which sum its mentions' odds, and its likeliest mention."""
    sums: dict[Entity, float] = {}
    likeliest: dict[Entity, TaggedMention] = {}
    for other in sorted(links, key=links.__getitem__, reverse=True):
        best = likeliest.setdefault(entity := entities.of[other], other)
        sums[entity] = sums.get(entity, 0) + math.exp(links[other] - links[best])
    return {entity: links[likeliest[entity]] + math.log(own) for entity, own in sums.items()}, likeliest


def _best(odds: dict[Entity, float]) -> Entity | None:
    """None, for a new entity, has log odds of 0."""
    best = max(odds, key=odds.__getitem__, default=None)
    return best if best and odds[best] > 0 else None


def _decider(to_winner: dict[str, float], to_loser: dict[str, float]) -> str | None:
    """The constraint that did the most for one choice against another, given what each added to both."""
    return max(
        to_winner | to_loser, key=lambda name: to_winner.get(name, 0) - to_loser.get(name, 0), default=None
    )


def _certainty(mention: TaggedMention, decision: Decision) -> float:
    """How far a mention speaks for its entity. A speaker or an addressee who is not known does not."""
    if mention.is_in_sequence and decision.probabilities:
        return decision.confidence  # It may be somebody for whom no mention stands.
    if mention.kind == "implicit":
        return 1.0 if mention.speaker is not None else decision.confidence if decision.antecedent else 0.0
    return 1.0 if decision.antecedent else mention.probability
