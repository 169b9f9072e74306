"""A mention's syntactic position: whether other words can stand there, and in which case."""

from typing import Literal

from gapcoref.data_prep.core.documents import Span
from gapcoref.data_prep.english.possessives import is_possessive_her
from gapcoref.data_prep.english.words import FEMININE, GENDERED_FORMS, MASCULINE, word_set
from gapcoref.rewriting.referents import Referent
from gapcoref.rewriting.tagged_text import FINITE, NOUNS, PROPER, QUOTATION_MARKS, TaggedText

Case = Literal["plain", "possessive"]

_POSSESSIVE = word_set("his hers its my mine") | {w for w, (he, _) in GENDERED_FORMS.items() if he == "his"}
_TWO_COMPLEMENTS = word_set(
    " ".join(
        f"{verb} {verb}s {verb}es {verb.removesuffix('e')}ed {verb.removesuffix('e')}ing"
        for verb in word_set(
            "advise allow appoint ask assign award believe bill brand bring build buy call cause charge "
            "christen consider convince cook cost crown declare deem deny do drive earn elect fax feed fetch "
            "find fine forgive give grant guarantee hand help judge keep label leave lend loan make name "
            "nickname nominate offer order owe pass pay persuade pour prescribe proclaim promise pronounce "
            "prove quote read refuse render save sell send serve show sing spare teach tell text think throw "
            "treat turn vote wish write email mail"
        )
    )
    + " brought built bought denied denies did done drove driven fed found forgave forgiven gave given get "
    "gets getting got kept labelled left lent let lets letting made paid sang sent set shown sold taught "
    "thought threw thrown told won wrote written"
)
"""After these verbs "her" and a noun have two readings, as in "named her chair". A parser gives only one."""
_LONGEST_DESCRIPTION = 3


def case_at(at: int, text: TaggedText, entity: Referent) -> Case | None:
    """Gives the case of a pronoun, or None if it is in doubt."""
    word, before, owned = text.lower[at], text.before(at)[0].lower, text.parents[at]
    if word not in ("her", "hir", "zir", "faer"):
        return "possessive" if word in _POSSESSIVE else "plain"
    if word != "her":  # The tagger read it as a form of "they".
        return (
            "possessive"
            if is_possessive_her(before, text.lower[at + 1 : text.sentence(at).stop])
            else "plain"
        )
    owns, following = text.xpos[at] == "PRP$", text.after(at)[0]
    if owns != (text.relations[at] in ("nmod:poss", "det")):
        return None
    if not owns:
        return None if following.tag in NOUNS and text.relations[following.at] != "obl:unmarked" else "plain"
    # An object of her own verb would be "herself".
    is_sure = text.subject(text.parents[owned]) in entity.heads or text.relations[owned] != "obj"
    is_doubtful = before in _TWO_COMPLEMENTS and not (is_sure or following.lower == "own")
    return None if is_doubtful or text.relations[owned] == "obl:unmarked" else "possessive"


def is_fixed(at: int, text: TaggedText) -> bool:
    """Tells whether only a pronoun will do at this index, whatever it refers to."""
    (before, earlier, *_), (after, later, *_), word = text.before(at), text.after(at), text.lower[at]
    pair = {word, *(other.lower for side, other in ((before, earlier), (after, later)) if side.lower == "or")}
    verb, comma = text.before(at)[before.lower == "n't" :][:2]
    is_a_tag_question = verb.tag in FINITE and text.upos[verb.at] == "AUX" and comma.is_punctuation
    return (
        not text.is_prose((at, at))
        or _is_a_name_or_quoted(at, text)
        or text.relations[at] in ("expl", "dislocated", "reparandum")
        or bool(pair & MASCULINE and pair & FEMININE)
        or (after.lower in ("all", "both", "each", "two", "three") and word in ("it", "them"))
        or after.lower in ("who", "whom", "self")
        or (after.lower == "own" and before.tag == "IN" and text.relations[after.at] != "amod")
        or (is_a_tag_question and (later if after.lower == "not" else after).lower in ("?", ".", ",", ""))
        or (word == "it" and _is_idiomatic(at, text))
    )


def _is_a_name_or_quoted(at: int, text: TaggedText) -> bool:
    """Tells whether a pronoun is part of a name, as in "Let It Be", or is quoted as a word."""
    word, around = text.words[at], text.words[max(0, at - 2) : at + 3]
    is_shouted = word.isupper() and not any(map(str.islower, around[2 * text.capitals.opens(at) :]))
    has_a_capital = text.has_own_capital(at) and word != "I" and not is_shouted
    before, following = text.words[at - 1], "".join(text.words[at + 1 : at + 2])
    is_a_run_on = word.istitle() and not (before.isalpha() and (before.istitle() or following.istitle()))
    is_quoted = text.before(at)[0].lower == text.after(at)[0].lower in QUOTATION_MARKS
    return (has_a_capital and not is_a_run_on) or is_quoted


def _is_idiomatic(at: int, text: TaggedText) -> bool:
    """Tells whether "it" has a light verb or no predicate: "do it", "call it a day", "it's like--"."""
    verb = text.parents[at]
    complements = text.children(verb, "xcomp", "obj")
    if text.relations[at] == "nsubj":
        return text.upos[verb] in ("ADP", "SCONJ", "INTJ") or text.lower[verb] in ("'s", "like")
    if any(text.xpos[own] == "NN" and text.lower[at + 1] in ("a", "an") for own in complements if own > at):
        return text.relations[at] in ("obj", "iobj") and not text.lower[verb].startswith(("giv", "gav"))
    is_light = text.lower[verb] in word_set("worth do does did doing done make makes made making")
    return is_light and verb == at - 1 and complements in ([], [at])


def is_tied(at: int, entity: Referent, text: TaggedText) -> bool:
    """Tells whether a pronoun is so close to another mention of its entity that it must stay a pronoun."""
    parent, mention = text.parents[at], entity.mention_near(at)
    if text.xpos[at] == "PRP$":  # "This contract in its entirety."
        return entity.spans[mention][1] == at - 2 and text.lower[at - 1] == "in"
    if text.relations[at] != "nsubj" and text.subject(parent) in entity.heads:
        return True  # "The job brings with it a car."
    if parent != at and parent in entity.heads and text.children(parent, "cop"):
        return True  # "He is the mayor."
    others = entity.mentions[max(0, mention - 1) : mention + 3]
    return any(
        _is_dislocated(own.span, text)
        for own in others
        if own.kind != "pronoun" and own.head in text.sentence(at)
    )


def _is_dislocated(span: Span, text: TaggedText) -> bool:
    """Tells whether a mention stands outside its sentence's clause, as in "That shed, it leaks"."""
    before, after = text.before(span[0]), text.after(span[1])
    if all(word.is_punctuation or word.tag in ("CC", "UH", "RB") for word in before):
        return (after[0].is_punctuation and after[1].tag == "PRP") or after[0].tag == "PRP"
    return before[0].is_punctuation and all(word.is_punctuation for word in after)


def is_description(entity: Referent, mention: int, text: TaggedText) -> bool:
    """Tells whether a mention is a bare description, such as "the company", which a name can replace."""
    first, last = text.capitals.without_possessive(entity.spans[mention])
    return (
        text.lower[first] in ("the", "this", "that", "these", "those")
        and 0 < last - first < _LONGEST_DESCRIPTION
        and all(text.xpos[at] in ("NN", "NNS") for at in range(first + 1, last + 1))
        and _stands_apart(entity, mention, text)
    )


def is_short_name(entity: Referent, mention: int, text: TaggedText) -> bool:
    """Tells whether a mention is part of a name that the text gives in full elsewhere."""
    first, last = text.capitals.without_possessive(entity.spans[mention])
    return (
        entity.fullest(mention) != mention
        and all(text.xpos[at] in PROPER for at in range(first, last + 1))
        and entity.content(mention) < entity.content(entity.fullest(mention))
        and _stands_apart(entity, mention, text)
    )


def _stands_apart(entity: Referent, mention: int, text: TaggedText) -> bool:
    """Tells whether a mention is a whole argument: no predicate, apposition or part of a longer phrase."""
    (first, last), head = entity.spans[mention], entity.mentions[mention].head
    neighbours = (entity.spans[at] for at in (mention - 1, mention + 1) if 0 <= at < len(entity.spans))
    modifiers = text.children(head, "cop", "appos", "acl", "acl:relcl", "flat", "compound", "amod", "det")
    return (
        text.relations[head] in ("nsubj", "obj", "iobj", "obl", "nmod", "nmod:poss", "conj")
        and all(first <= at <= last for at in modifiers)
        and text.before(first)[0].lower != "as"
        and text.after(last)[0].lower != "of"
        and all(end < first - 2 or start > last + 2 for start, end in neighbours)
    )
