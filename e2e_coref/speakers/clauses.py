"""What the clause that reports a quotation says of its speaker, by the parser.

The speaker head learns from novels, and so is unsure of the ways in which news and mottoes name a source.
"""

from collections.abc import Sequence

import numpy as np

from e2e_coref.mentions.mention import TaggedMention
from e2e_coref.scores import IMPOSSIBLE
from e2e_coref.speakers.speech import Speech
from gapcoref.data_prep.core.tags import Tags
from gapcoref.data_prep.text.dashes import DASHES
from gapcoref.data_prep.text.quotations import QUOTATION_MARKS

_REPORTER_ODDS = 8.0


class Clauses:
    def __init__(self, speech: Speech, tags: Tags):
        self._speech, self._tags = speech, tags

    def is_speech(self, number: int) -> bool:
        """Whether it is surely no title or cited word: it holds a clause, or is dialogue without marks."""
        (first, last), words, tags = self._speech.spans[number], self._speech.words, self._tags
        predicates = (tags.parents[at] for at in range(first, last) if tags.relations[at] == "nsubj")
        return words[last] not in QUOTATION_MARKS or any(
            first < at < last and words[at].islower() for at in predicates
        )

    def weigh(self, number: int, mentions: Sequence[TaggedMention], odds: np.ndarray) -> None:
        """Changes the `odds` [C] of these mentions as the quotation's speaker."""
        (first, last), words = self._speech.spans[number], self._speech.words
        outer = self._speech.outer[number]
        before, after = self._beside(first, -1, outer), self._beside(last, 1, outer)
        if before and words[before[0]] in (".", "?", "!"):
            before = range(0)
        index = {own.span: at for at, own in enumerate(mentions)}

        def within(clause: Sequence[int]) -> list[int]:
            return [at for at, own in enumerate(mentions) if own.head in clause]

        # A line with no verb gives the source: 'Dr. Li: "Yes."', '"Yes." - Dr. Li'.
        for clause, marks in ((before, {":"}), (after, {"-", *DASHES})):
            if clause and words[clause[0]] in marks and not any(map(self._is_verb, clause)):
                odds[within(clause)] += _REPORTER_ODDS
        odds[within(self._reporters(first, last, before, after))] += _REPORTER_ODDS
        # Whoever acts in a clause that is joined on after the report only stands by.
        joint = next((at for at in after if self._joins_a_clause(at, last)), None)
        if joint is not None:
            odds[within(range(joint, after.stop))] = IMPOSSIBLE
        # The members of a list speak together.
        for whole in (mentions[at] for at in within(before) + within(after)):
            members = [
                at
                for at, own in enumerate(mentions)
                if whole.span[0] <= own.span[0] <= own.span[1] <= whole.span[1]
                and own is not whole
                and whole.head in (own.head, self._first_of_list(own.head))
            ]
            if any(mentions[at].head != whole.head for at in members):
                odds[index[whole.span]] = np.logaddexp.reduce(odds[[index[whole.span], *members]])
                odds[members] = IMPOSSIBLE

    def _beside(self, edge: int, step: int, outer: int) -> range:
        """The narration from one end of a quotation to the end of the sentence next to it."""
        speech, start = self._speech, edge + step
        at, inside = start, range(len(speech.words))
        while at in inside and speech.quoted[at] == outer and speech.sentence[at] == speech.sentence[start]:
            at += step
        return range(start, at, step)

    def _reporters(self, first: int, last: int, before: range, after: range) -> list[int]:
        """The subjects of the verb whose complement the quotation is, or which goes on from its comma."""
        parents, relations = self._tags.parents, self._tags.relations
        verbs = {parents[at] for at in range(first, last) if relations[at] == "ccomp"}
        if self._speech.words[last - 1] == ",":
            verbs |= {at for at in after if parents[at] not in after}
        return [at for at in (*before, *after) if relations[at] == "nsubj" and parents[at] in verbs]

    def _is_verb(self, at: int) -> bool:
        return self._tags.upos[at] in ("VERB", "AUX")

    def _first_of_list(self, at: int) -> int | None:
        return self._tags.parents[at] if self._tags.relations[at] == "conj" else None

    def _joins_a_clause(self, at: int, after: int) -> bool:
        verb = self._tags.parents[at]
        return (
            self._tags.relations[at] == "cc"
            and self._is_verb(verb)
            and (self._first_of_list(verb) or 0) > after
        )
