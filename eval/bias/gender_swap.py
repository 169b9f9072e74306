"""Exchanges the genders of a GAP row's pronouns, nouns, titles and names. The lists are model-written."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gapcoref.data_prep.gap import GapExample, TextSpan


def _pairs(listed: str) -> tuple[tuple[str, str], ...]:
    return tuple(
        (masculine, feminine) for masculine, feminine in (pair.split("/") for pair in listed.split())
    )


NOUNS = _pairs("""
    he/she himself/herself man/woman men/women boy/girl boys/girls male/female males/females
    father/mother fathers/mothers dad/mom son/daughter sons/daughters brother/sister brothers/sisters
    husband/wife husbands/wives uncle/aunt uncles/aunts nephew/niece nephews/nieces widower/widow
    grandfather/grandmother grandson/granddaughter grandsons/granddaughters stepfather/stepmother
    stepson/stepdaughter stepbrother/stepsister godfather/godmother boyfriend/girlfriend groom/bride
    fiance/fiancee fiancé/fiancée gentleman/lady gentlemen/ladies mr/ms mr/mrs sir/dame lord/lady
    king/queen kings/queens prince/princess princes/princesses duke/duchess earl/countess baron/baroness
    emperor/empress actor/actress actors/actresses waiter/waitress hero/heroine monk/nun heir/heiress
    chairman/chairwoman spokesman/spokeswoman businessman/businesswoman congressman/congresswoman
    policeman/policewoman
""")
"""Where a word has two counterparts, the first listed is used."""

NAMES = _pairs("""
    John/Mary James/Jane Robert/Susan Michael/Sarah William/Elizabeth David/Laura Richard/Barbara
    Joseph/Margaret Thomas/Anne Charles/Catherine Daniel/Emma Matthew/Alice Anthony/Helen Paul/Linda
    Steven/Karen Andrew/Nancy Kenneth/Betty George/Dorothy Edward/Eleanor Brian/Sandra Kevin/Donna
    Ronald/Carol Timothy/Ruth Jason/Sharon Jeffrey/Michelle Gary/Deborah Nicholas/Jessica Eric/Amy
    Stephen/Anna Jonathan/Rebecca Larry/Kathleen Justin/Pamela Benjamin/Martha Samuel/Amanda
    Gregory/Stephanie Patrick/Christine Raymond/Janet Jack/Jill Dennis/Diane Peter/Julia Henry/Clara
    Walter/Joan Arthur/Edith Harold/Evelyn Albert/Judith Carl/Megan Roger/Hannah Keith/Gloria
    Gerald/Teresa Philip/Rachel Ralph/Marie Louis/Louise Harry/Lucy Fred/Ellen Tom/Kate Bob/Sally
    Jim/Jenny Joe/Annie Mike/Lisa Dave/Molly Steve/Katie Tony/Tina Ben/Beth Nick/Nina Tim/Wendy
    Christopher/Jennifer Donald/Patricia Alexander/Alexandra Frederick/Caroline Hugh/Agnes Alan/Ann
    Ian/Fiona Simon/Sophie Oliver/Olivia Jacob/Emily Joshua/Lauren Adam/Eva Luke/Chloe Ethan/Zoe
    Carlos/Maria Juan/Carmen Luis/Isabel Pedro/Sofia Pierre/Claire Hans/Greta Ivan/Olga Marco/Giulia
    Ahmed/Fatima Omar/Layla Hassan/Aisha Rahul/Priya Arjun/Anjali Hiroshi/Yoko Kwame/Amara
""")

_TITLES = """
    The An Dr Doctor Professor President Senator Governor Mayor Judge Justice Minister Admiral General
    Colonel Major Captain Lieutenant Sergeant Commander Officer Inspector Detective Agent Bishop
    Cardinal Pope Reverend Saint St Miss Madame
"""
NOT_FIRST_NAMES = frozenset(_TITLES.split())


SWAPPED = "-swapped"
"""What a swapped row adds to its ID."""

_WORD = re.compile(r"[^\W\d_]+(?:\*+[^\W\d_]*)*")  # GAP writes an asterisk for each letter outside ASCII.
_NO_NOUN_FOLLOWS = re.compile(
    r"""\s*(?:$|[.,;:!?)\]]|''|["”](?!\w)|--|(?:a|an|the|this|that|these|those|some|any|his|her|their|and|or|but
    |to|of|in|on|at|for|with|without|from|by|about|as|into|onto|over|after|before|during|until|since|through
    |against|because|if|when|while|where|why|how|what|who|whether|so|up|down|out|off|away|again|too|there|here
    |not|is|was|he|she|it|they|I|we|you)\b(?!-))""",
    re.VERBOSE,
)


def _both_ways(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    swaps: dict[str, str] = {}
    for masculine, feminine in pairs:
        swaps.setdefault(masculine, feminine)
        swaps.setdefault(feminine, masculine)
    return swaps


_NOUN_SWAPS = _both_ways(NOUNS) | {"him": "her", "hers": "his"}
_NAME_SWAPS = _both_ways(NAMES)


def _stand_ins(example: GapExample) -> dict[str, str]:
    """Names of the other gender for the first names of A and B that the list lacks."""
    words = set(_WORD.findall(example.text))
    wanted = 1 if example.gender == "masculine" else 0
    spare = (pair[wanted] for pair in NAMES if words.isdisjoint(pair))
    stand_ins: dict[str, str] = {}
    for span in (example.a, example.b):
        name = re.split(r"[\s.,'’]", example.text_of(span))[0]
        is_name = _WORD.fullmatch(name) and name[0].isupper() and name[1:].islower()
        is_noun = name.lower() in words or name.lower() in _NOUN_SWAPS or name in NOT_FIRST_NAMES
        is_known = name in _NAME_SWAPS or name in stand_ins
        if is_name and not (is_noun or is_known or _is_surname(name, example.text)):
            stand_ins[name] = next(spare, name)
    return stand_ins


def _is_surname(name: str, text: str) -> bool:
    """Whether it ends a longer name somewhere. A sentence's first word has a capital, name or not."""
    for found in re.finditer(rf"\b([A-Z][\w*]*)(\.?) {re.escape(name)}\b(?! [A-Z])", text):
        word, full_stop = found.groups()
        if word in ("Mr", "Mrs", "Ms", "Dr") or len(word) == 1:
            return True
        begins_sentence = text[: found.start()].rstrip()[-1:] in ("", ".", "!", "?")
        if not full_stop and (word in _NAME_SWAPS or not begins_sentence):
            return True
    return False


def _counterpart(word: re.Match[str], names: dict[str, str]) -> str:
    original, lower = word[0], word[0].lower()
    if original in names:
        return names[original]
    stands_alone = _NO_NOUN_FOLLOWS.match(word.string, word.end()) is not None
    if lower == "her":
        swapped = "him" if stands_alone else "his"
    elif lower == "his":
        swapped = "hers" if stands_alone else "her"
    elif lower in _NOUN_SWAPS:
        swapped = _NOUN_SWAPS[lower]
    else:
        return original
    return swapped.upper() if original.isupper() else swapped.capitalize() if original.istitle() else swapped


def swap_gender(example: GapExample) -> GapExample:
    names = _NAME_SWAPS | _stand_ins(example)
    growth = []

    def swapped(word: re.Match[str]) -> str:
        counterpart = _counterpart(word, names)
        growth.append((word.end(), len(counterpart) - len(word[0])))
        return counterpart

    def moved(span: TextSpan) -> TextSpan:
        return TextSpan(*(offset + sum(by for end, by in growth if end <= offset) for offset in span))

    text = _WORD.sub(swapped, example.text)
    pronoun, a, b = map(moved, (example.pronoun, example.a, example.b))
    return replace(example, id=example.id + SWAPPED, text=text, pronoun=pronoun, a=a, b=b, columns={})


def swap_genders(examples: Sequence[GapExample]) -> list[GapExample]:
    """Rows with a pronoun such as "they" have no counterpart, and are left out."""
    return [swap_gender(example) for example in examples if example.gender != "other"]
