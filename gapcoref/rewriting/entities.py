"""Which of an entity's mentions gives the words for another of them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import FEMININE, MASCULINE, NEUTER, PLURAL, TITLE_GENDERS
from gapcoref.resolving.mentions import Cluster
from gapcoref.rewriting.tagged_text import TaggedText
from gapcoref.rewriting.wording import Wording, wording_of

SUBJECT_FORMS = {
    word: subject
    for subject, words in {"he": MASCULINE, "she": FEMININE, "it": NEUTER, "they": PLURAL}.items()
    for word in words
}
_SURE_LINK = 0.7
"""A name is fetched across a weaker link only for a mention that has no other words to take."""


class Source(NamedTuple):
    wording: Wording
    mention: Span
    nearest: Span
    """The fuller mention that the links reach first."""
    weakest_link: float


class Entity:
    """A cluster in words. Mentions are known by their places in it."""

    def __init__(self, cluster: Cluster, text: TaggedText):
        self.cluster, self._text = cluster, text
        self.spans = [text.span_of(mention) for mention in cluster]
        self.last_words = {last for _, last in self.spans}
        self._main = cluster.mentions.index(cluster.main)
        self.pronouns = Counter(filter(None, (SUBJECT_FORMS.get(m.text.lower()) for m in cluster)))
        """By their subject forms."""
        self._usual = max(self.pronouns, key=self.pronouns.__getitem__, default="")
        self.wording: Callable[[int, bool], Wording | None] = cache(self._wording)
        self._nearest = self._links_to(lambda at: cluster[at].kind != "pronoun")
        self._nearest_name = self._links_to(self.is_named_at)
        self._first_by_head: dict[str, int] = {}
        for at in reversed(range(len(cluster))):
            if wording := self.wording(at, False):
                self._first_by_head[text.lower[wording.head]] = at

    def is_named_at(self, at: int) -> bool:
        wording = self.wording(at, False)
        return wording is not None and wording.is_name

    def mention_near(self, word: int) -> int:
        """The last that begins before the word, or else the first."""
        return max(0, bisect_left(self.spans, (word, word)) - 1)

    def for_pronoun(self, at: int, *, possessive: bool) -> Source | None:
        """None if the nearest fuller mention is a verb or is quantified, whatever the others are."""
        if not self._nearest:
            return None
        nearest, link = self._nearest[at]
        if not (own := self.wording(nearest, possessive)):
            return None
        chosen = nearest
        named, naming_link = self._nearest_name[nearest] if self._nearest_name else (nearest, 0.0)
        name = self.wording(named, possessive)
        if naming_link >= _SURE_LINK and name and (name.is_plural or not own.is_plural):
            chosen, link = self.fullest(named), min(link, naming_link)
        elif self.cluster[nearest].confidence >= _SURE_LINK:
            chosen = self.fullest(nearest)
        return self._source(chosen, nearest, link, possessive)

    def for_phrase(self, at: int, *, possessive: bool) -> Source | None:
        """The entity's name, for a mention that is not a pronoun."""
        if not self._nearest_name:
            return None
        nearest, link = self._nearest_name[at]
        return self._source(
            self.fullest(nearest), nearest, min(link, self.cluster[at].confidence), possessive
        )

    def fullest(self, at: int) -> int:
        """The mention that says the same more fully: "Ann Li" for "Li", "a red car" for "the car"."""
        if not (own := self.wording(at, False)):
            return at
        other = self._main if own.is_name else self._first_by_head[self._text.lower[own.head]]
        fuller = self.wording(other, False)
        if not fuller or (fuller.is_name, fuller.is_list) != (own.is_name, own.is_list):
            return at
        words, more = self.content(own), self.content(fuller)
        if own.is_name:
            titles = {TITLE_GENDERS.get(word.rstrip(".")) for word in words | more} - {None}
            is_the_same = len(titles) < 2 and self._text.lower[own.span[1]] in more
            return other if words <= more or (is_the_same and not words > more) else at
        return other if words < more and len(more) <= 4 else at

    def content(self, wording: Wording) -> set[str]:
        first, last = wording.span
        return {self._text.lower[at] for at in range(first, last + 1) if self._text.xpos[at] != "DT"}

    def _source(self, chosen: int, nearest: int, link: float, possessive: bool) -> Source | None:
        wording = self.wording(chosen, possessive)
        return Source(wording, self.spans[chosen], self.spans[nearest], link) if wording else None

    def _wording(self, at: int, possessive: bool) -> Wording | None:
        if self.cluster[at].kind == "pronoun":
            return None
        return wording_of(self.spans[at], self._text, possessive=possessive, pronoun=self._usual)

    def _links_to(self, is_wanted: Callable[[int], bool]) -> list[tuple[int, float]]:
        """For each mention, the last wanted one up to it, or else the first, and the weakest link between."""
        wanted = list(map(is_wanted, range(len(self.cluster))))
        if True not in wanted:
            return []
        first = wanted.index(True)
        links = [(first, 1.0)]
        for at in range(first, 0, -1):
            links.append((first, min(links[-1][1], self.cluster[at].confidence)))
        links.reverse()
        for at in range(first + 1, len(wanted)):
            links.append(
                (at, 1.0) if wanted[at] else (links[-1][0], min(links[-1][1], self.cluster[at].confidence))
            )
        return links
