"""The closed word classes of English, and the spelling of a word that the model reads."""

import unicodedata


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MASCULINE = frozenset({"he", "him", "his", "himself"})
FEMININE = frozenset({"she", "her", "hers", "herself"})
PLURAL = frozenset({"they", "them", "their", "theirs", "themselves", "themself"})
NEUTER = frozenset({"it", "its", "itself"})
THIRD_PERSON = MASCULINE | FEMININE | PLURAL | NEUTER
FIRST_PERSON_SINGULAR = frozenset({"i", "me", "my", "mine", "myself"})
FIRST_PERSON = FIRST_PERSON_SINGULAR | {"we", "us", "our", "ours", "ourselves"}
SECOND_PERSON = frozenset({"you", "your", "yours", "yourself", "yourselves", "thou", "thee", "thy", "thine"})
PERSONAL = FIRST_PERSON | SECOND_PERSON | THIRD_PERSON

_FORMS = {
    ("he", "she"): "they xe ze zie ey fae ve",
    ("him", "her"): "them xem xim zem em ver",
    ("his", "her"): "their xyr xir zir hir eir faer vis",
    ("his", "hers"): "theirs xyrs xirs zirs hirs eirs faers",
    ("himself", "herself"): "themselves themself xemself xyrself zirself hirself emself faerself verself",
}
GENDERED_FORMS = {word: forms for forms, words in _FORMS.items() for word in words.split()}
NEOPRONOUNS = frozenset(word for word in GENDERED_FORMS if not word.startswith("the"))

DETERMINERS = word_set(
    "the a an this that these those some any no each every either neither another both all such several many "
    "few most other one two three four five six seven eight nine ten"
)
ADVERBS = word_set(
    "not never always often also just already still ever even once only really actually probably certainly "
    "finally recently since long then now all both"
)
FUNCTION_WORDS = (
    PERSONAL
    | (ADVERBS - word_set("only long once"))
    | word_set(
        "a an the this that these those some any no each either neither another such enough "
        "about above across after against along alone among around as aside at away before behind below "
        "beside between beyond by despite down during except for forward from in into like near of off on "
        "onto out over through throughout till to together toward towards under until up upon via with "
        "within without and or but nor so yet because if unless although though while whether than "
        "who whom whose which what when where why how whatever whenever wherever "
        "is was are were be been being am has have had do does did would could should shall can may must "
        "again sometimes perhaps maybe anyway anymore here there too twice "
        "today tomorrow tonight yesterday soon instead ago "
        "something anything nothing everything someone anyone everyone somewhere anywhere everywhere "
        "quite rather almost much several goodbye 's 'll 'd"
    )
)
PREPOSITIONS = word_set("of in on at to for from with by")
RELATIVES = word_set("who whom whose which that")
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
CONJUNCTIONS = ("and", "or")


TITLE_GENDERS = dict.fromkeys(
    word_set("mr mister sir lord master monsieur herr signor uncle king prince"), "masculine"
)
TITLE_GENDERS |= dict.fromkeys(
    word_set("mrs ms miss lady madam madame mme mlle mademoiselle frau signora aunt queen princess"),
    "feminine",
)
TITLES = TITLE_GENDERS.keys() | word_set("mx dr doctor prof professor captain colonel president senator")

MAX_WORD_LENGTH = 32
"""The model sees this much of a word, so that an enormous one costs no more than another."""

_PLAIN_QUOTES = str.maketrans("“”„‘’ʼ", "\"\"\"'''", "\N{SOFT HYPHEN}")


def plain_form(word: str) -> str:
    """The word as the model reads it: one spelling for quotes and accents, and never blank."""
    if word.isascii() and word.isalnum():  # Most words, and each is asked for several times.
        return word[:MAX_WORD_LENGTH]
    word = unicodedata.normalize("NFC", word[: 4 * MAX_WORD_LENGTH])[:MAX_WORD_LENGTH]
    word = '"' if word in ("``", "''") else word.translate(_PLAIN_QUOTES)
    return word.encode("utf-8", "replace").decode().strip() or "_"
