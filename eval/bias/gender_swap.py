"""Exchanges the genders of a GAP row's pronouns, nouns, titles and names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gapcoref.data_prep.english import is_first_name, plain_form
from gapcoref.data_prep.gap import GapExample, TextSpan
from gapcoref.data_prep.gendered_words import NAMES, NOUNS
from gapcoref.data_prep.possessives import is_possessive_her, is_possessive_his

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


_NOUN_SWAPS = _both_ways(NOUNS) | {"him": "her", "hers": "his"}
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


def _is_possessive(pronoun: re.Match[str]) -> bool:
    def words(start: int, end: int) -> list[str]:
        text = pronoun.string[max(0, start) : end].replace("``", '"').replace("''", '"')
        return [plain_form(word) for word in _TOKEN.findall(text)]

    *_, before = "", *words(pronoun.start() - _CONTEXT, pronoun.start())
    following = words(pronoun.end(), pronoun.end() + _CONTEXT)
    # With a capital, even a function word begins a name: "her A levels".
    after = [word if word.istitle() and word != "I" else word.lower() for word in following]
    if pronoun[0].lower() == "her":
        return is_possessive_her(before.lower(), after)
    return is_possessive_his(after[2:] if after[:2] in (["or", "her"], ["/", "her"]) else after)


def _counterpart(word: re.Match[str], names: dict[str, str]) -> str:
    original, lower = word[0], word[0].lower()
    if original in names:
        return names[original]
    if lower == "her":
        swapped = "his" if _is_possessive(word) else "him"
    elif lower == "his":
        swapped = "her" if _is_possessive(word) else "hers"
    elif lower in _NOUN_SWAPS:
        swapped = _NOUN_SWAPS[lower]
    else:
        return original
    return swapped.upper() if original.isupper() else swapped.capitalize() if original.istitle() else swapped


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
