"""The head word of a mention, as CorefUD means it: its top in a Universal Dependencies tree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.english import phrases
from gapcoref.data_prep.english.words import CONJUNCTIONS, DETERMINERS, PERSONAL, word_set

_SUBJECTS = word_set("i you he she we they")
_BEFORE_A_NOUN = DETERMINERS | PERSONAL


def head_of(span: Span, *documents: Document) -> int:
    """From the first of these documents of the same words that states it or has a tree; else a guess."""
    for document in documents:
        if (head := known_head(span, document)) is not None:
            return head
    return predict_head(documents[0], span)


def known_head(span: Span, document: Document) -> int | None:
    """The one that the document states, or else the one in its tree."""
    if document.heads and span in document.heads:
        return document.heads[span]
    return _in_tree(span, document.parents) if document.parents else None


def with_heads(document: Document, tagged: Mapping[Span, int] | None = None) -> Document:
    """Stating each mention's head, as the document would in CoNLL-U. A tagger's only replaces a guess."""
    guessed = replace(document, heads=tagged)
    return replace(
        document, heads={span: head_of(span, document, guessed) for span in chain(*document.clusters)}
    )


def predict_head(document: Document, span: Span) -> int:
    """With neither a tree nor a tagger at hand: a rule, bent to the conventions of those trees."""
    words, (start, end) = document.words, span
    # A pronoun opens a clause with no "that", as in "the robe I brought".
    end = next((at - 1 for at in range(start + 1, end + 1) if words[at].lower() in _SUBJECTS), end)
    head = phrases.head(words, (start, end))
    if head > start and words[head].lower() in CONJUNCTIONS:
        head = phrases.head(words, (start, head - 1))
    is_bare_name = all(word[:1].isupper() or word[:1].isdigit() for word in words[start : head + 1])
    return start if is_bare_name and words[start].lower() not in _BEFORE_A_NOUN else head


def _in_tree(span: Span, parents: Sequence[int | None]) -> int | None:
    """Of the words whose parent is outside the span, the one above all the others, or else the first."""
    inside = range(span[0], span[1] + 1)
    if None in parents[span[0] : span[1] + 1]:
        return None
    tops = [word for word in inside if parents[word] not in inside]
    above = [_ancestors(word, parents) for word in tops]
    return next((word for word in tops if all(word in path for path in above)), tops[0] if tops else None)


def _ancestors(word: int, parents: Sequence[int | None]) -> set[int]:
    found = {word}
    while (parent := parents[word]) is not None and parent >= 0 and parent not in found:
        found.add(word := parent)
    return found
