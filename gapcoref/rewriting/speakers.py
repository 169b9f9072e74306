"""Who "I" is in a turn or a quotation, and the edits that name them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gapcoref.data_prep.english import PREPOSITIONS, word_set
from gapcoref.data_prep.gap import TextSpan
from gapcoref.resolving.quotes import Quote
from gapcoref.rewriting.edits import Edit
from gapcoref.rewriting.entities import Entity
from gapcoref.rewriting.phrasing import Phrase, edits_for, is_plain, phrase_of
from gapcoref.rewriting.places import is_fixed
from gapcoref.rewriting.tagged_text import FINITE, NOUNS, VERBS, TaggedText, Word

_SPEAKER = word_set("i me my mine myself")
_ROLES = word_set("user assistant system customer agent caller client interviewer patient doctor")
_EXCLAMATIONS = word_set("god gosh goodness")
_TAKES_A_CLAUSE = tuple(word_set("think thought know knew guess hope believe say said mean suppose feel bet"))
_LONGEST_LABEL = 60


class Voices:
    def __init__(self, text: TaggedText, quotes: Sequence[Quote], entities: Sequence[Entity]):
        self._text, self._entities = text, entities
        self._quotes: dict[int, Quote] = {}
        """By word, the innermost."""
        for quote in quotes:
            first, last = text.word_span(TextSpan(quote.start, quote.end)) or (0, -1)
            self._quotes |= dict.fromkeys(range(first, last + 1), quote)

    def of(self, at: int) -> tuple[str, object]:
        """Equal for the words of one speaker."""
        quote = self._quotes.get(at)
        quoted = quote and (("at", quote.start) if quote.cluster is None else quote.cluster)
        return self._text.speakers[at] if self._text.speakers else "", quoted

    def are_one(self, at: int, other: int) -> bool:
        return self.of(at) == self.of(other)

    def speaker(self, at: int) -> tuple[Phrase, float] | None:
        """With the confidence that this is who says the word."""
        if not (quote := self._quotes.get(at)):
            label = " ".join(self.of(at)[0].split())
            phrase = Phrase(f"the {label.lower()}" if label.lower() in _ROLES else label)
            is_usable = is_plain(label) and len(label) <= _LONGEST_LABEL and any(map(str.isalpha, label))
            return (phrase, 1.0) if is_usable else None
        if quote.speaker is None:
            return None
        entity = Entity(quote.speaker, self._text) if quote.cluster is None else self._entities[quote.cluster]
        source = entity.for_pronoun(entity.mention_near(at), possessive=False)
        if not source or source.wording.is_plural:
            return None
        first, last = source.wording.span
        is_relative = "PRP$" in self._text.xpos[first : last + 1]
        named = None if is_relative else phrase_of(source.wording, self._text, {})
        return named and (named, min(quote.confidence, source.weakest_link))


def speaker_edits(text: TaggedText, voices: Voices) -> Iterator[tuple[Edit, ...]]:
    """A sentence's are made together, for "Ann thinks I can" would speak of two people."""
    places = (at for at, word in enumerate(text.lower) if word in _SPEAKER and _is_a_pronoun(at, text))
    for _, group in groupby(places, lambda at: (text.sentence_number(at), voices.of(at))):
        words = list(group)
        if not (speaker := voices.speaker(words[0])) or _names_itself(words[0], speaker[0], text):
            continue
        changes = [_named(at, *speaker, text) for at in words]
        edits = sorted({edit for change in changes for edit in change or ()}, key=lambda edit: edit.start)
        if all(changes):
            yield tuple(edits)


def _is_a_pronoun(at: int, text: TaggedText) -> bool:
    """Not that of "World War I", "a gold mine", "my God" or "I mean,"."""
    following, second, *_ = text.after(at)
    is_a_filler = following.lower in _EXCLAMATIONS or (following.lower == "mean" and second.is_mark)
    is_a_noun = text.lower[at] == "mine" and text.before(at)[0].tag in ("DT", "JJ", *NOUNS)
    is_a_numeral = text.lower[at] == "i" and text.before(at)[0].tag == "NNP" and following.is_mark
    return text.xpos[at].startswith("PRP") and not (is_a_filler or is_a_noun or is_a_numeral)


def _names_itself(at: int, phrase: Phrase, text: TaggedText) -> bool:
    """As in "I am Ann"."""
    name = set(phrase.text.lower().split()) - {"the"}
    for word in text.after(at):
        if word.lower == '"':
            break
        if word.lower in name and word.tag in NOUNS:
            return True
    return False


def _named(at: int, phrase: Phrase, confidence: float, text: TaggedText) -> tuple[Edit, ...] | None:
    word, before, following = text.lower[at], text.before(at), text.after(at)[0]
    if word == "myself" or is_fixed(at, text):
        return None
    is_subject = word == "i"
    if is_subject and before[0].lower in ("and", "or") and before[1].tag in (*NOUNS, "PRP"):
        # "Tom and I agree" keeps its verb; "I saw Tom and I agree" does not.
        if following.lower in ("are", "were") or not any(other.tag in (*FINITE, "VB") for other in before):
            is_subject = False
        elif following.tag == "VBP" and following.lower not in ("am", "'m") and not _is_an_object(before[1:]):
            return None
    return edits_for(
        (at, at), phrase, text, confidence, possessive=word in ("my", "mine"), to_singular=is_subject
    )


def _is_an_object(words: list[Word]) -> bool:
    """Of the noun phrase that ends these words, nearest first. "I think Tom" may begin a clause."""
    opener = next(word for word in words if word.tag not in ("DT", "PRP$", "JJ", "CD", "POS", *NOUNS))
    return opener.lower in PREPOSITIONS or (
        opener.tag in VERBS and not opener.lower.startswith(_TAKES_A_CLAUSE)
    )
