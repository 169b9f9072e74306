"""What spelling says of a phrase that no tagger has read: its head, and whether it is a name.

The scorer and the network's own features need these before any tags exist. Shipped weights were fitted with
them.
"""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import accumulate

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.english.words import (
    CONJUNCTIONS,
    PERSONAL,
    PREPOSITIONS,
    RELATIVES,
    plain_form,
    word_set,
)

_POSSESSIVE_MARKS = word_set("'s ’s ' ’")
_OPENS_A_PHRASE = PREPOSITIONS | RELATIVES | word_set("and or , ; : (")
_AFTER_A_HEAD = (
    PREPOSITIONS
    | RELATIVES
    | word_set("without about as like near under over between against into among where when ( : ; — – --")
)
RANKS = word_set(
    "dr doctor professor president senator governor mayor judge justice minister admiral general colonel "
    "major captain lieutenant sergeant commander officer inspector detective agent bishop cardinal pope "
    "reverend saint st miss madame"
)
"""Never first names. Unlike `TITLES`, they may be part of a name, as in "General Motors"."""
_BEFORE_AN_OPENING = word_set("\" ' ( [ : ! ? . _ * # - -- — • ... …")
_WIDEST_NAME = 6


def _without_possessive(words: Sequence[str], span: Span, marks: Container[str] = _POSSESSIVE_MARKS) -> Span:
    return span[0], span[1] - (span[0] < span[1] and words[span[1]] in marks)


def _before_first(words: Sequence[str], span: Span, openers: Container[str]) -> int:
    """A head is the last word before whatever opens a modifier."""
    return next((at - 1 for at in range(span[0] + 1, span[1] + 1) if words[at] in openers), span[1])


def trimmed(words: Sequence[str], span: Span) -> Span:
    """Without "the", "'s" and punctuation at its edges, unless that leaves nothing."""
    kept = [
        at
        for at in range(span[0], span[1] + 1)
        if words[at].lower() not in {"the", *_POSSESSIVE_MARKS} and any(map(str.isalnum, words[at]))
    ]
    return (kept[0], kept[-1]) if kept else span


def head(words: Sequence[str], span: Span) -> int:
    """The last word before a preposition, relative clause or apposition; of a list, its conjunction."""
    start, end = trimmed(words, span)
    lower = [word.lower() for word in words[start : end + 1]]
    last = _before_first(lower, (0, end - start), _AFTER_A_HEAD)
    for conjunction in CONJUNCTIONS:
        if conjunction in lower[: last + 1]:
            return start + lower.index(conjunction)
    return trimmed(words, (start, start + _before_first(lower, (0, last), {","})))[1]


def may_be_name(words: Sequence[str], span: Span) -> bool:
    """Whether the funnel is asked about a span. It judges the span itself, so a final capital will do."""
    first, last = _without_possessive(words, span)
    return last - first < _WIDEST_NAME and words[last][:1].isupper() and words[last].lower() not in PERSONAL


def stands_for(mention: Span, name: Span, words: Sequence[str]) -> bool:
    """Whether a mention is the name itself: "Queen Mary", "Mary Smith's", but not "Mary's brother"."""
    if mention[0] > name[0] or mention[1] < name[1]:
        return False
    last = _without_possessive(words, (name[1], mention[1]))[1]
    before, after = words[mention[0] : name[0]], words[name[1] + 1 : last + 1]
    return _OPENS_A_PHRASE.isdisjoint(before) and all(word[:1].isupper() for word in after)


def mention_type(
    words: Sequence[str], span: Span, *, starts: Container[int], vocabulary: Container[str]
) -> str:
    """By the head alone, so "a Ford in the yard" is a name. `starts` are the sentences' first words."""
    start, end = trimmed(words, span)
    at = head(words, span)
    if words[at].lower() in CONJUNCTIONS:
        at = end
    word, lower = words[at], words[at].lower()
    if start == end and lower in PERSONAL | word_set("this that these those") and word not in ("US", "IT"):
        return "pronoun"
    return "name" if word[:1].isupper() and not (at in starts and lower in vocabulary) else "noun phrase"


def is_first_name(word: str, text: str, *, vocabulary: Container[str], known: Container[str]) -> bool:
    """Of the word that begins a person's name in raw text. `known` are other first names."""
    lower = word.lower()
    if (
        not (word[0].isupper() and word[1:].islower())
        or lower in vocabulary
        or lower in {"the", "an", *RANKS}
    ):
        return False
    # A surname ends a longer name somewhere. A sentence's first word has a capital, name or not.
    for found in re.finditer(rf"\b([A-Z][\w*]*)(\.?) {re.escape(word)}\b(?! [A-Z])", text):
        before, full_stop = found.groups()
        begins_sentence = text[: found.start()].rstrip()[-1:] in ("", ".", "!", "?")
        is_title = before in ("Mr", "Mrs", "Ms", "Dr") or len(before) == 1
        if is_title or (not full_stop and (before in known or not begins_sentence)):
            return False
    return True


class Capitals:
    """Tells a word's own capital from one that opens a sentence, by how the document spells it elsewhere."""

    def __init__(self, document: Document):
        forms = {word: plain_form(word) for word in set(document.words)}
        self.words = [forms[word] for word in document.words]
        self._sentence_starts = set(accumulate(map(len, document.sentences), initial=0))
        self._spellings = Counter(word for index, word in enumerate(self.words) if not self.opens(index))

    def opens(self, index: int) -> bool:
        """Whether any word would have a capital here."""
        return index in self._sentence_starts or self.words[index - 1] in _BEFORE_AN_OPENING

    def capital_evidence(self, index: int) -> int:
        """Above zero if the text mostly gives this word a capital where it need not; below if it does not."""
        word = self.words[index]
        return self._spellings[word] - self._spellings[word.lower()]

    def without_possessive(self, span: Span) -> Span:
        return _without_possessive(self.words, span, _POSSESSIVE_MARKS | {"'S"})
