"""Subject-verb agreement: the verbs that must change when a noun replaces a subject pronoun."""

import re
from collections.abc import Sequence

from gapcoref.data_prep.english.words import word_set
from gapcoref.rewriting.tagged_text import FINITE, TaggedText, TaggedWord

CONTRACTIONS = word_set("'s 'd 'll 're 've 'm")
_SINGULAR = {"am": "is", "'m": "is", "are": "is", "'re": "is", "have": "has", "'ve": "has", "were": "was"}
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
    predicate, is_speaker = text.parents[subject], text.lower[subject] == "i"
    needs_several = not _NEEDS_SEVERAL.isdisjoint(word.lower for word in text.after(subject)[:6])
    if text.relations[subject] != "nsubj" or (
        not is_speaker and (needs_several or text.xpos[predicate] == "NNS")
    ):
        return None
    clauses = [predicate, *(own for own in text.children(predicate, "conj") if text.subject(own) == subject)]
    verbs = [min([own, *text.children(own, "aux", "aux:pass", "cop")]) for own in clauses]
    # A verb that the parser hangs elsewhere may be the subject's too: "they try to sing and dance".
    others = (word for word in text.after(subject) if word.at not in verbs and text.xpos[word.at - 1] == "CC")
    if (
        text.xpos[verbs[0]] not in FINITE
        or text.lower[verbs[0]] == "ai"
        or any(
            word.tag == "VBP" or (word.tag == "VB" and text.xpos[verbs[0]] == "VBP" and verbs[0] == predicate)
            for word in others
        )
    ):
        return None
    marked = (at for at in verbs if text.xpos[at] == "VBP" or (text.lower[at] == "were" and not is_speaker))
    return {at: _singular(text.lower[at]) for at in marked}


def _singular(verb: str) -> str:
    if verb in _SINGULAR:
        return _SINGULAR[verb]
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search(r"(?:[sxz]|[cs]h|[^o]o)$", verb) else "s")
