"""How a document's words fall into quotations, sentences and paragraphs."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.english.words import plain_form
from gapcoref.data_prep.text.quotations import find_quotations

UNQUOTED = -1
Voice = int | str
"""Whose words these are: a quotation's number, a speaker's label, or the narrator."""
NARRATOR = ""


class Speech:
    """Quotations are known by their numbers in `spans`."""

    def __init__(self, document: Document, quotations: Sequence[Span] | None = None):
        self.document = document
        self.spans = sorted(find_quotations(document) if quotations is None else quotations)
        self.quoted = np.full(len(document.words), UNQUOTED)
        """For each word, the innermost quotation that holds it."""
        self.outer: list[int] = []
        """For each quotation, the one that holds it."""
        self.siblings: dict[int, list[int]] = {}
        """By the quotation that holds them."""
        self.place: list[int] = []
        """For each quotation, its place among its siblings."""
        for number, (first, last) in enumerate(self.spans):
            self.outer.append(int(self.quoted[first]))
            self.quoted[first : last + 1] = number
            siblings = self.siblings.setdefault(self.outer[-1], [])
            self.place.append(len(siblings))
            siblings.append(number)

    @cached_property
    def words(self) -> list[str]:
        """In their plain forms."""
        forms = {word: plain_form(word) for word in set(self.document.words)}
        return [forms[word] for word in self.document.words]

    @cached_property
    def sentence(self) -> np.ndarray:
        """Each word's. A splitter may leave an opening mark to the sentence before, and that is undone."""
        numbers = np.repeat(np.arange(len(self.document.sentences)), list(map(len, self.document.sentences)))
        for first, last in reversed(self.spans):
            numbers[first] = numbers[min(first + 1, last)]
        return numbers

    def voice(self, at: int) -> Voice:
        return self._voice(int(self.quoted[at]), at)

    def _voice(self, quotation: int, at: int) -> Voice:
        if quotation != UNQUOTED:
            return quotation
        return self.document.speakers[at] if self.document.speakers else NARRATOR

    def neighbour(self, number: int, steps: int) -> int | None:
        """The quotation this many later, or earlier, in the same narration."""
        siblings, place = self.siblings[self.outer[number]], self.place[number] + steps
        return siblings[place] if 0 <= place < len(siblings) else None

    def is_tagged(self, number: int) -> bool:
        """Whether its sentence goes on after it, as with "said Karl"."""
        last = self.spans[number][1]
        after = "".join(self.words[last + 1 : last + 2])
        return after.isalpha() and (self.words[last - 1] == "," or after.islower() or after == "I")

    @property
    def has_paragraphs(self) -> bool:
        return len(self.document.paragraph_starts or ()) > 1

    @cached_property
    def paragraph(self) -> np.ndarray:
        """Each word's. Where the document shows none, they are guessed as a novel would have them."""
        starts = self.document.paragraph_starts if self.has_paragraphs else self._guessed_paragraphs()
        begins = np.zeros(len(self.quoted) + 1, int)
        begins[list(starts or ())] = 1
        return begins.cumsum()[:-1]

    def _guessed_paragraphs(self) -> Iterator[int]:
        """A paragraph is a quotation, the sentence that tags it, and an untagged quotation after that."""
        words, sentence = self.words, self.sentence
        end, tag = -1, None
        for number in self.siblings.get(UNQUOTED, ()):
            first, last = self.spans[number]
            start = int(np.searchsorted(sentence, sentence[first]))
            is_tagged = self.is_tagged(number)
            if end == first - 1:
                yield first
            elif start > end and (is_tagged or start < first or sentence[first - 1] != tag):
                yield start
            # What follows a question is mostly its answer.
            end, tag = last, sentence[last + 1] if is_tagged and words[last - 1] != "?" else None
            if not is_tagged:
                yield int(np.searchsorted(sentence, sentence[last], "right"))
