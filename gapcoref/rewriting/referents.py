"""Chooses which of an entity's mentions gives the words for another of them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from e2e_coref.mentions.mention import TaggedMention
from gapcoref.data_prep.english.words import FEMININE, MASCULINE, NEUTER, PLURAL, TITLES
from gapcoref.rewriting.annotations import Chain
from gapcoref.rewriting.referring_expressions import ReferringExpression, expression_of
from gapcoref.rewriting.tagged_text import TaggedText

SUBJECT_FORMS = {
    word: subject
    for subject, words in {"he": MASCULINE, "she": FEMININE, "it": NEUTER, "they": PLURAL}.items()
    for word in words
}
_NO_SURNAMES = TITLES | {"jr", "sr"}
_SURE_LINK = 0.7
"""A name is fetched across a weaker link only for a mention that has no other words to take."""


class Antecedent(NamedTuple):
    """The mention whose words replace another, with the confidence of the weakest link between the two."""

    expression: ReferringExpression
    mention: TaggedMention
    nearest: TaggedMention
    """The first mention that the links reach which is no pronoun. `mention` may say the same more fully."""
    weakest_link: float


class Referent:
    """An entity with the referring expression of each mention. Mentions are known by their indices in it."""

    def __init__(self, chain: Chain, text: TaggedText):
        self.mentions, self._confidences, self._main = chain
        self._text = text
        self.spans = [mention.span for mention in self.mentions]
        self.heads = {mention.head for mention in self.mentions}
        self.within_phrases = {at for a, b in self.spans if a < b for at in range(a, b + 1)}
        types = Counter(mention.type for mention in self.mentions if mention.kind != "pronoun")
        self.type = max(types, key=lambda own: (types[own], own == "person"), default=None)
        words = (text.lower[first] for first, last in self.spans if first == last)
        self.pronouns = Counter(SUBJECT_FORMS[word] for word in words if word in SUBJECT_FORMS)
        """Counts the entity's pronouns by their subject forms: "he", "she", "it" and "they"."""
        self._usual = max(self.pronouns, key=self.pronouns.__getitem__, default="")
        self.expression: Callable[[int, bool], ReferringExpression | None] = cache(self._expression)
        self._is_unshared = cache(self._has_every_use)
        self._nearest = self._links_to(lambda at: self.mentions[at].kind != "pronoun")
        self._nearest_name = self._links_to(self._is_named_at)
        self._first_by_head: dict[str, int] = {}
        self._names: dict[tuple[str, ...], list[ReferringExpression]] = {}
        for at in reversed(range(len(self.mentions))):
            if expression := self.expression(at, False):
                self._first_by_head[text.lower[expression.head]] = at
                if expression.is_name:
                    first, last = expression.span
                    self._names.setdefault(tuple(text.words[first : last + 1]), []).append(expression)

    def _is_named_at(self, at: int) -> bool:
        expression = self.expression(at, False)
        return expression is not None and expression.is_name

    def mention_near(self, word: int) -> int:
        """Gives the last mention that begins before a word, or else the first mention."""
        return max(0, bisect_left(self.spans, (word, word)) - 1)

    def for_pronoun(self, at: int, *, possessive: bool) -> Antecedent | None:
        """Chooses a pronoun's antecedent, or None if the nearest fuller mention is a verb or quantified."""
        if not self._nearest:
            return None
        nearest, link = self._nearest[at]
        if not (own := self.expression(nearest, possessive)):
            return None
        chosen = nearest
        named, naming_link = self._nearest_name[nearest] if self._nearest_name else (nearest, 0.0)
        name = self.expression(named, possessive)
        if naming_link >= _SURE_LINK and name and (name.is_plural or not own.is_plural):
            chosen, link = self.fullest(named), min(link, naming_link)
        elif self._confidences[nearest] >= _SURE_LINK:
            chosen = self.fullest(nearest)
        return self._antecedent(chosen, nearest, link, possessive)

    def for_phrase(self, at: int, *, possessive: bool) -> Antecedent | None:
        """Chooses the name that replaces a mention which is not a pronoun, if the entity has one."""
        if not self._nearest_name:
            return None
        nearest, link = self._nearest_name[at]
        return self._antecedent(self.fullest(nearest), nearest, min(link, self._confidences[at]), possessive)

    def fullest(self, at: int) -> int:
        """Gives the mention that says the same most fully: "Ann Li" for "Li", "a red car" for "the car"."""
        if not (own := self.expression(at, False)):
            return at
        other = self._main if own.is_name else self._first_by_head[self._text.lower[own.head]]
        fuller = self.expression(other, False)
        if not fuller or (fuller.is_name, fuller.is_list) != (own.is_name, own.is_list):
            return at
        words, more = self.content(at), self.content(other)
        if own.is_name:
            genders = {self.mentions[at].gender, self.mentions[other].gender}
            is_the_same = genders != {"masculine", "feminine"} and self._text.lower[own.span[1]] in more
            return other if words <= more or (is_the_same and not words > more) else at
        return other if words < more and len(more) <= 4 else at

    def content(self, at: int) -> set[str]:
        """Gives the words of a mention's referring expression, without its article."""
        first, last = own.span if (own := self.expression(at, False)) else (0, -1)
        return {self._text.lower[word] for word in range(first, last + 1) if self._text.xpos[word] != "DT"}

    def short_form(self, name: ReferringExpression) -> ReferringExpression:
        """Gives the part of a name that the text mostly uses, or else a surname that nobody else has."""
        text, (first, last) = self._text, name.span
        words = text.words[first : last + 1]
        if not name.is_name or name.is_list:
            return name
        for key, uses in sorted(self._names.items(), key=lambda pair: -len(pair[1])):
            if set(key) < set(words) and self._is_unshared(key[-1]):
                return uses[-1]
        is_plain = all(
            word.isalpha() and word.istitle() and word.lower() not in _NO_SURNAMES for word in words
        )
        if self.type == "person" and is_plain and name.opening is None and self._is_unshared(words[-1]):
            return replace(name, span=(last, last), head=last)
        return name

    def _has_every_use(self, word: str) -> bool:
        own = {at for at in self.within_phrases | self.heads if self._text.words[at] == word}
        return len(own) == self._text.counts[word]

    def _antecedent(self, chosen: int, nearest: int, link: float, possessive: bool) -> Antecedent | None:
        expression = self.expression(chosen, possessive)
        mentions = self.mentions[chosen], self.mentions[nearest]
        return Antecedent(expression, *mentions, link) if expression else None

    def _expression(self, at: int, possessive: bool) -> ReferringExpression | None:
        if self.mentions[at].kind == "pronoun":
            return None
        return expression_of(self.mentions[at], self._text, possessive=possessive, pronoun=self._usual)

    def _links_to(self, is_wanted: Callable[[int], bool]) -> list[tuple[int, float]]:
        """Pairs each mention with the last wanted one up to it, or else the first, and their weakest link."""
        wanted = list(map(is_wanted, range(len(self.mentions))))
        if True not in wanted:
            return []
        first = wanted.index(True)
        links = [(first, 1.0)]
        for at in range(first, 0, -1):
            links.append((first, min(links[-1][1], self._confidences[at])))
        links.reverse()
        for at in range(first + 1, len(wanted)):
            links.append(
                (at, 1.0) if wanted[at] else (links[-1][0], min(links[-1][1], self._confidences[at]))
            )
        return links
