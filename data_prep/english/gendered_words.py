"""Words whose meaning includes a gender: "aunt", but not "nurse". Model-written."""

from itertools import chain

from gapcoref.data_prep.english.words import TITLE_GENDERS, word_set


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

NOUN_GENDERS = {his: "masculine" for his, _ in NOUNS} | {hers: "feminine" for _, hers in NOUNS}
ALSO_OF_WOMEN = word_set("actor waiter hero heir chairman spokesman")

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

_NOT_SWAPPED = word_set("""
    guy lad lass gal dude bloke chap fella mum mummy mommy mama mamma ma daddy papa pa grandma granny nana
    grandpa granddad grandad auntie aunty sis bro hubby housewife maid maiden mistress matron matriarch
    patriarch bachelor spinster dowager damsel ballerina diva hostess stewardess seamstress governess goddess
    priestess abbess abbot friar pope sorceress witch enchantress temptress murderess laundress shepherdess
    sculptress authoress poetess manageress proprietress benefactress headmistress masseuse masseur comedienne
    alumna marquis marquess marchioness viscount viscountess tsar tsarina czar sultan lioness tigress
    barman barmaid madman cowboy cowgirl pregnant
""")
"""They have no counterpart, or one that mostly means something else, as "host" does."""

FIRST_NAMES = frozenset(name.lower() for name in chain(*NAMES))
_GENDERED = frozenset(chain(*NOUNS, _NOT_SWAPPED, TITLE_GENDERS, FIRST_NAMES))
_ENDINGS = ("man", "boy", "girl", "lady", "maid", "mother", "father", "daughter", "master")
_SHORTEST_STEM = 4
"""So that "salesman" has a gender, and "human" and "shaman" have none."""


def has_gender(word: str) -> bool:
    """Of a noun, a title or a listed first name, in any case."""
    parts = word.lower().rstrip(".").split("-")
    return not _GENDERED.isdisjoint(parts) or parts[-1][_SHORTEST_STEM:].endswith(_ENDINGS)
