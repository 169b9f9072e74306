"""Counterfactual copies of GAP rows with other names, so that a network cannot learn who is who by heart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.english.gendered_words import NAMES, NOUN_GENDERS
from gapcoref.data_prep.english.phrases import is_first_name
from gapcoref.data_prep.english.words import TITLES

_WORD = re.compile(r"[\w*]+")  # GAP writes an asterisk for each letter outside ASCII.
_SURNAMES = "surnames"


def renamed(examples: Sequence[GapExample]) -> list[GapExample]:
    """Each row with the words of A and B replaced throughout by names from the other rows.

    A first name gives way to one of the pronoun's gender. The result is the same on every call, so that
    its encoding can be cached.
    """
    pools: dict[str, list[str]] = {}
    for example in examples:
        for span, is_meant in zip((example.a, example.b), example.labels or (False, False), strict=True):
            words = example.text_of(span).split()
            if is_meant and len(words) == 2 and all(map(_is_name_word, words)):
                pools.setdefault(example.gender, []).append(words[0])
                pools.setdefault(_SURNAMES, []).append(words[1])
    first_names = {name for kind, pool in pools.items() if kind != _SURNAMES for name in pool}
    first_names.update(*NAMES)
    random = np.random.default_rng(0)
    copies = []
    for example in examples:
        taken, names = set(_WORD.findall(example.text)), dict[str, str]()
        for word, kind in _name_words(example, first_names):
            free = [name for name in pools.get(kind, ()) if name not in taken]
            if free and word not in names:
                names[word] = free[random.integers(len(free))]
                taken.add(names[word])
        copies.append(with_words_replaced(example, names))
    return copies


def _is_name_word(word: str) -> bool:
    is_plain = word.isalpha() and word.istitle() and len(word) > 2
    return is_plain and word.lower() not in TITLES and word.lower() not in NOUN_GENDERS


def _name_words(example: GapExample, first_names: set[str]) -> Iterator[tuple[str, str]]:
    """Each word of A and B that is no common word of the text, with the pool for its replacement."""
    vocabulary = set(_WORD.findall(example.text))
    for span in sorted((example.a, example.b), key=lambda span: span.start - span.end):  # A full name first.
        words = [word for word in _WORD.findall(example.text_of(span)) if _is_name_word(word)]
        for word in words:
            if word.lower() in vocabulary:
                continue
            may_be_first = word == words[0] and (len(words) > 1 or word in first_names)
            is_first = may_be_first and is_first_name(
                word, example.text, vocabulary=vocabulary, known=first_names
            )
            yield word, example.gender if is_first else _SURNAMES


def with_words_replaced(example: GapExample, names: dict[str, str]) -> GapExample:
    def replaced(text: str) -> str:
        return _WORD.sub(lambda word: names.get(word[0], word[0]), text)

    growth = [
        (word.end(), len(names[word[0]]) - len(word[0]))
        for word in _WORD.finditer(example.text)
        if word[0] in names
    ]

    def moved(span: TextSpan) -> TextSpan:
        return TextSpan(*(offset + sum(by for end, by in growth if end <= offset) for offset in span))

    pronoun, a, b = map(moved, (example.pronoun, example.a, example.b))
    text = replaced(example.text)
    return replace(example, id=f"{example.id}-renamed", text=text, pronoun=pronoun, a=a, b=b, columns={})
