"""The noun phrases that can give way to their entity's name and lose nothing by it."""

from gapcoref.rewriting.referents import Referent
from gapcoref.rewriting.tagged_text import NOUNS, PROPER, TaggedText

_MOST_WORDS = 3
_BEFORE_A_PREDICATE = (
    "is",
    "was",
    "are",
    "were",
    "be",
    "been",
    "'s",
    "as",
    "became",
    "become",
    "called",
    "named",
)


def is_replaceable_description(entity: Referent, mention: int, text: TaggedText) -> bool:
    """Tells whether a mention is a bare definite description, such as "the company".

    In "the troubled company" and "Acme is the company", the description says something that a name would
    lose.
    """
    first, last = text.capitals.without_possessive(entity.spans[mention])
    return (
        text.lower[first] in ("the", "this", "that", "these", "those")
        and 0 < last - first < _MOST_WORDS
        and all(text.xpos[at] in ("NN", "NNS") for at in range(first + 1, last + 1))
        and _stands_apart(entity, mention, text)
    )


def is_short_name(entity: Referent, mention: int, text: TaggedText) -> bool:
    """Tells whether a mention is part of a name that the text gives in full elsewhere."""
    first, last = text.capitals.without_possessive(entity.spans[mention])
    own, fullest = entity.expression(mention, False), entity.expression(entity.fullest(mention), False)
    return (
        own is not None
        and fullest is not None
        and own.span == (first, last)
        and all(text.xpos[at] in PROPER for at in range(first, last + 1))
        and entity.content(own) < entity.content(fullest)
        and text.before(first)[0].tag not in (*NOUNS, "DT", "JJ")
        and _stands_apart(entity, mention, text)
    )


def _stands_apart(entity: Referent, mention: int, text: TaggedText) -> bool:
    """Tells whether a mention is neither a predicate, nor part of a longer phrase, nor in apposition."""
    first, last = entity.spans[mention]
    before = next(word for word in text.before(first) if word.tag != "RB")
    after = text.after(last)
    neighbours = (entity.spans[at] for at in (mention - 1, mention + 1) if 0 <= at < len(entity.spans))
    is_restricted = after[0].lower in ("of", "who", "which", "called", "named") or after[0].tag == "WDT"
    is_an_apposition = (
        after[0].lower in (",", "(", ":") and after[1].tag in PROPER and after[2].tag in (",", *PROPER)
    )
    return (
        (text.xpos[last] == "POS" or before.lower not in _BEFORE_A_PREDICATE)
        and (text.xpos[last] == "POS" or after[0].tag not in NOUNS)
        and not (is_restricted or is_an_apposition)
        and all(end < first - 2 or start > last + 2 for start, end in neighbours)
    )
