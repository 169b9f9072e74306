"""Subject-verb agreement: the verbs that must change when a noun replaces a subject pronoun."""

import re
from collections.abc import Sequence

from gapcoref.data_prep.english.words import word_set
from gapcoref.rewriting.tagged_text import FINITE, VERBS, TaggedText, TaggedWord

CONTRACTIONS = word_set("'s 'd 'll 're 've 'm")
_SINGULAR = {"am": "is", "'m": "is", "are": "is", "'re": "is", "have": "has", "'ve": "has", "were": "was"}
_INVERTED = word_set("am are was were have had do did")
_NEEDS_SEVERAL = word_set("each other another together both all")
_ONLY_AFTER_HAS = word_set("been got gotten had become")
_SAME_AS_ITS_PARTICIPLE = word_set("put come become run cut let set read hit quit hurt shut")


def spelled_out(contraction: str, after: Sequence[TaggedWord], *, plural: bool) -> str | None:
    """Gives the verb that a contraction stands for, or None if that is in doubt."""
    verb, following, *_ = (word for word in after if word.tag != "RB")
    match contraction:
        case "'ll":
            return "will"
        case "'re" | "'m":
            return "are" if plural else "is"
        case "'ve":
            return "have" if plural else "has"
        case "'d" if verb.lower == "better" or verb.lower in _ONLY_AFTER_HAS - _SAME_AS_ITS_PARTICIPLE:
            return "had"
        case "'d" if verb.lower not in _SAME_AS_ITS_PARTICIPLE:
            is_bare = verb.tag == "VB" or verb.lower in ("be", "have", "like", "rather")
            return "would" if is_bare else "had" if verb.tag in ("VBN", "VBD") else None
        case "'s" if verb.lower in _ONLY_AFTER_HAS:
            return "has"
        case "'s" if verb.tag in ("VBN", "VBD") or verb.lower in _SAME_AS_ITS_PARTICIPLE:
            has_an_object = following.tag in ("DT", "PRP$", "PRP") and verb.lower not in ("called", "named")
            is_passive = following.lower == "by" or verb.lower == "called"
            return "is" if is_passive else "has" if has_an_object else None
        case "'s":
            return "is"
    return None


def singular_verbs(subject: int, text: TaggedText) -> dict[int, str] | None:
    """Gives the new form of each verb, by its index, for when "they" or "I" becomes one name.

    The result is None if the subject's verbs cannot all be found.
    """
    before, after = text.before(subject), text.after(subject)
    is_speaker = text.lower[subject] == "i"
    if not is_speaker and not _NEEDS_SEVERAL.isdisjoint(word.lower for word in after[:6]):
        return None
    rest = [word for word in after if word.tag != "RB"]
    auxiliary = before[before[0].lower == "n't"]
    is_inverted = after[0].lower not in CONTRACTIONS and _is_inverted(auxiliary, after, rest[0])
    verb = auxiliary if is_inverted else rest[0]
    if verb.tag not in FINITE or verb.lower == "ai":
        return None
    if not is_speaker and verb.lower in ("are", "'re", "were") and _has_a_plural_predicate(rest[1:]):
        return None
    verbs, is_plain = [verb], True
    for at, word in enumerate(rest[1:], 1):
        if rest[at - 1].tag not in ("CC", ",") and text.lower[word.at - 1] != "then":
            is_plain &= word.tag not in VERBS
        elif _is_marked(word) and is_plain:
            verbs.append(word)
        elif _is_marked(word) or (
            verb.tag == "VBP" and word.tag in ("VB", "NN") and rest[at - 1].tag == "CC"
        ):
            return None  # This may be one more of the subject's verbs: "they try to sing and dance".
    # "If I were" is as good of a name.
    return {
        w.at: _singular(w.lower) for w in verbs if _is_marked(w) and not (is_speaker and w.lower == "were")
    }


def _is_marked(verb: TaggedWord) -> bool:
    """Tells whether a verb is inflected for a subject other than the third person singular."""
    return (verb.tag == "VBP" or verb.lower in _SINGULAR) and verb.tag != "VB"


def _is_inverted(auxiliary: TaggedWord, after: list[TaggedWord], following: TaggedWord) -> bool:
    if auxiliary.lower not in _INVERTED and auxiliary.tag != "MD":
        return False
    return following.tag not in FINITE or any(word.lower == "?" for word in after)


def _has_a_plural_predicate(words: list[TaggedWord]) -> bool:
    return (
        next(word for word in words if word.tag not in ("DT", "JJ", "JJS", "PRP$", "CD", "NN")).tag == "NNS"
    )


def _singular(verb: str) -> str:
    if verb in _SINGULAR:
        return _SINGULAR[verb]
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search(r"(?:[sxz]|[cs]h|[^o]o)$", verb) else "s")
