"""Finds what stands between quotation marks, by the marks' shapes and the spacing around them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.text.dashes import dashed_speech

_FAMILIES = {
    **dict.fromkeys(('"', "“", "”", "„", "``", "''"), "double"),
    **dict.fromkeys(("'", "‘", "’", "‚", "`"), "single"),
    **dict.fromkeys("«»", "angle"),
}
QUOTATION_MARKS = frozenset(_FAMILIES)
_OPENERS, _CLOSERS = {"“", "„", "``", "‘", "‚", "`", "«"}, {"”", "''", "’", "»"}
_TURNED = {"„": "“", "‚": "‘", "»": "«"}
"""German and Danish close a quotation with the marks that open one in English and French."""
_BEFORE_A_CLOSER = {*',.!?;…—–-_)"”', "...", "....", "--", "----"}
_AFTER_A_CLOSER = {*",.!?;:)]}"}
_MOST_WORDS = 2500
"""From one mark to the next. Beyond it an opening mark was a stray one."""
_MOST_WORDS_IN_PASSING = 12
"""Between single marks that no punctuation vouches for, as in: the 'best' way."""


@dataclass
class _Open:
    family: str
    start: int
    latest: int
    """Its latest opening mark: speech of several paragraphs repeats it."""
    apostrophe: int | None = None
    """The first mark that may have closed it, or may only end "the boys'"."""
    is_punctuated: bool = False
    """Whether punctuation follows that mark. It then closes, unless another does within the sentence."""
    may_go_on: bool = True
    """False after a paragraph that did not open with a mark."""
    reaches: int | None = None
    """The last word so far of the paragraphs that repeat its mark. They are speech, closed or not."""


def find_quotations(document: Document) -> list[Span]:
    """In the order of their opening marks. One may lie inside another, but they never cross."""
    marked = [] if QUOTATION_MARKS.isdisjoint(document.words) else list(_Finder(document).spans())
    return sorted(span for span in marked + dashed_speech(document, marked) if span[1] - span[0] > 1)


class _Finder:
    def __init__(self, document: Document):
        self._words, self._spaces, self._speakers = document.words, document.space_after, document.speakers
        self._sentences = set(accumulate(map(len, document.sentences), initial=0))
        self._paragraphs = set(document.paragraph_starts or ())
        self._open: list[_Open] = []

    def spans(self) -> Iterator[Span]:
        for at, word in enumerate(self._words):
            if self._open and self._is_cut_off(at):
                yield from self._give_up(0)
            if word in _FAMILIES:
                yield from self._mark(at, _FAMILIES[word])
            elif self._open and at in self._sentences:
                for own in self._open:
                    own.may_go_on &= at not in self._paragraphs
                if self._open[-1].is_punctuated:
                    yield from self._give_up(len(self._open) - 1)
            if (
                self._open
                and (own := self._open[-1]).may_go_on
                and own.start < own.latest
                and self._paragraphs
            ):
                own.reaches = at
        yield from self._give_up(0)

    def _is_cut_off(self, at: int) -> bool:
        new_turn = self._speakers is not None and self._speakers[at] != self._speakers[at - 1]
        return new_turn or at - self._open[-1].latest > _MOST_WORDS

    def _mark(self, at: int, family: str) -> Iterator[Span]:
        depth = max((n for n, own in enumerate(self._open) if own.family == family), default=None)
        is_turned = depth is not None and _TURNED.get(self._words[self._open[depth].start]) == self._words[at]
        if not is_turned and self._opens(at, is_open=depth is not None):
            if depth is not None and self._goes_on(at, self._open[depth]):
                self._open[depth].latest = at
                return
            if depth is not None and not self._nests(depth):
                yield from self._give_up(depth)
            self._open.append(_Open(family, at, at))
        elif depth is not None and family == "single" and self._may_be_apostrophe(at):
            yield from self._give_up(depth + 1)
            self._open[depth].apostrophe, self._open[depth].is_punctuated = at, True
        elif depth is not None and (family != "single" or self._is_punctuated(at)):
            yield from self._give_up(depth + 1)
            yield self._open.pop().start, at
        elif depth is not None and self._open[depth].apostrophe is None and self._ends_a_word(at):
            self._open[depth].apostrophe = at

    def _nests(self, depth: int) -> bool:
        """Double marks come again inside single ones that are inside double ones."""
        return depth == 0 and len(self._open) == 2 and self._open[1].apostrophe is None

    def _give_up(self, depth: int) -> Iterator[Span]:
        """Of those that were never surely closed, only a phrase in single marks or a long speech was one."""
        while len(self._open) > depth:
            own = self._open.pop()
            if own.apostrophe and (own.is_punctuated or own.apostrophe - own.start <= _MOST_WORDS_IN_PASSING):
                yield own.start, own.apostrophe
            elif own.reaches:
                yield own.start, own.reaches

    def _goes_on(self, at: int, own: _Open) -> bool:
        """Whether the mark only begins another paragraph of the same speech."""
        first = at - (self._words[at - 1] in _FAMILIES and at - 1 == self._open[0].latest)
        return own.may_go_on and own.apostrophe is None and first in (self._paragraphs or self._sentences)

    def _is_punctuated(self, at: int) -> bool:
        return self._words[at - 1] in _BEFORE_A_CLOSER or self._after(at) in _AFTER_A_CLOSER

    def _may_be_apostrophe(self, at: int) -> bool:
        """Though punctuation follows, as in "I'm goin', Tom" and "the Joneses', I think"."""
        return self._words[at - 1].endswith(("in", "s")) and self._after(at) in _AFTER_A_CLOSER

    def _ends_a_word(self, at: int) -> bool:
        return self._spaces is None or self._spaces[at] or not self._after(at)[:1].isalnum()

    def _after(self, at: int) -> str:
        return "".join(self._words[at + 1 : at + 2])

    def _opens(self, at: int, *, is_open: bool) -> bool:
        word, before, after = self._words[at], self._words[at - 1] if at else "", self._after(at)
        if word == "»" and after and not is_open:
            return self._spaces is not None and not self._spaces[at] and after[0].isalnum()
        if word in _CLOSERS or not after:
            return False
        if word in _OPENERS:
            return True
        if word == '"' and at in self._paragraphs and at + 1 not in self._paragraphs:
            return True
        if self._spaces is not None:
            space_before, space_after = not at or self._spaces[at - 1], self._spaces[at]
            if space_before != space_after:
                return space_before and not (word == "'" and self._is_elision(at, is_open=is_open))
            if not space_before and before[-1:].isalnum():
                return False
        # The spacing does not tell, so the neighbours must.
        if after in _AFTER_A_CLOSER:
            return False
        if at + 1 in self._sentences:  # The splitter takes a mark between two spaces for a closing one.
            is_spaced = self._spaces is not None and self._spaces[at] and at + 1 not in self._paragraphs
            return is_spaced and not is_open
        if is_open:
            return at in self._sentences and after[0].isupper() and not self._closes_late(at)
        if word == "'":
            return after[0].isupper() and (at in self._sentences or not before[-1:].isalnum())
        return True

    def _closes_late(self, at: int) -> bool:
        """A sentence splitter may leave a closing mark to the next sentence. The next mark then opens one."""
        stop = min(len(self._words), at + _MOST_WORDS)
        following = next((n for n in range(at + 1, stop) if self._words[n] == self._words[at]), None)
        return following is None or following in self._sentences

    def _is_elision(self, at: int, *, is_open: bool) -> bool:
        """As in "get 'em" and "the '90s"."""
        after = self._after(at)
        if after[0].isdigit() or after.lower() in ("tis", "twas"):
            return True
        own = self._open[-1] if is_open and after.islower() else None
        if own is None or own.is_punctuated:
            return False
        return own.apostrophe is None or self._after(own.start)[0].isupper()
