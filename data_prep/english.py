"""What English spelling says of a word or a mention: pronouns, names and heads.

Where two rules for one thing differ, each says why. Shipped weights and thresholds were fitted with them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence
from itertools import accumulate

from gapcoref.data_prep.documents import Document, Span


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MASCULINE = frozenset({"he", "him", "his", "himself"})
FEMININE = frozenset({"she", "her", "hers", "herself"})
PLURAL = frozenset({"they", "them", "their", "theirs", "themselves", "themself"})
NEUTER = frozenset({"it", "its", "itself"})
THIRD_PERSON = MASCULINE | FEMININE | PLURAL | NEUTER
FIRST_PERSON_SINGULAR = frozenset({"i", "me", "my", "mine", "myself"})
FIRST_PERSON = FIRST_PERSON_SINGULAR | {"we", "us", "our", "ours", "ourselves"}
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

DETERMINERS = word_set(
    "the a an this that these those some any no each every either neither another both all such several many "
    "few most other one two three four five six seven eight nine ten"
)
ADVERBS = word_set(
    "not never always often also just already still ever even once only really actually probably certainly "
    "finally recently since long then now all both"
)
FUNCTION_WORDS = (
    PERSONAL
    | (ADVERBS - word_set("only long once"))
    | word_set(
        "a an the this that these those some any no each either neither another such enough "
        "about above across after against along alone among around as aside at away before behind below "
        "beside between beyond by despite down during except for forward from in into like near of off on "
        "onto out over through throughout till to together toward towards under until up upon via with "
        "within without and or but nor so yet because if unless although though while whether than "
        "who whom whose which what when where why how whatever whenever wherever "
        "is was are were be been being am has have had do does did would could should shall can may must "
        "again sometimes perhaps maybe anyway anymore here there too twice "
        "today tomorrow tonight yesterday soon instead ago "
        "something anything nothing everything someone anyone everyone somewhere anywhere everywhere "
        "quite rather almost much several goodbye 's 'll 'd"
    )
)
PREPOSITIONS = word_set("of in on at to for from with by")
RELATIVES = word_set("who whom whose which that")
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
CONJUNCTIONS = ("and", "or")
_POSSESSIVE_MARKS = word_set("'s ’s ' ’")

_OPENS_A_PHRASE = PREPOSITIONS | RELATIVES | word_set("and or , ; : (")
_AFTER_A_HEAD = (
    PREPOSITIONS
    | RELATIVES
    | word_set("without about as like near under over between against into among where when ( : ; — – --")
)

TITLE_GENDERS = dict.fromkeys(word_set("mr mister sir lord master monsieur uncle king prince"), "masculine")
TITLE_GENDERS |= dict.fromkeys(word_set("mrs ms miss lady madam madame mme aunt queen princess"), "feminine")
TITLES = TITLE_GENDERS.keys() | word_set("mx dr doctor prof professor captain colonel president senator")
_RANKS = word_set(
    "dr doctor professor president senator governor mayor judge justice minister admiral general colonel "
    "major captain lieutenant sergeant commander officer inspector detective agent bishop cardinal pope "
    "reverend saint st miss madame"
)
"""Never first names. Unlike `TITLES`, they may be part of a name, as in "General Motors"."""
_BEFORE_AN_OPENING = word_set("\" ' ( [ : ! ? . _ * # - -- — • ... …")
_WIDEST_NAME = 6

MAX_WORD_LENGTH = 32
"""The model sees this much of a word, so that an enormous one costs no more than another."""

_PLAIN_QUOTES = str.maketrans("“”„‘’ʼ", "\"\"\"'''", "\N{SOFT HYPHEN}")


def plain_form(word: str) -> str:
    """The word as the model reads it: one spelling for quotes and accents, and never blank."""
    if word.isascii() and word.isalnum():  # Most words, and each is asked for several times.
        return word[:MAX_WORD_LENGTH]
    word = unicodedata.normalize("NFC", word[: 4 * MAX_WORD_LENGTH])[:MAX_WORD_LENGTH]
    word = '"' if word in ("``", "''") else word.translate(_PLAIN_QUOTES)
    return word.encode("utf-8", "replace").decode().strip() or "_"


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
        or lower in {"the", "an", *_RANKS}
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
