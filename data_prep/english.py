"""What English spelling says of a word or a mention: pronouns, names and heads."""

import unicodedata
from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from gapcoref.data_prep.documents import Document, Span

MASCULINE = frozenset({"he", "him", "his", "himself"})
FEMININE = frozenset({"she", "her", "hers", "herself"})
PLURAL = frozenset({"they", "them", "their", "theirs", "themselves", "themself"})
NEUTER = frozenset({"it", "its", "itself"})
THIRD_PERSON = MASCULINE | FEMININE | PLURAL | NEUTER
FIRST_PERSON = frozenset({"i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves"})
SECOND_PERSON = frozenset({"you", "your", "yours", "yourself", "yourselves", "thou", "thee", "thy", "thine"})
PERSONAL = FIRST_PERSON | SECOND_PERSON | THIRD_PERSON


_FORMS = {
    ("he", "she"): "they xe ze zie ey fae ve",
    ("him", "her"): "them xem xim zem em ver",
    ("his", "her"): "their xyr xir zir hir eir faer vis",
    ("his", "hers"): "theirs xyrs xirs zirs hirs eirs faers",
    ("himself", "herself"): "themselves themself xemself xyrself zirself hirself emself faerself verself",
}
GENDERED_FORMS = {word: forms for forms, words in _FORMS.items() for word in words.split()}
NEOPRONOUNS = frozenset(word for word in GENDERED_FORMS if not word.startswith("the"))

MAX_WORD_LENGTH = 32
"""The model sees this much of a word, so that an enormous one costs no more than another."""

_PLAIN_QUOTES = str.maketrans("“”„‘’ʼ", "\"\"\"'''", "\N{SOFT HYPHEN}")


def plain_form(word: str) -> str:
    """The word as the model reads it: one spelling for quotes and accents, and never blank."""
    word = unicodedata.normalize("NFC", word[: 4 * MAX_WORD_LENGTH])[:MAX_WORD_LENGTH]
    word = '"' if word in ("``", "''") else word.translate(_PLAIN_QUOTES)
    return word.encode("utf-8", "replace").decode().strip() or "_"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


TITLE_GENDERS = dict.fromkeys(word_set("mr mister sir lord master monsieur uncle king prince"), "masculine")
TITLE_GENDERS |= dict.fromkeys(word_set("mrs ms miss lady madam madame mme aunt queen princess"), "feminine")
_TITLES = TITLE_GENDERS.keys() | word_set("mx dr doctor prof professor captain colonel president senator")
DETERMINERS = word_set(
    "the a an this that these those some any no each every either neither another both all such several many "
    "few most other one two three four five six seven eight nine ten"
)
_NEVER_NAMES = (
    PERSONAL
    | DETERMINERS
    | word_set("who what which there here someone somebody anyone anybody everyone everybody nobody")
)
_JOINERS = word_set("of and for the de la le du da di del van von der bin al & -")
_ENDS_A_MODIFIER = word_set(
    "a an of and or in on at to for from with by who whom whose which that , ; : ( 's '"
)
_BEFORE_AN_OPENING = word_set("\" ' ( [ : ! ? . _ * # - -- — • ... …")
_MOST_MODIFIERS = 3


class Name(NamedTuple):
    """In lower case, so that two mentions of one name are equal."""

    title: str
    words: tuple[str, ...]


class NameFinder:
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
        return span[0], span[1] - (span[0] < span[1] and self.words[span[1]].lower() in ("'s", "'"))

    def name(self, span: Span) -> Name | None:
        """The name in "Mr. Li's", "poor Emma" or "Emma, who left"; None for "Emma's father"."""
        first, last = self.without_possessive(span)
        last = self._before_aside(first, last)
        start = None
        for index in range(last, first - 1, -1):
            if self._is_name_word(index):
                start = index
            elif not (self.words[index].isdigit() or (start and self.words[index] in _JOINERS)):
                break
        if start is None or start - first > _MOST_MODIFIERS:
            return None
        if not _ENDS_A_MODIFIER.isdisjoint(word.lower() for word in self.words[first:start]):
            return None
        words = [word.lower().rstrip(".") for word in self.words[start : last + 1]]
        rest = tuple(word for word in words if word not in _TITLES)
        return Name(" ".join(word for word in words if word in _TITLES), rest) if rest else None

    def _before_aside(self, first: int, last: int) -> int:
        words = self.words[first : last + 1]
        is_list = any(words[at - first] == "and" and self._is_name_word(at + 1) for at in range(first, last))
        marks = ("(",) if is_list else (",", "(", "who")
        return first + next((at for at, word in enumerate(words) if at and word in marks), len(words)) - 1

    def _is_name_word(self, index: int) -> bool:
        word = self.words[index]
        lower = word.lower()
        if word == lower or (lower in _NEVER_NAMES and word != "US"):
            return False
        return not self.opens(index) or lower in _TITLES or self.capital_evidence(index) >= 0
