"""A pronoun and its candidates, as spans of a tokenised document."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from data_prep.documents import Document, Span
from data_prep.errors import InputError
from data_prep.gap import GapExample, TextSpan
from data_prep.tokenising import TokenisedText, tokenise
from e2e_coref.features import Prepared
from e2e_coref.ranker import Ranker

POSSESSIVE_MARKS = frozenset({"'s", "’s", "'", "’"})
_OPENS_A_PHRASE = frozenset(
    "of and or in on at to for from with by who whom whose which that , ; : (".split()  # noqa: SIM905
)


class Question(NamedTuple):
    text: Prepared
    pronoun: Span
    candidates: tuple[Span, ...]

    @property
    def words(self) -> int:
        return len(self.text.document.words)


def ask(ranker: Ranker, text: TokenisedText, pronoun: TextSpan, candidates: Sequence[TextSpan]) -> Question:
    """A span that cuts a word stands for the whole word."""
    document, spans = text.document, []
    for span in (pronoun, *candidates):
        if (words := text.word_span(span)) is None:
            raise InputError(f"{document.name or 'the text'} has no word at {span.start} to {span.end}")
        spans.append(_rankable(words, document, ranker.settings.max_span_width))
    return Question(ranker.reader.prepare(document, [spans[0][0]]), spans[0], tuple(spans[1:]))


def ask_of_example(ranker: Ranker, example: GapExample) -> Question:
    return ask(ranker, tokenise(example.text, name=example.id), example.pronoun, (example.a, example.b))


def _rankable(span: Span, document: Document, max_width: int) -> Span:
    """The ranker knows no span that is too wide or crosses sentences, so such a span keeps its end."""
    sentence_starts = accumulate(map(len, document.sentences), initial=0)
    sentence_start = max(start for start in sentence_starts if start <= span[1])
    return max(span[0], sentence_start, span[1] - max_width + 1), span[1]


def stands_for(mention: Span, name: Span, words: Sequence[str]) -> bool:
    """Whether a mention is the name itself: "Queen Mary", "Mary Smith's", but not "Mary's brother"."""
    if mention[0] > name[0] or mention[1] < name[1]:
        return False
    before, after = words[mention[0] : name[0]], list(words[name[1] + 1 : mention[1] + 1])
    if after and after[-1] in POSSESSIVE_MARKS:
        after.pop()
    return _OPENS_A_PHRASE.isdisjoint(before) and all(word[:1].isupper() for word in after)
