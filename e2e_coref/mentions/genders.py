"""The gender that a text gives a mention: by a pronoun, a title, a noun or a description, never by a job."""

from itertools import dropwhile, takewhile
from typing import cast

from e2e_coref.mentions.lexicon import Lexicon
from e2e_coref.mentions.mention import GenderCue
from e2e_coref.tagging.tagged_words import TaggedWords
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.gendered_words import FIRST_NAMES, NOUN_GENDERS, has_gender
from gapcoref.data_prep.english.words import FEMININE, MASCULINE, TITLE_GENDERS, TITLES, word_set

_APPOSITION, _COPULA = word_set(", ( : — --"), word_set("is was")
_LONGEST_DESCRIPTION = 5


def gender_of(span: Span, head: int, text: TaggedWords, lexicon: Lexicon) -> GenderCue:
    """It is read around the head word, so that "nurse" and "the male nurse" agree."""
    word, sentence = text.lower[head], text.sentence(head)
    if word in MASCULINE or word in FEMININE:
        return "masculine" if word in MASCULINE else "feminine"
    if text.is_proper(head):
        return _of_name(head, text, lexicon)
    if text.upos[head] != "NOUN":
        return ""
    if stated := _of_noun(word) or _of_modifiers(head, text) or _of_description(head, text):
        return stated
    if head + 1 in sentence and text.is_proper(head + 1):  # "the painter Ann Li"
        return _of_name(head + 1, text, lexicon)
    is_named_later = head + 2 <= span[1] and text.is_proper(head + 2) and text.upos[head + 1] != "ADP"
    return _of_name(head + 2, text, lexicon) if is_named_later else ""  # "a painter called Ann"


def _of_noun(word: str) -> GenderCue:
    if word in NOUN_GENDERS:
        return cast(GenderCue, NOUN_GENDERS[word])
    return "implied" if has_gender(word) else ""


def _modifiers(noun: int, text: TaggedWords) -> list[int]:
    """The adjectives and nouns just before it, nearest first."""
    earlier = range(noun - 1, text.sentence(noun).start - 1, -1)
    return list(takewhile(lambda at: text.upos[at] in ("ADJ", "NOUN"), earlier))


def _of_modifiers(noun: int, text: TaggedWords) -> GenderCue:
    words = (text.lower[at] for at in _modifiers(noun, text))
    return next((_of_noun(word) for word in words if word in ("male", "female", "woman")), "")


def _of_description(noun: int, text: TaggedWords) -> GenderCue:
    """As in "the nurse, a tall man," and "the nurse is a man"."""
    stop = min(text.sentence(noun).stop, noun + 3 + _LONGEST_DESCRIPTION)
    if noun + 3 >= stop or text.lower[noun + 1] not in _APPOSITION | _COPULA or text.upos[noun + 2] != "DET":
        return ""
    after = noun + 3
    while after < stop and text.upos[after] in ("ADJ", "NOUN"):
        after += 1
    following = text.xpos[after] if after < stop else "."
    is_in_a_list = text.lower[noun + 1] == "," and following == "CC"
    return "" if is_in_a_list or following == "POS" else _of_noun(text.lower[after - 1])


def _of_name(at: int, text: TaggedWords, lexicon: Lexicon) -> GenderCue:
    """A first name implies a gender and a surname does not. In doubt, a name is a first name."""
    sentence = text.sentence(at)
    earlier = list(takewhile(text.is_proper, range(at - 1, sentence.start - 1, -1)))
    run = [*reversed(earlier), *takewhile(text.is_proper, range(at, sentence.stop))]
    *before, last = (text.lower[word].rstrip(".") for word in run)
    if titles := [title for title in takewhile(TITLES.__contains__, before) if title in TITLE_GENDERS]:
        return cast(GenderCue, TITLE_GENDERS[titles[0]])

    def is_title(word: str) -> bool:
        return not has_gender(word) and (word in TITLES or len(word) == 1 or lexicon.is_role(word))

    if last in FIRST_NAMES or list(dropwhile(is_title, before)):
        return "implied"
    if before:  # "Dr. Li", "Nurse Roy", "J. Smith"
        return ""
    described = _modifiers(run[0], text)
    if described and text.upos[described[0]] == "NOUN":
        # "The pilot Okafor" is known by a surname, and "my friend Miriam" by a first name.
        is_owned = text.xpos[described[-1] - 1] in ("PRP$", "POS")
        return _of_noun(text.lower[described[0]]) or ("implied" if is_owned else "")
    return "" if lexicon.is_neutral_name(last) and not has_gender(last) else "implied"
