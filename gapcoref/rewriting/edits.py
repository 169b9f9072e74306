"""Which pronouns are replaced, and by what."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import (
    FEMININE,
    FIRST_PERSON,
    MASCULINE,
    PLURAL,
    SECOND_PERSON,
    THIRD_PERSON,
    NameFinder,
    is_plural,
    word_set,
)
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.gap import TextSpan
from gapcoref.data_prep.possessives import is_possessive_her
from gapcoref.resolving.mentions import Cluster, Mention, is_verb
from gapcoref.resolving.passages import Passage
from gapcoref.rewriting.grammar import spelled_out
from gapcoref.rewriting.protected import is_joined, protected_stretches
from gapcoref.rewriting.wording import core_of, first_word_within_a_sentence

_REPLACED = frozenset(word for word in THIRD_PERSON if "sel" not in word)
_POSSESSIVE = word_set("his hers its their theirs")
_CLITICS = word_set("'s 'd 'll 're 've")
_DEEPEST_NESTING = 3


@dataclass(frozen=True, slots=True)
class Edit:
    """The code points `start:end` of the text, which are `text`, become `replacement`."""

    start: int
    end: int
    text: str
    replacement: str
    confidence: float

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class _Link(NamedTuple):
    main: Span
    confidence: float


def find_edits(
    passage: Passage, clusters: Sequence[Cluster], common_words: frozenset[str], threshold: float
) -> tuple[Edit, ...]:
    if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
        raise InputError(f"threshold must be from 0 to 1, not {threshold!r}")
    rewriter = _Rewriter(passage, clusters, common_words, threshold)
    return tuple(filter(None, map(rewriter.edit, sorted(rewriter.links))))


def edited(text: str, edits: Sequence[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with those of the ordered edits that lie in it."""
    end = len(text) if end is None else end
    first, stop = (bisect_left(edits, offset, key=lambda edit: edit.start) for offset in (start, end))
    parts = []
    for edit in edits[first:stop]:
        parts += [text[start : edit.start], edit.replacement]
        start = edit.end
    return "".join([*parts, text[start:end]])


def _chain_confidences(cluster: Cluster) -> Iterator[tuple[Mention, float]]:
    """A pronoun is no surer than the weakest link between it and a fuller mention."""
    fuller = next(index for index, mention in enumerate(cluster) if mention.kind != "pronoun")
    for index in range(fuller):
        yield cluster[index], min(mention.confidence for mention in cluster.mentions[index + 1 : fuller + 1])
    weakest = 1.0
    for mention in cluster.mentions[fuller:]:
        weakest = min(weakest, mention.confidence) if mention.kind == "pronoun" else 1.0
        yield mention, weakest


class _Rewriter:
    def __init__(
        self, passage: Passage, clusters: Sequence[Cluster], common_words: frozenset[str], threshold: float
    ):
        self._text, self._tokenised, self._common_words = passage.text, passage.tokenised, common_words
        document = passage.tokenised.document
        self._names = NameFinder(document)
        self._words = [word.lower() for word in self._names.words]
        self._sentence_ends = list(accumulate(map(len, document.sentences)))
        self._apostrophe = "’" if self._text.count("’") > self._text.count("'") else "'"
        self._protected = bytearray(len(self._text))
        for start, end in protected_stretches(self._text):
            self._protected[start:end] = b"\1" * (end - start)
        self.links: dict[int, _Link] = {}
        """By the pronoun's word."""
        for cluster in clusters:
            main = self._span(cluster.main)
            if cluster.main.kind == "pronoun" or is_verb(main, self._names):
                continue
            spans = {mention: self._span(mention) for mention in cluster}
            within_a_mention = {word for a, b in spans.values() if a < b for word in range(a, b + 1)}
            for mention, confidence in _chain_confidences(cluster):
                word, last = spans[mention]
                stands_alone = word == last and word not in within_a_mention
                if stands_alone and confidence >= threshold and self._is_replaceable(word):
                    self.links[word] = _Link(main, confidence)

    def edit(self, word: int, depth: int = 0) -> Edit | None:
        main, confidence = self.links[word]
        pronoun, after = self._words[word], self._rest_of_sentence(word)
        before = self._words[word - 1] if word else ""
        possessive = pronoun in _POSSESSIVE or (pronoun == "her" and is_possessive_her(before, after))
        core = core_of(main, self._names, possessive=possessive, plural=pronoun in PLURAL)
        if core is None or depth > _DEEPEST_NESTING or self._changes_speaker(core, word):
            return None
        head_words = takewhile("of".__ne__, self._words[core[0] : core[1] + 1])
        if pronoun in MASCULINE | FEMININE and "and" in head_words:
            return None  # "He" is at most one of "Mr. and Mrs. Smith".
        phrase = self._phrase(core, pronoun, depth)
        start, end = self._tokenised.offsets[word]
        opens_a_sentence = not depth and self._text[start].isupper() and self._names.opens(word)
        if opens_a_sentence and phrase.split()[0].islower():
            phrase = phrase[0].upper() + phrase[1:]
        plural = pronoun in PLURAL and is_plural(self._words[core[0] : core[1] + 1])
        if possessive:
            phrase += self._apostrophe + ("" if plural and phrase.endswith("s") else "s")
        elif after and after[0] in _CLITICS and (verb := spelled_out(after[0], after[1:], plural=plural)):
            phrase, end = f"{phrase} {verb}", self._tokenised.offsets[word + 1].end
        written = self._text[start:end]
        return Edit(start, end, written, phrase.upper() if written.isupper() else phrase, confidence)

    def _span(self, mention: Mention) -> Span:
        span = self._tokenised.word_span(TextSpan(mention.start, mention.end))
        assert span is not None
        return span

    def _rest_of_sentence(self, word: int) -> list[str]:
        return self._words[word + 1 : self._sentence_ends[bisect_right(self._sentence_ends, word)]]

    def _is_replaceable(self, word: int) -> bool:
        start, end = self._tokenised.offsets[word]
        if self._words[word] not in _REPLACED or self._protected[start] or is_joined(self._text, start, end):
            return False
        around = self._names.words[max(0, word - 2) : word + 3]
        if self._names.words[word] == "IT" and any(map(str.islower, around)):
            return False
        either = {self._words[word], *(self._words[at] for at in self._across_or(word))}
        return either.isdisjoint(MASCULINE) or either.isdisjoint(FEMININE)

    def _across_or(self, word: int) -> list[int]:
        """The other half of "he or she"."""
        steps = (step for step in (-1, 1) if 0 <= word + 2 * step < len(self._words))
        return [word + 2 * step for step in steps if self._words[word + step] == "or"]

    def _changes_speaker(self, core: Span, word: int) -> bool:
        """One speaker's "my dog" is not another's."""
        speakers, words = self._tokenised.document.speakers, self._words[core[0] : core[1] + 1]
        is_relative = not (FIRST_PERSON | SECOND_PERSON).isdisjoint(words)
        return is_relative and speakers is not None and speakers[core[0]] != speakers[word]

    def _phrase(self, core: Span, pronoun: str, depth: int) -> str:
        """The core as it reads in mid-sentence, on one line, with its own pronouns replaced too."""
        start, end = self._tokenised.text_span(core)
        if self._protected[start] and self._text[start - 1 : start] == "`" == self._text[end : end + 1]:
            start, end = start - 1, end + 1
        nested = (self.edit(word, depth + 1) for word in range(core[0], core[1] + 1) if word in self.links)
        edits = [edit for edit in nested if edit and edit.end <= end]
        phrase = " ".join(edited(self._text, edits, start, end).split())
        first = self._names.words[core[0]]
        is_a_person = core[0] == core[1] and (pronoun in MASCULINE or pronoun in FEMININE)
        changed = first_word_within_a_sentence(core, self._names, common=first in self._common_words)
        if changed and not is_a_person and phrase.startswith(first) and core[0] not in self.links:
            return changed + phrase[len(first) :]
        return phrase
