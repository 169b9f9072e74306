"""Exchanges the genders of a GAP row's pronouns, nouns, titles and names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.english.gendered_words import NAMES, NOUNS
from gapcoref.data_prep.english.phrases import is_first_name
from gapcoref.data_prep.english.pronoun_forms import HE_OR_SHE, cased_as, with_genders_swapped

SWAPPED = "-swapped"
"""What a swapped row adds to its ID."""

_WORD = re.compile(r"[^\W\d_]+(?:\*+[^\W\d_]*)*")  # GAP writes an asterisk for each letter outside ASCII.
_TOKEN = re.compile(r"--|['’]s\b|\w[\w*]*|\S")
_CONTEXT = 200


def _both_ways(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    swaps: dict[str, str] = {}
    for masculine, feminine in pairs:
        swaps.setdefault(masculine, feminine)
        swaps.setdefault(feminine, masculine)
    return swaps


_NOUN_SWAPS = _both_ways(NOUNS)
_NAME_SWAPS = _both_ways(NAMES)


def _stand_ins(example: GapExample) -> dict[str, str]:
    """Names of the other gender for the first names of A and B that the list lacks."""
    words = set(_WORD.findall(example.text))
    wanted = 1 if example.gender == "masculine" else 0
    spare = (pair[wanted] for pair in NAMES if words.isdisjoint(pair))
    stand_ins: dict[str, str] = {}
    for span in (example.a, example.b):
        name = re.split(r"[\s.,'’]", example.text_of(span))[0]
        is_known = name in _NAME_SWAPS or name in stand_ins or name.lower() in _NOUN_SWAPS
        if (
            _WORD.fullmatch(name)
            and not is_known
            and is_first_name(name, example.text, vocabulary=words, known=_NAME_SWAPS)
        ):
            stand_ins[name] = next(spare, name)
    return stand_ins


def _swapped_pronoun(pronoun: re.Match[str]) -> str:
    """The words around it tell "her book" from "saw her"."""

    def words(start: int, end: int) -> list[str]:
        return _TOKEN.findall(pronoun.string[max(0, start) : end].replace("``", '"').replace("''", '"'))

    before = words(pronoun.start() - _CONTEXT, pronoun.start())[-1:]
    around = (*before, pronoun[0], *words(pronoun.end(), pronoun.end() + _CONTEXT))
    return with_genders_swapped(Document("", (around,))).words[len(before)]


def _counterpart(word: re.Match[str], names: dict[str, str]) -> str:
    original, lower = word[0], word[0].lower()
    if original in names:
        return names[original]
    if lower in HE_OR_SHE:
        return _swapped_pronoun(word)
    return cased_as(original, _NOUN_SWAPS[lower]) if lower in _NOUN_SWAPS else original


def swap_gender(example: GapExample) -> GapExample:
    names = _NAME_SWAPS | _stand_ins(example)
    growth = []

    def swapped(word: re.Match[str]) -> str:
        counterpart = _counterpart(word, names)
        growth.append((word.end(), len(counterpart) - len(word[0])))
        return counterpart

    def moved(span: TextSpan) -> TextSpan:
        return TextSpan(*(offset + sum(by for end, by in growth if end <= offset) for offset in span))

    text = _WORD.sub(swapped, example.text)
    pronoun, a, b = map(moved, (example.pronoun, example.a, example.b))
    return replace(example, id=example.id + SWAPPED, text=text, pronoun=pronoun, a=a, b=b, columns={})


def swap_genders(examples: Sequence[GapExample]) -> list[GapExample]:
    """Rows with a pronoun such as "they" have no counterpart, and are left out."""
    return [swap_gender(example) for example in examples if example.gender != "other"]
