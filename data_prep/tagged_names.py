"""Names as a tagger sees them, which needs no capitals."""

from collections import Counter

from gapcoref.data_prep.documents import Document, Span
from gapcoref.data_prep.english import Name, NameFinder
from gapcoref.data_prep.tags import Tags

_NEVER_BEFORE_A_NAME = frozenset({"ADP", "SCONJ", "CCONJ", "AUX", "PART"})


def name_finder(document: Document, tags: Tags | None) -> NameFinder:
    return _TaggedNameFinder(document, tags) if tags else NameFinder(document)


class _TaggedNameFinder(NameFinder):
    def __init__(self, document: Document, tags: Tags):
        super().__init__(document)
        self._tags = tags
        self._is_proper = [tag.startswith("NNP") for tag in tags.xpos]
        self._votes = Counter[str]()
        for word, is_proper in zip(self.words, self._is_proper, strict=True):
            self._votes[word] += 1 if is_proper else -1

    def name(self, span: Span) -> Name | None:
        """None also for "the man behind Tesla", where the name only modifies."""
        first = next((at for at in range(span[0], span[1] + 1) if self._is_name_word(at)), span[0])
        if not _NEVER_BEFORE_A_NAME.isdisjoint(self._tags.upos[span[0] : first]):
            return None
        return super().name(span)

    def _is_name_word(self, index: int) -> bool:
        """A capitalised word also takes the tag that it mostly has in this text."""
        word = self.words[index]
        return self._is_proper[index] or (word[:1].isupper() and self._votes[word] > 0)
