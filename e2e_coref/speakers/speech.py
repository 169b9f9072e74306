"""How a document's words fall into quotations, sentences and paragraphs."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import plain_form
from gapcoref.data_prep.quotations import find_quotations

UNQUOTED = -1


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
        return np.repeat(np.arange(len(self.document.sentences)), list(map(len, self.document.sentences)))

    def neighbour(self, number: int, steps: int) -> int | None:
        """The quotation this many later, or earlier, in the same narration."""
        siblings, place = self.siblings[self.outer[number]], self.place[number] + steps
        return siblings[place] if 0 <= place < len(siblings) else None
