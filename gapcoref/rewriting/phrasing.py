"""Surface realisation: gives a referring expression its capital, its 's and the verbs that agree."""

from collections.abc import Mapping
from typing import NamedTuple

import regex

from gapcoref.data_prep.core.documents import Span
from gapcoref.rewriting.agreement import CONTRACTIONS, singular_verbs, spelled_out
from gapcoref.rewriting.edits import Edit
from gapcoref.rewriting.referring_expressions import ReferringExpression
from gapcoref.rewriting.tagged_text import PROPER, TaggedText

_NO_MARKUP = regex.compile(r"""(?:[\p{L}\p{M}\p{N}\u00ad]|(?<=\w)_(?=\w)|[-–.,'"‘’ʼ“”/%+#$£€;& ])+""")
_OPENS_A_BLOCK = regex.compile(r"[-+#]|\d+\.(?: |$)")
_LONGEST_CODE = 60


class Phrase(NamedTuple):
    """The text of a referring expression, as it reads in mid-sentence."""

    text: str
    is_plural: bool = False
    has_doubtful_capital: bool = False
    confidence: float = 1.0
    """The least confidence among the replacements of the pronouns inside the phrase."""


def is_plain(words: str) -> bool:
    """Tells whether words can go anywhere in Markdown or HTML prose and leave its structure alone."""
    return bool(_NO_MARKUP.fullmatch(words)) and not _OPENS_A_BLOCK.match(words)


def phrase_of(expression: ReferringExpression, text: TaggedText, nested: Mapping[int, str]) -> Phrase | None:
    """Spells an expression out on one line, with no markup but that of code, or gives None if it cannot.

    `nested` holds the replacement of each pronoun inside the expression, by its index.
    """
    first, last = expression.span
    parts = ["the "] * expression.needs_article
    for at in range(first, last + 1):
        if code := text.code.get(at):
            if at < last and text.code.get(at + 1) == code:
                continue
            word = text.text[code.start : code.end]
            if len(word) > _LONGEST_CODE or not {"\n", "|"}.isdisjoint(word):
                return None
        elif not _NO_MARKUP.fullmatch(word := text.written(at)):
            return None
        elif expression.is_list and word in ("a", "an") and text.lower[at - 1] in ("and", ","):
            word = "the"
        parts += [nested.get(at) or (at == first and expression.opening) or word, " " * text.spaces[at]]
    words = "".join(parts[:-1])
    is_doubtful = expression.has_doubtful_capital and first not in nested
    return None if _OPENS_A_BLOCK.match(words) else Phrase(words, expression.is_plural, is_doubtful)


def name_of(expression: ReferringExpression, text: TaggedText) -> str:
    """Spells a name as an index would: without markup, quotation marks or an article that is not its own."""
    first, last = expression.span
    first += text.words[first] == "the" or expression.opening == "the"
    return "".join(text.words[at] + " " * text.spaces[at] for at in range(first, last + 1)).strip('" ')


def possessive_of(phrase: Phrase, text: TaggedText) -> str | None:
    if phrase.text.endswith((*"\"'”’", "'s", "’s")):
        return None
    return phrase.text + text.apostrophe + ("" if phrase.is_plural and phrase.text.endswith("s") else "s")


def edits_for(
    span: Span, phrase: Phrase, text: TaggedText, confidence: float, *, possessive: bool, to_singular: bool
) -> tuple[Edit, ...] | None:
    """Gives the edits that put a phrase in place of a span, in order, or None if the grammar is in doubt.

    With `to_singular`, the span is a subject whose verbs do not yet agree with the phrase.
    """
    first, last = span
    opens = text.words[first][0].isupper() and (text.capitals.opens(first) or text.xpos[first] not in PROPER)
    if text.words[first] == "I":  # Its capital says nothing.
        opens = all(word.is_punctuation for word in text.before(first)) or text.words[first - 1] in '".!?:'
    verbs = singular_verbs(first, text) if to_singular else {}
    words = possessive_of(phrase, text) if possessive else phrase.text
    if verbs is None or words is None or (phrase.has_doubtful_capital and not opens):
        return None
    if opens and words.split()[0].islower() and words[0].isalpha():
        words = words[0].upper() + words[1:]
    following, *rest = text.after(last)
    if not possessive and following.lower in CONTRACTIONS and first == last:
        verb = spelled_out(following.lower, rest, plural=phrase.is_plural)
        if verb and text.offsets[last].end == text.offsets[following.at].start:
            words, last = f"{words} {verb}", following.at
            verbs.pop(last, None)
        elif following.lower != "'s" or not words[-1].isalpha() or words.endswith("s"):
            return None
    if words.endswith(".") and text.text.startswith(".", text.offsets[last].end):
        words = words[:-1]  # "Acme Corp." ends a sentence with one stop.
    if not all(text.is_prose((at, at)) for at in verbs):
        return None
    changes = {(first, last): words} | {
        (at, at): verb.capitalize() if text.words[at].istitle() else verb for at, verb in verbs.items()
    }
    return tuple(_edit(span, new, text, confidence) for span, new in sorted(changes.items()))


def _edit(span: Span, replacement: str, text: TaggedText, confidence: float) -> Edit:
    start, end = text.offsets[span[0]].start, text.offsets[span[1]].end
    written = text.text[start:end]
    is_shouted = written.isupper() and len(written) > 1 and not regex.search(r"[`<]|&\w+;", replacement)
    return Edit(start, end, written, replacement.upper() if is_shouted else replacement, confidence)
