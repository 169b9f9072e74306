"""Tags for a model that has no tagger, guessed from spelling and the words around."""

from collections.abc import Container, Iterable

from gapcoref.data_prep import english
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import NameFinder
from gapcoref.data_prep.possessives import is_possessive_her, is_possessive_his
from gapcoref.data_prep.tags import Number, Tags

_CLOSED = (
    dict.fromkeys(english.FUNCTION_WORDS, "IN")
    | dict.fromkeys(english.ADVERBS, "RB")
    | dict.fromkeys(english.DETERMINERS, "DT")
    | dict.fromkeys(english.PERSONAL, "PRP")
    | {
        word: tag
        for tag, words in {
            "PRP$": "my our your its their",
            "CC": "and or but nor",
            "CD": "one two three four five six seven eight nine ten",
            "WP": "who whom whose which what whoever whatever",
            "WRB": "when where why how",
            "TO": "to",
            "RB": "n't",
            "MD": "will would can could shall should may might must 'll 'd ca wo",
            "VBZ": "is has does",
            "VBP": "am are have do 'm 're 've",
            "VBD": "was were had did",
            "VBN": "been got gotten done gone seen known taken given made said told found begun brought "
            "built chosen driven eaten fallen forgotten grown heard held kept met paid sent shown "
            "sold won bought",
            "POS": "'s",
        }.items()
        for word in words.split()
    }
)
_SUBJECTS = english.word_set("i he she we they")
_ENDS_A_NOUN_GROUP = (
    "IN",
    "TO",
    "CC",
    "WP",
    "WRB",
    "PRP",
    "DT",
    "MD",
    "VBZ",
    "VBP",
    "VBD",
    "VBN",
    "VBG",
    ":",
)
_CLASSES = {"NN": "NOUN", "NNS": "NOUN", "NNP": "PROPN"}
_NUMBERS: dict[str, Number] = {"NN": "singular", "NNP": "singular", "NNS": "plural"}


def guess_tags(
    names: NameFinder, mentions: Iterable[Span], common_words: frozenset[str], code: Container[int]
) -> Tags:
    """A word that nothing gives away is NN. There are no entity types."""
    lower, xpos = [word.lower() for word in names.words], list[str]()
    spans = list(mentions)
    inside = {first + 1 for first, last in spans if first < last}
    for at in range(len(lower)):
        xpos.append(_guess(at, names, lower, xpos, common_words, inside))
    heads = {span: _head(span, xpos) for span in spans}
    for first, last in heads:
        # The OntoNotes scheme lets a verb stand for its event: "Prices rose. It hurt."
        follows_a_subject = not names.opens(first) and xpos[first - 1] in (*_NUMBERS, "PRP", "RB", "MD", "TO")
        has_an_object = names.opens(first) and (
            first + 1 in code or xpos[first + 1 : first + 2] in (["DT"], ["PRP$"])
        )
        if first == last and xpos[first] in _NUMBERS:
            is_verb = has_an_object or (follows_a_subject and xpos[first] != "NNP")
            xpos[first] = "VB" if is_verb else xpos[first]
    upos = tuple(_CLASSES.get(tag, "VERB" if tag.startswith("VB") else "X") for tag in xpos)
    return Tags(upos, tuple(xpos), tuple(_NUMBERS.get(tag, "") for tag in xpos), heads)


def _guess(
    at: int, names: NameFinder, lower: list[str], earlier: list[str], common: frozenset[str], inside: set[int]
) -> str:
    word, before, after = lower[at], lower[at - 1] if at else "", lower[at + 1 : at + 13]
    previous = earlier[-1] if at and not names.opens(at) else ""
    if word in ("her", "his"):
        owns = is_possessive_her(before, after) if word == "her" else is_possessive_his(after)
        return "PRP$" if owns else "PRP"
    if word in _CLOSED and names.words[at] not in ("US", "IT", "WHO", "May", "Will"):
        return "VBZ" if word == "'s" and previous == "PRP" else _CLOSED[word]
    if not word[0].isalnum():
        return {",": ",", "-": "HYPH", "'": "POS", "&": "NNP"}.get(word, ":")
    if word[0].isdigit():
        return "CD"
    if word != names.words[at]:
        following = "".join(names.words[at + 1 : at + 2])
        leads_a_phrase = following.islower() and following not in _CLOSED and at + 1 in inside
        is_ordinary = names.words[at] in common and (leads_a_phrase or english.is_plural([word]))
        evidence = names.capital_evidence(at)
        if not (names.opens(at) and (evidence < 0 or (evidence == 0 and is_ordinary))):
            return "NNP"
    is_an_adverb = word.endswith(("wise", "less", "wards")) or (word.endswith("ly") and previous != "PRP$")
    if is_an_adverb and previous not in ("DT", "NNP") and len(word) > 6:
        return "RB"
    if previous not in ("DT", "PRP$", "POS", "HYPH", "") and len(word) > 4:
        if word.endswith("ed") and not word.endswith("eed"):
            return "VBN" if previous in ("VBZ", "VBP", "VBD", "MD") else "VBD"
        if word.endswith("ing") and not word.endswith("thing"):
            return "VBG"
    if before in _SUBJECTS or (previous == "MD" and before != "'d"):
        return "VB"  # Its tense is not known.
    return "NNS" if english.is_plural([word]) else "NN"


def _head(span: Span, xpos: list[str]) -> int:
    first, last = span
    last -= first < last and xpos[last] == "POS"
    for at in range(first + 1, last + 1):
        is_an_aside = xpos[at] == "," and (at == last or not xpos[at - 1] == xpos[at + 1] == "NN")
        is_a_word = "HYPH" not in xpos[at - 1 : at + 2]
        if is_an_aside or (xpos[at] in _ENDS_A_NOUN_GROUP and is_a_word and xpos[at - 1] in _NUMBERS):
            return at - 1
    return last - (first < last and xpos[last] == "CD")
