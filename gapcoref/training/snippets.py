"""Snippets like GAP's, cut from unlabelled text. They hold the choices where a teacher helps most."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from e2e_coref.features import sentences_of
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.english.words import FEMININE, FUNCTION_WORDS, MASCULINE, PERSONAL, TITLES, word_set

_FEWEST_WORDS, _MOST_WORDS = 50, 130
_PRONOUNS = MASCULINE | FEMININE
_SELDOM_BEFORE_A_PERSON = word_set("the a an in at on")
_BEFORE_AN_OPENING = word_set("\" ' “ ” ‘ ’ ( [ : ! ? . - -- — ...")
_NO_NAMES = FUNCTION_WORDS | PERSONAL | TITLES


def pronoun_snippets(documents: Sequence[Document]) -> list[Document]:
    """Runs of sentences, without overlap, in which two names stand before a form of "he" or "she"."""
    return [snippet for document in documents for snippet in _snippets(document)]


def _snippets(document: Document) -> Iterator[Document]:
    names, starts = _names(document), [0, *accumulate(map(len, document.sentences))]
    pronouns = [at for at, word in enumerate(document.words) if word.lower() in _PRONOUNS]
    first = 0
    while first < len(document.sentences):
        start = starts[first]
        stop = next((at for at, end in enumerate(starts) if end - start >= _FEWEST_WORDS), len(starts) - 1)
        inside = [at for at in pronouns if start <= at < starts[stop]]
        # A snippet that opens with a pronoun has lost its antecedent.
        if (
            _FEWEST_WORDS <= starts[stop] - start <= _MOST_WORDS
            and inside
            and any(start <= at < inside[0] for at in names)
            and len({name for at, name in names.items() if start <= at < inside[-1]}) > 1
        ):
            part, _ = sentences_of(document, first, stop)
            yield replace(
                part, name=f"{document.key}@{first}", part=0, paragraph_starts=None, speaker_names=()
            )
            first = stop
        else:
            first += 1


def _names(document: Document) -> dict[int, tuple[str, ...]]:
    """By first word: each run of capitalised words that may name a person. A wrong guess costs little."""
    words, starts = document.words, set(accumulate(map(len, document.sentences), initial=0))
    openings = {at for at in range(len(words)) if at in starts or words[at - 1] in _BEFORE_AN_OPENING}
    spellings = Counter(word for at, word in enumerate(words) if at not in openings)
    names = {}
    for is_capitalised, run in groupby(range(len(words)), lambda at: words[at].istitle()):
        first, *more = run
        if not is_capitalised or words[max(0, first - 1)].lower() in _SELDOM_BEFORE_A_PERSON:
            continue
        is_sure = more or first not in openings or spellings[words[first]] > spellings[words[first].lower()]
        name = tuple(words[at] for at in (first, *more) if words[at].lower().rstrip(".") not in _NO_NAMES)
        if is_sure and name:
            names[first] = name
    return names
