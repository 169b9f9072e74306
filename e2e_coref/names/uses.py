"""Where a document uses each name, and what stands around it. No network but the tagger is needed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from e2e_coref.mentions.mention import Name
from e2e_coref.mentions.names import PARTICLES, name_of
from e2e_coref.speakers.speech import UNQUOTED, Speech
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import FEMININE, MASCULINE

_WORDS_TO_A_PRONOUN = 25
_SCENE_WORDS = 300


@dataclass
class Uses:
    """Of one name."""

    spans: list[Span] = field(default_factory=list)
    sentences: set[tuple[int, int]] = field(default_factory=set)
    """Each with the quotation, as "Emma," said Harriet is two sentences in effect."""
    scenes: set[int] = field(default_factory=set)
    narrated: set[int] = field(default_factory=set)
    """The paragraphs that have it outside quotations."""
    called: set[int] = field(default_factory=set)
    """The paragraphs in which a quotation calls someone by it."""
    quoted: int = 0
    pronouns: Counter[bool] = field(default_factory=Counter)
    """By whether it is feminine: the "he" or "she" that follows with no other name between."""


def uses_of_names(speech: Speech, is_proper: Sequence[bool]) -> dict[Name, Uses]:
    words, found = speech.words, defaultdict[Name, Uses](Uses)
    runs = list(_runs(speech, is_proper))
    for (first, last), (following, _) in zip(runs, [*runs[1:], (len(words), 0)], strict=False):
        uses = found[name_of(words[first : last + 1])]
        quotation, paragraph = int(speech.quoted[first]), int(speech.paragraph[first])
        uses.spans.append((first, last))
        uses.sentences.add((int(speech.sentence[first]), quotation))
        uses.scenes.add(first // _SCENE_WORDS)
        if quotation == UNQUOTED:
            uses.narrated.add(paragraph)
        else:
            uses.quoted += 1
            before, after = words[first - 1], "".join(words[last + 1 : last + 2])
            if (not before.isalpha() or before.lower() == "dear") and not any(map(str.isalpha, after)):
                uses.called.add(paragraph)
        later = map(str.lower, words[last + 1 : min(following, last + _WORDS_TO_A_PRONOUN)])
        if pronoun := next((word for word in later if word in MASCULINE or word in FEMININE), None):
            uses.pronouns[pronoun in FEMININE] += 1
    return dict(found)


def _runs(speech: Speech, is_proper: Sequence[bool]) -> Iterator[Span]:
    """Proper nouns in a row, with any "de" or "van" between them."""
    words, sentence = speech.words, speech.sentence.tolist()
    parts = (at for at, word in enumerate(words) if is_proper[at] or word in PARTICLES)
    for _, run in groupby(enumerate(parts), lambda pair: (pair[1] - pair[0], sentence[pair[1]])):
        if proper := [at for _, at in run if is_proper[at]]:
            yield proper[0], proper[-1]
