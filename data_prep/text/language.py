"""Tells a text that is not English, by Google's Compact Language Detector 2."""

from collections.abc import Iterable

import pycld2
import regex

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.english.words import FUNCTION_WORDS

_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{M}'’]+")
_ENGLISH = ("en", "sco")
"""The detector takes dialect for Scots."""
_LEAST_ENGLISH_PERCENT = 20
"""An English letter that quotes a longer French one is still resolved."""
_ENGLISH_FUNCTION_WORDS = 1 / 3
"""The detector is sure that "her solicitude" is Galician, but other languages share few function words."""


def foreign_language(document: Document) -> str | None:
    """The name of the text's language, if that is surely not English."""
    words = [word.lower() for word in document.words if any(map(str.isalpha, word))]
    if sum(word in FUNCTION_WORDS for word in words) > _ENGLISH_FUNCTION_WORDS * len(words):
        return None
    language = _foreign(document.words, may_guess=False)
    # Names alone would make "Oluwaseun Adebayo met Chukwuemeka. He smiled." Yoruba.
    others = (word for word in document.words if not word.istitle() or word.lower() in FUNCTION_WORDS)
    return language if language and _foreign(others, may_guess=True) else None


def _foreign(words: Iterable[str], *, may_guess: bool) -> str | None:
    letters = _NOT_A_LETTER.sub(" ", " ".join(words))
    is_reliable, _, languages = pycld2.detect(letters, isPlainText=True, bestEffort=may_guess)
    english = sum(percent for _, code, percent, _ in languages if code in _ENGLISH)
    name, code, *_ = languages[0]
    is_foreign = (is_reliable or may_guess) and code != "un" and english < _LEAST_ENGLISH_PERCENT
    return str(name).partition("_")[0].title() if is_foreign else None
