"""Rewrites a GAP row with the genders exchanged: pronouns, gendered nouns and titles, and first names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from data_prep.gap import GapExample, TextSpan
from eval.gendered_words import NAMES, NOUNS

SWAPPED = "-swapped"
"""What a swapped row adds to its ID."""

_WORD = re.compile(r"[^\W\d_]+(?:\*+[^\W\d_]*)*")  # GAP writes an asterisk for each letter outside ASCII.
_NO_NOUN_FOLLOWS = re.compile(
    r"""\s*(?:$|[.,;:!?)\]]|''|["”](?!\w)|--|(?:a|an|the|this|that|these|those|some|any|his|her|their|and|or|but
    |to|of|in|on|at|for|with|without|from|by|about|as|into|onto|over|after|before|during|until|since|through
    |against|because|if|when|while|where|why|how|what|who|whether|so|up|down|out|off|away|again|too|there|here
    |not|is|was|he|she|it|they|I|we|you)\b(?!-))""",
    re.VERBOSE,
)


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
        first = _WORD.match(example.text_of(span))
        if not first or not first[0].istitle() or len(first[0]) < 2 or first[0] in _NAME_SWAPS:
            continue
        name = first[0]
        is_noun = name.lower() in words or name.lower() in _NOUN_SWAPS or name in ("The", "An", "Dr")
        before = re.findall(rf"\b([A-Z]\w*)\.? {re.escape(name)}\b", example.text)
        is_surname = any(_may_precede_surname(word, example.text, name) for word in before)
        if not is_noun and not is_surname and name not in stand_ins:
            stand_ins[name] = next(spare, name)
    return stand_ins


def _may_precede_surname(word: str, text: str, name: str) -> bool:
    """False for a word that only has its capital from beginning a sentence, or that ends one."""
    if word in _NAME_SWAPS or word in ("Mr", "Mrs", "Ms", "Dr") or len(word) == 1:
        return True
    return bool(re.search(rf"[^.!?\s] {word} {re.escape(name)}\b", text))


def _counterpart(word: re.Match[str], names: dict[str, str]) -> str:
    original, lower = word[0], word[0].lower()
    if original in names:
        return names[original]
    stands_alone = _NO_NOUN_FOLLOWS.match(word.string, word.end()) is not None
    if lower == "her":
        swapped = "him" if stands_alone else "his"
    elif lower == "his":
        swapped = "hers" if stands_alone else "her"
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
