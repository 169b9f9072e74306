"""A text as rewriting's grammar sees it: words with their POS tags and relations, sentence by sentence."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from gapcoref.data_prep.core.documents import Span, spaces_after
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.english.phrases import Capitals
from gapcoref.data_prep.text.blocks import Layout
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.rewriting.annotations import Annotations
from gapcoref.rewriting.protected import is_joined, protected_spans

NOUNS = ("NN", "NNS", "NNP", "NNPS")
PROPER = ("NNP", "NNPS")
FINITE = ("VBZ", "VBP", "VBD", "MD")
VERBS = (*FINITE, "VB", "VBN", "VBG")
QUOTATION_MARKS = ('"', "'")


class TaggedWord(NamedTuple):
    """A word's index, its lower-case form and its Penn Treebank tag."""

    at: int
    lower: str
    tag: str

    @property
    def is_punctuation(self) -> bool:
        """Tells whether the word is punctuation. The blank beyond a sentence's edge counts as such."""
        return not any(map(str.isalnum, self.lower))


_EDGE = [TaggedWord(-1, "", "")] * 5


class TaggedText:
    """The words of a text with their offsets, POS tags and markup. A word is known by its index."""

    def __init__(self, text: str, tokenised: TokenisedText, layout: Layout, annotations: Annotations):
        document = tokenised.document
        self.text, self.offsets, self.speakers = text, tokenised.offsets, document.speakers
        self.capitals, self.common_words = Capitals(document), annotations.common_words
        self.words, self.spaces = self.capitals.words, spaces_after(document)
        self.lower = [word.lower() for word in self.words]
        self.word_span, self.counts = tokenised.word_span, Counter(self.words)
        self.code: dict[int, TextSpan] = {}
        """For each word of inline code, the offsets of all of that code with its delimiters."""
        for code in layout.code:
            first, last = self.word_span(code) or (0, -1)
            self.code |= dict.fromkeys(range(first, last + 1), code)
        tags = annotations.tags
        self.upos, self.number, self.relations = tags.upos, tags.number, tags.relations
        self.parents = [at if parent < 0 else parent for at, parent in enumerate(tags.parents)]
        """A root is its own parent. The parser may make a cycle, so no walk through these is unbounded."""
        self._children = defaultdict(list)
        for at, parent in enumerate(tags.parents):
            self._children[parent].append(at)
        self.xpos = ["NNP" if at in self.code else tag for at, tag in enumerate(tags.xpos)]
        self._starts = list(accumulate(map(len, document.sentences), initial=0))
        self._protected = bytearray(len(self.text))
        for start, end in chain(layout.code, layout.link_labels, protected_spans(self.text)):
            self._protected[start:end] = b"\1" * (end - start)

    def sentence_number(self, at: int) -> int:
        return bisect_right(self._starts, at) - 1

    @cached_property
    def turn_numbers(self) -> list[int]:
        return list(
            accumulate((a != b for a, b in pairwise(self.speakers or [""] * len(self.words))), initial=0)
        )

    def sentence(self, at: int) -> range:
        number = self.sentence_number(at)
        return range(self._starts[number], self._starts[number + 1])

    def before(self, at: int) -> list[TaggedWord]:
        """Gives the earlier words of a word's sentence, nearest first, and then some blank ones."""
        return self._words_at(range(at - 1, self.sentence(at).start - 1, -1))

    def after(self, at: int) -> list[TaggedWord]:
        """Gives the later words of a word's sentence, and then some blank ones."""
        return self._words_at(range(at + 1, self.sentence(at).stop))

    def children(self, at: int, *relations: str) -> list[int]:
        return [child for child in self._children.get(at, ()) if self.relations[child] in relations]

    def subject(self, verb: int) -> int | None:
        """Gives the head of a verb's subject, which a conjoined verb shares with the first one."""
        is_a_command = self.xpos[verb] == "VB" != self.xpos[self.parents[verb]]
        verbs = (verb, self.parents[verb]) if self.relations[verb] == "conj" and not is_a_command else (verb,)
        return next((child for own in verbs for child in self.children(own, "nsubj")), None)

    def written(self, at: int) -> str:
        return self.text[slice(*self.offsets[at])]

    def has_own_capital(self, at: int) -> bool:
        """Tells whether a word has a capital that it would have anywhere in a sentence."""
        skipped = self.capitals.opens(at)
        return self.words[at][skipped:] != self.lower[at][skipped:]

    def is_prose(self, span: Span) -> bool:
        """Tells whether a span is neither code nor an address, and has no markup or blank line inside."""
        start, end = self.offsets[span[0]].start, self.offsets[span[1]].end
        is_plain = re.fullmatch(r"(?:[^\W_]|[-.'’ʼ ]|(?<!\n)\r?\n|&#?\w+;)+", self.text[start:end])
        return bool(is_plain) and not self._protected[start] and not is_joined(self.text, start, end)

    @cached_property
    def apostrophe(self) -> str:
        return "’" if self.text.count("’") > self.text.count("'") else "'"

    @cached_property
    def pairs(self) -> Counter[tuple[str, str]]:
        """Counts each pair of neighbouring words, as it is spelt where no sentence opens."""
        return Counter(pair for at, pair in enumerate(pairwise(self.words)) if not self.capitals.opens(at))

    def _words_at(self, indices: range) -> list[TaggedWord]:
        # Plain text may keep its asterisks and underscores as words.
        return [
            TaggedWord(at, self.lower[at], self.xpos[at]) for at in indices if self.lower[at] not in "_*"
        ] + _EDGE
