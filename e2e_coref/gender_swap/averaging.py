"""One set of links from a text's first reading and an excerpt's two readings."""

from collections.abc import Sequence

import numpy as np

from e2e_coref.gender_swap.excerpts import Excerpt, chain, has_gender
from e2e_coref.mentions.mention import Links, Odds, TaggedMention
from e2e_coref.ops import softmax

_WIDEST_ODDS = 30.0
"""A candidate that one reading has pruned gets the least."""
_TINY = 1e-30


def average(links: Links, excerpt: Excerpt, readings: Sequence[Links]) -> None:
    """Changes the links of the excerpt's pronouns, and those of later nouns to them."""
    for pronoun in excerpt.pronouns:
        links[pronoun] = pooled(links[pronoun], [own[pronoun] for own in readings], excerpt, links)
    # In "Before he left, the nurse rang", the link is the noun's.
    for noun in readings[0]:
        if noun.kind != "pronoun" and (excerpt.is_of_neopronouns or not noun.gender):
            for pronoun in excerpt.pronouns:
                if odds := [own[noun][pronoun] for own in readings if pronoun in own[noun]]:
                    links[noun][pronoun] = sum(odds) / len(odds)


def pooled(first: Odds, readings: Sequence[Odds], excerpt: Excerpt, links: Links) -> Odds:
    """One pronoun's odds. A candidate that has a gender keeps its probability of the `first` reading.

    The others share the rest by the mean of their log odds in the two `readings`. Whether the pronoun
    has an antecedent at all is left to the reading that fits.
    """
    candidates = list(first | readings[0] | readings[1])
    reread, kept = np.array([_standing(own, excerpt, links) for own in candidates], bool).reshape(-1, 2).T
    before = softmax(np.array([0, *(first.get(own, -_WIDEST_ODDS) for own in candidates)]), axis=0)
    shares = np.append(1.0, np.zeros(len(candidates)))
    if reread.any():
        odds = np.array([[reading.get(own, -_WIDEST_ODDS) for own in candidates] for reading in readings])
        odds = odds[:, reread].clip(-_WIDEST_ODDS, _WIDEST_ODDS)
        shares[1:][reread] = np.exp(odds).sum(axis=1).mean() * softmax(odds.mean(axis=0), axis=0)
    kept = np.append(False, kept)
    after = np.log(np.maximum(before * kept + before[~kept].sum() * shares / shares.sum(), _TINY))
    return dict(zip(candidates, (after[1:] - after[0]).tolist(), strict=True))


def _standing(candidate: TaggedMention, excerpt: Excerpt, links: Links) -> tuple[bool, bool]:
    """Whether the two readings judge a candidate, and whether it keeps its first probability."""
    mentions, is_inside = chain(candidate, links), excerpt.holds(candidate.span)
    is_out_of_sight = not is_inside and not any(excerpt.holds(own.span) for own in mentions)
    if excerpt.is_of_neopronouns:
        is_he_or_she = any(own.is_he_or_she for own in mentions)
        return is_inside and not is_he_or_she, is_out_of_sight and not is_he_or_she
    is_gendered = has_gender(candidate, links, before=excerpt.words.start)
    return is_inside and not is_gendered, is_gendered or not is_inside
