"""Speakers for a model that has not learned them: those that the quotation's own sentence names."""

from bisect import bisect_left
from collections.abc import Sequence

from e2e_coref.speakers.speech import Speech
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import FUNCTION_WORDS, word_set

_SUBJECTS = word_set("i we you he she they")
_LONGEST_TAG = 30


def tagged_speaker(speech: Speech, number: int, mentions: Sequence[Span]) -> Span | None:
    """Karl, in: "No," said Karl. "No," Karl said. Karl rose and said, "No." `mentions` are in order."""
    words, (first, last) = speech.words, speech.spans[number]

    def subject(start: int, stop: int) -> Span | None:
        near = mentions[bisect_left(mentions, (start,)) : bisect_left(mentions, (stop,))]
        fitting = [
            (a, b)
            for a, b in near
            if speech.quoted[a] == speech.quoted[b] == speech.outer[number]
            and (a < b or words[a].lower() in _SUBJECTS or words[a].lower() not in FUNCTION_WORDS)
            and (a < b or words[a].lower() in _SUBJECTS or words[a][0].isupper())
            and words[b] not in ("'s", "'")
        ]
        return min(fitting, key=lambda span: (span[0], -span[1]), default=None)

    if first and words[first - 1] in ",:" and speech.sentence[first - 1] == speech.sentence[first]:
        start = first
        while (
            start > max(0, first - _LONGEST_TAG)
            and speech.sentence[start - 1] == speech.sentence[first]
            and speech.quoted[start - 1] == speech.outer[number]
        ):
            start -= 1
        if found := subject(start, first):
            return found
    comma = words[last + 1 : last + 2] == [","]
    if comma or words[last - 1] in ",?!":
        start = last + 1 + comma
        return subject(start, start + 1 + "".join(words[start : start + 1]).islower())
    return None
