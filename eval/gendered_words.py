"""Masculine and feminine counterparts, for the gender-swap test. The lists are model-written."""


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
