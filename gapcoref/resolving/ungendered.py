"""Singular "they" and neopronouns, which the model has hardly met: it reads them as "he" and as "she"."""

from collections.abc import Iterator
from dataclasses import replace

from data_prep.tokenising import TokenisedText

_FORMS = {
    ("he", "she"): "they xe ze zie ey fae ve",
    ("him", "her"): "them xem xim zem em ver",
    ("his", "her"): "their xyr xir zir hir eir faer vis",
    ("his", "hers"): "theirs xyrs xirs zirs hirs eirs faers",
    ("himself", "herself"): "themselves themself xemself xyrself zirself hirself emself faerself verself",
}
GENDERED_FORMS = {word: forms for forms, words in _FORMS.items() for word in words.split()}
NEOPRONOUNS = frozenset(word for word in GENDERED_FORMS if not word.startswith("the"))


def gendered_readings(text: TokenisedText, pronoun: int) -> Iterator[TokenisedText]:
    """The text with each gender in place of the pronoun at this word; for a neopronoun, of them all."""
    words = text.document.words
    swapped = [pronoun]
    if words[pronoun].lower() in NEOPRONOUNS:
        swapped = [index for index, word in enumerate(words) if word.lower() in NEOPRONOUNS]
    for gender in (0, 1):
        changed = list(words)
        for index in swapped:
            form = GENDERED_FORMS[words[index].lower()][gender]
            changed[index] = form if words[index].islower() else form.capitalize()
        stream = iter(changed)
        sentences = tuple(tuple(next(stream) for _ in sentence) for sentence in text.document.sentences)
        yield replace(text, document=replace(text.document, sentences=sentences))
