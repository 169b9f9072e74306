"""The parts of a mention: whether it is a noun phrase that refers, and where its noun or name ends."""

from typing import NamedTuple

from e2e_coref.mentions.mention import TaggedMention
from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.words import DETERMINERS, FUNCTION_WORDS, PERSONAL, word_set
from gapcoref.rewriting.tagged_text import FINITE, NOUNS, PROPER, QUOTATION_MARKS, VERBS, TaggedText

_MOST_WITH_A_MODIFIER = 7
_GREETINGS = word_set("hi hey yo hello hiya dear thanks sorry ok okay oh yes yeah")
"""A tagger takes these for part of the name in "hi daniel", so they are listed."""
_QUANTIFIERS = word_set("many few several most other such more less fewer much enough certain various")
"""Adjectives that quantify. The tags tell the determiners and pronouns that do."""
_AMOUNTS = word_set(
    "lot lots couple number percent half third quarter majority minority plenty rest bunch handful dozens "
    "hundreds thousands millions kind kinds sort sorts type types none one ones others"
)
"""These nouns only count or classify the noun that follows "of"."""
_NAMING = ("called", "named", "nicknamed", "dubbed", "titled", "entitled", "known as", "the name of")
_JOINED_TO_A_NAME = ("DT", "PRP$", "POS", "HYPH", "CC")
_WITHIN_A_MODIFIER = (*NOUNS, "IN", "DT", "JJ", "JJR", "JJS", "CD", "POS", "PRP$", "HYPH", "CC")


class NounPhrase(NamedTuple):
    """A mention's core, from `first` to `end`, which can stand alone, and its modifiers up to `last`."""

    first: int
    head: int
    end: int
    last: int
    is_name: bool
    is_list: bool = False


def noun_phrase_of(
    mention: TaggedMention, text: TaggedText, *, entity_type: str, one_person: bool
) -> NounPhrase | None:
    """Finds the core of a mention. Gives None for a verb, a quantified phrase, a reciprocal and the like.

    `entity_type` is the mention's type as its entity's pronouns correct it, or "" if it is in doubt.
    """
    first, last = span = _trimmed(mention.span, text)
    if first > last or _is_quantified(span, text) or _is_part_of_a_phrase(mention, span, text):
        return None
    head = mention.head
    if not first <= head <= last:
        head = next((at for at in range(first, last + 1) if text.xpos[at] in NOUNS), first)
    if entity_type != "person" and _is_title(span, text) and "'s" not in text.words[first:last]:
        return NounPhrase(first, head, last, last, is_name=True, is_list=_is_list(head, last, text))
    is_a_clause = any(text.relations[at] in ("cop", "mark") for at in range(first, head))
    is_a_clause |= (
        text.xpos[first] in ("VB", "VBG") and first < head and text.xpos[first + 1] in ("DT", "PRP$")
    )
    is_a_noun = text.xpos[head] in NOUNS and (text.upos[head] != "PRON" or head in text.code)
    if is_a_clause or not is_a_noun or not {*FINITE, "PRP", "."}.isdisjoint(text.xpos[first:head]):
        return None
    end = _end_of_group(head, last, text)
    if text.lower[end] in _AMOUNTS and not text.has_own_capital(end):
        return None
    if end < last and text.xpos[end + 1] == "DT" and not one_person:
        return None  # Two phrases were taken for one: "sent [Daniel the contract]".
    if _is_list(end, last, text):
        if one_person or not _is_simple(range(end + 1, last + 1), text, also=","):
            return None
        return NounPhrase(first, head, last, last, text.xpos[head] in PROPER, is_list=True)
    if entity_type == "person" and "CC" in text.xpos[head:end]:  # "Tom & Mary" are not one person.
        return None if one_person else NounPhrase(first, head, end, last, is_name=True, is_list=True)
    if name := _name_within(first, head, end, last, text, person=entity_type == "person"):
        return NounPhrase(name[0], name[0], name[1], name[1], is_name=True)
    is_name = text.xpos[end] in PROPER or (text.xpos[head] in PROPER and not text.words[end].islower())
    return NounPhrase(first, head, end, last, is_name)


def end_with_modifier(phrase: NounPhrase, text: TaggedText) -> int:
    """Gives a phrase's last word if it keeps a short prepositional phrase, as "the Duke of York" does."""
    first, _, end, last, is_name, _ = phrase
    if end == last or text.xpos[end + 1] not in ("IN", "TO") or (is_name and text.lower[end + 1] != "of"):
        return end
    stop = next((at for at in range(end + 1, last + 1) if not _is_simple(range(at, at + 1), text)), last + 1)
    if is_name:
        is_part = (
            text.has_own_capital(at) or text.lower[at] in ("of", "the", "and") for at in range(end + 1, stop)
        )
        return stop - 1 if all(is_part) and text.has_own_capital(stop - 1) else end
    is_whole = stop > last or text.lower[stop] in (",", "(", "--", "—")
    fits = stop - first <= _MOST_WITH_A_MODIFIER and text.xpos[stop - 1] in (*NOUNS, "CD")
    return stop - 1 if fits and is_whole else end


def _trimmed(mention: Span, text: TaggedText) -> Span:
    """Drops a greeting, a final 's, and punctuation at the edges of a mention."""

    def is_punctuation(at: int) -> bool:
        return at not in text.code and not any(map(str.isalnum, text.words[at]))

    first, last = text.capitals.without_possessive(mention)
    while first <= last and (
        is_punctuation(first) or text.xpos[first] in ("UH", "CC") or _is_greeting(first, text)
    ):
        if text.words[first] in "$£€#@":
            return first, first - 1
        first += 1
    while last > first and is_punctuation(last) and (text.spaces[last - 1] or text.words[last] not in "+#%"):
        last -= 1
    has_a_dot = text.text.endswith((" .", "\n."), 0, text.offsets[min(first, last)].start)  # As ".NET" has.
    return first - (has_a_dot and first > 0), last


def _is_greeting(at: int, text: TaggedText) -> bool:
    return text.lower[at] in _GREETINGS and not text.has_own_capital(at) and text.spaces[at]


def _is_quantified(span: Span, text: TaggedText) -> bool:
    first, last = span
    if text.has_own_capital(first) and not text.words[first].isupper():
        return False
    word, tag, second = text.lower[first], text.xpos[first], text.lower[min(last, first + 1)]
    return (
        word in _QUANTIFIERS
        or (word == "a" and second in ("few", "little", "dozen", "hundred", "thousand", "million"))
        or (tag in ("DT", "WDT", "WP") and word not in ("the", "a", "an", "this", "that", "these", "those"))
        # "About 300 people", "only children".
        or (tag in ("RB", "IN", "PDT") and text.spaces[first] and not _is_title(span, text))
    )


def _is_part_of_a_phrase(mention: TaggedMention, span: Span, text: TaggedText) -> bool:
    """Tells whether a name lacks some words: "U.S." of "U.S. policy", or "Eat" of "Eat, Pray, Love"."""
    if text.relations[mention.head] == "compound" and text.pairs["the", text.words[span[0]]]:
        return True
    mark, word, *_ = text.after(span[1])
    runs_on = mark.lower in (",", "&") and word.at >= 0 and text.has_own_capital(word.at)
    is_in_a_list = runs_on and text.relations[word.at] in ("conj", "flat", "list", "parataxis")
    return is_in_a_list and mention.type != "person" and span[0] <= text.parents[word.at] <= span[1]


def _is_title(span: Span, text: TaggedText) -> bool:
    """Tells whether words are in title case, and so one name whatever their tags: "Gone with the Wind"."""
    first, last = span
    words = text.words[first : last + 1]
    return (
        first < last
        and not words[0].islower()
        and text.has_own_capital(last)
        and all(
            word[0].isupper() or word in FUNCTION_WORDS or word in ("-", "n't", ",", "&", ":")
            for word in words
        )
        and not (words[0].lower() in PERSONAL and text.capitals.opens(first))
        and (text.xpos[first] in (*PROPER, "DT", *VERBS) or text.has_own_capital(first))
    )


def _end_of_group(head: int, last: int, text: TaggedText) -> int:
    """Gives the last of the nouns and numbers that run on from the head, as in "Ann Li" and "Route 66"."""
    end = head
    while end < last:
        is_a_particle = text.xpos[end] in PROPER and text.lower[end + 1] == "&" and end + 1 < last
        is_joined = not text.spaces[end] and text.lower[end + 1] in "-/." and end + 1 < last
        if (
            end + 4 <= last
            and text.words[end + 1 : end + 4 : 2] == ['"', '"']
            and text.xpos[end + 4] in PROPER
        ):
            end += 4  # A nickname stands within the name.
        elif is_a_particle or (is_joined and not text.spaces[end + 1]):
            end += 2
        elif text.xpos[end + 1] in (*NOUNS, "CD") or (text.words[end + 1] in "+#" and not text.spaces[end]):
            end += 1
        else:
            break
    # In "the book Ann wrote", the second noun belongs to the clause.
    opens_a_clause = end < last and text.xpos[end + 1] in FINITE and text.xpos[head] not in PROPER
    return head if opens_a_clause else end


def _is_list(end: int, last: int, text: TaggedText) -> bool:
    rest = text.lower[end + 1 : last + 1]
    if text.xpos[end] in PROPER and _is_title((end, last), text):
        return "and" in rest and "of" not in rest[: rest.index("and")]
    if rest[:1] == [","] and rest[1:2] not in (["who"], ["which"]):
        is_an_apposition = text.xpos[end] in PROPER and text.xpos[end + 2] not in (*PROPER, "CC")
        return not is_an_apposition and "and" in rest and _is_simple(range(end + 1, last + 1), text, also=",")
    return rest[:1] in (["and"], ["or"])


def _is_simple(words: range, text: TaggedText, *, also: str = "") -> bool:
    return all(
        (text.xpos[at] in _WITHIN_A_MODIFIER or text.lower[at] in ("to", also))
        and text.lower[at] not in ("that", "or", "but")
        for at in words
    )


def _name_within(
    first: int, head: int, end: int, last: int, text: TaggedText, *, person: bool
) -> Span | None:
    """Finds the name inside a description: "a cat called Pepper", "my neighbour, Ivo" or "poor Emma"."""

    def name_at(start: int) -> Span | None:
        start += text.lower[start] in QUOTATION_MARKS and start < last
        stop = next((at for at in range(start, last + 1) if text.lower[at] in ',("'), last + 1) - 1
        if start < stop and _is_title((start, stop), text):
            return start, stop
        is_a_name = text.xpos[start] in PROPER or text.has_own_capital(start)
        return (start, _end_of_group(start, last, text)) if is_a_name else None

    if text.xpos[head] not in PROPER:
        for at in range(end + 1, min(last, end + 5)):
            if " ".join(text.lower[end + 1 : at + 1]).endswith(_NAMING):
                return name_at(at + 1)
        if end + 1 < last and text.lower[end + 1] == "," and (name := name_at(end + 2)):
            return name if name[1] == last or text.lower[name[1] + 1] == "," else None
    start = end + 1
    while start > first and text.xpos[start - 1] in PROPER:
        start -= 1
    # "The river Thames" and "the young Republic" need their articles, and "Mary &" describes nobody.
    follows_a_description = first < start <= end and text.xpos[start - 1] not in _JOINED_TO_A_NAME
    is_an_apposition = text.xpos[start - 1] == "NN" and text.words[start - 1].islower()
    is_alone = text.lower[first] not in DETERMINERS and "POS" not in text.xpos[first:start]
    if person and follows_a_description and text.number[end] != "plural":
        return (start, end) if is_an_apposition or (is_alone and text.xpos[first] != "PRP$") else None
    return None
