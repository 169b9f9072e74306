"""Which pronouns are read again, in which excerpt, and with which words."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.features import part_of
from e2e_coref.mentions.mention import Links, TaggedMention
from e2e_coref.mentions.table import MentionTable
from e2e_coref.ops import softmax
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.english.pronoun_forms import Form, with_genders_swapped, with_pronouns

_PEOPLE_WITHIN = 30
_BEFORE_A_NEOPRONOUN = 60
_MARGIN = 15
_LONGEST_JOINED = 150
_LONGEST_CHAIN = 8
_SETTLED = 0.95
"""If candidates that have a gender hold this much probability, the swap could change little."""


class Excerpt(NamedTuple):
    words: range
    pronouns: tuple[TaggedMention, ...]
    """Those whose links it decides: each is a "he" or a "she", or each is a neopronoun."""

    @property
    def is_of_neopronouns(self) -> bool:
        return not self.pronouns[0].is_he_or_she

    def holds(self, span: Span) -> bool:
        return span[0] in self.words and span[1] in self.words


def plan(table: MentionTable, spans: Sequence[Span], asked: Collection[TaggedMention] = ()) -> list[Excerpt]:
    """The excerpts for the pronouns among a segment's spans. `asked` are a question's candidates."""
    mentions = [table.by_span[span] for span in spans]
    people = [own for own in mentions if (own.is_one_person or own in asked) and not own.gender]
    heads = sorted(people, key=lambda own: own.head)
    gendered, neopronouns = list[Excerpt](), list[Excerpt]()
    for pronoun in mentions:
        at = pronoun.head
        if pronoun.kind == "pronoun" and at in table.neopronouns:
            _extend(neopronouns, _around(table, max(0, at - _BEFORE_A_NEOPRONOUN), at), pronoun)
        elif pronoun.is_he_or_she and not _is_settled(pronoun, table.links):
            bounds = at - _PEOPLE_WITHIN, table.text.sentence(at).stop
            near = heads[slice(*(bisect_left(heads, bound, key=lambda own: own.head) for bound in bounds))]
            if edges := [
                word
                for own in (*near, *asked)
                if not has_gender(own, table.links, before=bounds[0])
                for word in own.span
            ]:
                _extend(gendered, _around(table, min(at, *edges), max(at, *edges)), pronoun)
    return gendered + neopronouns


def _around(table: MentionTable, first: int, last: int) -> range:
    """The sentences of these two words and between, cut if they are long."""
    text = table.text
    start = max(text.sentence(first).start, first - _MARGIN)
    stop = min(text.sentence(last).stop, last + 1 + _MARGIN)
    # The first reading of a whole text is already one of the two, so a short one costs no more.
    is_short = len(text.upos) == len(text.words) <= 2 * (stop - start) + _MARGIN
    return range(len(text.words)) if is_short else range(start, stop)


def _extend(excerpts: list[Excerpt], words: range, pronoun: TaggedMention) -> None:
    if excerpts and words.start <= (last := excerpts[-1]).words.stop:
        joined = range(min(words.start, last.words.start), max(words.stop, last.words.stop))
        if len(joined) <= max(_LONGEST_JOINED, len(last.words)):
            excerpts[-1] = Excerpt(joined, (*last.pronouns, pronoun))
            return
    excerpts.append(Excerpt(words, (pronoun,)))


def _is_settled(pronoun: TaggedMention, links: Links) -> bool:
    odds, before = links[pronoun], pronoun.head - _PEOPLE_WITHIN
    _, *shares = softmax(np.array([0, *odds.values()]), axis=0).tolist()
    likely = ((other, share) for other, share in zip(odds, shares, strict=True) if share > 1e-3)
    return sum(share for other, share in likely if has_gender(other, links, before=before)) > _SETTLED


def chain(mention: TaggedMention, links: Links) -> list[TaggedMention]:
    """The mention, its best antecedent, that one's best antecedent, and so on for some steps."""
    found = [mention]
    while len(found) < _LONGEST_CHAIN and max((odds := links[found[-1]]).values(), default=0) > 0:
        found.append(max(odds, key=odds.__getitem__))
    return found


def has_gender(mention: TaggedMention, links: Links, *, before: int) -> bool:
    """Whether the text gives its entity's gender. Only pronouns `before` the swapped words count."""
    return any(own.gender and (own.kind != "pronoun" or own.head < before) for own in chain(mention, links))


def readings(table: MentionTable, excerpt: Excerpt) -> tuple[Document, Document]:
    """The excerpt as written and with "he" and "she" exchanged; for neopronouns, with "she" and with "he".

    Pronouns that differ in the text differ in both readings, so an earlier one still rules out its person.
    """
    text, words = table.text, excerpt.words
    starts = sorted({max(words.start, text.sentence(at).start) for at in words})
    sentences = [text.document.words[a:b] for a, b in zip(starts, [*starts[1:], words.stop], strict=True)]
    part, xpos = (
        part_of(text.document.with_clusters(()), sentences, words),
        text.xpos[words.start : words.stop],
    )
    if not excerpt.is_of_neopronouns:
        return part, with_genders_swapped(part, xpos)
    # The forms of one neopronoun begin with one letter, except for "ze" and "hir".
    family = {at: text.lower[at][0].replace("h", "z") for at in words if at in table.neopronouns}
    first = family[excerpt.pronouns[0].head]

    def reading(own: Form, other: Form) -> Document:
        forms = {at - words.start: own if letter == first else other for at, letter in family.items()}
        return with_pronouns(part, forms, xpos)

    return reading("she", "he"), reading("he", "she")
